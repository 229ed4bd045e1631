"""Calls that fail again and again: the same call, one job in several commands, or with one error."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from itertools import pairwise
from operator import attrgetter

from ..._model.entities import Record
from ..._model.text import PREVIEW_CHARS
from ..._readers.work.commands import is_long_by_nature, only_looks, polls, stem_of
from .evidence import Evidence, Placed, command_of
from .finding import Finding, busy_ms, finding_of
from .loops import LEAST_REPEATS, near_runs, recurring

# Fewer failures than this, with edits between them, are the usual way from red to green.
_LEAST_FAILED_FIXES = 6
# Fewer tries than these are how anyone finds the right options, or learns a rule.
_LEAST_TRIES, _LEAST_SAME_ERRORS, _LEAST_SAME_SLIPS = 4, 5, 8
_SLOW_MS = 60_000
_TIMING = re.compile(r"\d+\.\d+|\d+ ?ms")
_NO_WORD = re.compile(r"[\W\d]+")
# What a harness puts around a command's output.
_WRAPPING = re.compile(
    r"(?=[cwos(ep])(?:Chunk ID: \w+|Wall time:? \S+ seconds|Original token count|Output:|std(?:out|err):"
    r"|\(no output\)|(?:Error: )?(?:(?:Process|Command) exited with|Exit) code:?)",
    re.IGNORECASE,
)
_ERROR_CHARS = 80


def failures(evidence: Evidence) -> Iterator[Finding]:
    """A call is in the first finding that it fits."""
    found: list[Finding] = []
    left: list[Placed] = []
    for work in evidence.work:
        failed = [each for each in work.failed if not polls(command_of(each[1]))]
        if len(failed) >= LEAST_REPEATS:
            for find in (_same_calls, _same_jobs):
                found += (own := list(find(evidence, failed, work.calls)))
                keys = {key for finding in own for key in finding.keys}
                failed = [each for each in failed if each[1].key not in keys]
        left += failed
    yield from found
    yield from _same_errors(evidence, left)


def _finding(evidence: Evidence, run: list[Record], reason: str | None = None) -> Finding:
    facts = evidence.named(run) | evidence.spent_on(run)
    requests = evidence.requests_of(run)
    return finding_of("repeated_failure", run, requests, avoidable=1 - 1 / len(run), reason=reason, **facts)


def _same_calls(evidence: Evidence, failed: list[Placed], calls: list[Record]) -> Iterator[Finding]:
    """Arguments are read only where one tool fails often enough on one target."""
    for near in near_runs(failed, attrgetter("name")):
        for same in near_runs(recurring(near, attrgetter("target")), evidence.fingerprint):
            for run in _between_successes(same, calls, attrgetter("target"), evidence.fingerprint):
                tried = [call for _, call in run]
                if _tries(run, calls) >= LEAST_REPEATS or _is_stuck(evidence, tried):
                    yield _finding(evidence, tried, "slip" if tried[0].action in ("read", "edit") else None)


def _same_jobs(evidence: Evidence, failed: list[Placed], calls: list[Record]) -> Iterator[Finding]:
    """One program, with other options each time, and nothing mended in between."""
    commands = [(at, call) for at, call in failed if call.action == "shell" and not call.rejected]
    if len(commands) < _LEAST_TRIES:
        return
    commands = [each for each in commands if not only_looks(command_of(each[1]))]
    for near in near_runs(commands, _stem):
        for run in _between_successes(near, calls, _stem):
            if _stem(run[0][1]) and _tries(run, calls) >= _LEAST_TRIES:
                yield _finding(evidence, [call for _, call in run], "job")


def _same_errors(evidence: Evidence, failed: list[Placed]) -> Iterator[Finding]:
    """All agents of a session meet the same rules and the same machine."""
    alike, endings = defaultdict[Hashable, list[Record]](list), dict[Hashable, str]()
    for _, call in recurring(failed, _failing_part):
        if call.kind != "subtool" and call.action != "ask" and not call.rejected:
            alike[_failing_part(call), _words_of(call.result_preview or "")[: _ERROR_CHARS // 2]].append(call)
    for calls in filter(_are_many, alike.values()):
        same = defaultdict[str, list[Record]](list)
        # Tests and builds are run to see them fail.
        for call in (each for each in calls if not is_long_by_nature(command_of(each))):
            # Short results with the same preview need one reading.
            is_short = call.result_chars is not None and call.result_chars <= PREVIEW_CHARS
            if (text := (call.result_preview, call.result_chars) if is_short else call.key) not in endings:
                endings[text] = _words_of(evidence.result(call)[-5 * _ERROR_CHARS :])[-_ERROR_CHARS:]
            same[endings[text]].append(call)
        yield from (
            _finding(evidence, run, "error") for error, run in same.items() if error and _are_many(run)
        )


def _failing_part(call: Record) -> Hashable:
    """That two files or pages are missing are two errors."""
    place = call.target if call.action in ("read", "web") else None
    return call.action if call.action == "edit" else call.name, place, call.exit_code


def _are_many(calls: list[Record]) -> bool:
    """Calls that were made together could not learn from each other."""
    tries = len({call.request or call.key for call in calls})
    least = _LEAST_SAME_SLIPS if calls[0].action == "edit" or calls[0].exit_code == 1 else _LEAST_SAME_ERRORS
    return tries >= least or (tries >= LEAST_REPEATS and (busy_ms(calls) or 0) >= _SLOW_MS)


def _words_of(error: str) -> str:
    return _NO_WORD.sub("", _WRAPPING.sub("", error))


def _stem(call: Record) -> str:
    return stem_of(command_of(call))


def _tries(run: list[Placed], calls: list[Record]) -> int:
    """A try after an edit does not count, nor one that was made together with the last."""
    return 1 + sum(
        not (first.request and first.request == second.request and first.target != second.target)
        and not any(other.action == "edit" and other.shown_status == "ok" for other in calls[a + 1 : b])
        for (a, first), (b, second) in pairwise(run)
    )


def _is_stuck(evidence: Evidence, run: list[Record]) -> bool:
    """Fix after fix, and the failure is the same but for its timings."""
    last = run[-_LEAST_FAILED_FIXES:]
    results = (_TIMING.sub("", evidence.result(call)) for call in last)
    return len(last) == _LEAST_FAILED_FIXES and len(set(results)) <= 2


def _between_successes(
    failed: list[Placed], calls: list[Record], *keys_of: Callable[[Record], Hashable]
) -> list[list[Placed]]:
    """A success of the same tool, with all the same keys, ends a run."""
    runs, first = [failed[:1]], failed[0][1]
    for (before, _), (at, call) in pairwise(failed):
        others = (c for c in calls[before + 1 : at] if c.name == first.name and c.shown_status == "ok")
        if any(all(key_of(each) == key_of(first) for key_of in keys_of) for each in others):
            runs.append([])
        runs[-1].append((at, call))
    return [run for run in runs if len(run) >= LEAST_REPEATS]
