"""Retry storms, stalls and calls that never finished."""

from collections.abc import Iterable, Iterator, Set
from itertools import groupby
from typing import TypeVar

import numpy as np

from ..._model.entities import Record, Request, elapsed
from ..._model.payload import Failure, Payload
from ..._model.text import preview
from ..._store.spawns import spawning_call
from ..time_split import retrying_until
from .evidence import Evidence
from .finding import Finding, busy_ms, finding_of

Work = TypeVar("Work", Record, Request)

STALL_MS = 30_000
LEAST_FAILED_ATTEMPTS = 3
# Many harnesses end a run with a call that gets no result.
_CLOSING_TOOLS = (
    "finish",
    "submit",
    "done",
    "final_answer",
    "final_result",
    "attempt_completion",
    "mark_task_complete",
)


def retry_storms(evidence: Evidence) -> Iterator[Finding]:
    for agent in evidence.snapshot.agents:
        tries: list[Record | Request] = []
        for block in agent.blocks:
            # Some formats log a failed call as a reply with no request.
            lone = [
                (at, record)
                for at, record in enumerate(block.records)
                if record.kind == "assistant" and record.request is None and not record.inherited
            ]
            placed: list[tuple[int, Record | Request]] = [
                *zip(block.opened_at, block.requests, strict=True),
                *lone,
            ]
            tries += [each for _, each in sorted(placed, key=lambda pair: pair[0])]
        for has_failed, group in groupby(tries, lambda each: failed_attempts(each) > 0):
            run = list(group)
            if has_failed and (count := sum(map(failed_attempts, run))) >= LEAST_FAILED_ATTEMPTS:
                yield _storm(evidence, run, count)


def failed_attempts(tried: Record | Request) -> int:
    return (tried.attempts - 1 if isinstance(tried, Request) else 0) + (tried.status == "error")


def first_failure(payload: Payload) -> Failure | None:
    return next((attempt.failure for attempt in payload.attempts if attempt.failure), payload.failure)


def _storm(evidence: Evidence, run: list[Record | Request], count: int) -> Finding:
    lost = [
        elapsed(
            each.start, retrying_until(each, evidence.snapshot) if isinstance(each, Request) else each.end
        )
        for each in run
    ]
    failure = first_failure(evidence.snapshot.by_id[run[0].agent].source.payload(run[0]))
    rows = [evidence.row_of[each.key] for each in run if isinstance(each, Request) and each.status == "error"]
    costs = evidence.priced.cost[rows]
    return finding_of(
        "retry_storm",
        run,
        count=count,
        subject=preview(str(failure)) if failure else None,
        time_ms=sum(filter(None, lost)) if any(each is not None for each in lost) else None,
        cost_usd=None if np.isnan(costs).all() else np.nansum(costs),
    )


def stalls(evidence: Evidence, explained: Set[str]) -> Iterator[Finding]:
    """Without the work in `explained`, and the calls that only waited for other work."""
    snapshot = evidence.snapshot
    for request in _slow(evidence.requests, explained):
        yield finding_of("stall", [request], time_ms=busy_ms([request]), tokens=request.usage.output_tokens)
    spawning = {spawning_call(snapshot, agent) for agent in snapshot.agents}
    spawning |= {
        spawn.call for agent in snapshot.agents for spawn in agent.spawns if spawn.child in snapshot.by_id
    }
    for calls in evidence.calls_by_agent:
        slow = _slow(calls, frozenset())
        waiting = spawning | explained | {call.parent for call in slow}
        for group in _made_together(call for call in slow if call.key not in waiting):
            group.sort(key=lambda call: -(elapsed(call.start, call.end) or 0))
            yield finding_of("stall", group, time_ms=busy_ms(group), **evidence.named(group))


def unfinished_calls(evidence: Evidence) -> Iterator[Finding]:
    for calls in evidence.calls_by_agent:
        for group in _made_together(
            c for c in calls if c.status == "unfinished" and c.name not in _CLOSING_TOOLS
        ):
            yield finding_of("unfinished_call", group, **evidence.named(group))
    for request in evidence.requests:
        if request.status == "unfinished":
            yield finding_of("unfinished_call", [request])


def _slow(work: Iterable[Work], explained: Set[str]) -> list[Work]:
    return [w for w in work if (elapsed(w.start, w.end) or 0) > STALL_MS and w.key not in explained]


def _made_together(calls: Iterable[Record]) -> Iterator[list[Record]]:
    return (list(group) for _, group in groupby(calls, lambda call: call.request or call.key))
