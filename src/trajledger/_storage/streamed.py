"""A compressed file as lines from its start only, so that a look at them unpacks no more than it reads."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from .limits import check_expansion
from .lines import Damage, Line, Lines, stamp_of


class StreamedLines(Lines):
    def __init__(self, path: Path, content: Callable[[], Iterable[bytes | Damage]]) -> None:
        super().__init__(path)
        self._content = content

    def pieces(self, start: int) -> Iterator[Line | Damage]:
        position, packed = 0, stamp_of(self.path).size
        for piece in self._content():
            if isinstance(piece, Damage):
                yield piece
                continue
            check_expansion(self.name, position + len(piece), packed)
            if position + len(piece) > start:
                yield max(position, start), piece[max(0, start - position) :]
            position += len(piece)

    def back(self, before: int | None, budget: int) -> int:
        return 0

    def offset(self, position: int) -> int:
        return 0
