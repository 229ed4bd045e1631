"""What the kernel and the browser say to each other. js/src/source/protocol.ts explains each field."""

from typing import Any, Literal

from msgspec import UNSET, Struct, UnsetType

from .._analysis.findings.finding import FindingKind
from .._analysis.reported import HigherTotals
from .._model.entities import Count, Kind, PreviewOf, Problem, Purpose, Status, Timing, Usage
from .._model.masks import PersonalKind, SecretKind
from .._model.model_input import Fidelity, Part, Role
from .._model.payload import Availability, Failure, Image

Range = tuple[float, float]
FoldLevel = Literal["turn", "calls", "inherited"]
CostGap = Literal["price", "usage", "count"]
Align = Literal["start", "nearest", "end"]


class Controls(Struct):
    selected: str | None
    time_range: Range | None
    position_range: Range | None
    query: str
    agent: str
    branch: str
    kinds: list[Kind] | None
    failures_only: bool
    shown: int | None
    follow: bool
    fold_turns: bool
    fold_calls: bool
    fold_inherited: bool
    show_context: bool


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
    lower_bounds: int
    model_is_estimated: bool
    tools_are_estimated: bool


class Cost(Struct):
    usd: float | None
    without_price: int
    without_usage: int
    lower_bounds: int
    reported: HigherTotals | None


class FindingRow(Struct):
    kind: FindingKind
    key: str
    agent: str
    range: Range | None
    time_ms: float | None
    is_estimated: bool
    cost_usd: float | None
    count: int
    tokens: int | None
    name: str | None
    subject: str | None
    reason: str | None
    idle_ms: float | None
    is_part: bool


class Findings(Struct):
    count: int
    worst: list[FindingRow]
    error: str | None


class AgentInfo(Struct):
    id: str
    label: str | None
    parent: str | None
    depth: int
    unknown: list[Count]


class BranchInfo(Struct):
    id: str
    agent: str
    number: int
    turn: int | None
    preview: str


class History(Struct):
    whole: bool
    loaded_share: float
    cut_short: bool


class ReportInfo(Struct):
    session: str
    note: str | None
    records: int
    of_records: int
    filters: Controls
    elsewhere: Totals | None
    masked: int | None
    has_inputs: bool
    has_raw: bool


class Reveal(Struct):
    serial: int
    index: int
    align: Align


class Progress(Struct):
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
    branch: str
    number: int | None
    key: str


class Fork(Struct):
    own: Side
    place: int
    count: int
    previous: Side
    next: Side
    ends: bool


class Row(Struct):
    key: str
    kind: Kind
    agent: str
    run: str | None
    is_run_heading: bool
    turn: int | None
    opens_section: bool
    name: str | None
    preview: str
    preview_of: PreviewOf | None
    result: str | None
    hit: str | None
    status: Status
    attempts: int
    truncated: bool
    images: int
    depth: int
    inherited: bool
    branch: int | None
    fork: Fork | None
    timed: bool
    points: list[Point]
    more_points: int
    folds: list[Fold]
    folded: Folded | None


class Window(Struct):
    revision: int
    total: int
    start: int
    rows: list[Row]
    trailing: list[Point]
    shift: int


class Viewport(Struct):
    start: int
    count: int
    anchor: str | None
    anchor_index: int


class StripInfo(Struct):
    id: int
    version: int
    agent: str
    count: int
    has_prompts: bool


class Prompts(Struct):
    mark: list[int]
    start: list[float | None]
    tokens: list[int | None]
    cache_read: list[int | None]
    cache_write: list[int | None]
    compactions: list[int]
    abandoned: list[int]


class Strip(Struct):
    id: int
    version: int
    kind: list[Kind]
    name: list[str | None]
    status: list[Status]
    turn: list[int | None]
    start: list[float | None]
    end: list[float | None]
    ttft: list[float | None]
    inherited: list[int]
    abandoned: list[int]
    estimated: list[int]
    prompts: Prompts


class MarkRef(Struct):
    strip: int
    index: int


class Frame(Struct):
    revision: int
    title: str
    controls: Controls
    look: Look
    agents: list[AgentInfo]
    branches: list[BranchInfo]
    kinds: list[Kind]
    has_inherited: bool
    totals: Totals
    cost: Cost | None
    elsewhere: Totals | None
    problems: int
    history: History
    window: Window
    reveal: Reveal | None
    strips: list[StripInfo]
    selected_mark: MarkRef | None
    selected_prompt: MarkRef | None
    selected_hit: int | None
    report: ReportInfo | None
    error: str | None


class Text(Struct):
    text: str
    chars: int
    clipped: bool
    path: str


class Link(Struct):
    key: str
    kind: Kind | Literal["request"]
    number: int | None
    name: str | None
    preview: str
    status: Status


class ToolSchema(Struct):
    name: str
    description: Text | None
    parameters: Text | None


class DeclaredCall(Struct):
    name: str | None
    arguments: Text | None
    link: Link | None


class Message(Struct):
    text: Text | None
    reasoning: Text | None
    producer: str | None
    provider: str | None
    model: str | None
    stop_reason: str | None
    calls: list[DeclaredCall]


