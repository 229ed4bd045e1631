"""Where the parser is, and the records that are made of one line."""

from sys import intern
from typing import Any

from ..._model.builder import Builder
from ..._model.entities import Kind, Record
from .content import event_preview
from .entries import Entry
from .history import History, number_of
from .members import Member

# Neighbouring lines are often a little out of order, as each is stamped before it is written.
_JITTER_MS = 60_000


class Cursor:
    def __init__(self, builder: Builder, member: Member, from_top: bool) -> None:
        self.builder, self.member, self.agent = builder, member, builder.agent
        self.history = History(from_top)
        # Of all records, in file order.
        self.keys: list[str] = []
        self.turn: int | None = None
        # When the next request can have been sent.
        self.ready: float | None = None
        # Of the line being read.
        self.line = b""
        self.id = ""
        self.time: float | None = None

    def is_copy(self, entry: Entry, name: str | None) -> bool:
        """Whether a line, or the response `name`, was copied from another agent or session."""
        return (bool(name) and not self.member.claim(name or "")) or bool(entry.forked_from)

    def heard(self) -> int:
        """The line holds something that the model is given. Returns its `message_seq`."""
        position, time = self.builder.position, self.time
        if time is not None and (self.ready is None or time > self.ready):
            self.ready = time
        self.history.positions.append(position)
        return number_of(position)

    def add(self, record: Record) -> None:
        self.builder.add(record)
        self.keys.append(record.key)

    def instant(self, entry: Entry, kind: Kind, **fields: Any) -> Record:
        record = Record(
            key=fields.pop("key", None) or f"{self.agent}/{self.id}",
            agent=self.agent,
            kind=kind,
            turn=self.turn,
            start=fields.pop("start", self.time),
            end=fields.pop("end", self.time),
            inherited=fields.pop("inherited", False) or self.is_copy(entry, entry.uuid),
            lines=(self.builder.position,),
            **fields,
        )
        self.add(record)
        return record

    def event(self, entry: Entry) -> Record:
        kind = entry.subtype or entry.type
        return self.instant(entry, "event", name=kind and intern(kind), preview=event_preview(self.line))

    def since_ready(self) -> float | None:
        """The estimated start of work that ends at this line."""
        return None if self.ready is None or self.time is None else min(self.ready, self.time)

    def went_back(self, start: float, end: float) -> None:
        """A span would be negative, and the caller makes it empty."""
        if start - end > _JITTER_MS:
            self.builder.problem(f"the clock went back by {start - end:.0f} ms, so a duration is taken as 0")
