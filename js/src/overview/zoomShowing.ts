import type { Range } from "../source/protocol";
import { type Viewport, type Zoom, zoomTo } from "./viewport";

const LEAST_PIXELS = 12;
/** A window that must widen becomes this many times what it is to show. */
const ROOM = 1.25;
const LEAST_MAGNIFICATION = 2;
/** The window is this many times the range, and wide enough to show what led up to a brief one. */
const SURROUNDINGS = 5;
const NARROWEST = { folded: 10_000, real: 10_000, equal: 20 };

/** The zoom at which a range of times can be seen. Undefined where it can already. */
export function zoomShowing(
  { scale, window, pixelsPerUnit }: Viewport,
  times: Range,
): Zoom | null | undefined {
  const [from, to] = scale.place(times);
  const pixelsIn = (span: number) => ((to - from) * pixelsPerUnit * (window[1] - window[0])) / span;
  if (window[0] <= from && to <= window[1] && pixelsIn(window[1] - window[0]) >= LEAST_PIXELS)
    return undefined;
  if (pixelsIn(scale.length) >= LEAST_PIXELS) return null;
  const [middle, reach] = [(from + to) / 2, Math.max(SURROUNDINGS * (to - from), NARROWEST[scale.mode]) / 2];
  const isWorthIt = 2 * reach * LEAST_MAGNIFICATION <= scale.length;
  return isWorthIt ? zoomTo(scale, [middle - reach, middle + reach]) : null;
}

/** The least change of zoom that brings these positions into view. Undefined where they are in it. */
export function zoomReaching(
  { scale, window, zoomed }: Viewport,
  [from, to]: Range,
): Zoom | null | undefined {
  if (!zoomed || (window[0] <= from && to <= window[1])) return undefined;
  const reach = Math.max(window[1] - window[0], (to - from) * ROOM) / 2;
  return zoomTo(scale, [(from + to) / 2 - reach, (from + to) / 2 + reach]);
}
