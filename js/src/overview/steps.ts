/** The context lane: each request's prompt size, held until the agent's next request. */

import { at, clamp, countBelow } from "../common/lists";
import type { MarkRef } from "../source/protocol";
import type { Block } from "./layout";
import type { Marks } from "./marks";
import type { Box, Step } from "./shapes";
import { type Sizes, sizesOf } from "./sizes";
import type { Track } from "./timeline";
import type { SourcesOf } from "./useSources";
import type { Viewport } from "./viewport";

/** Requests that start within one cell of this many pixels share a step. */
const CELL = 3;
/** A step this wide can spare a pixel to stand apart from the next. */
const PARTED_FROM = 3 * CELL;

/** Some consecutive requests of one strip, over the cells from `from` to before `to`. */
interface Run {
  marks: Marks;
  first: number;
  stop: number;
  from: number;
  to: number;
}

export function peakOf({ parts }: Track): number {
  return parts.reduce((peak, { marks }) => Math.max(peak, sizesOf(marks).peak), 0);
}

export function placeSteps({ track, context }: Block, view: Viewport, sourcesOf: SourcesOf): Step[] {
  if (!context) return [];
  const runs = track.parts.flatMap(({ marks }) => runsOf(marks, view));
  const cells = new Map<number, Run[]>();
  for (const run of runs.sort((a, b) => a.from - b.from))
    cells.set(run.from, [...(cells.get(run.from) ?? []), run]);

  const groups = [...cells];
  const origin = Math.round(view.xOf(0));
  const scale = (context.y2 - context.y) / Math.max(1, peakOf(track));
  return groups.map(([from, group], i) => {
    const to = Math.min(Math.max(...group.map((run) => run.to)), groups[i + 1]?.[0] ?? Infinity);
    const width = (to - from) * CELL;
    const x = origin + from * CELL;
    const x2 = x + width - (width >= PARTED_FROM ? 1 : 0);
    return { type: "step", ...summed(group, sourcesOf), x, x2, ...context, pixelsPerToken: scale };
  });
}

/** Searches for each cell's requests, so that it places only a few of them however many there are. */
function runsOf(marks: Marks, view: Viewport): Run[] {
  const { scale } = view;
  const sizes = sizesOf(marks);
  const count = sizes.index.length;
  // Cells are tied to the scale, not the screen, so that they do not shimmer in a pan.
  const cellAt = (position: number) =>
    Math.floor((clamp(position, 0, scale.length) * view.pixelsPerUnit) / CELL);
  const cellOf = (i: number) => cellAt(positionOf(marks, sizes, i, view));
  const firstAfter = (cell: number, low: number) => {
    let high = count;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (cellOf(middle) <= cell) low = middle + 1;
      else high = middle;
    }
    return low;
  };

  const [left, right] = [cellAt(view.positionAt(0)), cellAt(view.positionAt(view.width))];
  const runs: Run[] = [];
  // From the request that reaches into the view.
  let first = Math.max(0, firstAfter(left - 1, 0) - 1);
  while (first < count) {
    const from = cellOf(first);
    if (from > right) break;
    const stop = firstAfter(from, first + 1);
    const until = at(sizes.until, stop - 1);
    const to = Math.min(cellAt(scale.place([until, until])[1]), stop < count ? cellOf(stop) : Infinity);
    if (stop - first > 1 && to > from + 1) {
      // The last of a crowd is the one that lasts.
      runs.push({ marks, first, stop: stop - 1, from, to: from + 1 });
      runs.push({ marks, first: stop - 1, stop, from: from + 1, to });
    } else runs.push({ marks, first, stop, from, to: Math.max(to, from + 1) });
    first = stop;
  }
  return runs.filter(({ to }) => to > left);
}

function positionOf(marks: Marks, sizes: Sizes, i: number, { scale }: Viewport): number {
  const mark = at(sizes.mark, i);
  return mark < 0 ? scale.positionOf(at(sizes.start, i)) : scale.spanOf(marks, mark)[0];
}

/** Keeps the largest prompt and the first cache miss, so that neither is lost. */
function summed(runs: Run[], sourcesOf: SourcesOf): Omit<Step, keyof Box | "type" | "pixelsPerToken"> {
  let largest = { marks: at(runs, 0).marks, index: 0 };
  let miss: typeof largest | undefined;
  let [count, tokens, abandoned] = [0, -1, true];
  for (const { marks, first, stop } of runs) {
    const sizes = sizesOf(marks);
    const misses = sourcesOf(marks.strip)?.misses ?? [];
    count += stop - first;
    for (let i = first; i < stop; i++) {
      const index = at(sizes.index, i);
      if (at(sizes.tokens, i) > tokens) [largest, tokens] = [{ marks, index }, at(sizes.tokens, i)];
      if (!miss && misses[countBelow(misses, index)] === index) miss = { marks, index };
      abandoned &&= sizes.abandoned.has(index);
    }
  }
  const partsOf = ({ marks, index }: typeof largest) => sourcesOf(marks.strip)?.parts[index] ?? null;
  const own = miss ?? largest;
  return {
    count,
    tokens,
    abandoned,
    parts: partsOf(largest),
    ...own,
    isMiss: !!miss,
    ownParts: partsOf(own),
  };
}

/** The step that holds a request. */
export function stepOf(steps: Step[], blocks: Block[], view: Viewport, ref: MarkRef): Step | null {
  const own = steps.find(({ marks, index }) => marks.strip.id === ref.strip && index === ref.index);
  if (own) return own;
  for (const { track, context } of blocks) {
    const marks = track.parts.find((part) => part.marks.strip.id === ref.strip)?.marks;
    const i = marks && context ? sizesOf(marks).index.indexOf(ref.index) : -1;
    const run = marks && i >= 0 && runsOf(marks, view).find(({ first, stop }) => first <= i && i < stop);
    if (!run) continue;
    const x = Math.round(view.xOf(0)) + run.from * CELL;
    return steps.find((step) => step.x === x && step.y === context?.y) ?? null;
  }
  return null;
}
