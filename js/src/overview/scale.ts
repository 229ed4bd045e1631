import { at, countUpTo } from "../common/lists";
import type { Range } from "../source/protocol";
import { type Folds, findFolds, NO_FOLDS } from "./folds";
import type { Marks } from "./marks";

export const SCALE_MODES = ["folded", "real", "equal"] as const;
export type ScaleMode = (typeof SCALE_MODES)[number];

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

/** Real time, with idle gaps and very long calls folded or not. */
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
    const width = at(folds.width, fold);
    const past = time < to ? (width * (time - from)) / (to - from) : width + (time - to);
    return at(folds.position, fold) + past;
  }

  function timeAt(position: number): number {
    const fold = countUpTo(folds.position, position) - 1;
    if (fold < 0) return first + position;
    const from = at(folds.from, fold);
    const to = at(folds.to, fold);
    const past = position - at(folds.position, fold);
    const width = at(folds.width, fold);
    return past < width ? from + ((to - from) * past) / width : to + (past - width);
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
