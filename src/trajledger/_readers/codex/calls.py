"""Pairs calls with their outputs and end events, and puts a script's operations beneath it."""

from typing import Any

from msgspec.structs import replace

from ..._model.entities import Record, Spawn, Status
from ..._model.json_text import parse_json
from ..._model.text import PREVIEW_CHARS, preview
from ..._model.times import LATEST_MS
from ..values import at
from .content import arguments_of, content_of, image_count, name_of, text_of
from .cursor import Cursor
from .outcomes import OPERATION_NAMES, Outcome, described, failure_of, outcome_of
from .responses import Responses
from .shapes import Call, CustomCall, Drawing, Operation, Output, ToolSearch, WebSearch


class Calls:
    def __init__(self, cursor: Cursor, responses: Responses) -> None:
        self._cursor, self._builder, self._responses = cursor, cursor.builder, responses
        # By call id. A command's end can be logged turns after its output.
        self._keys: dict[str | None, str] = {}
        # Those of this turn with no output yet, oldest first.
        self._open: dict[str | None, list[str]] = {}
        self._script: str | None = None

    def leave_turn(self, aborted: bool = False) -> None:
        for key in (key for keys in self._open.values() for key in keys if aborted):
            if (call := self._builder.get(key)).status == "unfinished":
                self._builder.put(replace(call, status="cancelled"))
        self._open, self._script = {}, None

    def call(self, item: Call) -> None:
        cursor, name, shown = self._cursor, name_of(item), preview(arguments_of(item))
        if item.call_id and item.call_id in self._open:
            earlier = self._builder.get(self._keys[item.call_id])
            if (earlier.name, earlier.preview) == (name, shown):
                self._builder.problem("the call is repeated, and counts once")
                return
        reply = self._responses.item(name or "", "calls")
        # The provider runs these itself, and no output follows.
        is_hosted = isinstance(item, WebSearch | Drawing) or (type(item) is ToolSearch and not item.call_id)
        record = Record(
            key=cursor.key,
            agent=reply.agent,
            kind="mcp" if name and name.startswith("mcp__") else "tool",
            turn=cursor.turn,
            seq=cursor.ordinal,
            request=reply.request,
            name=name,
            preview=shown,
            images=int(isinstance(item, Drawing) and bool(item.result)),
            status="ok" if is_hosted else "unfinished",
            start=cursor.time,
            inherited=cursor.inherited,
            call_id=item.call_id,
            lines=(self._builder.position,),
        )
        self._builder.add(record)
        self._responses.adopt(record.key)
        self._keys[item.call_id] = record.key
        if not is_hosted:
            self._open.setdefault(item.call_id, []).append(record.key)
        if name == "exec" and isinstance(item, CustomCall):
            self._script = record.key

    def output(self, item: Output) -> bool:
        """False if it answers no known call."""
        cursor, waiting = self._cursor, self._open.get(item.call_id)
        key = waiting.pop(0) if waiting else self._keys.get(item.call_id)
        if key is None:
            return False
        if not waiting:
            self._open.pop(item.call_id, None)
        call, content = self._builder.get(key), content_of(item)
        outcome = outcome_of(text_of(content))
        start, end, estimated = self._span(call, outcome)
        failed = outcome.failure or call.status == "error"
        status: Status = "error" if failed else "cancelled" if outcome.aborted else "ok"
        body = outcome.text[outcome.body_at : outcome.body_at + 4 * PREVIEW_CHARS]
        self._builder.put(
            replace(
                call,
                status=status,
                start=start,
                end=end,
                estimated=estimated,
                result_preview=preview(body) or outcome.failure or call.result_preview or "",
                result_chars=(call.result_chars or 0) + len(outcome.text),
                images=call.images + image_count(content),
                message_seq=cursor.to_context(key),
                lines=(*call.lines, self._builder.position),
            )
        )
        if call.name == "spawn_agent":
            self._spawned(call, at(parse_json(outcome.text), "agent_id"))
        self._responses.output(start if estimated else None)
        cursor.ready = cursor.time
        return True

    def operation(self, operation: Operation, data: bytes, start: float | None, end: float | None) -> bool:
        """False if it is neither the end of a call nor part of a script."""
        call_id = operation.call_id or operation.id or operation.event_id
        start, end = (t if t and 0 < t < LATEST_MS and self._cursor.time else None for t in (start, end))
        if isinstance(call_id, str) and call_id in self._keys:
            self._ended(self._builder.get(self._keys[call_id]), operation, end or self._cursor.time)
        elif self._script and operation.type in OPERATION_NAMES and operation.source != "user_shell":
            self._nested(self._builder.get(self._script), operation, operation_in(data), start, end)
        else:
            return False
        return True

    def _span(self, call: Record, outcome: Outcome) -> tuple[float | None, float | None, bool]:
        time = self._cursor.time
        if not self._responses.is_batch:
            return call.start, call.end or self._builder.checked_end(call.start, time), call.estimated
        # A call and its output that are written together tell nothing by their times.
        if time is None or outcome.seconds is None:
            return call.start, None, True
        return max(1, time - outcome.seconds * 1000), time, True

    def _ended(self, call: Record, operation: Operation, end: float | None) -> None:
        is_running = call.status == "unfinished"
        self._builder.put(
            replace(
                call,
                kind="mcp" if OPERATION_NAMES.get(operation.type) == "mcp" else call.kind,
                status="error" if failure_of(operation) else call.status,
                end=self._builder.checked_end(call.start, end) if is_running else call.end,
                lines=(*call.lines, self._builder.position),
            )
        )
        if call.name == "spawn_agent":
            self._spawned(call, operation.new_thread_id or operation.agent_thread_id)

    def _nested(
        self, script: Record, operation: Operation, value: Any, start: float | None, end: float | None
    ) -> None:
        name, arguments, result = described(value)
        record, failure = (
            self._cursor.record("subtool", preview(name), preview(arguments)),
            failure_of(operation),
        )
        self._builder.add(
            replace(
                record,
                request=script.request,
                parent=script.key,
                depth=1,
                status="error" if failure else "cancelled" if operation.status == "declined" else "ok",
                start=start or record.start,
                end=start and self._builder.checked_end(start, end),
                call_id=next((i for i in (operation.call_id, operation.id) if isinstance(i, str)), None),
                result_preview=preview(result or failure or ""),
                result_chars=len(result),
            )
        )
        if script.request is None and script.call_id in self._open:
            self._responses.adopt(record.key)

    def _spawned(self, call: Record, child: Any) -> None:
        if child and isinstance(child, str) and not call.inherited:
            self._builder.spawns[call.key] = Spawn(call=call.key, child=child)
            self._builder.children[child] = True


def operation_in(data: bytes) -> Any:
    """All the fields of the operation on a line."""
    payload = at(parse_json(data), "payload")
    return next((each for each in (at(payload, "item"), payload) if isinstance(each, dict)), {})
