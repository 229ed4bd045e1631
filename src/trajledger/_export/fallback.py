"""What a viewer that runs no widget shows. Jupyter's sanitiser keeps inline styles and an SVG in an `img`."""

import base64
from collections.abc import Iterator
from html import escape
from itertools import islice

from msgspec.structs import replace

from .._analysis.findings.titles import title_of
from .._analysis.words import counted, duration, say, shortened
from .._model.call_summary import CallSummary
from .._model.entities import Record, elapsed
from .._model.text import one_line
from .._store.details import timestamp
from .._view.evaluation import evaluation_of
from .._view.protocol.controls import Controls
from .._view.protocol.notes import Note
from .._view.protocol.totals import Cost
from .annotations import notes_in
from .call_text import asked_text, outcome_text, wait_text
from .excerpt import Excerpt
from .files import redaction_note
from .findings import findings_in
from .lanes import WIDTH, lanes_svg
from .prose import without_markdown
from .wording import filters_text, place_text, stakes_text, totals_text

_ROWS, _FINDINGS, _NOTES = 12, 5, 10
_MOST_ANALYSED_RECORDS = 10_000
_PREVIEW_CHARS, _RESULT_CHARS, _NOTE_CHARS = 100, 60, 300
_BOX = "font-family:sans-serif;font-size:13px;line-height:1.45;max-width:1000px"
_CELL = "padding:2px 8px;text-align:left"
_FAINT, _RED = "opacity:0.7", "color:#dc4a4f"
# Notebook viewers typeset math and link URLs anywhere but in `code`, so text goes into one that looks plain.
PLAIN_CODE = "font:inherit;color:inherit;background:none;padding:0;white-space:normal"


def fallback_html(excerpt: Excerpt, title: str | None = None, note: str | None = None) -> str:
    layout, snapshot = excerpt.layout, excerpt.snapshot
    is_cheap = layout.totals.records <= _MOST_ANALYSED_RECORDS and excerpt.analysis.has_findings(snapshot)
    rows = [_redacted_row(excerpt, record) for record in _last(excerpt)]
    said = f"<p>{_text(excerpt.redactor.text(note))}</p>" if note else ""
    cost = excerpt.analysis.costs.total(layout) if is_cheap else None
    head = _head(excerpt, _text(excerpt.title(title)), cost) + _evaluation(excerpt) + said
    head += _annotations(excerpt)
    head += _findings(excerpt) if is_cheap else ""
    filters = excerpt.filters()
    return _page(excerpt, head, rows, filters, redaction_note(excerpt.redactor.masked))


def fallback_without_text(excerpt: Excerpt) -> str:
    """For a session whose secrets are not known: figures, times and the names of tools."""
    text, filters = excerpt.redactor.text, excerpt.filters()
    rows = [_row(replace(each, name=text(each.name), preview=""), None) for each in _last(excerpt)]
    head = _head(excerpt, say("Session {}", _text(excerpt.session)), None)
    advice = say("It leaves out the log's text, which {} keeps.", _text("view.snapshot()"))
    return _page(excerpt, head, rows, replace(filters, query=filters.query and "…"), advice)


def _head(excerpt: Excerpt, title: str, cost: Cost | None) -> str:
    totals = say("In the loaded part: ") * (not excerpt.snapshot.whole) + totals_text(excerpt.layout, cost)
    return f'<p><b style="font-size:15px">{title}</b><br>{totals}</p>{_picture(excerpt)}'


def _evaluation(excerpt: Excerpt) -> str:
    if (run := evaluation_of(excerpt.snapshot.main.metadata, excerpt.redactor.value)) is None:
        return ""
    facts = [(say("Task"), run.task)] if run.task else []
    facts += [(it.name, it.value if isinstance(it.value, str) else f"{it.value:g}") for it in run.scores]
    return f"<p>{' · '.join(f'{_text(name)} <b>{_text(value)}</b>' for name, value in facts)}</p>"


