import { Extents } from "./extents";

const OVERSCAN_PX = 500;
/** An item with less than this left in sight is no longer the one being read. */
const READING_LINE_PX = 12;

export interface Sight {
  /** The items to mount, from `first` up to but not including `end`. */
  first: number;
  end: number;
  current: number;
}

interface Elements {
  viewport: HTMLElement;
  /** As high as all items together. */
  track: HTMLElement;
  /** Holds the mounted items, each with a `data-index`. */
  sheet: HTMLElement;
}

/** Scrolls a list of unknown heights. The position is an item, so heights may change without moving it. */
export class Scroller {
  private readonly extents = new Extents();
  private anchor: { index: number; below: number };
  private current: number;
  /** The scroll position that the anchor accounts for. Null while hidden, which resets it. */
  private known: number | null = null;

  constructor(
    private readonly elements: Elements,
    start: number,
  ) {
    this.anchor = { index: start, below: 0 };
    this.current = start;
  }

  /** Puts an item at the top. One past the last goes to the very end. */
  jump(index: number): void {
    this.followUser();
    this.anchor = { index, below: 0 };
    this.current = index;
  }

  /** Scrolls as little as shows an item. */
  reveal(index: number): void {
    if (this.known === null) this.jump(index);
    else {
      this.hold(index);
      const { extents, elements, anchor } = this;
      const lowest = elements.viewport.clientHeight - (extents.topOf(index + 1) - extents.topOf(index));
      anchor.below = Math.max(0, Math.min(anchor.below, lowest));
    }
  }

  /** Keeps an item's top where it is, so that it grows downwards. */
  hold(index: number): void {
    this.followUser();
    this.anchor = { index, below: this.extents.topOf(index) - this.elements.viewport.scrollTop };
  }

  /** Measures what is mounted and restores the position. Null while hidden. */
  settle(count: number, estimate: (index: number) => number): Sight | null {
    const { extents } = this;
    const { viewport, track, sheet } = this.elements;
    if (viewport.clientHeight === 0) {
      this.known = null;
      return null;
    }
    this.followUser();
    const items = [...sheet.children] as HTMLElement[];
    for (const item of items) extents.measure(Number(item.dataset.index), item.offsetHeight);
    extents.layOut(count, estimate);
    track.style.height = `${extents.total}px`;
    sheet.style.top = `${extents.topOf(Number(items[0]?.dataset.index ?? 0))}px`;

    const wanted = extents.topOf(this.anchor.index) - this.anchor.below;
    // A needless write would stop a smooth scroll.
    if (Math.abs(viewport.scrollTop - wanted) >= 1) viewport.scrollTop = wanted;
    this.known = viewport.scrollTop;
    return {
      first: extents.indexAt(this.known - OVERSCAN_PX),
      end: Math.min(count, extents.indexAt(this.known + viewport.clientHeight + OVERSCAN_PX) + 1),
      current: Math.min(this.current, count - 1),
    };
  }

  private followUser(): void {
    const { extents } = this;
    const { scrollTop, clientHeight } = this.elements.viewport;
    if (this.known === null || scrollTop === this.known) return;
    this.known = scrollTop;
    if (scrollTop > 0 && scrollTop + clientHeight >= extents.total - 1) {
      this.current = extents.count - 1;
      this.anchor = { index: extents.count, below: clientHeight };
      return;
    }
    this.current = extents.indexAt(scrollTop + READING_LINE_PX);
    // The first item that starts in sight: the one above may yet change its height.
    const cut = extents.indexAt(scrollTop);
    const isCut = extents.topOf(cut) < scrollTop && extents.topOf(cut + 1) < scrollTop + clientHeight;
    const index = isCut ? cut + 1 : cut;
    this.anchor = { index, below: extents.topOf(index) - scrollTop };
  }
}
