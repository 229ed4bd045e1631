"""Work that took far longer than it should, as opposed to work that is long, or that waited for something."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from functools import cached_property
from statistics import median
from typing import TypeVar

from ..._model.entities import Record, Request, elapsed
from ..._readers.values import first
from ..._readers.work.commands import (
    is_brief_by_nature,
    is_instant,
    is_long_by_nature,
    only_looks,
    stem_of,
    waits_on_purpose,
    work_of,
)
from ..._readers.work.endings import was_moved, was_stopped
from ..._readers.work.signs import is_wait, shows_progress
from ..context import Call
from ..time_split import spawning_calls
from .delays import made_together
from .evidence import Evidence, command_of
from .finding import Finding, busy_ms, finding_of

Timed = TypeVar("Timed", Record, Request)

STALL_MS = 30_000
# Nobody would set a timeout below this, so work that got done sooner leaves nothing to act on.
_LONG_STALL_MS = 120_000
# A commit may run hooks, and a search may have much to go through.
_BRIEF_STALL_MS = 70_000
_TIMES_USUAL = 3
# What tests, a build or an install may take with a cold cache.
_BUILD_MS = 300_000
_AT_ONCE_MS, _NO_SUCH_PROGRAM = 1000, 127
# No client waits this long, so the machine slept.
_LONGEST_REQUEST_MS, _LONGEST_UNTIMED_CALL_MS = 1_200_000, 3_600_000
_FIRST_TOKEN_MS, _UNLOGGED_THINKING_MS = 5000, 30_000
_UNLOGGED_THINKING_TOKENS = 4000
_MS_PER_TOKEN, _LEAST_TIMED_TOKENS, _LEAST_TIMED_REPLIES = 25.0, 200, 3
# A person, a sub-agent or the wait itself takes their time.
_NEVER_SLOW = ("ask", "agent", "wait", "read", "edit", "plan", "finish")
_WAITS = re.compile(r"wait|spawn|agent$|delegate|^skill$|codex|claude|gemini", re.IGNORECASE)


def slow_requests(evidence: Evidence, explained: Set[str]) -> Iterator[Finding]:
    slow = [each for each in _longer(evidence.requests, _LONG_STALL_MS) if each.key not in explained]
    if not slow:
        return
    compacting = {call.request.key: call.compacting_ms for call in evidence.context.calls if call.cut}
    paces, calls = _paces(evidence), evidence.context.calls
    # Within a turn, the next prompt holds all of a reply, even reasoning that the log does not count.
    growths = {
        before.request.key: call.prompt - before.prompt
        for call in calls
        if call.previous is not None and (before := calls[call.previous]).request.turn == call.request.turn
    }
    prompted = {call.request.key for call in calls if _follows_prompt(call)}
    for request in slow:
        took, tokens = _took(request) - compacting.get(request.key, 0), request.output_tokens_estimate
        is_counted = tokens is not None and not request.output_is_lower_bound
        most = tokens or 0
        if request.output_is_lower_bound:
            most = max(most, growths.get(request.key, _UNLOGGED_THINKING_TOKENS))
        usual = _FIRST_TOKEN_MS + most * paces.get(request.model, _MS_PER_TOKEN)
        usual += 0 if is_counted else _UNLOGGED_THINKING_MS
        is_one_call = request.summed_calls == 1 and request.purpose == "generate"
        if is_one_call and max(_LONG_STALL_MS, _TIMES_USUAL * usual) < took < _LONGEST_REQUEST_MS:
            # A log that does not time a request runs the prompt's hooks and the first reply together.
            is_first = request.estimated and request.attempts == 1 and request.key in prompted
            reason = "prompt" if is_first else "request"
            yield finding_of(
                "stall",
                [request],
                avoidable=1 - usual / took,
                topic=reason,
                reason=reason,
                time_ms=took,
                tokens=tokens if is_counted else None,
            )


def _follows_prompt(call: Call) -> bool:
    return any(each.kind == "user" for each in call.since) or not any(each.action for each in call.since)


def _paces(evidence: Evidence) -> dict[str | None, float]:
    """The milliseconds that a token takes, where a model is slower than most."""
    paces = defaultdict[str | None, list[float]](list)
    for request in evidence.requests:
        if (tokens := request.output_tokens_estimate or 0) >= _LEAST_TIMED_TOKENS:
            paces[request.model].append(_took(request) / tokens)
    return {
        model: max(median(each), _MS_PER_TOKEN)
        for model, each in paces.items()
        if len(each) >= _LEAST_TIMED_REPLIES
    }


def slow_calls(evidence: Evidence, explained: Set[str]) -> Iterator[Finding]:
    habits = _Habits(evidence)
    for work in evidence.work:
        slow = _longer(work.calls, STALL_MS)
        waits = _inner_waits(work.calls) if slow else {}
        slow = [call for call in slow if _took(call) - waits.get(call.key, 0) > STALL_MS]
        parents = {call.parent for call in slow}
        own = (call for call in slow if call.key not in explained and call.key not in parents)
        for group in made_together(c for c in own if habits.stalled(c) and c.key not in habits.spawning):
            group.sort(key=_took, reverse=True)
            took = (busy_ms(group) or 0) - max(waits.get(call.key, 0) for call in group)
            usual = None if (timed_out := habits.timed_out(group[0])) else habits.usual_ms(group[0])
            yield finding_of(
                "stall",
                group,
                avoidable=1 - (usual or 0) / took,
                time_ms=took,
                usual_ms=usual,
                reason="timeout" if timed_out else None,
                **evidence.named(group),
            )


class _Habits:
    """What the rest of a session says of how long a call should take."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence

    def stalled(self, call: Record) -> bool:
        if call.action in _NEVER_SLOW or is_wait(call) or call.exit_code == _NO_SUCH_PROGRAM:
            return False
        if (call.action == "other" and _WAITS.search(call.name or "")) or waits_on_purpose(command_of(call)):
            return False
        if not ((timed_out := self.timed_out(call)) or self._is_overlong(call)):
            return False
        if self._may_have_waited(call, timed_out) or self._outlived_its_limit(call):
            return False
        if not timed_out and (usual := self.usual_ms(call)) is not None:
            return _took(call) > _TIMES_USUAL * usual
        # A script or an unknown tool that ran once gets as long as a build, unless it came to nothing.
        has_failed = call.shown_status != "ok" and not call.estimated
        return timed_out or has_failed or _took(call) > _BUILD_MS or self._should_be_brief(call)

    def _is_overlong(self, call: Record) -> bool:
        command, took = command_of(call), _took(call)
        if took <= _BRIEF_STALL_MS or is_instant(command) or (call.estimated and was_moved(call)):
            return False
        if is_long_by_nature(command):
            return took > _BUILD_MS
        return took > _LONG_STALL_MS or self._should_be_brief(call)

    def _should_be_brief(self, call: Record) -> bool:
        is_most = _took(call) > self._evidence.working_ms / 2
        return is_most or call.action in ("search", "web") or is_brief_by_nature(command_of(call))

    def timed_out(self, call: Record) -> bool:
        if call.shown_status != "ok" or not was_moved(call):
            return was_stopped(call, self._evidence.result(call))
        # Sooner than its timeout it was a person's doing, and much later it had waited for approval.
        options = self._evidence.options(call)
        limit = given if type(given := options.get("timeout")) is int else _LONG_STALL_MS
        return not options.get("run_in_background") and limit <= _took(call) < limit + STALL_MS * 2

    def usual_ms(self, call: Record) -> float | None:
        """Of its other runs. A cache can make most of them instant, so the slower ones count."""
        others = self._durations.get(_work(call), [])
        if len(others) < 2:
            return None
        at = (len(others) - 1) * 3 // 4
        return others[at + (others[at] >= _took(call))]

    def _may_have_waited(self, call: Record, timed_out: bool) -> bool:
        """A log that does not time a call runs its approval and its work together."""
        if not call.estimated or call.wait_ms:
            return False
        times = self._progress
        if bisect_left(times, call.start or 0) < bisect_right(times, call.end or 0):
            return False
        if call.action == "search" or is_instant(command_of(call)):
            return True
        return (self._asks_approval or bool(times)) and not timed_out

    def _outlived_its_limit(self, call: Record) -> bool:
        """It would have been stopped, so the machine slept or it waited for approval."""
        arguments, command = self._evidence.options(call), command_of(call)
        limit = first(arguments, "timeout", "timeout_ms")
        if type(limit) in (int, float) and limit > 0:
            return bool(_took(call) > (limit if limit >= 10_000 else limit * 1000) + STALL_MS * 2)
        if type(limit := arguments.get("yield_time_ms")) is int:
            return _took(call) > limit + STALL_MS * 2
        # Claude Code's own limit can be raised, but nobody does so for a look at some files.
        is_look = only_looks(command) or stem_of(command).startswith("gh ")
        if call.name == "Bash" and (is_look or self._has_default_limit):
            return _took(call) > _LONG_STALL_MS + STALL_MS
        return call.estimated and _took(call) > _LONGEST_UNTIMED_CALL_MS

    @cached_property
    def spawning(self) -> set[str | None]:
        return spawning_calls(self._evidence.snapshot)

    @cached_property
    def _has_default_limit(self) -> bool:
        slow = _longer(self._evidence.calls, STALL_MS)
        return any(0 <= _took(call) - _LONG_STALL_MS < STALL_MS and was_moved(call) for call in slow)

    @cached_property
    def _asks_approval(self) -> bool:
        return any(call.wait_ms for call in self._evidence.calls)

    @cached_property
    def _progress(self) -> list[float]:
        records = (record for agent in self._evidence.snapshot.agents for record in agent.records())
        return sorted(record.start for record in records if record.start and shows_progress(record))

    @cached_property
    def _durations(self) -> dict[str, list[float]]:
        """Of the work that was slow at least once."""
        slow = _longer(self._evidence.calls, STALL_MS)
        durations: dict[str, list[float]] = {_work(call): [] for call in slow}
        names = {call.name for call in slow}
        for call in (each for each in self._evidence.calls if each.name in names and each.end is not None):
            # A run that failed at once did not do the work.
            has_run = call.status != "cancelled" and (call.shown_status == "ok" or _took(call) > _AT_ONCE_MS)
            if has_run and (work := _work(call)) in durations:
                durations[work].append(_took(call))
        return {work: sorted(each) for work, each in durations.items()}


def _work(call: Record) -> str:
    """An unknown tool may run anything."""
    return work_of(command_of(call)) or f"{call.name} {call.preview if call.action == 'other' else ''}"


def _took(work: Record | Request) -> float:
    return elapsed(work.start, work.end) or 0


def _longer(work: Sequence[Timed], ms: float) -> list[Timed]:
    return [each for each in work if each.end and each.start is not None and each.end - each.start > ms]


def _inner_waits(calls: list[Record]) -> dict[str, float]:
    """For each call, how long the calls that it made waited for approval. They follow it."""
    waits: dict[str, float] = {}
    for call in reversed(calls):
        if call.parent and (waited := (call.wait_ms or 0) + waits.get(call.key, 0)):
            waits[call.parent] = waits.get(call.parent, 0) + waited
    return waits
