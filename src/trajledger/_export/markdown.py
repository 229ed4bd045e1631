"""An excerpt as Markdown. Log text is always in code, so that it stays text wherever this is pasted."""

import re
from collections.abc import Iterator

from .._analysis.findings.titles import title_of
from .._model.entities import Record
from .._model.text import one_line, without_escapes
from .._store.track import OnShare
from .._view.protocol import Detail, Text
from .excerpt import Excerpt, Item
from .files import redaction_note
from .findings import findings_in
from .wording import duration_text, filters_text, stakes_text, time_text, totals_text

# A GitHub issue holds 65,536, and its writer has something to say too.
ISSUE_CHARS = 60_000


def markdown_of(
    excerpt: Excerpt,
    title: str | None,
    note: str | None,
    max_chars: int | None,
    on_share: OnShare,
    max_total_chars: int | None = ISSUE_CHARS,
) -> str:
    layout, totals = excerpt.layout, excerpt.layout.totals
    cost = excerpt.appraisal.costs.total(layout)
    sections = {
        found.entity.key: "\n\n".join(_section(excerpt, excerpt.item(found), max_chars))
        for found in excerpt.entities(on_share)
        if isinstance(found.entity, Record)
    }
    head = [
        f"# {_code(excerpt.title()) if title is None else one_line(excerpt.title(title))}",
        note and excerpt.redactor.text(note),
        f"{totals.records:,} of {excerpt.session_records:,} records of session {_code(excerpt.session)}"
        f"{', whose log is cut short' * excerpt.snapshot.cut_short}. "
        f"Filters: {_code(filters_text(excerpt.filters(), layout))}.",
        totals_text(layout, cost),
    ]
    body = [*_findings(excerpt), *(sections[layout.kept_record(rank).key] for rank in range(totals.records))]
    return "\n\n".join([*filter(None, head), redaction_note(excerpt.redactor.masked), *body]) + "\n"


def _findings(excerpt: Excerpt) -> list[str]:
    lines = [
        f"- {_code(title_of(finding))}{stakes_text(row)} · {_code(row.key)}"
        for finding, row in findings_in(excerpt)
    ]
    # A paragraph each, or a notebook would typeset what lies between two dollar signs.
    return ["## Findings, worst first", *lines] if lines else []


def _section(excerpt: Excerpt, item: Item, max_chars: int | None) -> Iterator[str]:
    detail = item.detail
    name, status = detail.name and _code(detail.name), detail.status != "ok" and f"({detail.status})"
    yield " ".join(part for part in ("##", detail.kind.capitalize(), name, status) if part)
    yield " · ".join(_facts(detail, names_agent=len(excerpt.agents) > 1))
    for label, text in _texts(detail):
        if text and (whole := item.texts.whole[text.path]):
            yield f"{label}:\n\n{_fenced(whole[:max_chars])}"
            if max_chars is not None and len(whole) > max_chars:
                yield f"{len(whole) - max_chars:,} more characters are left out."
    for number, attempt in enumerate(detail.request.attempts if detail.request else (), 1):
        if attempt.failure and attempt.failure != detail.failure:
            yield f"Attempt {number} failed: {_code(str(attempt.failure))}"
    if prompt := detail.prompt:
        changes = {
            "added": prompt.tools_added,
            "removed": prompt.tools_removed,
            "changed": prompt.tools_changed,
        }
        for change, names in {"in force": [tool.name for tool in prompt.tools], **changes}.items():
            if names:
                yield f"Tools {change}: {', '.join(map(_code, names))}"
    if detail.failure and str(detail.failure):
        yield f"Error: {_code(str(detail.failure))}"
    yield from (f"Image, left out: {_code(image.name or image.id)}" for image in detail.images)


def _facts(detail: Detail, names_agent: bool) -> Iterator[str]:
    if names_agent:
        yield f"agent {_code(detail.agent.label or detail.agent.id)}"
    if detail.turn is not None:
        yield f"turn {detail.turn}"
    yield "time not recorded" if detail.start is None else time_text(detail.start)
    if detail.start is not None and detail.end is not None and detail.end > detail.start:
        yield duration_text(detail.end - detail.start) + " (estimated)" * (detail.timing == "estimated")
    if request := detail.request:
        yield f"request {request.number}" + f", {len(request.attempts)} attempts" * (
            len(request.attempts) > 1
        )
        counts = {
            "in": request.usage.input_tokens,
            "cached": request.usage.cache_read_tokens,
            "out": request.usage.output_tokens,
        }
        for name, count in counts.items():
            if count is not None:
                yield "≥ " * (name == "out" and request.output_is_lower_bound) + f"{count:,} tokens {name}"
    if detail.branch is not None:
        yield f"abandoned branch {detail.branch}"
    if detail.inherited:
        yield "inherited"
    yield _code(detail.key)


def _texts(detail: Detail) -> Iterator[tuple[str, Text | None]]:
    if detail.prompt:
        yield "Prompt", detail.prompt.system
    if detail.message:
        yield from (("Reasoning", detail.message.reasoning), ("Text", detail.message.text))
    if detail.call:
        yield from (("Arguments", detail.call.arguments), ("Result", detail.call.result))
    yield "Other content", detail.other


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    text = one_line(text) or " "
    ticks, pad = _ticks(text, 1), " " * ("`" in text)
    return f"{ticks}{pad}{text}{pad}{ticks}"


def _fenced(text: str) -> str:
    text = without_escapes(text).replace("\r\n", "\n").replace("\r", "\n").rstrip("\n")
    return f"{_ticks(text, 3)}text\n{text}\n{_ticks(text, 3)}"
