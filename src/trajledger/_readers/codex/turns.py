"""Turns, their prompts, and the rollbacks that take turns away."""

from collections import deque
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from msgspec.structs import replace

from ..._model.entities import Status, Turn
from ..._model.text import preview
from .calls import Calls
from .content import image_count, injected_name, producer_of, typed_text
from .context import START
from .cursor import Cursor
from .responses import Responses
from .shapes import Mail, Message, TaskComplete, TurnAborted

# A prompt's item and its event are neighbours.
_MOST_UNPAIRED = 8


class _Mark(NamedTuple):
    """A place to go back to."""

    ordinal: int | None
    after: str | None
    head: int


class _Unpaired(NamedTuple):
    key: str
    text: str
    mark: _Mark


class Turns:
    def __init__(self, cursor: Cursor, responses: Responses, calls: Calls) -> None:
        self._cursor, self._builder, self._responses, self._calls = cursor, cursor.builder, responses, calls
        self._numbers: Iterator[int] = count(1)
        self._id: str | None = None
        # The start of each turn on the live path, and whether it has a prompt.
        self._starts: list[tuple[_Mark, bool]] = []
        self._items: deque[_Unpaired] = deque(maxlen=_MOST_UNPAIRED)
        self._events: deque[_Unpaired] = deque(maxlen=_MOST_UNPAIRED)
        self._is_answered = False

    @property
    def awaits_prompt(self) -> bool:
        return (
            self._cursor.in_task and not self._is_answered and bool(self._starts) and not self._starts[-1][1]
        )

    def resume(self, numbers: Iterator[int]) -> None:
        """Starts a page, which may be within a turn."""
        self._numbers, self._cursor.turn = numbers, next(numbers)
        self._cursor.in_task = self._is_answered = True

    def named(self, turn_id: str | None) -> None:
        """A `turn_context` tells a page whether its version writes events around turns."""
        if not self._starts and self._cursor.turn is not None:
            self._cursor.in_task = turn_id is not None

    def started(self, turn_id: str | None) -> None:
        cursor = self._cursor
        is_repeat = cursor.in_task and turn_id is not None and turn_id == self._id
        follows_its_prompt = cursor.turn is not None and not cursor.in_task and not self._is_answered
        if not is_repeat and not follows_its_prompt:
            self._begin(self._mark(), cursor.time)
        cursor.in_task, self._id = True, turn_id

    def ended(self, event: TaskComplete) -> None:
        if None not in (event.turn_id, self._id) and event.turn_id != self._id:
            return
        if isinstance(event, TurnAborted):
            self._finish("cancelled", preview(event.reason) if isinstance(event.reason, str) else "aborted")
        else:
            self._finish("ok", "completed")
        self._calls.leave_turn(aborted=isinstance(event, TurnAborted))
        self._cursor.turn, self._cursor.in_task, self._id = None, False, None

    def failed(self, message: str) -> None:
        cursor = self._cursor
        record = cursor.record("assistant", None, preview(message))
        # An error comes after the last of its retries.
        if cursor.in_task and cursor.ready and cursor.time:
            record = replace(record, start=min(cursor.ready, cursor.time), estimated=True)
            cursor.ready = cursor.time
        self._finish("error", "error")
        self._builder.add(replace(record, key=f"{record.key}/error", status="error", preview_of="failure"))

    def answered(self) -> None:
        """The model has spoken, so no earlier text can still turn out to be a prompt."""
        if self._items or self._events:
            self._items.clear()
            self._events.clear()
        self._is_answered = True
        # Without end events, a turn is over for as long as its last reply calls no tool.
        if not self._cursor.in_task and (turn := self._builder.turn(self._cursor.turn)):
            reply = self._responses.final_reply
            end = reply and self._builder.checked_end(turn.start, self._cursor.time)
            self._builder.put_turn(replace(turn, status="ok" if reply else "unfinished", end=end))

    def message(self, item: Message | Mail, may_be_prompt: bool) -> None:
        """What was put into the context. Only an event can tell that a person wrote it."""
        cursor, text = self._cursor, typed_text(item.content)
        self._responses.close()
        cursor.ready, images = cursor.time, image_count(item.content)
        event = next((each for each in self._events if may_be_prompt and _says(text, each.text)), None)
        if event:
            self._events.remove(event)
            record = self._builder.get(event.key)
            lines, seq = (self._builder.position, *record.lines), cursor.to_context(event.key)
            self._builder.put(replace(record, images=images, message_seq=seq, lines=lines))
            return
        if may_be_prompt:
            self._items.appendleft(_Unpaired(cursor.key, text, self._mark()))
        name = producer_of(item) or ""
        # The row shows the name already.
        shown = text.strip().removeprefix(f"<{name}>").removesuffix(f"</{name}>")
        record = cursor.record(
            "context", preview(name) or None, preview(shown), cursor.to_context(cursor.key)
        )
        self._builder.add(replace(record, images=images) if images else record)

    def prompt(self, text: str) -> None:
        cursor, builder = self._cursor, self._builder
        item = next((each for each in self._items if _says(each.text, text)), None)
        mark = item.mark if item else self._mark()
        if not cursor.in_task:
            self._begin(mark, cursor.time)
        if self._starts:
            self._starts[-1] = self._starts[-1][0], True
        self._responses.close()
        cursor.ready, record = cursor.time, cursor.record("user", None, preview(text))
        cursor.context.prompts.add(item.key if item else cursor.key)
        if item is None:
            self._events.append(_Unpaired(cursor.key, text, mark))
            builder.add(record)
        else:
            self._items.remove(item)
            old = builder.get(item.key)
            lines = tuple(dict.fromkeys(old.lines + record.lines))
            builder.put(
                replace(
                    record,
                    key=old.key,
                    seq=old.seq,
                    images=old.images,
                    message_seq=old.message_seq,
                    lines=lines,
                )
            )
        if not cursor.context.offset:
            builder.title = builder.title or record.preview

    def roll_back(self, prompted_turns: int) -> None:
        cut = len(self._starts)
        while cut and prompted_turns:
            cut -= 1
            prompted_turns -= self._starts[cut][1]
        self._go_back(cut, beyond=prompted_turns > 0)

    def revert(self, ordinal: int) -> None:
        """Keeps the turns that start before a line."""
        cut = len(self._starts)
        while cut and (self._starts[cut - 1][0].ordinal or 0) >= ordinal:
            cut -= 1
        self._go_back(cut, beyond=False)

    def _go_back(self, cut: int, beyond: bool) -> None:
        cursor = self._cursor
        if beyond and cursor.context.offset:
            mark = _Mark(None, None, START)
        elif cut < len(self._starts):
            mark = self._starts[cut][0]
        else:
            return
        del self._starts[cut:]
        self._builder.rewind(mark.after)
        self._leave()
        self._items.clear()
        cursor.context.head, cursor.turn, cursor.in_task = mark.head, None, False

    def _mark(self) -> _Mark:
        live = self._builder.lineage.live
        return _Mark(self._cursor.ordinal, live[-1] if live else None, self._cursor.context.head)

    def _leave(self) -> None:
        self._responses.leave()
        self._calls.leave_turn()
        self._events.clear()

    def _begin(self, mark: _Mark, start: float | None) -> None:
        cursor = self._cursor
        self._leave()
        cursor.turn, cursor.ready, self._is_answered = next(self._numbers), start, False
        self._starts.append((mark, False))
        if not cursor.inherited:
            self._builder.put_turn(Turn(number=cursor.turn, start=start))

    def _finish(self, status: Status, outcome: str) -> None:
        self._responses.close(None if status == "error" else status)
        if turn := self._builder.turn(self._cursor.turn):
            # A turn that fails is logged as complete all the same.
            if status == "ok" and turn.status == "error" and not self._is_answered:
                status, outcome = "error", "error"
            end = self._builder.checked_end(turn.start, self._cursor.time)
            self._builder.put_turn(replace(turn, status=status, outcome=outcome, end=end))
        self._is_answered = status != "error"


def _says(item: str, event: str) -> bool:
    """Whether an item holds a prompt. An editor may have put its own context before it."""
    if item == event:
        return True
    return injected_name(item) is None and "".join(item.split()).endswith("".join(event.split()))
