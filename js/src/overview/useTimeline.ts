import { useEffect, useMemo, useReducer } from "preact/hooks";
import type { DataSource, Published } from "../source/source";
import { StripCache } from "./stripCache";
import { type Timeline, timelineBuilder } from "./timeline";

/** The marks that have arrived. The same object until one of them changes. */
export function useTimeline(source: DataSource, { frame, strips }: Published): Timeline {
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  const cache = useMemo(() => new StripCache(source, redraw), [source]);
  const build = useMemo(timelineBuilder, []);
  useMemo(() => cache.update(frame.strips, strips), [cache, frame.strips, strips]);
  useEffect(() => void cache.fetch(), [cache, frame.strips]);
  useEffect(() => () => cache.close(), [cache]);
  return useMemo(() => build(cache.listed), [build, cache.listed]);
}
