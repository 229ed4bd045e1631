"""Gathers the spans of a file by id, in any order, and goes on where it stopped when the file grows."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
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
from .files import apart_from_output, rotated_from, texts_in
from .pieces import Pieces
from .spans import SESSION_KEYS, Span, span_of
from .wire import RESOURCE, SCOPE, Batch, Scope, batches_in, described, event_in, identifier, span_in

SpanId = tuple[str, str]
_TORN = "the last line is cut short: the log was truncated, or is still being written"


def unpacked(span: Span) -> list[bytes]:
    return [zstandard.decompress(each) for each in span.packed]


def content_of(span: Span) -> Content:
    own, *logs = unpacked(span)
    return Content(span_in(own), [event_in(each) for each in logs])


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

    def _read(self, lines: Lines, texts: Iterator[tuple[int, int | None, bytes]]) -> None:
        self.torn, unreadable = None, None
        for number, position, data in _unglued(lines, texts):
            self.problems += [unreadable] if unreadable else []
            unreadable, what = None, "the document" if position is None else "the line"
            try:
                with self._reporting(lines.name, number, what, also=()):
                    self._add(batches_in(data), lines.name, number)
            except UnreadableJson as error:
                unreadable = Problem(lines.name, number, f"{what} is {error}")
                is_torn = position is not None and not data.rstrip().endswith(b"}")
                self.torn = Problem(lines.name, number, _TORN) if is_torn else unreadable
            else:
                self.torn, self._last = (
                    None,
                    None if position is None else (position, number, _checksum(data)),
                )
        for span_id in self._touched & self.spans.keys():
            self._join_logs(self.spans[span_id])
        self._touched.clear()
        self.pieces.drop_texts()

    def _add(self, batches: list[Batch], file: str, line: int) -> None:
        reporting = partial(self._reporting, file, line)
        for batch in batches:
            if batch == Batch():
                self.problems.append(Problem(file, line, "the line holds no spans, logs or metrics"))
            self._batches += 1
            copies = Counter[bytes]()
            for raw in [*(batch.resource_spans or ()), *(batch.batches or ()), *(batch.resource_logs or ())]:
                with reporting("a resource"):
                    self._add_resource(bytes(raw), file, line, copies)

    def _add_resource(self, data: bytes, file: str, line: int, copies: Counter[bytes]) -> None:
        found = decode(data, RESOURCE)
        session = word(self._described(found.resource, file, line)[1], *SESSION_KEYS)
        for each in found.scope_spans or found.instrumentation_library_spans or found.scope_logs or ():
            scope = Scope()
            with self._reporting(file, line, "a scope"):
                scope = decode(bytes(each), SCOPE)
            library, _ = self._described(scope.scope or scope.instrumentation_library, file, line)
            for raw in scope.spans or ():
                with self._reporting(file, line, "a span"):
                    if span := self._add_span(bytes(raw)):
                        span.scope, span.file, span.line = str(library), file, line
                        span.session = span.session or session
            for raw in scope.log_records or ():
                with self._reporting(file, line, "a log record"):
                    self._add_log(bytes(raw), copies)

    def _described(self, raw: msgspec.Raw, file: str, line: int) -> tuple[Any, Json]:
        with self._reporting(file, line, "the description of a resource or a scope"):
            return described(raw)
        return None, {}

    def _add_span(self, data: bytes) -> Span | None:
        wire = span_in(data)
        span_id = identifier(wire.trace_id), identifier(wire.span_id)
        if not all(span_id):
            raise msgspec.ValidationError("it has no id")
        if span_id in self.spans:
            return None
        span = self.spans[span_id] = span_of(wire, Content(wire, [], self.pieces.read), self.pieces)
        span.packed = [self._packed(data)]
        if span_id in self.logs:
            self._touched.add(span_id)
        return span

    def _add_log(self, data: bytes, copies: Counter[bytes]) -> None:
        """Equal records in one batch are equal messages, while a batch that is sent again adds nothing."""
        span_id, packed = event_in(data).span, self._packed(data)
        copies[packed] += 1
        self.logs[span_id][packed, copies[packed]] = None
        self._touched.add(span_id)

    def _join_logs(self, old: Span) -> None:
        own, logs = old.packed[0], [packed for packed, _ in self.logs[old.trace, old.id]]
        with self._reporting(old.file, old.line, "a span's log record"):
            wire = span_in(zstandard.decompress(own))
            span = span_of(
                wire, Content(wire, [event_in(zstandard.decompress(it)) for it in logs]), self.pieces
            )
            span.scope, span.file, span.line, span.session = old.scope, old.file, old.line, old.session
            span.packed = [own, *logs]
            self.spans[old.trace, old.id] = span

    def _packed(self, data: bytes) -> bytes:
        # The compressor's result keeps room for the worst case, and its copy does not.
        return bytes(memoryview(self._pack(data)))

    @contextmanager
    def _reporting(
        self, file: str, line: int | None, what: str, also: tuple[type[Exception], ...] = (UnreadableJson,)
    ) -> Iterator[None]:
        try:
            yield
        except msgspec.ValidationError as error:
            self.problems.append(Problem(file, line, f"{what} cannot be read: {preview(str(error))}"))
        except RecursionError:
            self.problems.append(Problem(file, line, f"{what} is {TOO_DEEP}"))
        except also as error:
            self.problems.append(Problem(file, line, f"{what} is {error}"))


def _checksum(line: bytes) -> int:
    return zlib.crc32(line.rstrip())


def _unglued(
    lines: Lines, texts: Iterator[tuple[int, int | None, bytes]]
) -> Iterator[tuple[int, int | None, bytes]]:
    for number, position, data in apart_from_output(texts):
        pieces = None if position is None else lines.split(position, data)
        yield from [(number, *piece) for piece in pieces] if pieces else [(number, position, data)]
