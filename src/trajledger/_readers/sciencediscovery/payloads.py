"""Reads a record's full content, on demand."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from ..._model.builder import Builder
from ..._model.entities import CALL_KINDS, Record, Request
from ..._model.json_text import json_text
from ..._model.model_input import ModelInput
from ..._model.payload import Attempt, Failure, Payload
from ..core.recorded import fill, setup_of
from ..values import at, items, text
from .calls import fullest_result
from .content import Item, decode
from .entries import entry_line
from .inputs import Inputs, tools_of
from .ledger import Note
from .messages import injected, text_in
from .trajectory import ContextPart, Lost, Trajectory


class Payloads:
    # Sub-agents stay in the order of the index.
    created: float | None = None

    def __init__(self, trajectory: Trajectory, builder: Builder, parent: str | None) -> None:
        self.agent, self.parent = builder.agent, parent
        self._trajectory, self._blocks = trajectory, builder.blocks()

    def payload(self, entity: Record | Request) -> Payload:
        note: Note = entity.note
        kind = entity.kind if isinstance(entity, Record) else None
        payload = self._content(note, kind, with_raw=True)
        states = (self._trajectory.context(entry, "state") for entry in note.entries)
        payload.state = next((state for state in states if state is not None), None)
        if kind != "event" and (given := self._given(note, "input")) is not None:
            payload.setup = setup_of(text(given, "systemPrompt"), tools_of(given))
        if kind is None:
            payload.attempts = [Attempt(entity.start, entity.end, None, entity.status, note.failure)]
        return payload

    def texts(self, records: Sequence[Record]) -> Iterator[Iterable[str]]:
        return (self._content(each.note, each.kind, with_raw=False).searched(each.kind) for each in records)

    def model_input(self, request: Request, attempt: int | None) -> ModelInput:
        given = self._given(request.note, "input")
        if not isinstance(given, dict):
            return ModelInput(None, [], None, "partial", ["the whole input, which this source does not hold"])
        return self._inputs.of(request, given, self._given(request.note, "assembly"))

    @cached_property
    def _inputs(self) -> Inputs:
        return Inputs(self._blocks)

    def _given(self, note: Note, part: ContextPart) -> Any:
        known = self._trajectory.inputs.get(note.context or "")
        return self._trajectory.context(known[1], part) if known else None

    def _content(self, note: Note, kind: str | None, with_raw: bool) -> Payload:
        payload, values = Payload(failure=note.failure), []
        for entry in note.entries:
            try:
                line = self._trajectory.line(entry)
                values.append((entry, line.get("value")))
            except Lost as error:
                line = entry_line(entry)
                payload.failure = payload.failure or Failure("Not available", str(error))
            if with_raw:
                payload.raw.append(json_text(line))
        if kind in CALL_KINDS:
            _fill_call(payload, [decode(entry, value) for entry, value in values if entry.phase])
            payload.other = [value for entry, value in values if not entry.phase]
        elif kind == "input":
            _fill_latest(payload, items(self._given(note, "input"), "history"))
        elif kind == "thinking" and values:
            payload.text = decode(*values[-1]).text
        elif kind == "assistant" and values:
            fill(payload, decode(*values[0]).blocks)
        return payload


def _fill_latest(payload: Payload, history: list[Any]) -> None:
    """Injected context often comes last, and says nothing about the step."""
    own = next((each for each in reversed(history) if not injected(at(each, "additional_kwargs"))), None)
    payload.text = text_in(at(history[-1] if own is None and history else own, "content")) or None
    payload.producer = "user" if at(own, "role") == "user" else None


def _fill_call(payload: Payload, parts: list[Item]) -> None:
    audits = [part for part in parts if part.phase == "audit"]
    details = [part.details for part in parts if part.phase != "audit" and part.details is not None]
    meta = {"details": details[-1]} if details else {}
    if audits:
        meta["audit"] = [audit.details for audit in audits] if audits[1:] else audits[0].details
        payload.failure = payload.failure or audits[-1].failure
    payload.arguments = next((part.text for part in parts if part.text), None)
    payload.result = result[0] if (result := fullest_result(parts)) else None
    payload.progress, payload.meta = "".join(part.progress or "" for part in parts) or None, meta or None
