"""Where the parser is, and how what is made there is named."""

from array import array
from bisect import bisect_left
from typing import Any

from msgspec.structs import replace

from ..._model.builder import Builder
from ..._model.entities import Kind, Record
from .inputs import Sent
from .setups import InForce, Pages
from .surface import Surface


class Cursor:
    def __init__(self, builder: Builder, pages: Pages, page: int, seed_length: int) -> None:
        self.builder, self._pages, self._seed_length, self._events_read = builder, pages, seed_length, 0
        self.turn: int | None = None
        self.step: int | None = None
        self.request: str | None = None
        # A fork taken mid-turn closes the copied work after its marker.
        self.inherited = self.closing_fork = False
        self.surface, self.in_force = Surface(), InForce(page=page)
        # Of the event being read.
        self.seq: int | None = None
        self.time: float | None = None
        self.id: int | str = ""
        # Numbers have no gaps, so one shows that lines are gone.
        self._next_seq = None if page else 0
        self._losses, self._highest_seq = 0, -1
        # Arrays, because a large log has millions of events. Unsigned ones are quicker to fill.
        self._seqs, self._prints = array("Q"), array("Q")
        self._strays: dict[int, int] = {}

    def advance(self, kind: str, seq: int | None, time: float | None, count: int = 1) -> bool:
        """Move to an event, or to a packed row of `count`. False if it repeats one that was read before."""
        self.seq = seq
        self.time = time
        self.inherited = (
            self.closing_fork
            or self.builder.position <= self._pages.seed_end
            or (self._events_read if seq is None else seq) < self._seed_length
        )
        self._events_read += count
        fingerprint = abs(hash((kind, time)))
        if seq is None:
            self._name_after_last()
            return True
        if seq > self._highest_seq:
            self._highest_seq = seq
            self._seqs.append(seq)
            self._prints.append(fingerprint)
        elif (earlier := self._earlier(seq, fingerprint)) is not None:
            outcome = "is repeated, and counts once" if earlier == fingerprint else "is used twice"
            self.builder.problem(f"sequence number {seq} {outcome}")
            self._name_after_last()
            return earlier != fingerprint
        if seq != self._next_seq:
            self._check_gap(seq)
        self.id = seq
        self._next_seq = seq + count
        self._losses = self.builder.losses
        return True

    def key(self, role: str = "") -> str:
        return f"{self.builder.agent}/{role}{self.id}"

    def sent(self) -> Sent:
        return Sent(self.surface, self.surface.version, self.in_force, self.builder.losses > 0)

    def add(self, kind: Kind, **fields: Any) -> Record:
        """A record of the current event: an instant in the current request, unless `fields` say otherwise."""
        record = Record(
            key=self.key(),
            agent=self.builder.agent,
            kind=kind,
            turn=self.turn,
            step=self.step,
            seq=self.seq,
            request=fields.pop("request", self.request),
            start=self.time,
            end=fields.pop("end", self.time),
            inherited=self.inherited,
            lines=(self.builder.position,),
            **fields,
        )
        self.builder.add(record)
        return record

    def extend(self, key: str, **changes: Any) -> Record:
        """The current event belongs to a record that began at this one or earlier."""
        record, position = self.builder.get(key), self.builder.position
        lines = record.lines if record.lines[-1] == position else (*record.lines, position)
        self.builder.put(record := replace(record, lines=lines, **changes))
        return record

    def _name_after_last(self) -> None:
        """Counted in events, not bytes, so that line endings and blank lines change no key."""
        last, _, since = str(self.id).partition("+")
        self.id = f"{last}+{int(since or 0) + 1}"

    def _check_gap(self, seq: int) -> None:
        expected, builder = self._next_seq, self.builder
        is_explained = builder.losses > self._losses or "+" in str(self.id)
        if expected is not None and seq > expected and not is_explained:
            gap = f"event {expected} is" if seq == expected + 1 else f"events {expected} to {seq - 1} are"
            builder.lose(f"{gap} missing before this line")

    def _earlier(self, seq: int, fingerprint: int) -> int | None:
        """The fingerprint of the earlier event with this number, if there is one."""
        at = bisect_left(self._seqs, seq)
        earlier = self._prints[at] if self._seqs[at] == seq else self._strays.get(seq)
        self._strays.setdefault(seq, fingerprint)
        return earlier
