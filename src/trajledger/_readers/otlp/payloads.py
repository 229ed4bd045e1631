"""Unpacks a record's full content, and a request's input, on demand."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ..._model.entities import Record, Request
from ..._model.json_text import json_text, parse_json
from ..._model.model_input import InputMessage, ModelInput, Part
from ..._model.payload import Attempt, Payload, Setup
from ..core.messages import text_of
from ..core.recorded import fill, plain, setup_of
from .agents import Agent
from .calls import Call
from .collector import decoded
from .content import Content
from .former_keys import former_keys
from .messages import Cut, Message, split
from .packing import Packer
from .pieces import piece_of
from .spans import Span
from .tool_runs import Quote, Use


class Note(Struct, frozen=True, gc=False):
    """Where a payload is."""

    call: Call | None = None
    # For a system record, the call whose setup it replaces.
    previous: Call | None = None
    quote: Quote | None = None
    use: Use | None = None
    span: Span | None = None


def _content_of(packer: Packer, span: Span) -> Content:
    content = Content(*decoded(packer.get(span.packed)))
    return content if span.kind == "tool" else content.with_messages()


class Payloads:
    former_keys = staticmethod(former_keys)

    def __init__(self, agent: Agent, origins: Mapping[int, list[str]], packer: Packer) -> None:
        self.agent, self.created = agent.id, agent.created
        self.parent = agent.parent.id if agent.parent else None
        self._origins, self._packer = origins, packer
        # Neighbouring records come from the same few spans.
        self._contents = lru_cache(maxsize=8)(partial(_content_of, packer))

    def payload(self, entity: Record | Request) -> Payload:
        note: Note = entity.note
        if isinstance(entity, Request):
            failure = entity.note.call.failure
            attempt = Attempt(entity.start, entity.end, entity.first_token, entity.status, failure)
            payload, kind = Payload(failure=failure, attempts=[attempt]), None
        else:
            payload, kind = self._content(entity), entity.kind
        if note.call:
            payload.setup = self._setup(note.call)
        if note.previous:
            payload.previous_setup = self._setup(note.previous)
        if note.use and note.use.spans and not payload.setup.tool(name := note.use.call.name):
            schema = replace(self._contents(note.use.spans[0]).schema, name=name or "")
            if schema.description or schema.parameters:
                payload.setup = setup_of(None, [schema])
        payload.raw = [json_text(each) for each in self._sources(note, kind)]
        return payload

    def texts(self, records: Sequence[Record]) -> Iterator[Iterable[str]]:
        return (self._content(record).searched(record.kind) for record in records)

    def model_input(self, request: Request, attempt: int | None) -> ModelInput:
        content, setup = self._contents(request.note.call.asked), self._setup(request.note.call)
        names: dict[str | None, str | None] = {}
        messages = [self._message(message, names) for message in content.inputs or ()]
        tools, missing = list(setup.tools) if setup.tools_state == "recorded" else None, content.missing()
        return ModelInput(setup.system, messages, tools, "partial" if missing else "recorded", missing)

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
        origins = (self._origins.get(piece_of(each).identity, ()) for each in split(message))
        key = next((keys[0] for keys in origins if len(keys) == 1), None)
        blocks = list(map(plain, message.blocks))
        return InputMessage(message.role, text_of(message.blocks), blocks, key, part, name, message.raw)

    def _content(self, record: Record) -> Payload:
        note: Note = record.note
        payload = Payload(failure=note.span.failure if note.span else None)
        if note.use:
            self._fill_use(payload, note.use)
        elif note.quote:
            fill(payload, self._cut(note.quote).blocks)
            if record.kind == "tool":
                payload.arguments = payload.calls.pop().arguments
        elif note.call and record.kind == "assistant":
            replies = (note.call.reply and self._contents(note.call.answered).outputs) or ()
            fill(payload, [block for it in replies if it.role != "tool" for block in it.blocks])
            payload.failure = note.call.failure
        elif note.call and record.kind == "system":
            payload.setup = self._setup(note.call)
        elif record.kind == "compaction":
            payload.text = record.preview
        return payload

    def _fill_use(self, payload: Payload, use: Use) -> None:
        given = next((self._contents(span).result for span in use.spans if span.result), None)
        fill(payload, self._cut(use.returned).blocks if use.returned else given.blocks if given else ())
        payload.result, payload.text = payload.text or ("" if use.result else None), None
        if given and use.returned and text_of(given.blocks) != payload.result:
            payload.meta = {"span_result": given.raw}
        declared = self._cut(use.declared).blocks[0].text or None if use.declared else None
        payload.arguments = declared if use.declared else self._contents(use.spans[0]).arguments
        payload.failure = use.failure

    def _cut(self, quote: Quote) -> Cut:
        return self._contents(quote.span).cuts[quote.in_reply][quote.position]

    def _setup(self, call: Call) -> Setup:
        system = self._contents(call.holding(lambda span: span.system)).system
        tools = self._contents(call.holding(lambda span: span.tools)).tools
        return setup_of(system, tools, self._contents(call.span).options)

    def _sources(self, note: Note, kind: str | None) -> list[Any]:
        """A model call's span repeats the whole history, so a message shows only its own part of it."""
        quotes, spans = [note.quote], note.call.spans if note.call else []
        if note.use:
            quotes, spans = [note.use.declared, note.use.returned], note.use.spans
        elif note.quote or note.span:
            spans = [note.span] if note.span else []
        elif note.call and note.call.reply and kind == "assistant":
            replies = self._contents(note.call.answered).outputs or ()
            return list({id(message.raw): message.raw for message in replies}.values())
        written = (parse_json(each) for span in spans for each in self._packer.get(span.packed))
        return [
            *(each.decode(errors="replace") if isinstance(each, bytes) else each for each in written),
            *(self._cut(quote).message.raw for quote in quotes if quote),
        ]
