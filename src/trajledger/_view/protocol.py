"""What the kernel and the browser say to each other. `python -m scripts.protocol` writes the browser's copy.

Times are epoch milliseconds, and null always means "not recorded".
"""

from typing import Any, Literal

from msgspec import UNSET, Struct, UnsetType

from .._analysis.context_items import Source
from .._analysis.findings.finding import FindingKind
from .._analysis.reported import HigherTotals
from .._model.call_summary import CallSummary, ListItem, PieceRole
from .._model.entities import (
    Action,
    Count,
    InterventionKind,
    Kind,
    PreviewOf,
    Problem,
    Purpose,
    Status,
    SumKind,
    Timing,
    Usage,
)
from .._model.masks import PersonalKind, SecretKind
from .._model.model_input import Fidelity, Part, Role
from .._model.payload import Availability, Failure, Image
from .touches import Touches, TouchesCall

Range = tuple[float, float]
FoldLevel = Literal["turn", "calls", "inherited"]
# What a cost lacks: the model's price, all usage, or a token count, which makes it a lower bound.
CostGap = Literal["price", "usage", "count"]
ExportFormat = Literal["html", "markdown", "ndjson"]
Mode = Literal["ledger", "conversation", "changes"]
# A "person" is a call that one may have rejected or answered. Their words, or an interrupt, are its "sequel".
Voice = Literal["work", "message", "person", "sequel", "inherited"]
Align = Literal["start", "nearest", "end"]
# Why an update changed nothing. An unfinished search goes on when the same call is made again.
Refusal = Literal["bad_pattern", "unfinished"]


class Controls(Struct):
    selected: str | None
    time_range: Range | None
    # For a log with no times: first and last mark kept, counted from 0 over the frame's strips.
    position_range: Range | None
    query: str
    regex: bool
    # An agent's id, or "all".
    agent: str
    # "live", "all", or a branch's id. A branch is shown with the prefix that it keeps.
    branch: str
    kinds: list[Kind] | None
    # Keeps only calls.
    actions: list[Action] | None
    failures_only: bool
    # How many keys `view.show` was given.
    shown: int | None
    follow: bool
    fold_turns: bool
    fold_calls: bool
    fold_inherited: bool
    # The Overview has a lane of prompt sizes.
    show_context: bool
    mode: Mode


class Look(Struct, frozen=True):
    height: int = 680
    theme: Literal["auto", "light", "dark"] = "auto"
    lang: Literal["en", "zh"] = "en"
    tz: str | None = None


class Totals(Struct):
    records: int
    turns: int
    requests: int
    tool_calls: int
    failures: int
    model_ms: float | None
    tool_ms: float | None
    usage: Usage
    cache_hit_rate: float | None
    # Requests whose closing output count the log never wrote.
    lower_bounds: int
    # Null unless there are such requests.
    output_estimate: int | None
    # Whether any part of `model_ms`, and of `tool_ms`, is an estimate.
    model_is_estimated: bool
    tools_are_estimated: bool
    # Where `usage` rests on the log's own sums, which no filter can split.
    sum_kind: SumKind | None


class Cost(Struct):
    """An estimate for some requests. The counts are of those that it leaves out, or holds only in part."""

    # Null where none of them is priced.
    usd: float | None
    without_price: int
    # Completed ones. A request that failed or still runs is not known to have cost anything.
    without_usage: int
    lower_bounds: int
    # Null unless `usd` is a lower bound.
    usd_estimate: float | None
    # Null where the log's own sums are no higher than ours, or a filter narrows the view.
    reported: HigherTotals | None
    # `usd` rests on the log's own sums.
    is_summed: bool


class FindingPlace(Struct):
    key: str
    # Null where it is best seen among the rows around it.
    range: Range | None


class FindingRow(Struct):
    kind: FindingKind
    # Of its first place.
    key: str
    agent: str
    range: Range | None
    start: float | None
    # Where it happened, worst first.
    places: list[FindingPlace]
    # What is at stake.
    time_ms: float | None
    cost_usd: float | None
    # What the advice would save.
    saving_ms: float | None
    saving_usd: float | None
    # Of the times.
    is_estimated: bool
    cost_is_lower_bound: bool
    count: int
    tokens: int | None
    # Log text: a tool and its target, a request's error, or a person's words.
    name: str | None
    subject: str | None
    reason: str | None
    idle_ms: float | None
    usual_ms: float | None
    # A report leaves some of its evidence out.
    is_part: bool


