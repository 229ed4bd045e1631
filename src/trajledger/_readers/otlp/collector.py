"""Gathers the spans of a file by id, in any order, and goes on where it stopped when the file grows."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
import zstandard

from ..._model.entities import Problem
from ..._model.json_text import TOO_DEEP, UnreadableJson, decode
from ..._model.text import preview
from ..._storage.files import open_lines
from ..._storage.lines import Damage, Lines, Unterminated
from ..values import Json, word
from .content import Content
from .files import Text, rotated_from, texts_in, unglued
from .pieces import Pieces
from .spans import SESSION_KEYS, Span, span_of
from .wire import (
    RESOURCE,
    SCOPE,
    Batch,
    Event,
    WireSpan,
    batches_in,
    described,
    event_in,
    identifier,
    span_in,
)

SpanId = tuple[str, str]
_TORN = "the last line is cut short: the log was truncated, or is still being written"


def content_of(span: Span) -> Content:
    return Content(*_decoded(span.packed))


class Collector:
    def __init__(self, path: Path, lines: Lines) -> None:
        self.spans: dict[SpanId, Span] = {}
        self.logs: defaultdict[SpanId, dict[tuple[bytes, int], None]] = defaultdict(dict)
        self.pieces = Pieces()
        self.problems: list[Problem] = []
        # What is half written at the end, and may yet be finished.
        self.torn: Problem | None = None
        self._pack = zstandard.ZstdCompressor(level=1).compress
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

    def _read(self, lines: Lines, texts: Iterator[Text]) -> None:
        self.torn, unreadable, self._file = None, None, lines.name
        for self._line, position, data in unglued(lines, texts):
            self.problems += [unreadable] if unreadable else []
            self.torn, unreadable, what = None, None, "the document" if position is None else "the line"
            try:
                with self._reporting(what, also=()):
                    for batch in batches_in(data):
                        self._add_batch(batch)
                self._last = None if position is None else (position, self._line, _checksum(data))
            except UnreadableJson as error:
                unreadable = self._problem(f"{what} is {error}")
                is_torn = position is not None and not data.rstrip().endswith(b"}")
                self.torn = self._problem(_TORN) if is_torn else unreadable
        for span_id in self._touched & self.spans.keys():
            self._join_logs(self.spans[span_id])
        self._touched.clear()
        self.pieces.drop_texts()

    def _add_batch(self, batch: Batch) -> None:
        if batch == Batch():
            self.problems.append(self._problem("the line holds no spans, logs or metrics"))
        self._batches += 1
        copies = Counter[bytes]()
        for raw in [*(batch.resource_spans or ()), *(batch.batches or ()), *(batch.resource_logs or ())]:
            with self._reporting("a resource"):
                self._add_resource(bytes(raw), copies)

    def _add_resource(self, data: bytes, copies: Counter[bytes]) -> None:
        found = decode(data, RESOURCE)
        session = word(self._described(found.resource)[1], *SESSION_KEYS)
        for each in found.scope_spans or found.instrumentation_library_spans or found.scope_logs or ():
            with self._reporting("a scope"):
                scope = decode(bytes(each), SCOPE)
                library, _ = self._described(scope.scope or scope.instrumentation_library)
                for raw in scope.spans or ():
                    with self._reporting("a span"):
                        self._add_span(bytes(raw), str(library), session)
                for raw in scope.log_records or ():
                    with self._reporting("a log record"):
                        self._add_log(bytes(raw), copies)

    def _described(self, raw: msgspec.Raw) -> tuple[Any, Json]:
        with self._reporting("the description of a resource or a scope"):
            return described(raw)
        return None, {}

    def _add_span(self, data: bytes, scope: str, session: str | None) -> None:
        wire = span_in(data)
        span_id = identifier(wire.trace_id), identifier(wire.span_id)
        if not all(span_id):
            raise msgspec.ValidationError("it has no id")
        if span_id not in self.spans:
            span = self.spans[span_id] = span_of(wire, [], self.pieces)
            span.scope, span.file, span.line = scope, self._file, self._line
            span.session, span.packed = span.session or session, [self._packed(data)]
            if span_id in self.logs:
                self._touched.add(span_id)

    def _add_log(self, data: bytes, copies: Counter[bytes]) -> None:
        """Equal records in one batch are equal messages, while a batch that is sent again adds nothing."""
        span_id, packed = event_in(data).span, self._packed(data)
        copies[packed] += 1
        self.logs[span_id][packed, copies[packed]] = None
        self._touched.add(span_id)

    def _join_logs(self, old: Span) -> None:
        packed = [old.packed[0], *(each for each, _ in self.logs[old.trace, old.id])]
        self._file, self._line = old.file, old.line
        with self._reporting("a span's log record"):
            span = self.spans[old.trace, old.id] = span_of(*_decoded(packed), self.pieces)
            span.scope, span.file, span.line = old.scope, old.file, old.line
            span.session, span.packed = old.session, packed

    def _packed(self, data: bytes) -> bytes:
        # The compressor's result keeps room for the worst case, and its copy does not.
        return bytes(memoryview(self._pack(data)))

    def _problem(self, cause: str) -> Problem:
        return Problem(self._file, self._line, cause)

    @contextmanager
    def _reporting(self, what: str, also: tuple[type[Exception], ...] = (UnreadableJson,)) -> Iterator[None]:
        try:
            yield
        except msgspec.ValidationError as error:
            self.problems.append(self._problem(f"{what} cannot be read: {preview(str(error))}"))
        except RecursionError:
            self.problems.append(self._problem(f"{what} is {TOO_DEEP}"))
        except also as error:
            self.problems.append(self._problem(f"{what} is {error}"))


def _decoded(packed: list[bytes]) -> tuple[WireSpan, list[Event]]:
    own, *logs = map(zstandard.decompress, packed)
    return span_in(own), [event_in(each) for each in logs]


def _checksum(line: bytes) -> int:
    return zlib.crc32(line.rstrip())
