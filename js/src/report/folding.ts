/** Turns kept records into rows, with one row for each folded stretch. It mirrors `_view/folding.py`. */

import { at, countBelow } from "../common/lists";
import type { FoldLevel } from "../source/protocol";
import type { Catalog } from "./catalog";
import { crc32 } from "./checksum";
import type { Filtered } from "./filtered";
import { type Folds, isFolded } from "./state";

export interface Folding {
  kept: Filtered;
  /** Along `kept.records`: whether it begins a section, and the fold that hides it. */
  opens: boolean[];
  level: (FoldLevel | null)[];
  /** For each row, its place in `kept.records`. A run's heading has the place of the row below it. */
  rows: number[];
}

export function fold(catalog: Catalog, kept: Filtered, folds: Folds): Folding {
  const { records } = catalog;
  const folding: Folding = { kept, opens: [], level: [], rows: [] };
  let [previous, inFoldedTurn] = [-1, false];
  for (const [slot, record] of kept.records.entries()) {
    const isNewRun = records.run[record] !== null && records.run[record] !== records.run[previous];
    const opens = slot === 0 || isNewRun || !catalog.isSameTurn(previous, record);
    if (opens) {
      inFoldedTurn =
        records.turn[record] !== null && isFolded(folds, "turn", foldKey(catalog, record, "turn"));
    }
    const reply = at(records.reply, record);
    let level: FoldLevel | null = null;
    if (folds.fold_inherited && catalog.inherited.has(record)) level = "inherited";
    else if (inFoldedTurn && !opens) level = "turn";
    else if (reply >= 0 && isFolded(folds, "calls", at(records.key, reply))) {
      // A hidden reply folds nothing.
      if (kept.records[countBelow(kept.records, reply)] === reply) level = "calls";
    }
    const isNewGroup = level === "calls" && reply !== records.reply[previous];
    if (level === null || level !== folding.level[slot - 1] || isNewGroup) {
      folding.rows.push(slot);
      if (isNewRun) folding.rows.push(slot);
    }
    folding.opens.push(opens);
    folding.level.push(level);
    previous = record;
  }
  return folding;
}

export function isHeading({ rows }: Folding, row: number): boolean {
  return row >= 0 && rows[row] === rows[row + 1];
}

/** The key of the fold that hides a record at some level. */
export function foldKey({ records, tracks }: Catalog, record: number, level: FoldLevel): string {
  if (level === "calls") return at(records.key, at(records.reply, record));
  const agent = at(tracks, at(records.agent, record)).id;
  if (level === "inherited") return agent;
  // As in the kernel, a checksum tells a turn from its namesakes in other runs.
  const [turn, run] = [records.turn[record] ?? 0, at(records.run, record)];
  return `${agent}/turn/${run === null ? turn : BigInt(turn) + (BigInt(crc32(new TextEncoder().encode(run))) << 30n)}`;
}
