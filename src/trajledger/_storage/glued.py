"""Parts a line on which two writers, or `cat`, left several entries. One of them may be cut short."""

import codecs
import re
from collections.abc import Iterator

import msgspec

_SKIP = msgspec.json.Decoder(msgspec.Raw)
# A crash can leave zeros where an entry was to be, and `cat` a byte order mark.
_OPENING = re.compile(rb"(?:\0|%b)*+\{" % codecs.BOM_UTF8)
_PADDING = re.compile(rb"(?:\s|%b)*+" % codecs.BOM_UTF8)
_TOKEN = re.compile(rb'"[^"]*"?|[{}]')
_KEY = re.compile(rb'"([^"\\]*)"\s*:')
_HALF_PAIR = re.compile(rb"\\u[dD]")

_Span = tuple[int, int]


def split_entries(line: bytes) -> list[tuple[int, bytes]]:
    """Each piece with its offset. A line that is sound, or has no whole entry, is one piece."""
    if not _OPENING.match(line) or _fault(line) is None:
        return [(0, line)]
    # With no escapes left, a quote starts or ends a string from whichever side it is reached.
    plain = line.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    left, start = list[_Span](), 0
    for begin, end in _objects(plain, b"{"):
        if not (_PADDING.fullmatch(line, start, begin) and is_entry(line[begin:end])):
            break
        left.append((begin, end))
        start = end
    right, stop, size = list[_Span](), len(line), len(line)
    for after, before in _objects(plain[start:][::-1], b"}"):
        begin, end = size - before, size - after
        if not (_PADDING.fullmatch(line, end, stop) and is_entry(line[begin:end])):
            break
        if _is_nested(line, start, begin, end):
            break
        right.append((begin, end))
        stop = begin
    if not left and not right:
        return [(0, line)]
    cut = [] if _PADDING.fullmatch(line, start, stop) else [(start, stop)]
    return [(begin, line[begin:end]) for begin, end in (*left, *cut, *reversed(right))]


def is_entry(data: bytes) -> bool:
    return data.startswith(b"{") and b'"' in data and _fault(data) is None


def _objects(plain: bytes, opening: bytes) -> Iterator[_Span]:
    depth = start = 0
    for token in _TOKEN.finditer(plain):
        if plain[token.start()] == opening[0]:
            start, depth = start if depth else token.start(), depth + 1
        elif plain[token.start()] != ord('"') and (depth := depth - 1) == 0:
            yield start, token.end()


def _is_nested(line: bytes, start: int, begin: int, end: int) -> bool:
    """Whether an object is only the last value of the entry that was cut just after it.

    Where it could be either, it is an entry if its first two keys are the cut one's.
    """
    if not line[max(start, begin - 8) : begin].rstrip().endswith((b":", b",", b"[")):
        return False
    if "truncated" not in (_fault(line[start:end]) or ""):
        return False
    return _KEY.findall(line, start, begin)[:2] != _KEY.findall(line, begin, end)[:2]


def _fault(data: bytes) -> str | None:
    try:
        _SKIP.decode(data)
    except msgspec.DecodeError as error:
        # Readers mend half a surrogate pair.
        mended, count = _HALF_PAIR.subn(rb"\\u0", data)
        return _fault(mended) if count else str(error)
    except (RecursionError, UnicodeDecodeError):
        return None
    return None
