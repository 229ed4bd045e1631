"""A run of whole lines of one stream, parsed in one go and able to grow at its end."""

import weakref
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from itertools import compress, count, repeat
from math import inf
from operator import itemgetter

from .._model.builder import Builder
from .._model.entities import Problem
from .._model.json_text import parse_json
from .._readers.base import Stream
from .._storage.glued import is_entry, split_entries
from .._storage.lines import Damage, Line, Lines, Unterminated

# A batch can be one small zstd frame, and a report looks at the file.
_BYTES_PER_REPORT = 2**19
_POSITION, _TEXT = itemgetter(0), itemgetter(1)
_TORN_LINE = "the last line is cut short: the log was truncated, or is still being written"


class _SeveralEntries(Exception):
    def __init__(self, pieces: list[Line]) -> None:
        self.pieces = pieces


class _SplittingBuilder(Builder):
    """Stops a parser that gives up on a line with several entries, so that a sound line pays for no check."""

    def __init__(self, agent: str, lines: Lines) -> None:
        super().__init__(agent, lines.name)
        # Weakly: a parser may be garbage for a while, and an unpacked copy goes only when its lines do.
        self._lines: Lines = weakref.proxy(lines)
        # The line being fed, while it may still be split.
        self.unsplit = b""

    def lose(self, cause: str) -> None:
        self.stop_if_several()
        super().lose(cause)

    def stop_if_several(self) -> None:
        line, self.unsplit = self.unsplit.removesuffix(b"\n"), b""
        if pieces := self._lines.split(self.position, line):
            raise _SeveralEntries(pieces)


class Segment:
    def __init__(self, stream: Stream, start: int, stop: int | None) -> None:
        self.start = start
        self.builder = _SplittingBuilder(stream.agent, stream.lines)
        # What is half written at the end. It may yet be finished, so it is not kept with the other problems.
        self.torn: Problem | None = None
        self._stream, self._stop = stream, stop
        self._parser = stream.parser(self.builder, start, stop)
        # The last line that was parsed, and its number. Reading resumes there, which proves that it still is.
        self._last: Line | None = None
        self._last_number = 0

    def is_intact(self) -> bool:
        if self._last is None:
            return True
        position, line = self._last
        return self._stream.lines.unsplit_line_at(position).rstrip() == line.rstrip()

    def read(self, on_position: Callable[[int], None]) -> None:
        """Parse all that has not been parsed yet."""
        builder, stop = self.builder, inf if self._stop is None else self._stop
        done = -1 if self._last is None else self._last[0]
        number, until_report, self.torn = self._last_number, 0, None
        for batch in self._stream.lines.batches(max(done, self.start), may_end_in_newline=True):
            if not isinstance(batch, list):
                if batch.position >= stop:
                    break
                builder.position, builder.line_number = batch.position, None if self.start else number + 1
                batch = self._whole_lines(batch)
            end = bisect_left(batch, stop, key=_POSITION)
            new = batch[bisect_right(batch, done, key=_POSITION) : end]
            self._feed(new, number + 1)
            if end < len(batch):
                break
            number, until_report = number + len(new), until_report - sum(map(len, map(_TEXT, new)))
            if until_report < 0:
                on_position(builder.position)
                until_report = _BYTES_PER_REPORT
        self._flush()

    def _feed(self, lines: list[Line], first_number: int) -> None:
        builder, feed, is_first = self.builder, self._parser.feed, self._last is None
        numbers = repeat(None) if self.start else count(first_number)
        # `lstrip` copies nothing where a line starts with no space.
        numbered = list(compress(zip(numbers, lines, strict=False), map(bytes.lstrip, map(_TEXT, lines))))
        for builder.line_number, (builder.position, builder.unsplit) in numbered:
            try:
                # A parser may take its first line for a header, whatever it holds.
                if is_first:
                    is_first, line = False, builder.unsplit
                    builder.stop_if_several()
                    feed(line)
                else:
                    feed(builder.unsplit)
            except _SeveralEntries as line_with:
                self._feed_pieces(line_with.pieces)
        if numbered:
            self._last_number, self._last = numbered[-1][0] or 0, numbered[-1][1]

    def _feed_pieces(self, pieces: list[Line]) -> None:
        for position, piece in pieces[:-1] if self.torn else pieces:
            self.builder.position = position
            self._parser.feed(piece)

    def _flush(self) -> None:
        self.builder.unsplit = b""
        self._parser.flush()

    def _whole_lines(self, piece: Damage | Unterminated) -> list[Line]:
        file, number, self.builder.unsplit = self._stream.lines.name, self.builder.line_number, b""
        if isinstance(piece, Damage):
            if piece.at_end:
                self.torn = Problem(file, number, piece.cause)
            else:
                self.builder.lose(piece.cause)
        elif isinstance(parse_json(piece.line), dict):
            # Only its newline is missing: no longer JSON text starts with a whole object.
            return [piece]
        elif piece.line.strip():
            are_whole = [is_entry(each) for _, each in split_entries(piece.line)]
            self.torn = None if are_whole[-1] else Problem(file, number, _TORN_LINE)
            return [piece] if any(are_whole) else []
        return []
