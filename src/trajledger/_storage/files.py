"""Opens a file by what it holds, whatever its name."""

import codecs
import gzip
import os
from collections.abc import Iterator
from pathlib import Path

from .folder_filter import FOLDER_FILTER
from .frames import MAGIC, FrameLines
from .lines import Damage, Lines, open_bytes
from .plain import PlainLines
from .streamed import StreamedLines
from .unpacked import UnpackedLines, content_of

_LONGEST_FIRST_LINE = 2**16
_GZIP = b"\x1f\x8b"
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_SKIPPABLE_FRAME_END = b"\x2a\x4d\x18"


def is_zip(path: Path) -> bool:
    return _magic(path) in _ZIP


def open_lines(path: Path) -> Lines:
    return decompressed(PlainLines(path), path)


def decompressed(file: PlainLines, origin: Path) -> Lines:
    magic = _magic(file.path)
    if magic.startswith(_GZIP):
        return UnpackedLines(origin, file.name, content_of(gzip.GzipFile(file.path)))
    if not _is_zstd(magic):
        return file
    frames = FrameLines(file.path, file.name)
    if file.appendable and magic == MAGIC and frames.starts_with_a_one_line_frame():
        return frames
    return UnpackedLines(origin, file.name, _content(frames))


def peek_lines(path: Path) -> Lines:
    """For a look at the start of a file, without unpacking the rest."""
    magic = _magic(path)
    if magic.startswith(_GZIP):
        return StreamedLines(path, lambda: content_of(gzip.GzipFile(path)))
    return StreamedLines(path, lambda: _content(FrameLines(path))) if _is_zstd(magic) else PlainLines(path)


def first_line_of(path: Path) -> bytes:
    """A short first line, without unpacking the rest. Empty if there is none, or none yet."""
    start = b""
    for piece in _content(peek_lines(path)):
        if isinstance(piece, Damage) or len(start) > _LONGEST_FIRST_LINE:
            break
        start = (start + piece).removeprefix(codecs.BOM_UTF8).lstrip()
        if b"\n" in start:
            break
    return start.partition(b"\n")[0]


def entries_of(folder: Path) -> list[os.DirEntry[str]]:
    """By name. Empty for what is no readable folder."""
    if (visible := FOLDER_FILTER.get()) and (shown := visible(folder)) is not None:
        return shown
    try:
        with os.scandir(folder) as entries:
            return sorted(entries, key=lambda entry: entry.name)
    except OSError:
        return []


def is_inside(path: Path, root: Path) -> bool:
    """False where a link leads out of `root`."""
    try:
        return path.resolve().is_relative_to(root.resolve())
    except (OSError, RuntimeError):
        return False


def _content(lines: Lines) -> Iterator[bytes | Damage]:
    return (piece if isinstance(piece, Damage) else piece[1] for piece in lines.pieces(0))


def _is_zstd(magic: bytes) -> bool:
    return magic == MAGIC or magic[1:] == _SKIPPABLE_FRAME_END


def _magic(path: Path) -> bytes:
    with open_bytes(path) as file:
        return file.read(4)
