/** Rows with their request points and fold summaries. It mirrors `_view/windows.py`. */

import { at, range } from "../common/lists";
import type { Fold, Folded, FoldLevel, Point, Row, Viewport, Window } from "../source/protocol";
import type { Catalog } from "./catalog";
import type { Contents } from "./contents";
import type { Filtered } from "./filtered";
import { type Folding, foldKey, isHeading } from "./folding";
import type { Entry } from "./format";
import type { Layout } from "./layout";
import { isFolded } from "./state";

const MOST_ROWS = 600;
const MOST_POINTS = 3;

/** What a row takes from the chunks. */
export type RowText = Required<Entry>["row"] & Pick<Row, "hit">;

export class Windows {
  /** For each stream, the requests above each slot. */
  private readonly above = new Map<Filtered, Map<number, number[]>>();
  /** The replies that have a kept call. */
  private readonly callers = new Set<number>();

  constructor(
    readonly layout: Layout,
    readonly revision: number,
    readonly contents: Contents,
  ) {
    for (const { kept } of layout.streams) {
      const bySlot = new Map<number, number[]>();
      for (const [place, slot] of kept.slots.entries()) {
        const requests = bySlot.get(slot) ?? [];
        requests.push(at(kept.requests, place));
        bySlot.set(slot, requests);
      }
      this.above.set(kept, bySlot);
      for (const record of kept.records) this.callers.add(at(layout.catalog.records.reply, record));
    }
  }

  async window(wanted: number, asked: number, shift = 0): Promise<Window> {
    const { total, streams, catalog } = this.layout;
    const count = Math.max(0, Math.min(asked, MOST_ROWS));
    const start = Math.max(0, Math.min(wanted, total - count));
    const indexes = range(start, Math.min(start + count, total));
    const rows = await Promise.all(indexes.map(async (index) => this.row(index, await this.textAt(index))));
    const waiting = streams.flatMap(({ kept }) => this.requestsAbove(kept, kept.records.length));
    return { revision: this.revision, total, start, rows, trailing: points(catalog, waiting), shift };
  }

  /** The rows that were asked for, moved along with their anchor row. */
  around({ start, count, anchor, anchor_index }: Viewport): Promise<Window> {
    const { layout } = this;
    let index = layout.indexOf(layout.catalog.find(anchor?.replace(/^(fold|run):/, "") ?? null));
    if (index && anchor?.startsWith("run:")) {
      const [folding, row] = layout.row(index);
      if (isHeading(folding, row - 1)) index--;
    }
    const shift = index === null ? 0 : index - anchor_index;
    return this.window(start + shift, count, shift);
  }

  private requestsAbove(kept: Filtered, slot: number): number[] {
    return this.above.get(kept)?.get(slot) ?? [];
  }

  private async textAt(index: number): Promise<RowText> {
    const record = this.recordAt(index);
    return { ...(await this.contents.row(record)), hit: await this.layout.search.snippet(record) };
  }

  recordAt(index: number): number {
    const [{ kept, rows }, row] = this.layout.row(index);
    return at(kept.records, at(rows, row));
  }

  row(index: number, text: RowText): Row {
    return this.rowOf(...this.layout.row(index), text);
  }

  rowOf(folding: Folding, row: number, text: RowText): Row {
    const { catalog } = this.layout;
    const { records } = catalog;
    const slot = at(folding.rows, row);
    const record = at(folding.kept.records, slot);
    const [key, level, opens] = [at(records.key, record), at(folding.level, slot), at(folding.opens, slot)];
    const heading = isHeading(folding, row);
    const hasPoints = !heading && (level === null || level === "calls");
    const requests = hasPoints ? this.requestsAbove(folding.kept, slot) : [];
    return {
      ...text,
      summary: level ? null : text.summary,
      key: heading ? `run:${key}` : level ? `fold:${key}` : key,
      kind: at(records.kind, record),
      agent: folding.kept.track.id,
      run: at(records.run, record),
      is_run_heading: heading,
      turn: at(records.turn, record),
      opens_section: opens && level !== "inherited",
      name: at(records.name, record),
      status: at(records.status, record),
      inherited: catalog.inherited.has(record),
      timed: records.start[record] !== null,
      points: points(catalog, requests),
      more_points: Math.max(0, requests.length - MOST_POINTS),
      folds: heading || level ? [] : this.foldsAt(record, opens),
      folded: level && !heading ? this.folded(folding, row, level) : null,
    };
  }

  private foldsAt(record: number, opens: boolean): Fold[] {
    const { catalog, folds } = this.layout;
    const own: ["turn" | "calls", string][] = [];
    if (opens && catalog.records.turn[record] !== null) own.push(["turn", foldKey(catalog, record, "turn")]);
    if (this.callers.has(record)) own.push(["calls", at(catalog.records.key, record)]);
    return own.map(([level, key]) => ({ level, key, folded: isFolded(folds, level, key) }));
  }

  private folded({ kept, rows }: Folding, row: number, level: FoldLevel): Folded {
    const { catalog } = this.layout;
    const [first, stop] = [at(rows, row), rows[row + 1] ?? kept.records.length];
    const records = kept.records.slice(first, stop);
    return {
      fold: { level, key: foldKey(catalog, at(records, 0), level), folded: true },
      records: records.length,
      steps: range(first, stop).reduce((steps, slot) => steps + this.requestsAbove(kept, slot).length, 0),
      tool_calls: records.filter((record) => catalog.isOwnTool(record)).length,
      failures: records.filter((record) => catalog.records.status[record] === "error").length,
    };
  }
}

function points({ requests }: Catalog, indexes: number[]): Point[] {
  return indexes.slice(-MOST_POINTS).map((index) => ({
    key: at(requests.key, index),
    number: at(requests.number, index),
    purpose: at(requests.purpose, index),
    status: at(requests.status, index),
    attempts: at(requests.attempts, index),
  }));
}
