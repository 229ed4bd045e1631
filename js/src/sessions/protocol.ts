// Written by `python -m scripts.protocol`. Change the Python declarations.

import type { FindingKind, Kind, Look, Range } from "../source/protocol";

export interface Controls {
  tab: Tab;
  query: string;
  regex: boolean;
  time_range: Range | null;
  sort: Column;
  descending: boolean;
  group_by: Grouping | null;
  /** Of every group, but those that were folded or opened one by one. */
  folded: boolean;
}

export type Tab = "sessions" | "findings";

export type Column =
  | "title"
  | "task"
  | "start"
  | "project"
  | "branch"
  | "duration_ms"
  | "requests"
  | "tool_calls"
  | "tokens"
  | "cost_usd"
  | "findings"
  | "score";

export type Grouping = "project" | "repo" | "branch" | "format" | "model" | "day" | "task" | "score";

export interface Change {
  tab?: Tab;
  query?: string;
  regex?: boolean;
  time_range?: Range | null;
  sort?: Column;
  descending?: boolean;
  group_by?: Grouping | null;
  folded?: boolean;
}

export interface Cost {
  usd: number;
  /** Null unless `usd` is a lower bound. */
  estimate: number | null;
}

export interface Sums {
  input_tokens: number | null;
  output_tokens: number | null;
  /** Null unless the output is a lower bound. */
  output_estimate: number | null;
  cost: Cost | null;
  requests: number | null;
  tool_calls: number | null;
  findings: number;
  /** Of several sessions, the mean. */
  score: number | null;
  /** How many sessions passed, of those that passed or failed. */
  passed: number;
  judged: number;
  /** Some are an agent's own estimate. */
  tokens_are_estimated: boolean;
}

export interface SessionLine {
  type: "session";
  session: string;
  title: string | null;
  start: number | null;
  project: string | null;
  cwd: string | null;
  branch: string | null;
  task: string | null;
  duration_ms: number | null;
  sums: Sums;
  /** Its tokens and cost are those of this group, and other groups have the rest. */
  is_part: boolean;
  /** If it failed: a run of the same task that passed. */
  passing: string | null;
  hits: number;
}

export interface GroupLine {
  type: "group";
  id: string;
  name: string | null;
  is_open: boolean;
  sessions: number;
  sums: Sums;
}

export interface HitLine {
  type: "hit";
  session: string;
  key: string;
  kind: Kind;
  name: string | null;
  snippet: string;
}

export interface CauseLine {
  type: "cause";
  id: string;
  kind: FindingKind;
  topic: string | null;
  advice: string;
  is_open: boolean;
  sessions: number;
  time_ms: number | null;
  cost: Cost | null;
  saving_usd: number | null;
  /** Its cost over that of the costliest cause. */
  share: number;
}

export interface FindingLine {
  type: "finding";
  session: string;
  key: string;
  session_title: string | null;
  title: string;
  time_ms: number | null;
  cost: Cost | null;
  saving_usd: number | null;
}

export interface Span {
  start: number;
  stop: number;
}

export interface Window {
  revision: number;
  start: number;
  lines: (SessionLine | GroupLine | HitLine | CauseLine | FindingLine)[];
}

export interface Totals {
  sessions: number;
  requests_without_cost: number;
  sums: Sums;
}

export interface Part {
  bar: number;
  /** Its place in `names`, or one past them for the rest. */
  series: number;
  low: number;
  cost: Cost;
}

export interface Bars {
  unit: Unit;
  edges: number[];
  /** The same on the zone's own clock, as if that were UTC's. */
  clock: number[];
  names: string[];
  parts: Part[];
}

export type Unit = "minute" | "hour" | "day" | "week" | "month" | "year";

export interface Searched {
  state: "running" | "stopped" | "done";
  share: number;
  /** In the sessions that are listed. */
  hits: number;
  /** Sessions whose logs could not be read again. */
  unread: number;
}

export interface Opened {
  sessions: string[];
  /** The widget that shows one session. Two are compared. */
  view: string | null;
  /** For one session, as in its line. */
  passing: string | null;
}

export interface Frame {
  revision: number;
  look: Look;
  /** The zone that days are counted in. */
  zone: string;
  controls: Controls;
  /** Those that the scan has data for. */
  columns: Column[];
  groupings: Grouping[];
  /** Whether any failed run has a passing one to open beside it. */
  has_pairs: boolean;
  /** How many of the sessions are runs of a task, which decides what a narrow list leaves out. */
  tasks: "none" | "some" | "most";
  /** Which of the time and the cost any finding has, while their tab is open. */
  cause_columns: Column[];
  /** Of the whole scan. The totals are of the sessions that are listed. */
  sessions: number;
  problems: number;
  totals: Totals;
  bars: Bars | null;
  search: Searched | null;
  lines: number;
  first: Window;
  opened: Opened | null;
  /** Where an empty scan looked. */
  places: string[];
}

export interface ScanProblem {
  file: string;
  position: number | null;
  cause: string;
  /** Null for a file that gave no session. */
  session: string | null;
  title: string | null;
}

export interface UpdateCall {
  change: Change;
}

export interface OpenCall {
  /** None closes what is open, one opens its view, and two open side by side. */
  sessions: string[];
  key: string | null;
  /** Whether the view starts with the browser's query. */
  searches: boolean;
}

export interface CompareCall {
  op: string;
  args: unknown;
}

/** Each call's arguments, and its answer. */
export interface Calls {
  window: [Span, Window];
  update: [UpdateCall, "bad_pattern" | null];
  /** Folds or opens the group or the cause with this id. */
  toggle: [string, null];
  /** Tells the page's zone, which counts where the view was given none. */
  zone: [string, null];
  stop: [null, null];
  open: [OpenCall, null];
  /** Passes a call on to the comparison that is open. */
  compare: [CompareCall, unknown];
  problems: [null, ScanProblem[]];
}
