"""Reads a record's full content, on demand."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from ..._model.builder import Builder
from ..._model.entities import CALL_KINDS, Record, Request
from ..._model.json_text import json_text
from ..._model.model_input import ModelInput
from ..._model.payload import Attempt, Failure, Payload, Setup
from ..values import at, text
from . import content
from .entries import ContextPart, Entry, Lost, entry_line
from .facts import Trajectory
from .inputs import model_input, tools_of
from .messages import ends_with_prompt, latest_text, other_parts
from .origins import Origins
from .records import Note

Values = list[tuple[Entry, Any]]


class Payloads:
    # Sub-agents stay in the order of the index.
    created: float | None = None

    def __init__(self, trajectory: Trajectory, builder: Builder, parent: str | None) -> None:
        self.agent, self.parent = builder.agent, parent
        self._details, self._inputs, self._blocks = trajectory.details, trajectory.inputs, builder.blocks()

    def payload(self, entity: Record | Request) -> Payload:
        note: Note = entity.note
        payload = self._content(entity, with_raw=True)
        states = (self._details.context(entry, "state") for entry in note.entries)
        payload.state = next((state for state in states if state is not None), None)
        is_shown = isinstance(entity, Request) or entity.kind != "event"
        if is_shown and (given := self._given(note, "input")) is not None:
            system, tools = text(given, "systemPrompt"), tools_of(given)
            payload.setup = Setup(
                system,
                "unavailable" if system is None else "recorded",
                tuple(tools or ()),
                "unavailable" if tools is None else "recorded",
            )
        if isinstance(entity, Request):
            payload.attempts = [Attempt(entity.start, entity.end, None, entity.status, note.failure)]
        return payload

    def texts(self, records: Sequence[Record]) -> Iterator[Iterable[str]]:
        for record in records:
            yield self._content(record, with_raw=False).searched(record.kind)

    def model_input(self, request: Request, attempt: int | None) -> ModelInput:
        given = self._given(request.note, "input")
        if not isinstance(given, dict):
            return ModelInput(None, [], None, "partial", ["the whole input, which this source does not hold"])
        return model_input(given, self._given(request.note, "assembly"), self._origins.before(request))

    @cached_property
    def _origins(self) -> Origins:
        return Origins(self._blocks)

    def _given(self, note: Note, part: ContextPart) -> Any:
        known = self._inputs.get(note.context or "")
        return self._details.context(known[1], part) if known else None

    def _content(self, entity: Record | Request, with_raw: bool) -> Payload:
        note: Note = entity.note
        payload = Payload(failure=note.failure)
        values: Values = []
        for entry in note.entries:
            try:
                line = self._details.line(entry)
                values.append((entry, line.get("value")))
            except Lost as error:
                line = entry_line(entry)
                payload.failure = payload.failure or Failure("Not available", str(error))
            if with_raw:
                payload.raw.append(json_text(line))
        kind = entity.kind if isinstance(entity, Record) else None
        if kind in CALL_KINDS:
            _fill_call(payload, values)
        elif kind == "input":
            given = self._given(note, "input")
            payload.text = latest_text(given) or None
            payload.producer = "user" if ends_with_prompt(given) else None
        elif kind == "thinking" and values:
            payload.text = content.streamed_text(*values[-1])
        elif kind == "assistant" and values:
            response = content.response_in(values[0][1])
            reply = content.reply_of(response)
            payload.text, payload.reasoning, payload.calls = (
                reply.text or None,
                reply.reasoning or None,
                reply.calls,
            )
            payload.other = other_parts(at(response, "assistantMessage", "content"))
        return payload


def _fill_call(payload: Payload, values: Values) -> None:
    parts = [
        (phase, content.call_part(phase, value), value)
        for entry, value in values
        if (phase := content.phase_of(entry))
    ]
    if not parts:
        payload.other = [value for _, value in values]
    chunks = [part.result for phase, part, _ in parts if phase == "output" and part.result is not None]
    copies = [part.result for phase, part, _ in parts if phase == "end" and part.result is not None]
    audits = [value for phase, _, value in parts if phase == "audit"]
    details = next((part.details for _, part, _ in reversed(parts) if part.details is not None), None)
    payload.arguments = next((part.arguments for _, part, _ in parts if part.arguments), None)
    payload.result = max(["".join(chunks), *copies] if chunks else copies, key=len, default=None)
    payload.progress = "".join(part.progress or "" for _, part, _ in parts) or None
    meta = {"details": details, "audit": audits[0] if len(audits) == 1 else audits or None}
    payload.meta = {name: value for name, value in meta.items() if value is not None} or None
    payload.failure = payload.failure or (content.failure_of(audits[-1]) if audits else None)
