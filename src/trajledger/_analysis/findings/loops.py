"""The same call, made again and again, and turns in which nothing that a script ran worked."""

from bisect import bisect
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence, Set
from itertools import groupby, pairwise
from operator import attrgetter

from ..._model.entities import Record
from ..._readers.work.commands import waits_on_purpose
from ..._readers.work.signs import is_wait
from .evidence import Evidence, Placed, Work, command_of
from .finding import Finding, busy_ms, finding_of

LEAST_REPEATS, _MANY_POLLS = 3, 6
# A loop ends where this many other calls come between two of its own.
_MOST_CALLS_BETWEEN = 10


def failed_subtools(evidence: Evidence, explained: Set[str]) -> Iterator[Finding]:
    """A script can report success though all its commands failed, and `tool_errors` leaves those out."""
    for work in evidence.work:
        if all(call.kind != "subtool" for _, call in work.failed):
            continue
        failed = {call.key for _, call in work.failed}
        ended = [call for call in work.calls if call.kind == "subtool" and call.status in ("ok", "error")]
        never_worked = all(call.key in failed for call in ended)
        turns = (list(turn) for _, turn in groupby(ended, lambda call: (call.run, call.turn, call.branch)))
        for run in [ended] if never_worked else (turn for turn in turns if len(turn) > 1):
            is_hidden = any(call.parent not in failed and call.key not in explained for call in run)
            if is_hidden and all(call.key in failed for call in run):
                facts = evidence.named(run, topic=None)
                yield finding_of("failed_subtools", run, time_ms=busy_ms(run), **facts)


def loops(evidence: Evidence) -> Iterator[Finding]:
    for work in evidence.work:
        yield from _repeats(evidence, work)


def _repeats(evidence: Evidence, work: Work) -> Iterator[Finding]:
    """Each turn is asked for anew, so a repeat lies within one."""
    answered = [each for each in work.done if each[1].action != "edit"]
    if not (answered := recurring(answered, attrgetter("turn", "target"))):
        return
    edits = [at for at, call in enumerate(work.calls) if call.action == "edit"]
    edits_before = {call.key: bisect(edits, at) for at, call in answered}
    # A call that checks an edit is needed.
    for near in near_runs(answered, lambda call: (_outline(call), edits_before[call.key])):
        for same in near_runs(near, evidence.fingerprint):
            if evidence.fingerprint(same[0][1]) is None:
                continue
            for run in _needless_runs(evidence, same):
                spent = evidence.spent_on(run[1:])
                if is_wait(run[0]) or waits_on_purpose(command_of(run[0])):
                    # What it waited for would have taken as long, and a long wait hides the requests too.
                    asking = busy_ms(evidence.requests_of(run[1:])) if len(run) < _MANY_POLLS else None
                    spent |= {"time_ms": asking, "reason": "poll", "topic": "poll"}
                facts = evidence.named(run) | spent
                yield finding_of("repeated_call", run, evidence.requests_of(run), **facts)


def _outline(call: Record) -> Hashable:
    """Sorts calls before they are read. Commentary is worded anew, so only the start of a preview counts."""
    asked = call.preview if call.action == "read" else call.preview[:60].partition('",')[0]
    return call.name, call.run, call.turn, call.target, asked


def _needless_runs(evidence: Evidence, same: list[Placed]) -> Iterator[list[Record]]:
    """A call that collects or follows other work, and gives news, is needed."""
    if is_wait(same[0][1]) and len(same) >= _MANY_POLLS:
        # Each one sends the whole context again, and one long wait would have brought the same news.
        return iter([[call for _, call in same]])
    runs = [[same[0][1]]]
    for (before_at, before), (at, call) in pairwise(same):
        expects_news = at > before_at + 1 or is_wait(call) or waits_on_purpose(command_of(call))
        if expects_news and not _gave_the_same(evidence, before, call):
            runs.append([])
        runs[-1].append(call)
    return (run for run in runs if len(run) >= LEAST_REPEATS)


def _gave_the_same(evidence: Evidence, first: Record, second: Record) -> bool:
    if first.result_chars is None or first.result_chars != second.result_chars:
        return False
    a, b = evidence.payload(first), evidence.payload(second)
    return (a.result, a.images) == (b.result, b.images)


def recurring(calls: list[Placed], key_of: Callable[[Record], Hashable]) -> list[Placed]:
    """Those whose key comes often enough for a run. A cheap key spares the others a dear one."""
    keys = [key_of(call) for _, call in calls]
    if len(keys) - len(set(keys)) < LEAST_REPEATS - 1:
        return []
    counts = Counter(keys)
    return [each for each, key in zip(calls, keys, strict=True) if counts[key] >= LEAST_REPEATS]


def near_runs(
    calls: Sequence[Placed], key_of: Callable[[Record], Hashable], most_between: int = _MOST_CALLS_BETWEEN
) -> Iterator[list[Placed]]:
    """The long enough runs of calls that share a key and a branch, and lie near each other."""
    runs: list[list[Placed]] = []
    latest: dict[Hashable, list[Placed]] = {}
    for at, call in calls:
        run = latest.get(key := (key_of(call), call.branch))
        if run is None or at - run[-1][0] - 1 > most_between:
            runs.append(run := [])
            latest[key] = run
        run.append((at, call))
    return (run for run in runs if len(run) >= LEAST_REPEATS)
