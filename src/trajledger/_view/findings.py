"""Findings as the browser lists them."""

from collections.abc import Iterable, Iterator
from itertools import islice

from .._analysis.findings.advice import advice_on
from .._analysis.findings.finding import Finding, without
from .._analysis.words import say, speaking
from .._model.entities import Record, Request
from .._store.snapshot import AgentLog, Snapshot
from .protocol.findings import Advice, FindingPlace, FindingRow

_MOST_PLACES = 100
# The evidence of these lies far apart, with other work between.
_SCATTERED = ("reread_file", "broken_tool", "undone_edit", "same_correction")
_OF_TESTS = ("failing_tests", "hidden_test_failure")
_SHARED = (
    "kind", "agent", "start", "time_ms", "cost_usd", "saving_ms", "saving_usd", "cost_is_lower_bound",
    "count", "tokens", "name", "subject", "reason", "idle_ms", "usual_ms",
)  # fmt: skip


def finding_row(finding: Finding, snapshot: Snapshot, is_part: bool = False) -> FindingRow:
    places = list(islice(_places(finding), _MOST_PLACES))
    with speaking("en"):
        english = advice_on(finding.kind, finding.reason)
    with speaking("zh"):
        advice = Advice(english, say(english))
    return FindingRow(
        key=places[0].key,
        range=places[0].range,
        places=places,
        advice=advice,
        is_estimated=finding.time_ms is not None
        and any(each.estimated for each in _timed(finding, snapshot)),
        is_part=is_part,
        **{name: getattr(finding, name) for name in _SHARED},
    )


def _places(finding: Finding) -> Iterator[FindingPlace]:
    if finding.kind in _SCATTERED:
        yield from (FindingPlace(key, None) for key in finding.keys)
        return
    for each in finding.occasions:
        # A test run, or one row of several, says little without the rows around it.
        is_lone = len(each.keys) == 1 and (finding.parts or each.kind in _OF_TESTS)
        span = None if is_lone or each.start is None or each.end is None else (each.start, each.end)
        yield FindingPlace(each.keys[0], span)


def loop_requests(finding: Finding, evidence: Iterable[Record | Request]) -> list[str]:
    """The requests that made a loop's calls, whose time counts as the loop's."""
    is_loop = finding.kind in ("repeated_failure", "repeated_call")
    return [each.request for each in evidence if is_loop and isinstance(each, Record) and each.request]


def _timed(finding: Finding, snapshot: Snapshot) -> list[Record | Request]:
    evidence = [snapshot.locate(key).entity for key in finding.keys]
    requests = map(snapshot.find, loop_requests(finding, evidence))
    return evidence + [found.entity for found in requests if found]


def without_running_work(findings: list[Finding], snapshot: Snapshot) -> list[Finding]:
    """In a log that still grows, work is abandoned only once its agent has gone on without it."""
    latest = {key for agent in snapshot.agents for key in _latest_step(agent)}
    return without(findings, lambda each: each.kind == "unfinished_call" and each.keys[0] in latest)


def _latest_step(agent: AgentLog) -> Iterator[str]:
    request = next((block.requests[-1].key for block in reversed(agent.blocks) if block.requests), None)
    if request:
        yield request
    for record in (record for block in reversed(agent.blocks) for record in reversed(block.records)):
        if record.request not in (None, request) or (record.kind == "assistant" and not record.request):
            return
        yield record.key
