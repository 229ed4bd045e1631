import { useLayoutEffect, useRef } from "preact/hooks";
import type { Frame, Range } from "../source/protocol";
import type { Layout } from "./layout";
import { findStop, positionsOf, type Stop } from "./stops";
import type { Viewport, Zoom } from "./viewport";
import { zoomReaching } from "./zoomShowing";

interface Props {
  frame: Frame;
  layout: Layout;
  view: Viewport;
  range: Range | null;
  onZoom(zoom: Zoom | null): void;
  onBlock(agent: string): void;
}

export type Sight = ReturnType<typeof useInSight>;

/** Brings into view each selection, and each range that was set elsewhere. */
export function useInSight({ frame, layout, view, range, onZoom, onBlock }: Props) {
  /** The ranges that were set here, and that no frame has brought back yet. */
  const expected = useRef<(Range | null)[]>([]);

  function show(positions: Range): void {
    const zoom = zoomReaching(view, positions);
    if (zoom !== undefined) onZoom(zoom);
  }

  function showStop(stop: Stop): void {
    const [from, to] = positionsOf(stop, view.scale);
    // A part of it is enough: a bar that was clicked must stay under the pointer.
    if (to <= view.window[0] || from >= view.window[1]) show([from, Math.min(to, from + spanOf(view) / 2)]);
    onBlock(stop.block.agent);
  }

  const { selected_mark: mark, selected_prompt: prompt } = frame;
  const selected = (mark && findStop(layout, "bar", mark)) ?? (prompt && findStop(layout, "step", prompt));
  // Its strip may arrive later than the selection.
  useLayoutEffect(() => void (selected && showStop(selected)), [frame.controls.selected, selected === null]);

  useLayoutEffect(() => {
    const own = expected.current.findLastIndex((each) => String(each) === String(range));
    expected.current = own < 0 ? [] : expected.current.slice(own + 1);
    if (own < 0 && range) show(view.scale.place(range));
  }, [String(range)]);

  const latestRange = () => (expected.current.length > 0 ? (expected.current.at(-1) ?? null) : range);
  return {
    ...{ selected, show, showStop, latestRange },
    expect(next: Range | null): void {
      if (String(next) !== String(latestRange())) expected.current.push(next);
    },
  };
}

function spanOf({ window: [from, to] }: Viewport): number {
  return to - from;
}
