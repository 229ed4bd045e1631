"""The findings of an excerpt, each told again from the evidence that the excerpt holds."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec.structs import replace

from .._analysis.findings.delays import failed_attempts, first_failure
from .._analysis.findings.evidence import file_read, subject_of
from .._analysis.findings.finding import Finding, busy_ms, finding_of, summed
from .._model.entities import Record
from .._model.text import preview
from .._store.files import relative
from .._store.snapshot import Located
from .._view.findings import finding_row, loop_requests
from .._view.protocol.findings import FindingRow
from .excerpt import Excerpt


class Excerpted(NamedTuple):
    finding: Finding
    row: FindingRow


def findings_in(excerpt: Excerpt) -> Iterator[Excerpted]:
    snapshot = excerpt.snapshot
    for finding in excerpt.analysis.findings(snapshot):
        kept = [(each, [key for key in each.keys if key in excerpt.keys]) for each in finding.occasions]
        if parts := [_narrowed(each, keys, excerpt) for each, keys in kept if keys]:
            # The parts' own words go no further, as only the first one's are redacted.
            told = _quoting(summed(parts), snapshot.locate(parts[0].keys[0]), excerpt)
            yield Excerpted(told, finding_row(told, snapshot, is_part=len(told.keys) < len(finding.keys)))


def _narrowed(finding: Finding, kept: list[str], excerpt: Excerpt) -> Finding:
    evidence = [excerpt.snapshot.locate(key).entity for key in kept]
    asked = loop_requests(finding, evidence)
    if len(kept) == len(finding.keys) and excerpt.keys.issuperset(asked):
        return finding
    requests = [excerpt.snapshot.locate(key).entity for key in asked if key in excerpt.keys]
    if finding.kind == "retry_storm":
        return finding_of(finding.kind, evidence, count=sum(map(failed_attempts, evidence)))
    facts: dict[str, Any] = {
        "count": min(len(kept), finding.count),
        "subject": finding.subject,
        "reason": finding.reason,
    }
    if finding.kind == "stall":
        return finding_of(finding.kind, evidence, time_ms=busy_ms(evidence), avoidable=0, **facts)
    # What is at stake cannot be told apart from the calls that are left out.
    part = finding_of(finding.kind, evidence, requests, **facts)
    return replace(finding, start=part.start, end=part.end) if len(kept) == len(finding.keys) else part


def _quoting(finding: Finding, first: Located, excerpt: Excerpt) -> Finding:
    """A finding's own text is cut, maybe in the middle of a secret, so it is read again."""
    text = excerpt.redactor.text
    if finding.kind == "retry_storm":
        failure = first_failure(first.payload())
        return replace(finding, subject=preview(text(str(failure))) if failure else None)
    if finding.subject is None or not isinstance(first.entity, Record):
        return finding
    payload = first.payload()
    record = excerpt.redactor.record(first.entity, payload)
    if record.kind == "user":
        return replace(finding, subject=record.preview)
    # Twice: a name can give a secret away, and so can a list of words once it is joined.
    cwd = text(excerpt.snapshot.cwd_of(record.agent))
    path = file_read(record) if finding.kind == "reread_file" else None
    subject = relative(path, cwd) if path else subject_of(record, text(payload.arguments), cwd)
    return replace(finding, name=record.name, subject=preview(text(subject)))
