"""The `summary` command's content for many sessions."""

from typing import Any

from .._analysis.bounds import cost_text, output_text
from .._analysis.words import shortened
from .._export.prose import without_markdown
from .._model.text import one_line
from .._redact import redact
from .._scan.display import by_cost, sums_of, sums_text
from .._scan.evaluation import without_text
from .._scan.scan import Scan
from .summary import MOST_LISTED, aligned, figure, figure_lines, problem_lines, rows_of, time_span

_HEADS = {"cost": 10, "requests": 8, "input tokens": 14, "output tokens": 14}
_TITLE_CHARS = 60


def scan_summary_of(scan: Scan, lists_all: bool) -> dict[str, Any]:
    """Each title that is shown costs a search of its session, so the others are left out."""
    sessions, shown = by_cost(scan.sessions), scan._shareable(None if lists_all else MOST_LISTED)
    rows = rows_of(shown) + rows_of(without_text(sessions.iloc[len(shown) :]))
    totals = scan.totals()
    return {
        "totals": totals,
        **sums_of(sessions, totals),
        "sessions": rows,
        "problems": rows_of(redact(scan.problems)),
    }


def scan_summary_text(summary: dict[str, Any]) -> str:
    sessions = summary["sessions"]
    sums = {"run_sums": sums_text(each["tokens_from"] for each in sessions)}
    lines = figure_lines({"sessions": len(sessions), "time": time_span(sessions)}, summary | sums)
    if sessions:
        lines += aligned(_HEADS, "session", list(map(_session_cells, sessions)))
    return "\n".join([*lines, *problem_lines(summary["problems"])])


def _session_cells(row: dict[str, Any]) -> list[str]:
    counts = ("–" if row[name] is None else figure(row[name]) for name in ("requests", "input_tokens"))
    texts = row["session"], without_markdown(row["title"] or "")
    name, title = (shortened(one_line(text), _TITLE_CHARS) for text in texts)
    return [cost_text(row, brief=True), *counts, output_text(row, brief=True), f"{name}  {title}".rstrip()]
