"""Recognises an exporter's file, and cuts it into JSON texts."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import msgspec

from ..._errors import TrajledgerError
from ..._model.entities import Problem
from ..._model.json_text import UnreadableJson
from ..._storage.files import entries_of, plain_name
from ..._storage.frames import MAGIC
from ..._storage.lines import Damage, Lines
from ..numbered import numbered_lines
from .wire import Batch, batches_in

# A JSON text with its first line's number. Only one that is a line of its own has a position.
Text = tuple[int, int | None, bytes]

_SIGNAL = rb'"resource(?:Spans|Logs|Metrics)"\s*:'
_TEMPO = rb'"batches"\s*:\s*\[\s*\{\s*"(?:resource|scopeSpans|instrumentationLibrarySpans)"'
_SPAN = rb'"name"\s*:\s*"[^\n]{0,500}?",%b\s*"context"\s*:\s*\{\s*"trace_id"'
_PRINTED = re.compile(_SPAN % rb"\r?\n")
_AFTER_OUTPUT = re.compile(rb"[^{\[\s][^{]*+(?=\{%b)" % (_SPAN % b""))
_START = re.compile(
    rb'^[ \t]*(?:\[\s*)?(?:\{\s*)?(?:"trace"\s*:\s*\{\s*)?(?:%b|%b|%b)' % (_SIGNAL, _TEMPO, _SPAN % b""), re.M
)
_KEY = re.compile(_SIGNAL + b"|" + _TEMPO)
_OPENS_DOCUMENT = re.compile(rb"[\s\[{]+")
_BETWEEN_DOCUMENTS = re.compile(rb"(?<=\n[}\]])\s*\n(?=[^,\s}\]])|(?<![,\[])\n(?=\{\r?\n\s)")
_HEAD_LINES = 60
_ROTATED_AT = r"-\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d\.\d{3}(?:-size|-time)?"


def is_otlp(head: list[bytes]) -> bool:
    # A line of another format can be a whole session, on which the patterns are slow.
    if not any(word in line for line in head for word in (b'"resource', b'"batches"', b'"trace_id"')):
        return False
    return bool(_START.search(b"\n".join(head))) or any(_KEY.search(it) and _is_batch(it) for it in head)


def refuse_length_prefixes(lines: Lines) -> None:
    piece = next(lines.pieces(0), None)
    start = b"" if piece is None or isinstance(piece, Damage) else piece[1]
    is_length = 0 < int.from_bytes(start[:4]) < min(2**24, lines.stamp().size)
    if is_length and start[4:].startswith((b"\n", MAGIC, b'{"resource')):
        raise TrajledgerError(
            f"{lines.name} has length prefixes in place of lines, as the OpenTelemetry Collector's file "
            "exporter writes with `format: proto` or `compression: zstd`. "
            "Export with `format: json` and no compression."
        )


def rotated_from(path: Path) -> list[Path]:
    """The older parts that the Collector has moved aside, oldest first."""
    plain = Path(plain_name(path.name))
    name = re.compile(re.escape(plain.stem) + _ROTATED_AT + re.escape(plain.suffix))
    named = (each for each in entries_of(path.parent) if name.fullmatch(plain_name(each.name)))
    return [Path(each) for each in named if each.is_file(follow_symlinks=False)]


def texts_in(lines: Lines, problems: list[Problem]) -> Iterator[Text]:
    numbered = numbered_lines(lines, problems)
    head = list(islice(numbered, _HEAD_LINES))
    # A program's own output may come before the first span that it prints.
    is_indented = any(_OPENS_DOCUMENT.fullmatch(line) for _, _, line in head[:1]) or _PRINTED.search(
        b"\n".join(line[:1000] for _, _, line in head)
    )
    if not is_indented and not (head and head[0][2].rstrip().endswith((b"{", b"[", b",", b":"))):
        yield from chain(head, numbered)
        return
    found = [*head, *numbered]
    whole = b"\n".join(line for _, _, line in found)
    if _is_batch(whole):
        yield head[0][0], None, whole
    elif is_indented:
        number = head[0][0]
        for document in _BETWEEN_DOCUMENTS.split(whole):
            yield number, None, document
            number += document.count(b"\n") + 1
    else:
        yield from found


def unglued(lines: Lines, position: int | None, data: bytes) -> Iterator[tuple[int | None, bytes]]:
    # Where indented spans were brought to one line each, what a program printed leads the next one's.
    output = _AFTER_OUTPUT.match(data)
    for part in (output[0], data[output.end() :]) if output else (data,):
        pieces = None if position is None else lines.split(position, part)
        yield from [(position, part)] if pieces is None else pieces


def _is_batch(data: bytes) -> bool:
    try:
        return any(batch != Batch() for batch in batches_in(data))
    except (UnreadableJson, msgspec.ValidationError):
        return False
