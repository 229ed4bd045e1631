"""Pairs tool calls with their results."""

from collections import defaultdict
from collections.abc import Callable
from sys import intern

from msgspec.structs import replace

from ..._model.entities import Record
from ..._model.ids import is_random
from ..._model.text import preview
from ..work.actions import action_and_target
from ..work.changes import growth_of
from ..work.endings import exit_code_of
from ..work.people import is_rejection
from .cursor import Cursor
from .messages import Block, Message, count_images, preview_of, text_of

_NO_CALL = "a tool result has no call in the log, so it is kept as context"
# A shorter time before a tool starts is the harness's own.
LEAST_WAIT_MS = 2000
# These only touch a file, so a longer time than this is not theirs.
INSTANT_ACTIONS, LONGEST_INSTANT_MS = ("read", "edit", "plan"), 10_000


def part_from_wait(call: Record, result: Message) -> None:
    """Where a call's time includes its approval: all of it is a wait, if it was rejected or takes no time."""
    if result.status == "cancelled":
        result.waited = is_rejection(text_of(result.blocks))
    elif result.status == "ok" and call.action in INSTANT_ACTIONS and call.start and result.time:
        result.waited = result.time - call.start > LONGEST_INSTANT_MS
    if result.waited:
        result.start = result.time


def _timed(call: Record, result: Message) -> tuple[Record, float | None]:
    """The call with the start or the duration that its result records, and its end."""
    start, end, took, wait = call.start, result.time, result.duration_ms, None
    if result.start is not None:
        wait = result.start - start if result.waited and start is not None else None
        start = result.start
    if took is not None and (start or end):
        # Results may be written together, when the slowest is in.
        is_late = call.kind == "subtool" and result.start is None
        start, end = (start, start + took) if start and not is_late else ((end or 0) - took, end)
    timed = replace(
        call,
        start=start,
        estimated=took is None and result.waited,
        wait_ms=wait if wait and wait >= LEAST_WAIT_MS else None,
        took_ms=None if start else took,
    )
    return timed, end


def _is_renumbered(known: Record, block: Block, request: str | None) -> bool:
    """Some models number their calls anew in each response."""
    if known.request == request or known.status == "unfinished" or is_random(block.id):
        return False
    return (known.name, known.preview) != (block.name, preview(block.text))


