"""A scan at a glance, as a notebook's output."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from html import escape
from typing import Any

import pandas as pd

from .._analysis.bounds import Row, cost_text, output_text, summed_bounds
from .._analysis.run_sums import SUM_WORDS
from .._analysis.words import counted, say, shortened
from .._export.wording import bound_html
from .._model.text import one_line
from .sessions import totals_of

MOST_SHOWN = 10
_TITLE_CHARS, _ID_CHARS = 48, 16
_COUNTS = {
    "requests": "Requests",
    "input_tokens": "Input tokens",
    "output_tokens": "Output tokens",
    "tool_calls": "Tool calls",
}
_CELL = "padding:4px 10px;vertical-align:baseline;white-space:nowrap;text-align:"
# The title gives way, so that the cost stays in sight.
_TITLE = "left;width:100%;min-width:8em;max-width:0;overflow:hidden;text-overflow:ellipsis"
_TABLE = "margin:0;width:100%;max-width:1250px;table-layout:auto"
_PLAIN = "font:inherit;color:inherit;background:none;padding:0;white-space:nowrap"


def sums_of(sessions: pd.DataFrame, totals: Mapping[str, int | None]) -> dict[str, Any]:
    """What `totals` lacks: the cost, and the estimates."""
    cost = sessions["cost_usd"].sum(min_count=1)
    # A session with no price at all is no lower bound itself, but makes one of the sum.
    is_unpriced = sessions["cost_usd"].isna() & sessions[["input_tokens", "output_tokens"]].notna().any(
        axis=1
    )
    costs = sessions.assign(cost_is_lower_bound=sessions["cost_is_lower_bound"] | is_unpriced)
    return {
        "cost_usd": float(cost) if pd.notna(cost) else None,
        "requests_without_cost": int(sessions["requests_without_cost"].sum()),
        **summed_bounds(sessions, costs, totals["output_tokens"]),
    }


def sums_text(tokens_from: Iterable[str]) -> str:
    """How many sessions have tokens that are not their requests'."""
    found = Counter(tokens_from)
    return say(", ").join(
        say("{} in {}", say(words), counted(found[kind], "session"))
        for kind, words in SUM_WORDS.items()
        if found[kind]
    )


def by_cost(sessions: pd.DataFrame) -> pd.DataFrame:
    return sessions.sort_values(["cost_usd", "input_tokens"], ascending=False)


def scan_html(sessions: pd.DataFrame, shown: pd.DataFrame, scanned: int, problems: int) -> str:
    """All text is from `shown`, which is redacted, since a notebook is saved with its outputs."""
    totals = totals_of(sessions[list(_COUNTS)])
    sums = {**totals, **sums_of(sessions, totals)}
    unpriced, labels = sums["requests_without_cost"], ["Sessions", *_COUNTS.values(), "Estimated cost"]
    figures = dict(zip(labels, [_figure(len(sessions)), *_figures(sums)], strict=True))
    tiles = "".join(
        f'<div><div style="opacity:0.7">{say(label)}</div>'
        f'<div style="font-size:18px;font-weight:600">{value}</div></div>'
        for label, value in figures.items()
    )
    notes: list[Any] = [
        len(sessions) > MOST_SHOWN and say("The {} costliest sessions; all are in .sessions.", MOST_SHOWN),
        len(sessions) < scanned and say("The filters leave {:,} of {:,} sessions.", len(sessions), scanned),
        not scanned and say("No session was found. Pass tl.scan() the folder that holds your logs."),
        unpriced and say("The cost leaves out {} with no price or no usage.", counted(unpriced, "request")),
        sums["output_is_lower_bound"] and say("≥ marks a lower bound: some logs lack final output counts."),
        (summed := sums_text(sessions["tokens_from"])) and say("Tokens are {}.", summed),
        problems and say("{}: see .problems.", counted(problems, "problem")),
    ]
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="font-size:13px;font-variant-numeric:tabular-nums">'
        f'<div style="display:flex;flex-wrap:wrap;gap:8px 32px;margin:6px 10px 12px">{tiles}</div>'
        f"{_table(shown) if len(sessions) else ''}"
        f'<div style="opacity:0.7;margin:6px 10px">{" ".join(filter(None, notes))}</div></div>'
    )


def _table(sessions: pd.DataFrame) -> str:
    names = "Session", "Title", "Format", "Start (UTC)"
    rows = [_row("th", list(map(say, names)), list(map(say, [*_COUNTS.values(), "Cost"])))]
    for each in sessions.to_dict("records"):
        name, title = each["session"], "" if pd.isna(each["title"]) else each["title"]
        start = "–" if pd.isna(each["start"]) else f"{each['start']:%Y-%m-%d %H:%M}"
        texts = [_text(name, _ID_CHARS), _text(title, _TITLE_CHARS), _text(each["format"], _ID_CHARS), start]
        rows.append(_row("td", texts, _figures(each)))
    head, *body = rows
    return f'<table style="{_TABLE}"><thead>{head}</thead><tbody>{"".join(body)}</tbody></table>'


def _row(tag: str, texts: list[str], figures: list[str]) -> str:
    sides = ["left", _TITLE, "left", "left", *["right"] * len(figures)]
    cells = zip(sides, [*texts, *figures], strict=True)
    row = "".join(f'<{tag} style="{_CELL}{side}">{content}</{tag}>' for side, content in cells)
    return f"<tr>{row}</tr>"


def _figures(row: Row) -> list[str]:
    counts = (_bound(output_text, row) if name == "output_tokens" else _figure(row[name]) for name in _COUNTS)
    return [*counts, _bound(cost_text, row)]


def _bound(text: Callable[..., str], row: Row) -> str:
    return bound_html(text(row, brief=True), text(row))


def _figure(count: Any) -> str:
    return "–" if pd.isna(count) else f"{count:,}"


def _text(text: str, chars: int) -> str:
    """Notebook viewers typeset math and link URLs anywhere but in code."""
    text = one_line(text)
    return f'<code style="{_PLAIN}" title="{escape(text)}">{escape(shortened(text, chars))}</code>'