class Findings(Struct):
    """Of the whole session, whatever the filters."""

    count: int
    # The first of them. The `findings` call gives all.
    worst: list[FindingRow]
    error: str | None


class MarkRef(Struct):
    strip: int
    index: int


class NoteTarget(Struct):
    # Empty for the whole session. With `until`, the first record of a range.
    keys: list[str]
    until: str | None
    # The records and requests that bear its mark.
    rows: list[str]


class Note(Struct):
    """An annotation."""

    id: str
    target: NoteTarget
    label: str | None
    # Markdown.
    note: str | None
    author: str | None
    time: float
    # False where its records are gone, or not loaded.
    found: bool
    # Of its first record.
    kind: Kind | Literal["request"] | None
    about: str | None
    # Of its records, or of the ends of its range. A report works them out itself.
    marks: list[MarkRef]


class Writing(Struct):
    author: str | None
    # Of all sessions in the file, the most used first.
    labels: list[str]
    file: str
    # Names the session where the browser keeps what is not saved yet.
    session: str


class Notes(Struct):
    notes: list[Note]
    # Null in a report.
    writing: Writing | None


class AgentInfo(Struct):
    id: str
    # Null for the main agent, and for a child that the log gives no name.
    label: str | None
    parent: str | None
    depth: int
    # The counts that its log cannot give.
    unknown: list[Count]


class BranchInfo(Struct):
    """Records that a rewind left behind."""

    # The key of its first record, whose turn and preview follow.
    id: str
    agent: str
    # Among its agent's, from 1.
    number: int
    turn: int | None
    preview: str


class History(Struct):
    # False while earlier pages are unloaded.
    whole: bool
    loaded_share: float
    # The log is known to lack its end.
    cut_short: bool


class ReportInfo(Struct):
    """What a report is a part of, and how it was made."""

    session: str
    note: str | None
    # Visible records in the report, and in the whole session.
    records: int
    of_records: int
    # The filters that made it. Their selection, folds and `follow` mean nothing.
    filters: Controls
    # Of what their choice of branch left out.
    elsewhere: Totals | None
    # How many values were masked. Null where redaction was off.
    masked: int | None
    has_inputs: bool
    has_raw: bool


class Reveal(Struct):
    serial: int
    index: int
    align: Align


class Progress(Struct):
    """Long work in the kernel."""

    task: Literal["load", "search", "export"]
    share: float


class Point(Struct):
    key: str
    number: int
    purpose: Purpose
    status: Status
    attempts: int


class Fold(Struct):
    level: FoldLevel
    key: str
    folded: bool


class Folded(Struct):
    fold: Fold
    records: int
    steps: int
    tool_calls: int
    failures: int


class Side(Struct):
    """One way on from a point where branches part."""

    # "live", which has no number, or a branch's id.
    branch: str
    number: int | None
    # The record that bears its mark.
    key: str


class Fork(Struct):
    """The mark on the first record of each side."""

    own: Side
    # Among the sides in event order, from 1. Its neighbours wrap around.
    place: int
    count: int
    previous: Side
    next: Side
    # This side ends where the others begin, so the mark is on its last record.
    ends: bool


class Row(Struct):
    key: str
    kind: Kind
    agent: str
    run: str | None
    # The row only names the run that begins below it.
    is_run_heading: bool
    turn: int | None
    # The row is the first of a turn, or of a stretch between turns.
    opens_section: bool
    name: str | None
    preview: str
    # What `preview` shows, where it is not the record's own text.
    preview_of: PreviewOf | None
    result: str | None
    # Of a call.
    summary: CallSummary | None
    # Text around a search hit that the previews do not hold.
    hit: str | None
    status: Status
    attempts: int
    truncated: bool
    images: int
    depth: int
    inherited: bool
    # The number of its branch, unless that is the live one.
    branch: int | None
    fork: Fork | None
    timed: bool
    points: list[Point]
    # Points that there is no room for.
    more_points: int
    folds: list[Fold]
    # Set on a row that stands for folded records.
    folded: Folded | None


class Window(Struct):
    revision: int
    total: int
    start: int
    rows: list[Row]
    # Requests after the last row.
    trailing: list[Point]
    # How far the viewport's anchor row has moved.
    shift: int


class Viewport(Struct):
    """The rows that the browser wants, in its own numbering, tied to a row that it knows."""

    start: int
    count: int
    anchor: str | None
    anchor_index: int


