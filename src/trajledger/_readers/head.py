"""The first lines of a file, which tell its format."""

import codecs
from itertools import islice

from .._model.json_text import parse_json
from .._storage.lines import Damage, Lines

_HEAD_LINES = 60
_HEAD_BYTES = 2**12
_MOST_BLANK_LINES = 10_000


def head_of(lines: Lines) -> list[bytes]:
    head: list[bytes] = []
    for _, line in islice(lines.read(), _MOST_BLANK_LINES):
        if line.strip():
            head.append(line)
            # The first line may be damaged, however long it is.
            if len(head) >= _HEAD_LINES or (len(head) > 1 and sum(map(len, head)) >= _HEAD_BYTES):
                break
    return head


def first_line(lines: Lines) -> bytes:
    return next((line for _, line in islice(lines.read(), _MOST_BLANK_LINES) if line.strip()), b"")


def why_unknown(lines: Lines, head: list[bytes]) -> str:
    if not head:
        first = next(lines.batches(0), None)
        return f"has no readable line: {first.cause}" if isinstance(first, Damage) else "is empty"
    if head[0].startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "is UTF-16 text, not UTF-8 JSON: save it as UTF-8"
    if any(isinstance(parse_json(line), dict) for line in head):
        return "holds JSON of an unknown format"
    if head[0].lstrip().startswith((b"{", b"[")):
        return "holds JSON of an unknown format, or a log that was reformatted or cut short"
    return "is not UTF-8 JSON"
