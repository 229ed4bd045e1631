"""Legacy segments: the loop events of a turn, stored as one blob."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby
from typing import Any

from ...values import Json, at, fields, items, text
from ..entries import Agent, Entry, Lost
from .blobs import Blobs, Ref, ref_of
from .duplicates import Duplicates
from .events import kind_of
from .projection import Projection

_CALL_EVENTS = ("tool_execution_start", "tool_execution_end")


class Segments:
    def __init__(self, projection: Projection, duplicates: Duplicates) -> None:
        self._projection, self._duplicates = projection, duplicates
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
            last = (
                events[stop - 1] if name == "model_delta" else name == _CALL_EVENTS[0] and ends.get(call_id)
            )
            entry = Entry(
                id=f"segment:{ref.digest}:{start}",
                agent_id=agent.id,
                kind=kind_of(name, event),
                label=name,
                timestamp=text(event, "recordedAt"),
                end_time=text(last, "recordedAt"),
                event_type=name,
                context_id=context,
                stream_id=f"segment:{ref.digest}",
                sequence=start,
                status=text(event, "state"),
            )
            projection.add(entry, partial(_value, projection.blobs, ref, start, stop))

    def _repeats(self, agent: Agent, context: Ref | None, event: Json) -> bool:
        if event.get("type") == "model_delta":
            return self._duplicates.has_text(agent.id, event)
        if context is None or event.get("type") not in _CALL_EVENTS:
            return False
        twin = self._duplicates.twin(
            agent.id, agent.parent_run_id or self._execution(context), context, event
        )
        if twin:
            self._projection.note_call((agent.id, twin.session_run, twin.call_id), context.context_id)
        return twin is not None

    def _execution(self, ref: Ref) -> str | None:
        if ref not in self._executions:
            blobs, context = self._projection.blobs, self._projection.context(ref)
            try:
                state = blobs.value(context.state if context else None, "AgentStateSnapshot")
                revision = blobs.value(ref_of(at(state, "agentRevision")), "AgentRevision")
            except Lost:
                revision = None
            self._executions[ref] = text(revision, "requestExecutionId")
        return self._executions[ref]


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
