/** Which of an agent's records and requests the filters leave. It mirrors `_view/filtered.py`. */

import { at, countBelow } from "../common/lists";
import type { Range } from "../source/protocol";
import type { OnPath } from "./branches";
import type { Catalog, Track } from "./catalog";
import type { Records, Requests } from "./format";
import { type Filters, picksRecords } from "./state";

export interface Filtered {
  track: Track;
  records: number[];
  requests: number[];
  /** For each kept request, the place in `records` of the first one at or after its point. */
  slots: number[];
}

/** `hits` holds the records that the query finds, and `onPath` stands for the choice of branch. */
export function keep(
  catalog: Catalog,
  track: Track,
  filters: Filters,
  hits: ReadonlySet<number>,
  onPath: OnPath = () => true,
): Filtered {
  const { kinds, actions, query, time_range, position_range, failures_only } = filters;
  const all = catalog.records;
  const shown = filters.shown && new Set<string | undefined>(filters.shown);
  const [first, last] = position_range ?? [0, Infinity];
  const records = track.marks.filter(
    (record, mark) =>
      first <= track.marksBefore + mark &&
      track.marksBefore + mark <= last &&
      (!failures_only || all.status[record] === "error") &&
      (!kinds || kinds.includes(at(all.kind, record))) &&
      (!actions || actions.some((action) => action === all.action[record])) &&
      (!query || hits.has(record)) &&
      (!shown || shown.has(all.key[record]) || shown.has(catalog.requests.key[at(all.request, record)])) &&
      onPath(all, record) &&
      touches(all, record, time_range),
  );

  // A request stays with its records, and only if it touches the range itself.
  const owners = picksRecords(filters) ? new Set(records.map((record) => all.request[record])) : null;
  const named = kinds || actions || query || failures_only ? null : shown;
  const requests = track.requests.filter(
    (request) =>
      (!owners || owners.has(request) || named?.has(catalog.requests.key[request])) &&
      onPath(catalog.requests, request) &&
      touches(catalog.requests, request, time_range),
  );
  const slots = requests.map((request) => countBelow(records, at(catalog.requests.anchor, request)));
  return { track, records, requests, slots };
}

/** Unfinished work is only its start, and untimed work touches nothing. */
function touches(list: Records | Requests, index: number, range: Range | null): boolean {
  if (!range) return true;
  const start = at(list.start, index);
  return start !== null && start <= range[1] && Math.max(start, list.end[index] ?? start) >= range[0];
}
