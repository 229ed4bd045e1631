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
from .dependencies import note_file
from .glued import split_entries

MAX_LINE_BYTES = 128 * 2**20
# Enough to tell a tar file.
START_BYTES = 512
_NEAR_BYTES = 2**16
# Several zstd frames, so that going back to the end of one is no system call.
_BUFFER_BYTES = 2**15
BOM = b"\xef\xbb\xbf"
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
    # Whether they are only some of another agent's lines.
    is_subset = False
    # Where these lines were laid out anew: the file's own.
    as_written: "Lines | None" = None

    def __init__(self, path: Path, name: str | None = None) -> None:
        self.path = path
        self.name = name or str(path)
        # By the position of each piece of a line that was split: that line's position, and the piece's size.
        self.split_pieces: dict[int, tuple[int, int]] = {}
        self._pieces_in: dict[int, list[int]] = {}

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
        return position and min(1, self.offset(position) / max(1, stamp_of(self.path).size))

    def stamp(self) -> Stamp:
        return stamp_of(self.path)

    def start(self) -> bytes:
        """The first few bytes."""
        piece = next(self.pieces(0), None)
        return piece[1][:START_BYTES] if isinstance(piece, tuple) else b""

    def content(self) -> bytes:
        """All that can be read, without a BOM."""
        whole = b"".join(piece[1] for piece in self.pieces(0) if isinstance(piece, tuple))
        return whole.removeprefix(b"\xef\xbb\xbf")

    def split(self, position: int, line: bytes) -> list[Line] | None:
        """The pieces of a line with several entries, which `read` then gives as lines. None for any other."""
        pieces = [(position + offset, piece) for offset, piece in split_entries(line)]
        if pieces == [(position, line)]:
            return None
        self.split_pieces |= {at: (position, len(piece)) for at, piece in pieces}
        self._pieces_in[position] = [at for at, _ in pieces]
        return pieces

    def batches(
        self, start: int, may_end_in_newline: bool = False
    ) -> Iterator[list[Line] | Damage | Unterminated]:
        """Only the newline byte ends a line: U+2028 and the like occur raw inside JSON strings.

        Taking it off copies each line once more.
        """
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
            batch = list(
                zip(starts, whole if may_end_in_newline else map(_without_last_byte, whole), strict=False)
            )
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
        for batch in self.batches(self.split_pieces.get(start, (start,))[0]):
            if isinstance(batch, Damage):
                continue
            lines: Iterable[Line] = [batch] if isinstance(batch, Unterminated) else batch
            for position, line in self._in_pieces(lines, start) if self._pieces_in else lines:
                if last is not None and position > last:
                    return
                yield position, line
                if position == last:
                    return

    def _in_pieces(self, lines: Iterable[Line], start: int) -> Iterator[Line]:
        for position, line in lines:
            if position not in self._pieces_in:
                yield position, line
            for at in self._pieces_in.get(position, ()):
                if at >= start:
                    yield at, line[at - position : at - position + self.split_pieces[at][1]]

    def unsplit_line_at(self, position: int) -> bytes:
        for batch in self.batches(position):
            if not isinstance(batch, Damage):
                at, line = batch if isinstance(batch, Unterminated) else batch[0]
                return line if at <= position else b""
        return b""

    def line_at(self, position: int) -> bytes:
        return self.lines_at([position]).get(position, b"")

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
    return line if position else line.removeprefix(BOM)


def _too_long(position: int) -> Damage:
    return Damage(position, f"a line is longer than the limit of {MAX_LINE_BYTES // 2**20} MiB")


def open_bytes(path: Path) -> BinaryIO:
    note_file(path)
    try:
        return path.open("rb", buffering=_BUFFER_BYTES)
    except OSError as error:
        raise unreadable(path, error) from None


def stamp_of(path: Path) -> Stamp:
    note_file(path)
    try:
        status = path.stat()
    except OSError as error:
        raise unreadable(path, error) from None
    return Stamp(status.st_ino, status.st_size, status.st_mtime_ns)


def unreadable(path: Path, error: OSError) -> TrajledgerError:
    if isinstance(error, FileNotFoundError | NotADirectoryError):
        return MissingLogError(f"{path} does not exist. Pass a session log, its folder or an archive.")
    return TrajledgerError(f"{path} cannot be read: {error.strerror}. Check the path and its permissions.")