def _page(excerpt: Excerpt, head: str, rows: list[str], filters: Controls, last_words: str) -> str:
    layout, snapshot = excerpt.layout, excerpt.snapshot
    count = layout.totals.records
    held = say("the last {} of {:,} records", len(rows), count)
    held = held if len(rows) < count else counted(count, "record")
    scope = "" if snapshot.whole else say(" in the loaded pages; earlier history is not loaded")
    problems = say(" Problems: {:,}.", len(snapshot.problems)) if snapshot.problems else ""
    about = say(
        "Static summary ({}): {}. Times are in UTC.", _text(filters_text(filters, layout)), held + scope
    )
    return (
        f'<div class="tex2jax_ignore mathjax_ignore" style="{_BOX}">{head}'
        f'<code style="{PLAIN_CODE}"><table style="margin:8px 0;table-layout:auto;font-size:12px">'
        f"{''.join(rows)}</table></code>"
        f'<p style="{_FAINT};font-size:12px">{about}{problems} {last_words}</p></div>'
    )


def _last(excerpt: Excerpt) -> Iterator[Record]:
    count = excerpt.layout.totals.records
    return map(excerpt.layout.kept_record, range(max(0, count - _ROWS), count))


def _findings(excerpt: Excerpt) -> str:
    items = [
        f'{_text(title_of(finding))}<span style="{_FAINT}">{stakes_text(row)}</span>'
        for finding, row in islice(findings_in(excerpt), _FINDINGS)
    ]
    return _list(say("Worst findings"), "ol", items)


def _annotations(excerpt: Excerpt) -> str:
    notes = list(islice(notes_in(excerpt), _NOTES + 1))
    items = [_annotation(each) for each in notes[:_NOTES]]
    return _list(say("Annotations"), "ul", [*items, "…"] if len(notes) > _NOTES else items)


def _list(heading: str, tag: str, items: list[str]) -> str:
    if not items:
        return ""
    listed = "".join(f"<li>{item}</li>" for item in items)
    return f'<p style="margin:8px 0 2px"><b>{heading}</b></p><{tag} style="margin-top:0">{listed}</{tag}>'


def _annotation(note: Note) -> str:
    label = f"<b>{_text(note.label)}</b>" if note.label else ""
    words = _text(shortened(note.note or "", _NOTE_CHARS))
    about = f"{place_text(note)} {shortened(note.about or '', _RESULT_CHARS)}"
    return f'{label} {words} <span style="{_FAINT}">· {_text(about)}</span>'


def _picture(excerpt: Excerpt) -> str:
    svg = lanes_svg(excerpt.layout)
    if svg is None:
        return ""
    source = f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"
    size = f'width="{WIDTH}" style="max-width:100%"'
    return f'<p><img src="{source}" {size} alt="{say("Input, model and tool work over time")}"></p>'


def _redacted_row(excerpt: Excerpt, record: Record) -> str:
    found = excerpt.snapshot.locate(record.key)
    row = excerpt.record(found, payload := found.payload())
    return _row(row, excerpt.summary(found, row, payload))


def _row(record: Record, call: CallSummary | None) -> str:
    """It goes inside a `code` element."""
    start, took = timestamp(record.start), elapsed(record.start, record.end)
    status, asked, result = (
        record.shown_status,
        shortened(without_markdown(record.preview), _PREVIEW_CHARS),
        "",
    )
    if call:
        asked = asked_text(call, _PREVIEW_CHARS)
        result = ", ".join(filter(None, (outcome_text(call), shortened(call.result, _RESULT_CHARS))))
    content = (
        status != "ok" and f'<b style="{_RED * (status == "error")}">[{say(status)}]</b>',
        record.branch and f"[{say('abandoned')}]",
        record.name and f"<b>{escape(one_line(record.name))}</b>",
        escape(one_line(asked + f" → {result}" * bool(result))),
        took and f"({'≈ ' * record.estimated}{duration(took)})",
        call and call.wait_ms and f"({wait_text(call)})",
    )
    when = f"{start:%H:%M:%S}&nbsp;" if start else ""
    what = " ".join(each for each in content if isinstance(each, str) and each)
    kind = say(record.kind)
    return f'<tr><td style="{_CELL};{_FAINT}">{when}{kind}</td><td style="{_CELL}">{what}</td></tr>'


def _text(text: str) -> str:
    return f'<code style="{PLAIN_CODE}">{escape(one_line(text))}</code>'
