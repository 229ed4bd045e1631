/** The stretches that the default scale draws shorter than they were. */

import { at, clamp, countUpTo } from "../common/lists";
import type { Range } from "../source/protocol";
import { IDLE_MS, LONG_MS, type Marks } from "./marks";

/** In order. */
export interface Folds {
  from: number[];
  to: number[];
  /** Where each begins, and how wide it is drawn. */
  position: number[];
  width: number[];
  /** Those that a call runs through. The others are idle. */
  busy: Set<number>;
}

export const NO_FOLDS: Folds = { from: [], to: [], position: [], width: [], busy: new Set() };

/** Of the time that is not folded: what one fold takes, and what all of its kind take together at most. */
const IDLE_SHARE = { one: 0.02, all: 0.15 };
const BUSY_SHARE = { one: 0.1, all: 0.6 };
/** A call flattens the rest once it is this share of it, and this many times the mean of the other marks. */
const [FLATTENING_SHARE, FLATTENING_TIMES] = [0.5, 10];
/** Several calls of minutes flatten the rest together, so each needs a smaller share. */
const [VERY_LONG_MS, VERY_LONG_SHARE] = [120_000, 0.15];
const MARKS_PER_LONG_CALL = 4;

const lengthOf = ([from, to]: Range) => to - from;
const sumOf = (stretches: Range[]) => stretches.reduce((sum, stretch) => sum + lengthOf(stretch), 0);

export function findFolds(all: Marks[], first: number, last: number): Folds {
  const idle = gapsBetween(
    all.map(({ busyFrom, busyTo }) => [busyFrom, busyTo]),
    IDLE_MS,
  );
  const idleStarts = new Set(idle.map(([from]) => from));
  const long = gapsBetween(
    all.map(({ livelyFrom, livelyTo }) => [livelyFrom, livelyTo]),
    LONG_MS,
  )
    .filter(([from]) => !idleStarts.has(from))
    .sort((a, b) => lengthOf(b) - lengthOf(a));
  const busy = last - first - sumOf(idle);
  const marks = all.reduce((sum, { start }) => sum + start.length, 0);
  const calls = long.slice(0, countFlattening(long, busy, marks));
  const rest = busy - sumOf(calls);

  const idleWidth = clamp(rest * Math.min(IDLE_SHARE.one, IDLE_SHARE.all / idle.length), 1, IDLE_MS);
  // Where there is room, a folded call still looks no shorter than any other.
  const next = lengthOf(long[calls.length] ?? [0, 0]);
  const longest = all.reduce((most, { longestBrief }) => Math.max(most, longestBrief), next);
  const callWidth = Math.min(
    Math.max(rest * BUSY_SHARE.one, longest),
    (rest * BUSY_SHARE.all) / calls.length,
  );

  const folds: Folds = { from: [], to: [], position: [], width: [], busy: new Set() };
  let removed = 0;
  for (const [from, to] of [...idle, ...calls].sort((a, b) => a[0] - b[0])) {
    const isBusy = !idleStarts.has(from);
    const width = isBusy ? Math.min(callWidth, (to - from) / 2) : idleWidth;
    if (isBusy) folds.busy.add(folds.from.length);
    folds.from.push(from);
    folds.to.push(to);
    folds.width.push(width);
    folds.position.push(from - first - removed);
    removed += to - from - width;
  }
  return folds;
}

/** How many of the `long` stretches, longest first, leave too little room for all else. */
function countFlattening(long: Range[], busy: number, marks: number): number {
  let [count, rest] = [0, busy];
  for (const [i, stretch] of long.slice(0, Math.max(1, marks / MARKS_PER_LONG_CALL)).entries()) {
    rest -= lengthOf(stretch);
    const least = lengthOf(stretch) > VERY_LONG_MS ? VERY_LONG_SHARE : FLATTENING_SHARE;
    const share = Math.max(least, FLATTENING_TIMES / (marks - i - 1));
    if (rest > 0 && lengthOf(stretch) > share * rest) count = i + 1;
  }
  return count;
}

/** What the stretches of all strips leave uncovered for longer than `least`. */
function gapsBetween(strips: [from: number[], to: number[]][], least: number): Range[] {
  // With starts and ends sorted apart, nothing lies between an end and the start after it.
  const starts = Float64Array.from(strips.flatMap(([from]) => from)).sort();
  const ends = Float64Array.from(strips.flatMap(([, to]) => to)).sort();
  const gaps: Range[] = [];
  for (let i = 1; i < starts.length; i++) {
    if (at(starts, i) - at(ends, i - 1) > least) gaps.push([at(ends, i - 1), at(starts, i)]);
  }
  return gaps;
}

/** The fold that a time lies strictly inside, if any. */
export function foldAround({ from, to }: Folds, time: number): Range | null {
  const fold = countUpTo(from, time) - 1;
  return fold >= 0 && time > at(from, fold) && time < at(to, fold) ? [at(from, fold), at(to, fold)] : null;
}
