"""Reads steps and calls. Each comes whole, with its result and its times, so nothing is merged or paired."""

from collections.abc import Iterator
from sys import intern

from msgspec.structs import replace

from ..._model.builder import Builder
from ..._model.entities import NO_USAGE, PreviewOf, Purpose, Record, Request
from ..._model.json_text import json_text
from ..._model.text import preview
from ..core.context import EMPTY, Context
from ..core.messages import Message, Place, Response, SetupChange, count_images, size_of, text_of
from ..core.parser import MessageParser
from ..core.reply import TOKEN_LIMITS
from ..work.actions import action_and_target
from ..work.changes import growth_of
from ..work.endings import exit_code_of
from .kinds import name_of
from .steps import Agent, Call, Cut, Step
from .turns import StepTurns

_START = Place(-1, 0)
_ANSWERS = ("assistant", "compaction")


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

    def take(self, message: Message) -> None:
        if isinstance(message, Call):
            self._call(message)
        elif isinstance(message, Step):
            self._numbers += [-1 if message.number is None else message.number] * (1 + len(message.calls))
            self._step(message)

    def flush(self) -> None:
        agent = self._agent
        if agent.head and agent.head is not agent.steps[-1]:
            self.builder.position += 1
            self._go_on_from(agent.head.parts[-1].id)
        self.turns.finish(agent.outcome, agent.error)
        super().flush()

    def _step(self, step: Step) -> None:
        builder, cursor = self.builder, self.cursor
        builder.checkpoint()
        self.turns.follow(step)
        key, cursor.seq, self._declared = f"{cursor.agent}/{step.id}", step.number, {}
        self._purpose = "compaction" if step.cut or step.summarises or self._agent.summarises else "generate"
        self._request = f"{key}/request" if step.requests else None
        seq, response = self._follow_context(step, key), step.response
        if self._request and not step.inherited:
            # Where a step stands for several, the last has the reply and the usage of all.
            for number in range(1, step.requests):
                unknown = Response(model=response.model, provider=response.provider)
                self._add_request(f"{self._request}{number}", unknown, step.start, step.estimated)
            self._add_request(self._request, response, step.start, step.estimated, step)
        if step.kind:
            shown, shown_of = self._shown(step)
            record = Record(
                key, cursor.agent, step.kind, cursor.turn, step.number, step.inherited, (builder.position,),
                self._request, name_of(step), shown, step.status, start=step.start, end=step.time,
                estimated=step.estimated, message_seq=seq, note=0, call_id=step.call_id,
                images=count_images(step.blocks), preview_of=shown_of, first_token=response.first_token,
            )  # fmt: skip
            builder.add(record)

    def _call(self, call: Call) -> None:
        cursor, text, images, block = self.cursor, text_of(call.blocks), count_images(call.blocks), call.call
        key, shown = f"{cursor.agent}/{call.id}", preview(text) or _other(call)
        seq = cursor.to_context(key, None) if call.is_sent and call.role != "subtool" else None
        if call.role == "context":
            cursor.instant(
                call, "context", name=call.name, preview=shown or preview(block.text), status=call.status,
                start=call.start, estimated=call.estimated, images=images, message_seq=seq,
            )  # fmt: skip
        else:
            name, (action, target) = block.name, action_and_target(block.name, block.text)
            kind = block.kind or ("mcp" if name and name.startswith("mcp__") else "tool")
            record = Record(
                key, cursor.agent, kind, cursor.turn, cursor.seq, call.inherited, (self.builder.position,),
                self._request, name and intern(name), preview(block.text), call.status, call.start, call.time,
                call.estimated, seq, note=0, call_id=block.id, action=action, target=target,
                result_preview=shown if call.is_sent else None,
                result_chars=len(text) if call.is_sent else None, images=images,
            )  # fmt: skip
            code = exit_code_of(record, text, call.status) if call.exit_code is None else call.exit_code
            is_timed = call.wait_ms is not None or call.took_ms is not None
            is_inner, growth = call.role == "subtool", growth_of(block.text) if action == "edit" else None
            # Few calls have any of these, and Python passes more keywords in a dict, which is slow.
            if (code, growth) != (None, None) or is_timed or call.rejected or call.parent_id or is_inner:
                parent = self._declared.get(call.parent_id) if call.parent_id else None
                record = replace(
                    record, exit_code=code, wait_ms=call.wait_ms, took_ms=call.took_ms,
                    depth=parent.depth + 1 if parent else int(is_inner),
                    parent=parent and parent.key, rejected=call.rejected, growth=growth,
                )  # fmt: skip
            self._declared[call.call_id] = record
            self.builder.add(record)
        if call.response and not call.inherited:
            self._add_request(f"{key}/request", call.response, call.start, True)

    def _add_request(
        self, key: str, response: Response, start: float | None, estimated: bool, step: Step | None = None
    ) -> None:
        """It ends, or fails, as `step` does."""
        cursor, usage, stop = self.cursor, response.usage or NO_USAGE, response.stop_reason
        request = Request(
            key, cursor.agent, self._purpose, response_id=response.id, turn=cursor.turn, seq=cursor.seq,
            provider=response.provider, model=response.model and intern(response.model),
            status=step.status if step else "ok", stop_reason=stop, start=start,
            end=step.time if step else None, estimated=estimated, usage=usage,
            result=key.removesuffix("/request") if step and step.kind in _ANSWERS else None,
            lines=(self.builder.position,),
        )  # fmt: skip
        failure, is_partial = step.failure if step else None, response.is_partial
        if failure or is_partial or response.first_token or stop in TOKEN_LIMITS:
            request = replace(
                request, error=preview(str(failure)) if failure else None, first_token=response.first_token,
                hit_token_limit=stop in TOKEN_LIMITS,
                output_is_lower_bound=is_partial and usage.output_tokens is not None,
                output_bytes=size_of(step.blocks if step else ()) if is_partial else None,
            )  # fmt: skip
        self.builder.put_request(replace(request, **response.billing) if response.billing else request)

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

    def _follow_context(self, step: Step, key: str) -> int | None:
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
            seq = self.cursor.to_context(key, None)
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
