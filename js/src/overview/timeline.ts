import { at } from "../common/lists";
import type { Strip, StripInfo } from "../source/protocol";
import { LANES, type Marks, toMarks } from "./marks";
import { type Overhang, overhangsOf, packRows, type Row } from "./rows";

/** A listed strip, and its marks if they have arrived. */
export interface Listed {
  info: StripInfo;
  strip: Strip | undefined;
}

/** A strip that is ready to draw. It has at least one mark. */
export interface Part {
  marks: Marks;
  rows: Row[];
}

export interface Track {
  parts: Part[];
  /** How many sub-rows each lane has. */
  depths: number[];
}

export interface Timeline {
  parts: Part[];
  /** By agent. */
  tracks: Map<string, Track>;
  /** No mark has a time, so every "time" is an ordinal. */
  untimed: boolean;
}

interface Prepared {
  firstOrdinal: number | null;
  marks: Marks;
  packedUnder: string | null;
  rows: Row[];
}

/** Makes a builder that remembers its work on each strip, so that a change costs only that strip. */
export function timelineBuilder(): (listed: Listed[]) => Timeline {
  const prepared = new WeakMap<Strip, Prepared>();
  const timed = new WeakMap<Strip, boolean>();

  function hasTimes(strip: Strip): boolean {
    const answer = timed.get(strip) ?? strip.start.some((start) => start !== null);
    timed.set(strip, answer);
    return answer;
  }

  function prepare(strip: Strip, firstOrdinal: number | null, earlier: Overhang[]): Part {
    let entry = prepared.get(strip);
    if (entry?.firstOrdinal !== firstOrdinal) {
      entry = { firstOrdinal, marks: toMarks(strip, firstOrdinal), packedUnder: null, rows: [] };
      prepared.set(strip, entry);
    }
    const overhangs = reaching(earlier, entry.marks);
    const packedUnder = JSON.stringify(overhangs);
    if (entry.packedUnder !== packedUnder) {
      entry.rows = packRows(entry.marks, overhangs);
      entry.packedUnder = packedUnder;
    }
    return { marks: entry.marks, rows: entry.rows };
  }

  return (listed) => {
    const arrived = listed.flatMap(({ strip }) => (strip?.start.length ? [strip] : []));
    const untimed = arrived.length > 0 && !arrived.some(hasTimes);
    const timeline: Timeline = { parts: [], tracks: new Map(), untimed };
    const overhangs = new Map<string, Overhang[]>();
    let ordinal = 0;
    for (const { info, strip } of listed) {
      const firstOrdinal = untimed ? ordinal : null;
      ordinal += info.count;
      if (!strip) continue;
      const earlier = overhangs.get(info.agent) ?? [];
      const part = prepare(strip, firstOrdinal, earlier);
      if (part.rows.length === 0) continue;
      overhangs.set(info.agent, [...reaching(earlier, part.marks), ...overhangsOf(part.rows)]);

      const track = timeline.tracks.get(info.agent) ?? { parts: [], depths: LANES.map(() => 1) };
      for (const { lane, depth } of part.rows)
        track.depths[lane] = Math.max(at(track.depths, lane), depth + 1);
      track.parts.push(part);
      timeline.tracks.set(info.agent, track);
      timeline.parts.push(part);
    }
    return timeline;
  };
}

function reaching(overhangs: Overhang[], marks: Marks): Overhang[] {
  return overhangs.filter(({ end }) => end > (marks.start[0] ?? Infinity));
}
