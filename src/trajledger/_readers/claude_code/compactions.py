"""Compactions. The request that writes the summary is never logged, so each is only a record."""

from msgspec.structs import replace

from ..._model.entities import Record
from ..._model.text import preview
from .content import event_preview, is_compact_command, notice_text
from .cursor import Cursor
from .entries import Compaction, Entry, Segment


class Compactions:
    def __init__(self, cursor: Cursor, seen: dict[str, int]) -> None:
        self._cursor, self._history, self._seen = cursor, cursor.history, seen
        # The boundary that still waits for its summary, and the places of the messages that it keeps.
        self._open: Record | None = None
        self._preserved: list[int] = []
        # The key of the last one, while its start is unknown.
        self._untimed: str | None = None

    def boundary(self, entry: Entry, ran_at_once: bool = False) -> None:
        """Unless it `ran_at_once` after the line before it, the gap may be the user's."""
        cursor, facts = self._cursor, entry.compact_metadata or Compaction()
        end, took = cursor.time, facts.duration_ms
        recorded = end - took if end and took and took < end else None
        start = recorded or (cursor.since_ready() if ran_at_once else None)
        self._preserved = self._places_kept(facts)
        self._open = cursor.instant(
            entry,
            "compaction",
            name=facts.trigger and preview(facts.trigger),
            preview=preview(notice_text(cursor.line)),
            start=start or end,
            end=start and end,
            estimated=recorded is None,
            note=(self._history, len(self._history.positions), self._preserved),
        )
        self._history.restart(cursor.builder.position)
        cursor.ready, self._untimed = end, None if start else self._open.key

    def prompted(self, text: str) -> None:
        """`/compact` is written after the compaction that it started, with the time when it was typed."""
        key, builder, typed = self._untimed, self._cursor.builder, self._cursor.time
        if key and typed and is_compact_command(text):
            record = builder.get(key)
            if record.start and typed <= record.start:
                builder.put(replace(record, start=typed, end=record.start))
                self._untimed = None

    def summary(self, entry: Entry, text: str) -> None:
        """The earliest releases wrote no boundary before it."""
        cursor = self._cursor
        if self._open is None:
            self.boundary(entry)
        assert self._open is not None
        place, position = len(self._history.positions), cursor.builder.position
        lines = tuple(dict.fromkeys((*self._open.lines, position)))
        cursor.builder.put(
            replace(self._open, preview=preview(text), message_seq=cursor.heard(), lines=lines)
        )
        self._history.keys[position], self._history.preserved[place] = self._open.key, self._preserved
        self._open = None

    def clearing(self, entry: Entry) -> None:
        """Old tool output leaves the context. The calls keep it."""
        shown = preview(notice_text(self._cursor.line)) or event_preview(self._cursor.line)
        self._cursor.instant(entry, "context", name="microcompact", preview=shown)
        self._history.cleared.append(len(self._history.positions))

    def _places_kept(self, facts: Compaction) -> list[int]:
        named, segment = facts.preserved_messages, facts.preserved_segment or Segment()
        uuids = (named.uuids if isinstance(named, Segment) else named) or ()
        spans = [(uuid, uuid) for uuid in uuids] or [(segment.head_uuid or "", segment.tail_uuid or "")]
        seen = self._seen
        known = ((seen[first], seen[last]) for first, last in spans if first in seen and last in seen)
        return [place for span in known for place in self._history.places_between(*span)]
