"""A call's end events and its waits for approval, and the operations beneath a script."""

from msgspec import Struct
from msgspec.structs import replace

from ..._model.entities import Record, Spawn
from ..._model.json_text import parse_json
from ..._model.text import preview
from ..core.calls import LEAST_WAIT_MS, Calls
from ..core.cursor import Cursor
from ..core.messages import Block, Message, count_images, seq_of, text_of
from ..values import Json, at, epoch_ms, first
from ..work.actions import action_and_target
from .decoding import drawn_by, late_answers
from .outcomes import final_status, own_time

# In the context, each message needs a key of its own. What follows this mark is no part of its record's.
PIECE = "\0"
_SERVED = ("web_search_call", "image_generation_call")
# Of the time that a tool reports.
_ROUNDING_MS = 100


class _Open(Struct, gc=False):
    key: str
    asks_leave: bool
    # From its end event: when it could have begun, and its own time.
    timing: tuple[float, float] | None = None


class RolloutCalls(Calls):
    def __init__(self, cursor: Cursor) -> None:
        super().__init__(cursor)
        # Whether the approval policy lets Codex ask a person.
        self.may_ask = True
        # Those of this turn with no output yet, by call id, oldest first.
        self._open: dict[str | None, list[_Open]] = {}
        self._script: str | None = None
        # Until then a call may have waited for the model, or for the call before it.
        self._busy_until = 0.0

    def leave_turn(self, aborted: bool = False) -> None:
        for each in [each for calls in self._open.values() for each in calls] if aborted else ():
            if (call := self._builder.get(each.key)).status == "unfinished":
                self.update(replace(call, status="cancelled"))
        self._open, self._script = {}, None

    def is_repeat(self, block: Block) -> bool:
        known = self.by_id[block.id] if block.id in self._open and block.id else None
        return known is not None and (known.name, known.preview) == (block.name, preview(block.text))

    def issue(self, block: Block, line: Message, item_type: str, item: Json, request: str | None) -> str:
        """Gives its key."""
        block.key, line.start, self._busy_until = self._cursor.id, line.time, line.time or 0
        call = self.call(block, 0, line, request)
        assert call is not None
        # The provider runs these itself, and no output follows.
        if item_type in _SERVED or (item_type == "tool_search_call" and not block.id):
            self.update(replace(call, status="ok", images=int(bool(drawn_by(item_type, item)))))
        else:
            self._open.setdefault(block.id, []).append(_Open(call.key, "escalated" in block.text))
            if block.name == "exec" and item_type == "custom_tool_call":
                self._script = call.key
        return call.key

    def output(self, result: Message, is_batch: bool) -> Record | None:
        """None if it answers no known call."""
        waiting = self._open.get(result.call_id)
        opened = waiting.pop(0) if waiting else None
        if not waiting:
            self._open.pop(result.call_id, None)
        if (call := self._builder.get(opened.key) if opened else self.by_id.get(result.call_id)) is None:
            return None
        position, time, took = self._builder.position, result.time, result.duration_ms
        self._cursor.context.add(position, call.key if opened else f"{call.key}{PIECE}{position}")
        start, end, wait, said = call.start, call.end or time, call.wait_ms, text_of(result.blocks)
        if is_batch:
            # A call and its output that are written together tell nothing by their times.
            start, end = (max(1.0, time - took), time) if time and took is not None else (start, None)
        elif start and end and end - start < LEAST_WAIT_MS:
            end = end if start <= end else self._builder.checked_end(start, end)
        elif start and end and opened:
            waited = self._wait(call, opened, result, end) if self.may_ask else None
            start, wait = waited or (self._turn_to_run(call, result, end) or start, wait)
        answered = replace(
            call,
            status=final_status(call.status, result.status, True),
            start=start,
            end=end,
            estimated=is_batch or wait is not None or start != call.start,
            wait_ms=wait,
            result_preview=preview(result.preview or "") or call.result_preview or "",
            exit_code=call.exit_code if result.exit_code is None else result.exit_code,
            result_chars=len(said) + (call.result_chars or 0),
            images=count_images(result.blocks) + call.images,
            message_seq=seq_of(position),
            lines=(*call.lines, position),
        )
        self.update(answered)
        if call.name == "spawn_agent":
            self._spawned(call, at(parse_json(said), "agent_id"))
        self._busy_until = time or 0
        return answered

    def answered_in(self, prompt: Message) -> str | None:
        """Adds its line to the calls whose questions it answers, and gives the id of one."""
        named = (
            dict.fromkeys(each[0] for each in late_answers(text_of(prompt.blocks))) if prompt.is_part else ()
        )
        calls = [call for name in named if name and (call := self.by_id.get(name)) and not call.inherited]
        for call in calls:
            self.update(replace(call, lines=(*call.lines, self._builder.position)))
        return calls[0].call_id if calls else None

    def operation(self, message: Message, event: Json) -> Record | None:
        """The call that it ends, or its own record beneath a script. None if it is neither."""
        block, time = message.blocks[0], message.time
        start, end = (time and epoch_ms(event.get(name)) for name in ("started_at_ms", "completed_at_ms"))
        if block.id and (call := self.by_id.get(block.id)) and call.kind != "subtool":
            return self._ended(call, message, start, end or time)
        if not (self._script and block.name) or message.raw.get("source") == "user_shell":
            return None
        script, took = self._builder.get(self._script), message.duration_ms
        wait = end - start - took if start and end and took is not None and self.may_ask else 0
        if wait < LEAST_WAIT_MS:
            wait = 0
        said, (action, target) = text_of(message.blocks), action_and_target(block.name, block.text)
        return self._cursor.instant(
            message,
            "subtool",
            name=block.name,
            preview=preview(block.text),
            request=script.request,
            parent=script.key,
            depth=1,
            status=message.status,
            start=start + wait if start else time,
            end=start and self._builder.checked_end(start, end),
            wait_ms=wait or None,
            call_id=block.id,
            result_preview=preview(said or str(message.failure or "")),
            result_chars=len(said),
            action=action,
            target=target,
            exit_code=message.exit_code,
            rejected=_was_declined(message),
        )

    def _ended(self, call: Record, event: Message, start: float | None, end: float | None) -> Record:
        if waiting := self._open.get(call.call_id):
            # What ran beside it did not hold it up.
            busy = self._busy_until if end and self._busy_until <= end - (event.duration_ms or 0) else 0
            if event.duration_ms is not None:
                waiting[-1].timing = max(start or 0, busy, call.start or 0), event.duration_ms
            began = start if start and call.start and end and call.start < start <= end else call.start
            call = replace(call, start=began, end=self._builder.checked_end(began, end))
            self._busy_until = max(self._busy_until, end or 0)
        if call.name == "spawn_agent":
            self._spawned(call, first(event.raw, "new_thread_id", "agent_thread_id"))
        kind = "mcp" if (event.blocks[0].name or "").startswith("mcp__") else call.kind
        status = final_status(call.status, event.status, is_output=False)
        code = call.exit_code if event.exit_code is None else event.exit_code
        lines, rejected = (*call.lines, self._builder.position), call.rejected or _was_declined(event)
        return self.update(
            replace(call, kind=kind, status=status, exit_code=code, rejected=rejected, lines=lines)
        )

    def _wait(self, call: Record, opened: _Open, result: Message, end: float) -> tuple[float, float] | None:
        """Its real start, and the wait before that.

        Codex logs no approval. A call waited for one if it took much longer than the tool says that it ran.
        """
        free, took = max(call.start or 0, 0 if call.end else self._busy_until), own_time(result)
        is_rejected = result.status == "cancelled" and "rejected" in text_of(result.blocks)[-100:]
        if opened.timing:
            free, took = opened.timing
        elif call.key == self._script or (self._open and not (opened.asks_leave or call.end)):
            # Outputs may be written together, when the slowest is in.
            return None
        elif took is None and (is_rejected or call.name == "apply_patch"):
            took = 0
        return None if took is None or end - took - free < LEAST_WAIT_MS else (end - took, end - took - free)

    def _turn_to_run(self, call: Record, result: Message, end: float) -> float | None:
        """When the call before it ended, if by its own time it ran only after that."""
        free, took = self._busy_until, None if call.end else own_time(result)
        is_queued = (
            took is not None and (call.start or 0) + LEAST_WAIT_MS <= free <= end - took + _ROUNDING_MS
        )
        return min(free, end) if is_queued else None

    def _spawned(self, call: Record, child: object) -> None:
        if child and isinstance(child, str) and not call.inherited:
            self._builder.spawns[call.key] = Spawn(call=call.key, child=child)
            self._builder.children[child] = True


def _was_declined(operation: Message) -> bool:
    return operation.status == "cancelled" and operation.raw.get("status") == "declined"
