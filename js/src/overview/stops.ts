/** The places where the keyboard can stand: each agent's bars in order of start, and its prompts. */

import { at, clamp, countBelow } from "../common/lists";
import type { MarkRef, Range } from "../source/protocol";
import type { Block, Layout } from "./layout";
import type { Marks } from "./marks";
import type { Scale } from "./scale";
import { sizesOf } from "./sizes";

export interface Line {
  block: Block;
  type: "bar" | "step";
}

export interface Stop extends Line {
  marks: Marks;
  /** Its index in the strip or in its `prompts`, and its place among those in order of start. */
  index: number;
  rank: number;
}

/** From the top down. */
export function linesOf({ blocks }: Layout): Line[] {
  return blocks
    .flatMap((block): Line[] => [
      { block, type: "bar" },
      ...(block.context ? [{ block, type: "step" } as const] : []),
    ])
    .filter((line) => stripsOf(line).length > 0);
}

function listOf(type: Line["type"], marks: Marks) {
  return type === "bar" ? marks : sizesOf(marks);
}

function stripsOf({ block, type }: Line): Marks[] {
  return block.track.parts.map(({ marks }) => marks).filter((marks) => listOf(type, marks).index.length > 0);
}

function stopAt({ block, type }: Line, marks: Marks, rank: number): Stop {
  return { block, type, marks, rank, index: at(listOf(type, marks).index, rank) };
}

export function findStop({ blocks }: Layout, type: Line["type"], ref: MarkRef): Stop | null {
  for (const block of blocks) {
    const marks = block.track.parts.find((part) => part.marks.strip.id === ref.strip)?.marks;
    const rank = marks ? listOf(type, marks).index.indexOf(ref.index) : -1;
    if (marks && rank >= 0) return stopAt({ block, type }, marks, rank);
  }
  return null;
}

/** The first that starts at `time` or later, or else the last. */
export function stopFrom(line: Line, time: number): Stop {
  const strips = stripsOf(line);
  const marks =
    strips.find((each) => (listOf(line.type, each).start.at(-1) ?? 0) >= time) ??
    at(strips, strips.length - 1);
  const { start } = listOf(line.type, marks);
  return stopAt(line, marks, Math.min(countBelow(start, time), start.length - 1));
}

/** So many stops further on, as far as its line goes. */
export function stopAfter(stop: Stop, by: number): Stop {
  const strips = stripsOf(stop);
  const count = (strip: number) => listOf(stop.type, at(strips, strip)).index.length;
  let [strip, rank] = [strips.indexOf(stop.marks), stop.rank + by];
  while (rank < 0 && strip > 0) rank += count(--strip);
  while (rank >= count(strip) && strip < strips.length - 1) rank -= count(strip++);
  return stopAt(stop, at(strips, strip), clamp(rank, 0, count(strip) - 1));
}

/** In whole milliseconds, as a range is. */
export function timesOf({ type, marks, rank }: Stop): Range {
  const start = at(listOf(type, marks).start, rank);
  const mark = type === "bar" ? rank : at(sizesOf(marks).mark, rank);
  return [Math.floor(start), Math.ceil(marks.end[mark] ?? start)];
}

export function positionsOf(stop: Stop, scale: Scale): Range {
  return stop.type === "bar" ? scale.spanOf(stop.marks, stop.rank) : scale.place(timesOf(stop));
}
