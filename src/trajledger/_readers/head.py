"""The first lines of a file, which tell its format."""

import re
from collections.abc import Iterator
from itertools import islice

from msgspec import Raw
from msgspec.json import encode

from .._model.json_text import parse_json
from .._storage.files import SQLITE
from .._storage.glued import split_entries
from .._storage.lines import Damage, Lines
from .raw_values import document_in, raws
from .values import Json

_HEAD_LINES = 60
_HEAD_BYTES = 2**12
_LONG_DOCUMENT_BYTES = 2**17
_MOST_ENTRIES = 500
_MOST_BLANK_LINES = 10_000
_BARE_UTF16 = re.compile(rb'\0?[{\[]\0[\s{"]\0')


def head_of(lines: Lines) -> list[bytes]:
    """With one entry in each."""
    head = first_lines(lines)
    if len(head) == 1 and len(head[0]) > _LONG_DOCUMENT_BYTES and (start := _with_short_lists(head[0])):
        return [start]
    return [piece for line in head for _, piece in split_entries(line)][:_HEAD_LINES]


def _with_short_lists(line: bytes) -> bytes | None:
    """Each reader in turn searches the head, which for a document on one line would be the whole log."""
    if (members := document_in(line)) is None:
        return None
    for name, value in members.items():
        if len(value) > _LONG_DOCUMENT_BYTES and (entries := raws(value)):
            members[name] = Raw(encode(entries[:_HEAD_LINES]))
    return encode(members)


def first_lines(lines: Lines) -> list[bytes]:
    head: list[bytes] = []
    for _, line in islice(lines.read(), _MOST_BLANK_LINES):
        # A database may hold credentials, which no reader is shown.
        if not head and line.startswith(SQLITE):
            return [SQLITE]
        if line.strip():
            head.append(line)
            # The first line may be damaged, however long it is.
            if len(head) >= _HEAD_LINES or (len(head) > 1 and sum(map(len, head)) >= _HEAD_BYTES):
                break
    return head


def entries_in(lines: Lines) -> Iterator[Json]:
    """The objects that a file opens with, for what lies past its head."""
    pieces = (piece for _, line in islice(lines.read(), _MOST_ENTRIES) for _, piece in split_entries(line))
    return (entry for entry in map(parse_json, pieces) if isinstance(entry, dict))


def first_line(lines: Lines) -> bytes:
    first = next((line for _, line in islice(lines.read(), _MOST_BLANK_LINES) if line.strip()), b"")
    return split_entries(first)[0][1]


def why_unknown(lines: Lines, head: list[bytes]) -> str:
    if not head:
        first = next(lines.batches(0), None)
        return f"has no readable line: {first.cause}" if isinstance(first, Damage) else "is empty"
    if head == [SQLITE]:
        return "is an SQLite database of an unknown format, or a compressed one"
    if _BARE_UTF16.match(b"\n".join(head)):
        return "is UTF-16 without a byte order mark, and has to be converted to UTF-8"
    if any(isinstance(parse_json(line), dict) for line in head):
        return "holds JSON of an unknown format"
    if head[0].lstrip().startswith((b"{", b"[")):
        return "holds JSON of an unknown format, or a log that was cut short"
    return "is not UTF-8 JSON"
