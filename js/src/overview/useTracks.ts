import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { clamp } from "../common/lists";
import type { Frame } from "../source/protocol";
import { contextHeight, defaultHeight, LEAST_HEIGHT, layOut, neededHeight } from "./layout";
import type { Timeline } from "./timeline";

/** What the rest of the widget keeps, however far the Overview is pulled down. */
const ROOM_FOR_THE_REST = 220;
const USUAL_REST = 420;
/** A report in a window lower than this, such as a phone held sideways, starts with the least Overview. */
const SHORT_WINDOW = 500;

/** The tracks' vertical state: their layout, the height that shows, and how far they are scrolled. */
export function useTracks(frame: Frame, timeline: Timeline) {
  const ids = frame.agents.map(({ id }) => id);
  // A frame brings a new list each time, and an unchanged one must not lay anything out again.
  const agents = useMemo(() => (ids.length > 0 ? ids : [""]), [JSON.stringify(ids)]);
  const strips = frame.controls.show_context ? frame.strips.filter(({ has_prompts }) => has_prompts) : [];
  const sizedIds = new Set(strips.map(({ agent }) => agent));
  const sized = useMemo(() => sizedIds, [JSON.stringify([...sizedIds])]);

  // Without the context lanes, so that switching them on adds their room to any chosen height.
  const [chosenHeight, setChosenHeight] = useState<number | null>(null);
  const needed = useMemo(() => neededHeight(agents, timeline, sized), [agents, timeline, sized]);
  const room = frame.look.height - ROOM_FOR_THE_REST;
  const usual =
    frame.report && frame.look.height < SHORT_WINDOW ? LEAST_HEIGHT : defaultHeight(agents.length);
  const added = contextHeight(agents, sized);
  const most = Math.max(usual, Math.min(Math.max(needed, usual + added), room));
  // Until a height is chosen, further context lanes scroll sooner than crowd out the ledger.
  const roomy = Math.max(usual + contextHeight(agents.slice(0, 1), sized), frame.look.height - USUAL_REST);
  const wanted = chosenHeight === null ? Math.min(usual + added, roomy) : chosenHeight + added;
  const height = clamp(wanted, LEAST_HEIGHT, most);
  const setHeight = (next: number) => setChosenHeight(next - added);
  const layout = useMemo(() => layOut(agents, timeline, height, sized), [agents, timeline, height, sized]);

  const scroller = useRef<HTMLDivElement>(null);
  const [scrolled, setScrolled] = useState(0);
  function showBlock(shown: string): void {
    const element = scroller.current;
    const block = layout.blocks.find(({ agent }) => agent === shown);
    if (!element || !block) return;
    const end = block.top + block.height - height;
    // Where not all of its lanes fit, the context lane is the one that was asked for.
    element.scrollTop = Math.min(
      block.context ? Math.max(block.top, end) : block.top,
      Math.max(element.scrollTop, end),
    );
  }
  useLayoutEffect(() => showBlock(frame.controls.agent), [frame.controls.agent, frame.controls.show_context]);
  // Collapsing a cell's output resets the scroll position and sends no event.
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element) return;
    const observer = new ResizeObserver(() => setScrolled(element.scrollTop));
    observer.observe(element);
    return () => observer.disconnect();
  }, []);

  const top = clamp(Math.round(scrolled), 0, Math.max(0, layout.height - height));
  return { layout, height, most, top, scroller, setHeight, setScrolled, showBlock };
}
