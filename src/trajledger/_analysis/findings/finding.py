"""One thing that went wrong, as facts that can be worded in any language."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from msgspec import Struct

from ..._model.entities import Record, Request

FindingKind = Literal[
    "repeated_failure", "repeated_call", "cache_miss", "oversized_result", "retry_storm", "stall",
    "unfinished_call", "failed_subtools",
]  # fmt: skip


class Finding(Struct, frozen=True, kw_only=True):
    kind: FindingKind
    agent: str
    # The evidence, in order. The first is the one to look at.
    keys: tuple[str, ...]
    start: float | None
    end: float | None
    time_ms: float | None = None
    cost_usd: float | None = None
    # Prompt tokens paid for, which stand in for a cost that is unknown.
    weight: float = 0
    # Of calls, or of failed attempts.
    count: int = 1
    tokens: int | None = None
    # Log text: the tool and its arguments, or a request's error. None for a request.
    name: str | None = None
    subject: str | None = None
    reason: str | None = None
    idle_ms: float | None = None


def finding_of(
    kind: FindingKind,
    evidence: Sequence[Record | Request],
    also: Iterable[Record | Request] = (),
    **facts: Any,
) -> Finding:
    """Its range covers `evidence` and `also`."""
    times = [time for each in (*evidence, *also) for time in (each.start, each.end) if time is not None]
    cost = facts.pop("cost_usd", None)
    return Finding(
        kind=kind,
        agent=evidence[0].agent,
        keys=tuple(each.key for each in evidence),
        start=min(times, default=None),
        end=max(times, default=None),
        cost_usd=None if cost is None or math.isnan(cost) else float(cost),
        **facts,
    )


def busy_ms(work: Iterable[Record | Request]) -> float | None:
    """The time that some work took, with overlaps counted once."""
    spans = sorted((w.start, w.end) for w in work if w.start is not None and w.end is not None)
    total, reached = 0.0, -math.inf
    for start, end in spans:
        total += max(0, end - max(start, reached))
        reached = max(reached, end)
    return total if spans else None