class Text(Struct):
    """A payload, or its start. The `text` call fetches the whole by `path`."""

    text: str
    chars: int
    clipped: bool
    path: str


class Tally(Struct):
    action: Action
    calls: int
    # How many different files they read or changed.
    files: int


class LineSum(Struct, frozen=True):
    lines: int
    # How many of its terms the log lacks.
    unknown: int


class ChangedFile(Struct):
    file: str
    # Of its last edit.
    key: str
    added: LineSum
    removed: LineSum


class Work(Struct):
    """Of a stretch of calls, or of a turn."""

    # In the order of each action's first call.
    tallies: list[Tally]
    failed: int
    cancelled: int
    unfinished: int
    # The first of them.
    changed: list[ChangedFile]
    start: float | None
    end: float | None


class TurnEnd(Struct):
    """Of what the filters leave of a turn."""

    work: Work
    # Null until the prices are loaded.
    cost: Cost | None
    is_interrupted: bool
    is_partly_loaded: bool


class SteppedIn(Struct):
    kind: InterventionKind
    # Of a rejection or an answer.
    words: str | None


class Passage(Struct):
    """One message, or a stretch of other records."""

    # These are of its first record.
    voice: Voice
    row: Row
    start: float | None
    text: Text | None
    reasoning: Text | None
    interventions: list[SteppedIn]
    records: int
    # Of all its records, unless it is folded history.
    keys: list[str]
    work: Work | None
    # Some of its records, unless it is a message or folded history.
    lines: list[Row]
    first_line: int
    # Set on a turn's last passage.
    end: TurnEnd | None


class Passages(Struct):
    revision: int
    total: int
    start: int
    passages: list[Passage]
    # As asked for, and the index of its passage.
    anchor: str | None
    at: int
    # The key of the last record that the filters leave.
    last: str | None


class Lines(Struct):
    """Which records to give of the stretch that starts with `key`."""

    key: str
    first: int
    count: int


class PassagesCall(Struct):
    """Asks for the passages around an entity, or else around an index, which is -1 for the last."""

    anchor: str | None
    index: int
    count: int
    lines: list[Lines]


class StripInfo(Struct):
    """A run of one agent's visible records, in ledger order. Its marks change only with `version`."""

    id: int
    version: int
    agent: str
    count: int
    # Some request in it records the size of its prompt.
    has_prompts: bool


class Sources(Struct):
    """What the prompts of a strip's requests are made of."""

    # For each request, its tokens in the order of `Source`. Null where its size is unknown.
    parts: list[list[int] | None]
    # Indexes of the requests that missed the cache.
    misses: list[int]


class StripSources(Struct):
    id: int
    version: int
    sources: Sources


class Prompts(Struct):
    """One entry per request of a strip in every list."""

    # Its result's mark, or else the one that its point sits above, or else the last.
    mark: list[int]
    start: list[float | None]
    # The whole prompt, which includes the next two.
    tokens: list[int | None]
    cache_read: list[int | None]
    cache_write: list[int | None]
    # Indexes of the requests that are compactions, and that a rewind left behind.
    compactions: list[int]
    abandoned: list[int]
    # A report has them at once. A kernel works them out for the `sources` call.
    sources: Sources | None = None


class Strip(Struct):
    """One entry per mark in every list."""

    id: int
    version: int
    kind: list[Kind]
    name: list[str | None]
    status: list[Status]
    turn: list[int | None]
    start: list[float | None]
    end: list[float | None]
    # Set only where a finished reply can be split into TTFT and decoding.
    ttft: list[float | None]
    # Indexes of the marks that are inherited, that a rewind left behind, and whose times are estimated.
    inherited: list[int]
    abandoned: list[int]
    estimated: list[int]
    prompts: Prompts


class Score(Struct):
    name: str
    value: float | str
    # Null for a value that is no plain verdict.
    passed: bool | None


class Evaluation(Struct):
    task: str | None
    scores: list[Score]


