import { at } from "../common/lists";
import { LANE_OF, LANES, type Marks } from "./marks";

/** The marks of one strip on one sub-row. They never overlap, so starts and ends both ascend. */
export interface Row {
  lane: number;
  depth: number;
  mark: Uint32Array;
  start: Float64Array;
  end: Float64Array;
  /** Running totals from 0, one longer than the marks, so that a bin costs two look-ups. */
  busy: Float64Array;
  failures: Uint32Array;
  abandoned: Uint32Array;
  estimated: Uint32Array;
}

/** A mark of an earlier strip that may reach into this one. */
export interface Overhang {
  lane: number;
  depth: number;
  start: number;
  end: number;
}

/** Gives each mark the first sub-row of its lane in which it overlaps nothing. */
export function packRows(marks: Marks, overhangs: Overhang[]): Row[] {
  const { start, end, index, strip } = marks;
  const order = Array.from(index, (_, mark) => mark);
  order.sort((a, b) => at(start, a) - at(start, b) || at(end, a) - at(end, b));

  const lanes = LANES.map((): { members: number[]; until: number; taken: Overhang[] }[] => []);
  for (const mark of order) {
    const lane = LANE_OF[at(strip.kind, at(index, mark))];
    const rows = at(lanes, lane);
    const from = at(start, mark);
    const to = at(end, mark);
    for (let depth = 0; ; depth++) {
      if (depth === rows.length) {
        const taken = overhangs.filter((other) => other.lane === lane && other.depth === depth);
        rows.push({ members: [], until: -Infinity, taken });
      }
      const row = at(rows, depth);
      if (row.until > from || row.taken.some((other) => other.start < to && other.end > from)) continue;
      row.members.push(mark);
      row.until = to;
      break;
    }
  }
  return lanes
    .flatMap((rows, lane) => rows.map(({ members }, depth) => toRow(marks, lane, depth, members)))
    .filter((row) => row.mark.length > 0);
}

export function overhangsOf(rows: Row[]): Overhang[] {
  return rows.map(({ lane, depth, start, end }) => ({
    lane,
    depth,
    start: at(start, start.length - 1),
    end: at(end, end.length - 1),
  }));
}

function toRow(marks: Marks, lane: number, depth: number, members: number[]): Row {
  const count = members.length;
  const start = new Float64Array(count);
  const end = new Float64Array(count);
  const busy = new Float64Array(count + 1);
  members.forEach((mark, i) => {
    start[i] = at(marks.start, mark);
    end[i] = at(marks.end, mark);
    busy[i + 1] = at(busy, i) + (at(end, i) - at(start, i));
  });
  function running(counts: (index: number) => boolean): Uint32Array {
    const totals = new Uint32Array(count + 1);
    for (let i = 0; i < count; i++)
      totals[i + 1] = at(totals, i) + Number(counts(at(marks.index, at(members, i))));
    return totals;
  }
  return {
    ...{ lane, depth, mark: Uint32Array.from(members), start, end, busy },
    failures: running((index) => marks.strip.status[index] === "error"),
    abandoned: running((index) => marks.abandoned.has(index)),
    estimated: running((index) => marks.estimated.has(index)),
  };
}
