"""Reads steps and calls. Each comes whole, with its result and its times, so nothing is merged or paired."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from ..._model.builder import Builder
from ..._model.entities import NO_USAGE, PreviewOf, Purpose, Record
from ..._model.json_text import json_text
from ..._model.text import preview
from ..core.context import EMPTY, Context
from ..core.messages import Message, Place, Response, SetupChange, count_images, size_of, text_of
from ..core.parser import MessageParser
from ..core.reply import TOKEN_LIMITS
from ..work.endings import exit_code_of
from .kinds import name_of
from .steps import Agent, Call, Cut, Step
from .turns import StepTurns

_START = Place(-1, 0)
_UNTIMED = Message("event")


class StepParser(MessageParser):
    turns: StepTurns

    def __init__(self, builder: Builder, context: Context, numbers: Iterator[int], agent: Agent) -> None:
        super().__init__(builder, context, numbers)
        self.turns, self._agent = StepTurns(self.cursor, numbers, agent), agent
        # By position: the number of the step, or -1.
        self._numbers: list[int] = []
        # Of the step being read: its request's key and purpose, and its calls by id.
        self._request: str | None = None
        self._purpose: Purpose = "generate"
        self._declared: dict[str | None, Record] = {}

    def key_of(self, kind: str, name: str) -> str:
        return f"{self.builder.agent}/{name}"

    def take(self, message: Message) -> None:
        if isinstance(message, Step):
            self._numbers += [-1 if message.number is None else message.number] * (1 + len(message.calls))
            self._step(message)
        elif isinstance(message, Call):
            self._call(message)

    def flush(self) -> None:
        agent = self._agent
        if agent.head and agent.head is not agent.steps[-1]:
            self.builder.position += 1
            self._go_on_from(agent.head.parts[-1].id)
        self.turns.finish(agent.outcome, agent.error)
        super().flush()

    def _step(self, step: Step) -> None:
        self.builder.checkpoint()
        self.turns.follow(step)
        self.cursor.seq, self._declared = step.number, {}
        self._purpose = "compaction" if step.cut or step.summarises or self._agent.summarises else "generate"
        self._request = f"{self.cursor.key}/request" if step.requests else None
        seq = self._follow_context(step)
        if step.requests and not step.inherited:
            self._add_requests(step)
        if step.kind:
            shown, shown_of = self._shown(step)
            self.cursor.instant(
                step, step.kind, name=name_of(step), preview=shown, preview_of=shown_of, status=step.status,
                start=step.start, first_token=step.response.first_token, estimated=step.estimated,
                images=count_images(step.blocks), request=self._request, message_seq=seq,
                call_id=step.call_id,
            )  # fmt: skip

    def _add_requests(self, step: Step) -> None:
        """Where a step stands for several, the last has the reply and the usage of all."""
        response = step.response
        result = self.cursor.key if step.kind in ("assistant", "compaction") else None
        for number in range(1, step.requests):
            unknown = Response(model=response.model, provider=response.provider, start=step.start)
            self._add_request(_UNTIMED, unknown, f"request{number}", estimated=step.estimated)
        response.start, response.status = step.start, step.status
        self._add_request(step, response, "request", estimated=step.estimated, result=result)

    def _call(self, call: Call) -> None:
        cursor, text, images = self.cursor, text_of(call.blocks), count_images(call.blocks)
        seq = cursor.to_context(cursor.key, None) if call.is_sent and call.role != "subtool" else None
        shown = preview(text) or _other(call)
        if call.role == "context":
            cursor.instant(
                call, "context", name=call.name, preview=shown or preview(call.call.text), status=call.status,
                start=call.start, estimated=call.estimated, images=images, message_seq=seq,
            )  # fmt: skip
        elif record := self.calls.call(call.call, 0, call, self._request):
            code = exit_code_of(record, text, call.status) if call.exit_code is None else call.exit_code
            parent = self._declared.get(call.parent_id) if call.parent_id else None
            self._declared[call.call_id] = record = replace(
                record, status=call.status, end=call.time, estimated=call.estimated, wait_ms=call.wait_ms,
                took_ms=call.took_ms,
                depth=parent.depth + 1 if parent else int(call.role == "subtool"),
                parent=parent and parent.key, start=call.start, images=images, message_seq=seq,
                result_preview=shown if call.is_sent else None,
                result_chars=len(text) if call.is_sent else None,
                exit_code=code, rejected=call.rejected,
            )  # fmt: skip
            self.calls.update(record)
        if call.response and not call.inherited:
            self._add_request(_UNTIMED, call.response, "request", start=call.start)

    def _add_request(self, message: Message, response: Response, name: str, **fields: Any) -> None:
        """It ends, or fails, as `message` does."""
        self.cursor.ready, usage = None, response.usage or NO_USAGE
        size = size_of(message.blocks) if response.is_partial else None
        request = replace(
            self.replies.request(message, response, f"{self.cursor.id}/{name}", self._purpose),
            seq=self.cursor.seq,
            usage=usage,
            stop_reason=response.stop_reason,
            hit_token_limit=response.stop_reason in TOKEN_LIMITS,
            output_is_lower_bound=response.is_partial and usage.output_tokens is not None,
            lines=(self.builder.position,),
            **fields,
            **{"output_bytes": size} | (response.billing or {}),
        )
        self.builder.put_request(request)

    def _shown(self, step: Step) -> tuple[str, PreviewOf | None]:
        if step.kind == "system":
            setup = self.context.setups.at(Place(self.builder.position, 0))
            return preview(setup.system or ", ".join(tool.name for tool in setup.tools)), None
        if text := preview(step.preview or (step.cut and text_of(step.cut.summary)) or text_of(step.blocks)):
            return text, None
        if reasoning := preview(text_of(step.blocks, "reasoning")):
            return reasoning, "reasoning"
        if step.failure:
            return preview(str(step.failure)), "failure"
        if names := [block.name or "" for block in step.blocks if block.type == "call"]:
            return preview(", ".join(names)), "calls"
        return _other(step), None

    def _follow_context(self, step: Step) -> int | None:
        """Gives its `message_seq`, if the model sees it."""
        context, position, seq = self.context, self.builder.position, None
        if step.setup:
            context.move(position, EMPTY)
            context.setups.go_back(Place(position, 0), _START)
            context.setups.change(Place(position, 0), step.setup)
        elif step.kind == "system":
            context.setups.change(Place(position, 0), SetupChange(text_of(step.blocks)))
        elif step.cut:
            seq = self._compact(step.cut, position)
        elif step.kind in ("user", "context") or (step.role == "assistant" and step.blocks):
            seq = self.cursor.to_context(self.cursor.key, None)
        if step.lacks:
            context.add_gap(position, step.lacks)
        return seq

    def _compact(self, cut: Cut, position: int) -> int | None:
        """The summary takes the place of the first step that it replaces."""
        context, head, kept, later = self.context, self.context.head, list[int](), list[int]()
        if cut.span and cut.boundary != "append":
            path, (first, last) = context.path(head) or [], cut.span
            numbers = (self._numbers[context.place(entry).position] for entry in path)
            is_gone = [
                bool(context.key(e)) and first <= n <= last for e, n in zip(path, numbers, strict=True)
            ]
            start = is_gone.index(True) if any(is_gone) else len(path)
            later = [entry for entry, gone in zip(path[start:], is_gone[start:], strict=True) if not gone]
            kept = path[:start] + later
            context.move(position, path[start - 1] if start else EMPTY)
        elif cut.boundary == "replace":
            context.move(position, EMPTY)
        else:
            head = EMPTY
            if cut.boundary != "append":
                context.add_gap(position, "which messages a compaction dropped")
        context.compactions[position] = head, kept
        seq = self.cursor.to_context(self.cursor.key, None) if cut.summary else None
        context.add_again(position, later)
        return seq


def _other(message: Message) -> str:
    """Content of no known shape is shown as JSON."""
    return preview(next((json_text(block.value) for block in message.blocks if block.type == "other"), ""))
