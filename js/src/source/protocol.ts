// Written by `python -m scripts.protocol`. Change the Python declarations.

/** Records that a rewind left behind. */
export interface BranchInfo {
  /** The key of its first record, whose turn and preview follow. */
  id: string;
  agent: string;
  /** Among its agent's, from 1. */
  number: number;
  turn: number | null;
  preview: string;
}

export interface History {
  /** False while earlier pages are unloaded. */
  whole: boolean;
  loaded_share: number;
  /** The log is known to lack its end. */
  cut_short: boolean;
}

/** What a report is a part of, and how it was made. */
export interface ReportInfo {
  session: string;
  note: string | null;
  /** Visible records in the report, and in the whole session. */
  records: number;
  of_records: number;
  /** The filters that made it. Their selection, folds and `follow` mean nothing. */
  filters: Controls;
  /** Of what their choice of branch left out. */
  elsewhere: Totals | null;
  /** How many values were masked. Null where redaction was off. */
  masked: number | null;
  has_inputs: boolean;
}

export interface Controls {
  selected: string | null;
  time_range: Range | null;
  /** For a log with no times: first and last mark kept, counted from 0 over the frame's strips. */
  position_range: Range | null;
  query: string;
  regex: boolean;
  /** An agent's id, or "all". */
  agent: string;
  /** "live", "all", or a branch's id. A branch is shown with the prefix that it keeps. */
  branch: string;
  kinds: Kind[] | null;
  /** Keeps only calls. */
  actions: Action[] | null;
  failures_only: boolean;
  /** How many keys `view.show` was given. */
  shown: number | null;
  follow: boolean;
  fold_turns: boolean;
  fold_calls: boolean;
  fold_inherited: boolean;
  /** The Overview has a lane of prompt sizes. */
  show_context: boolean;
  mode: Mode;
}

export type Range = [number, number];

export type Kind =
  | "system"
  | "user"
  | "context"
  | "input"
  | "thinking"
  | "assistant"
  | "tool"
  | "mcp"
  | "subtool"
  | "compaction"
  | "event";

export type Action =
  "shell" | "read" | "edit" | "search" | "web" | "agent" | "plan" | "ask" | "wait" | "finish" | "other";

export type Mode = "ledger" | "conversation" | "changes";

export interface Totals {
  records: number;
  turns: number;
  requests: number;
  tool_calls: number;
  failures: number;
  model_ms: number | null;
  /** Without questions to a person, and without the calls that ran a sub-agent, which `delegated_ms` sums. */
  tool_ms: number | null;
  delegated_ms: number;
  usage: Usage;
  cache_hit_rate: number | null;
  /** Requests whose closing output count the log never wrote. */
  lower_bounds: number;
  /** Null unless there are such requests. */
  output_estimate: number | null;
  /** Whether any part of `model_ms`, and of the calls' times, is an estimate. */
  model_is_estimated: boolean;
  tools_are_estimated: boolean;
  /** Where `usage` rests on the log's own sums, which no filter can split. */
  sum_kind: SumKind | null;
}

/** Input is the whole prompt, cache included. Output includes reasoning. */
export interface Usage {
  input_tokens: number | null;
  cache_read_tokens: number | null;
  cache_write_tokens: number | null;
  output_tokens: number | null;
  reasoning_tokens: number | null;
}

export type SumKind = "sum" | "partial sum" | "estimate";

export interface Reveal {
  serial: number;
  index: number;
  align: Align;
}

export type Align = "start" | "nearest" | "end";

/** Long work in the kernel. */
export interface Progress {
  task: "load" | "search" | "export";
  share: number;
}

export interface Score {
  name: string;
  value: number | string;
  /** Null for a value that is no plain verdict. */
  passed: boolean | null;
}

export interface Evaluation {
  task: string | null;
  scores: Score[];
}

