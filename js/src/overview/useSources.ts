import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { clamp } from "../common/lists";
import type { Frame, Sources, Strip, StripSources } from "../source/protocol";
import type { DataSource } from "../source/source";

export type SourcesOf = (strip: Strip) => Sources | null;

export const ownSources: SourcesOf = (strip) => strip.prompts.sources;

const BATCH = 128;
const RETRY_MS = 3000;
/** An answer may go through the whole session. While that grows, it gets about a tenth of the kernel's time. */
const [LEAST_REST_MS, REST_PER_MS, LONGEST_REST_MS] = [300, 10, 60_000];

/** Fetches the sources that strips do not bring. A strip that has grown keeps its old ones meanwhile. */
export function useSources(source: DataSource, frame: Frame, isWanted: boolean): SourcesOf {
  const [held, setHeld] = useState(new Map<number, StripSources & { history: string }>());
  const [isAsking, setAsking] = useState(false);
  const restsUntil = useRef(0);

  // An earlier page tells more of every prompt after it.
  const starts = frame.strips.filter(({ agent }, i) => agent !== frame.strips[i - 1]?.agent);
  const history = [frame.history.whole, ...starts.map(({ id }) => id)].join();
  const stale = (isWanted && !frame.report ? frame.strips : []).filter(({ id, version, has_prompts }) => {
    const known = held.get(id);
    return has_prompts && !(known && known.version >= version && known.history === history);
  });
  const latest = useRef({ frame, history, stale });
  latest.current = { frame, history, stale };

  async function ask() {
    const { frame, history, stale } = latest.current;
    const started = Date.now();
    setAsking(true);
    const ids = stale.slice(-BATCH).map(({ id }) => id);
    const answers = await source.call("sources", { ids }).catch(() => []);
    const isGrowing = frame.controls.follow && stale.length <= BATCH;
    const rest = isGrowing ? clamp(REST_PER_MS * (Date.now() - started), LEAST_REST_MS, LONGEST_REST_MS) : 0;
    restsUntil.current = Date.now() + (answers.length > 0 ? rest : RETRY_MS);
    const listed = new Set(frame.strips.map(({ id }) => id));
    const next = new Map([...held].filter(([id]) => listed.has(id)));
    for (const answer of answers) next.set(answer.id, { ...answer, history });
    setHeld(next);
    setAsking(false);
  }

  const isDue = stale.length > 0 && !isAsking;
  useEffect(() => {
    if (!isDue) return;
    const timer = setTimeout(ask, Math.max(0, restsUntil.current - Date.now()));
    return () => clearTimeout(timer);
  }, [isDue, held]);

  return useMemo(() => (strip) => ownSources(strip) ?? held.get(strip.id)?.sources ?? null, [held]);
}
