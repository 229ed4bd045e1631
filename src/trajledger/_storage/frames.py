"""A chain of zstd frames. A position is a frame's offset in the file, then an offset in its content."""

from collections.abc import Generator, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import zstandard

from .limits import check_expansion
from .lines import Damage, Line, Lines, open_bytes, stamp_of
from .plain import PlainLines
from .scratch import remove_file, scratch_file

MAGIC = zstandard.FRAME_HEADER
_INNER_BITS = 44
# Small, because one call inflates all that it is fed.
_FEED = 2**12
# A frame up to this size is held back until its checksum has passed.
_HOLD = 2**23
_MOST_AHEAD = 2**18
_SEARCH = 2**16
_USUAL_RATIO = 4


class _Spill(NamedTuple):
    """A huge frame's content in a plain file, and the frame's last bytes, which hold its checksum."""

    content: PlainLines
    size: int
    end: int
    ending: bytes


class FrameLines(Lines):
    def __init__(self, path: Path, name: str | None = None) -> None:
        super().__init__(path, name)
        self._spills: dict[int, _Spill] = {}

    def __getstate__(self) -> object:
        return vars(self) | {"_spills": {}}

    def pieces(self, start: int) -> Iterator[Line | Damage]:
        """Inflates ever further ahead of its caller: taking turns frame by frame is slower for both."""
        ahead: list[Line | Damage] = []
        size = full = 0
        for piece in self._inflated(start):
            ahead.append(piece)
            if isinstance(piece, Damage) or (size := size + len(piece[1])) >= full:
                yield from ahead
                ahead, size, full = [], 0, min(full + size, _MOST_AHEAD)
        yield from ahead

    def _inflated(self, start: int) -> Iterator[Line | Damage]:
        offset, skip = divmod(start, 1 << _INNER_BITS)
        decompressor, first, produced = zstandard.ZstdDecompressor(), offset, 0
        with open_bytes(self.path) as file:
            # A fork's copied history is one frame, which must not be inflated anew for each payload.
            if skip > _HOLD and (spill := self._spill(file, offset)):
                for piece in spill.content.pieces(skip):
                    if isinstance(piece, tuple):
                        yield (offset << _INNER_BITS) + piece[0], piece[1]
                offset, skip = spill.end, max(0, skip - spill.size)
            while True:
                frame = _Frame(file, decompressor, offset)
                base = offset << _INNER_BITS
                for data in frame.content():
                    produced += len(data)
                    check_expansion(self.name, produced, frame.end - first)
                    cut = min(skip, len(data))
                    if cut < len(data):
                        yield base + cut, data[cut:]
                    base, skip = base + len(data), skip - cut
                if frame.fault is None:
                    if frame.end == offset:
                        return
                    offset = frame.end
                    continue
                following = _next_frame(file, offset + 1)
                if following is None and frame.torn_content[skip:]:
                    yield base + skip, frame.torn_content[skip:]
                fault = "is cut short" if following and frame.torn else frame.fault
                yield Damage(offset << _INNER_BITS, f"the zstd frame at byte {offset} {fault}", not following)
                if following is None:
                    return
                offset, skip = following, 0

    def _spill(self, file: BinaryIO, offset: int) -> _Spill | None:
        spill = self._spills.get(offset)
        if spill and _ending(file, spill.end) == spill.ending:
            return spill
        frame = _Frame(file, zstandard.ZstdDecompressor(), offset)
        with scratch_file(self) as (path, copy):
            for data in frame.content():
                check_expansion(self.name, copy.tell() + len(data), frame.end - offset)
                copy.write(data)
            size = copy.tell()
        if frame.fault:
            remove_file(path)
            return None
        spill = self._spills[offset] = _Spill(PlainLines(path), size, frame.end, _ending(file, frame.end))
        return spill

    def back(self, before: int | None, budget: int) -> int | None:
        end = stamp_of(self.path).size if before is None else before >> _INNER_BITS
        offset = end - max(1, budget // _USUAL_RATIO)
        if offset <= 0:
            return 0
        with open_bytes(self.path) as file:
            found = _next_frame(file, offset)
        return None if found is None else found << _INNER_BITS

    def offset(self, position: int) -> int:
        return position >> _INNER_BITS

    def starts_with_a_one_line_frame(self) -> bool:
        """True of a log written frame by frame, and false of one that was compressed afterwards."""
        with open_bytes(self.path) as file:
            frame = _Frame(file, zstandard.ZstdDecompressor(), 0)
            first = next(frame.content(), b"") or frame.torn_content
        return len(first) < _HOLD and b"\n" not in first[:-1]


class _Frame:
    """Decodes the frame at `start`."""

    def __init__(self, file: BinaryIO, decompressor: zstandard.ZstdDecompressor, start: int) -> None:
        self._file, self._decoder = file, decompressor.decompressobj()
        self._start = self.end = file.seek(start)
        self.fault: str | None = None
        self.torn = False
        self.torn_content = b""

    def content(self) -> Generator[bytes]:
        parts: list[bytes] = []
        size = 0
        while not self._decoder.eof:
            data = self._file.read(_FEED)
            if not data:
                if self.end > self._start:
                    self.fault = "is cut short: the log was truncated, or is still being written"
                    self.torn, self.torn_content = True, b"".join(parts)
                return
            try:
                parts.append(self._decoder.decompress(data))
            except zstandard.ZstdError as error:
                self.fault = f"is corrupt ({str(error).rpartition(': ')[2]})"
                return
            self.end, size = self.end + len(data), size + len(parts[-1])
            if size >= _HOLD and not self._decoder.eof:
                yield b"".join(parts)
                parts, size = [], 0
        self.end -= len(self._decoder.unused_data)
        yield b"".join(parts)


def _ending(file: BinaryIO, end: int) -> bytes:
    file.seek(max(0, end - 8))
    return file.read(8)


def _next_frame(file: BinaryIO, offset: int) -> int | None:
    """The first sound frame from `offset` on. The magic number alone can occur by chance."""
    decompressor = zstandard.ZstdDecompressor()
    while True:
        file.seek(offset)
        data = file.read(_SEARCH)
        found = data.find(MAGIC)
        if found < 0:
            if len(data) < _SEARCH:
                return None
            offset += len(data) - len(MAGIC) + 1
            continue
        offset += found
        if next(_Frame(file, decompressor, offset).content(), None) is not None:
            return offset
        offset += 1