class Frame(Struct):
    # Rises whenever the rows may have changed.
    revision: int
    title: str
    controls: Controls
    look: Look
    agents: list[AgentInfo]
    # Of the agents shown: the latest 200, and the chosen one.
    branches: list[BranchInfo]
    # The kinds and actions that the loaded pages hold.
    kinds: list[Kind]
    actions: list[Action]
    has_inherited: bool
    # Whether any loaded record has one. If none does, the overview says so in the place of each row.
    has_times: bool
    totals: Totals
    # Of the same requests. Null until the prices are loaded, which follows the first rows.
    cost: Cost | None
    # Of what the same filters leave on the branches that are not shown. Null if that is nothing.
    elsewhere: Totals | None
    problems: int
    history: History
    window: Window
    # Where the ledger should scroll. Obeyed once for each serial.
    reveal: Reveal | None
    strips: list[StripInfo]
    selected_mark: MarkRef | None
    # The selected request, or the one that the selected record answers, as an index into `prompts`.
    selected_prompt: MarkRef | None
    # During a search, the selection's place among the hits of all branches, from 1.
    selected_hit: int | None
    # Hits that the agent or any other filter but the branch hides.
    hidden_hits: int
    # A link, a bar, a finding or `lift` changed the filters, and `back` can undo that.
    can_go_back: bool
    # Set in a report, which holds only a part of what a kernel could give.
    report: ReportInfo | None
    # Why the log could not be read or followed.
    error: str | None
    # In a kernel's Conversation: those around where it should scroll, or the last of a log that is followed.
    passages: Passages | None = None
    evaluation: Evaluation | None = None


class Link(Struct):
    key: str
    kind: Kind | Literal["request"]
    # A request's number.
    number: int | None
    name: str | None
    preview: str
    status: Status
    # Of a call.
    summary: CallSummary | None = None


class ContextItem(Struct):
    link: Link
    source: Source
    tokens: int


class PromptContext(Struct):
    # As in `Sources`.
    parts: list[int] | None
    largest: list[ContextItem]
    # False while the agent's earlier history is unloaded, and so is unattributed.
    is_whole: bool


class ToolSchema(Struct):
    name: str
    description: Text | None
    # JSON.
    parameters: Text | None


class DeclaredCall(Struct):
    name: str | None
    arguments: Text | None
    # Null for a call that was declared and never run.
    link: Link | None
    # Of such a call. Any other's is in its link.
    summary: CallSummary | None


class Message(Struct):
    text: Text | None
    reasoning: Text | None
    producer: str | None
    provider: str | None
    model: str | None
    stop_reason: str | None
    calls: list[DeclaredCall]


class Piece(Struct):
    """A part of what a call is about."""

    role: PieceRole
    text: Text | None
    # A file's path, what a command is for, or a question's heading.
    label: str | None
    # A file's name or a language's.
    language: str
    first_line: int | None
    items: list[ListItem]


class Call(Struct):
    call_id: str | None
    # As the model wrote them: usually JSON, but maybe not valid.
    arguments: Text | None
    result: Text | None
    # Live output that was no part of the result.
    progress: Text | None
    # JSON that was kept about the call, for display or audit. The model never saw it.
    meta: Text | None
    pieces: list[Piece]
    exit_code: int | None
    schema: ToolSchema | None
    schema_state: Availability
    # The times of the process itself, where the log has them.
    process_start: float | None
    process_end: float | None
    # How long it waited for a person's approval, before it started.
    wait_ms: float | None


class Attempt(Struct):
    start: float | None
    end: float | None
    first_token: float | None
    status: Status
    failure: Failure | None
    # The wait announced before the next attempt.
    retry_delay_ms: float | None
    # What a failed attempt streamed before it was thrown away.
    discarded: Text | None


class RequestCost(Struct):
    """In dollars."""

    usd: float | None
    # Null unless `usd` is a lower bound.
    usd_estimate: float | None
    fresh_input: float | None
    cache_read: float | None
    cache_write: float | None
    output: float | None
    web_search: float | None
    source: Literal["prices", "recorded", "genai-prices"] | None
    gap: CostGap | None


class RequestFacts(Struct):
    number: int
    purpose: Purpose
    provider: str | None
    model: str | None
    stop_reason: str | None
    ttft_ms: float | None
    decode_ms: float | None
    usage: Usage
    # Null unless the output is a lower bound: the log never wrote the closing count.
    output_estimate: int | None
    # Of this agent's loaded requests on all branches, up to and including this one.
    cumulative: Usage
    cumulative_output_estimate: int | None
    cost: RequestCost
    attempts: list[Attempt]
    # JSON.
    options: Text | None
    options_state: Availability


class Prompt(Struct):
    system: Text | None
    system_state: Availability
    tools: list[ToolSchema]
    tools_state: Availability
    # "unavailable" for the first prompt, which has nothing before it.
    previous_state: Availability
    # Unified diffs, null where nothing changed.
    system_diff: Text | None
    tools_diff: Text | None
    tools_added: list[str]
    tools_removed: list[str]
    tools_changed: list[str]


