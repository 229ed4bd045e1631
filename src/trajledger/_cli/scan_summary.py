"""The `summary` command's content for many sessions."""

from typing import Any

from .._analysis.words import shortened
from .._model.text import one_line
from .._redact import redact
from .._scan.display import by_cost, cost_text
from .._scan.scan import Scan
from .summary import MOST_LISTED, cost_figures, figure, figure_lines, problem_lines, rows_of, some, time_span

_WIDTHS = {"requests": 8, "input_tokens": 14, "output_tokens": 14}
_TITLE_CHARS = 60


def scan_summary_of(scan: Scan, lists_all: bool) -> dict[str, Any]:
    """Each title that is shown costs a search of its session, so the others are left out."""
    sessions, shown = by_cost(scan.sessions), scan._shareable(None if lists_all else MOST_LISTED)
    rows = rows_of(shown) + rows_of(sessions.iloc[len(shown) :].assign(title=None))
    costs = cost_figures(sessions["cost_usd"], sessions["requests_without_cost"])
    return {"totals": scan.totals(), **costs, "sessions": rows, "problems": rows_of(redact(scan.problems))}


def scan_summary_text(summary: dict[str, Any]) -> str:
    sessions = summary["sessions"]
    lines = figure_lines({"sessions": len(sessions), "time": time_span(sessions)}, summary)
    if sessions:
        heads = " ".join(name.replace("_", " ").rjust(width) for name, width in _WIDTHS.items())
        lines += ["", f"{'cost':>10} {heads}  session", *some(list(map(_session_line, sessions)))]
    return "\n".join([*lines, *problem_lines(summary["problems"])])


def _session_line(row: dict[str, Any]) -> str:
    figures = " ".join(("–" if row[n] is None else figure(row[n])).rjust(w) for n, w in _WIDTHS.items())
    name, title = (shortened(one_line(row[n] or ""), _TITLE_CHARS) for n in ("session", "title"))
    return f"{cost_text(row['cost_usd']):>10} {figures}  {name}  {title}".rstrip()
