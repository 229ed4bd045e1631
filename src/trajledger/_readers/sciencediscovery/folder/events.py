"""A run event, reduced to what decides its entry."""

import re
from typing import Any

from msgspec import Struct

from ...values import at, count, fields, text
from ..entries import MOST_TURNS
from .blobs import Ref, ref_of
from .rows import Row

_TURN_START = re.compile(r"Turn \d+ started")


class Event(Struct, gc=False, kw_only=True):
    id: str
    agent: str
    session_run: str | None
    stream: str
    sequence: int | None
    created: str | None
    # Holds the event under "event".
    row: Row
    type: str
    kind: str
    label: str
    call_id: str | None
    response_id: str | None
    step_id: str | None
    has_evidence: bool
    agent_run: str | None
    execution: str | None
    turn: int | None
    recorded: str | None
    ended: str | None
    context: Ref | None
    state: Ref | None

    @property
    def time(self) -> str | None:
        return self.recorded or self.created

    def read(self) -> Any:
        return self.row.read()["event"]


def event_of(event: Any, row: Row, *, id: str, agent: str, run: str | None, **place: Any) -> Event:
    """`place` is its stream, sequence and time of writing."""
    evidence = fields(event, "evidence") if at(event, "evidence", "agentId") == agent else {}
    step = fields(event, "step")
    trace = fields(event, "trace") or fields(step, "toolTrace")
    name = _type_of(event)
    labels = (
        event.get("toolId"),
        trace.get("name"),
        trace.get("tool"),
        step.get("toolName"),
        step.get("kind"),
    )
    calls = (event.get("toolCallId"), trace.get("id"), trace.get("toolCallId"), step.get("toolCallId"))
    return Event(
        id=id,
        agent=agent,
        session_run=run,
        row=row,
        type=name,
        kind=kind_of(name, event),
        label=next((label for label in labels if isinstance(label, str)), name),
        call_id=next((call for call in calls if isinstance(call, str)), None),
        response_id=text(event, "responseId") or text(evidence, "responseId"),
        step_id=text(step, "id"),
        has_evidence=bool(event.get("evidence")),
        agent_run=text(evidence, "agentRunId"),
        execution=text(evidence, "requestExecutionId"),
        turn=turn_in(evidence),
        recorded=text(evidence, "recordedAt"),
        ended=text(evidence, "endedAt") or text(event, "finishedAt"),
        context=ref_of(evidence.get("contextRef")),
        state=ref_of(evidence.get("stateRef")),
        **place,
    )


def turn_in(value: Any) -> int | None:
    turn = count(value, "turn")
    return turn if turn is not None and turn < MOST_TURNS else None


def kind_of(name: str, event: Any) -> str:
    step_kind = at(event, "step", "kind")
    if name in ("context.captured", "model.completed"):
        return "input" if name == "context.captured" else "output"
    if "thinking" in name or "thinking" in (at(event, "kind"), step_kind):
        return "thinking"
    if "mcp" in name:
        return "mcp"
    if "tool" in name or step_kind == "tool":
        call = at(event, "trace") or at(event, "call") or at(event, "step", "toolTrace")
        return "mcp" if at(call, "mcp") or (text(call, "name") or "").startswith("mcp") else "tool"
    if "assistant" in name or name in ("model_delta", "text_delta") or step_kind == "assistant":
        return "output"
    return "state" if "state" in name or "plan" in name or "phase" in name else "lifecycle"


def _type_of(event: Any) -> str:
    name, step = text(event, "type") or "unknown", fields(event, "step")
    if name == "agent.record":
        return text(event, "name") or name
    if name == "subagent.step" and step.get("kind") == "tool":
        return "tool.started" if step.get("status") == "running" else "tool.completed"
    if step.get("kind") == "system" and _TURN_START.fullmatch(text(step, "content") or ""):
        return "turn_start"
    return name
