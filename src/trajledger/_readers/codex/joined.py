"""The files of a thread that was reverted, read as one."""

import codecs
from collections.abc import Iterator, Sequence

from ..._storage.lines import Damage, Line, Lines, Stamp

# More than any file's positions take.
FILE_BITS = 100


def joined(files: Sequence[Lines]) -> Lines:
    return files[0] if len(files) == 1 else JoinedLines(files)


class JoinedLines(Lines):
    """A position is a file's number, then a position in that file. Only the last file grows."""

    def __init__(self, files: Sequence[Lines]) -> None:
        super().__init__(files[-1].path, files[-1].name)
        self.files, self.appendable = files, files[-1].appendable
        self._sizes = [file.stamp().size for file in files[:-1]]

    def pieces(self, start: int) -> Iterator[Line | Damage]:
        first, inner = divmod(start, 1 << FILE_BITS)
        for number, file in enumerate(self.files[first:], first):
            shift, is_last = number << FILE_BITS, file is self.files[-1]
            end, is_ended = shift, True
            for piece in file.pieces(inner if number == first else 0):
                if isinstance(piece, Damage):
                    yield Damage(shift + piece.position, piece.cause, piece.at_end and is_last)
                elif piece[1]:
                    data = piece[1] if piece[0] else piece[1].removeprefix(codecs.BOM_UTF8)
                    end, is_ended = shift + piece[0] + len(piece[1]), data.endswith(b"\n")
                    yield end - len(data), data
            if not (is_ended or is_last):
                yield end, b"\n"

    def back(self, before: int | None, budget: int) -> int | None:
        number, inner = (len(self.files) - 1, None) if before is None else divmod(before, 1 << FILE_BITS)
        position = self.files[number].back(inner, budget)
        while position == 0 and number:
            budget = max(1, budget - self._size(number, inner))
            number, inner = number - 1, None
            position = self.files[number].back(None, budget)
        return position if position is None else (number << FILE_BITS) + position

    def offset(self, position: int) -> int:
        number, inner = divmod(position, 1 << FILE_BITS)
        return sum(self._sizes[:number]) + self.files[number].offset(inner)

    def share_before(self, position: int) -> float:
        return min(1, self.offset(position) / max(1, self.stamp().size))

    def stamp(self) -> Stamp:
        stamp = self.files[-1].stamp()
        return stamp._replace(size=stamp.size + sum(self._sizes))

    def _size(self, number: int, before: int | None) -> int:
        file = self.files[number]
        return file.stamp().size if before is None else file.offset(before)
