"""Recognises an exporter's file, and cuts it into JSON texts."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import msgspec

from ..._errors import TrajledgerError
from ..._model.entities import Problem
from ..._model.json_text import UnreadableJson, decode
from ..._storage.files import entries_of
from ..._storage.frames import MAGIC
from ..._storage.lines import Damage, Lines
from ..numbered import numbered_lines
from .wire import BATCHES, Batch

_SIGNAL = rb'"resource(?:Spans|Logs|Metrics)"\s*:'
_TEMPO = rb'"batches"\s*:\s*\[\s*\{\s*"(?:resource|scopeSpans|instrumentationLibrarySpans)"'
_START = re.compile(
    rb'^[ \t]*(?:\[\s*)?(?:\{\s*)?(?:"trace"\s*:\s*\{\s*)?(?:%b|%b)' % (_SIGNAL, _TEMPO), re.M
)
_KEY = re.compile(_SIGNAL + b"|" + _TEMPO)
_OPENS_DOCUMENT = re.compile(rb"[\s\[{]+")
_BETWEEN_DOCUMENTS = re.compile(rb"(?<=\n[}\]])\s*\n(?=[{\[])")
_ROTATED_AT = r"-\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d\.\d{3}(?:-size|-time)?"


def is_otlp(head: list[bytes]) -> bool:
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
    name = re.compile(re.escape(path.stem) + _ROTATED_AT + re.escape(path.suffix))
    entries = entries_of(path.parent)
    return [Path(it) for it in entries if name.fullmatch(it.name) and it.is_file(follow_symlinks=False)]


def batches_in(data: bytes) -> list[Batch]:
    """Raises as `decode` does."""
    found = decode(data, BATCHES)
    return [batch.trace or batch for batch in (found if isinstance(found, list) else [found])]


def texts_in(lines: Lines, problems: list[Problem]) -> Iterator[tuple[int, int | None, bytes]]:
    """Each JSON text with its first line's number. Only one that is a line of its own has a position."""
    numbered = numbered_lines(lines, problems)
    if (opening := next(numbered, None)) is None:
        return
    number, _, line = opening
    if not _OPENS_DOCUMENT.fullmatch(line) and not _may_go_on(line):
        yield from chain([opening], numbered)
        return
    rest = list(numbered)
    whole = b"\n".join([line, *(data for _, _, data in rest)])
    if _is_batch(whole):
        yield number, None, whole
    elif _OPENS_DOCUMENT.fullmatch(line):
        for document in _BETWEEN_DOCUMENTS.split(whole):
            yield number, None, document
            number += document.count(b"\n") + 1
    else:
        yield from [opening, *rest]


def _may_go_on(line: bytes) -> bool:
    return line.rstrip().endswith((b"{", b"[", b",", b":"))


def _is_batch(data: bytes) -> bool:
    try:
        return any(batch != Batch() for batch in batches_in(data))
    except (UnreadableJson, msgspec.ValidationError):
        return False
