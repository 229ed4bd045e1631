/** The Overview's marks, in one strip for each agent. */

import type { MarkRef, Strip, StripInfo } from "../source/protocol";
import type { Catalog, Found, Track } from "./catalog";
import { at, countBelow } from "./lists";

export function stripInfos({ tracks }: Catalog): StripInfo[] {
  return tracks
    .filter(({ marks }) => marks.length > 0)
    .map(({ number, id, marks }) => ({ id: number, version: 1, agent: id, count: marks.length }));
}

export function stripOf({ records, inherited, estimated }: Catalog, { number, marks }: Track): Strip {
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
  };
}

/** A request is marked by its result. */
export function markOf({ requests }: Catalog, { isRecord, index, track }: Found): MarkRef | null {
  const record = isRecord ? index : at(requests.result, index);
  const mark = countBelow(track.marks, record);
  return track.marks[mark] === record ? { strip: track.number, index: mark } : null;
}

export function keyOf({ tracks, records }: Catalog, { strip, index }: MarkRef): string | null {
  return records.key[tracks[strip]?.marks[index] ?? -1] ?? null;
}
