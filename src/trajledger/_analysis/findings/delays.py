"""Retry storms, stalls and calls that never finished."""

from collections.abc import Iterable, Iterator, Set
from itertools import groupby

import numpy as np

from ..._model.entities import Record, Request, elapsed
from ..._model.payload import Failure, Payload
from ..._model.text import preview
from ..time_split import retrying_until, spawning_calls
from .evidence import Evidence
from .finding import Finding, busy_ms, finding_of

STALL_MS = 30_000
LEAST_FAILED_ATTEMPTS = 3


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
    failure = first_failure(evidence.payload(run[0]))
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
    """Without the work in `explained`, and the calls that only waited for a person or for other work."""
    snapshot = evidence.snapshot
    compacting = {call.request.key: call.compacting_ms for call in evidence.context.calls if call.cut}
    for request in evidence.requests:
        own_ms = _took(request) - compacting.get(request.key, 0)
        if own_ms > STALL_MS and request.key not in explained:
            yield finding_of("stall", [request], time_ms=own_ms, tokens=request.usage.output_tokens)
    spawning = spawning_calls(snapshot)
    for calls in evidence.calls_by_agent:
        waits = _inner_waits(calls)
        slow = [call for call in calls if _took(call) - waits.get(call.key, 0) > STALL_MS]
        parents = {call.parent for call in slow}
        for group in _made_together(
            call
            for call in slow
            if not any(call.key in keys for keys in (spawning, explained, parents))
            and not _only_waited(evidence, call)
        ):
            group.sort(key=_took, reverse=True)
            own_ms = (busy_ms(group) or 0) - max(waits.get(call.key, 0) for call in group)
            yield finding_of("stall", group, time_ms=own_ms, **evidence.named(group))


def unfinished_calls(evidence: Evidence) -> Iterator[Finding]:
    """A call with an end did finish, even if the log has lost its result."""
    for calls in evidence.calls_by_agent:
        for group in _made_together(
            c for c in calls if c.status == "unfinished" and c.end is None and c.action != "finish"
        ):
            yield finding_of("unfinished_call", group, **evidence.named(group))
    for request in evidence.requests:
        if request.status == "unfinished":
            yield finding_of("unfinished_call", [request])


def _took(work: Record | Request) -> float:
    return elapsed(work.start, work.end) or 0


def _inner_waits(calls: list[Record]) -> dict[str, float]:
    """For each call, how long the calls that it made waited for approval. They follow it."""
    waits: dict[str, float] = {}
    for call in reversed(calls):
        if call.parent and (waited := (call.wait_ms or 0) + waits.get(call.key, 0)):
            waits[call.parent] = waits.get(call.parent, 0) + waited
    return waits


def _only_waited(evidence: Evidence, call: Record) -> bool:
    return call.action == "ask" or (call.action == "wait" and evidence.child_replied_during(call))


def _made_together(calls: Iterable[Record]) -> Iterator[list[Record]]:
    return (list(group) for _, group in groupby(calls, lambda call: call.request or call.key))
