"""Gathers the spans of a file by id, in any order, and goes on where it stopped when the file grows."""

import hashlib
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ..._model.collector import collector_paused
from ..._model.entities import Problem
from ..._model.json_text import TOO_DEEP, UnreadableJson, decode
from ..._model.text import preview
from ..._storage.files import open_lines
from ..._storage.lines import Damage, Lines, Unterminated
from ..values import Json, word
from .files import Text, rotated_from, texts_in, unglued
from .packing import Packed, Packer
from .pieces import Pieces
from .spans import SESSION_KEYS, Span, span_of
from .wire import (
    RESOURCE,
    SCOPE,
    Batch,
    Event,
    Resource,
    Scope,
    WireSpan,
    batches_in,
    described,
    event_in,
    identifier,
    sound_batch,
    span_in,
)

T = TypeVar("T")
SpanId = tuple[str, str]
_TORN = "the last line is cut short: the log was truncated, or is still being written"
_NO_BATCH = Batch[Any]()
_FAULTS = (msgspec.ValidationError, RecursionError, UnreadableJson)


class Collector:
    def __init__(self, path: Path, lines: Lines) -> None:
        self.spans: dict[SpanId, Span] = {}
        # Each by its digest, and its number among the equal ones of its batch.
        self.logs: defaultdict[SpanId, dict[tuple[bytes, int], Packed]] = defaultdict(dict)
        self.pieces, self.packer = Pieces(), Packer()
        self.problems: list[Problem] = []
        # What is half written at the end, and may yet be finished.
        self.torn: Problem | None = None
        self._described = lru_cache(maxsize=16)(described)
        self._touched: set[SpanId] = set()
        self._batches = 0
        # Where the reading is.
        self._file, self._line = "", 0
        # The position, number and checksum of the last line that was read.
        self._last: tuple[int, int, int] | None = None
        for each in [*map(open_lines, rotated_from(path)), lines]:
            self.problems += [self.torn] if self.torn else []
            self._last = None
            self._read(each, texts_in(each, self.problems))

    @property
    def is_unreadable(self) -> bool:
        return not self._batches and bool(self.problems or self.torn)

    def read_appended(self, lines: Lines) -> bool:
        """False where the file no longer holds what was read, or cannot be resumed."""
        if self._last is None or not lines.appendable:
            return False
        position, number, checksum = self._last
        if _checksum(lines.line_at(position)) != checksum:
            return False
        found: list[tuple[int, bytes]] = []
        for batch in lines.batches(position):
            if isinstance(batch, Damage):
                return False
            found += [batch] if isinstance(batch, Unterminated) else batch
        numbered = islice(enumerate(found, number), 1, None)
        self._read(lines, ((n, at, data) for n, (at, data) in numbered if data.strip()))
        return True

    @collector_paused()
    def _read(self, lines: Lines, texts: Iterator[Text]) -> None:
        self.torn, unreadable, self._file, last = None, None, lines.name, None
        for self._line, start, text in texts:
            sound = sound_batch(text)
            for position, data in [(start, text)] if sound else unglued(lines, start, text):
                self.problems += [unreadable] if unreadable else []
                self.torn, unreadable, what = None, None, "the document" if position is None else "the line"
                try:
                    for batch in [sound] if sound else batches_in(data):
                        self._add_batch(batch)
                except UnreadableJson as error:
                    unreadable = self._problem(f"{what} is {error}")
                    is_torn = position is not None and not data.rstrip().endswith(b"}")
                    self.torn = self._problem(_TORN) if is_torn else unreadable
                    continue
                except _FAULTS as error:
                    self._report(what, error)
                self._last, last = None, None if position is None else (position, self._line, data)
        if last:
            self._last = last[0], last[1], _checksum(last[2])
        # In the file's order, so that each block of spans is unpacked once.
        touched = [self.spans[each] for each in self._touched if each in self.spans]
        for span in sorted(touched, key=attrgetter("packed")):
            self._try("a span's log record", self._join_logs, span)
        self._touched.clear()
        self.pieces.drop_texts()

    def _add_batch(self, batch: Batch[Any]) -> None:
        if batch == _NO_BATCH:
            self.problems.append(self._problem("the line holds no spans, logs or metrics"))
        self._batches += 1
        copies: dict[bytes, int] = {}
        for each in [*(batch.resource_spans or ()), *(batch.batches or ()), *(batch.resource_logs or ())]:
            self._try("a resource", self._add_resource, each, copies)

    def _add_resource(self, given: Resource[Scope] | msgspec.Raw, copies: dict[bytes, int]) -> None:
        found = given if isinstance(given, Resource) else decode(bytes(given), RESOURCE)
        session = word(self._description(found.resource)[1], *SESSION_KEYS)
        for each in found.scope_spans or found.instrumentation_library_spans or found.scope_logs or ():
            self._try("a scope", self._add_scope, each, session, copies)

    def _add_scope(self, given: Scope | msgspec.Raw, session: str | None, copies: dict[bytes, int]) -> None:
        scope = given if isinstance(given, Scope) else decode(bytes(given), SCOPE)
        library, _ = self._description(scope.scope or scope.instrumentation_library)
        for raw in scope.spans or ():
            self._try("a span", self._add_span, bytes(raw), str(library or ""), session)
        for raw in scope.log_records or ():
            self._try("a log record", self._add_log, bytes(raw), copies)

    def _description(self, raw: msgspec.Raw) -> tuple[Any, Json]:
        found = self._try("the description of a resource or a scope", self._described, bytes(raw))
        return found or (None, {})

    def _add_span(self, data: bytes, scope: str, session: str | None) -> None:
        wire = span_in(data)
        span_id = identifier(wire.trace_id), identifier(wire.span_id)
        if not all(span_id):
            raise msgspec.ValidationError("it has no id")
        if span_id not in self.spans:
            parent = self.spans.get((span_id[0], identifier(wire.parent_span_id)))
            span = self.spans[span_id] = span_of(*span_id, wire, [], self.pieces, parent)
            span.scope, span.file, span.line = scope, self._file, self._line
            span.session, span.packed = span.session or session, (self.packer.add(data),)
            if span_id in self.logs:
                self._touched.add(span_id)

    def _add_log(self, data: bytes, copies: dict[bytes, int]) -> None:
        """Equal records in one batch are equal messages, while a batch that is sent again adds nothing."""
        span_id, mark = event_in(data).span, hashlib.sha256(data).digest()
        copies[mark] = copies.get(mark, 0) + 1
        self.logs[span_id][mark, copies[mark]] = self.packer.add(data)
        self._touched.add(span_id)

    def _join_logs(self, old: Span) -> None:
        packed = (old.packed[0], *self.logs[old.trace, old.id].values())
        self._file, self._line = old.file, old.line
        span = span_of(old.trace, old.id, *decoded(self.packer.get(packed)), self.pieces)
        span.scope, span.file, span.line = old.scope, old.file, old.line
        span.session, span.packed = old.session, packed
        self.spans[old.trace, old.id] = span

    def _try(self, what: str, work: Callable[..., T], *given: Any) -> T | None:
        """A fault costs only the part that has it."""
        try:
            return work(*given)
        except _FAULTS as error:
            self._report(what, error)
            return None

    def _report(self, what: str, error: Exception) -> None:
        if isinstance(error, msgspec.ValidationError):
            cause = f"cannot be read: {preview(str(error))}"
        else:
            cause = f"is {TOO_DEEP if isinstance(error, RecursionError) else error}"
        self.problems.append(self._problem(f"{what} {cause}"))

    def _problem(self, cause: str) -> Problem:
        return Problem(self._file, self._line, cause)


def decoded(texts: list[bytes]) -> tuple[WireSpan, list[Event]]:
    """A span, then its log records."""
    return span_in(texts[0]), [event_in(each) for each in texts[1:]]


def _checksum(line: bytes) -> int:
    return zlib.crc32(line.rstrip())
