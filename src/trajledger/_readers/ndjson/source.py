"""Reads payloads and model inputs back from their lines."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import msgspec

from ..._model.entities import Record, Request
from ..._model.json_text import argument_texts
from ..._model.model_input import InputMessage, ModelInput, PromptSection
from ..._model.payload import Attempt, DeclaredCall, Failure, Image, Payload, Setup, ToolSchema
from . import wire
from .line_index import LineIndex
from .wire import from_wire

_LOST = "its line in the export is missing or broken"
# Lists of lists can name far more messages than the file holds.
_MOST_MESSAGES = 1_000_000


class SharedItems:
    """The few that neighbouring records all use are kept."""

    def __init__(self, places: LineIndex) -> None:
        self.item = lru_cache(maxsize=256)(places.item)

    def setup(self, number: int | None) -> Setup:
        setup: wire.Setup | None = self.item("setups", number)
        if setup is None:
            return Setup()
        system, tools = self.item("prompts", setup.prompt), self.tools(setup.tools)
        return Setup(
            system,
            "unavailable" if system is None and setup.prompt is not None else setup.prompt_state,
            tuple(tools or ()),
            "unavailable" if tools is None and setup.tools is not None else setup.tools_state,
            setup.options,
            setup.options_state,
        )

    def tools(self, number: int | None) -> list[ToolSchema] | None:
        tools = self.item("tools", number)
        return None if tools is None else [from_wire(ToolSchema, tool) for tool in tools]

    def message_numbers(self, listed: wire.MessageList) -> tuple[list[int], bool]:
        """And whether that is all of them."""
        numbers: list[int] = []
        pending, is_whole = listed[::-1], True
        for _ in range(_MOST_MESSAGES):
            if not pending:
                break
            item = pending.pop()
            if isinstance(item, tuple):
                numbers += range(item[0], item[1] + 1)[: _MOST_MESSAGES - len(numbers)]
            elif (inner := self.item("lists", item)) is None or len(pending) > _MOST_MESSAGES:
                is_whole = False
            else:
                pending += inner[::-1]
        return numbers, is_whole and not pending and len(numbers) < _MOST_MESSAGES


class ExportSource:
    def __init__(self, agent: wire.Agent, places: LineIndex, shared: SharedItems) -> None:
        self.agent, self.parent, self.created = agent.id, agent.parent, agent.created
        self._places, self._shared = places, shared
        # Those of the last input, most of which the next one has too.
        self._last: tuple[list[int], list[InputMessage]] = [], []

    def payload(self, entity: Record | Request) -> Payload:
        if isinstance(entity, Record):
            line = self._places.line(self._places.records[entity.key])
            assert isinstance(line, wire.Entry)
            return self._payload(line.detail, line.raw)
        found = self._request(entity.key)
        if found is None:
            return Payload(failure=Failure("Not available", _LOST))
        request, beside = found
        raw = (each if isinstance(each, str) else "".join(beside[each : each + 1]) for each in request.raw)
        return self._payload(request.detail, list(filter(None, raw)))

    def texts(self, records: Sequence[Record]) -> Iterator[Iterable[str]]:
        lines = self._places.lines([self._places.records[record.key] for record in records])
        for record, line in zip(records, lines, strict=True):
            assert isinstance(line, wire.Entry)
            detail = line.detail
            failures = (detail.failure, *(attempt.failure for attempt in detail.attempts))
            yield filter(
                None,
                (
                    *(detail.text, detail.reasoning, *argument_texts(detail.arguments or "")),
                    *(detail.result, detail.progress),
                    *(str(_failure(failure) or "") for failure in failures),
                    *(attempt.discarded for attempt in detail.attempts),
                    self._shared.setup(detail.setup).system if record.kind == "system" else None,
                ),
            )

    def model_input(self, request: Request, attempt: int | None) -> ModelInput:
        found, attempt = self._request(request.key), attempt or request.attempts
        if found is None or attempt > len(found[0].inputs):
            return ModelInput(None, [], None, "partial", [f"the whole input: {_LOST}"], attempt=attempt)
        given = found[0].inputs[attempt - 1]
        system, tools = self._shared.item("prompts", given.prompt), self._shared.tools(given.tools)
        sections = None if system is None else self._shared.item("sections", given.sections)
        numbers, is_whole = self._shared.message_numbers(given.messages)
        messages = self._read_messages(numbers)
        lost = [
            f"{part} on a line of the export that is missing or broken"
            for part, is_lost in {
                "messages": not is_whole or len(messages) < len(numbers),
                "the system prompt": system is None and given.prompt is not None,
                "the tool definitions": tools is None and given.tools is not None,
            }.items()
            if is_lost
        ]
        return ModelInput(
            system,
            messages,
            tools,
            "partial" if lost else given.fidelity,
            [*given.missing, *lost],
            [from_wire(PromptSection, section) for section in sections] if sections else None,
            given.attempt,
            given.distinct_attempts,
        )

    def _request(self, key: str) -> tuple[wire.RequestDetail, list[str]] | None:
        place = self._places.requests.get(key)
        if place is None:
            return None
        line = self._places.line(place)
        request = next(request for request in line.requests if request.key == key)
        return request, line.raw if isinstance(line, wire.Entry) else []

    def _read_messages(self, numbers: list[int]) -> list[InputMessage]:
        before, messages = self._last
        if numbers[: len(before)] == before:
            known, added = {}, numbers[len(before) :]
        else:
            known, added, messages = dict(zip(before, messages, strict=True)), numbers, []
        read = self._places.items("messages", (number for number in added if number not in known))
        known = {number: _message(message) for number, message in read.items()} | known
        found = [number for number in added if number in known]
        kept = (before if messages else []) + found, messages + [known[number] for number in found]
        self._last = kept
        return list(kept[1])

    def _payload(self, detail: wire.Detail, raw: list[str]) -> Payload:
        before = detail.previous_setup
        return from_wire(
            Payload,
            detail,
            calls=[from_wire(DeclaredCall, call) for call in detail.calls],
            images=[from_wire(Image, image) for image in detail.images],
            failure=_failure(detail.failure),
            attempts=[from_wire(Attempt, each, failure=_failure(each.failure)) for each in detail.attempts],
            setup=self._shared.setup(detail.setup),
            previous_setup=None if before is None else self._shared.setup(before),
            state=self._places.item("states", detail.state),
            raw=raw,
        )


def _failure(failure: wire.Failure | None) -> Failure | None:
    return None if failure is None else from_wire(Failure, failure)


def _message(message: wire.Message) -> InputMessage:
    text = wire.text_of(message.blocks) if message.text is None else message.text
    return from_wire(InputMessage, message, text=text, blocks=[_block(block) for block in message.blocks])


def _block(block: dict[str, Any]) -> dict[str, Any]:
    """One that is not as its type promises is content of an unknown structure."""
    match block:
        case (
            {"type": "text" | "reasoning", "text": str()}
            | {"type": "tool_call", "id": str() | None, "name": str() | None, "arguments": str() | None}
            | {"type": "other", "value": _}
        ):
            return block
        case {"type": "image"}:
            with suppress(msgspec.ValidationError):
                msgspec.convert(block, wire.Image)
                return {
                    name: block[name] for name in ("type", *wire.Image.__struct_fields__) if name in block
                }
    return {"type": "other", "value": block}