export interface Frame {
  /** Rises whenever the rows may have changed. */
  revision: number;
  title: string;
  controls: Controls;
  look: Look;
  agents: AgentInfo[];
  /** Of the agents shown: the latest 200, and the chosen one. */
  branches: BranchInfo[];
  /** The kinds and actions that the loaded pages hold. */
  kinds: Kind[];
  actions: Action[];
  has_inherited: boolean;
  /** Whether any loaded record has one. If none does, the overview says so in the place of each row. */
  has_times: boolean;
  totals: Totals;
  /** Of the same requests. Null until the prices are loaded, which follows the first rows. */
  cost: Cost | null;
  /** Of what the same filters leave on the branches that are not shown. Null if that is nothing. */
  elsewhere: Totals | null;
  problems: number;
  history: History;
  window: Window;
  /** Where the ledger should scroll. Obeyed once for each serial. */
  reveal: Reveal | null;
  strips: StripInfo[];
  selected_mark: MarkRef | null;
  /** The selected request, or the one that the selected record answers, as an index into `prompts`. */
  selected_prompt: MarkRef | null;
  /** During a search, the selection's place among the hits of all branches, from 1. */
  selected_hit: number | null;
  /** Hits that the agent or any other filter but the branch hides. */
  hidden_hits: number;
  /** A link, a bar, a finding or `lift` changed the filters, and `back` can undo that. */
  can_go_back: boolean;
  /** Set in a report, which holds only a part of what a kernel could give. */
  report: ReportInfo | null;
  /** Why the log could not be read or followed. */
  error: string | null;
  /** In a kernel's Conversation: those around where it should scroll, or the last of a log that is followed. */
  passages: Passages | null;
  evaluation: Evaluation | null;
  /** In a kernel, where `cost` is of a part of a session that is all loaded. */
  session_cost: Cost | null;
}

export interface Look {
  height: number;
  theme: "auto" | "light" | "dark";
  lang: "en" | "zh";
  tz: string | null;
}

export interface AgentInfo {
  id: string;
  /** Null for the main agent, and for a child that the log gives no name. */
  label: string | null;
  parent: string | null;
  depth: number;
  /** The counts that its log cannot give. */
  unknown: Count[];
}

export type Count = "requests" | "tool_calls" | "tool_errors";

/** An estimate for some requests. The counts are of those that it leaves out, or holds only in part. */
export interface Cost {
  /** Null where none of them is priced. */
  usd: number | null;
  without_price: number;
  /** Completed ones. A request that failed or still runs is not known to have cost anything. */
  without_usage: number;
  lower_bounds: number;
  /** Null unless `usd` is a lower bound. */
  usd_estimate: number | null;
  /** Null where the log's own sums are no higher than ours, or a filter narrows the view. */
  reported: HigherTotals | null;
  /** `usd` rests on the log's own sums. */
  is_summed: boolean;
}

/** The log's own figures. Each is None unless it is higher than ours. */
export interface HigherTotals {
  cost_usd: number | null;
  input_tokens: number | null;
  output_tokens: number | null;
}

export interface Window {
  revision: number;
  total: number;
  start: number;
  rows: Row[];
  /** Requests after the last row. */
  trailing: Point[];
  /** How far the viewport's anchor row has moved. */
  shift: number;
}

export interface Row {
  key: string;
  kind: Kind;
  agent: string;
  run: string | null;
  /** The row only names the run that begins below it. */
  is_run_heading: boolean;
  turn: number | null;
  /** The row is the first of a turn, or of a stretch between turns. */
  opens_section: boolean;
  name: string | null;
  preview: string;
  /** What `preview` shows, where it is not the record's own text. */
  preview_of: PreviewOf | null;
  result: string | null;
  /** Of a call. */
  summary: CallSummary | null;
  /** Text around a search hit that the previews do not hold. */
  hit: string | null;
  status: Status;
  attempts: number;
  truncated: boolean;
  images: number;
  depth: number;
  inherited: boolean;
  /** The number of its branch, unless that is the live one. */
  branch: number | null;
  fork: Fork | null;
  timed: boolean;
  points: Point[];
  /** Points that there is no room for. */
  more_points: number;
  folds: Fold[];
  /** Set on a row that stands for folded records. */
  folded: Folded | null;
}

export type PreviewOf = "reasoning" | "calls" | "failure";

/** It reads: subject, path, extent → outcome, result. */
export interface CallSummary {
  /** Log text, such as a command, a pattern in quotes or a question. */
  subject: string;
  /** From the working folder. After a subject, it is where the call looked. */
  path: string | null;
  extent: Phrase[];
  outcome: Phrase[];
  /** Log text. */
  result: string;
  /** How long it waited for a person's approval. */
  wait_ms: number | null;
  /** Its subject and result are likely to be Markdown. */
  is_prose: boolean;
}

/** Whoever shows it puts it in words, in their language. */
export interface Phrase {
  word: Word;
  number: number;
  /** The last line of a range, or the whole that `number` is a part of. */
  of: number;
  is_lower_bound: boolean;
}

