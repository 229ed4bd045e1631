"""Where the parser is, and the records that are made of one message."""

from collections.abc import Callable
from typing import Any

from ..._model.builder import Builder
from ..._model.entities import Kind, Record
from .context import Context
from .messages import Message, Place, seq_of

# Gives a key from "reply", "request", "call" or "result", and a name.
KeyOf = Callable[[str, str], str]


class Cursor:
    # Neighbouring lines are often a little out of order, as each is stamped before it is written.
    jitter_ms = 60_000

    def __init__(self, builder: Builder, context: Context, key_of: KeyOf) -> None:
        self.builder, self.context, self.agent, self.key_of = builder, context, builder.agent, key_of
        self.add = builder.add
        self.turn: int | None = None
        # When the next request can have been sent.
        self.ready: float | None = None
        # Of the message being read: its name, its index in its unit, and the log's own number for that unit.
        self.id = ""
        self.number = 0
        self.seq: int | None = None

    @property
    def key(self) -> str:
        return f"{self.agent}/{self.id}"

    def to_context(self, key: str, time: float | None) -> int:
        """The model is given the message. Returns its `message_seq`."""
        if time is not None and (self.ready is None or time > self.ready):
            self.ready = time
        position, number = self.builder.position, self.number
        self.context.add(position, key, Place(position, number) if number else None)
        return seq_of(position + number)

    def instant(self, message: Message, kind: Kind, key: str | None = None, **fields: Any) -> Record:
        record = Record(
            key=key or f"{self.agent}/{self.id}",
            agent=self.agent,
            kind=kind,
            turn=self.turn,
            seq=self.seq,
            start=fields.pop("start", message.time),
            end=fields.pop("end", message.time),
            inherited=message.inherited,
            lines=(self.builder.position,),
            note=self.number,
            **fields,
        )
        self.add(record)
        return record

    def event(self, message: Message, name: str | None, shown: str) -> None:
        """`instant`, for what can be half of a log's units."""
        record = Record(
            f"{self.agent}/{self.id}",
            self.agent,
            "event",
            self.turn,
            self.seq,
            message.inherited,
            (self.builder.position,),
            name=name,
            preview=shown,
            start=message.time,
            end=message.time,
            note=self.number,
        )
        self.add(record)

    def checked_end(self, start: float | None, end: float | None) -> float | None:
        """`end`, unless the clock went backwards: such a span has no honest length."""
        if start is None or end is None or start <= end:
            return end
        return self.builder.checked_end(start, end) if start - end > self.jitter_ms else None
