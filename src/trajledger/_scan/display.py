"""A scan at a glance, as a notebook's output."""

from collections.abc import Mapping
from html import escape
from typing import Any

import pandas as pd

from .._analysis.words import counted, dollars, shortened
from .._model.text import one_line

MOST_SHOWN = 10
_TITLE_CHARS, _ID_CHARS = 48, 16
_COUNTS = {
    "requests": "Requests",
    "input_tokens": "Input tokens",
    "output_tokens": "Output tokens",
    "tool_calls": "Tool calls",
}
_CELL = "padding:4px 10px;white-space:nowrap;text-align:"
_PLAIN = "font:inherit;color:inherit;background:none;padding:0;white-space:nowrap"


def cost_text(cost: Any) -> str:
    return "–" if pd.isna(cost) else dollars(cost)


def by_cost(sessions: pd.DataFrame) -> pd.DataFrame:
    return sessions.sort_values(["cost_usd", "input_tokens"], ascending=False)


def scan_html(
    sessions: pd.DataFrame, shown: pd.DataFrame, totals: Mapping[str, int | None], problems: int
) -> str:
    """All text is from `shown`, which is redacted, since a notebook is saved with its outputs."""
    unpriced = int(sessions["requests_without_cost"].sum())
    figures = {
        "Sessions": _figure(len(sessions)),
        **{label: _figure(totals[name]) for name, label in _COUNTS.items()},
        "Estimated cost": cost_text(sessions["cost_usd"].sum(min_count=1)),
    }
    tiles = "".join(
        f'<div><div style="opacity:0.7">{label}</div>'
        f'<div style="font-size:18px;font-weight:600">{value}</div></div>'
        for label, value in figures.items()
    )
    notes = [
        f"The {MOST_SHOWN} costliest sessions; all are in .sessions." if len(sessions) > MOST_SHOWN else "",
        "" if len(sessions) else "No session was found.",
        f"The cost leaves out {counted(unpriced, 'request')} with no price or no usage." if unpriced else "",
        f"{counted(problems, 'problem')}: see .problems." if problems else "",
    ]
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="font-size:13px;font-variant-numeric:tabular-nums">'
        f'<div style="display:flex;flex-wrap:wrap;gap:8px 32px;margin:6px 10px 12px">{tiles}</div>'
        f"{_table(shown) if len(sessions) else ''}"
        f'<div style="opacity:0.7;margin:6px 10px">{" ".join(filter(None, notes))}</div></div>'
    )


def _table(sessions: pd.DataFrame) -> str:
    rows = [_row("th", ["Session", "Title", "Format", "Start (UTC)"], [*_COUNTS.values(), "Cost"])]
    for each in sessions.to_dict("records"):
        name, title = each["session"], "" if pd.isna(each["title"]) else each["title"]
        start = "–" if pd.isna(each["start"]) else f"{each['start']:%Y-%m-%d %H:%M}"
        texts = [_text(name, _ID_CHARS), _text(title, _TITLE_CHARS), _text(each["format"], _ID_CHARS), start]
        rows.append(_row("td", texts, [*(_figure(each[n]) for n in _COUNTS), cost_text(each["cost_usd"])]))
    head, *body = rows
    return f'<table style="margin:0"><thead>{head}</thead><tbody>{"".join(body)}</tbody></table>'


def _row(tag: str, texts: list[str], figures: list[str]) -> str:
    cells = [*(("left", text) for text in texts), *(("right", figure) for figure in figures)]
    row = "".join(f'<{tag} style="{_CELL}{side}">{content}</{tag}>' for side, content in cells)
    return f"<tr>{row}</tr>"


def _figure(count: Any) -> str:
    return "–" if pd.isna(count) else f"{count:,}"


def _text(text: str, chars: int) -> str:
    """Notebook viewers typeset math and link URLs anywhere but in code."""
    text = one_line(text)
    return f'<code style="{_PLAIN}" title="{escape(text)}">{escape(shortened(text, chars))}</code>'