export type Word =
  | "lines"
  | "added"
  | "removed"
  | "created"
  | "deleted"
  | "more"
  | "exit"
  | "failed"
  | "passed"
  | "tests_failed"
  | "tests_passed"
  | "matches"
  | "files"
  | "results"
  | "items"
  | "done"
  | "pending"
  | "in_progress"
  | "completed"
  | "approved"
  | "rejected"
  | "interrupted"
  | "skipped"
  | "background"
  | "empty";

export type Status = "ok" | "error" | "cancelled" | "unfinished";

/** The mark on the first record of each side. */
export interface Fork {
  own: Side;
  /** Among the sides in event order, from 1. Its neighbours wrap around. */
  place: number;
  count: number;
  previous: Side;
  next: Side;
  /** This side ends where the others begin, so the mark is on its last record. */
  ends: boolean;
}

/** One way on from a point where branches part. */
export interface Side {
  /** "live", which has no number, or a branch's id. */
  branch: string;
  number: number | null;
  /** The record that bears its mark. */
  key: string;
}

export interface Point {
  key: string;
  number: number;
  purpose: Purpose;
  status: Status;
  attempts: number;
}

export type Purpose = "generate" | "compaction";

export interface Fold {
  level: FoldLevel;
  key: string;
  folded: boolean;
}

export type FoldLevel = "turn" | "calls" | "inherited";

export interface Folded {
  fold: Fold;
  records: number;
  steps: number;
  tool_calls: number;
  failures: number;
}

/** A run of one agent's visible records, in ledger order. Its marks change only with `version`. */
export interface StripInfo {
  id: number;
  version: number;
  agent: string;
  count: number;
  /** Some request in it records the size of its prompt. */
  has_prompts: boolean;
}

export interface MarkRef {
  strip: number;
  index: number;
}

export interface Passages {
  revision: number;
  total: number;
  start: number;
  passages: Passage[];
  /** As asked for, and the index of its passage. */
  anchor: string | null;
  at: number;
  /** The key of the last record that the filters leave. */
  last: string | null;
}

/** One message, or a stretch of other records. */
export interface Passage {
  /** These are of its first record. */
  voice: Voice;
  row: Row;
  start: number | null;
  text: Text | null;
  reasoning: Text | null;
  interventions: SteppedIn[];
  records: number;
  /** Of all its records, unless it is folded history. */
  keys: string[];
  work: Work | null;
  /** Some of its records, unless it is a message or folded history. */
  lines: Row[];
  first_line: number;
  /** Set on a turn's last passage. */
  end: TurnEnd | null;
}

export type Voice = "work" | "message" | "person" | "sequel" | "inherited";

/** A payload, or its start. The `text` call fetches the whole by `path`. */
export interface Text {
  text: string;
  chars: number;
  clipped: boolean;
  path: string;
}

export interface SteppedIn {
  kind: InterventionKind;
  /** Of a rejection or an answer. */
  words: string | null;
}

export type InterventionKind = "rejection" | "interrupt" | "steer" | "answer";

/** Of a stretch of calls, or of a turn. */
export interface Work {
  /** In the order of each action's first call. */
  tallies: Tally[];
  failed: number;
  cancelled: number;
  unfinished: number;
  /** The first of them. */
  changed: ChangedFile[];
  start: number | null;
  end: number | null;
}

export interface Tally {
  action: Action;
  calls: number;
  /** How many different files they read or changed. */
  files: number;
}

export interface ChangedFile {
  file: string;
  /** Of its last edit. */
  key: string;
  added: LineSum;
  removed: LineSum;
}

export interface LineSum {
  lines: number;
  /** How many of its terms the log lacks. */
  unknown: number;
}

/** Of what the filters leave of a turn. */
export interface TurnEnd {
  work: Work;
  /** Null until the prices are loaded. */
  cost: Cost | null;
  is_interrupted: boolean;
  is_partly_loaded: boolean;
}

/** In each language, since a view can change its own. */
export interface Advice {
  en: string;
  zh: string;
}

export interface FindingPlace {
  key: string;
  /** Null where it is best seen among the rows around it. */
  range: Range | null;
}

