"""One thing that went wrong, as facts that can be worded in any language."""

import math
from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from ..._model.entities import Record, Request

FindingKind = Literal[
    "repeated_failure", "repeated_call", "cache_miss", "oversized_result", "retry_storm", "stall",
    "unfinished_call", "failed_subtools", "reread_file", "broken_tool", "hidden_test_failure",
    "failing_tests", "undone_edit", "same_correction",
]  # fmt: skip


class Finding(Struct, frozen=True, kw_only=True):
    kind: FindingKind
    # What tells its cause from others of the kind, in words that hold for any session.
    topic: str | None = None
    agent: str
    # The evidence. The first is the one to look at.
    keys: tuple[str, ...]
    start: float | None
    end: float | None
    # What is at stake, and how much of that the advice would save.
    time_ms: float | None = None
    cost_usd: float | None = None
    saving_ms: float | None = None
    saving_usd: float | None = None
    cost_is_lower_bound: bool = False
    # Prompt tokens paid for, which stand in for a cost that is unknown.
    weight: float = 0
    # How often it happened.
    count: int = 1
    tokens: int | None = None
    rereads: int | None = None
    # Log text: the tool and its target, a request's error, or a person's words. None for a request.
    name: str | None = None
    subject: str | None = None
    reason: str | None = None
    idle_ms: float | None = None
    # Of a stall: what the same work takes otherwise.
    usual_ms: float | None = None
    # The findings of one cause that this one sums, worst first.
    parts: tuple["Finding", ...] = ()

    @property
    def cause(self) -> str:
        return f"{self.kind}:{self.topic}" if self.topic else self.kind

    @property
    def occasions(self) -> tuple["Finding", ...]:
        return self.parts or (self,)


def finding_of(
    kind: FindingKind,
    evidence: Sequence[Record | Request],
    also: Iterable[Record | Request] = (),
    avoidable: float = 1,
    **facts: Any,
) -> Finding:
    """Its range covers `evidence` and `also`. `avoidable` is the share of the stakes that can be saved."""
    times = [time for each in (*evidence, *also) for time in (each.start, each.end) if time is not None]
    cost, time = facts.pop("cost_usd", None), facts.get("time_ms")
    cost = None if cost is None or math.isnan(cost) else float(cost)
    return Finding(
        kind=kind,
        agent=evidence[0].agent,
        keys=tuple(each.key for each in evidence),
        start=min(times, default=None),
        end=max(times, default=None),
        cost_usd=cost,
        saving_ms=time and time * avoidable,
        saving_usd=cost and cost * avoidable,
        **facts,
    )


def summed(parts: Sequence[Finding]) -> Finding:
    """Named after the first."""
    if len(parts) == 1:
        return parts[0]

    def known(name: str) -> list[Any]:
        return [value for part in parts if (value := getattr(part, name)) is not None]

    sums = ("time_ms", "cost_usd", "saving_ms", "saving_usd", "weight", "count", "tokens")
    return replace(
        parts[0],
        parts=tuple(parts),
        keys=tuple(dict.fromkeys(key for part in parts for key in part.keys)),
        start=min(known("start"), default=None),
        end=max(known("end"), default=None),
        cost_is_lower_bound=any(known("cost_is_lower_bound")),
        rereads=None,
        idle_ms=None,
        **{name: sum(values) if (values := known(name)) else None for name in sums},
    )


def without(findings: Iterable[Finding], is_left_out: Callable[[Finding], bool]) -> list[Finding]:
    """Each summed again from the occasions that stay."""
    kept = ([each for each in finding.occasions if not is_left_out(each)] for finding in findings)
    return [summed(parts) for parts in kept if parts]


def busy_ms(work: Iterable[Record | Request]) -> float | None:
    """The time that some work took, with overlaps counted once."""
    spans = [(w.start, w.end) for w in work if w.start is not None and w.end is not None]
    total, reached = 0.0, -math.inf
    for start, end in sorted(spans, key=itemgetter(0)):
        if end > reached and end > start:
            total, reached = total + (end - (start if start > reached else reached)), end
    return total if spans else None
