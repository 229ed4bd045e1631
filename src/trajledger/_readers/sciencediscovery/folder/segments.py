"""Legacy segments: the loop events of a turn, stored as one blob."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import cached_property, partial
from itertools import groupby
from typing import Any

from ...values import Json, at, fields, items, text
from ..content import decode
from ..entries import Agent, Entry
from ..trajectory import Lost
from .blobs import Blobs, Ref, ref_of
from .events import Event
from .projection import Projection, held, kind_of

_CALL_EVENTS = ("tool_execution_start", "tool_execution_end")


class Segments:
    def __init__(self, projection: Projection, events: list[Event]) -> None:
        self._projection, self._run_events = projection, events
        self._seen: set[Ref] = set()
        self._executions: dict[Ref, str | None] = {}

    def add(self, agent: Agent, ref: Ref | None) -> None:
        """Raises `Lost`."""
        if ref is None or ref in self._seen:
            return
        self._seen.add(ref)
        projection = self._projection
        events = _events(projection.blobs, ref)
        ends = {text(e, "call", "id"): e for e in reversed(events) if e.get("type") == "tool_execution_end"}
        for start, stop in _spans(events):
            event = _folded(events[start:stop])
            name, call_id = text(event, "type") or "unknown", text(event, "call", "id")
            context = projection.link(context_ref := ref_of(event.get("contextRef")))
            if context and call_id:
                projection.note_call(call_id, context)
            if context and (response := text(event, "responseId")):
                projection.response_contexts[agent.id, response] = context
            if self._repeats(agent, context_ref, event):
                continue
            end = ends.get(call_id) if name == "tool_execution_start" else None
            entry = Entry(
                id=f"segment:{ref.digest}:{start}",
                agent_id=agent.id,
                kind=kind_of(name, event),
                label=name,
                timestamp=text(event, "recordedAt"),
                end_time=text(events[stop - 1] if name == "model_delta" else end, "recordedAt"),
                event_type=name,
                context_id=context,
                stream_id=f"segment:{ref.digest}",
                sequence=start,
                status=text(event, "state"),
            )
            projection.add(entry, partial(_value, projection.blobs, ref, start, stop))

    def _repeats(self, agent: Agent, context: Ref | None, event: Json) -> bool:
        """Whether run events say the same. Equal ids and equal content decide, never time."""
        if event.get("type") == "model_delta":
            channel = "assistant.thinking.delta" if event.get("kind") == "thinking" else "assistant.delta"
            pieces = self._by_id.get((agent.id, channel, text(event, "responseId")), [])
            return bool(pieces) and "".join(text(it.read(), "delta") or "" for it in pieces) == event["delta"]
        if context is None or event.get("type") not in _CALL_EVENTS:
            return False
        twins = self._twins(agent, context, event)
        if len(twins) != 1 or twins[0].linked_context not in (None, context.context_id):
            return False
        twin, arguments = twins[0], at(event, "call", "args")
        if twin.linked_context is None:
            twin.linked_context = context.context_id
            twin.arguments = None if arguments is None else held(arguments)
        self._projection.note_call((agent.id, twin.session_run, twin.call_id), context.context_id)
        return True

    def _twins(self, agent: Agent, context: Ref, event: Json) -> list[Event]:
        """The run events that say what this start or end of a call says."""
        call, session_run = fields(event, "call"), agent.parent_run_id or self._execution(context)

        def in_scope(name: str) -> list[Event]:
            return [
                each
                for scope in (context.digest, session_run)
                for each in self._by_id.get((agent.id, name, text(call, "id"), scope), ())
                if name == "tool.output" or each.entry.label == call.get("name")
            ]

        starts = [it for it in in_scope("tool.started") if _arguments(it) in (None, call.get("args") or {})]
        if len(starts) != 1 or event["type"] == "tool_execution_start":
            return starts
        chunks = [decode(output.entry, output.read()).result for output in in_scope("tool.output")]
        output = "".join(filter(None, chunks)) if any(chunk is not None for chunk in chunks) else None
        return [end for end in in_scope("tool.completed") if _ends_alike(end, output, event)]

    @cached_property
    def _by_id(self) -> dict[Hashable, list[Event]]:
        found: defaultdict[Hashable, list[Event]] = defaultdict(list)
        for event in self._run_events:
            if event.call_id:
                scope = event.context.digest if event.context else event.session_run
                found[event.entry.agent_id, event.type, event.call_id, scope].append(event)
            elif event.response_id:
                found[event.entry.agent_id, event.type, event.response_id].append(event)
        return found

    def _execution(self, ref: Ref) -> str | None:
        if ref not in self._executions:
            blobs, context = self._projection.blobs, self._projection.load_context(ref)
            try:
                state = blobs.value(context.state if context else None, "AgentStateSnapshot")
                revision = blobs.value(ref_of(at(state, "agentRevision")), "AgentRevision")
            except Lost:
                revision = None
            self._executions[ref] = text(revision, "requestExecutionId")
        return self._executions[ref]


def _arguments(start: Event) -> Any:
    event = start.read()
    return at(event.get("trace") or event.get("step"), "args")


def _ends_alike(end: Event, output: str | None, event: Any) -> bool:
    part = decode(end.entry, end.read())
    said = (part.status != "ok", part.details, output if part.result is None else part.result)
    return said == (bool(event.get("isError")), event.get("details"), event.get("content"))


def _events(blobs: Blobs, ref: Ref) -> list[Json]:
    return [fields(event) for event in items(blobs.value(ref, "EventSegment"), "events")]


def _spans(events: list[Json]) -> Iterator[tuple[int, int]]:
    def fold(index: int) -> Any:
        event = events[index]
        if event.get("type") != "model_delta":
            return index
        return event.get("kind"), event.get("responseId"), text(event, "contextRef", "digest")

    for _, group in groupby(range(len(events)), fold):
        indexes = list(group)
        yield indexes[0], indexes[-1] + 1


def _folded(pieces: list[Json]) -> Json:
    if pieces[0].get("type") != "model_delta":
        return pieces[0]
    return pieces[0] | {"delta": "".join(text(each, "delta") or "" for each in pieces), "packets": pieces}


def _value(blobs: Blobs, ref: Ref, start: int, stop: int) -> Json:
    return _folded(_events(blobs, ref)[start:stop])