export interface FindingRow {
  kind: FindingKind;
  /** Of its first place. */
  key: string;
  agent: string;
  range: Range | null;
  start: number | null;
  /** Where it happened, worst first. */
  places: FindingPlace[];
  /** What is at stake. */
  time_ms: number | null;
  cost_usd: number | null;
  advice: Advice;
  /** What the advice would save. */
  saving_ms: number | null;
  saving_usd: number | null;
  /** Of the times. */
  is_estimated: boolean;
  cost_is_lower_bound: boolean;
  count: number;
  tokens: number | null;
  /** Log text: a tool and its target, a request's error, or a person's words. */
  name: string | null;
  subject: string | null;
  reason: string | null;
  idle_ms: number | null;
  usual_ms: number | null;
  /** A report leaves some of its evidence out. */
  is_part: boolean;
}

export type FindingKind =
  | "repeated_failure"
  | "repeated_call"
  | "cache_miss"
  | "oversized_result"
  | "retry_storm"
  | "stall"
  | "unfinished_call"
  | "failed_subtools"
  | "reread_file"
  | "broken_tool"
  | "hidden_test_failure"
  | "failing_tests"
  | "undone_edit"
  | "same_correction";

/** Of the whole session, whatever the filters. */
export interface Findings {
  count: number;
  /** The first of them. The `findings` call gives all. */
  worst: FindingRow[];
  error: string | null;
}

/** Brush a finding's range and reveal its evidence, lifting the filters that would hide it. */
export interface FocusCall {
  key: string;
  range: Range | null;
}

export interface NoteTarget {
  /** Empty for the whole session. With `until`, the first record of a range. */
  keys: string[];
  until: string | null;
  /** The records and requests that bear its mark. */
  rows: string[];
}

/** An annotation. */
export interface Note {
  id: string;
  target: NoteTarget;
  label: string | null;
  /** Markdown. */
  note: string | null;
  author: string | null;
  time: number;
  /** False where its records are gone, or not loaded. */
  found: boolean;
  /** Of its first record. */
  kind: Kind | "request" | null;
  about: string | null;
  /** Of its records, or of the ends of its range. A report works them out itself. */
  marks: MarkRef[];
}

export interface Writing {
  author: string | null;
  /** Of all sessions in the file, the most used first. */
  labels: string[];
  file: string;
  /** Names the session where the browser keeps what is not saved yet. */
  session: string;
}

export interface Notes {
  notes: Note[];
  /** Null in a report. */
  writing: Writing | null;
}

export interface TargetCall {
  /** The ends of a range. Null for all that the filters leave. */
  ends: string[] | null;
}

/** With no label and no note, it removes the one that it replaces. */
export interface AnnotateCall {
  keys: string[];
  until: string | null;
  label: string;
  note: string;
  replaces: string | null;
}

export interface UpdateCall {
  change: Change;
  viewport: Viewport | null;
}

export interface Change {
  selected?: string | null;
  time_range?: Range | null;
  position_range?: Range | null;
  query?: string;
  regex?: boolean;
  agent?: string;
  branch?: string;
  kinds?: Kind[] | null;
  actions?: Action[] | null;
  failures_only?: boolean;
  shown?: null;
  follow?: boolean;
  fold_turns?: boolean;
  fold_calls?: boolean;
  fold_inherited?: boolean;
  show_context?: boolean;
  mode?: Mode;
}

/** The rows that the browser wants, in its own numbering, tied to a row that it knows. */
export interface Viewport {
  start: number;
  count: number;
  anchor: string | null;
  anchor_index: number;
}

export interface FoldCall {
  fold: Fold;
  viewport: Viewport | null;
}

/** Select an entity, lift whatever hides it, and scroll to it. */
export interface RevealCall {
  target: string | MarkRef;
}

export interface ShowCall {
  keys: string[];
}

/** Select the next or previous record that the filters leave. */
export interface StepCall {
  by: number;
}

export interface LoadCall {
  what: "older" | "all" | "appended";
  viewport: Viewport | null;
}

/** Asks for the passages around an entity, or else around an index, which is -1 for the last. */
export interface PassagesCall {
  anchor: string | null;
  index: number;
  count: number;
  lines: Lines[];
}

/** Which records to give of the stretch that starts with `key`. */
export interface Lines {
  key: string;
  first: number;
  count: number;
}

export type Refusal = "bad_pattern" | "unfinished";

export interface StripsCall {
  ids: number[];
}

/** One entry per mark in every list. */
export interface Strip {
  id: number;
  version: number;
  kind: Kind[];
  name: (string | null)[];
  status: Status[];
  turn: (number | null)[];
  start: (number | null)[];
  end: (number | null)[];
  /** Set only where a finished reply can be split into TTFT and decoding. */
  ttft: (number | null)[];
  /** Indexes of the marks that are inherited, that a rewind left behind, and whose times are estimated. */
  inherited: number[];
  abandoned: number[];
  estimated: number[];
  prompts: Prompts;
}

