/** Scrolls through the passages held. Empty space stands for the others, so any number costs the same. */

import { useCallback, useLayoutEffect, useRef, useState } from "preact/hooks";
import { at, clamp } from "../common/lists";
import type { ModeProps } from "../common/modes";
import { useVirtualRows } from "../common/VirtualRows";
import type { Passage } from "../source/protocol";
import { type Landing, Reading, type Sight } from "./model";

/** Browsers lose precision in taller elements. */
const MOST_PX = 7_000_000;
const [PASSAGE_PX, LINE_PX, LINE_CHARS, TOP_PX, BOTTOM_PX, AIR_PX] = [64, 21, 90, 36, 12, 24];

function estimate({ text, end }: Passage): number {
  return 28 + LINE_PX * Math.floor(Math.min(text?.chars ?? 0, 8000) / LINE_CHARS) * 1.5 + (end ? 48 : 0);
}

export function useFeed({ source, frame, place }: ModeProps) {
  const viewport = useRef<HTMLDivElement>(null);
  const [changes, setChanges] = useState(0);
  const latestSight = useRef<() => Sight | null>(() => null);
  const [model] = useState(
    () =>
      new Reading(
        source,
        frame,
        place.current,
        () => latestSight.current(),
        () => setChanges((count) => count + 1),
      ),
  );
  const scroll = useRef({ top: 0, follows: false, moves: 0, placed: null as string | null }).current;
  model.see(frame);

  const { held, ids } = model;
  const { start, total, passages } = held ?? { start: 0, total: 0, passages: [] };
  const unit = Math.min(PASSAGE_PX, MOST_PX / Math.max(1, total));
  const hasTop = useRef(false);
  hasTop.current ||= !frame.history.whole;
  const above = Math.round(start * unit) + (hasTop.current ? TOP_PX : BOTTOM_PX);
  const below = Math.round((total - start - passages.length) * unit) + BOTTOM_PX;
  const rows = useVirtualRows(viewport, {
    count: passages.length,
    getItemKey: useCallback((index: number) => at(ids, index), [ids]),
    estimateSize: (index) => Math.round(estimate(at(passages, index))),
    paddingStart: above,
    paddingEnd: below,
    overscan: 6,
    // It keeps the passage at the top in place. Following is left to us, since a fold must open downwards.
    anchorTo: "end",
    scrollEndThreshold: -1,
  });

  // What is new above the passage that holds the place, also where the link to earlier records stood.
  rows.shouldAdjustScrollPositionOnItemSizeChange = (item) => {
    const top = rows.scrollOffset ?? 0;
    if (rows.itemSizeCache.has(item.key)) return item.end <= top;
    return item.start < top + (held?.anchor && start + item.index < held.at ? TOP_PX : 0);
  };

  function indexAt(y: number): number {
    const end = rows.getTotalSize() - below;
    if (y < above && start > 0) return clamp(start - Math.ceil((above - y) / unit), 0, start - 1);
    if (y >= end) return Math.min(total - 1, start + passages.length + Math.floor((y - end) / unit));
    return start + (rows.getVirtualItemForOffset(y)?.index ?? 0);
  }

  /** Only the reader's own move upwards ends following. */
  function noteScroll(): void {
    const element = viewport.current;
    if (!element?.clientHeight || scroll.moves) return;
    const { scrollTop, scrollHeight, clientHeight } = element;
    if (scrollHeight - clientHeight - scrollTop <= 2) scroll.follows = true;
    else if (scrollTop < scroll.top) scroll.follows = false;
    scroll.top = scrollTop;
  }

  latestSight.current = () => {
    const element = viewport.current;
    if (!element?.clientHeight || model.held !== held) return null;
    if (scroll.moves) return scroll.follows ? { first: total - 1, last: total - 1, isAtEnd: true } : null;
    noteScroll();
    const top = rows.scrollOffset ?? 0;
    return { first: indexAt(top), last: indexAt(top + element.clientHeight), isAtEnd: scroll.follows };
  };

  /** Scrolls as little as shows an element, or its first search hit. */
  function show(element: Element | null | undefined): void {
    const box = viewport.current?.getBoundingClientRect();
    if (!element || !box) return;
    const isTall = element.clientHeight > box.height - 2 * AIR_PX;
    const { top, bottom } = ((isTall && element.querySelector("mark")) || element).getBoundingClientRect();
    const by = clamp(
      0,
      Math.min(bottom - box.bottom + AIR_PX, top - box.top - AIR_PX),
      top - box.top - AIR_PX,
    );
    if (Math.abs(by) >= 1) scrollBy(by);
  }

  /** The same, but content with any part of it. */
  function showPart(element: Element): void {
    const [own, box] = [element.getBoundingClientRect(), viewport.current?.getBoundingClientRect()];
    if (box && (own.bottom < box.top + AIR_PX || own.top > box.bottom - AIR_PX)) show(element);
  }

  function scrollBy(pixels: number): void {
    if (pixels < 0) scroll.follows = false;
    rows.cancelScroll();
    viewport.current?.scrollBy(0, pixels);
  }

  function elementOf(key: string | null | undefined): HTMLElement | undefined {
    const all = viewport.current?.querySelectorAll<HTMLElement>("[data-key]") ?? [];
    return [...all].find((each) => each.dataset.key === key);
  }

  function land(landing: Landing): void {
    scroll.follows = landing.to === "end";
    const shown = landing.to === "sight" ? elementOf(landing.key) : undefined;
    if (shown && scroll.placed !== null) {
      show(shown);
      return;
    }
    scroll.moves++;
    const onSettled = (isReached: boolean) => {
      scroll.moves--;
      if (isReached && landing.to === "sight") show(elementOf(landing.key));
      if (landing.to === "top" && landing.key) scroll.placed = topKey();
      setChanges((count) => count + 1);
    };
    if (landing.to === "end") rows.scrollToEnd({ onSettled });
    else if (landing.index + start === 0) rows.scrollToOffset(0, { onSettled });
    else rows.scrollToIndex(landing.index, { align: landing.to === "top" ? "start" : "center", onSettled });
  }

  const topKey = () => passages[indexAt((rows.scrollOffset ?? 0) + 1) - start]?.row.key ?? null;

  /** The place that it was given may lie inside a stretch, and holds until the reader moves. */
  function notePlace(): void {
    const key = topKey();
    if (key === null) return;
    if (scroll.follows && (frame.controls.follow || frame.reveal?.align === "end")) place.current = null;
    else if (key !== scroll.placed || place.current === null) place.current = key;
    scroll.placed = key;
  }

  function settle(): void {
    const element = viewport.current;
    const { landing } = model;
    if (element?.clientHeight && model.held === held) {
      model.landing = null;
      if (landing) land(landing);
      noteScroll();
      const reachesEnd = start + passages.length === total;
      if (scroll.follows && reachesEnd && !scroll.moves && rows.getDistanceFromEnd() > 2) land({ to: "end" });
      if (!scroll.moves) notePlace();
      if (scroll.follows && model.hasUnseen) model.goTo({ to: "end" });
    }
    void model.fetchWanted();
  }

  useLayoutEffect(settle);

  return {
    ...{ model, changes, rows, viewport, show, showPart, scrollBy, elementOf, hasTop: hasTop.current },
    isMoving: scroll.moves > 0,
    onScroll: settle,
    /** For a fold, which opens downwards also at the end. */
    stay(): void {
      scroll.follows = false;
    },
  };
}

export type Feed = ReturnType<typeof useFeed>;
