"""The same call, made again and again, and turns in which nothing that a script ran worked."""

from collections.abc import Callable, Hashable, Iterator, Sequence, Set
from itertools import groupby, pairwise

from ..._model.entities import Record
from ..._readers.work.commands import waits_on_purpose
from .evidence import Evidence, command_of, is_wait
from .finding import Finding, busy_ms, finding_of

LEAST_REPEATS, _MANY_POLLS = 3, 6
# A loop ends where this many other calls come between two of its own.
_MOST_CALLS_BETWEEN = 10

Placed = tuple[int, Record]


def loops(evidence: Evidence) -> Iterator[Finding]:
    for calls in evidence.calls_by_agent:
        yield from _repeats(evidence, calls)


def failed_subtools(evidence: Evidence, explained: Set[str]) -> Iterator[Finding]:
    """A script can report success though all its commands failed, and `tool_errors` leaves those out."""
    for calls in evidence.calls_by_agent:
        failed = {call.key for call in calls if call.shown_status == "error"}
        ended = [call for call in calls if call.kind == "subtool" and call.status in ("ok", "error")]
        never_worked = all(call.key in failed for call in ended)
        turns = (list(turn) for _, turn in groupby(ended, lambda call: (call.run, call.turn, call.branch)))
        for run in [ended] if never_worked else (turn for turn in turns if len(turn) > 1):
            is_hidden = any(call.parent not in failed and call.key not in explained for call in run)
            if is_hidden and all(call.key in failed for call in run):
                facts = evidence.named(run, topic=None)
                yield finding_of("failed_subtools", run, time_ms=busy_ms(run), **facts)


def _repeats(evidence: Evidence, calls: list[Record]) -> Iterator[Finding]:
    """Each turn is asked for anew, so a repeat lies within one."""
    answered, edits_before, edits = [], {}, 0
    for at, call in enumerate(calls):
        if call.action == "edit":
            edits += 1
        elif call.shown_status == "ok":
            answered.append((at, call))
            edits_before[call.key] = edits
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
                yield finding_of(
                    "repeated_call",
                    run,
                    evidence.requests_of(run),
                    **(evidence.named(run) | spent),
                )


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
