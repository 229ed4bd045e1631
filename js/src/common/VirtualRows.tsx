/** Rows of any heights, of which only those near the viewport are mounted. */

import {
  elementScroll,
  observeElementOffset,
  observeElementRect,
  Virtualizer,
  type VirtualizerOptions,
} from "@tanstack/virtual-core";
import type { ComponentChildren, RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

export type Rows = Virtualizer<HTMLElement, HTMLElement>;
type Options = VirtualizerOptions<HTMLElement, HTMLElement>;

/**
 * `viewport` is the element that scrolls, and holds a `VirtualRows`. All rows are laid out again whenever
 * `getItemKey` is another function, so keep it while the keys stay.
 */
export function useVirtualRows(
  viewport: RefObject<HTMLElement | null>,
  options: Pick<Options, "count" | "estimateSize"> & Partial<Options>,
): Rows {
  const [, setRenders] = useState(0);
  const all: Options = {
    getScrollElement: () => viewport.current,
    scrollToFn: elementScroll,
    observeElementRect: observeWhileShown,
    observeElementOffset,
    measureElement: heightWhileShown,
    overscan: 4,
    ...options,
    onChange: () => setRenders((count) => count + 1),
  };
  const [rows] = useState(() => new Virtualizer(all));
  rows.setOptions(all);
  useLayoutEffect(() => rows._didMount(), []);
  useLayoutEffect(() => rows._willUpdate());
  return rows;
}

/** Each row is wrapped in a plain `div`, which is measured: give rows padding, and no margin. */
export function VirtualRows({ rows, children }: { rows: Rows; children(index: number): ComponentChildren }) {
  const items = rows.getVirtualItems();
  // A row that mounts during a scroll would otherwise push the others aside for one frame.
  useLayoutEffect(() => {
    for (const row of rows.elementsCache.values()) {
      if (row.isConnected)
        rows.resizeItem(rows.indexFromElement(row), heightWhileShown(row, undefined, rows));
    }
  });
  return (
    <div style={{ position: "relative", height: `${rows.getTotalSize()}px`, overflowAnchor: "none" }}>
      <div style={{ position: "absolute", insetInline: 0, top: `${items[0]?.start ?? 0}px` }}>
        {items.map(({ key, index }) => (
          <div key={key} data-index={index} ref={rows.measureElement}>
            {children(index)}
          </div>
        ))}
      </div>
    </div>
  );
}

/** A collapsed output has no height, and comes back scrolled to the top with no event. */
const observeWhileShown: Options["observeElementRect"] = (rows, onRect) => {
  let left: number | null = null;
  return observeElementRect(rows, (rect) => {
    if (rect.height === 0) {
      left ??= rows.scrollOffset;
      return;
    }
    if (left) rows.scrollElement?.scrollTo({ top: left });
    left = null;
    onRect(rect);
  });
};

function heightWhileShown(row: HTMLElement, _: unknown, rows: Rows): number {
  if (rows.scrollElement?.clientHeight !== 0) return row.offsetHeight;
  const index = rows.indexFromElement(row);
  return rows.itemSizeCache.get(rows.options.getItemKey(index)) ?? rows.options.estimateSize(index);
}
