"""The commands over many sessions: `scan`, `search` and `cache`."""

import json
from argparse import Namespace
from typing import Any

import pandas as pd

from .._analysis.bounds import cost_text, output_text
from .._analysis.words import counted
from .._errors import TrajledgerError
from .._export.redaction import Redactor
from .._model.text import one_line
from .._redact import redact
from .._scan.display import sums_of
from .._scan.over_time import short_paths
from .._scan.scan import Scan, scan
from .._scan.shareable import masked_groups
from .._scan.spending import checked_groups
from .._store.cache.database import cache_for
from .._store.full_text import Query
from .._view.options import zone_named
from .arguments import GROUPS
from .summary import figure, rows_of

_HEADS = ("cost", "sessions", "requests", "input tokens", "output tokens")
_FLAGS = {column: flag for flag, column in GROUPS.items()}
_PERIODS = {"day": "%Y-%m-%d", "week": "%Y-%m-%d", "month": "%Y-%m"}
# Up to each of a UUID's first dashes.
_ID_LENGTHS = (8, 13, 18)


def spending(args: Namespace) -> tuple[str, Scan]:
    # Before the logs are read, which can take long.
    by, _ = checked_groups(args.by or "day"), zone_named(args.tz)
    runs = _scanned(args)
    table = runs.cost_by(by, tz=args.tz)
    days = {name: table[name].dt.strftime(_PERIODS[name]) for name in by if name in _PERIODS}
    table = masked_groups(runs._visits, table.assign(**days), by)
    if args.format != "table":
        return _as_data(table, args.format), runs
    if table.empty:
        return "No requests.", runs
    if "cwd" in by:
        table["cwd"] = table["cwd"].map(short_paths(table["cwd"].unique()))
    totals = runs.totals()
    whole = totals | sums_of(runs.sessions, totals) | {"sessions": runs.requests["session"].nunique()}
    cells = [
        [*(f"{name} ({args.tz})" if name in _PERIODS else _FLAGS[name] for name in by), *_HEADS],
        *([*(one_line(row[name] or "–") for name in by), *_figures(row)] for row in rows_of(table)),
        ["total", *[""] * (len(by) - 1), *_figures(whole)],
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    sides = [str.ljust] * len(by) + [str.rjust] * len(_HEADS)
    lines = [
        "  ".join(side(cell, width) for side, cell, width in zip(sides, row, widths, strict=True))
        for row in cells
    ]
    notes = []
    if whole["output_is_lower_bound"]:
        notes.append(
            f"≥ marks a lower bound: some logs lack final output counts. In all: {cost_text(whole)}."
        )
    if unpriced := whole["requests_without_cost"]:
        notes.append(f"The cost leaves out {counted(unpriced, 'request')} with no price or no usage.")
    return "\n".join([*lines, "", *notes]).rstrip("\n"), runs


def hits(args: Namespace) -> tuple[str, Scan]:
    Query(args.pattern, args.regex, args.case)
    runs = _scanned(args)
    found = runs.search(args.pattern, regex=args.regex, case=args.case)
    table = found if args.no_redact else redact(found)
    if args.format != "table":
        return _as_data(table, args.format), runs
    length = _id_length(runs.sessions["session"])
    lines = [
        f"{one_line(row['session'].removeprefix('session-')[:length])}  {(row['start'] or '–')[:19]:19}  "
        f"{one_line(row['name'] or row['kind'])}: {one_line(row['snippet'])}"
        for row in rows_of(table)
    ]
    count = f"{counted(len(table), 'record')} in {counted(table['session'].nunique(), 'session')}"
    return "\n".join([*lines, count]), runs


def cache(args: Namespace) -> str:
    kept = cache_for(True)
    assert kept
    if args.clear:
        kept.clear()
    size = f"{kept.path.stat().st_size / 1e6:,.1f} MB" if kept.path.is_file() else "empty"
    return one_line(f"{kept.folder}: {size}")


def _scanned(args: Namespace) -> Scan:
    runs = scan(args.logs[0] if len(args.logs) == 1 else args.logs or None, cache=not args.no_cache)
    if runs.sessions.empty and len(causes := runs.problems["cause"]):
        first = Redactor().text(causes[0])
        raise TrajledgerError(f"No session could be read ({counted(len(causes), 'problem')}): {first}")
    return runs


def _figures(row: dict[str, Any]) -> list[str]:
    """Without their estimates, so that the digits line up."""
    counts = ("–" if row[n] is None else figure(row[n]) for n in ("sessions", "requests", "input_tokens"))
    cells = cost_text(row, brief=True), *counts, output_text(row, brief=True)
    return [cell.partition(" (")[0] for cell in cells]


def _id_length(sessions: "pd.Series[str]") -> int | None:
    """So much of each tells it from the others, and `--session` takes it. None for all of it."""
    names = sessions.str.removeprefix("session-")
    return next((length for length in _ID_LENGTHS if names.str[:length].is_unique), None)


def _as_data(table: pd.DataFrame, kind: str) -> str:
    if kind == "json":
        return json.dumps(rows_of(table), indent=2)
    texts = {
        name: table[name].map(_cell, "ignore") for name in table.columns if table[name].dtype.kind == "O"
    }
    rows = table.assign(**texts).round(10)
    return rows.to_csv(index=False, lineterminator="\n").removesuffix("\n")


def _cell(text: str) -> str:
    """A spreadsheet would run it as a formula."""
    plain = one_line(text)
    return f"'{plain}" if plain.startswith(("=", "+", "-", "@")) else plain
