"""What the kernel and the session browser say to each other. Times are milliseconds since the epoch."""

from typing import Any, Literal

from msgspec import UNSET, Struct, UnsetType

from ..._analysis.findings.finding import FindingKind
from ..._model.entities import Kind
from ..._view.protocol.controls import Look, Range
from ..over_time import Unit

Column = Literal[
    "title", "task", "start", "project", "branch", "duration_ms", "requests", "tool_calls", "tokens",
    "cost_usd", "findings", "score",
]  # fmt: skip
Grouping = Literal["project", "repo", "branch", "format", "model", "day", "task", "score"]
Tab = Literal["sessions", "findings"]


class Controls(Struct, frozen=True):
    tab: Tab = "sessions"
    query: str = ""
    regex: bool = False
    time_range: Range | None = None
    sort: Column = "start"
    descending: bool = True
    group_by: Grouping | None = None
    # Of every group, but those that were folded or opened one by one.
    folded: bool = False


class Change(Struct):
    tab: Tab | UnsetType = UNSET
    query: str | UnsetType = UNSET
    regex: bool | UnsetType = UNSET
    time_range: Range | UnsetType | None = UNSET
    sort: Column | UnsetType = UNSET
    descending: bool | UnsetType = UNSET
    group_by: Grouping | UnsetType | None = UNSET
    folded: bool | UnsetType = UNSET


class Cost(Struct):
    usd: float
    # Null unless `usd` is a lower bound.
    estimate: float | None


class Sums(Struct):
    input_tokens: int | None
    output_tokens: int | None
    # Null unless the output is a lower bound.
    output_estimate: int | None
    cost: Cost | None
    requests: int | None
    tool_calls: int | None
    findings: int
    # Of several sessions, the mean.
    score: float | None
    # How many sessions passed, of those that passed or failed.
    passed: int
    judged: int
    # Some are an agent's own estimate.
    tokens_are_estimated: bool


class SessionLine(Struct, kw_only=True):
    type: Literal["session"] = "session"
    session: str
    title: str | None
    start: float | None
    project: str | None
    cwd: str | None
    branch: str | None
    task: str | None
    duration_ms: float | None
    sums: Sums
    # Its tokens and cost are those of this group, and other groups have the rest.
    is_part: bool
    # If it failed: a run of the same task that passed.
    passing: str | None
    hits: int


class GroupLine(Struct, kw_only=True):
    type: Literal["group"] = "group"
    id: str
    name: str | None
    is_open: bool
    sessions: int
    sums: Sums


class HitLine(Struct, kw_only=True):
    type: Literal["hit"] = "hit"
    session: str
    key: str
    kind: Kind
    name: str | None
    snippet: str


class CauseLine(Struct, kw_only=True):
    type: Literal["cause"] = "cause"
    id: str
    kind: FindingKind
    topic: str | None
    advice: str
    is_open: bool
    sessions: int
    time_ms: float | None
    cost: Cost | None
    saving_usd: float | None
    # Its cost over that of the costliest cause.
    share: float


class FindingLine(Struct, kw_only=True):
    type: Literal["finding"] = "finding"
    session: str
    key: str
    session_title: str | None
    title: str
    time_ms: float | None
    cost: Cost | None
    saving_usd: float | None


class Span(Struct):
    start: int
    stop: int


class Window(Struct):
    revision: int
    start: int
    lines: list[SessionLine | GroupLine | HitLine | CauseLine | FindingLine]


class Totals(Struct):
    sessions: int
    requests_without_cost: int
    sums: Sums


class Part(Struct):
    bar: int
    # Its place in `names`, or one past them for the rest.
    series: int
    low: float
    cost: Cost


class Bars(Struct):
    unit: Unit
    edges: list[float]
    # The same on the zone's own clock, as if that were UTC's.
    clock: list[float]
    names: list[str]
    parts: list[Part]


class Searched(Struct):
    state: Literal["running", "stopped", "done"]
    share: float
    # In the sessions that are listed.
    hits: int
    # Sessions whose logs could not be read again.
    unread: int


class Opened(Struct):
    sessions: list[str]
    # The widget that shows one session. Two are compared.
    view: str | None
    # For one session, as in its line.
    passing: str | None


class Frame(Struct):
    revision: int
    look: Look
    # The zone that days are counted in.
    zone: str
    controls: Controls
    # Those that the scan has data for.
    columns: list[Column]
    groupings: list[Grouping]
    # Whether any failed run has a passing one to open beside it.
    has_pairs: bool
    # How many of the sessions are runs of a task, which decides what a narrow list leaves out.
    tasks: Literal["none", "some", "most"]
    # Which of the time and the cost any finding has, while their tab is open.
    cause_columns: list[Column]
    # Of the whole scan. The totals are of the sessions that are listed.
    sessions: int
    problems: int
    totals: Totals
    bars: Bars | None
    search: Searched | None
    lines: int
    first: Window
    opened: Opened | None
    # Where an empty scan looked.
    places: list[str]


class ScanProblem(Struct):
    file: str
    position: int | None
    cause: str
    # Null for a file that gave no session.
    session: str | None
    title: str | None


class UpdateCall(Struct):
    change: Change


class OpenCall(Struct):
    # None closes what is open, one opens its view, and two open side by side.
    sessions: list[str]
    key: str | None
    # Whether the view starts with the browser's query.
    searches: bool


class CompareCall(Struct):
    op: str
    args: Any


# Each call's arguments, and its answer.
CALLS: dict[str, tuple[Any, Any]] = {
    "window": (Span, Window),
    "update": (UpdateCall, Literal["bad_pattern"] | None),
    # Folds or opens the group or the cause with this id.
    "toggle": (str, None),
    # Tells the page's zone, which counts where the view was given none.
    "zone": (str, None),
    "stop": (None, None),
    "open": (OpenCall, None),
    # Passes a call on to the comparison that is open.
    "compare": (CompareCall, Any),
    "problems": (None, list[ScanProblem]),
}
