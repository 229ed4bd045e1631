"""Hands an agent's steps and calls to the core, which makes details, search texts and inputs of them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace as changed

from msgspec.structs import replace

from ..._model.builder import Builder
from ..._model.entities import Record, Request
from ..._model.json_text import argument_texts, json_text
from ..._model.model_input import InputMessage, ModelInput
from ..._model.payload import Attempt, DeclaredCall, Payload
from ..core.agent import Agent as CoreAgent
from ..core.context import Context
from ..core.inputs import Inputs
from ..core.messages import Message, Place, text_of
from ..core.payloads import Unit
from ..core.pictures import Pictures
from .parser import StepParser
from .steps import Agent, Call, Part, Step


class StepSource(CoreAgent):
    # The format records what happened, and makes no promise about what was sent.
    never_logged = ("whatever the agent added or trimmed without a step",)

    def __init__(self, agent: Agent, builder: Builder, parent: str | None, pictures: Pictures) -> None:
        super().__init__(pictures, builder.agent, parent)
        self._context = self._contexts[0] = Context(from_top=True)
        (parser := StepParser(agent, builder, self._context)).read_steps()
        self._parts, self._inputs = parser.parts, _StepInputs(self.units, self._image_of)

    def units(self, positions: Iterable[int], is_full: bool = True) -> dict[int, Unit]:
        return {at: Unit(at, "", _messages(self._parts[at])) for at in positions}

    def texts(self, records: Sequence[Record]) -> Iterator[Iterable[str]]:
        """Replies and calls are most of a log, and their blocks are at hand."""
        for record in records:
            part = self._parts[record.lines[0]]
            if isinstance(part, Call) and part.role != "context":
                yield *argument_texts(part.call.text), text_of(part.blocks)
            elif record.kind == "assistant" and not part.failure:
                yield text_of(part.blocks), text_of(part.blocks, "reasoning")
            else:
                yield self.payload(record).searched(record.kind)

    def payload(self, entity: Record | Request) -> Payload:
        position, kind = entity.lines[0], entity.kind if isinstance(entity, Record) else None
        part, setups = self._parts[position], self._context.setups
        # A step from an unknown source is hidden, and still has its text.
        payload = super().payload(replace(entity, kind="context") if kind == "event" else entity)
        payload.raw, payload.meta = [json_text(each) for each in part.raws], part.meta
        payload.producer, payload.setup = part.name or payload.producer, setups.at(Place(position, 0))
        if part.options:
            payload.setup = changed(payload.setup, options=part.options, options_state="recorded")
        if isinstance(entity, Request):
            payload.attempts[:0] = (Attempt(status="error") for _ in range(entity.attempts - 1))
        elif isinstance(part, Call):
            payload.result = payload.result if part.is_sent else None
        elif kind == "system" and isinstance(part, Step):
            # A header and the prompt that follows it are one change.
            first = position - bool(part.after and part.after.setup and not part.setup)
            payload.previous_setup = setups.at(Place(first, -2)) if first else None
        elif kind != "assistant" and isinstance(part, Step):
            payload.reasoning = text_of(part.blocks, "reasoning") or None
            payload.calls = [DeclaredCall(each.id, each.name, each.text or None) for each in part.tool_calls]
            payload.replaced = payload.replaced or None
        return payload

    def model_input(self, request: Request, attempt: int | None) -> ModelInput | None:
        step = self._parts[request.lines[0]]
        if not isinstance(step, Step):
            return ModelInput(None, [], None, "partial", ["the whole input, since a tool made this request"])
        if (given := super().model_input(request, attempt)) and step.requests > 1:
            given.missing.append("the messages between the calls of this step")
        return given


class _StepInputs(Inputs):
    def message_of(self, key: str | None, pieces: list[tuple[int, Message]]) -> InputMessage:
        step = pieces[0][1]
        if not isinstance(step, Step):
            return super().message_of(key, pieces)
        message = super().message_of(step.kind and key, pieces)
        return (
            changed(message, role="system") if step.role == "context" and step.source != "user" else message
        )


def _messages(part: Part) -> Sequence[Message]:
    """The first is what the model is given."""
    if isinstance(part, Call):
        if part.role == "subtool":
            return [replace(part, blocks=[part.call, *part.blocks])]
        return [part, Message("assistant", blocks=[part.call])] if part.role == "tool" else [part]
    assert isinstance(part, Step)
    if part.cut:
        summary = Message("summary", blocks=part.cut.summary, raw=part.raw)
        return [summary, replace(part, blocks=[*summary.blocks, *part.blocks])]
    return [replace(part, blocks=[*part.blocks, *part.tool_calls]) if part.calls else part]
