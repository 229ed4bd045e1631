"""Joins the events of one request or call, and deals sub-agents their lines."""

from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from ..._model.builder import Builder
from ..._model.entities import MAIN_AGENT, Record, Spawn
from ..._model.json_text import parse_json
from ..._model.text import preview
from ..core.announced import Announced
from ..core.calls import LEAST_WAIT_MS
from ..core.context import Context
from ..core.messages import Message, Response
from ..core.parser import MessageParser
from ..values import Json, fields, text, word
from .sums import Sums

# Takes a sub-agent's id, parent, label and start, and gives the positions of its lines to add to.
StartChild = Callable[[str, str, str | None, float | None], list[int]]


class EventParser(MessageParser):
    def __init__(self, builder: Builder, context: Context, numbers: Iterator[int]) -> None:
        super().__init__(builder, context, numbers)
        self._announced = Announced(self)
        # The model that was last chosen, and when it was last asked.
        self._model: str | None = None
        self._asked: float | None = None
        self._newest: Response | None = None
        # Of the calls with no result: when each began to run, and whether it had asked for approval.
        self._running: dict[str | None, tuple[float | None, bool]] = {}
        # By the id of each request for approval, its call.
        self._approvals: dict[str | None, str | None] = {}
        self._aborted: dict[str | None, Record] = {}

    def take(self, message: Message) -> None:
        if message.role == "assistant" and message.response:
            message.response = self._newest = self._response(message, message.response)
            self._model = message.response.model
            self._running |= {block.id: (None, False) for block in message.blocks if block.type == "call"}
        elif message.role == "compaction" and message.response:
            message.response.model = message.response.model or self._model
        elif message.ends_turn:
            self._abort(message.time)
        elif message.role == "user" and message.starts_turn:
            self._announced.waiting.clear()
            self._running.clear()
        super().take(message)

    def event(self, message: Message) -> None:
        kind, data = message.name, fields(message.raw, "data")
        if response := message.response:
            self.cursor.event(message, kind, preview(response.model or ""))
            self._announced.add(message, response, "generate" if "usage" in data else "compaction")
            return
        super().event(message)
        if kind == "assistant.turn_start":
            self._asked = message.time
        elif kind == "assistant.turn_end":
            self._asked = None
        elif kind == "tool.execution_start":
            self._start(word(data, "toolCallId"), data, message.time)
        elif kind == "permission.requested":
            call_id = self._approvals[word(data, "requestId")] = text(data, "permissionRequest", "toolCallId")
            self._ask(call_id, message.time)
        elif kind == "permission.completed":
            self._answered(self._approvals.pop(word(data, "requestId"), None), data, message.time)
        elif kind == "subagent.started" and (call := self.calls.by_id.get(word(data, "toolCallId"))):
            self.builder.spawns[call.key] = Spawn(call=call.key, child=child_named(message.raw))
        elif kind == "session.task_complete":
            self.replies.close("ok")
            self.turns.status, self.turns.end = "ok", message.time
        elif model := word(data, "chosenModel", "newModel", "selectedModel"):
            self._model = None if model == "auto" else model

    def result(self, message: Message) -> Record | None:
        start, asked = self._running.pop(message.call_id, (None, False))
        if call := self._aborted.pop(message.call_id, None):
            self.calls.update(call)
            message.status = "ok" if message.status == "ok" else "cancelled"
        if (call := self.calls.by_id.get(message.call_id)) and call.rejected:
            message.status = "cancelled"
        message.start, message.waited = start, asked
        if start and message.time and message.time >= start:
            message.duration_ms = message.time - start
        return super().result(message)

    def _response(self, reply: Message, own: Response) -> Response:
        """One call may be several messages, and in recent releases has its usage on an earlier line."""
        asked, self._asked = self._asked, None
        if waiting := [each for each in self._announced.waiting if each.id in (own.id, None)]:
            return self._announced.claim(waiting[-1], reply)
        if (newest := self._newest) and own.id and own.id == newest.id and asked is None:
            return newest if newest.usage else replace(newest, usage=own.usage)
        return replace(own, name=self.cursor.id, model=own.model or self._model, start=asked)

    def _start(self, call_id: str | None, data: Json, time: float | None) -> None:
        if self._running.get(call_id) == (None, False):
            self._running[call_id] = time, False
        if text(data, "mcpServerName") and (call := self.calls.by_id.get(call_id)):
            self.calls.update(replace(call, kind="mcp"))

    def _ask(self, call_id: str | None, time: float | None) -> None:
        """Its wait begins with its first request for approval."""
        if call_id in self._running and (call := self.calls.by_id.get(call_id)):
            if not self._running[call_id][1]:
                self.calls.update(replace(call, start=time or call.start))
            self._running[call_id] = None, True

    def _answered(self, call_id: str | None, data: Json, time: float | None) -> None:
        if call_id in self._running and (call := self.calls.by_id.get(call_id)):
            self._running[call_id] = time, True
            if text(data, "result", "kind") in ("denied-interactively-by-user", "reject"):
                self.calls.update(replace(call, rejected=True))

    def _abort(self, time: float | None) -> None:
        """A call that a person stops seldom completes."""
        for call_id, (start, asked) in self._running.items():
            if (call := self.calls.by_id.get(call_id)) and call.status == "unfinished":
                began = start or (time if asked else call.start)
                wait = began - call.start if asked and began and call.start else 0
                end, waited = self.cursor.checked_end(began, time), wait if wait >= LEAST_WAIT_MS else None
                self.calls.update(replace(call, status="cancelled", start=began, end=end, wait_ms=waited))
                self._aborted[call_id] = call


