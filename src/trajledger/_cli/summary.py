"""The `summary` command's content."""

import json
from collections.abc import Sequence
from typing import Any

import pandas as pd
from msgspec.structs import asdict

from .._analysis.analysis import analysis_of
from .._analysis.bounds import bounds_of, cost_text, output_text
from .._analysis.findings.advice import saving_text
from .._analysis.reported import HigherTotals, higher_text, higher_totals
from .._analysis.run_sums import SUM_WORDS
from .._analysis.words import bounded_count, counted, duration
from .._export.prose import without_markdown
from .._export.session_redactor import redactor_for
from .._model import columns
from .._model.entities import Problem
from .._model.text import one_line, preview
from .._store.frames import frame_of
from .._store.tables import Tables

MOST_LISTED, _MOST_FINDINGS = 20, 5
_AGENT_HEADS = {"requests": 8, "calls": 7, "input tokens": 14, "output tokens": 14}


def summary_of(tables: Tables, unread: Sequence[Problem]) -> dict[str, Any]:
    redactor, snapshot = redactor_for(tables.snapshot, True), tables.snapshot
    analysis = analysis_of(tables)
    costs = analysis.spending.costs["cost_usd"]
    texts = {
        "session": snapshot.log.id,
        "title": snapshot.title,
        "agents": rows_of(tables.agents),
        "findings": rows_of(analysis.findings_frame()),
        "problems": rows_of(tables.problems) + rows_of(frame_of(columns.PROBLEMS, unread)),
    }
    figures: dict[str, Any] = {
        "totals": tables.totals,
        "cost_usd": float(costs.sum()) if costs.notna().any() else None,
        "requests_without_cost": int(analysis.spending.lacks_cost.sum()),
        "tokens_from": snapshot.sum_kind or "requests",
        **bounds_of(analysis),
    }
    higher = higher_totals(snapshot.reported, snapshot.total_usage, figures["cost_usd"])
    subtools = [call.status == "error" for call in tables.call_rows if call.kind == "subtool"]
    return {
        **redactor.value(texts),
        "complete": not snapshot.cut_short,
        **figures,
        "subtool_calls": len(subtools),
        "subtool_errors": sum(subtools),
        "reported": tables.reported,
        "reported_higher": higher and asdict(higher),
    }


def rows_of(table: pd.DataFrame) -> Any:
    return json.loads(table.to_json(orient="records", date_format="iso"))


def summary_text(summary: dict[str, Any]) -> str:
    agents, findings = summary["agents"], summary["findings"]
    facts = {
        "session": preview(summary["session"]),
        "time": time_span(agents),
        "complete": "yes" if summary["complete"] else "no, the log is cut short",
    }
    lines = [without_markdown(preview(summary["title"])), "", *figure_lines(facts, summary)]
    if findings:
        cells = list(map(_finding_cells, findings))
        lines += aligned({"cost": 9, "time": 11}, "findings, worst first", cells, _MOST_FINDINGS)
    if len(agents) > 1:
        lines += aligned(_AGENT_HEADS, "agent", list(map(_agent_cells, agents)))
    return "\n".join([*lines, *problem_lines(summary["problems"])])


def time_span(rows: list[dict[str, Any]]) -> str | None:
    times = [time for row in rows for time in (row["start"], row["end"]) if time]
    return f"{min(times)} to {max(times)}" if times else None


def figure_lines(facts: dict[str, Any], summary: dict[str, Any]) -> list[str]:
    cost, unpriced = summary["cost_usd"], summary["requests_without_cost"]
    lacks = f", without {counted(unpriced, 'request')} with no price or no usage" if unpriced else ""
    estimate = "unknown" if cost is None else cost_text(summary) + lacks
    figures = {**facts, **summary["totals"]}
    if summary["output_is_lower_bound"]:
        figures["output_tokens"] = output_text(summary | figures)
        if (reasoning := figures["reasoning_tokens"]) is not None:
            figures["reasoning_tokens"] = bounded_count(reasoning, reasoning)
    if words := summary.get("run_sums") or SUM_WORDS.get(summary.get("tokens_from", "")):
        figures["tokens from"] = words
    if calls := summary.get("subtool_calls"):
        figures["sub-tool errors"] = f"{summary['subtool_errors']:,} of {counted(calls, 'call')}"
    figures["estimated cost"] = estimate
    if higher := summary.get("reported_higher"):
        figures["the log's own total"] = f"{higher_text(HigherTotals(**higher))}: more than its requests show"
    figures["problems"] = len(summary["problems"])
    return [f"{name.replace('_', ' '):<24}{figure(value)}" for name, value in figures.items()]


def problem_lines(problems: list[dict[str, Any]]) -> list[str]:
    return ["", *some([_problem_line(problem) for problem in problems])] if problems else []


def aligned(heads: dict[str, int], last: str, rows: list[list[str]], most: int = MOST_LISTED) -> list[str]:
    """Figures under `heads`, which have their least widths, and then a text under `last`."""
    widths = [
        max(least, *(len(row[at]) + 1 for row in rows[:most])) for at, least in enumerate(heads.values())
    ]
    head, *lines = (f"{' '.join(map(str.rjust, row, widths))}  {row[-1]}" for row in [[*heads, last], *rows])
    return ["", head, *some(lines, most)]


def _finding_cells(finding: dict[str, Any]) -> list[str]:
    time = "–" if finding["time_ms"] is None else duration(finding["time_ms"])
    # There is no estimate of what a finding's requests wrote.
    figures = finding | {"cost_usd_estimate": finding["cost_usd"]}
    sign = "at least " * finding["cost_is_lower_bound"]
    advice = finding["advice"] + saving_text(finding["saving_ms"], finding["saving_usd"], "", sign)
    return [cost_text(figures, brief=True), time, f"{preview(finding['title'])}\n{'':25}{advice}"]


def _agent_cells(agent: dict[str, Any]) -> list[str]:
    counts = (figure(agent[name]) for name in ("requests", "tool_calls", "input_tokens"))
    label = f" ({agent['label']})" if agent["parent"] and agent["label"] else ""
    return [*counts, output_text(agent, brief=True, unknown=figure(None)), preview(agent["agent"] + label)]


def _problem_line(problem: dict[str, Any]) -> str:
    line = "" if problem["position"] is None else f":{problem['position']}"
    file, cause = problem["file"], problem["cause"]
    return one_line(cause if cause.startswith(file) else f"{file}{line}: {cause}")


def figure(value: Any) -> str:
    return "not recorded" if value is None else f"{value:,}" if isinstance(value, int) else str(value)


def some(lines: list[str], most: int = MOST_LISTED) -> list[str]:
    more = len(lines) - most
    return [*lines[:most], f"and {more:,} more; --json lists all"] if more > 0 else lines
