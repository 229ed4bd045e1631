"""The findings of an excerpt, each told again from the evidence that the excerpt holds."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from .._analysis.arguments import meaning_of, telling_argument
from .._analysis.findings.delays import failed_attempts, first_failure
from .._analysis.findings.finding import Finding, busy_ms, finding_of
from .._model.entities import Record
from .._model.text import preview
from .._store.snapshot import Located
from .._view.findings import finding_row, loop_requests
from .._view.protocol import FindingRow
from .excerpt import Excerpt


class Excerpted(NamedTuple):
    finding: Finding
    row: FindingRow


def findings_in(excerpt: Excerpt) -> Iterator[Excerpted]:
    for finding in excerpt.analysis.findings(excerpt.snapshot):
        if kept := [excerpt.snapshot.locate(key) for key in finding.keys if key in excerpt.keys]:
            told = _quoting(_narrowed(finding, kept, excerpt), kept[0], excerpt)
            yield Excerpted(told, finding_row(told, excerpt.snapshot, is_part=len(kept) < len(finding.keys)))


def _narrowed(finding: Finding, kept: list[Located], excerpt: Excerpt) -> Finding:
    evidence = [each.entity for each in kept]
    asked = loop_requests(finding, evidence)
    if len(kept) == len(finding.keys) and excerpt.keys.issuperset(asked):
        return finding
    requests = [excerpt.snapshot.locate(key).entity for key in asked if key in excerpt.keys]
    if finding.kind == "retry_storm":
        return finding_of(finding.kind, evidence, count=sum(map(failed_attempts, evidence)))
    part = finding_of(finding.kind, evidence, requests, count=len(kept), subject=finding.subject)
    if len(kept) == len(finding.keys):
        return replace(finding, start=part.start, end=part.end)
    # Of a loop, what is at stake cannot be told apart from the calls that are left out.
    return replace(part, time_ms=busy_ms(evidence)) if finding.kind == "stall" else part


def _quoting(finding: Finding, first: Located, excerpt: Excerpt) -> Finding:
    """A finding's own text is cut, maybe in the middle of a secret, so it is read again."""
    text = excerpt.redactor.text
    if finding.kind == "retry_storm":
        failure = first_failure(first.payload())
        return replace(finding, subject=preview(text(str(failure))) if failure else None)
    if finding.subject is None or not isinstance(first.entity, Record):
        return finding
    payload = first.payload()
    call = excerpt.redactor.record(first.entity, payload)
    # Twice: a name can give a secret away, and so can a list of words once it is joined.
    told = telling_argument(meaning_of(text(payload.arguments or "")))
    subject = finding.subject and (preview(text(told)) if told else call.preview)
    return replace(finding, name=call.name, subject=subject)
