"""Some lines of a file, as if they were a file of their own: those of a sub-agent in its parent's log."""

from bisect import bisect_left
from collections.abc import Iterator

from .lines import Line, Lines, Stamp

_MOST_AT_ONCE = 64


class SubsetLines(Lines):
    is_subset = True

    def __init__(self, file: Lines) -> None:
        super().__init__(file.path, file.name)
        self._file = file
        self.positions: list[int] = []

    def batches(self, start: int, may_end_in_newline: bool = False) -> Iterator[list[Line]]:
        # Few at first: most callers want one line.
        at, count = bisect_left(self.positions, start), 1
        while wanted := self.positions[at : at + count]:
            found = self._fetch(wanted)
            yield [(position, found.get(position, b"")) for position in wanted]
            at, count = at + len(wanted), min(4 * count, _MOST_AT_ONCE)

    def pieces(self, start: int) -> Iterator[Line]:
        return (
            (position, line.rstrip() + b"\n") for batch in self.batches(start) for position, line in batch
        )

    def back(self, before: int | None, budget: int) -> int:
        return 0

    def offset(self, position: int) -> int:
        return self._file.offset(position)

    def stamp(self) -> Stamp:
        return Stamp(0, len(self.positions), 0)

    def _fetch(self, positions: list[int]) -> dict[int, bytes]:
        return self._file.lines_at(positions)
