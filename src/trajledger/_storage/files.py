"""Opens a file by what it holds, whatever its name."""

import bz2
import codecs
import gzip
import lzma
import os
import re
import sys
from collections.abc import Callable, Iterator
from io import BufferedIOBase
from pathlib import Path

from .._errors import TrajledgerError
from .dependencies import note_file, note_folder
from .folder_filter import FOLDER_FILTER
from .frames import MAGIC, FrameLines
from .glued import split_entries
from .layouts import Content, as_utf8, is_reformatted, is_utf16, one_entry_a_line
from .lines import BOM, Damage, Lines, open_bytes
from .plain import PeekedLines, PlainLines
from .streamed import StreamedLines
from .unpacked import UnpackedLines, content_of

SQLITE = b"SQLite format 3\0"
# In the homes of agents.
CREDENTIALS = (
    "auth.json", "oauth_creds.json", ".credentials.json", "mcp-auth.json", "mcp-oauth-tokens.json", ".env",
    ".credentials.yaml",
)  # fmt: skip
# What compressing a file adds to its name.
PACKED = (".gz", ".zst", ".zstd", ".xz", ".bz2")
MAYBE_PACKED = f"(?:{'|'.join(map(re.escape, PACKED))})?"
# macOS keeps a file's attributes under this and the file's name, in archives and on foreign disks.
APPLE_DOUBLE = "._"
_SETTINGS = (
    "settings.json", "config.json", "mcp-config.json", "models.json", "session-store.db", "config.toml",
    ".claude.json", "history.jsonl",
)  # fmt: skip
_LONGEST_FIRST_LINE = 2**16
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_TAR = re.compile(rb".{257}ustar(?:\x0000|  \0)", re.DOTALL)
_ZSTD = re.compile(re.escape(MAGIC) + rb"|.\x2a\x4d\x18", re.DOTALL)
_STREAMS: dict[re.Pattern[bytes], Callable[[Path], BufferedIOBase]] = {
    re.compile(rb"\x1f\x8b"): gzip.GzipFile,
    re.compile(rb"\xfd7zXZ\0"): lzma.LZMAFile,
    re.compile(rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)"): bz2.BZ2File,
}

_Source = Callable[[], Content]


def is_zip(path: Path) -> bool:
    return PlainLines(path).start().startswith(_ZIP)


def archive_kind(start: bytes) -> str | None:
    """By the start of a file's content."""
    return "ZIP" if start.startswith(_ZIP) else "tar" if _TAR.match(start) else None


def content_start(path: Path) -> bytes:
    content = unpacking(path, start := PlainLines(path).start())
    return StreamedLines(path, content).start() if content else start


def plain_name(name: str) -> str:
    """As it was before the file was compressed."""
    return name.rpartition(".")[0] if name.endswith(PACKED) else name


def as_stored(path: Path) -> Path:
    """The file that a program wrote at `path`, which may have been compressed since. Else `path`."""
    for suffix in ("", *PACKED):
        note_file(stored := os.fsencode(path) + suffix.encode())
        if os.path.lexists(stored):
            return Path(os.fsdecode(stored)) if suffix else path
    return path


def unpacked_bytes(path: Path, most: int = sys.maxsize) -> bytes:
    """Up to `most` of a file that is read whole. Raises `TrajledgerError`."""
    with open_bytes(path) as file:
        data = file.read(min(most, os.fstat(file.fileno()).st_size))
    if not (content := unpacking(path, data)):
        return data
    found = bytearray()
    for piece in StreamedLines(path, content).pieces(0):
        if isinstance(piece, Damage):
            raise TrajledgerError(f"{path} cannot be read: {piece.cause}")
        found += piece[1]
        if len(found) >= most:
            break
    return bytes(found[:most])


def read_text(path: Path, most: int = sys.maxsize) -> bytes:
    """Likewise, as UTF-8 without a BOM."""
    data = unpacked_bytes(path, most)
    return data.decode("utf-16", errors="replace").encode() if is_utf16(data) else data.removeprefix(BOM)