class Replaced(Struct):
    # Messages taken out of the context, and the log's estimate of their size.
    count: int
    tokens: int | None
    # Their records, as far as they are loaded.
    links: list[Link]


class Links(Struct):
    # A reply's calls, or a call's sub-calls.
    children: list[Link]
    request: Link | None = None
    # The reply that declared a call, or the call that made a sub-call.
    parent: Link | None = None
    # Of a request: its reply or compaction, and the prompt change that it introduced.
    result: Link | None = None
    prompt_change: Link | None = None
    # From a spawning call to its sub-agent's first record, and from that agent's records back.
    spawned: Link | None = None
    spawned_by: Link | None = None
    # Of a read or an edit: the prompt of its turn.
    prompt: Link | None = None


class Detail(Struct):
    key: str
    kind: Kind | Literal["request"]
    name: str | None
    status: Status
    agent: AgentInfo
    run: str | None
    turn: int | None
    step: int | None
    seq: int | None
    inherited: bool
    # As in `Row`.
    branch: int | None
    start: float | None
    end: float | None
    # Of a call in a log that has no clock.
    took_ms: float | None
    timing: Timing | None
    failure: Failure | None
    # Of user, context, assistant and compaction records. A compaction's text is its summary.
    message: Message | None
    call: Call | None
    # Of a request, and of its reply or compaction.
    request: RequestFacts | None
    prompt: Prompt | None
    # Of a compaction, and of a context record that rewrote history.
    replaced: Replaced | None
    images: list[Image]
    # JSON of content that has no known structure.
    other: Text | None
    # JSON of the agent's state, where that was recorded.
    state: Text | None
    links: Links
    # JSON list of the source events. Null in a report that leaves them out.
    raw: Text | None


class SystemSection(Struct):
    source: str | None
    slot: str | None
    text: Text


class InputPart(Struct):
    """One message, in outline. Its content comes with the `input_bodies` call."""

    role: Role
    part: Part
    # The tools called, the tool that gave the result, or the producer of the context.
    name: str | None
    preview: str
    chars: int
    # Of its record.
    key: str | None
    # The previous input did not hold it. False throughout where there is none.
    is_new: bool


class Difference(Struct):
    """With "appended", all of the previous input stands, and the messages from `index` on were added."""

    place: Literal["system", "tools", "message", "appended", "none"]
    # Of a message. It equals their number where only the end was dropped.
    index: int | None


class Comparison(Struct):
    """With the agent's previous request, or with an earlier `attempt` of this one."""

    request: Link
    attempt: int | None
    system_changed: bool
    tools_changed: bool
    # Messages of the previous input that this one lacks.
    dropped: int
    first: Difference


class Input(Struct):
    fidelity: Fidelity
    # What a partial input lacks.
    missing: list[str]
    attempt: int
    # Each attempt whose input differs from the one before.
    distinct_attempts: list[int]
    # The prompt split into its sources if `has_sources`. Otherwise the whole prompt, or nothing.
    system: list[SystemSection]
    has_sources: bool
    tools: list[ToolSchema] | None
    parts: list[InputPart]
    previous: Comparison | None


class InputBlock(Struct):
    type: Literal["text", "reasoning", "tool_call", "image", "other"]
    # Of the tool called.
    name: str | None
    # The text, a call's arguments, or JSON.
    text: Text | None
    image: Image | None


class InputBody(Struct):
    blocks: list[InputBlock]
    # Gives the message's full JSON through the `text` call.
    raw_path: str


class InputCall(Struct):
    key: str
    # Null for the last.
    attempt: int | None


class InputBodiesCall(Struct):
    key: str
    attempt: int
    start: int
    count: int


class Change(Struct, forbid_unknown_fields=True):
    selected: str | UnsetType | None = UNSET
    time_range: Range | UnsetType | None = UNSET
    position_range: Range | UnsetType | None = UNSET
    query: str | UnsetType = UNSET
    regex: bool | UnsetType = UNSET
    agent: str | UnsetType = UNSET
    branch: str | UnsetType = UNSET
    kinds: list[Kind] | UnsetType | None = UNSET
    actions: list[Action] | UnsetType | None = UNSET
    failures_only: bool | UnsetType = UNSET
    shown: UnsetType | None = UNSET
    follow: bool | UnsetType = UNSET
    fold_turns: bool | UnsetType = UNSET
    fold_calls: bool | UnsetType = UNSET
    fold_inherited: bool | UnsetType = UNSET
    show_context: bool | UnsetType = UNSET
    mode: Mode | UnsetType = UNSET


