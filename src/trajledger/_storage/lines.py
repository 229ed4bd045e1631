"""A file as lines, each at a position. Positions rise through the file, and mean nothing else to callers."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from io import BytesIO
from itertools import accumulate
from operator import itemgetter
from pathlib import Path
from typing import BinaryIO, NamedTuple

from .._errors import MissingLogError, TrajledgerError

MAX_LINE_BYTES = 128 * 2**20
_NEAR_BYTES = 2**16
# Several zstd frames, so that going back to the end of one is no system call.
_BUFFER_BYTES = 2**15
_BOM = b"\xef\xbb\xbf"
_without_last_byte = itemgetter(slice(-1))

Line = tuple[int, bytes]


@dataclass(frozen=True)
class Damage:
    """Bytes that give no lines. At the end of a file they may only be half written."""

    position: int
    cause: str
    at_end: bool = False


class Unterminated(NamedTuple):
    """A last line with no newline: either whole, or still being written."""

    position: int
    line: bytes


class Stamp(NamedTuple):
    inode: int
    size: int
    modified: int


class Lines(ABC):
    # Whether new bytes in `path` can be read without starting over.
    appendable = True

    def __init__(self, path: Path, name: str | None = None) -> None:
        self.path = path
        self.name = name or str(path)

    @abstractmethod
    def pieces(self, start: int) -> Iterator[Line | Damage]:
        """The content from `start` on, cut anywhere."""

    @abstractmethod
    def back(self, before: int | None, budget: int) -> int | None:
        """A position about `budget` bytes of content earlier, or None. It may be inside a line."""

    @abstractmethod
    def offset(self, position: int) -> int:
        """Roughly where in the file a position is."""

    def share_before(self, position: int) -> float:
        return min(1, self.offset(position) / max(1, stamp_of(self.path).size))

    def stamp(self) -> Stamp:
        return stamp_of(self.path)

    def batches(self, start: int) -> Iterator[list[Line] | Damage | Unterminated]:
        """Only the newline byte ends a line: U+2028 and the like occur raw inside JSON strings."""
        held: list[bytes] = []
        held_at = held_size = 0
        for piece in self.pieces(start):
            if isinstance(piece, Damage):
                if held and piece.at_end:
                    yield Unterminated(held_at, _join(held, held_at))
                held, held_size = [], 0
                yield piece
                continue
            position, data = piece
            # `bytes.split` looks at every byte, and so is several times slower on long lines.
            whole = BytesIO(data).readlines()
            rest = whole.pop() if whole and not data.endswith(b"\n") else b""
            if not held_size:
                held_at = position
            held_size += len(whole[0]) - 1 if whole else len(rest)
            if held_size > MAX_LINE_BYTES:
                held = []
            if not whole:
                held += [rest] if rest and held_size <= MAX_LINE_BYTES else []
                continue
            starts = accumulate(map(len, whole), initial=position)
            batch = list(zip(starts, map(_without_last_byte, whole), strict=False))
            if held_size > MAX_LINE_BYTES:
                yield _too_long(held_at)
                batch[0] = (held_at, b"")
            elif held or not held_at:
                batch[0] = (held_at, _join([*held, batch[0][1]], held_at))
            yield batch
            held, held_at, held_size = [rest] if rest else [], position + len(data) - len(rest), len(rest)
        if held_size > MAX_LINE_BYTES:
            yield _too_long(held_at)
        elif held:
            yield Unterminated(held_at, _join(held, held_at))

    def read(self, start: int = 0, last: int | None = None) -> Iterator[Line]:
        """The lines from `start` to `last` inclusive, passing over damage."""
        for batch in self.batches(start):
            if isinstance(batch, Damage):
                continue
            for position, line in [batch] if isinstance(batch, Unterminated) else batch:
                if last is not None and position > last:
                    return
                yield position, line
                if position == last:
                    return

    def line_at(self, position: int) -> bytes:
        return next((line for _, line in self.read(position, position)), b"")

    def lines_at(self, positions: Iterable[int]) -> dict[int, bytes]:
        """Reads on between positions that lie close together, and jumps between the others."""
        pending, found = sorted(set(positions), reverse=True), {}
        while pending:
            start = pending.pop()
            for position, line in self.read(start):
                while pending and pending[-1] < position:
                    pending.pop()
                if position == start:
                    found[start] = line
                elif pending and position == pending[-1]:
                    found[pending.pop()] = line
                if not pending or self.offset(pending[-1]) - self.offset(position) > _NEAR_BYTES + len(line):
                    break
            else:
                break
        return found


def _join(parts: list[bytes], position: int) -> bytes:
    line = b"".join(parts)
    return line if position else line.removeprefix(_BOM)


def _too_long(position: int) -> Damage:
    return Damage(position, f"a line is longer than the limit of {MAX_LINE_BYTES // 2**20} MiB")


def open_bytes(path: Path) -> BinaryIO:
    try:
        return path.open("rb", buffering=_BUFFER_BYTES)
    except OSError as error:
        raise unreadable(path, error) from None


def stamp_of(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError as error:
        raise unreadable(path, error) from None
    return Stamp(status.st_ino, status.st_size, status.st_mtime_ns)


def unreadable(path: Path, error: OSError) -> TrajledgerError:
    if isinstance(error, FileNotFoundError | NotADirectoryError):
        return MissingLogError(f"{path} does not exist. Pass a session log, its folder or a ZIP export.")
    return TrajledgerError(f"{path} cannot be read: {error.strerror}. Check the path and its permissions.")
