"""The full content of an agent's records and requests."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ..._model.entities import Record, Request
from ..._model.json_text import json_text
from ..._model.model_input import ModelInput
from ..._model.payload import Attempt, DeclaredCall, Failure, Image, Payload, Setup
from .inputs import Inputs, context_before, is_replaced
from .steps import Block, Call, Step, text_of


class Payloads:
    # Sub-agents stay in the order of the log.
    created: float | None = None

    def __init__(self, agent: str, parent: str | None) -> None:
        self.agent, self.parent = agent, parent
        self._inputs = Inputs()

    def payload(self, entity: Record | Request) -> Payload:
        step: Step = entity.note[0]
        call: Call | None = entity.note[1]
        payload = Payload() if call and isinstance(entity, Request) else _content(step, call)
        payload.raw = [json_text(each) for each in (call or step).raw]
        if options := (call.metrics if call and call.metrics else step.metrics).options:
            payload.setup = replace(payload.setup, options=options, options_state="recorded")
        if isinstance(entity, Request):
            payload.attempts = [
                *(Attempt(status="error") for _ in range(entity.attempts - 1)),
                Attempt(entity.start, entity.end, entity.first_token, entity.status, payload.failure),
            ]
        elif entity.kind == "system":
            before = step.after.after if step.after and step.after.source == "header" else step.after
            payload.previous_setup = before.setup if before else None
        elif entity.kind == "compaction" and step.compaction:
            gone = [each for each in context_before(step)[0] if is_replaced(each, step)]
            seqs = [part.message_seq for each in gone for part in each.parts if part.message_seq]
            payload.replaced, payload.replaced_tokens = seqs or None, step.compaction.tokens_before
        return payload

    def texts(self, records: Sequence[Record]) -> Iterator[Iterable[str]]:
        return (_content(*record.note).searched(record.kind) for record in records)

    def model_input(self, request: Request, attempt: int | None) -> ModelInput:
        step, call = request.note
        if call:
            return ModelInput(None, [], None, "partial", ["the whole input, since a tool made this request"])
        return replace(self._inputs.of(step), attempt=attempt or request.attempts)


def _content(step: Step, call: Call | None) -> Payload:
    payload = Payload(setup=step.setup or Setup())
    if call:
        _fill(payload, call.output or [])
        payload.producer, payload.arguments, payload.meta = call.name, call.arguments, call.meta
        if call.kind != "context":
            payload.result, payload.text = None if call.output is None else payload.text or "", None
        elif not call.output:
            payload.text = call.arguments
    elif step.kind != "system":
        _fill(payload, [*(step.compaction.summary if step.compaction else ()), *step.content])
        payload.producer = step.producer or ("model" if step.kind == "assistant" else step.source)
        payload.failure = Failure(message=step.error) if step.error else None
        payload.calls = [
            DeclaredCall(c.id, c.name, c.arguments) for c in step.calls if c.kind in ("tool", "mcp")
        ]
        if step.source == "agent":
            payload.provider, payload.model = step.metrics.provider, step.metrics.model
    return payload


def _fill(payload: Payload, blocks: list[Block]) -> None:
    payload.text, payload.reasoning = text_of(blocks) or None, text_of(blocks, "reasoning") or None
    payload.images = [Image(b["id"], b["name"], b["media_type"]) for b in blocks if b["type"] == "image"]
    payload.other = [block["value"] for block in blocks if block["type"] == "other"]
