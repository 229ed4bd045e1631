"""Each later file of a thread starts by going back to a turn of the one before."""

from collections.abc import Sequence

from ..._model.builder import Builder
from .header import Header
from .joined import FILE_BITS, JoinedLines
from .parser import CodexParser


class Reverts:
    def __init__(
        self, parser: CodexParser, builder: Builder, lines: JoinedLines, headers: Sequence[Header], start: int
    ) -> None:
        self._parser, self._builder, self._lines, self._headers = parser, builder, lines, headers
        self._file = start >> FILE_BITS
        self._lines_before = self._last_number = 0
        parser.cursor.enter_file(self._file)

    def flush(self) -> None:
        self._parser.flush()

    def feed(self, line: bytes) -> None:
        builder = self._builder
        if (file := builder.position >> FILE_BITS) != self._file:
            self._file, self._lines_before = file, self._last_number
            self._parser.cursor.enter_file(file)
            base = self._headers[file].base
            self._parser.turns.revert(base.end_ordinal_exclusive if base else 0)
        builder.file = self._lines.files[file].name
        if builder.line_number is not None:
            self._last_number = builder.line_number
            builder.line_number -= self._lines_before
        self._parser.feed(line)
