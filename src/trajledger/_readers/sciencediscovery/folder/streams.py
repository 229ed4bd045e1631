"""Run events become entries."""

from collections.abc import Collection, Hashable
from functools import partial
from itertools import groupby
from typing import Any

from ...._model.json_text import parse_json
from ...values import Json, count, fields, text
from ..entries import Entry, Lost
from .blobs import Blobs, Ref, ref_of, value_in
from .duplicates import Link
from .events import Event
from .projection import Projection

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


def add_events(
    projection: Projection, events: list[Event], journaled: Collection[Hashable], links: dict[str, Link]
) -> None:
    """`journaled` holds the pairs of agent and session run that a journal tells of."""
    ends = {_call(event): event.time for event in reversed(events) if event.type == "tool.completed"}
    for _, group in groupby(events, _fold):
        pieces = list(group)
        event, last = pieces[0], pieces[-1]
        in_journal = (event.agent, event.session_run) in journaled
        if in_journal and not event.has_evidence and not event.type.startswith(_NOT_JOURNALED):
            continue
        end = (last.ended or last.time) if event.type in _FOLDED else event.ended
        link = links.get(event.id)
        entry = Entry(
            id=f"event:{event.id}",
            agent_id=event.agent,
            kind=event.kind,
            label=event.label,
            timestamp=event.time,
            end_time=ends.get(_call(event), end) if event.type == "tool.started" else end,
            event_type=event.type,
            context_id=_context(projection, event, link, in_journal),
            run_id=event.agent_run or event.session_run,
            turn=event.turn,
            request_execution_id=event.execution,
            stream_id=event.stream,
            sequence=event.sequence,
        )
        projection.add(entry, partial(_value, projection.blobs, pieces, link), event.state)


def _call(event: Event) -> Hashable:
    return event.agent, event.session_run, event.agent_run, event.context, event.call_id


def _fold(event: Event) -> Hashable:
    if event.type not in _FOLDED:
        return id(event)
    return event.session_run, event.stream, event.type, event.response_id, event.call_id, event.context


def _context(projection: Projection, event: Event, link: Link | None, in_journal: bool) -> str | None:
    """From ids alone. Time is never used to guess."""
    calls, call = projection.call_contexts, (event.agent, event.session_run, event.call_id)
    context = (
        projection.link(event.context)
        or (link.context if link else None)
        or calls.get(call, None if in_journal else calls.get(event.call_id))
        or projection.response_contexts.get((event.agent, event.response_id))
    )
    if context and event.call_id:
        projection.note_call(call, context)
    if context and event.response_id:
        projection.response_contexts[event.agent, event.response_id] = context
    return context


def _value(blobs: Blobs, pieces: list[Event], link: Link | None) -> Any:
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
    if link and link.arguments is not None and call.get("args") is None:
        call["args"] = link.arguments.read()
    return event


def _packet(piece: Event) -> Json:
    return {
        "id": piece.id,
        "agentId": piece.agent,
        "streamId": piece.stream,
        "sequence": piece.sequence,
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
