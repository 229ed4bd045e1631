import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Frame } from "../source/protocol";
import { defaultHeight, LEAST_HEIGHT, layOut, neededHeight } from "./layout";
import { clamp } from "./sorted";
import type { Timeline } from "./timeline";

/** What the rest of the widget keeps, however far the Overview is pulled down. */
const ROOM_FOR_THE_REST = 220;

/** The tracks' vertical state: their layout, the height that shows, and how far they are scrolled. */
export function useTracks(frame: Frame, timeline: Timeline) {
  const ids = frame.agents.map(({ id }) => id);
  // A frame brings a new list each time, and an unchanged one must not lay anything out again.
  const agents = useMemo(() => (ids.length > 0 ? ids : [""]), [JSON.stringify(ids)]);
  const [chosenHeight, setHeight] = useState<number | null>(null);
  const needed = useMemo(() => neededHeight(agents, timeline), [agents, timeline]);
  const usual = defaultHeight(agents.length);
  const most = Math.max(usual, Math.min(needed, frame.look.height - ROOM_FOR_THE_REST));
  const height = clamp(chosenHeight ?? usual, LEAST_HEIGHT, most);
  const layout = useMemo(() => layOut(agents, timeline, height), [agents, timeline, height]);

  const scroller = useRef<HTMLDivElement>(null);
  const [scrolled, setScrolled] = useState(0);
  const shown = frame.controls.agent;
  useLayoutEffect(() => {
    const element = scroller.current;
    const block = layout.blocks.find(({ agent }) => agent === shown);
    if (!element || !block) return;
    element.scrollTop = Math.min(block.top, Math.max(element.scrollTop, block.top + block.height - height));
  }, [shown]);
  // Collapsing a cell's output resets the scroll position and sends no event.
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element) return;
    const observer = new ResizeObserver(() => setScrolled(element.scrollTop));
    observer.observe(element);
    return () => observer.disconnect();
  }, []);

  const top = clamp(Math.round(scrolled), 0, Math.max(0, layout.height - height));
  return { layout, height, most, top, scroller, setHeight, setScrolled };
}