/** One entry per request of a strip in every list. */
export interface Prompts {
  /** Its result's mark, or else the one that its point sits above, or else the last. */
  mark: number[];
  start: (number | null)[];
  /** The whole prompt, which includes the next two. */
  tokens: (number | null)[];
  cache_read: (number | null)[];
  cache_write: (number | null)[];
  /** Indexes of the requests that are compactions, and that a rewind left behind. */
  compactions: number[];
  abandoned: number[];
  /** A report has them at once. A kernel works them out for the `sources` call. */
  sources: Sources | null;
}

/** What the prompts of a strip's requests are made of. */
export interface Sources {
  /** For each request, its tokens in the order of `Source`. Null where its size is unknown. */
  parts: (number[] | null)[];
  /** Indexes of the requests that missed the cache. */
  misses: number[];
}

export interface StripSources {
  id: number;
  version: number;
  sources: Sources;
}

export interface DetailCall {
  key: string;
}

export interface PromptContext {
  /** As in `Sources`. */
  parts: number[] | null;
  largest: ContextItem[];
  /** False while the agent's earlier history is unloaded, and so is unattributed. */
  is_whole: boolean;
}

export interface ContextItem {
  link: Link;
  source: Source;
  tokens: number;
}

export interface Link {
  key: string;
  kind: Kind | "request";
  /** A request's number. */
  number: number | null;
  name: string | null;
  preview: string;
  status: Status;
  /** Of a call. */
  summary: CallSummary | null;
}

export type Source = "system" | "user" | "injected" | "reply" | "result" | "summary" | "unattributed";

export interface Problem {
  file: string;
  /** A line number. Unknown until the file is read from its start. */
  position: number | null;
  cause: string;
}

export interface ExportPreviewCall {
  /** Chosen by the caller, to cancel it by. */
  id: string;
  /** What the filters leave, or all of the session with its source events. */
  scope: "view" | "session";
  also: PersonalKind[];
}

export type PersonalKind = "home_folder" | "email";

export interface ExportPreview {
  records: number;
  of_records: number;
  /** How many different values. Null where redaction is off. */
  masked: MaskedCount[] | null;
  /** What the view's `redact` asks for already. */
  always: PersonalKind[];
}

export interface MaskedCount {
  kind: SecretKind;
  count: number;
}

export type SecretKind = "password" | "key" | "private_key" | "pattern" | "home_folder" | "email";

export interface ExportCall {
  /** Chosen by the caller, to fetch or cancel it by. */
  id: string;
  format: ExportFormat;
  also: PersonalKind[];
}

export type ExportFormat = "html" | "markdown" | "ndjson";

export interface Exported {
  file_name: string;
  bytes: number;
  /** Null where redaction was off. */
  masked: number | null;
}

export interface ExportPartCall {
  id: string;
  offset: number;
}

export interface ExportEndCall {
  id: string;
}

export interface TouchesCall {
  /** The ids of the groups that the browser has. */
  held: string[];
}

export interface Touches {
  groups: TouchGroup[];
  /** What the filters leave, agent by agent. Null while groups are still to come: ask again. */
  kept: KeptTouches[] | null;
  share: number;
  /** How many calls that changed files only the choice of agent hides. */
  hidden_edits: number;
}

/** Some of one agent's touches, in order. An id always stands for the same touches. */
export interface TouchGroup {
  id: string;
  touches: Touch[];
}

/** One file, read or changed by one call that succeeded. */
export interface Touch {
  key: string;
  /** From the session's working folder, where it lies inside that. */
  file: string;
  kind: TouchKind;
  /** Its place among the call's changes. */
  nth: number;
  added: number | null;
  removed: number | null;
  tool: string | null;
  agent: string;
  turn: number | null;
  start: number | null;
}

export type TouchKind = "read" | "create" | "modify" | "delete" | "write";

export interface KeptTouches {
  id: string;
  /** Indexes into the group's touches. Null for all. */
  kept: number[] | null;
}

