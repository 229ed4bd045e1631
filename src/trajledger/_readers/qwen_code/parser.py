"""Joins each reply and result to the telemetry that times it, and deals sub-agents theirs."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import inf

from msgspec.structs import replace

from ..._model.builder import Builder
from ..._model.entities import MAIN_AGENT, NO_USAGE, Record, Spawn
from ..._model.json_text import as_text, parse_json
from ..._model.text import preview
from ..._storage.lines import Lines
from ..._storage.subset import SubsetLines
from ..core.announced import Announced
from ..core.calls import part_from_wait
from ..core.context import Context
from ..core.messages import Message, Response, text_of
from ..core.parser import MessageParser
from ..values import Json, text, word
from ..work.people import is_rejection
from .decoding import CALL, ERROR, owner_of


@dataclass(eq=False)
class Telemetry:
    """What the main file has of one sub-agent."""

    lines: SubsetLines
    label: str | None
    created: float | None
    requests: list[Message] = field(default_factory=list)


class ChatParser(MessageParser):
    def __init__(self, builder: Builder, context: Context, numbers: Iterator[int]) -> None:
        super().__init__(builder, context, numbers)
        self._announced = Announced(self)
        # The request for a summary that no compaction has followed yet.
        self._summary: Response | None = None

    def take(self, message: Message) -> None:
        """The messages after a compaction's summary are what it kept."""
        if self.cursor.number and self.builder.position in self.context.compactions:
            self.carry(message)
        elif message.role == "assistant" and message.response:
            head = self.context.head
            self._reply(message, message.response)
            if message.name == ERROR:
                self.context.move(self.builder.position, head)
        else:
            if message.role == "user" and message.starts_turn:
                self._announced.waiting, self._summary = [], None
            elif message.role == "compaction":
                summary, self._summary = self._summary, None
                message.response = summary and self._announced.claim(summary, message)
            super().take(message)

    def _reply(self, message: Message, response: Response) -> None:
        self.replies.read(message, response)
        for block in message.blocks:
            if block.type == "call" and (call := self.calls.by_id[block.id]).action == "agent":
                asked = parse_json(block.text)
                task = preview(text(asked, "prompt") or "")
                # A sub-agent is known by its description, or in early releases by its type.
                for label in {preview(text(asked, name) or "") for name in ("description", "subagent_type")}:
                    self.builder.spawns[f"{call.key} {label}"] = Spawn(call=call.key, label=label, task=task)

    def _claim(self, reply: Message, own: Response) -> Response | None:
        """A reply and its telemetry share no id, but have the same usage."""
        waiting = [it for it in self._announced.waiting if it.status == "ok" and it is not self._summary]
        size = (own.usage or NO_USAGE).input_tokens
        same = [each for each in waiting if not size or (each.usage or NO_USAGE).input_tokens == size]
        return self._announced.claim(same[-1], reply) if same else None


