import type { Range } from "../source/protocol";
import type { Viewport } from "./viewport";

/** What a press takes hold of. */
type Grab = "new" | "start" | "end" | "body";

const HANDLE_REACH = 5;
const NARROWEST = 2;

/** Where a range is drawn. Even an instant gets a width. */
export function brushPixels(view: Viewport, range: Range): Range {
  const [from, to] = view.scale.place(range);
  const left = view.xOf(from);
  return [left, Math.max(view.xOf(to), left + NARROWEST)];
}

export function grabAt(brush: Range | null, x: number, width: number): Grab {
  if (!brush) return "new";
  const [left, right] = brush;
  const toLeft = Math.abs(x - left);
  const toRight = Math.abs(x - right);
  if (Math.min(toLeft, toRight) <= HANDLE_REACH) return toLeft < toRight ? "start" : "end";
  // Inside a range that fills the view, there would be no other place to start a new one.
  const fillsView = left <= 0 && right >= width;
  return x > left && x < right && !fillsView ? "body" : "new";
}

/** Slides the brush, and stops it at the ends of the log. */
export function moveBrush(view: Viewport, [left, right]: Range, by: number): Range {
  const least = Math.min(0, view.xOf(0) - left);
  const most = Math.max(0, view.xOf(view.scale.length) - right);
  const shift = Math.max(least, Math.min(most, by));
  return [left + shift, right + shift];
}

/** The range under a dragged brush. An edge that was not dragged keeps its exact time. */
export function draggedRange(view: Viewport, [anchor, head]: Range, grab: Grab, before: Range | null): Range {
  const { scale, positionAt } = view;
  const edge = (x: number) => {
    const position = Math.max(0, Math.min(scale.length, positionAt(x)));
    return scale.mode === "equal" && grab === "body" ? Math.round(position) : position;
  };
  const [from, to] = scale.pick([edge(Math.min(anchor, head)), edge(Math.max(anchor, head))]);
  if (!before || grab === "new" || grab === "body") return [from, to];
  const kept = Math.round(grab === "start" ? before[1] : before[0]);
  return head < anchor ? [Math.min(from, kept), kept] : [kept, Math.max(to, kept)];
}