class Call(Struct):
    call_id: str | None
    arguments: Text | None
    result: Text | None
    progress: Text | None
    meta: Text | None
    schema: ToolSchema | None
    schema_state: Availability
    process_start: float | None
    process_end: float | None
    wait_ms: float | None


class Attempt(Struct):
    start: float | None
    end: float | None
    first_token: float | None
    status: Status
    failure: Failure | None
    retry_delay_ms: float | None
    discarded: Text | None


class RequestCost(Struct):
    usd: float | None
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
    output_is_lower_bound: bool
    cumulative: Usage
    cumulative_is_lower_bound: bool
    cost: RequestCost
    attempts: list[Attempt]
    options: Text | None
    options_state: Availability


class Prompt(Struct):
    system: Text | None
    system_state: Availability
    tools: list[ToolSchema]
    tools_state: Availability
    previous_state: Availability
    system_diff: Text | None
    tools_diff: Text | None
    tools_added: list[str]
    tools_removed: list[str]
    tools_changed: list[str]


class Replaced(Struct):
    count: int
    tokens: int | None
    links: list[Link]


class Links(Struct):
    children: list[Link]
    request: Link | None = None
    parent: Link | None = None
    result: Link | None = None
    prompt_change: Link | None = None
    spawned: Link | None = None
    spawned_by: Link | None = None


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
    branch: int | None
    start: float | None
    end: float | None
    timing: Timing | None
    failure: Failure | None
    message: Message | None
    call: Call | None
    request: RequestFacts | None
    prompt: Prompt | None
    replaced: Replaced | None
    images: list[Image]
    other: Text | None
    state: Text | None
    links: Links
    raw: Text | None


class SystemSection(Struct):
    source: str | None
    slot: str | None
    text: Text


class InputPart(Struct):
    role: Role
    part: Part
    name: str | None
    preview: str
    chars: int
    key: str | None
    is_new: bool


class Difference(Struct):
    place: Literal["system", "tools", "message", "appended", "none"]
    index: int | None


class Comparison(Struct):
    request: Link
    attempt: int | None
    system_changed: bool
    tools_changed: bool
    dropped: int
    first: Difference


class Input(Struct):
    fidelity: Fidelity
    missing: list[str]
    attempt: int
    distinct_attempts: list[int]
    system: list[SystemSection]
    has_sources: bool
    tools: list[ToolSchema] | None
    parts: list[InputPart]
    previous: Comparison | None


class InputBlock(Struct):
    type: Literal["text", "reasoning", "tool_call", "image", "other"]
    name: str | None
    text: Text | None
    image: Image | None


class InputBody(Struct):
    blocks: list[InputBlock]
    raw_path: str


class InputCall(Struct):
    key: str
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
    agent: str | UnsetType = UNSET
    branch: str | UnsetType = UNSET
    kinds: list[Kind] | UnsetType | None = UNSET
    failures_only: bool | UnsetType = UNSET
    shown: UnsetType | None = UNSET
    follow: bool | UnsetType = UNSET
    fold_turns: bool | UnsetType = UNSET
    fold_calls: bool | UnsetType = UNSET
    fold_inherited: bool | UnsetType = UNSET
    show_context: bool | UnsetType = UNSET


class UpdateCall(Struct):
    change: Change
    viewport: Viewport | None


class FoldCall(Struct):
    fold: Fold
    viewport: Viewport | None


class RevealCall(Struct):
    target: str | MarkRef


class FocusCall(Struct):
    key: str
    range: Range | None


class StepCall(Struct):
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
    id: str
    scope: Literal["view", "session"]
    also: list[PersonalKind]


class MaskedCount(Struct):
    kind: SecretKind
    count: int


class ExportPreview(Struct):
    records: int
    of_records: int
    masked: list[MaskedCount] | None
    always: list[PersonalKind]


class ExportCall(Struct):
    id: str
    format: Literal["html", "markdown", "ndjson"]
    also: list[PersonalKind]


class Exported(Struct):
    file_name: str
    bytes: int
    masked: int | None


class ExportPartCall(Struct):
    id: str
    offset: int


class ExportEndCall(Struct):
    id: str


# Each call's arguments and answer.
CALLS: dict[str, tuple[Any, Any]] = {
    "window": (Viewport, Window),
    "update": (UpdateCall, None),
    "fold": (FoldCall, None),
    "reveal": (RevealCall, None),
    "focus": (FocusCall, None),
    "reveal_prompt": (MarkRef, None),
    "cross": (Side, None),
    "step": (StepCall, None),
    "load": (LoadCall, None),
    "strips": (StripsCall, list[Strip]),
    "spec": (None, str),
    "problems": (None, list[Problem]),
    "findings": (None, list[FindingRow]),
    "export_preview": (ExportPreviewCall, ExportPreview | None),
    "export": (ExportCall, Exported | None),
    "export_part": (ExportPartCall, str),
    "export_end": (ExportEndCall, None),
    "detail": (DetailCall, Detail),
    "input": (InputCall, Input | None),
    "input_bodies": (InputBodiesCall, list[InputBody]),
    "text": (TextCall, str),
    "image": (ImageCall, str | None),
}
