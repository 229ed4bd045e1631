"""Opens a file by what it holds, whatever its name."""

import gzip
from pathlib import Path

from .frames import MAGIC, FrameLines
from .lines import Damage, Lines, open_bytes
from .plain import PlainLines
from .unpacked import UnpackedLines, content_of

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
    if magic != MAGIC and magic[1:] != _SKIPPABLE_FRAME_END:
        return file
    frames = FrameLines(file.path, file.name)
    if file.appendable and magic == MAGIC and frames.starts_with_a_one_line_frame():
        return frames
    content = (piece if isinstance(piece, Damage) else piece[1] for piece in frames.pieces(0))
    return UnpackedLines(origin, file.name, content)


def is_inside(path: Path, root: Path) -> bool:
    """False where a link leads out of `root`."""
    try:
        return path.resolve().is_relative_to(root.resolve())
    except (OSError, RuntimeError):
        return False


def _magic(path: Path) -> bytes:
    with open_bytes(path) as file:
        return file.read(4)
