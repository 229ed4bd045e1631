"""A scan at a glance, as a notebook's output."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from html import escape
from typing import Any

import pandas as pd

from .._analysis.bounds import Row, cost_text, output_text, summed_bounds
from .._analysis.run_sums import SUM_WORDS
from .._analysis.words import counted, say, shortened
from .._export.prose import without_markdown
from .._export.wording import bound_html
from .._model.text import one_line
from .fingerprints import is_row
from .sessions import totals_of

MOST_SHOWN = 10
_CHARS, _ID_CHARS = {"title": 48, "task": 32}, 16
_COUNTS = {
    "requests": "Requests",
    "input_tokens": "Input tokens",
    "output_tokens": "Output tokens",
    "tool_calls": "Tool calls",
}
_TEXTS = {"session": "Session", "task": "Task", "title": "Title", "format": "Format", "start": "Start (UTC)"}
_FIGURES = _COUNTS | {"cost_usd": "Cost", "score": "Score"}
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
    return sessions.sort_values(["cost_usd", "input_tokens"], ascending=False, kind="stable")


def scan_html(
    sessions: pd.DataFrame, shown: pd.DataFrame, scanned: int, problems: int, *, in_python: bool = True
) -> str:
    """All text is from `shown`, which is redacted, since a notebook is saved with its outputs."""
    totals = totals_of(sessions[list(_COUNTS)])
    sums = {**totals, **sums_of(sessions, totals)}
    names, labels = _columns(sessions), _COUNTS | {"cost_usd": "Estimated cost"}
    if not in_python and sessions["format"].nunique() == 1:
        # A report is narrower than a notebook, and its titles need the room.
        names = [name for name in names if name != "format"]
    unpriced = "cost_usd" in names and sums["requests_without_cost"]
    figures = {"Sessions": f"{len(sessions):,}", **_scores(sessions)}
    figures |= {label: _cell(name, sums) for name, label in labels.items() if name in names}
    which = "The {} costliest sessions" if "cost_usd" in names else "The first {} sessions"
    tiles = "".join(
        f'<div><div style="opacity:0.7">{say(label)}</div>'
        f'<div style="font-size:18px;font-weight:600">{value}</div></div>'
        for label, value in figures.items()
    )
    rest = "; all are in .sessions." if in_python else "."
    damage = "{}: see .problems." if in_python else "Reading the logs met {}."
    notes: list[Any] = [
        len(sessions) > MOST_SHOWN and say(which + rest, MOST_SHOWN),
        len(sessions) < scanned and say("The filters leave {:,} of {:,} sessions.", len(sessions), scanned),
        not scanned and say("No session was found. Pass tl.scan() the folder that holds your logs."),
        unpriced and say("The cost leaves out {} with no price or no usage.", counted(unpriced, "request")),
        sums["output_is_lower_bound"] and say("≥ marks a lower bound: some logs lack final output counts."),
        (summed := sums_text(sessions["tokens_from"])) and say("Tokens are {}.", summed),
        problems and say(damage, counted(problems, "problem")),
    ]
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="font-size:13px;font-variant-numeric:tabular-nums">'
        f'<div style="display:flex;flex-wrap:wrap;gap:8px 32px;margin:6px 10px 12px">{tiles}</div>'
        f"{_table(shown, names) if len(sessions) else ''}"
        f'<div style="opacity:0.7;margin:6px 10px">{" ".join(filter(None, notes))}</div></div>'
    )


def _columns(sessions: pd.DataFrame) -> list[str]:
    """Those that any session has data for."""
    known = {"title", *(name for name in _TEXTS | _FIGURES if sessions[name].notna().any())}
    # With tokens, a missing cost is news. An evaluation needs the room for its tasks and scores.
    known |= {"cost_usd"} if "input_tokens" in known else set()
    known -= {"format", "start"} if "task" in known else set()
    return [name for name in _TEXTS | _FIGURES if name in known]


def _scores(sessions: pd.DataFrame) -> dict[str, str]:
    passed, scores = sessions["passed"].dropna(), sessions["score"].dropna()
    if len(passed):
        return {"Passed": say("{:,} of {:,}", int(passed.sum()), len(passed))}
    return {"Mean score": f"{scores.mean():.3g}"} if len(scores) else {}


def _table(sessions: pd.DataFrame, names: list[str]) -> str:
    def row(tag: str, cells: Iterable[str]) -> str:
        sides = (_TITLE if name == "title" else "left" if name in _TEXTS else "right" for name in names)
        pairs = zip(names, sides, cells, strict=True)
        own = (
            f'<{tag} data-column="{name}" style="{_CELL}{side}">{cell}</{tag}>' for name, side, cell in pairs
        )
        return f"<tr>{''.join(own)}</tr>"

    head = row("th", (say((_TEXTS | _FIGURES)[name]) for name in names))
    body = "".join(row("td", (_cell(name, each) for name in names)) for each in sessions.to_dict("records"))
    return f'<table style="{_TABLE}"><thead>{head}</thead><tbody>{body}</tbody></table>'


def _cell(name: str, row: Row) -> str:
    if name in ("output_tokens", "cost_usd"):
        return _bound(cost_text if name == "cost_usd" else output_text, row)
    if pd.isna(value := row[name]):
        return _text("", 0) if name == "title" else "–"
    if name == "title":
        value = without_markdown(value)
    if name == "start":
        return f"{value:%Y-%m-%d %H:%M}"
    if name == "score":
        return f"{'' if pd.isna(row['passed']) else '✓ ' if row['passed'] else '✕ '}{value:g}"
    if name == "session" and is_row(value):
        # A row is known by its end.
        return _text(value, _ID_CHARS, value if len(value) <= _ID_CHARS else f"…{value[1 - _ID_CHARS :]}")
    return _text(value, _CHARS.get(name, _ID_CHARS)) if name in _TEXTS else f"{value:,}"


def _bound(text: Callable[..., str], row: Row) -> str:
    return bound_html(text(row, brief=True), text(row))


def _text(text: str, chars: int, short: str | None = None) -> str:
    """Notebook viewers typeset math and link URLs anywhere but in code."""
    text = one_line(text)
    return f'<code style="{_PLAIN}" title="{escape(text)}">{escape(short or shortened(text, chars))}</code>'