export interface Detail {
  key: string;
  kind: Kind | "request";
  name: string | null;
  status: Status;
  agent: AgentInfo;
  run: string | null;
  turn: number | null;
  step: number | null;
  seq: number | null;
  inherited: boolean;
  /** As in `Row`. */
  branch: number | null;
  start: number | null;
  end: number | null;
  /** Of a call in a log that has no clock. */
  took_ms: number | null;
  timing: Timing | null;
  failure: Failure | null;
  /** Of user, context, assistant and compaction records. A compaction's text is its summary. */
  message: Message | null;
  call: Call | null;
  /** Of a request, and of its reply or compaction. */
  request: RequestFacts | null;
  prompt: Prompt | null;
  /** Of a compaction, and of a context record that rewrote history. */
  replaced: Replaced | null;
  images: Image[];
  /** JSON of content that has no known structure. */
  other: Text | null;
  /** JSON of the agent's state, where that was recorded. */
  state: Text | null;
  links: Links;
  /** JSON list of the source events. Null in a report that leaves them out. */
  raw: Text | null;
}

export type Timing = "recorded" | "estimated";

export interface Failure {
  code: string | null;
  message: string | null;
  http_status: number | null;
}

export interface Message {
  text: Text | null;
  reasoning: Text | null;
  producer: string | null;
  provider: string | null;
  model: string | null;
  stop_reason: string | null;
  calls: DeclaredCall[];
}

export interface DeclaredCall {
  name: string | null;
  arguments: Text | null;
  /** Null for a call that was declared and never run. */
  link: Link | null;
  /** Of such a call. Any other's is in its link. */
  summary: CallSummary | null;
}

export interface Call {
  call_id: string | null;
  /** As the model wrote them: usually JSON, but maybe not valid. */
  arguments: Text | null;
  result: Text | null;
  /** Live output that was no part of the result. */
  progress: Text | null;
  /** JSON that was kept about the call, for display or audit. The model never saw it. */
  meta: Text | null;
  pieces: Piece[];
  exit_code: number | null;
  schema: ToolSchema | null;
  schema_state: Availability;
  /** The times of the process itself, where the log has them. */
  process_start: number | null;
  process_end: number | null;
  /** How long it waited for a person's approval, before it started. */
  wait_ms: number | null;
}

/** A part of what a call is about. */
export interface Piece {
  role: PieceRole;
  text: Text | null;
  /** A file's path, what a command is for, or a question's heading. */
  label: string | null;
  /** A file's name or a language's. */
  language: string;
  first_line: number | null;
  items: ListItem[];
}

export type PieceRole =
  | "command"
  | "output"
  | "diff"
  | "code"
  | "plan"
  | "task"
  | "report"
  | "checklist"
  | "question"
  | "answer"
  | "feedback"
  | "arguments"
  | "result";

/** A step of a plan, or an option of a question, which is "done" if it was chosen. */
export interface ListItem {
  text: string;
  state: ItemState;
  note: string | null;
}

export type ItemState = "open" | "active" | "done" | "dropped";

export interface ToolSchema {
  name: string;
  description: Text | null;
  /** JSON. */
  parameters: Text | null;
}

export type Availability = "recorded" | "unavailable" | "not_loaded";

export interface RequestFacts {
  number: number;
  purpose: Purpose;
  provider: string | null;
  model: string | null;
  stop_reason: string | null;
  ttft_ms: number | null;
  decode_ms: number | null;
  usage: Usage;
  /** Null unless the output is a lower bound: the log never wrote the closing count. */
  output_estimate: number | null;
  /** Of this agent's loaded requests on all branches, up to and including this one. */
  cumulative: Usage;
  cumulative_output_estimate: number | null;
  cost: RequestCost;
  attempts: Attempt[];
  /** JSON. */
  options: Text | null;
  options_state: Availability;
}

/** In dollars. */
export interface RequestCost {
  usd: number | null;
  /** Null unless `usd` is a lower bound. */
  usd_estimate: number | null;
  fresh_input: number | null;
  cache_read: number | null;
  cache_write: number | null;
  output: number | null;
  web_search: number | null;
  source: "prices" | "recorded" | "genai-prices" | null;
  gap: CostGap | null;
}

export type CostGap = "price" | "usage" | "count";

export interface Attempt {
  start: number | null;
  end: number | null;
  first_token: number | null;
  status: Status;
  failure: Failure | null;
  /** The wait announced before the next attempt. */
  retry_delay_ms: number | null;
  /** What a failed attempt streamed before it was thrown away. */
  discarded: Text | null;
}

