"""Turns, which events start and end; their prompts, which are logged twice; and rollbacks."""

from collections import deque
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from ..._model.builder import Builder
from ..._model.entities import Status
from ..._model.text import PREVIEW_CHARS, preview
from ..core.context import Context
from ..core.messages import Message, count_images, preview_of
from ..core.parser import MessageParser
from .calls import RolloutCalls
from .decoding import asked_in, is_unmarked, tag_of, typed_text
from .replies import MeteredReplies, Reply

# A prompt's item and its event are neighbours.
_MOST_UNPAIRED = 8


class _Start(Struct, gc=False):
    position: int
    ordinal: int | None
    has_prompt: bool = False


class _Unpaired(Struct, eq=False):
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
        # The time of the line being read, and whether it is a copy.
        self.line = Message("event")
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

    def settings_name(self, turn_id: object) -> None:
        """A `turn_context` tells a page whether its version writes events around turns."""
        if not self._starts and self.cursor.turn is not None:
            self.replies.in_task = isinstance(turn_id, str)

    def started(self, turn_id: str | None) -> None:
        in_task = self.replies.in_task
        is_repeat = in_task and turn_id is not None and turn_id == self._turn_id
        follows_its_prompt = self.cursor.turn is not None and not in_task and not self._is_answered
        if not is_repeat and not follows_its_prompt:
            self._begin(_Start(self.builder.position, self.cursor.seq), self.line)
        self.replies.in_task, self._turn_id = True, turn_id
        self._task_start = self._task_start or self.line.time

    def ended(
        self, turn_id: str | None, aborted_for: str | None, took: float | None, first_token_ms: float | None
    ) -> None:
        if turn_id != self._turn_id and None not in (turn_id, self._turn_id):
            return
        is_asked = self.replies.in_task and bool(self._starts) and self._starts[-1].has_prompt
        is_explained = aborted_for or self._is_answered or self.turns.status == "error"
        if is_asked and not (is_explained or self.line.inherited):
            # Most releases do not log the error.
            self.failed(Message("assistant", preview="The turn ended with no reply."))
            self.turns.outcome = "no reply"
        else:
            self._finish("cancelled" if aborted_for else "ok", aborted_for or "completed", self.line.time)
        reply, began = self._first_reply, self._task_start
        if began and took and self.line.time:
            # Its clock starts before its first line is written.
            began = min(began, self.line.time - took)
        if reply and began and first_token_ms and reply.start and reply.end:
            if reply.start <= began + first_token_ms <= reply.end:
                reply.first_token = began + first_token_ms
            self.replies.publish(reply)
        self.calls.leave_turn(aborted_for is not None)
        self.turns.pause()
        self.replies.in_task, self._turn_id, self._first_reply = False, None, None

    def leave_review(self) -> None:
        """Its turn starts with the reviewer's id, and ends with the thread's own."""
        self._turn_id = None

    def failed(self, error: Message) -> None:
        cursor, start, error.time, error.inherited = self.cursor, None, self.line.time, self.line.inherited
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

    def answer(self, said: str | None = None, tool: str | None = None) -> Reply:
        """An item of the model's. Once that has spoken, no earlier text can turn out to be a prompt."""
        if self._items or self._events:
            self._settle_prompts()
        reply = self.replies.add(self.line)
        if said is not None:
            reply.first_text, reply.last_text = reply.first_text or _without_plan_tags(said), said
        elif tool is not None and len(reply.names) < PREVIEW_CHARS:
            reply.names.append(tool)
        self._is_answered, self._first_reply = True, self._first_reply or reply
        if not self.replies.in_task:
            # Without end events, a turn is over for as long as its last reply calls no tool.
            self.turns.status = "ok" if reply.last_text and not reply.names else "unfinished"
            self.turns.end = self._checked_end(self.line.time) if self.turns.status == "ok" else None
        return reply

    def given(self, item: Message, may_be_prompt: bool) -> None:
        """What was put into the context. Only an event can tell that a person wrote it."""
        cursor, text = self.cursor, typed_text(item) if may_be_prompt else ""
        self.replies.close("unfinished")
        events = self._events if may_be_prompt else None
        if event := events and next((each for each in events if _says(text, each.text)), None):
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
        for item in self._items:
            if _says(item.text, text):
                self._confirm(item, event, self.builder.position)
                return
        if event.time and any((each.text, each.message.time) == (text, event.time) for each in self._events):
            # A review logs each of its events twice.
            self.cursor.event(event, "user_message", preview_of(event))
            return
        self._prompted(self._here(), event)
        record = self.cursor.instant(event, "user", preview=preview_of(event), call_id=event.call_id)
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

    def _settle_prompts(self) -> None:
        is_between = not self.replies.in_task and (self.cursor.turn is None or self.turns.status == "ok")
        plain = next((each for each in self._items if is_unmarked(each.message)), None)
        # Some rollouts have no event for a prompt.
        if plain and (is_between or self.awaits_prompt):
            self._confirm(plain, replace(plain.message, preview=asked_in(plain.text)), plain.start.position)
        self._items.clear()
        self._events.clear()

    def _confirm(self, item: _Unpaired, event: Message, position: int) -> None:
        self._items.remove(item)
        self._prompts.add(item.key)
        self._prompted(item.start, event)
        record = self.builder.get(item.key)
        self.builder.put(
            replace(
                record,
                kind="user",
                name=None,
                call_id=event.call_id,
                turn=self.cursor.turn,
                preview=preview_of(event),
                start=event.time,
                end=event.time,
                inherited=event.inherited,
                lines=record.lines if position in record.lines else (*record.lines, position),
            )
        )

    def _prompted(self, start: _Start, prompt: Message) -> None:
        if not self.replies.in_task:
            self._begin(start, prompt)
        # An answer that opens a turn is also its prompt.
        if (call_id := self.calls.answered_in(prompt)) and self._is_answered:
            prompt.call_id = call_id
        if self._starts:
            self._starts[-1].has_prompt = True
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


def _without_plan_tags(said: str) -> str:
    return said.replace("<proposed_plan>\n", "").replace("\n</proposed_plan>", "").strip()


def _says(item: str, event: str) -> bool:
    """Whether an item holds a prompt. An editor may have put its own context before it."""
    return item == event or (tag_of(item) is None and "".join(item.split()).endswith("".join(event.split())))
