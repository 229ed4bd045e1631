"""Run events become entries."""

import re
from collections.abc import Collection, Hashable
from functools import partial
from itertools import groupby
from typing import Any

from msgspec import Struct

from ...._model.json_text import parse_json
from ...values import Json, at, count, fields, text
from ..entries import Entry, turn_in
from ..trajectory import Lost, value_in
from .blobs import Blobs, Ref, ref_of
from .projection import Load, Projection, kind_of

_TURN_START = re.compile(r"Turn \d+ started")
_FOLDED = ("assistant.delta", "assistant.thinking.delta", "tool.output")
# What a journal has no copy of.
_NOT_JOURNALED = (
    "tool.output",
    "mcp.",
    "artifact.",
    "workspace.",
    "permission.",
    "run.failed",
    "run.cancelled",
)


class Event(Struct, gc=False, kw_only=True):
    # It lacks what other events tell: its context, and perhaps its end.
    entry: Entry
    type: str
    session_run: str | None
    agent_run: str | None
    created: str | None
    # Gives the event under "event".
    row: Load
    call_id: str | None
    response_id: str | None
    step_id: str | None
    has_evidence: bool
    context: Ref | None
    state: Ref | None
    # What it gains from a segment's event that it stands for.
    linked_context: str | None = None
    arguments: Load | None = None

    def read(self) -> Any:
        return self.row()["event"]


def event_of(event: Json, row: Load, entry: Entry, session_run: str | None, created: str | None) -> Event:
    """`entry` has its id, its agent and its place in a stream, and gets the rest from the event."""
    evidence = fields(event, "evidence") if at(event, "evidence", "agentId") == entry.agent_id else {}
    step, name, agent_run = fields(event, "step"), _type_of(event), text(evidence, "agentRunId")
    trace = fields(event, "trace") or fields(step, "toolTrace")
    labels = event.get("toolId"), trace.get("name"), trace.get("tool"), step.get("toolName"), step.get("kind")
    calls = event.get("toolCallId"), trace.get("id"), trace.get("toolCallId"), step.get("toolCallId")
    entry.kind, entry.event_type = kind_of(name, event), name
    entry.label = next((label for label in labels if isinstance(label, str)), name)
    entry.timestamp = text(evidence, "recordedAt") or created
    entry.end_time = text(evidence, "endedAt") or text(event, "finishedAt")
    entry.run_id, entry.turn = agent_run or session_run, turn_in(evidence)
    entry.request_execution_id = text(evidence, "requestExecutionId")
    return Event(
        entry=entry,
        type=name,
        session_run=session_run,
        agent_run=agent_run,
        created=created,
        row=row,
        call_id=next((call for call in calls if isinstance(call, str)), None),
        response_id=text(event, "responseId") or text(evidence, "responseId"),
        step_id=text(step, "id"),
        has_evidence=bool(event.get("evidence")),
        context=ref_of(evidence.get("contextRef")),
        state=ref_of(evidence.get("stateRef")),
    )


def add_events(projection: Projection, events: list[Event], journaled: Collection[Hashable]) -> None:
    """`journaled` holds the pairs of agent and session run that a journal tells of."""
    ends = {_call(it): it.entry.timestamp for it in reversed(events) if it.type == "tool.completed"}
    for _, group in groupby(events, _fold):
        pieces = list(group)
        event, entry, last = pieces[0], pieces[0].entry, pieces[-1].entry
        in_journal = (entry.agent_id, event.session_run) in journaled
        if in_journal and not event.has_evidence and not event.type.startswith(_NOT_JOURNALED):
            continue
        if event.type in _FOLDED:
            entry.end_time = last.end_time or last.timestamp
        elif event.type == "tool.started":
            entry.end_time = ends.get(_call(event), entry.end_time)
        entry.context_id = _context(projection, event, in_journal)
        projection.add(entry, partial(_value, projection.blobs, pieces), event.state)


def _type_of(event: Any) -> str:
    name, step = text(event, "type") or "unknown", fields(event, "step")
    if name == "agent.record":
        return text(event, "name") or name
    if name == "subagent.step" and step.get("kind") == "tool":
        return "tool.started" if step.get("status") == "running" else "tool.completed"
    if step.get("kind") == "system" and _TURN_START.fullmatch(text(step, "content") or ""):
        return "turn_start"
    return name


def _call(event: Event) -> Hashable:
    return event.entry.agent_id, event.session_run, event.agent_run, event.context, event.call_id


def _fold(event: Event) -> Hashable:
    if event.type not in _FOLDED:
        return id(event)
    stream = event.session_run, event.entry.stream_id
    return stream, event.type, event.response_id, event.call_id, event.context


def _context(projection: Projection, event: Event, in_journal: bool) -> str | None:
    """From ids alone. Time is never used to guess."""
    calls, call = projection.call_contexts, (event.entry.agent_id, event.session_run, event.call_id)
    context = (
        projection.link(event.context)
        or event.linked_context
        or calls.get(call, None if in_journal else calls.get(event.call_id))
        or projection.response_contexts.get((event.entry.agent_id, event.response_id))
    )
    if context and event.call_id:
        projection.note_call(call, context)
    if context and event.response_id:
        projection.response_contexts[event.entry.agent_id, event.response_id] = context
    return context


def _value(blobs: Blobs, pieces: list[Event]) -> Any:
    first = pieces[0]
    event = first.read()
    if first.type in _FOLDED:
        return event | {"packets": [_packet(piece) for piece in pieces]}
    if first.type == "mcp.invocation":
        parts = (name for name in ("request", "rawResponse", "normalizedResult") if text(event, name, "hash"))
        return event | {"payloads": {name: _audited(blobs, event[name]) for name in parts}}
    if event.get("type") == "agent.record" and event.get("payloadRef"):
        kind, saved = blobs.raw(ref_of(event["payloadRef"]), "ModelAction", "AgentEventPayload")
        path = ("result",) if kind == "ModelAction" else ()
        return {**fields(value_in(saved), *path), **event, "type": first.type}
    call = fields(event, "trace") or fields(event, "step")
    if first.arguments and call.get("args") is None:
        call["args"] = first.arguments()
    return event


def _packet(piece: Event) -> Json:
    return {
        "id": piece.entry.id.removeprefix("event:"),
        "agentId": piece.entry.agent_id,
        "streamId": piece.entry.stream_id,
        "sequence": piece.entry.sequence,
        "createdAt": piece.created,
        "runId": piece.session_run,
        "event": piece.read(),
    }


def _audited(blobs: Blobs, stored: Json) -> Any:
    try:
        data = blobs.read(Ref(f"sha256:{stored['hash']}", None, count(stored, "size")))
    except Lost as error:
        blobs.files.report("mcp-invocations", f"a payload of an MCP call is lost: {error}")
        return {"unavailable": str(error)}
    return parse_json(data.decode(errors="replace"))
