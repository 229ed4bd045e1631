/** The Overview's marks, in one strip for each agent. */

import { at, countBelow } from "../common/lists";
import type { MarkRef, Prompts, Strip, StripInfo } from "../source/protocol";
import type { Catalog, Found, Track } from "./catalog";
import type { Requests } from "./format";

export function stripInfos({ tracks, requests }: Catalog): StripInfo[] {
  return tracks
    .filter(({ marks }) => marks.length > 0)
    .map((track) => ({
      id: track.number,
      version: 1,
      agent: track.id,
      count: track.marks.length,
      has_prompts: track.requests.some((request) => at(requests.usage, request)[0] !== null),
    }));
}

export function stripOf({ records, requests, inherited, estimated }: Catalog, track: Track): Strip {
  const { number, marks } = track;
  const column = <T>(list: T[]) => marks.map((record) => at(list, record));
  const among = (some: Set<number>) => [...marks.keys()].filter((mark) => some.has(at(marks, mark)));
  return {
    id: number,
    version: 1,
    kind: column(records.kind),
    name: column(records.name),
    status: column(records.status),
    turn: column(records.turn),
    start: column(records.start),
    end: column(records.end),
    ttft: column(records.ttft),
    inherited: among(inherited),
    abandoned: [...marks.keys()].filter((mark) => (records.branch[at(marks, mark)] ?? -1) >= 0),
    estimated: among(estimated),
    prompts: promptsOf(requests, track),
  };
}

function promptsOf(all: Requests, { marks, requests }: Track): Prompts {
  const tokens = (field: number) => requests.map((request) => at(at(all.usage, request), field));
  const where = (holds: (request: number) => boolean) =>
    [...requests.keys()].filter((i) => holds(at(requests, i)));
  const missed = new Set(all.sources.misses);
  return {
    mark: requests.map((request) => Math.min(marks.length - 1, countBelow(marks, at(all.anchor, request)))),
    start: requests.map((request) => at(all.start, request)),
    tokens: tokens(0),
    cache_read: tokens(1),
    cache_write: tokens(2),
    compactions: where((request) => all.purpose[request] === "compaction"),
    abandoned: where((request) => (all.branch[request] ?? -1) >= 0),
    sources: {
      parts: requests.map((request) => at(all.sources.parts, request)),
      misses: where((request) => missed.has(request)),
    },
  };
}

/** A request is marked by its result. */
export function markOf({ requests }: Catalog, { isRecord, index, track }: Found): MarkRef | null {
  const record = isRecord ? index : at(requests.result, index);
  const mark = countBelow(track.marks, record);
  return track.marks[mark] === record ? { strip: track.number, index: mark } : null;
}

/** A result is marked by its request. */
export function promptOf({ records, requests }: Catalog, { isRecord, index, track }: Found): MarkRef | null {
  const request = isRecord ? at(records.request, index) : index;
  if (isRecord && requests.result[request] !== index) return null;
  return { strip: track.number, index: countBelow(track.requests, request) };
}

export function requestKeyOf({ tracks, requests }: Catalog, { strip, index }: MarkRef): string | null {
  return requests.key[tracks[strip]?.requests[index] ?? -1] ?? null;
}

export function keyOf({ tracks, records }: Catalog, { strip, index }: MarkRef): string | null {
  return records.key[tracks[strip]?.marks[index] ?? -1] ?? null;
}
