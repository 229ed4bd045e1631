import { useMemo, useRef, useState } from "preact/hooks";
import type { Actions } from "../common/modes";
import type { Calls, Change, LoadCall, Viewport } from "../source/protocol";
import type { DataSource, Op, Published } from "../source/source";
import { usePublished } from "./usePublished";

export interface ViewModel {
  /** Its controls include the changes that the kernel has yet to confirm, so that they show at once. */
  published: Published;
  /** Whether the rows and totals are still those of an earlier query. */
  isSearching: boolean;
  /** The query that was last sent, if it is no regular expression. The rows are those from before it. */
  badPattern: string | null;
  loading: LoadCall["what"] | null;
  error: string | null;
  actions: Actions;
}

export function useViewModel(source: DataSource, viewport: () => Viewport | null): ViewModel {
  const [confirmed, catchUp] = usePublished(source);
  const [pending, setPending] = useState<Change[]>([]);
  const [loading, setLoading] = useState<ViewModel["loading"]>(null);
  const [error, setError] = useState<string | null>(null);
  // With the query in force at that time, since one that Python sets later takes its place.
  const [refused, setRefused] = useState<[string, string] | null>(null);
  const search = useRef<Promise<unknown>>(Promise.resolve(null));
  const selecting = useRef<Promise<unknown>>(Promise.resolve(null));
  const { query, regex } = confirmed.frame.controls;
  const badPattern = refused?.[1] === query ? refused[0] : null;

  async function call<O extends Op>(op: O, args: Calls[O][0], change?: Change) {
    if (change) setPending((changes) => [...changes, change]);
    try {
      const refusal = await source.call(op, args);
      setError(null);
      if (change?.query !== undefined)
        setRefused(refusal === "bad_pattern" ? [change.query, source.current.frame.controls.query] : null);
      return refusal;
    } catch (failure) {
      setError((failure as Error).message);
      return null;
    } finally {
      // In one render, or the old controls would flash between the two.
      catchUp();
      if (change) setPending((changes) => changes.filter((each) => each !== change));
    }
  }

  const reveal = (key: string) => call("reveal", { target: key }, { selected: key });

  const actions: Actions = {
    // Sent at once, so that a cell run right after it sees the change.
    change: (change) => {
      const done = call("update", { change, viewport: viewport() }, change);
      if ("query" in change) search.current = done;
      if ("selected" in change) selecting.current = done;
    },
    fold: (fold) => void call("fold", { fold, viewport: viewport() }),
    open: (key) => {
      selecting.current = reveal(key);
    },
    openNext: (choose) => {
      selecting.current = selecting.current.then(() => {
        const key = choose(source.current.frame);
        return key && reveal(key);
      });
    },
    focus: ({ key, range }) => {
      selecting.current = call("focus", { key, range }, { selected: key, time_range: range });
    },
    cross: (side) => void call("cross", side),
    step: async (by) => {
      const awaited = search.current;
      if (!(await awaited) && awaited === search.current) await call("step", { by });
    },
    lift: () => void call("lift", null),
    back: () => void call("back", null),
    show: (keys) => void call("show", { keys }),
    annotate: (args) => source.call("annotate", args).finally(catchUp),
    showError: setError,
    load: (what) => {
      if (loading && what !== "all") return;
      setLoading(what);
      void call("load", { what, viewport: viewport() }).then(() =>
        setLoading((now) => (now === what ? null : now)),
      );
    },
    dismissError: () => setError(null),
  };

  const published = useMemo(() => {
    if (!pending.length) return confirmed;
    const controls = Object.assign({}, confirmed.frame.controls, ...pending);
    return { ...confirmed, frame: { ...confirmed.frame, controls } };
  }, [confirmed, pending]);

  const wanted = published.frame.controls;
  const isSearching = wanted.query !== query || wanted.regex !== regex;
  return { published, isSearching, badPattern, loading, error, actions };
}
