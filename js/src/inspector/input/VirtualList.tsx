import type { ComponentChildren, RefObject } from "preact";
import { useImperativeHandle, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useVirtualRows, VirtualRows } from "../../common/VirtualRows";
import { bringIntoView } from "../Hits";

/** An item with less than this left in sight is no longer the one being read. */
const READING_LINE_PX = 12;

export interface Sight {
  /** The mounted items, from `first` up to but not including `end`. */
  first: number;
  end: number;
  current: number;
}

export interface ListHandle {
  /** Puts an item at the top, or as near as keeps its current search hit in sight. */
  jump(index: number): void;
  /** Scrolls as little as shows an item. */
  reveal(index: number): void;
  focus(): void;
}

interface Props {
  class: string;
  label: string;
  count: number;
  /** The item to open at. */
  start: number;
  handle: RefObject<ListHandle | null>;
  estimate(index: number): number;
  onSight?(sight: Sight): void;
  onKeyDown?(event: KeyboardEvent): void;
  children(index: number): ComponentChildren;
}

/** Virtual rows that know which of them is being read. */
export function VirtualList({ count, ...props }: Props) {
  const viewport = useRef<HTMLElement>(null);
  const rows = useVirtualRows(viewport, { count, estimateSize: props.estimate, overscan: 6 });
  const [reading, setReading] = useState({ current: props.start });
  // Until the user scrolls, an item that was jumped to stays at the top, whatever heights arrive.
  const hold = useRef({ isPinned: true, isPlaced: false, top: 0, clicked: -1 }).current;
  const current = Math.min(reading.current, count - 1);
  const focus = () => viewport.current?.focus({ preventScroll: true });

  // The first item that starts in sight stays in place, unless the one above was clicked open.
  rows.shouldAdjustScrollPositionOnItemSizeChange = ({ index, start, end }) => {
    const top = rows.scrollOffset ?? 0;
    return (
      !hold.isPinned && index !== hold.clicked && start < top && end < top + (rows.scrollRect?.height ?? 0)
    );
  };

  useImperativeHandle(props.handle, () => ({
    jump: (index) => {
      hold.isPinned = true;
      hold.isPlaced = false;
      setReading({ current: index });
    },
    reveal: (index) => {
      if (!viewport.current?.clientHeight) return setReading({ current: index });
      hold.isPinned = false;
      rows.scrollToIndex(index);
    },
    focus,
  }));

  // The focus would fall to the page with its item, and the next key would reach the notebook.
  const focused = viewport.current?.querySelector(":focus");
  // A render can come between a scroll and its event, and must not take that scroll back.
  const hasMoved =
    hold.isPinned && hold.isPlaced && Math.abs((viewport.current?.scrollTop ?? 0) - hold.top) >= 1;
  useLayoutEffect(() => {
    const element = viewport.current;
    if (focused && !focused.isConnected) focus();
    hold.isPlaced = hold.isPinned && Boolean(element?.clientHeight);
    if (!element || !hold.isPlaced || hasMoved) return;
    element.scrollTop = rows.getOffsetForIndex(current, "start")?.[0] ?? 0;
    const hit = element.querySelector(`[data-index="${current}"] [data-current]`);
    if (hit) bringIntoView(hit, element);
    hold.top = element.scrollTop;
  });

  const items = rows.getVirtualItems();
  const [first, end] = [items[0]?.index ?? current, (items.at(-1)?.index ?? current) + 1];
  useLayoutEffect(() => props.onSight?.({ first, end, current }), [first, end, current]);

  function onScroll({ currentTarget }: Event): void {
    const { scrollTop, scrollHeight, clientHeight } = currentTarget as HTMLElement;
    if (Math.abs(scrollTop - (hold.isPinned ? hold.top : (rows.scrollOffset ?? 0))) < 1) return;
    const isAtEnd = scrollTop > 0 && scrollTop + clientHeight >= scrollHeight - 1;
    const index = isAtEnd
      ? count - 1
      : (rows.getVirtualItemForOffset(scrollTop + READING_LINE_PX)?.index ?? 0);
    hold.isPinned = false;
    if (index !== current) setReading({ current: index });
  }

  return (
    <section
      ref={viewport}
      class={`input-list ${props.class}`}
      aria-label={props.label}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
      tabIndex={0}
      onScroll={onScroll}
      onClickCapture={({ target }) => {
        hold.isPinned = false;
        hold.clicked = Number((target as Element).closest<HTMLElement>("[data-index]")?.dataset.index);
      }}
      onKeyDown={props.onKeyDown}
    >
      <VirtualRows rows={rows}>{props.children}</VirtualRows>
    </section>
  );
}
