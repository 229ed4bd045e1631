import { at, countBelow, range } from "../common/lists";
import type { Action, Kind } from "../source/protocol";
import type { Index, Records, Requests } from "./format";

/** In the order that the kind filter lists them. */
export const VISIBLE_KINDS: Kind[] = [
  "system",
  "user",
  "context",
  "input",
  "thinking",
  "assistant",
  "tool",
  "mcp",
  "subtool",
  "compaction",
];

export const ACTIONS: Action[] = [
  "shell",
  "read",
  "edit",
  "search",
  "web",
  "agent",
  "plan",
  "ask",
  "wait",
  "finish",
  "other",
];

/** One agent's share of the index. */
export interface Track {
  number: number;
  id: string;
  /** Its visible records, and how many of those the agents before it have. */
  marks: number[];
  marksBefore: number;
  requests: number[];
}

export interface Found {
  key: string;
  isRecord: boolean;
  /** Into the records or the requests. */
  index: number;
  track: Track;
}

/** The index, made ready for look-ups. */
export class Catalog {
  readonly records: Records;
  readonly requests: Requests;
  readonly tracks: Track[];
  readonly kinds: Kind[];
  readonly actions: Action[];
  readonly inherited: Set<number>;
  readonly hasTimes: boolean;
  readonly estimated: Set<number>;
  /** Each record's place in the order of "all agents". */
  readonly rank: Uint32Array;
  /** Records by their index, and requests by its complement. Made late, since first rows need none. */
  private byKey: Map<string, number> | undefined;

  constructor(readonly index: Index) {
    const { records, requests } = index;
    this.records = records;
    this.requests = requests;
    const own = (agents: number[], agent: number) =>
      range(countBelow(agents, agent), countBelow(agents, agent + 1));
    let marksBefore = 0;
    this.tracks = index.agents.map(({ id }, number) => {
      const marks = own(records.agent, number).filter((record) => records.kind[record] !== "event");
      const track = { number, id, marks, marksBefore, requests: own(requests.agent, number) };
      marksBefore += marks.length;
      return track;
    });
    const [kinds, actions] = [new Set(records.kind), new Set(records.action)];
    this.kinds = VISIBLE_KINDS.filter((kind) => kinds.has(kind));
    this.actions = ACTIONS.filter((action) => actions.has(action));
    this.inherited = new Set(records.inherited);
    this.hasTimes = records.start.some((start, record) => start !== null && records.kind[record] !== "event");
    this.estimated = new Set(records.estimated);
    this.rank = new Uint32Array(records.key.length);
    for (const [rank, record] of records.merged.entries()) this.rank[record] = rank;
  }

  find(key: string | null): Found | null {
    if (!key) return null;
    if (!this.byKey) {
      this.byKey = new Map();
      for (const [index, each] of this.requests.key.entries()) this.byKey.set(each, ~index);
      for (const [index, each] of this.records.key.entries()) this.byKey.set(each, index);
    }
    const code = this.byKey.get(key);
    if (code === undefined) return null;
    const [list, index] = code >= 0 ? [this.records, code] : [this.requests, ~code];
    return { key, isRecord: code >= 0, index, track: at(this.tracks, at(list.agent, index)) };
  }

  locate(key: string): Found {
    const found = this.find(key);
    if (!found) throw new Error(`This report does not hold "${key}".`);
    return found;
  }

  isOwnTool(record: number): boolean {
    const kind = this.records.kind[record];
    return (kind === "tool" || kind === "mcp") && !this.inherited.has(record);
  }

  isSameTurn(a: number, b: number): boolean {
    const { turn, run } = this.records;
    return turn[a] === turn[b] && (turn[a] === null || run[a] === run[b]);
  }
}
