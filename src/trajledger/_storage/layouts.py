"""Brings a log that a tool has rewritten back to UTF-8 with one entry a line."""

import codecs
import re
from collections.abc import Iterable, Iterator

import numpy as np

from .lines import Damage

Content = Iterable[bytes | Damage]

_ARRAY = re.compile(rb'\s*\[\s*\{\s*"')
_INDENTED = re.compile(rb"\s*([{\[])[ \t\r]*\n")
_NEWLINE = ord("\n")
_DEPTH_CHANGE = np.zeros(256, np.int8)
_DEPTH_CHANGE[list(b"{[")], _DEPTH_CHANGE[list(b"}]")] = 1, -1


def is_utf16(start: bytes) -> bool:
    return start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def as_utf8(content: Content) -> Content:
    decode = codecs.getincrementaldecoder("utf-16")(errors="replace").decode
    return (piece if isinstance(piece, Damage) else decode(piece).encode() for piece in content)


def is_reformatted(start: bytes, content: Content) -> bool:
    """True of an array of objects, and of several indented ones.

    One object is a document, and lines that each hold an array are rows. Those stay as they are.
    """
    start = start.removeprefix(codecs.BOM_UTF8)
    if opening := _INDENTED.match(start):
        return _goes_on(content, b"\n{") if opening[1] == b"{" else bool(_ARRAY.match(start))
    return bool(_ARRAY.match(start)) and not _goes_on(content, b"\n[")


def _goes_on(content: Content, opening: bytes) -> bool:
    """Whether a line past the first begins a value."""
    held = b""
    for piece in content:
        if isinstance(piece, bytes):
            if opening in (piece if held else piece.lstrip()) or held + piece[:1] == opening:
                return True
            held = piece[-1:]
    return False


def one_entry_a_line(content: Content) -> Iterator[bytes | Damage]:
    """Undoes `jq .` and `jq -s .`, piece by piece. What is cut short stays a last line with no end."""
    compactor: _Compactor | None = None
    for piece in content:
        if isinstance(piece, Damage):
            yield piece
            continue
        if compactor is None:
            piece = piece.removeprefix(codecs.BOM_UTF8)
            compactor = _Compactor(is_array=piece.lstrip().startswith(b"["))
        yield compactor.compact(piece)
    if compactor and compactor.ends_between_entries:
        yield Damage(0, "the array of entries is cut short", at_end=True)


class _Compactor:
    def __init__(self, is_array: bool) -> None:
        self._is_array, self._depth = is_array, 0
        self._in_string = self._is_escaping = False

    @property
    def ends_between_entries(self) -> bool:
        return self._is_array and self._depth == 1

    def compact(self, data: bytes) -> bytes:
        if not data:
            return b""
        codes, in_string = np.frombuffer(data, np.uint8), self._strings(data)
        kept = in_string | (codes > ord(" "))
        codes, outside = codes[kept], np.flatnonzero(~in_string[kept])
        signs = codes[outside]
        changes = _DEPTH_CHANGE[signs]
        depths = self._depth + np.cumsum(changes, dtype=np.int64)
        self._depth = int(depths[-1]) if len(depths) else self._depth
        if not self._is_array:
            return np.insert(codes, outside[(depths == 0) & (changes < 0)] + 1, _NEWLINE).tobytes()
        codes[outside[((depths == 1) & (signs == ord(","))) | ((depths == 0) & (changes < 0))]] = _NEWLINE
        return np.delete(codes, outside[(depths == 1) & (changes > 0)]).tobytes()

    def _strings(self, data: bytes) -> "np.ndarray[tuple[int, ...], np.dtype[np.bool_]]":
        """For each byte, whether it lies in a string."""
        plain = (b"_" + data[1:] if self._is_escaping else data).replace(b"\\\\", b"__")
        quotes = np.frombuffer(plain.replace(b'\\"', b"__"), np.uint8) == ord('"')
        quotes[0] ^= self._in_string
        in_string = np.logical_xor.accumulate(quotes)
        self._in_string, self._is_escaping = bool(in_string[-1]), plain.endswith(b"\\")
        return in_string
