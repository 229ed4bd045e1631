import type { Frame, Span, Window } from "./protocol";
import type { Line } from "./source";

const PAGE = 100;
const MOST_PAGES = 40;

/** The lines that have come. While hits come in, older lines stand in for new ones, so nothing flickers. */
export class Pages {
  private readonly pages = new Map<number, Window>();

  add(window: Window): void {
    this.pages.delete(window.start);
    this.pages.set(window.start, window);
    for (const start of this.pages.keys()) if (this.pages.size > MOST_PAGES) this.pages.delete(start);
  }

  line(frame: Pick<Frame, "first">, index: number): Line | undefined {
    const page = index < PAGE ? frame.first : this.pages.get(index - (index % PAGE));
    return page?.lines[index % PAGE];
  }

  /** The page to ask for next: one in sight, and then one beside those. */
  wanted(frame: Pick<Frame, "revision" | "lines">, first: number, last: number): Span | null {
    for (const index of [first, last, last + PAGE / 2, first - PAGE / 2]) {
      const start = index - (index % PAGE);
      const isFresh = (this.pages.get(start)?.revision ?? 0) >= frame.revision;
      if (index >= PAGE && index < frame.lines && !isFresh) return { start, stop: start + PAGE };
    }
    return null;
  }
}
