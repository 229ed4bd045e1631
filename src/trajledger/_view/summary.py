"""A static summary for viewers that run no widget. Styles are inline, or Jupyter's sanitiser drops them."""

from html import escape

from .._model.text import one_line
from .protocol import Frame, Row

_ROWS = 12
_CELL = "padding:2px 10px 2px 0;text-align:left;vertical-align:top"


def summary_html(frame: Frame) -> str:
    totals, usage = frame.totals, frame.totals.usage
    figures = {
        "turns": totals.turns,
        "requests": totals.requests,
        "tool calls": totals.tool_calls,
        "input tokens": usage.input_tokens,
        "output tokens": usage.output_tokens,
        "problems": frame.problems or None,
    }
    line = " · ".join(f"{value:,} {name}" for name, value in figures.items() if value is not None)
    rows = [row for row in frame.window.rows if not row.folded][-_ROWS:]
    scope = "" if frame.history.whole else " in the loaded pages; earlier history is not loaded"
    agents = "all agents" if frame.controls.agent == "all" else f"agent {frame.controls.agent}"
    note = f"Static summary of {agents}: {len(rows)} of {totals.records:,} records{scope}."
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="font-family:sans-serif;font-size:13px">'
        f"<p><b>{_text(frame.title)}</b><br>{line}</p>"
        f"<table>{''.join(map(_row, rows))}</table>"
        f'<p style="opacity:0.7">{_text(note)}</p></div>'
    )


def _row(row: Row) -> str:
    content = " ".join(filter(None, (row.name, row.preview[:100], row.result and f"→ {row.result[:60]}")))
    status = "" if row.status == "ok" else f"<b>[{row.status}]</b> "
    return f'<tr><td style="{_CELL}">{row.kind}</td><td style="{_CELL}">{status}{_text(content)}</td></tr>'


def _text(text: str) -> str:
    # Notebook viewers typeset math and link URLs anywhere but in code.
    return f"<code>{escape(one_line(text))}</code>"
