import { useMemo, useState } from "preact/hooks";
import type { Actions } from "../common/modes";
import type { Calls, Change, LoadCall, Viewport } from "../source/protocol";
import type { DataSource, Op, Published } from "../source/source";
import { usePublished } from "./usePublished";

export interface ViewModel {
  /** Its controls include the changes that the kernel has yet to confirm, so that they show at once. */
  published: Published;
  /** Whether the rows and totals are still those of an earlier query. */
  isSearching: boolean;
  loading: LoadCall["what"] | null;
  error: string | null;
  actions: Actions;
}

export function useViewModel(source: DataSource, viewport: () => Viewport | null): ViewModel {
  const [confirmed, catchUp] = usePublished(source);
  const [pending, setPending] = useState<Change[]>([]);
  const [loading, setLoading] = useState<ViewModel["loading"]>(null);
  const [error, setError] = useState<string | null>(null);

  async function call<O extends Op>(op: O, args: Calls[O][0], change?: Change) {
    if (change) setPending((changes) => [...changes, change]);
    try {
      await source.call(op, args);
      setError(null);
    } catch (failure) {
      setError((failure as Error).message);
    } finally {
      // In one render, or the old controls would flash between the two.
      catchUp();
      if (change) setPending((changes) => changes.filter((each) => each !== change));
    }
  }

  const actions: Actions = {
    // Sent at once, so that a cell run right after it sees the change.
    change: (change) => void call("update", { change, viewport: viewport() }, change),
    fold: (fold) => void call("fold", { fold, viewport: viewport() }),
    open: (key) => void call("reveal", { target: key }, { selected: key }),
    focus: ({ key, range }) => void call("focus", { key, range }, { selected: key, time_range: range }),
    cross: (side) => void call("cross", side),
    step: (by) => void call("step", { by }),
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

  const isSearching = published.frame.controls.query !== confirmed.frame.controls.query;
  return { published, isSearching, loading, error, actions };
}
