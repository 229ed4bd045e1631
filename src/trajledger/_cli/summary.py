"""The `summary` command's content."""

import json
from collections.abc import Sequence
from typing import Any

import pandas as pd
from msgspec.structs import asdict

from .._analysis.analysis import analysis_of
from .._analysis.reported import HigherTotals, higher_text, higher_totals
from .._analysis.words import counted, dollars, duration
from .._export.session_redactor import redactor_for
from .._model import columns
from .._model.entities import Problem
from .._model.text import one_line, preview
from .._scan.display import cost_text
from .._store.frames import frame_of
from .._store.tables import Tables

MOST_LISTED, _MOST_FINDINGS = 20, 5


def summary_of(tables: Tables, unread: Sequence[Problem]) -> dict[str, Any]:
    redactor, snapshot = redactor_for(tables.snapshot, True), tables.snapshot
    analysis = analysis_of(tables)
    costs = analysis.costs_frame()["cost_usd"]
    texts = {
        "session": snapshot.log.id,
        "title": snapshot.title,
        "agents": rows_of(tables.agents),
        "findings": rows_of(analysis.findings_frame()),
        "problems": rows_of(tables.problems) + rows_of(frame_of(columns.PROBLEMS, unread)),
    }
    figures: dict[str, Any] = {"totals": tables.totals, **cost_figures(costs, costs.isna())}
    higher = higher_totals(snapshot.reported, snapshot.usage, figures["cost_usd"])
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


def cost_figures(costs: "pd.Series[float]", unpriced: "pd.Series[Any]") -> dict[str, Any]:
    cost = float(costs.sum()) if costs.notna().any() else None
    return {"cost_usd": cost, "requests_without_cost": int(unpriced.sum())}


def summary_text(summary: dict[str, Any]) -> str:
    agents, findings = summary["agents"], summary["findings"]
    facts = {
        "session": preview(summary["session"]),
        "time": time_span(agents),
        "complete": "yes" if summary["complete"] else "no, the log is cut short",
    }
    lines = [preview(summary["title"]), "", *figure_lines(facts, summary)]
    if findings:
        lines += ["", f"{'cost':>9} {'time':>11}  findings, worst first"]
        lines += some([_finding_line(finding) for finding in findings], _MOST_FINDINGS)
    if len(agents) > 1:
        lines += ["", f"{'requests':>8} {'calls':>7} {'input tokens':>14} {'output tokens':>14}  agent"]
        lines += some([_agent_line(agent) for agent in agents])
    return "\n".join([*lines, *problem_lines(summary["problems"])])


def time_span(rows: list[dict[str, Any]]) -> str | None:
    times = [time for row in rows for time in (row["start"], row["end"]) if time]
    return f"{min(times)} to {max(times)}" if times else None


def figure_lines(facts: dict[str, Any], summary: dict[str, Any]) -> list[str]:
    cost, unpriced = summary["cost_usd"], summary["requests_without_cost"]
    lacks = f", without {counted(unpriced, 'request')} with no price or no usage" if unpriced else ""
    estimate = "unknown" if cost is None else dollars(cost) + lacks
    figures = {**facts, **summary["totals"]}
    if calls := summary.get("subtool_calls"):
        figures["sub-tool errors"] = f"{summary['subtool_errors']:,} of {counted(calls, 'call')}"
    figures["estimated cost"] = estimate
    if higher := summary.get("reported_higher"):
        figures["the log's own total"] = f"{higher_text(HigherTotals(**higher))}: more than its requests show"
    figures["problems"] = len(summary["problems"])
    return [f"{name.replace('_', ' '):<24}{figure(value)}" for name, value in figures.items()]


def problem_lines(problems: list[dict[str, Any]]) -> list[str]:
    return ["", *some([_problem_line(problem) for problem in problems])] if problems else []


def _finding_line(finding: dict[str, Any]) -> str:
    time = "–" if finding["time_ms"] is None else duration(finding["time_ms"])
    return f"{cost_text(finding['cost_usd']):>9} {time:>11}  {preview(finding['title'])}"


def _agent_line(agent: dict[str, Any]) -> str:
    widths = {"requests": 8, "tool_calls": 7, "input_tokens": 14, "output_tokens": 14}
    figures = " ".join(figure(agent[name]).rjust(width) for name, width in widths.items())
    label = f" ({agent['label']})" if agent["parent"] and agent["label"] else ""
    return f"{figures}  {preview(agent['agent'] + label)}"


def _problem_line(problem: dict[str, Any]) -> str:
    line = "" if problem["position"] is None else f":{problem['position']}"
    file, cause = problem["file"], problem["cause"]
    return one_line(cause if cause.startswith(file) else f"{file}{line}: {cause}")


def figure(value: Any) -> str:
    return "not recorded" if value is None else f"{value:,}" if isinstance(value, int) else str(value)


def some(lines: list[str], most: int = MOST_LISTED) -> list[str]:
    more = len(lines) - most
    return [*lines[:most], f"and {more:,} more; --json lists all"] if more > 0 else lines
