/** A report's rows under some filters and folds. It mirrors `_view/layout.py`. */

import { at, countBelow, range } from "../common/lists";
import type { Cost, Totals } from "../source/protocol";
import { pathOf } from "./branches";
import type { Catalog, Found, Track } from "./catalog";
import { keep } from "./filtered";
import { type Folding, fold } from "./folding";
import type { Search } from "./search";
import { ALL_AGENTS, ALL_BRANCHES, type Filters, type Folds, picksRecords } from "./state";
import { costOf, totalsOf } from "./totals";

/** An entity's place among its agent's kept records, or the next one's. */
interface Place {
  folding: Folding;
  slot: number;
  isKept: boolean;
}

export function shownTracks({ tracks }: Catalog, { agent }: Filters): Track[] {
  return tracks.filter(({ id }) => agent === id || agent === ALL_AGENTS);
}

export class Layout {
  readonly streams: Folding[];
  readonly total: number;
  readonly totals: Totals;
  readonly cost: Cost;
  /** Of what only the choice of branch hides. */
  readonly elsewhere: Totals | null;
  /** Where each stream's rows begin, were the streams put end to end. */
  private readonly rowsBefore: number[] = [];
  /** Those rows in the order shown. Null for one stream. */
  private readonly order: number[] | null = null;
  private merged: number[] | undefined;

  /** `search` must have covered the report. */
  constructor(
    readonly catalog: Catalog,
    readonly filters: Filters,
    readonly folds: Folds,
    readonly search: Search,
  ) {
    const paths = shownTracks(catalog, filters).map((track) => ({
      track,
      onPath: pathOf(catalog, track, filters.branch),
    }));
    const kept = paths.map(({ track, onPath }) => keep(catalog, track, filters, search.hits, onPath));
    const hidden = paths.flatMap(({ track, onPath }) =>
      onPath ? [keep(catalog, track, filters, search.hits, (list, index) => !onPath(list, index))] : [],
    );
    const elsewhere = totalsOf(catalog, hidden);
    this.elsewhere = elsewhere.records || elsewhere.requests ? elsewhere : null;
    this.streams = kept.map((each) => fold(catalog, each, folds));
    const isNarrowed = picksRecords(filters) || filters.time_range !== null;
    const isWhole = !isNarrowed && !this.elsewhere && kept.length === catalog.tracks.length;
    const sums = isWhole ? catalog.index.run_sums : null;
    this.totals = sums?.totals ?? totalsOf(catalog, kept);
    this.cost = sums?.cost ?? costOf(catalog, kept, isNarrowed);
    this.total = 0;
    for (const { rows } of this.streams) {
      this.rowsBefore.push(this.total);
      this.total += rows.length;
    }
    if (this.streams.length < 2) return;
    const ranks = this.streams.flatMap(({ rows, kept: { records } }) =>
      rows.map((slot) => at(catalog.rank, at(records, slot))),
    );
    this.order = range(0, this.total).sort((a, b) => at(ranks, a) - at(ranks, b));
  }

  /** Those that any filter but the branch hides. */
  get hiddenHits(): number {
    return this.filters.query
      ? this.search.hits.size - this.totals.records - (this.elsewhere?.records ?? 0)
      : 0;
  }

  /** The layout whose records are the hits, since a search steps through every branch. */
  searched(): Layout {
    const { catalog, filters, folds, search, elsewhere } = this;
    return filters.query && elsewhere
      ? new Layout(catalog, { ...filters, branch: ALL_BRANCHES }, folds, search)
      : this;
  }

  /** A row's stream, and its place among that stream's rows. */
  row(index: number): [Folding, number] {
    const own = this.order ? at(this.order, index) : index;
    const stream = countBelow(this.rowsBefore, own + 1) - 1;
    return [at(this.streams, stream), own - at(this.rowsBefore, stream)];
  }

  place(found: Found | null): Place | null {
    const folding = found && this.streams.find(({ kept }) => kept.track === found.track);
    if (!folding) return null;
    const { records, requests } = folding.kept;
    const { index, isRecord } = found;
    const slot = countBelow(records, isRecord ? index : at(this.catalog.requests.anchor, index));
    return { folding, slot, isKept: isRecord ? records[slot] === index : requests.includes(index) };
  }

  /** The row that shows an entity or its fold. For one that is filtered out, the nearest row. */
  indexOf(found: Found | null): number | null {
    const place = this.place(found);
    if (!place || this.total === 0) return null;
    const { folding, slot } = place;
    const row = countBelow(folding.rows, slot + 1) - Number(slot < folding.kept.records.length);
    const own = at(this.rowsBefore, this.streams.indexOf(folding)) + row;
    const index = Math.max(0, Math.min(own, this.total - 1));
    return this.order ? this.order.indexOf(index) : index;
  }

  /** The records that the filters leave, folded ones too, in the order shown. */
  get keptRecords(): number[] {
    const { rank } = this.catalog;
    this.merged ??= this.streams
      .flatMap(({ kept }) => kept.records)
      .sort((a, b) => at(rank, a) - at(rank, b));
    return this.merged;
  }

  rankOf(found: Found | null): number | null {
    const rank = found?.isRecord ? this.keptRecords.indexOf(found.index) : -1;
    return rank < 0 ? null : rank;
  }
}
