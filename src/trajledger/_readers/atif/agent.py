"""One agent's steps as the core's units, and what ATIF adds to the core's details and inputs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace as changed

from msgspec.structs import replace

from ..._model.builder import Builder
from ..._model.entities import Kind, Record, Request
from ..._model.json_text import argument_texts, json_text
from ..._model.model_input import InputMessage, ModelInput
from ..._model.payload import Attempt, DeclaredCall, Payload
from ..core.context import Context
from ..core.inputs import Inputs
from ..core.listed import ListedAgent
from ..core.messages import Message, Place, Role, text_of
from ..core.pictures import Pictures
from .kinds import kind_of
from .parser import StepParser
from .steps import Agent, Call, Names, Part, Step

_ROLES: dict[Kind | None, Role] = {"user": "user", "context": "context", "compaction": "compaction"}


class StepAgent(ListedAgent):
    """Each step and each call is a unit of one message."""

    # The format records what happened, and makes no promise about what was sent.
    never_logged = ("whatever the agent added or trimmed without a step",)

    def __init__(self, agent: Agent, pictures: Pictures) -> None:
        super().__init__(pictures, agent.builder.agent, agent.parent.builder.agent if agent.parent else None)
        self._agent, self._parts = agent, list(_parts(agent.steps))
        self._inputs = _StepInputs(self.units, self._image_of)
        self.read([(None, (part,)) for part in self._parts], agent.builder)

    def new_parser(self, builder: Builder, context: Context, turn_numbers: Iterator[int]) -> StepParser:
        return StepParser(builder, context, turn_numbers, self._agent)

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
        part, setups = self._parts[position], self._contexts[0].setups
        # A step from an unknown source is hidden, and still has its text.
        payload = super().payload(replace(entity, kind="context") if kind == "event" else entity)
        payload.raw, payload.meta = [json_text(each) for each in part.raws or [part.raw]], part.meta
        payload.producer, payload.setup = part.name or payload.producer, setups.at(Place(position, 0))
        if part.options:
            payload.setup = changed(payload.setup, options=part.options, options_state="recorded")
        if isinstance(entity, Request):
            payload.attempts[:0] = (Attempt(status="error") for _ in range(entity.attempts - 1))
        elif isinstance(part, Call):
            payload.arguments = None if kind == "context" else part.call.text or None
            payload.result = payload.result if part.is_sent else None
        elif kind == "system" and isinstance(part, Step):
            # A header and the prompt that follows it are one change.
            first = position - bool(part.after and part.after.setup and not part.setup)
            payload.previous_setup = setups.at(Place(first, -1)) if first else None
        elif kind != "assistant":
            calls = (each for each in part.blocks if each.type == "call")
            payload.calls = [DeclaredCall(each.id, each.name, each.text or None) for each in calls]
            payload.reasoning = text_of(part.blocks, "reasoning") or None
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
        position, step = pieces[0]
        if not isinstance(step, Step):
            return super().message_of(key, pieces)
        given = replace(step, blocks=step.cut.summary) if step.cut else step
        message = super().message_of(step.kind and key, [(position, given)])
        is_system = step.role == "context" and step.source != "user"
        return changed(message, role="system") if is_system else message


def _parts(steps: list[Step]) -> Iterator[Part]:
    """Each with what depends on the steps around it, and with its blocks as the core expects them."""
    names, previous = Names(), None
    for step in steps:
        step.id, step.kind, after = names.next(step.id), kind_of(step), step.after
        step.role = "assistant" if step.source == "agent" and not step.cut else _ROLES.get(step.kind, "event")
        if after is not previous:
            step.parent = after.parts[-1].id if after else None
        if step.kind == step.source == "system" and after and after.source == "header":
            # The prompt's row shows the header's tools too.
            after.kind = "event"
        if step.cut:
            step.blocks[:0] = step.cut.summary
        yield (previous := step)
        for place, call in enumerate(step.calls, 1):
            call.id = call.call.key = f"{step.id}/{place}"
            call.inherited = step.inherited
            if call.role == "tool":
                step.blocks.append(call.call)
            elif call.role == "subtool":
                call.blocks.insert(0, call.call)
            yield call
