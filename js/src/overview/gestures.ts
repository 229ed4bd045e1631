import type { Range } from "../source/protocol";
import { brushPixels, draggedRange, grabAt, moveBrush } from "./brush";
import type { Chart } from "./chart";
import { followDrag } from "./drag";
import { panBy, type Viewport, type Zoom, zoomAround } from "./viewport";

/** What the gestures act on. They read it anew at each event, as data may arrive during a drag. */
export interface Stage {
  view: Viewport;
  chart: Chart | null;
  range: Range | null;
  onZoom(zoom: Zoom | null): void;
  /** The range under a drag, and null when that ends. */
  onDraft(range: Range | null): void;
  onRange(range: Range | null): void;
  onClick(): void;
}

/** A press that moves further than this is a drag. */
const [SLACK, FINGER_SLACK] = [3, 8];
const WHEEL_LINE = 16;
const ZOOM_PER_WHEEL_PIXEL = 0.003;

/** The left button draws, resizes or moves the range, or clicks. */
export function pressLeft(press: PointerEvent, x: number, stage: () => Stage): void {
  const { view, chart, range } = stage();
  const pixels = range && brushPixels(view, range);
  const grab = grabAt(pixels, x, view.width);
  const rangeOf = (brush: Range) => draggedRange(stage().view, brush, grab, range);
  const slack = press.pointerType === "touch" ? FINGER_SLACK : SLACK;
  let stopWatching: (() => void) | null = null;

  followDrag(
    press,
    (dx) => {
      if (!chart || (!stopWatching && Math.abs(dx) <= slack)) return;
      if (!stopWatching) {
        stopWatching = chart.watchBrush((brush) => stage().onDraft(rangeOf(brush)));
        if (!pixels || grab === "new") chart.startBrush(x);
        else if (grab !== "body") chart.startBrush(grab === "start" ? pixels[1] : pixels[0]);
      }
      if (pixels && grab === "body") chart.setBrush(moveBrush(view, pixels, dx));
    },
    async (released) => {
      if (!chart || !stopWatching) return released && stage().onClick();
      const brush = await chart.brush();
      stopWatching();
      if (released) stage().onRange(rangeOf(brush));
      stage().onDraft(null);
    },
  );
}

/** The right button pans, or with a click clears the range. */
export function pressRight(press: PointerEvent, stage: () => Stage): void {
  const { view } = stage();
  let dragged = false;
  followDrag(
    press,
    (dx, dy) => {
      dragged ||= Math.hypot(dx, dy) > SLACK;
      if (dragged) stage().onZoom(panBy(view, -dx));
    },
    (released) => released && !dragged && stage().range && stage().onRange(null),
  );
}

/** Up and down zooms around `x`; sideways pans. */
export function zoomByWheel(view: Viewport, x: number, event: WheelEvent): Zoom | null {
  const unit = event.deltaMode === event.DOM_DELTA_PIXEL ? 1 : WHEEL_LINE;
  if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) return panBy(view, event.deltaX * unit);
  if (event.shiftKey) return panBy(view, event.deltaY * unit);
  return zoomAround(view, x, Math.exp(event.deltaY * unit * ZOOM_PER_WHEEL_PIXEL));
}

/** Undefined for a key that does not zoom. */
export function zoomByKey(view: Viewport, key: string, x = view.width / 2): Zoom | null | undefined {
  if (key === "0") return null;
  const factor = { "+": 0.5, "=": 0.5, "-": 2 }[key];
  return factor === undefined ? undefined : zoomAround(view, x, factor);
}

/** Undefined for a key that does not pan. */
export function panByKey(view: Viewport, key: string): Zoom | null | undefined {
  const [step, all] = [view.width / 8, view.scale.length * view.pixelsPerUnit];
  const pixels = { ArrowLeft: -step, ArrowRight: step, Home: -all, End: all }[key];
  return pixels === undefined ? undefined : panBy(view, pixels);
}
