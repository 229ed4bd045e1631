"""Findings as the browser lists them."""

from collections.abc import Iterable, Iterator

from .._analysis.findings.finding import Finding
from .._model.entities import Record, Request
from .._store.snapshot import AgentLog, Snapshot
from .protocol import FindingRow


def finding_row(finding: Finding, snapshot: Snapshot, is_part: bool = False) -> FindingRow:
    start, end = finding.start, finding.end
    return FindingRow(
        kind=finding.kind,
        key=finding.keys[0],
        agent=finding.agent,
        range=None if start is None or end is None else (start, end),
        time_ms=finding.time_ms,
        is_estimated=finding.time_ms is not None
        and any(each.estimated for each in _timed(finding, snapshot)),
        cost_usd=finding.cost_usd,
        count=finding.count,
        tokens=finding.tokens,
        name=finding.name,
        subject=finding.subject,
        reason=finding.reason,
        idle_ms=finding.idle_ms,
        is_part=is_part,
    )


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
    return [each for each in findings if each.kind != "unfinished_call" or each.keys[0] not in latest]


def _latest_step(agent: AgentLog) -> Iterator[str]:
    request = next((block.requests[-1].key for block in reversed(agent.blocks) if block.requests), None)
    if request:
        yield request
    for record in (record for block in reversed(agent.blocks) for record in reversed(block.records)):
        if record.request not in (None, request) or (record.kind == "assistant" and not record.request):
            return
        yield record.key
