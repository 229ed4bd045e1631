import { useMemo, useRef, useState } from "preact/hooks";
import { clamp } from "../common/lists";
import type { MarkRef, Range } from "../source/protocol";
import { brushPixels, draggedRange, moveBrush } from "./brush";
import { boxOf, filled } from "./datasets";
import { zoomByKey } from "./gestures";
import type { Layout } from "./layout";
import type { Scene } from "./scene";
import type { Bar, Step } from "./shapes";
import { stepOf } from "./steps";
import { findStop, linesOf, type Stop, stopAfter, stopFrom, timesOf } from "./stops";
import type { Sight } from "./useInSight";
import { timesInView, type Viewport, type Zoom } from "./viewport";

interface Props {
  layout: Layout;
  view: Viewport;
  scene: Scene;
  sight: Sight;
  onZoom(zoom: Zoom | null): void;
  onRange(range: Range | null): void;
  onSelect(stop: Stop): void;
}

/** What the last key did, for a screen reader. */
export type News = { stop: Stop; isSelected: boolean } | { range: Range | null };

const STEPS: Record<string, number> = {
  ArrowLeft: -1,
  ArrowRight: 1,
  PageUp: -20,
  PageDown: 20,
  Home: -Infinity,
  End: Infinity,
};
/** A key moves a range by this share of its length, and at least by this share of the view. */
const [MOVE_OF_RANGE, MOVE_OF_VIEW] = [1 / 2, 1 / 100];

/** The keyboard's cursor among the bars, and all that it does. */
export function useKeys({ layout, view, scene, sight, onZoom, onRange, onSelect }: Props) {
  // A reference outlives the marks, which are made anew as a log grows.
  const [cursor, setCursor] = useState<{ type: Stop["type"]; ref: MarkRef } | null>(null);
  const [news, setNews] = useState<News | null>(null);
  /** The times that stay in the range while Shift is held. */
  const anchor = useRef<Range | null>(null);
  const stop = useMemo(() => cursor && findStop(layout, cursor.type, cursor.ref), [layout, cursor]);
  const shape = useMemo(() => stop && shapeOf(stop, scene, view), [stop, scene, view]);
  const outline = useMemo(() => (shape?.type === "step" ? filled(shape) : shape), [shape]);
  const x = shape ? (clamp(shape.x, 0, view.width) + clamp(shape.x2, 0, view.width)) / 2 : undefined;

  function moveTo(next: Stop, isSelected = false): void {
    setCursor({ type: next.type, ref: { strip: next.marks.strip.id, index: next.index } });
    setNews({ stop: next, isSelected });
    sight.showStop(next);
    anchor.current = null;
  }

  function setRange(range: Range | null): void {
    setNews({ range });
    onRange(range);
  }

  function extend(from: Stop, to: Stop): void {
    const [kept, reached] = [anchor.current ?? timesOf(from), timesOf(to)];
    moveTo(to);
    anchor.current = kept;
    setRange([Math.min(kept[0], reached[0]), Math.max(kept[1], reached[1])]);
  }

  function moveRange(range: Range, direction: number): void {
    const brush = brushPixels(view, range);
    const slot = view.scale.mode === "equal" ? view.pixelsPerUnit : 0;
    const pixels = Math.max((brush[1] - brush[0]) * MOVE_OF_RANGE, view.width * MOVE_OF_VIEW, slot);
    const moved = draggedRange(view, moveBrush(view, brush, direction * pixels), "body", range);
    anchor.current = null;
    sight.show(view.scale.place(moved));
    setRange(moved);
  }

  function press({ key, shiftKey, altKey, ctrlKey, metaKey }: KeyboardEvent): boolean {
    // Some layouts type brackets with AltGr, which reads as Ctrl and Alt.
    if (metaKey || (ctrlKey && !altKey)) return false;
    const [range, lines, by] = [sight.latestRange(), linesOf(layout), STEPS[key]];
    const zoom = zoomByKey(view, key, x);
    const here = stop ?? sight.selected ?? (lines[0] && stopFrom(lines[0], timesInView(view)[0]));
    if (zoom !== undefined) onZoom(zoom);
    else if (key === "Escape" && range) setRange(null);
    else if (!here) return false;
    else if (by && altKey) range && moveRange(range, Math.sign(by));
    else if (by && shiftKey) extend(here, stopAfter(here, by));
    // The first arrow shows where the cursor is.
    else if (by) moveTo(stop || sight.selected || Math.abs(by) > 1 ? stopAfter(here, by) : here);
    else if (key === "ArrowUp" || key === "ArrowDown") {
      const line = lines.findIndex(({ block, type }) => block === here.block && type === here.type);
      const next = lines[line + (key === "ArrowUp" ? -1 : 1)];
      moveTo(next ? stopFrom(next, timesOf(here)[0]) : here);
    } else if (key === "[" || key === "]") {
      const [start, end] = timesOf(here);
      const [from, to] = range ?? [start, end];
      moveTo(here);
      setRange(key === "[" ? [start, Math.max(to, end)] : [Math.min(from, start), end]);
    } else if (key === "Enter" || key === " ") {
      moveTo(here, true);
      onSelect(here);
    } else return false;
    return true;
  }

  function end(): void {
    anchor.current = null;
    setCursor(null);
    setNews(null);
  }

  // After a choice, the tooltip would cover the rows that it reveals.
  const isBrowsing = news !== null && "stop" in news && !news.isSelected;
  return { press, end, news, outline, hover: isBrowsing && x !== undefined ? { x, shape } : null };
}

function shapeOf({ type, block, marks, index }: Stop, scene: Scene, view: Viewport): Bar | Step | null {
  const ref = { strip: marks.strip.id, index };
  if (type === "step") return stepOf(scene.steps, scene.blocks, view, ref);
  const box = boxOf(scene, view, ref);
  return box && { ...box, type, agent: block.agent, marks, index };
}
