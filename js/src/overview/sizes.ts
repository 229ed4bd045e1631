import { at, countUpTo } from "../common/lists";
import type { Marks } from "./marks";

/** A strip's requests that have a prompt size and a place on the axis, ordered by start. */
export interface Sizes {
  /** Each one's index in the strip's `prompts`. */
  index: Uint32Array;
  start: Float64Array;
  /** Its mark among the `Marks` where the two start together, or else -1. */
  mark: Int32Array;
  /** When the agent next fell idle. A size is drawn until then, or until the next request. */
  until: Float64Array;
  tokens: Float64Array;
  peak: number;
  abandoned: Set<number>;
}

const known = new WeakMap<Marks, Sizes>();

/** Made when the lane first needs it, and kept as long as the marks, so an append costs one strip. */
export function sizesOf(marks: Marks): Sizes {
  const sizes = known.get(marks) ?? toSizes(marks);
  known.set(marks, sizes);
  return sizes;
}

function toSizes(marks: Marks): Sizes {
  const { prompts, start: recorded } = marks.strip;
  const markAt = new Int32Array(recorded.length).fill(-1);
  for (const [mark, index] of marks.index.entries()) markAt[index] = mark;

  const placed = prompts.tokens.flatMap((tokens, index) => {
    const record = at(prompts.mark, index);
    const mark = markAt[record] ?? -1;
    const markStart = marks.start[mark] ?? null;
    // In a log with no times, a mark's start is its ordinal.
    const isOrdinal = markStart !== null && markStart !== recorded[record];
    const start = isOrdinal ? markStart : (prompts.start[index] ?? markStart);
    if (tokens === null || start === null) return [];
    const stretch = Math.max(0, countUpTo(marks.busyFrom, Math.max(start, markStart ?? start)) - 1);
    const until = Math.max(start, at(marks.busyTo, stretch));
    return [{ index, start, mark: start === markStart ? mark : -1, until, tokens }];
  });
  placed.sort((a, b) => a.start - b.start);

  return {
    index: Uint32Array.from(placed, ({ index }) => index),
    start: Float64Array.from(placed, ({ start }) => start),
    mark: Int32Array.from(placed, ({ mark }) => mark),
    until: Float64Array.from(placed, ({ until }) => until),
    tokens: Float64Array.from(placed, ({ tokens }) => tokens),
    peak: placed.reduce((peak, { tokens }) => Math.max(peak, tokens), 0),
    abandoned: new Set(prompts.abandoned),
  };
}
