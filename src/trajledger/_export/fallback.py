"""What a viewer that runs no widget shows. Jupyter's sanitiser keeps inline styles and an SVG in an `img`."""

import base64
from contextlib import suppress
from html import escape
from itertools import islice

from .._analysis.findings.titles import title_of
from .._errors import TrajledgerError
from .._model.entities import Record
from .._model.text import one_line
from .excerpt import Excerpt
from .files import redaction_note
from .findings import findings_in
from .lanes import WIDTH, lanes_svg
from .wording import filters_text, stakes_text, totals_text

_ROWS, _FINDINGS = 12, 5
_MOST_APPRAISED_RECORDS = 10_000
_CELL = "padding:2px 10px 2px 0;text-align:left;vertical-align:top"


def fallback_html(excerpt: Excerpt, title: str | None = None) -> str:
    layout, snapshot = excerpt.layout, excerpt.snapshot
    count, rows, findings = layout.totals.records, [], ""
    # The first rows wait for this, so it has only what needs no import and no pass over the session.
    is_cheap = count <= _MOST_APPRAISED_RECORDS and excerpt.appraisal.has_findings(snapshot)
    cost = excerpt.appraisal.costs.total(layout) if is_cheap else None
    # Without its payload a row cannot be redacted, and the widget itself will say what is wrong.
    with suppress(TrajledgerError):
        for rank in range(max(0, count - _ROWS), count):
            found = snapshot.locate(layout.kept_record(rank).key)
            rows.append(_row(excerpt.record(found, found.payload())))
        findings = _findings(excerpt) if is_cheap else ""
    scope = "" if snapshot.whole else " in the loaded pages; earlier history is not loaded"
    problems = f" Problems: {len(snapshot.problems):,}." if snapshot.problems else ""
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="font-family:sans-serif;font-size:13px">'
        f"<p><b>{_text(excerpt.title(title))}</b><br>{totals_text(layout, cost)}</p>"
        f"{_picture(excerpt)}{findings}"
        f"<table>{''.join(rows)}</table>"
        f'<p style="opacity:0.7">Static summary ({_text(filters_text(excerpt.filters(), layout))}): the last '
        f"{len(rows)} of {count:,} records{scope}.{problems} "
        f"{redaction_note(excerpt.redactor.masked)}</p></div>"
    )


def _findings(excerpt: Excerpt) -> str:
    items = "".join(
        f"<li>{_text(title_of(finding))}{stakes_text(row)}</li>"
        for finding, row in islice(findings_in(excerpt), _FINDINGS)
    )
    return items and f"<p><b>Worst findings</b></p><ol>{items}</ol>"


def _picture(excerpt: Excerpt) -> str:
    svg = lanes_svg(excerpt.layout)
    if svg is None:
        return ""
    source = f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"
    return f'<p><img src="{source}" width="{WIDTH}" alt="Input, model and tool work over time"></p>'


def _row(record: Record) -> str:
    result = record.result_preview and f"→ {_cut(record.result_preview, 60)}"
    content = " ".join(filter(None, (record.name, _cut(record.preview, 100), result)))
    status = "" if record.status == "ok" else f"<b>[{record.status}]</b> "
    status += "[abandoned] " * bool(record.branch)
    return f'<tr><td style="{_CELL}">{record.kind}</td><td style="{_CELL}">{status}{_text(content)}</td></tr>'


def _cut(text: str, chars: int) -> str:
    return text if len(text) <= chars else f"{text[:chars]}…"


def _text(text: str) -> str:
    # Notebook viewers typeset math and link URLs anywhere but in code.
    return f"<code>{escape(one_line(text))}</code>"
