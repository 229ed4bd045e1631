import { at, clamp, countUpTo } from "../common/lists";
import type { Range } from "../source/protocol";
import { IDLE_MS, type Marks } from "./marks";

export const SCALE_MODES = ["folded", "real", "equal"] as const;
export type ScaleMode = (typeof SCALE_MODES)[number];

/** Idle gaps that are drawn shorter than they were, in order. */
export interface Folds {
  from: number[];
  to: number[];
  /** Where each begins. All have one width. */
  position: number[];
  width: number;
}

/** Maps times to positions from 0 to `length`, and back. */
export interface Scale {
  mode: ScaleMode;
  length: number;
  folds: Folds;
  positionOf(time: number): number;
  timeAt(position: number): number;
  /** The positions that a mark covers. */
  spanOf(marks: Marks, mark: number): Range;
  /** The positions that an inclusive range of times covers. */
  place(times: Range): Range;
  /** The inclusive range of whole milliseconds that covers these positions. */
  pick(positions: Range): Range;
}

export const NO_FOLDS: Folds = { from: [], to: [], position: [], width: 0 };

/** Of the busy time: what one fold takes at most, and what all take together. */
const FOLD_SHARE = 0.02;
const ALL_FOLDS_SHARE = 0.15;

/** Real time, with idle gaps folded or not. */
export function timeScale(all: Marks[], mode: "folded" | "real"): Scale {
  let first = all.length > 0 ? Infinity : 0;
  let last = all.length > 0 ? -Infinity : 0;
  for (const { busyFrom, busyTo } of all) {
    first = Math.min(first, at(busyFrom, 0));
    last = Math.max(last, at(busyTo, busyTo.length - 1));
  }
  const folds = mode === "folded" ? findFolds(all, first, last) : NO_FOLDS;

  function positionOf(time: number): number {
    const fold = countUpTo(folds.from, time) - 1;
    if (fold < 0) return time - first;
    const from = at(folds.from, fold);
    const to = at(folds.to, fold);
    const past = time < to ? (folds.width * (time - from)) / (to - from) : folds.width + (time - to);
    return at(folds.position, fold) + past;
  }

  function timeAt(position: number): number {
    const fold = countUpTo(folds.position, position) - 1;
    if (fold < 0) return first + position;
    const from = at(folds.from, fold);
    const to = at(folds.to, fold);
    const past = position - at(folds.position, fold);
    return past < folds.width ? from + ((to - from) * past) / folds.width : to + (past - folds.width);
  }

  return {
    mode,
    length: Math.max(1, positionOf(last)),
    folds,
    positionOf,
    timeAt,
    spanOf: (marks, mark) => [positionOf(at(marks.start, mark)), positionOf(at(marks.end, mark))],
    place: ([from, to]) => [positionOf(from), positionOf(to)],
    pick: ([from, to]) => [Math.floor(timeAt(from)), Math.ceil(timeAt(to))],
  };
}

function findFolds(all: Marks[], first: number, last: number): Folds {
  // With starts and ends sorted apart, nothing runs between an end and the start after it.
  const starts = joinSorted(all.map(({ busyFrom }) => busyFrom));
  const ends = joinSorted(all.map(({ busyTo }) => busyTo));
  const from: number[] = [];
  const to: number[] = [];
  let busy = last - first;
  for (let i = 1; i < starts.length; i++) {
    const gap = at(starts, i) - at(ends, i - 1);
    if (gap <= IDLE_MS) continue;
    from.push(at(ends, i - 1));
    to.push(at(starts, i));
    busy -= gap;
  }
  const width = clamp(busy * Math.min(FOLD_SHARE, ALL_FOLDS_SHARE / from.length), 1, IDLE_MS);
  let removed = 0;
  const position = from.map((time, fold) => {
    const here = time - first - removed;
    removed += at(to, fold) - time - width;
    return here;
  });
  return { from, to, position, width };
}

function joinSorted(lists: number[][]): Float64Array {
  const joined = new Float64Array(lists.reduce((count, list) => count + list.length, 0));
  let offset = 0;
  for (const list of lists) {
    joined.set(list, offset);
    offset += list.length;
  }
  return joined.sort();
}

/** The idle gap that a time lies strictly inside, if any. */
export function foldAround({ from, to }: Folds, time: number): Range | null {
  const fold = countUpTo(from, time) - 1;
  return fold >= 0 && time > at(from, fold) && time < at(to, fold) ? [at(from, fold), at(to, fold)] : null;
}
