import { clamp } from "../common/lists";
import type { Range } from "../source/protocol";
import type { Scale } from "./scale";

/** The positions in view, with the scale that they were chosen on. */
export interface Zoom {
  scale: Scale;
  window: Range;
}

/** Maps a scale's positions to the plot's pixels, and back. */
export interface Viewport {
  scale: Scale;
  window: Range;
  width: number;
  zoomed: boolean;
  pixelsPerUnit: number;
  xOf(position: number): number;
  positionAt(x: number): number;
}

/** Room for the marks at the very start and end. */
export const MARGIN = 8;
const NARROWEST = { folded: 10, real: 10, equal: 4 };

export function toViewport(scale: Scale, zoom: Zoom | null, width: number, left = MARGIN): Viewport {
  const window: Range = zoom ? confine(scale, carryOver(zoom, scale)) : [0, scale.length];
  const [from, to] = window;
  const pixelsPerUnit = Math.max(1, width - left - MARGIN) / (to - from);
  return {
    scale,
    window,
    width,
    zoomed: to - from < scale.length,
    pixelsPerUnit,
    xOf: (position) => left + (position - from) * pixelsPerUnit,
    positionAt: (x) => from + (x - left) / pixelsPerUnit,
  };
}

/** Shows the same times on another scale: new data makes one too. */
function carryOver({ scale: old, window }: Zoom, scale: Scale): Range {
  if (old === scale) return window;
  const [from, to] = window;
  if (old.mode !== scale.mode) return scale.place([old.timeAt(from), old.timeAt(to)]);
  // Moving by the difference keeps the place within a slot, which no time can name.
  const move = (position: number) => {
    const time = old.timeAt(position);
    return position + scale.positionOf(time) - old.positionOf(time);
  };
  return [move(from), move(to)];
}

function confine(scale: Scale, [from, to]: Range): Range {
  const span = Math.min(scale.length, Math.max(to - from, NARROWEST[scale.mode]));
  const start = clamp(from, 0, scale.length - span);
  return [start, start + span];
}

/** Null where the window holds everything, so that the view grows with a live log. */
export function zoomTo(scale: Scale, window: Range): Zoom | null {
  return window[1] - window[0] >= scale.length ? null : { scale, window: confine(scale, window) };
}

/** Multiplies the span in view by `factor`, and keeps what is at `x` there. */
export function zoomAround(view: Viewport, x: number, factor: number): Zoom | null {
  const [from, to] = view.window;
  const pivot = clamp(view.positionAt(x), from, to);
  const allowed = Math.max(factor, NARROWEST[view.scale.mode] / (to - from));
  return zoomTo(view.scale, [pivot - (pivot - from) * allowed, pivot + (to - pivot) * allowed]);
}

export function panBy(view: Viewport, pixels: number): Zoom | null {
  const shift = pixels / view.pixelsPerUnit;
  return view.zoomed ? zoomTo(view.scale, [view.window[0] + shift, view.window[1] + shift]) : null;
}

/** The times at the plot's two edges. */
export function timesInView({ scale, positionAt, width }: Viewport): Range {
  return [scale.timeAt(positionAt(0)), scale.timeAt(positionAt(width))];
}
