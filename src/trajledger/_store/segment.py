"""A run of whole lines of one stream, parsed in one go and able to grow at its end."""

from collections.abc import Callable

from .._model.builder import Builder
from .._model.entities import Problem
from .._model.json_text import parse_json
from .._readers.base import Stream
from .._storage.lines import Damage, Line, Unterminated

# A batch can be one small zstd frame, and a report looks at the file.
_BYTES_PER_REPORT = 2**19
_TORN_LINE = "the last line is cut short: the log was truncated, or is still being written"


class Segment:
    def __init__(self, stream: Stream, start: int, stop: int | None) -> None:
        self.start = start
        self.builder = Builder(stream.agent, stream.lines.name)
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
        return self._stream.lines.line_at(position).rstrip() == line.rstrip()

    def read(self, on_position: Callable[[int], None]) -> None:
        """Parse all that has not been parsed yet."""
        builder, feed, stop, numbered = self.builder, self._parser.feed, self._stop, self.start == 0
        done = -1 if self._last is None else self._last[0]
        number, until_report, self.torn = self._last_number, 0, None
        for batch in self._stream.lines.batches(max(done, self.start)):
            if not isinstance(batch, list):
                if stop is not None and batch.position >= stop:
                    break
                builder.position, builder.line_number = batch.position, number + 1 if numbered else None
                batch = self._whole_lines(batch)
            for position, line in batch:
                if position <= done:
                    continue
                if stop is not None and position >= stop:
                    self._parser.flush()
                    return
                number += 1
                until_report -= len(line)
                if line and not line.isspace():
                    builder.position = position
                    if numbered:
                        builder.line_number = number
                    feed(line)
                    self._last, self._last_number = (position, line), number
            if until_report < 0:
                on_position(builder.position)
                until_report = _BYTES_PER_REPORT
        self._parser.flush()

    def _whole_lines(self, piece: Damage | Unterminated) -> list[Line]:
        file, number = self._stream.lines.name, self.builder.line_number
        if isinstance(piece, Damage):
            if piece.at_end:
                self.torn = Problem(file, number, piece.cause)
            else:
                self.builder.lose(piece.cause)
        elif isinstance(parse_json(piece.line), dict):
            # Only its newline is missing: no longer JSON text starts with a whole object.
            return [piece]
        elif piece.line.strip():
            self.torn = Problem(file, number, _TORN_LINE)
        return []
