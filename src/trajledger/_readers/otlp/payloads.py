"""Unpacks a record's full content, and a request's input, on demand."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any

from msgspec.structs import replace

from ..._model.entities import Record, Request
from ..._model.json_text import json_text, parse_json
from ..._model.model_input import InputMessage, ModelInput, Part
from ..._model.payload import Attempt, Availability, DeclaredCall, Image, Payload, Setup
from ..core.messages import Block, text_of
from ..values import Json
from .agents import Agent
from .calls import Call
from .collector import content_of, unpacked
from .content import Content
from .messages import Cut, Message, split
from .pieces import piece_of
from .records import Note
from .spans import Span
from .tool_runs import Quote, Use

Contents = Callable[[Span], Content]


class Payloads:
    def __init__(self, agent: Agent, origins: Mapping[bytes, list[str]]) -> None:
        self.agent, self.created = agent.id, agent.created
        self.parent = agent.parent.id if agent.parent else None
        self._origins = origins
        # Neighbouring records come from the same few spans.
        self._contents: Contents = lru_cache(maxsize=8)(content_of)

    def payload(self, entity: Record | Request) -> Payload:
        note: Note = entity.note
        contents = self._contents
        payload = _content(entity, contents)
        if note.call:
            payload.setup = _setup(note.call, contents)
        if note.previous:
            payload.previous_setup = _setup(note.previous, contents)
        if note.use and note.use.spans and not payload.setup.tool(name := note.use.call.name):
            schema = replace(contents(note.use.spans[0]).schema, name=name or "")
            if schema.description or schema.parameters:
                payload.setup = Setup(tools=(schema,), tools_state="recorded")
        if isinstance(entity, Request):
            payload.attempts = [
                Attempt(entity.start, entity.end, entity.first_token, entity.status, payload.failure)
            ]
        payload.raw = [json_text(each) for each in _sources(entity, contents)]
        return payload

    def texts(self, records: Sequence[Record]) -> Iterator[Iterable[str]]:
        return (_content(record, self._contents).searched(record.kind) for record in records)

    def model_input(self, request: Request, attempt: int | None) -> ModelInput:
        call, contents = request.note.call, cache(content_of)
        content, setup = contents(call.asked), _setup(call, contents)
        names: dict[str | None, str | None] = {}
        return ModelInput(
            system=setup.system,
            messages=[self._message(message, names) for message in content.inputs or ()],
            tools=list(setup.tools) if setup.tools_state == "recorded" else None,
            fidelity="partial" if content.missing else "recorded",
            missing=content.missing,
        )

    def _message(self, message: Message, names: dict[str | None, str | None]) -> InputMessage:
        calls, name = [it for it in message.blocks if it.type == "call"], message.name
        names |= {call.id: call.name for call in calls if call.id}
        part: Part
        if message.role == "tool":
            part, name = "result", name or names.get(message.call_id)
        elif message.role == "assistant":
            part, name = "calls" if calls else "reply", ", ".join(it.name or "" for it in calls) or None
        else:
            part = "context" if message.unparsed else message.role
        origins = (self._origins.get(piece_of(each).identity, ()) for each in split([message]))
        key = next((keys[0] for keys in origins if len(keys) == 1), None)
        blocks = list(map(_plain, message.blocks))
        return InputMessage(message.role, text_of(message.blocks), blocks, key, part, name, message.raw)


def _content(entity: Record | Request, contents: Contents) -> Payload:
    note: Note = entity.note
    payload = Payload()
    if note.use:
        _fill_use(payload, note.use, contents)
    elif note.span:
        payload.failure = note.span.failure
    elif note.call and isinstance(entity, Request):
        payload.failure = note.call.span.failure
    elif note.quote:
        _fill(payload, _cut(note.quote, contents).blocks)
        if isinstance(entity, Record) and entity.kind == "tool":
            payload.arguments = payload.calls.pop().arguments
    elif note.call and isinstance(entity, Record):
        if entity.kind == "assistant":
            replies = contents(note.call.answered).outputs or ()
            _fill(payload, [block for it in replies if it.role != "tool" for block in it.blocks])
            payload.failure = note.call.span.failure
        elif entity.kind == "system":
            payload.setup = _setup(note.call, contents)
        else:
            payload.text = entity.preview
    return payload


def _plain(block: Block) -> Json:
    if block.type == "call":
        return {"type": "tool_call", "id": block.id, "name": block.name, "arguments": block.text or None}
    if block.type == "image":
        return {"type": "image", "id": block.id, "media_type": block.name}
    return {"type": block.type} | ({"value": block.value} if block.type == "other" else {"text": block.text})


def _fill(payload: Payload, blocks: list[Block]) -> None:
    payload.text, payload.reasoning = text_of(blocks) or None, text_of(blocks, "reasoning") or None
    payload.calls = [DeclaredCall(it.id, it.name, it.text or None) for it in blocks if it.type == "call"]
    payload.images = [Image(it.id or "", media_type=it.name) for it in blocks if it.type == "image"]
    payload.other = [it.value for it in blocks if it.type == "other"]


def _fill_use(payload: Payload, use: Use, contents: Contents) -> None:
    given = next((contents(span).result for span in use.spans if span.result), None)
    if blocks := _cut(use.returned, contents).blocks if use.returned else given.blocks if given else None:
        _fill(payload, blocks)
    payload.result, payload.text = payload.text or ("" if use.result else None), None
    if given and use.returned and text_of(given.blocks) != payload.result:
        payload.meta = {"span_result": given.raw}
    declared = _cut(use.declared, contents).blocks[0].text or None if use.declared else None
    payload.arguments = declared if use.declared else contents(use.spans[0]).arguments
    payload.failure = next((span.failure for span in use.spans if span.failure), None)


def _cut(quote: Quote, contents: Contents) -> Cut:
    content = contents(quote.span)
    return (content.output_parts if quote.in_reply else content.input_parts)[quote.position]


def _setup(call: Call, contents: Contents) -> Setup:
    system = contents(call.holding(lambda span: span.system)).system
    tools, options = contents(call.holding(lambda span: span.tools)).tools, contents(call.span).options
    return Setup(system, _state(system), tuple(tools or ()), _state(tools), options, _state(options))


def _state(value: object) -> Availability:
    return "unavailable" if value is None else "recorded"


def _sources(entity: Record | Request, contents: Contents) -> list[Any]:
    """A model call's span repeats the whole history, so a message shows only its own part of it."""
    note: Note = entity.note
    quotes, spans = [note.quote], note.call.spans if note.call else []
    if note.use:
        quotes, spans = [note.use.declared, note.use.returned], note.use.spans
    elif note.quote or note.span:
        spans = [note.span] if note.span else []
    elif note.call and note.call.reply and isinstance(entity, Record) and entity.kind == "assistant":
        replies = contents(note.call.answered).outputs or ()
        return list({id(message.raw): message.raw for message in replies}.values())
    written = (parse_json(each) for span in spans for each in unpacked(span))
    return [
        *(each.decode(errors="replace") if isinstance(each, bytes) else each for each in written),
        *(_cut(quote, contents).message.raw for quote in quotes if quote),
    ]
