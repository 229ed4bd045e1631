/** What a stretch of calls or a turn adds up to. It mirrors `_view/conversation/work.py`. */

import { at } from "../common/lists";
import type { Action, ChangedFile, LineSum, Status, Touch, Work } from "../source/protocol";
import type { Catalog } from "./catalog";

const MOST_FILES = 40;

const touchesByKey = new WeakMap<Catalog, Map<string, Touch[]>>();

function touchesIn(catalog: Catalog, records: number[]): Touch[] {
  const byKey = touchesByKey.get(catalog) ?? new Map<string, Touch[]>();
  if (!touchesByKey.has(catalog)) {
    for (const touch of catalog.index.touches) byKey.set(touch.key, [...(byKey.get(touch.key) ?? []), touch]);
    touchesByKey.set(catalog, byKey);
  }
  return records.flatMap((record) => byKey.get(at(catalog.records.key, record)) ?? []);
}

function plus(sum: LineSum | undefined, lines: number | null): LineSum {
  return { lines: (sum?.lines ?? 0) + (lines ?? 0), unknown: (sum?.unknown ?? 0) + Number(lines === null) };
}

export function workIn(catalog: Catalog, records: number[]): Work {
  const { action, status, start, end } = catalog.records;
  const [calls, read, changed] = [
    new Map<Action, number>(),
    new Set<string>(),
    new Map<string, ChangedFile>(),
  ];
  for (const own of records.map((record) => action[record]))
    if (own) calls.set(own, 1 + (calls.get(own) ?? 0));
  for (const { file, key, kind, added, removed } of touchesIn(catalog, records)) {
    const old = changed.get(file);
    if (kind === "read") read.add(file);
    else
      changed.set(file, { file, key, added: plus(old?.added, added), removed: plus(old?.removed, removed) });
  }
  const files: Partial<Record<Action, number>> = { read: read.size, edit: changed.size };
  const count = (wanted: Status) => records.filter((record) => status[record] === wanted).length;
  const times = records.flatMap((record) => [start[record] ?? [], end[record] ?? []].flat());
  return {
    tallies: [...calls].map(([action, calls]) => ({ action, calls, files: files[action] ?? 0 })),
    failed: count("error"),
    cancelled: records.filter((record) => action[record] && status[record] === "cancelled").length,
    unfinished: count("unfinished"),
    changed: [...changed.values()].slice(0, MOST_FILES),
    start: times.length ? times.reduce((a, b) => Math.min(a, b)) : null,
    end: times.length ? times.reduce((a, b) => Math.max(a, b)) : null,
  };
}
