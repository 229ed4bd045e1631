"""An uncompressed file. A position is a byte offset."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from .lines import BOM, MAX_LINE_BYTES, START_BYTES, Damage, Line, Lines, open_bytes, stamp_of

_FIRST_READ = 2**14
# It stays in the processor's cache while its lines are parsed.
_LARGEST_READ = 2**18


class PlainLines(Lines):
    def pieces(self, start: int) -> Iterator[Line | Damage]:
        with open_bytes(self.path) as file:
            file.seek(start)
            # Small at first: most callers want one line.
            size = _FIRST_READ
            while data := file.read(size):
                yield start, data
                start, size = start + len(data), min(2 * size, _LARGEST_READ)

    def lines_at(self, positions: Iterable[int]) -> dict[int, bytes]:
        if self.split_pieces:
            return super().lines_at(positions)
        found = {}
        with open_bytes(self.path) as file:
            for position in sorted(positions):
                file.seek(position)
                if line := file.readline(MAX_LINE_BYTES + 1):
                    line = line.removesuffix(b"\n").removeprefix(b"" if position else BOM)
                    found[position] = line if len(line) <= MAX_LINE_BYTES else b""
        return found

    def unsplit_line_at(self, position: int) -> bytes:
        return super().unsplit_line_at(position) if self.split_pieces else self.line_at(position)

    def start(self) -> bytes:
        with open_bytes(self.path) as file:
            return file.read(START_BYTES)

    def back(self, before: int | None, budget: int) -> int | None:
        return max(0, (stamp_of(self.path).size if before is None else before) - budget)

    def offset(self, position: int) -> int:
        return position


class PeekedLines(PlainLines):
    """For several looks at the start of a file, which is read once."""

    @cached_property
    def _first(self) -> bytes:
        with open_bytes(self.path) as file:
            return file.read(_FIRST_READ)

    def start(self) -> bytes:
        return self._first[:START_BYTES]

    def pieces(self, start: int) -> Iterator[Line | Damage]:
        if start < len(self._first):
            yield start, self._first[start:]
        if len(self._first) == _FIRST_READ:
            yield from super().pieces(max(start, _FIRST_READ))