export interface Prompt {
  system: Text | null;
  system_state: Availability;
  tools: ToolSchema[];
  tools_state: Availability;
  /** "unavailable" for the first prompt, which has nothing before it. */
  previous_state: Availability;
  /** Unified diffs, null where nothing changed. */
  system_diff: Text | null;
  tools_diff: Text | null;
  tools_added: string[];
  tools_removed: string[];
  tools_changed: string[];
}

export interface Replaced {
  /** Messages taken out of the context, and the log's estimate of their size. */
  count: number;
  tokens: number | null;
  /** Their records, as far as they are loaded. */
  links: Link[];
}

export interface Image {
  id: string;
  name: string | null;
  media_type: string | null;
  width: number | null;
  height: number | null;
}

export interface Links {
  /** A reply's calls, or a call's sub-calls. */
  children: Link[];
  request: Link | null;
  /** The reply that declared a call, or the call that made a sub-call. */
  parent: Link | null;
  /** Of a request: its reply or compaction, and the prompt change that it introduced. */
  result: Link | null;
  prompt_change: Link | null;
  /** From a spawning call to its sub-agent's first record, and from that agent's records back. */
  spawned: Link | null;
  spawned_by: Link | null;
  /** Of a read or an edit: the prompt of its turn. */
  prompt: Link | null;
}

export interface InputCall {
  key: string;
  /** Null for the last. */
  attempt: number | null;
}

export interface Input {
  fidelity: Fidelity;
  /** What a partial input lacks. */
  missing: string[];
  attempt: number;
  /** Each attempt whose input differs from the one before. */
  distinct_attempts: number[];
  /** The prompt split into its sources if `has_sources`. Otherwise the whole prompt, or nothing. */
  system: SystemSection[];
  has_sources: boolean;
  tools: ToolSchema[] | null;
  parts: InputPart[];
  previous: Comparison | null;
}

export type Fidelity = "recorded" | "rebuilt" | "partial";

export interface SystemSection {
  source: string | null;
  slot: string | null;
  text: Text;
}

/** One message, in outline. Its content comes with the `input_bodies` call. */
export interface InputPart {
  role: Role;
  part: Part;
  /** The tools called, the tool that gave the result, or the producer of the context. */
  name: string | null;
  preview: string;
  chars: number;
  /** Of its record. */
  key: string | null;
  /** The previous input did not hold it. False throughout where there is none. */
  is_new: boolean;
}

export type Role = "user" | "assistant" | "tool" | "system";

export type Part =
  | "system"
  | "user"
  | "context"
  | "reply"
  | "calls"
  | "result"
  | "skill"
  | "artifact"
  | "delegation"
  | "memory"
  | "review"
  | "attachment";

/** With the agent's previous request, or with an earlier `attempt` of this one. */
export interface Comparison {
  request: Link;
  attempt: number | null;
  system_changed: boolean;
  tools_changed: boolean;
  /** Messages of the previous input that this one lacks. */
  dropped: number;
  first: Difference;
}

/** With "appended", all of the previous input stands, and the messages from `index` on were added. */
export interface Difference {
  place: "system" | "tools" | "message" | "appended" | "none";
  /** Of a message. It equals their number where only the end was dropped. */
  index: number | null;
}

export interface InputBodiesCall {
  key: string;
  attempt: number;
  start: number;
  count: number;
}

export interface InputBody {
  blocks: InputBlock[];
  /** Gives the message's full JSON through the `text` call. */
  raw_path: string;
}

export interface InputBlock {
  type: "text" | "reasoning" | "tool_call" | "image" | "other";
  /** Of the tool called. */
  name: string | null;
  /** The text, a call's arguments, or JSON. */
  text: Text | null;
  image: Image | null;
}

export interface InputHitsCall {
  key: string;
  attempt: number;
  query: string;
  regex: boolean;
}

export interface TextCall {
  key: string;
  path: string;
}

export interface ImageCall {
  key: string;
  id: string;
}

