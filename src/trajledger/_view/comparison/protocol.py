"""What the kernel and the browser say of two runs. A pair has run a first, and then b."""

from typing import Any, Literal

from msgspec import Struct

from ..._analysis.compare.steps import Change as StepChange
from ..._model.call_summary import CallSummary
from ..._model.entities import Kind, Status
from ..protocol.controls import Look
from ..protocol.frame import Evaluation, History

Measure = Literal[
    "cost_usd", "wall_ms", "requests", "tool_calls", "tool_errors", "input_tokens", "output_tokens"
]
InspectorOp = Literal["detail", "context", "input", "input_bodies", "text", "image"]


class Amount(Struct):
    value: float
    # Null unless `value` is a lower bound.
    estimate: float | None
    # It is the agent's own estimate.
    is_guess: bool = False


class ComparedTotal(Struct):
    measure: Measure
    sides: list[Amount | None]


class ComparedRun(Struct):
    title: str
    start: float | None
    # The one with the most requests.
    model: str | None
    history: History
    # Requests that used tokens and have no price. With any, the costs are not compared.
    unpriced: int
    abandoned_calls: int
    problems: int
    evaluation: Evaluation | None


class StepCount(Struct):
    change: StepChange
    count: int


class ComparisonOutline(Struct):
    runs: list[ComparedRun]
    totals: list[ComparedTotal]
    counts: list[StepCount]
    rows: int
    # The first row of each stretch of steps that differ. The runs part at the first of these.
    differences: list[int]
    parting_step: int | None


class Spent(Struct):
    """By a request. It stands on the first of its records that has a row."""

    # Of its reply, or else its own.
    key: str
    input_tokens: int | None
    output_tokens: Amount | None
    usd: Amount | None


class PairedRecord(Struct):
    key: str
    kind: Kind
    name: str | None
    preview: str
    summary: CallSummary | None
    status: Status
    # How far below the main agent it is, as a sub-agent's record or a sub-call.
    depth: int
    spent: Spent | None


class PairedRow(Struct):
    """A step, or prompts or replies, which stand between the steps and are not compared."""

    sides: list[PairedRecord | None]
    # Its place in `Comparison.steps`.
    step: int | None
    change: StepChange | None
    # Of "arguments" and "outcome".
    differs: list[str]
    # The names of the arguments that differ.
    arguments: list[str]


class ComparisonFrame(Struct):
    """A comparison's own widget sends it unasked."""

    look: Look
    outline: ComparisonOutline
    # The rows around the place where it opens.
    start: int
    rows: list[PairedRow]


class PairedRowsCall(Struct):
    start: int
    count: int


class InspectCall(Struct):
    side: int
    op: InspectorOp
    args: Any


# Each call's arguments and answer.
CALLS: dict[str, tuple[Any, Any]] = {
    "outline": (None, ComparisonOutline),
    "rows": (PairedRowsCall, list[PairedRow]),
    # Makes one of the inspector's calls of one run.
    "inspect": (InspectCall, Any),
}
