import { at } from "../common/lists";
import type { Kind, Strip } from "../source/protocol";

export const LANES = ["input", "model", "tools"] as const;

export const LANE_OF: Record<Kind, number> = {
  system: 0,
  user: 0,
  context: 0,
  input: 0,
  event: 0,
  assistant: 1,
  thinking: 1,
  compaction: 1,
  tool: 2,
  mcp: 2,
  subtool: 2,
};

/** A stretch in which nothing runs is idle once it is longer than this. */
export const IDLE_MS = 10_000;

/** Only a stretch longer than this in which nothing starts or ends can be folded while a call runs. */
export const LONG_MS = 30_000;

/** A strip's marks that have a place on the axis, ordered by start. Ties keep the ledger's order. */
export interface Marks {
  strip: Strip;
  /** Each mark's index in the strip. */
  index: Uint32Array;
  start: Float64Array;
  /** Equal to the start where a mark has no length to draw. */
  end: Float64Array;
  /** The stretches between idle gaps. */
  busyFrom: number[];
  busyTo: number[];
  /** The stretches between long ones in which nothing starts or ends. */
  livelyFrom: number[];
  livelyTo: number[];
  /** The longest mark that is not long. */
  longestBrief: number;
  /** The marks whose turn differs from the one before, the first in a turn included. */
  turnOpeners: number[];
  lastTurn: number | null;
  inherited: Set<number>;
  abandoned: Set<number>;
  estimated: Set<number>;
  hasTtft: boolean;
}

/** With `firstOrdinal`, for a log with no times, each mark's ordinal stands in for its time. */
export function toMarks(strip: Strip, firstOrdinal: number | null): Marks {
  const starts = firstOrdinal === null ? strip.start : strip.start.map((_, i) => firstOrdinal + i);
  const startOf = (i: number) => starts[i] as number;
  const placed: number[] = [];
  for (let i = 0; i < starts.length; i++) if (starts[i] !== null) placed.push(i);
  placed.sort((a, b) => startOf(a) - startOf(b));

  const marks: Marks = {
    strip,
    index: Uint32Array.from(placed),
    start: new Float64Array(placed.length),
    end: new Float64Array(placed.length),
    busyFrom: [],
    busyTo: [],
    livelyFrom: [],
    livelyTo: [],
    longestBrief: 0,
    turnOpeners: [],
    lastTurn: null,
    inherited: new Set(strip.inherited),
    abandoned: new Set(strip.abandoned),
    estimated: new Set(strip.estimated),
    hasTtft: strip.ttft.some((ttft) => ttft !== null),
  };
  let busyUntil = -Infinity;
  placed.forEach((i, mark) => {
    const start = startOf(i);
    const hasLength = firstOrdinal === null && strip.status[i] !== "unfinished";
    const end = hasLength ? Math.max(start, strip.end[i] ?? start) : start;
    marks.start[mark] = start;
    marks.end[mark] = end;
    if (end - start <= LONG_MS) marks.longestBrief = Math.max(marks.longestBrief, end - start);

    if (start - busyUntil > IDLE_MS) marks.busyFrom.push(start);
    busyUntil = Math.max(busyUntil, end);
    marks.busyTo[marks.busyFrom.length - 1] = busyUntil;

    const turn = at(strip.turn, i);
    if (turn !== null && turn !== marks.lastTurn) {
      marks.turnOpeners.push(mark);
      marks.lastTurn = turn;
    }
  });
  for (const time of Float64Array.from([...marks.start, ...marks.end]).sort()) {
    if (time - (marks.livelyTo.at(-1) ?? -Infinity) > LONG_MS) marks.livelyFrom.push(time);
    marks.livelyTo[marks.livelyFrom.length - 1] = time;
  }
  return marks;
}
