"""The `summary` command's content."""

import json
from typing import Any

from .._export.session_redactor import redactor_for
from .._model.text import one_line, preview
from .._store.tables import Tables

_MOST_LISTED = 20


def summary_of(tables: Tables) -> dict[str, Any]:
    redactor, snapshot = redactor_for(tables.snapshot, True), tables.snapshot

    def rows(table: str) -> Any:
        return json.loads(getattr(tables, table).to_json(orient="records", date_format="iso"))

    texts = {
        "session": snapshot.log.id,
        "title": snapshot.title,
        "agents": rows("agents"),
        "problems": rows("problems"),
    }
    return {**redactor.value(texts), "complete": not snapshot.cut_short, "totals": tables.totals}


def summary_text(summary: dict[str, Any]) -> str:
    agents, problems = summary["agents"], summary["problems"]
    times = [time for agent in agents for time in (agent["start"], agent["end"]) if time]
    facts = {
        "session": preview(summary["session"]),
        "time": f"{min(times)} to {max(times)}" if times else None,
        "complete": "yes" if summary["complete"] else "no, the log is cut short",
        **summary["totals"],
        "problems": len(problems),
    }
    lines = [
        preview(summary["title"]),
        "",
        *(f"{k.replace('_', ' '):<24}{_figure(v)}" for k, v in facts.items()),
    ]
    if len(agents) > 1:
        lines += ["", f"{'requests':>8} {'calls':>7} {'input tokens':>14} {'output tokens':>14}  agent"]
        lines += _some([_agent_line(agent) for agent in agents])
    if problems:
        lines += ["", *_some([_problem_line(problem) for problem in problems])]
    return "\n".join(lines)


def _agent_line(agent: dict[str, Any]) -> str:
    widths = {"requests": 8, "tool_calls": 7, "input_tokens": 14, "output_tokens": 14}
    figures = " ".join(_figure(agent[name]).rjust(width) for name, width in widths.items())
    label = f" ({agent['label']})" if agent["parent"] and agent["label"] else ""
    return f"{figures}  {preview(agent['agent'] + label)}"


def _problem_line(problem: dict[str, Any]) -> str:
    line = "" if problem["position"] is None else f":{problem['position']}"
    return one_line(f"{problem['file']}{line}: {problem['cause']}")


def _figure(value: Any) -> str:
    return "not recorded" if value is None else f"{value:,}" if isinstance(value, int) else str(value)


def _some(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST_LISTED
    return [*lines[:_MOST_LISTED], f"and {more:,} more; --json lists all"] if more > 0 else lines
