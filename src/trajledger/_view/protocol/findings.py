"""The Findings panel."""

from msgspec import Struct

from ..._analysis.findings.finding import FindingKind
from .controls import Range


class Advice(Struct):
    """In each language, since a view can change its own."""

    en: str
    zh: str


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
    advice: Advice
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


class FocusCall(Struct):
    """Brush a finding's range and reveal its evidence, lifting the filters that would hide it."""

    key: str
    range: Range | None
