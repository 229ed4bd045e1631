import { at } from "../common/lists";
import type { Action, Cost, CostGap, Totals } from "../source/protocol";
import type { Catalog } from "./catalog";
import type { Filtered } from "./filtered";
import type { Records, Requests } from "./format";

/** What the kept records and requests add up to. Inherited work counts only among the records. */
export function totalsOf(catalog: Catalog, streams: Filtered[]): Totals {
  const { records, requests } = catalog;
  let [count, turns, failures] = [0, 0, 0];
  const tools: number[] = [];
  for (const kept of streams) {
    count += kept.records.length;
    let previous = -1;
    for (const record of kept.records) {
      if (catalog.inherited.has(record)) continue;
      if (records.status[record] === "error") failures++;
      if (catalog.isOwnTool(record)) tools.push(record);
      if (records.turn[record] === null) continue;
      if (previous < 0 || !catalog.isSameTurn(previous, record)) turns++;
      previous = record;
    }
  }
  const asked = streams.flatMap((kept) => kept.requests);
  const tokens = (field: number, of = asked) => sum(of, (request) => at(at(requests.usage, request), field));
  // A request that says nothing of the cache is in neither side of the hit rate.
  const rated = asked.filter((request) => !at(requests.usage, request).slice(0, 2).includes(null));
  const prompt = tokens(0, rated);
  const estimated = new Set(requests.estimated);
  const uncounted = sum(asked, (request) => at(requests.uncounted, request));
  const timeOf = (counts: (action: Action | null) => boolean) =>
    sum(tools, (record) => {
      const ms = duration(records, record) ?? records.took[record] ?? null;
      return ms && (counts(at(records.action, record)) ? ms : 0);
    });
  return {
    records: count,
    turns,
    requests: asked.length,
    tool_calls: tools.length,
    failures,
    model_ms: sum(asked, (request) => duration(requests, request)),
    tool_ms: timeOf((action) => action !== "ask" && action !== "agent"),
    delegated_ms: timeOf((action) => action === "agent") ?? 0,
    usage: {
      input_tokens: tokens(0),
      cache_read_tokens: tokens(1),
      cache_write_tokens: tokens(2),
      output_tokens: tokens(3),
      reasoning_tokens: tokens(4),
    },
    cache_hit_rate: prompt ? (tokens(1, rated) ?? 0) / prompt : null,
    lower_bounds: asked.filter((request) => requests.uncounted[request] !== null).length,
    output_estimate: uncounted === null ? null : (tokens(3) ?? 0) + uncounted,
    model_is_estimated: asked.some(
      (request) => estimated.has(request) && duration(requests, request) !== null,
    ),
    tools_are_estimated: tools.some(
      (record) => catalog.estimated.has(record) && duration(records, record) !== null,
    ),
    sum_kind: null,
  };
}

export function costOf({ requests, index }: Catalog, streams: Filtered[], isNarrowed: boolean): Cost {
  const asked = streams.flatMap((kept) => kept.requests);
  const lacking = (gap: CostGap) => asked.filter((request) => requests.gap[request] === gap).length;
  return {
    usd: sum(asked, (request) => at(requests.usd, request)),
    without_price: lacking("price"),
    without_usage: lacking("usage"),
    lower_bounds: lacking("count"),
    usd_estimate: lacking("count")
      ? sum(asked, (request) => requests.usd_estimate[request] ?? at(requests.usd, request))
      : null,
    reported: isNarrowed ? null : index.reported,
    is_summed: false,
  };
}

function duration(list: Records | Requests, index: number): number | null {
  const [start, end] = [at(list.start, index), at(list.end, index)];
  return start === null || end === null ? null : end - start;
}

/** Null where nothing was recorded. */
function sum(indexes: number[], measure: (index: number) => number | null): number | null {
  let total: number | null = null;
  for (const index of indexes) {
    const value = measure(index);
    if (value !== null) total = (total ?? 0) + value;
  }
  return total;
}