/** Each call's arguments and answer. Calls that answer null publish a new frame first. */
export interface Calls {
  window: [Viewport, Window];
  passages: [PassagesCall, Passages];
  update: [UpdateCall, Refusal | null];
  fold: [FoldCall, null];
  reveal: [RevealCall, null];
  focus: [FocusCall, null];
  /** The same for a request, by its index in a strip's `prompts`. */
  reveal_prompt: [MarkRef, null];
  /** Shows another side of a fork. An open inspector follows. */
  cross: [Side, null];
  step: [StepCall, null];
  /** Lifts the filters that may hide hits of the search. */
  lift: [null, null];
  back: [null, null];
  /** Keeps only these records, as `View.show` does. */
  show: [ShowCall, null];
  target: [TargetCall, NoteTarget];
  /** Answers once it is on the disk and the notes are published, with its id unless it was removed. */
  annotate: [AnnotateCall, string | null];
  /** Publishes what other programs have written. */
  notes: [null, null];
  load: [LoadCall, null];
  strips: [StripsCall, Strip[]];
  sources: [StripsCall, StripSources[]];
  context: [DetailCall, PromptContext];
  problems: [null, Problem[]];
  findings: [null, FindingRow[]];
  /** Loads the whole session, and counts what an export would hold. Null if `export_end` cancelled it. */
  export_preview: [ExportPreviewCall, ExportPreview | null];
  /** Writes a file in the kernel. Null if `export_end` cancelled it. */
  export: [ExportCall, Exported | null];
  /** Some of its bytes from `offset` on, in base64. */
  export_part: [ExportPartCall, string];
  /** Cancels the work, or removes the file. */
  export_end: [ExportEndCall, null];
  /** Does a short stretch of the work, so that other calls come in between. */
  touches: [TouchesCall, Touches];
  detail: [DetailCall, Detail];
  /** Null while it needs history that is not loaded. */
  input: [InputCall, Input | null];
  input_bodies: [InputBodiesCall, InputBody[]];
  /** Which of its system sections and then its messages hold a hit, counted from 0. */
  input_hits: [InputHitsCall, number[]];
  text: [TextCall, string];
  /** A data URL of a raster image, or null where the image is missing. */
  image: [ImageCall, string | null];
}

export interface Amount {
  value: number;
  /** Null unless `value` is a lower bound. */
  estimate: number | null;
  /** It is the agent's own estimate. */
  is_guess: boolean;
}

export interface ComparedTotal {
  measure: Measure;
  sides: (Amount | null)[];
}

export type Measure =
  "cost_usd" | "wall_ms" | "requests" | "tool_calls" | "tool_errors" | "input_tokens" | "output_tokens";

export interface ComparedRun {
  title: string;
  start: number | null;
  /** The one with the most requests. */
  model: string | null;
  history: History;
  /** Requests that used tokens and have no price. With any, the costs are not compared. */
  unpriced: number;
  abandoned_calls: number;
  problems: number;
  evaluation: Evaluation | null;
}

export interface StepCount {
  change: StepChange;
  count: number;
}

export type StepChange = "same" | "changed" | "only_a" | "only_b";

export interface ComparisonOutline {
  runs: ComparedRun[];
  totals: ComparedTotal[];
  counts: StepCount[];
  rows: number;
  /** The first row of each stretch of steps that differ. The runs part at the first of these. */
  differences: number[];
  parting_step: number | null;
}

/** By a request. It stands on the first of its records that has a row. */
export interface Spent {
  /** Of its reply, or else its own. */
  key: string;
  input_tokens: number | null;
  output_tokens: Amount | null;
  usd: Amount | null;
}

export interface PairedRecord {
  key: string;
  kind: Kind;
  name: string | null;
  preview: string;
  summary: CallSummary | null;
  status: Status;
  /** How far below the main agent it is, as a sub-agent's record or a sub-call. */
  depth: number;
  spent: Spent | null;
}

/** A step, or prompts or replies, which stand between the steps and are not compared. */
export interface PairedRow {
  sides: (PairedRecord | null)[];
  /** Its place in `Comparison.steps`. */
  step: number | null;
  change: StepChange | null;
  /** Of "arguments" and "outcome". */
  differs: string[];
  /** The names of the arguments that differ. */
  arguments: string[];
}

/** A comparison's own widget sends it unasked. */
export interface ComparisonFrame {
  look: Look;
  outline: ComparisonOutline;
  /** The rows around the place where it opens. */
  start: number;
  rows: PairedRow[];
}

export interface PairedRowsCall {
  start: number;
  count: number;
}

export interface InspectCall {
  side: number;
  op: InspectorOp;
  args: unknown;
}

export type InspectorOp = "detail" | "context" | "input" | "input_bodies" | "text" | "image";

/** Each call's arguments and answer. */
export interface ComparisonCalls {
  outline: [null, ComparisonOutline];
  rows: [PairedRowsCall, PairedRow[]];
  /** Makes one of the inspector's calls of one run. */
  inspect: [InspectCall, unknown];
}
