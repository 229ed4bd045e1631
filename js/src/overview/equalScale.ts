import { at, clamp, countBelow, countUpTo } from "../common/lists";
import { NO_FOLDS } from "./folds";
import type { Marks } from "./marks";
import type { Scale } from "./scale";

/** The time from one strip's first start to the next strip's. */
interface Segment {
  /** The strips that have not ended when it begins, and the number of marks in those that have. */
  open: Marks[];
  closed: number;
}

/** Finer than any log's clock, and coarser than a double's step at any date. */
const RESOLUTION_MS = 1 / 16;

/**
 * One slot per mark, in order of start over all agents. A slot is found by counting in each strip's
 * own sorted starts, so no list of all marks is ever built.
 */
export function equalScale(all: Marks[]): Scale {
  const lastStart = ({ start }: Marks) => at(start, start.length - 1);
  const total = all.reduce((count, { start }) => count + start.length, 0);
  const bounds = all.map(({ start }) => at(start, 0)).sort((a, b) => a - b);
  const latest = all.reduce((time, marks) => Math.max(time, lastStart(marks)), -Infinity);
  const segments = bounds.map((bound) => {
    const segment: Segment = { open: [], closed: 0 };
    for (const marks of all) {
      if (lastStart(marks) < bound) segment.closed += marks.start.length;
      else if (at(marks.start, 0) <= bound) segment.open.push(marks);
    }
    return segment;
  });
  const segmentAt = (time: number) => segments[countUpTo(bounds, time) - 1] ?? { open: [], closed: 0 };

  function rank(time: number, count: typeof countBelow): number {
    const { open, closed } = segmentAt(time);
    let marks = closed;
    for (const { start } of open) marks += count(start, time);
    return marks;
  }
  const boundSlots = bounds.map((bound) => rank(bound, countBelow));

  function timeAt(position: number): number {
    if (total === 0) return 0;
    const slot = clamp(Math.floor(position), 0, total - 1);
    const segment = countUpTo(boundSlots, slot) - 1;
    let low = at(bounds, segment);
    let high = bounds[segment + 1] ?? latest + 1;
    while (high - low > RESOLUTION_MS) {
      const middle = (low + high) / 2;
      if (rank(middle, countBelow) <= slot) low = middle;
      else high = middle;
    }
    const starts = at(segments, segment).open.map(({ start }) => start[countBelow(start, low)] ?? Infinity);
    return Math.min(...starts);
  }

  function slotOf(marks: Marks, mark: number): number {
    const time = at(marks.start, mark);
    const { open, closed } = segmentAt(time);
    let slot = closed + mark;
    // Among marks that start together, those of earlier strips come first.
    let count = countUpTo;
    for (const other of open) {
      if (other === marks) count = countBelow;
      else slot += count(other.start, time);
    }
    return slot;
  }

  return {
    mode: "equal",
    length: Math.max(1, total),
    folds: NO_FOLDS,
    positionOf: (time) => rank(time, countBelow),
    timeAt,
    spanOf(marks, mark) {
      const slot = slotOf(marks, mark);
      return [slot, slot + 1];
    },
    place: ([from, to]) => [rank(from, countBelow), rank(to, countUpTo)],
    pick: ([from, to]) => [Math.floor(timeAt(from)), Math.ceil(timeAt(Math.max(from, Math.ceil(to) - 1)))],
  };
}
