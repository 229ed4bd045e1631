/**
 * What a report holds. `_export/report/` writes it, and the file carries the code that reads it.
 *
 * The page has an element #report to draw in, and inert script elements whose text is gzip in base64:
 * #bundle (the widget's code), #index, and #chunk-0, #chunk-1 and so on (JSON). Only the index is unpacked at
 * once, so it holds no text but names, paths, each branch's first words and what findings quote.
 * The script that starts the report stands before the index and the chunks, and runs
 * while the browser still reads them. In a report of several parts, each view's ids start with its name.
 */

import type {
  Action,
  AgentInfo,
  BranchInfo,
  Cost,
  CostGap,
  Evaluation,
  FindingRow,
  HigherTotals,
  Input,
  InputPart,
  Kind,
  Look,
  Mode,
  Note,
  Problem,
  Purpose,
  ReportInfo,
  Row,
  Sources,
  Status,
  SteppedIn,
  Totals,
  Touch,
  Voice,
} from "../source/protocol";
import type { Filters } from "./state";

/** It keeps the entities of its `parent` (an index, or -1 for the live branch) up to the place `stem`. */
export interface Limb extends BranchInfo {
  parent: number;
  stem: number;
}

/** Both lists are empty in a report without branches. */
interface Lineage {
  /** Indexes into `branches`, or -1. */
  branch: number[];
  /** Rises along one agent's log. */
  place: number[];
}

/** One entry per record in each list. Agents follow each other in the order of `agents`, each in ledger order. */
export interface Records extends Lineage {
  key: string[];
  /** Indexes into `agents`. */
  agent: number[];
  kind: Kind[];
  voice: Voice[];
  /** Indexes of the records in turns that a person stopped. */
  stopped: number[];
  name: (string | null)[];
  action: (Action | null)[];
  status: Status[];
  run: (string | null)[];
  turn: (number | null)[];
  start: (number | null)[];
  end: (number | null)[];
  ttft: (number | null)[];
  /** Indexes into `requests`, and for a call the index of its reply. -1 for none, or one that is left out. */
  request: number[];
  reply: number[];
  chunk: number[];
  /** Lists of indexes: the records that are so, and all records in the order of "all agents". */
  inherited: number[];
  estimated: number[];
  /** By index: the durations of calls in a log that has no clock. */
  took: Record<number, number>;
  merged: number[];
}

/** Agent by agent, like the records. */
export interface Requests extends Lineage {
  key: string[];
  agent: number[];
  /** Its number in the whole session. */
  number: number[];
  run: (string | null)[];
  turn: (number | null)[];
  purpose: Purpose[];
  model: (string | null)[];
  status: Status[];
  attempts: number[];
  start: (number | null)[];
  end: (number | null)[];
  /** The fields of `Usage`, in order. */
  usage: (number | null)[][];
  /** As in `RequestCost`. */
  usd: (number | null)[];
  usd_estimate: (number | null)[];
  gap: (CostGap | null)[];
  sources: Sources;
  /** The record that its point sits above, or the index after its agent's last record. */
  anchor: number[];
  /** Its reply or compaction, or -1. */
  result: number[];
  chunk: number[];
  /** The indexes of the requests whose times are estimated. */
  estimated: number[];
  /** What the estimate adds to an output count. Null unless that is a lower bound. */
  uncounted: (number | null)[];
}

/** Where a report's records stand in their session. */
export interface Slice {
  /** Those that made it, as far as a link may hold them. */
  filters: Partial<Omit<Filters, "shown">>;
  /** The records before which one is left out that those filters might keep. */
  gaps: number[];
  /** Each record's position among the session's. */
  positions: number[];
}

export interface Index {
  report: ReportInfo;
  /** Null for a whole session. */
  slice: Slice | null;
  title: string;
  look: Look;
  /** What the report opens on, unless its address says otherwise. */
  selected: string | null;
  agent: string;
  branch: string;
  show_context: boolean;
  mode: Mode;
  agents: AgentInfo[];
  branches: Limb[];
  problems: Problem[];
  findings: FindingRow[];
  notes: Note[];
  cut_short: boolean;
  evaluation: Evaluation | null;
  reported: HigherTotals | null;
  /** Of the whole run, where the log has sums of its own. */
  run_sums: { totals: Totals; cost: Cost } | null;
  records: Records;
  requests: Requests;
  /** In the order of their records. */
  touches: Touch[];
  /** Chunks whose content is one data URL. An image that is not here is missing. */
  images: Record<string, number>;
  /** The chunk of each shared value, which stands there under the key `#<number>`. */
  shared: number[];
}

/**
 * A protocol value, in which three kinds of object stand for others:
 * `{"$": text}` for a whole `Text`, `{"@": key}` for the `Link` to an entity of this report, and
 * `{"#": number}` for a shared value, itself packed.
 */
export type Packed = unknown;

/** A shared value. `body` packs an `InputBody`'s blocks, and `raw` is the message's JSON. */
export interface StoredMessage extends Omit<InputPart, "is_new"> {
  body: Packed;
  raw: string;
}

/** Its messages are the first `keeps` of its `base`'s, then those in `adds`: so no list is stored twice. */
export interface StoredInput
  extends Pick<Input, "fidelity" | "missing" | "attempt" | "distinct_attempts" | "has_sources"> {
  system: Packed;
  tools: Packed;
  /** A shared value that lists the numbers of shared `StoredMessage`s. */
  base: number | null;
  keeps: number;
  adds: number[];
  /** Indexes of the messages that are new. */
  fresh: number[];
  /** A packed `Comparison`. Null where the previous request is left out. */
  previous: Packed;
}

export interface Entry {
  /** Absent for a request. */
  row?: Pick<
    Row,
    | "preview"
    | "preview_of"
    | "result"
    | "summary"
    | "attempts"
    | "truncated"
    | "images"
    | "depth"
    | "branch"
    | "fork"
  >;
  /** Of a call. Search reads it. */
  target?: string;
  /** A message without the harness's tags, where it has any. */
  spoken?: string;
  stepped_in?: SteppedIn;
  /** A packed `Detail`. Its `raw` is null unless the report includes raw events. */
  detail: Packed;
  /** Of a request: the packed `ContextItem`s of its prompt that the report holds. */
  largest?: Packed;
  /** Of a request, if the report includes inputs: one for each distinct attempt. */
  inputs?: StoredInput[];
}

/** Entries by their entities' keys, and shared values. */
export type Chunk = Record<string, unknown>;
