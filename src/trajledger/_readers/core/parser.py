"""Takes one agent's messages in order, and hands each to the part that follows its kind of work."""

from collections.abc import Iterator, Sequence
from sys import intern

from msgspec import UNSET
from msgspec.structs import replace

from ..._model.builder import Builder
from ..._model.entities import MAIN_AGENT, Record
from ..._model.text import preview
from .calls import Calls
from .context import EMPTY, Context
from .cursor import Cursor
from .harnesses import untagged
from .messages import Compaction, Message, Place, SetupChange, count_images, preview_of, text_of
from .replies import Replies
from .turns import Turns


class MessageParser:
    """A format whose units depend on each other extends it."""

    def __init__(self, builder: Builder, context: Context, turn_numbers: Iterator[int]) -> None:
        self.builder, self.context = builder, context
        self.cursor = Cursor(builder, context, self.key_of)
        self.turns, self.calls = Turns(self.cursor, turn_numbers), Calls(self.cursor)
        self.replies = Replies(self.cursor, self.calls, self.turns)
        # The position of each id.
        self.positions: dict[str, int] = {}
        self._last_id, self._since_id = "", 0
        # The compaction that still waits for its summary.
        self._compaction: Record | None = None

    def key_of(self, kind: str, name: str) -> str:
        return f"{self.builder.agent}/{kind}/{name}"

    def read(self, messages: Sequence[Message]) -> None:
        """Those of the unit at the builder's position."""
        for number, message in enumerate(messages):
            if message.parent is not UNSET and message.parent != self._last_id:
                self._go_on_from(message.parent)
            if message.id:
                self.give_name(message.id)
            else:
                self._name_after_last(number)
            self.cursor.number = number
            self.take(message)
        self.cursor.number = 0

    def give_name(self, name: str) -> None:
        self.positions[name] = self.builder.position
        self.cursor.id = self._last_id = name
        self._since_id = 0

    def take(self, message: Message) -> None:
        role = message.role
        if role == "assistant":
            if message.response:
                self.replies.read(message, message.response)
            else:
                self.replies.local_reply(message)
        elif role == "tool":
            self.result(message)
        elif role == "event":
            self.event(message)
        elif role in ("user", "context"):
            self.said(message)
        elif role == "subtool":
            self.calls.subtool(message)
        elif role == "system":
            self.system(message)
        else:
            self.compaction(message)
        if message.ends_turn:
            self._end_turn(message)

    def flush(self) -> None:
        self.replies.flush()
        self.turns.flush()
        self.context.read_to = self.builder.position

    def lose(self, cause: str) -> None:
        """The unit could not be read."""
        self.builder.lose(cause)
        if self.context.first_loss is None:
            self.context.first_loss = self.builder.position

    def result(self, message: Message) -> Record | None:
        """Gives the call that it answers."""
        # The provider's own tools answer in the middle of a reply.
        if message.response is None:
            self.replies.close("ok")
        elif message.response.usage:
            self.replies.without_reply(message, message.response, None)
        return self.calls.result(message)

    def said(self, message: Message) -> Record:
        cursor, shown = self.cursor, preview_of(message)
        if message.ends_turn or (message.role == "user" and message.starts_turn):
            self.replies.close(message.ends_turn[0] if message.ends_turn else "ok")
        if message.role == "user" and message.starts_turn:
            self.replies.failures = []
            self.turns.start(message.time, message.is_command, message.inherited)
            is_first = self.context.from_top and cursor.agent == MAIN_AGENT and not self.builder.title
            if is_first and not message.is_command:
                self.builder.title = shown or None
        return cursor.instant(
            message,
            "user" if message.role == "user" else "context",
            name=message.name,
            preview=shown,
            status=message.status,
            call_id=message.call_id if message.role == "user" else None,
            images=count_images(message.blocks),
            message_seq=cursor.to_context(cursor.key, message.time) if message.is_sent else None,
        )

    def event(self, message: Message) -> None:
        builder, cursor = self.builder, self.cursor
        cursor.event(message, message.name and intern(message.name), preview_of(message))
        if message.failure:
            self.replies.failures.append(builder.position)
        if message.title:
            builder.title = message.title
        if message.response:
            self.replies.close("ok")
            self.replies.without_reply(message, message.response, None)
        if message.replaces in self.positions:
            place = Place(builder.position, cursor.number) if message.blocks else None
            self.context.replace(builder.position, self.positions[message.replaces], place)

    def carry(self, message: Message) -> None:
        """A copy that a compaction puts into the context. The model is given it, but it is no new work."""
        seq = self.cursor.to_context(self.cursor.key, None)
        self.cursor.instant(message, "event", name="kept", preview=preview_of(message), message_seq=seq)

    def system(self, message: Message) -> None:
        """It has a row only where the prompt or the tools really change."""
        place = Place(self.builder.position, self.cursor.number)
        change = message.setup or SetupChange(text_of(message.blocks))
        old, new = self.context.setups.change(place, change)
        if (new.system, new.tools) == (old.system, old.tools):
            self.cursor.event(message, message.name or "system", preview_of(message))
            return
        shown = new.system if new.system != old.system else ", ".join(tool.name for tool in new.tools)
        self.cursor.instant(message, "system", preview=preview(shown or ""))

    def compaction(self, message: Message) -> Record:
        """A boundary, its summary, or both in one."""
        cursor, position, record = self.cursor, self.builder.position, self._compaction
        self.replies.close("ok")
        if message.role == "compaction" or record is None:
            record = self._compaction = self._cut(message)
        if message.role == "summary" or message.blocks:
            seq, lines = cursor.to_context(record.key, message.time), tuple({*record.lines, position})
            summary = text_of(message.blocks)
            record = replace(record, preview=preview(untagged(summary) or summary), message_seq=seq)
            self.builder.put(record := replace(record, lines=tuple(sorted(lines))))
            self.context.add_again(position, self.context.compactions[record.lines[0]][1])
            self._compaction = None
        return record

    def _cut(self, message: Message) -> Record:
        cursor, context, position, end = self.cursor, self.context, self.builder.position, message.time
        took, facts = message.duration_ms, message.compaction or Compaction()
        recorded = end - took if end and took and took < end else None
        start, request = recorded or message.start, None
        if message.response:
            self.builder.checkpoint()
            response = replace(message.response, start=message.response.start or recorded)
            request = self.replies.without_reply(message, response, cursor.key)
            start, end, recorded = request.start, request.end, response.start
        # They failed with an input that the next request no longer has.
        self.replies.failures = []
        known = [(a, b) for a, b in facts.kept if a in self.positions and (b is None or b in self.positions)]
        bounds = [(self.positions[a], position if b is None else self.positions[b]) for a, b in known]
        kept = [entry for each in bounds for entry in context.between(*each)]
        context.compactions[position] = EMPTY if facts.keeps_all else context.head, kept
        context.move(position, context.head if facts.keeps_all else EMPTY)
        cursor.ready = message.time
        return cursor.instant(
            message,
            "compaction",
            name=message.name,
            preview=preview_of(message),
            status=message.status,
            request=request and request.key,
            start=start or end,
            end=start and end,
            estimated=recorded is None,
        )

    def _name_after_last(self, number: int) -> None:
        if number:
            self.cursor.id = f"{self.cursor.id.partition('#')[0]}#{number}"
        else:
            # Counted in units that are read, not in bytes, so that line endings change no key.
            self._since_id += 1
            self.cursor.id = f"{self._last_id}+{self._since_id}"

    def _go_on_from(self, parent: str | None) -> None:
        """A parent that is out of sight, as in a later page, changes nothing."""
        if parent in self.positions or (parent is None and self._last_id and self.context.from_top):
            self.replies.close("ok")
            self.turns.rewind(to := -1 if parent is None else self.positions[parent])
            self.context.setups.go_back(Place(self.builder.position, -1), Place(to + 1, -2))

    def _end_turn(self, message: Message) -> None:
        """A plain end leaves an outcome that a reply has given already."""
        assert message.ends_turn is not None
        turns, (status, outcome) = self.turns, message.ends_turn
        self.replies.close(status)
        if status != "ok" or turns.status == "unfinished":
            turns.status, turns.outcome = status, outcome or turns.outcome
        turns.end = message.time or turns.end
