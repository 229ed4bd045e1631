export const ROW_HEIGHT = 28;
/** Room for the points on the first row's top edge, and for requests after the last row. */
export const TOP_CLEARANCE = 8;
export const BOTTOM_CLEARANCE = 20;

/** Browsers round scroll positions beyond about twice this, and refuse them beyond four times. */
export const TALLEST_SPACER = 8_000_000;
/** This close to either end, a scaled scrollbar is exact, so both ends are reached by the pixel. */
const EXACT_ENDS = 100_000;
const LARGEST_STEP = 3_000;
const LARGEST_DRIFT = 20_000;

/**
 * Maps between a place in the rows (`top`) and the scrollbar. They differ only when the rows are too tall for
 * a browser: then the wheel and keys still move by true pixels, and only the thumb moves in proportion.
 */
export class Geometry {
  readonly spacer: number;
  readonly maxTop: number;
  private readonly maxScroll: number;

  constructor(contentHeight: number, viewportHeight: number) {
    this.spacer = Math.min(contentHeight, TALLEST_SPACER);
    this.maxTop = Math.max(0, contentHeight - viewportHeight);
    this.maxScroll = Math.max(0, this.spacer - viewportHeight);
  }

  clamp(top: number): number {
    return Math.max(0, Math.min(top, this.maxTop));
  }

  scrollFor(top: number): number {
    return rescale(top, this.maxTop, this.maxScroll);
  }

  /** Where the rows are once the scrollbar has gone from `from` to `to`. */
  topAfterScroll(top: number, from: number, to: number): number {
    const isStep = this.maxTop > this.maxScroll && Math.abs(to - from) <= LARGEST_STEP;
    return this.clamp(isStep ? top + to - from : rescale(to, this.maxScroll, this.maxTop));
  }

  /** Whether steps have taken the thumb so far from its place that it must be put back. */
  hasDrifted(top: number, scrollTop: number): boolean {
    const nearEnd = top < EXACT_ENDS || top > this.maxTop - EXACT_ENDS;
    return (
      this.maxTop > this.maxScroll &&
      Math.abs(this.scrollFor(top) - scrollTop) > (nearEnd ? 1 : LARGEST_DRIFT)
    );
  }
}

function rescale(value: number, from: number, to: number): number {
  if (from === to || value <= EXACT_ENDS) return value;
  if (value >= from - EXACT_ENDS) return to - (from - value);
  return Math.round(EXACT_ENDS + ((value - EXACT_ENDS) * (to - 2 * EXACT_ENDS)) / (from - 2 * EXACT_ENDS));
}