class UpdateCall(Struct):
    change: Change
    viewport: Viewport | None


class FoldCall(Struct):
    fold: Fold
    viewport: Viewport | None


class RevealCall(Struct):
    """Select an entity, lift whatever hides it, and scroll to it."""

    target: str | MarkRef


class FocusCall(Struct):
    """Brush a finding's range and reveal its evidence, lifting the filters that would hide it."""

    key: str
    range: Range | None


class ShowCall(Struct):
    keys: list[str]


class TargetCall(Struct):
    # The ends of a range. Null for all that the filters leave.
    ends: list[str] | None


class AnnotateCall(Struct):
    """With no label and no note, it removes the one that it replaces."""

    keys: list[str]
    until: str | None
    label: str
    note: str
    replaces: str | None


class StepCall(Struct):
    """Select the next or previous record that the filters leave."""

    by: int


class LoadCall(Struct):
    what: Literal["older", "all", "appended"]
    viewport: Viewport | None


class StripsCall(Struct):
    ids: list[int]


class DetailCall(Struct):
    key: str


class TextCall(Struct):
    key: str
    path: str


class ImageCall(Struct):
    key: str
    id: str


class ExportPreviewCall(Struct):
    # Chosen by the caller, to cancel it by.
    id: str
    # What the filters leave, or all of the session with its source events.
    scope: Literal["view", "session"]
    also: list[PersonalKind]


class MaskedCount(Struct):
    kind: SecretKind
    count: int


class ExportPreview(Struct):
    records: int
    of_records: int
    # How many different values. Null where redaction is off.
    masked: list[MaskedCount] | None
    # What the view's `redact` asks for already.
    always: list[PersonalKind]


class ExportCall(Struct):
    # Chosen by the caller, to fetch or cancel it by.
    id: str
    format: ExportFormat
    also: list[PersonalKind]


class Exported(Struct):
    file_name: str
    bytes: int
    # Null where redaction was off.
    masked: int | None


class ExportPartCall(Struct):
    id: str
    offset: int


class ExportEndCall(Struct):
    id: str


# Each call's arguments and answer. Calls that answer null publish a new frame first.
CALLS: dict[str, tuple[Any, Any]] = {
    "window": (Viewport, Window),
    "passages": (PassagesCall, Passages),
    "update": (UpdateCall, Refusal | None),
    "fold": (FoldCall, None),
    "reveal": (RevealCall, None),
    "focus": (FocusCall, None),
    # The same for a request, by its index in a strip's `prompts`.
    "reveal_prompt": (MarkRef, None),
    # Shows another side of a fork. An open inspector follows.
    "cross": (Side, None),
    "step": (StepCall, None),
    # Lifts the filters that may hide hits of the search.
    "lift": (None, None),
    "back": (None, None),
    # Keeps only these records, as `View.show` does.
    "show": (ShowCall, None),
    "target": (TargetCall, NoteTarget),
    # Answers once it is on the disk and the notes are published, with its id unless it was removed.
    "annotate": (AnnotateCall, str | None),
    # Publishes what other programs have written.
    "notes": (None, None),
    "load": (LoadCall, None),
    "strips": (StripsCall, list[Strip]),
    "sources": (StripsCall, list[StripSources]),
    "context": (DetailCall, PromptContext),
    "problems": (None, list[Problem]),
    "findings": (None, list[FindingRow]),
    # Loads the whole session, and counts what an export would hold. Null if `export_end` cancelled it.
    "export_preview": (ExportPreviewCall, ExportPreview | None),
    # Writes a file in the kernel. Null if `export_end` cancelled it.
    "export": (ExportCall, Exported | None),
    # Some of its bytes from `offset` on, in base64.
    "export_part": (ExportPartCall, str),
    # Cancels the work, or removes the file.
    "export_end": (ExportEndCall, None),
    # Does a short stretch of the work, so that other calls come in between.
    "touches": (TouchesCall, Touches),
    "detail": (DetailCall, Detail),
    # Null while it needs history that is not loaded.
    "input": (InputCall, Input | None),
    "input_bodies": (InputBodiesCall, list[InputBody]),
    "text": (TextCall, str),
    # A data URL of a raster image, or null where the image is missing.
    "image": (ImageCall, str | None),
}