class MainParser(EventParser):
    def __init__(self, builder: Builder, context: Context, numbers: Iterator[int], start: StartChild) -> None:
        super().__init__(builder, context, numbers)
        self._start_child, self._sums, self._seen = start, Sums(), set[str | None]()
        # The lines of each sub-agent, and the sub-agent that each name and call stands for.
        self._lines: dict[str, list[int]] = {}
        self._children: dict[str | None, str] = {}
        self._callers: dict[str | None, str] = {}
        # How each call for a sub-agent describes its task.
        self._tasks: dict[str | None, str | None] = {}

    def read(self, messages: Sequence[Message]) -> None:
        (message,) = messages
        event, data = message.raw, fields(message.raw, "data")
        if (owner := self._owner(message, data)) != MAIN_AGENT:
            if owner is None or (message.id and message.id in self._seen):
                return
            self._seen.add(message.id)
            self._lines[owner].append(self.builder.position)
            self._callers |= {block.id: owner for block in message.blocks if block.type == "call"}
        else:
            super().read(messages)
        for block in message.blocks:
            if block.name == "task":
                self._tasks[block.id] = text(parse_json(block.text), "description")
        if message.response and event.get("type") == "session.compaction_complete":
            self._sums.compaction(message.response)
        elif message.response:
            self._sums.call(message.response)
        elif message.name == "session.shutdown" and owner == MAIN_AGENT:
            self._sums.shutdown(data)

    def flush(self) -> None:
        self.builder.reported = self._sums.reported()
        super().flush()

    def _owner(self, message: Message, data: Json) -> str | None:
        """None for a sub-agent that began in an earlier page."""
        call_id = word(data, "toolCallId") or text(data, "permissionRequest", "toolCallId")
        if message.name == "subagent.started" and (child := child_named(message.raw)):
            parent = self._callers.get(call_id, MAIN_AGENT)
            label = self._tasks.get(call_id) or word(data, "agentDisplayName", "agentName")
            self._add(child, parent, label, message.time)
            self._children[call_id] = child
            return parent
        name = word(message.raw, "agentId") or word(data, "parentToolCallId")
        if name is None or name == MAIN_AGENT:
            if message.raw.get("type") == "subagent.failed":
                return self._children.get(call_id, MAIN_AGENT)
            return MAIN_AGENT if call_id in self.calls.by_id else self._callers.get(call_id, MAIN_AGENT)
        if name not in self._children and self.context.from_top:
            self._add(name, MAIN_AGENT, None, message.time)
        return self._children.get(name)

    def _add(self, child: str, parent: str, label: str | None, time: float | None) -> None:
        if child not in self._lines:
            self._lines[child] = self._start_child(child, parent, label and preview(label), time)
            self._children[child], self.builder.children[child] = child, False


def child_named(started: Json) -> str | None:
    """Early releases know a sub-agent only by the call that started it."""
    name = word(started, "agentId") or word(fields(started, "data"), "toolCallId")
    return None if name == MAIN_AGENT else name
