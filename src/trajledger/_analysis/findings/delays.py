"""Retry storms, and work that never finished."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

import numpy as np

from ..._model.entities import Record, Request, elapsed
from ..._model.payload import Failure, Payload
from ..._model.text import preview
from ..._readers.work.commands import commits, is_instant, work_of
from ..._readers.work.signs import tells_of_quota
from ..time_split import retrying_until
from .evidence import Evidence, command_of
from .finding import Finding, finding_of

LEAST_FAILED_ATTEMPTS = 3
_LIMITS = frozenset(("timeout", "timeout_ms", "yield_time_ms"))
# Work that began this shortly before its log ends is where a copy was taken, or is still running.
_BEGUN_REQUEST_MS, _BEGUN_CALL_MS = 30_000, 120_000


def retry_storms(evidence: Evidence) -> Iterator[Finding]:
    retried = {each.agent for each in evidence.requests if each.attempts > 1 or each.status == "error"}
    for agent in evidence.snapshot.agents:
        # Some formats log a failed call as a reply with no request.
        lone = [
            (at, record)
            for at, record in enumerate(agent.records())
            if record.request is None and record.kind == "assistant" and not record.inherited
        ]
        if agent.id not in retried and len(lone) < LEAST_FAILED_ATTEMPTS:
            continue
        placed: list[tuple[int, Record | Request]] = [*agent.placed_requests(), *lone]
        placed.sort(key=itemgetter(0))
        for has_failed, group in groupby(map(itemgetter(1), placed), _has_failed):
            run = list(group)
            if has_failed and (count := sum(map(failed_attempts, run))) >= LEAST_FAILED_ATTEMPTS:
                yield _storm(evidence, run, count)


def _has_failed(tried: Record | Request) -> bool:
    """The person is told of a quota at once, and nothing is retried."""
    if isinstance(tried, Request):
        return tried.attempts > 1 or tried.status == "error"
    return tried.status == "error" and not tells_of_quota(tried)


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
        reason="gave_up" if run[-1].status == "error" else None,
        subject=preview(str(failure)) if failure else None,
        time_ms=sum(filter(None, lost)) if any(each is not None for each in lost) else None,
        cost_usd=None if np.isnan(costs).all() else np.nansum(costs),
    )


def unfinished_calls(evidence: Evidence) -> Iterator[Finding]:
    """A call with an end did finish, even if the log has lost its result."""
    # A person who went on to a later turn had stopped it, and knows.
    left = [
        call
        for _, calls, _, _ in evidence.work
        for call in calls
        if call.status == "unfinished" and call.end is None and call.turn == calls[-1].turn
    ]
    if left := [call for call in left if _could_hang(evidence, call)]:
        # A compaction takes the place of the calls that it finds waiting.
        dropped = {record.key for call in evidence.context.calls if call.cut for record in call.since}
        latest = max(r.end or r.start or 0 for agent in evidence.snapshot.agents for r in agent.records())
        # Where its start is a guess, it may not have begun, unless the log shows that it was waited for.
        hung = (c for c in left if c.timing != "estimated" or latest - (c.start or 0) >= _BEGUN_CALL_MS)
        for group in made_together(call for call in hung if call.key not in dropped):
            yield finding_of("unfinished_call", group, **evidence.named(group, topic=None))
    for request in evidence.requests:
        # A log that writes no closing count does not say that its last reply is whole.
        is_cut = request.status == "unfinished" and not request.output_is_lower_bound
        if is_cut and (
            request.end is None or (elapsed(request.start, request.end) or 0) >= _BEGUN_REQUEST_MS
        ):
            yield finding_of("unfinished_call", [request], topic="request")


def made_together(calls: Iterable[Record]) -> Iterator[list[Record]]:
    return (list(group) for _, group in groupby(calls, lambda call: call.request or call.key))


def _could_hang(evidence: Evidence, call: Record) -> bool:
    """The others were waiting for a person, a sub-agent or a hook, or the log has lost their result."""
    if call.action in ("read", "search", "edit", "plan", "finish", "ask", "agent"):
        return False
    command = command_of(call)
    if commits(command) or is_instant(command) or work_of(command)[:3] == "gh ":
        return False
    # It would have been stopped in time, so the log was copied while it ran.
    return _LIMITS.isdisjoint(evidence.options(call))
