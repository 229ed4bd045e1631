/** What a link says of the slice that its report holds. `_view/slices.py` reads it, and explains it. */

import { at, countBelow, countUpTo } from "../common/lists";
import type { Range } from "../source/protocol";
import type { Catalog } from "./catalog";
import { crc32 } from "./checksum";
import { keep } from "./filtered";
import type { Slice } from "./format";
import type { Layout } from "./layout";
import { NO_FILTERS } from "./state";

export type Within = Slice["filters"] & { records: string };

/** Null for a report of the whole session. */
export function withinOf(layout: Layout): Within | null {
  const { index, records } = layout.catalog;
  if (!index.slice) return null;
  const tags = stretchesOf(layout, new Set(index.slice.gaps)).map((ends) =>
    [...new Set(ends)].map((record) => tagOf(at(records.key, record))).join(""),
  );
  return { ...index.slice.filters, records: tags.join(".") };
}

/** The first and last of each stretch of records in sight. It goes on over those that Python would hide too. */
function stretchesOf({ catalog, filters, streams, search }: Layout, gaps: Set<number>): Range[] {
  const { kinds, actions, time_range, failures_only } = filters;
  const plain = { ...NO_FILTERS, kinds, actions, time_range, failures_only };
  const stretches: Range[] = [];
  for (const { kept } of streams) {
    const seen = new Set(kept.records);
    const candidates = new Set(keep(catalog, kept.track, plain, search.hits).records);
    let open: Range | null = null;
    for (const record of kept.track.marks) {
      if (gaps.has(record)) open = null;
      if (!seen.has(record)) {
        if (candidates.has(record) || catalog.records.status[record] === "unfinished") open = null;
      } else if (open) open[1] = record;
      else {
        open = [record, record];
        stretches.push(open);
      }
    }
  }
  return stretches;
}

export function tagOf(key: string): string {
  const bytes = new TextEncoder().encode(key);
  const [forth, back] = [crc32(bytes), crc32(bytes.reverse())];
  const parts = [forth >>> 24, forth >>> 16, forth >>> 8, forth, back >>> 8, back];
  const tag = btoa(String.fromCharCode(...parts.map((part) => part & 0xff)));
  return tag.replaceAll("+", "-").replaceAll("/", "_");
}

/** A report counts its own records, and a link those of the session. */
export function toSessionPositions({ index }: Catalog, range: Range | null): Range | null {
  const positions = index.slice?.positions;
  if (!range || !positions) return range;
  const held = positions.slice(Math.max(0, Math.ceil(range[0])), Math.max(0, Math.floor(range[1]) + 1));
  return held.length > 0 ? [at(held, 0), at(held, held.length - 1)] : [-1, -1];
}

export function toReportPositions({ index }: Catalog, range: Range | null): Range | null {
  const positions = index.slice?.positions;
  if (!range || !positions) return range;
  const [first, last] = [countBelow(positions, range[0]), countUpTo(positions, range[1]) - 1];
  return first <= last ? [first, last] : [-1, -1];
}