class MainParser(ChatParser):
    def __init__(
        self,
        builder: Builder,
        context: Context,
        numbers: Iterator[int],
        lines: Lines,
        told: dict[str, Telemetry],
    ) -> None:
        super().__init__(builder, context, numbers)
        # Of all pages, and of this run of them.
        self._lines, self._told, self._own = lines, told, dict[str, Telemetry]()
        # The telemetry of calls whose result is still to come.
        self._ended: list[Message] = []
        # The calls that have no result line, as they were before telemetry told of a failure.
        self._open: dict[str | None, Record] = {}
        if context.from_top:
            told.clear()

    def event(self, message: Message) -> None:
        if not message.meta:
            super().event(message)
            return
        self.cursor.event(message, message.name, preview(message.preview or ""))
        if agent := owner_of(message.meta):
            self._deal(agent, message)
        elif message.response:
            is_summary = (text(message.meta, "prompt_id") or "").startswith("compress")
            self._announced.add(message, message.response, "compaction" if is_summary else "generate")
            self._summary = message.response if is_summary else self._summary
        elif message.name == CALL:
            self._ended.append(message)

    def take(self, message: Message) -> None:
        if message.name == ERROR and owner_of(message.meta):
            self.event(message)
        elif not message.is_part or self._is_answer(message):
            super().take(message)

    def _is_answer(self, failure: Message) -> bool:
        """Gives a failure from telemetry its call, which may be of an earlier reply."""
        ended = self._ended[-1]
        began = (ended.time or 0) - (ended.duration_ms or 0)
        calls = (self.calls.by_id[name] for name, call in self._open.items() if _tells_of(ended, call))
        if waiting := [call for call in calls if call.status == "unfinished"]:
            failure.call_id = min(waiting, key=lambda call: abs((call.start or 0) - began)).call_id
        return bool(waiting)

    def result(self, message: Message) -> Record | None:
        if not message.is_part and (call := self._open.pop(message.call_id, None)):
            self.calls.update(call)
        if (call := self.calls.by_id.get(message.call_id)) and (ended := self._end_of(call, message)):
            # Results are written together, when the slowest is in.
            message.time, took = ended.time or message.time, ended.duration_ms
            is_rejected = message.status == "cancelled" and is_rejection(text_of(message.blocks))
            if is_rejected or ended.meta.get("decision") in ("accept", "reject", "modify"):
                part_from_wait(call, message)
            elif message.time and took is not None:
                message.start = message.time - took
        if message.status == "cancelled" and not (call and call.turn != self.cursor.turn):
            # Unless a reply follows.
            message.ends_turn = "cancelled", None
        head, call = self.context.head, super().result(message)
        if call and message.is_part:
            # A result line may yet follow, and the model was given only one.
            self.context.move(self.builder.position, head)
            call = self.calls.update(replace(call, message_seq=None))
        return call

    def _end_of(self, call: Record, result: Message) -> Message | None:
        if result.is_part:
            return self._ended[-1]
        for number, each in enumerate(self._ended):
            if _tells_of(each, call):
                return self._ended.pop(number)
        return None

    def _reply(self, message: Message, response: Response) -> None:
        if message.name != ERROR:
            self._ended.clear()
            if told := self._claim(message, response):
                model, usage = told.model or response.model, told.usage or response.usage
                response = replace(told, model=model, usage=usage)
            elif not (response.usage or any(block.type == "call" for block in message.blocks)):
                # Only an interrupted reply has neither telemetry nor usage.
                response.status = "cancelled"
        message.response = response
        super()._reply(message, response)
        self._open |= {each.id: self.calls.by_id[each.id] for each in message.blocks if each.type == "call"}

    def _deal(self, agent: str, message: Message) -> None:
        event: Json = message.meta
        if message.inherited or agent == MAIN_AGENT:
            return
        if agent not in self._own:
            # A later page may begin after the sub-agent did.
            if not (self.context.from_top or (message.response and event["prompt_id"].endswith("#0"))):
                return
            label = preview(word(event, "subagent_task_name", "subagent_name") or agent)
            created = (message.response and message.response.start) or message.time
            self._own[agent] = self._told[agent] = Telemetry(SubsetLines(self._lines), label, created)
            self.builder.children[agent] = False
            if call := self.calls.by_id.get(agent.removeprefix(f"{text(event, 'subagent_name')}-")):
                self.builder.spawns[call.key] = Spawn(call=call.key, child=agent)
        self._own[agent].lines.positions.append(self.builder.position)
        if message.response:
            self._own[agent].requests.append(replace(message, meta=None))


def _tells_of(ended: Message, call: Record) -> bool:
    if named := word(ended.meta, "call_id"):
        return named == call.call_id
    # Some releases give telemetry no id of its call.
    arguments = preview(as_text(ended.meta.get("function_args")) or "")
    return (text(ended.meta, "function_name"), arguments) == (call.name, call.preview)


class ChildParser(ChatParser):
    """A reply is one line, and then a line for each call. Its telemetry is in the main file."""

    def __init__(
        self, builder: Builder, context: Context, numbers: Iterator[int], told: list[Message]
    ) -> None:
        super().__init__(builder, context, numbers)
        self._told = told[::-1]
        # The name of the reply that a line of calls would belong to.
        self._open: str | None = None
        self._has_rounds = False

    def take(self, message: Message) -> None:
        if message.role == "event" and message.call_id:
            if call := self.result(message):
                self.calls.update(replace(call, result_preview=None, result_chars=None))
            return
        if message.role == "user" or (message.role == "tool" and not self._has_rounds):
            self._open = None
        super().take(message)

    def flush(self) -> None:
        if self.builder.keys:
            self._announce(inf)
        super().flush()

    def _reply(self, message: Message, response: Response) -> None:
        is_round = message.meta is not None
        self._has_rounds |= is_round
        if is_round or response.usage or self._open is None:
            self._announce(message.time or 0)
            if message.name is None and (told := self._claim(message, response)):
                response = replace(told, usage=told.usage or response.usage)
            self._open = self.cursor.id
        else:
            # The reply had ended when the call was written.
            message.start, message.time = message.start or message.time, None
        message.response = response = replace(response, name=self._open)
        super()._reply(message, response)

    def _announce(self, until: float) -> None:
        while self._told and (self._told[-1].time or 0) <= until:
            if response := (told := self._told.pop()).response:
                self._announced.add(told, replace(response, name=told.id or f"+{len(self._told)}"))