class Calls:
    def __init__(self, cursor: Cursor) -> None:
        self._cursor, self._builder = cursor, cursor.builder
        # The latest call with each id, and the earlier ones that still lack a result.
        self.by_id: dict[str | None, Record] = {}
        self._waiting: defaultdict[str | None, list[Record]] = defaultdict(list)
        # Results that came before their call, or without one, each with its record.
        self._strays: dict[str, tuple[Message, Record]] = {}
        # Called with each call that may start a sub-agent, and its arguments.
        self.on_agent: Callable[[Record, str], None] | None = None

    def call(self, block: Block, number: int, message: Message, request: str | None) -> Record | None:
        """`number` is the block's index in its message. None if the call is known already."""
        cursor, name, call_id, arguments = self._cursor, block.name, block.id, block.text
        if call_id in self.by_id and self._comes_again(block, number, request):
            return None
        action, target = action_and_target(name, arguments)
        record = self.by_id[call_id] = Record(
            cursor.key_of("call", block.key or call_id or f"{cursor.id}#{number}"),
            cursor.agent,
            block.kind or ("mcp" if name and name.startswith("mcp__") else "tool"),
            cursor.turn,
            cursor.seq,
            message.inherited,
            (self._builder.position,),
            request,
            name and intern(name),
            preview(arguments),
            "unfinished",
            start=message.start or message.time,
            estimated=message.start is None,
            note=number,
            call_id=call_id,
            action=action,
            target=target,
            growth=growth_of(arguments) if action == "edit" else None,
        )
        self._builder.add(record)
        if action == "agent" and self.on_agent:
            self.on_agent(record, arguments)
        if self._strays and block.id in self._strays:
            result, stray = self._strays.pop(block.id)
            self._builder.problems.pop((stray.lines[0], _NO_CALL), None)
            self._builder.put(replace(stray, kind="event", message_seq=None))
            self._answer(record, result, stray.message_seq, stray.lines[0])
        return record

    def result(self, message: Message) -> Record | None:
        """Gives the call that it answers. None for a result that has none, or that only comes again."""
        cursor = self._cursor
        call = self._answered_by(message.call_id) if self._waiting else self.by_id.get(message.call_id)
        key = call.key if call else cursor.key_of("result", message.call_id or cursor.id)
        seq = cursor.to_context(key, message.time)
        if call is None:
            self._keep_stray(message, key, seq)
        elif call.status == "unfinished" or (message.status != "ok" and call.status == "ok"):
            return self._answer(call, message, seq, self._builder.position)
        elif self._builder.keys[-1] != cursor.key and self._builder.position not in call.lines:
            cursor.instant(message, "event", name="tool_result", preview=preview_of(message))
        return None

    def subtool(self, message: Message) -> None:
        parent, (call, *result) = self.by_id.get(message.call_id), message.blocks
        action, target = action_and_target(call.name, call.text)
        record = self._cursor.instant(
            message,
            "subtool",
            action=action,
            target=target,
            key=self._cursor.key_of("call", call.key or call.id or self._cursor.id),
            name=call.name,
            preview=preview(call.text),
            call_id=call.id,
            **(
                {"parent": parent.key, "request": parent.request, "depth": parent.depth + 1} if parent else {}
            ),
        )
        self.by_id[call.id] = record
        answered = self._answer(record, replace(message, blocks=result), None, self._builder.position)
        self._builder.put(replace(answered, lines=record.lines))

    def update(self, call: Record) -> Record:
        if self.by_id[call.call_id].key == call.key:
            self.by_id[call.call_id] = call
        self._builder.put(call)
        return call

    def _answered_by(self, call_id: str | None) -> Record | None:
        """The latest call with that id that has no result. Calls without ids are answered in order."""
        latest, waiting = self.by_id.get(call_id), self._waiting.get(call_id)
        if waiting and (call_id is None or (latest and latest.status != "unfinished")):
            return waiting.pop(-1 if call_id else 0)
        return latest

    def _comes_again(self, block: Block, number: int, request: str | None) -> bool:
        """If not, it is another call with the same id, and the earlier one may still get its result."""
        known = self.by_id[block.id]
        if block.id and not block.key:
            if _is_renumbered(known, block, request):
                block.key = f"{block.id}~{self._cursor.id}#{number}"
                return False
            if known.request != request:
                self._builder.problem(f"the call id {preview(block.id)!r} is used twice, and counts once")
            return True
        if known.status == "unfinished":
            self._waiting[block.id].append(known)
        return False

    def _answer(self, call: Record, result: Message, seq: int | None, position: int) -> Record:
        blocks, end, code = result.blocks, result.time, result.exit_code
        if len(blocks) == 1 and blocks[0].type == "text" and result.preview is None:
            shown, images = preview(text := blocks[0].text), 0
        else:
            text, shown, images = text_of(blocks), preview_of(result), count_images(blocks)
        if result.start is not None or result.duration_ms is not None:
            call, end = _timed(call, result)
        elif call.wait_ms or call.took_ms is not None or not call.estimated:
            call = replace(call, estimated=True, wait_ms=None, took_ms=None)
        if code is None and call.action == "shell":
            code = exit_code_of(call, text, result.status)
        if end and call.start and end < call.start:
            end = self._cursor.checked_end(call.start, end)
        return self.update(
            replace(
                call,
                lines=(call.lines[0], position),
                status=result.status,
                end=end,
                message_seq=seq,
                exit_code=code,
                result_preview=shown,
                result_chars=len(text),
                images=images,
            )
        )

    def _keep_stray(self, message: Message, key: str, seq: int) -> None:
        if message.call_id in self._strays:
            return
        from_top = self._cursor.context.from_top
        record = self._cursor.instant(
            message,
            # In a later page, its call may only be out of sight.
            "context" if from_top else "event",
            key=key,
            name="tool_result",
            preview=preview_of(message),
            status=message.status,
            images=count_images(message.blocks),
            message_seq=seq,
        )
        if message.call_id:
            self._strays[message.call_id] = message, record
        if from_top:
            self._builder.problem(_NO_CALL)