def open_lines(path: Path) -> Lines:
    return as_json_lines(PlainLines(path), path)


def peek_lines(path: Path) -> Lines:
    """For a look at the start of a file, without unpacking the rest."""
    lines: Lines = PeekedLines(path)
    if content := unpacking(path, start := lines.start()):
        start = (lines := StreamedLines(path, content)).start()
    return _converted(lines, start, lambda source: StreamedLines(path, source))


def unpacking(path: Path, start: bytes, name: str | None = None) -> _Source | None:
    """What gives the content of a compressed file that begins so. None for any other file."""
    if _ZSTD.match(start):
        return lambda: _content(FrameLines(path, name))
    stream = next((stream for magic, stream in _STREAMS.items() if magic.match(start)), None)
    return (lambda: content_of(stream(path))) if stream else None


def as_json_lines(file: PlainLines, origin: Path) -> Lines:
    """Uncompressed UTF-8 with one entry a line. A file that is so already is read in place."""
    lines: Lines = file
    if content := unpacking(file.path, start := file.start(), file.name):
        frames = FrameLines(file.path, file.name)
        is_live = file.appendable and start.startswith(MAGIC) and frames.starts_with_a_one_line_frame()
        lines = frames if is_live else UnpackedLines(origin, file.name, content())
        start = lines.start()
    return _converted(lines, start, lambda source: UnpackedLines(origin, file.name, source()))


def compacted(lines: Lines, origin: Path) -> Lines:
    """For one indented object that is known to be an entry, and no document."""
    return UnpackedLines(origin, lines.name, one_entry_a_line(_content(lines)))


def _converted(stored: Lines, start: bytes, lines_of: Callable[[_Source], Lines]) -> Lines:
    text = stored
    if is_utf16(start):
        text = lines_of(lambda: as_utf8(_content(stored)))
        start = text.start()
    if not is_reformatted(start, _content(text)):
        return text
    lines = lines_of(lambda: one_entry_a_line(_content(text)))
    lines.as_written = text
    return lines


def first_line_of(path: Path) -> bytes:
    """A short first line, without unpacking the rest. Empty if there is none, or none yet."""
    start = b""
    for piece in _content(peek_lines(path)):
        if isinstance(piece, Damage) or len(start) > _LONGEST_FIRST_LINE:
            break
        start = (start + piece).removeprefix(codecs.BOM_UTF8).lstrip()
        if b"\n" in start:
            break
    return split_entries(start.partition(b"\n")[0])[0][1]


def note_beside(path: Path, name: str) -> str:
    """The text of a small file in which a program keeps facts about `path`. Empty if there is none."""
    note = as_stored(path.parent / name)
    try:
        is_own = note.is_file() and is_inside(note, path.parent)
        return read_text(note, _LONGEST_FIRST_LINE).decode(errors="replace") if is_own else ""
    except (OSError, TrajledgerError):
        return ""


def entries_of(folder: Path) -> list[os.DirEntry[str]]:
    """By name. Empty for what is no readable folder."""
    if (visible := FOLDER_FILTER.get()) and (shown := visible(folder)) is not None:
        return shown
    try:
        with os.scandir(folder) as listed:
            entries = sorted(listed, key=lambda entry: entry.name)
    except OSError:
        entries = []
    note_folder(folder, entries)
    return [entry for entry in entries if not entry.name.startswith(APPLE_DOUBLE)]


def has_settings(folder: Path) -> bool:
    """Tells a program's home from a folder to which only its logs were copied, perhaps among others."""
    return any(os.path.lexists(folder / name) for name in (*CREDENTIALS, *_SETTINGS))


def is_inside(path: Path, root: Path) -> bool:
    """False where a link leads out of `root`."""
    try:
        return path.resolve().is_relative_to(root.resolve())
    except (OSError, RuntimeError):
        return False


def _content(lines: Lines) -> Iterator[bytes | Damage]:
    return (piece if isinstance(piece, Damage) else piece[1] for piece in lines.pieces(0))
