"""Turns, which events start and end; their prompts, which are logged twice; and rollbacks."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from ..._model.builder import Builder
from ..._model.entities import Status
from ..._model.text import preview
from ..core.context import Context
from ..core.messages import Message, count_images, preview_of
from ..core.parser import MessageParser
from .calls import RolloutCalls
from .decoding import asked_in, is_unmarked, tag_of, typed_text
from .replies import MeteredReplies, Reply

# A prompt's item and its event are neighbours.
_MOST_UNPAIRED = 8


class _Start(NamedTuple):
    position: int
    ordinal: int | None
    has_prompt: bool = False


class _Unpaired(NamedTuple):
    key: str
    text: str
    start: _Start
    message: Message


class TurnParser(MessageParser):
    calls: RolloutCalls
    replies: MeteredReplies

    def __init__(self, builder: Builder, context: Context, numbers: Iterator[int], prompts: set[str]) -> None:
        super().__init__(builder, context, numbers)
        # One writer stamps each line as it writes it.
        self.cursor.jitter_ms = 0
        self.calls = RolloutCalls(self.cursor)
        self.replies = MeteredReplies(self.cursor, self.calls, self.turns)
        # The keys of the items that a person wrote.
        self._prompts = prompts
        # Of the turns on the live path.
        self._starts: list[_Start] = []
        self._items: deque[_Unpaired] = deque(maxlen=_MOST_UNPAIRED)
        self._events: deque[_Unpaired] = deque(maxlen=_MOST_UNPAIRED)
        self._turn_id: str | None = None
        self._task_start: float | None = None
        self._first_reply: Reply | None = None
        # A later page may start within a turn.
        self.replies.in_task = self._is_answered = not context.from_top

    def key_of(self, kind: str, name: str) -> str:
        return f"{self.builder.agent}/{name}" if kind == "call" else f"{self.builder.agent}/{name}/{kind}"

    @property
    def awaits_prompt(self) -> bool:
        is_new = self.replies.in_task and not self._is_answered
        return is_new and bool(self._starts) and not self._starts[-1].has_prompt

    def settings_name(self, turn_id: str | None) -> None:
        """A `turn_context` tells a page whether its version writes events around turns."""
        if not self._starts and self.cursor.turn is not None:
            self.replies.in_task = turn_id is not None

    def started(self, event: Message, turn_id: str | None) -> None:
        in_task = self.replies.in_task
        is_repeat = in_task and turn_id is not None and turn_id == self._turn_id
        follows_its_prompt = self.cursor.turn is not None and not in_task and not self._is_answered
        if not is_repeat and not follows_its_prompt:
            self._begin(self._here(), event)
        self.replies.in_task, self._turn_id = True, turn_id
        self._task_start = self._task_start or event.time

    def ended(self, event: Message, turn_id: str | None, first_token_ms: float | None) -> None:
        if None not in (turn_id, self._turn_id) and turn_id != self._turn_id:
            return
        is_aborted = event.name == "turn_aborted"
        outcome = (preview_of(event) or "aborted") if is_aborted else "completed"
        self._finish("cancelled" if is_aborted else "ok", outcome, event.time)
        reply, began = self._first_reply, self._task_start
        if reply and began and first_token_ms and reply.start and reply.end:
            if reply.start <= began + first_token_ms <= reply.end:
                reply.first_token = began + first_token_ms
            self.replies.publish(reply)
        self.calls.leave_turn(is_aborted)
        self.turns.pause()
        self.replies.in_task, self._turn_id, self._first_reply = False, None, None

    def failed(self, error: Message) -> None:
        cursor, start = self.cursor, None
        # An error comes after the last of its retries.
        if self.replies.in_task and cursor.ready and error.time:
            start, cursor.ready = min(cursor.ready, error.time), error.time
        self._finish("error", "error", error.time)
        cursor.instant(
            error,
            "assistant",
            key=self.key_of("error", cursor.id),
            preview=preview_of(error),
            preview_of="failure",
            status="error",
            start=start or error.time,
            estimated=start is not None,
        )

    def answer(self, item: Message) -> Reply:
        """Once the model has spoken, no earlier text can turn out to be a prompt."""
        in_task, turns = self.replies.in_task, self.turns
        if self._items or self._events:
            is_between_turns = not in_task and (self.cursor.turn is None or turns.status == "ok")
            plain = next((each for each in self._items if is_unmarked(each.message)), None)
            # Some rollouts have no event for a prompt.
            if plain and (is_between_turns or self.awaits_prompt):
                self._confirm(plain, replace(plain.message, preview=asked_in(plain.text)), ())
            self._items.clear()
            self._events.clear()
        reply = self.replies.add(item)
        self._is_answered, self._first_reply = True, self._first_reply or reply
        if not in_task:
            # Without end events, a turn is over for as long as its last reply calls no tool.
            turns.status = "ok" if reply.last_text and not reply.names else "unfinished"
            turns.end = self._checked_end(item.time) if turns.status == "ok" else None
        return reply

    def given(self, item: Message, may_be_prompt: bool) -> None:
        """What was put into the context. Only an event can tell that a person wrote it."""
        cursor, text = self.cursor, typed_text(item)
        self.replies.close("unfinished")
        event = (
            next((each for each in self._events if _says(text, each.text)), None) if may_be_prompt else None
        )
        if event:
            self._events.remove(event)
            self._prompts.add(event.key)
            record, seq = self.builder.get(event.key), cursor.to_context(event.key, None)
            lines = (self.builder.position, *record.lines)
            self.builder.put(replace(record, images=count_images(item.blocks), message_seq=seq, lines=lines))
        else:
            record = self.said(item)
            if may_be_prompt:
                self._items.appendleft(_Unpaired(record.key, text, self._here(), item))
        cursor.ready = item.time

    def prompt(self, event: Message) -> None:
        text = typed_text(event)
        if item := next((each for each in self._items if _says(each.text, text)), None):
            self._confirm(item, event, (self.builder.position,))
        else:
            self._prompted(self._here(), event)
            record = self.cursor.instant(event, "user", preview=preview_of(event))
            self._events.append(_Unpaired(record.key, text, self._here(), event))

    def roll_back(self, prompted_turns: int) -> None:
        cut = len(self._starts)
        while cut and prompted_turns:
            cut -= 1
            prompted_turns -= self._starts[cut].has_prompt
        self._go_back(cut, is_out_of_sight=prompted_turns > 0 and not self.context.from_top)

    def revert(self, ordinal: int) -> None:
        """Keeps the turns that start before a line."""
        cut = len(self._starts)
        while cut and (self._starts[cut - 1].ordinal or 0) >= ordinal:
            cut -= 1
        self._go_back(cut, is_out_of_sight=False)

    def leave_thread(self) -> None:
        self._leave()
        self.turns.pause()
        self._items.clear()
        self.replies.in_task, self.cursor.ready, self._starts = False, None, []

    def _confirm(self, item: _Unpaired, event: Message, lines: tuple[int, ...]) -> None:
        self._items.remove(item)
        self._prompts.add(item.key)
        self._prompted(item.start, event)
        record = self.builder.get(item.key)
        self.builder.put(
            replace(
                record,
                kind="user",
                name=None,
                turn=self.cursor.turn,
                preview=preview_of(event),
                start=event.time,
                end=event.time,
                inherited=event.inherited,
                lines=tuple(dict.fromkeys(record.lines + lines)),
            )
        )

    def _prompted(self, start: _Start, prompt: Message) -> None:
        if not self.replies.in_task:
            self._begin(start, prompt)
        if self._starts:
            self._starts[-1] = _Start(*self._starts[-1][:2], True)
        self.replies.close("unfinished")
        self.cursor.ready = prompt.time
        if self.context.from_top and not self.builder.title:
            self.builder.title = preview(prompt.preview or "") or None

    def _go_back(self, cut: int, is_out_of_sight: bool) -> None:
        if is_out_of_sight or cut < len(self._starts):
            kept, position = self._starts[:cut], 0 if is_out_of_sight else self._starts[cut].position
            ready = self.cursor.ready
            self.leave_thread()
            self.turns.rewind(position - 1)
            self._starts, self.cursor.ready = kept, ready

    def _here(self) -> _Start:
        return _Start(self.builder.position, self.cursor.seq)

    def _leave(self) -> None:
        self.replies.leave()
        self.calls.leave_turn()
        self._events.clear()
        self._task_start = self._first_reply = None

    def _begin(self, start: _Start, message: Message) -> None:
        self._leave()
        self.turns.start(message.time, False, message.inherited)
        self.cursor.ready, self._is_answered = message.time, False
        self._starts.append(start)

    def _finish(self, status: Status, outcome: str, time: float | None) -> None:
        turns = self.turns
        self.replies.close("unfinished" if status == "error" else status)
        # A turn that fails is logged as complete all the same.
        if not (status == "ok" and turns.status == "error" and not self._is_answered):
            turns.status, turns.outcome = status, outcome
        turns.end, self._is_answered = self._checked_end(time), status != "error"

    def _checked_end(self, time: float | None) -> float | None:
        turn = self.builder.turn(self.cursor.turn)
        return self.builder.checked_end(turn.start, time) if turn else None


def _says(item: str, event: str) -> bool:
    """Whether an item holds a prompt. An editor may have put its own context before it."""
    return item == event or (tag_of(item) is None and "".join(item.split()).endswith("".join(event.split())))
