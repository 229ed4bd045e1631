"""What cannot be read by offset is unpacked once, to a private temporary file."""

import lzma
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from io import BufferedIOBase
from pathlib import Path
from typing import NoReturn

from .limits import check_expansion
from .lines import Damage, Line, Stamp, stamp_of
from .plain import PlainLines
from .scratch import scratch_file

UNPACKING_ERRORS = (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


class UnpackedLines(PlainLines):
    appendable = False

    def __init__(self, origin: Path, name: str, content: Iterable[bytes | Damage], packed: int = 0) -> None:
        self._origin = origin
        self._damage: list[Damage] = []
        packed = packed or stamp_of(origin).size
        with scratch_file(self) as (path, file):
            super().__init__(path, name)
            for piece in content:
                if isinstance(piece, Damage):
                    self._damage.append(Damage(file.tell(), piece.cause, piece.at_end))
                else:
                    check_expansion(name, file.tell() + len(piece), packed)
                    file.write(piece)

    def __getstate__(self) -> NoReturn:
        raise TypeError("its file lasts only as long as it does")

    def stamp(self) -> Stamp:
        return stamp_of(self._origin)

    def pieces(self, start: int) -> Iterator[Line | Damage]:
        pending = [damage for damage in reversed(self._damage) if damage.position >= start]
        for piece in super().pieces(start):
            if isinstance(piece, tuple):
                position, data = piece
                while pending and pending[-1].position < position + len(data):
                    cut = pending[-1].position - position
                    yield position, data[:cut]
                    yield pending.pop()
                    position, data = position + cut, data[cut:]
                yield position, data
        yield from reversed(pending)


def content_of(file: BufferedIOBase) -> Iterator[bytes | Damage]:
    """All that a compressed file or a ZIP member gives before it ends or fails."""
    try:
        with file:
            while data := file.read1(2**20):
                yield data
    except UNPACKING_ERRORS as error:
        yield Damage(0, f"the compressed data is cut short or corrupt ({error})", at_end=True)
