/** From the reads and edits that the filters leave to the files that they are about. */

import { at } from "../common/lists";
import type { Touch, TouchKind } from "../source/protocol";

/** A sum of lines, and how many of its terms the log lacks. */
export interface Count {
  lines: number;
  unknown: number;
}

export interface Sums {
  added: Count;
  removed: Count;
}

export interface File extends Sums {
  path: string;
  /** What became of it in the end. */
  kind: TouchKind;
  /** Its edits in order, or its reads if it has none. */
  touches: Touch[];
}

/** `touches` come agent by agent, each in its own order. */
export function filesOf(touches: Touch[]): File[] {
  const byPath = new Map<string, Touch[]>();
  for (const touch of merged(touches)) {
    const own = byPath.get(touch.file);
    if (own) own.push(touch);
    else byPath.set(touch.file, [touch]);
  }
  return [...byPath].map(([path, all]) => {
    const edits = all.map(settled).filter(({ kind }) => kind !== "read");
    const sums = sumOf(edits.map(sumsOf));
    return { path, kind: outcome(edits), touches: edits.length ? edits : all, ...sums };
  });
}

export function sumsOf({ kind, added, removed }: Touch): Sums {
  const count = (lines: number | null) => ({
    lines: lines ?? 0,
    unknown: Number(lines === null),
  });
  return { added: count(kind === "delete" ? 0 : added), removed: count(removed) };
}

export function sumOf(parts: Sums[]): Sums {
  const total = (side: keyof Sums) => {
    const sum = { lines: 0, unknown: 0 };
    for (const { [side]: count } of parts) {
      sum.lines += count.lines;
      sum.unknown += count.unknown;
    }
    return sum;
  };
  return { added: total("added"), removed: total("removed") };
}

/** By each agent's latest start so far, as the ledger does, which keeps each one's own order. */
function merged(touches: Touch[]): Touch[] {
  if (touches[0]?.agent === touches.at(-1)?.agent) return touches;
  let clock = 0;
  const timed = touches.map((touch, index) => {
    clock = Math.max(touches[index - 1]?.agent === touch.agent ? clock : 0, touch.start ?? 0);
    return { touch, clock };
  });
  return timed.sort((a, b) => a.clock - b.clock).map(({ touch }) => touch);
}

/** What came before tells whether a file that was written whole was there. */
function settled(touch: Touch, index: number, all: Touch[]): Touch {
  if (touch.kind !== "write" || index === 0) return touch;
  return { ...touch, kind: at(all, index - 1).kind === "delete" ? "create" : "modify" };
}

function outcome(edits: Touch[]): TouchKind {
  const first = edits[0]?.kind ?? "read";
  if (edits.at(-1)?.kind === "delete") return "delete";
  return first === "delete" ? "modify" : first;
}
