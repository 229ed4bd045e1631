"""What a person types during a turn. Some releases log it only as it enters and leaves a queue."""

from collections import deque
from dataclasses import dataclass

from msgspec.structs import replace

from ..._model.entities import Record
from ..core.cursor import Cursor
from ..core.messages import Message, Place, count_images, preview_of


@dataclass
class _Queued:
    position: int
    message: Message
    shown: str
    is_logged: bool = False


class Queue:
    def __init__(self, cursor: Cursor) -> None:
        self._cursor, self._builder = cursor, cursor.builder
        self._waiting: deque[_Queued] = deque()
        # Against a history that is written twice.
        self._seen: set[tuple[float | None, str]] = set()
        # What has left the queue since the last response, and goes to the model with the next request.
        self._taken: list[tuple[Record, _Queued]] = []
        self._feeds_prompt = False

    def operate(self, operation: str | None, message: Message) -> bool:
        """Returns whether the line has become a record of what was queued."""
        shown, waiting = preview_of(message) if message.blocks else "", self._waiting
        if operation == "enqueue" and (message.time, shown) not in self._seen:
            self._seen.add((message.time, shown))
            waiting.append(_Queued(self._builder.position, message, shown))
        elif operation == "popAll":
            # The person took back what they had typed.
            self._waiting = deque(each for each in waiting if each.message.role == "context")
        elif operation in ("dequeue", "remove") and waiting:
            if queued := next((each for each in waiting if not shown or each.shown == shown), None):
                waiting.remove(queued)
            self._feeds_prompt |= operation == "dequeue"
            if queued and operation == "remove" and queued.shown and not queued.is_logged:
                self._take(queued, message)
                return True
        return False

    def logged(self, message: Message, starts_turn: bool) -> None:
        """A prompt that has a line of its own is shown there, and only there."""
        if self._taken or self._waiting:
            shown = preview_of(message)
            if taken := next((each for each in self._taken if each[1].shown == shown), None):
                self._taken.remove(taken)
                self._builder.put(replace(taken[0], kind="event", name="queue-operation", message_seq=None))
            elif starts_turn and not self._feeds_prompt:
                # It was typed at an idle prompt, so the program had quit with these in its queue.
                self._waiting.clear()
            elif not starts_turn and (same := [each for each in self._waiting if each.shown == shown]):
                next((each for each in same if not each.is_logged), same[0]).is_logged = True

    def send(self, time: float | None) -> None:
        """A response begins at the builder's position. It may be written after what followed it."""
        self._feeds_prompt = False
        while self._taken and (time is None or (self._taken[0][0].start or 0) <= time):
            record, queued = self._taken.pop(0)
            if record.message_seq is not None:
                self._cursor.context.add(self._builder.position - 1, record.key, Place(queued.position, 0))

    def _take(self, queued: _Queued, removal: Message) -> None:
        said, place = queued.message, Place(queued.position, 0)
        record = self._cursor.instant(
            removal,
            "user" if said.role == "user" else "context",
            name=said.name,
            preview=queued.shown,
            images=count_images(said.blocks),
            message_seq=place.seq if said.is_sent else None,
        )
        self._builder.put(record := replace(record, lines=(*record.lines, queued.position)))
        self._taken.append((record, queued))
