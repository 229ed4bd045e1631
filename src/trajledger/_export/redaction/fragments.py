"""Masks the pieces of a secret that was streamed, none of which looks like a secret alone."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate

from .json_text import STRING, placed, unescaped
from .scanner import Scanner
from .spans import Span, masked, merged

# A field that holds a string, or a list of them.
_FIELD = re.compile(
    r'"([^"\\]*+)"\s*+:\s*+("(?>(?:[^"\\]++|\\.)*)"|\[(?>(?:\s*+"(?>(?:[^"\\]++|\\.)*)"\s*+,?)+))|"(?>(?:[^"\\]++|\\.)*)"?'
)
_STRING = re.compile(STRING)
_VALUE = re.compile(STRING + r"(\s*+:)?")
# A longer piece is recognised by this much of either end.
_PROBE = 24

Whole = tuple[str, list[Span]]


def streamed_secrets(
    events: list[str], texts: Iterable[str], scanner: Scanner
) -> tuple[list[Whole], list[Whole]]:
    """Those in `texts`, which the reader put together from `events`, and those in the events' own fields."""
    assembled = [(text, spans) for text in texts if (spans := scanner.spans(text))]
    return assembled, [whole for whole in _joined_fields(events, scanner) if whole[1]]


def without_fragments(events: list[str], wholes: list[Whole], scanner: Scanner) -> list[str]:
    """Masks whole secrets at the same time, since no rule knows one that has lost a piece."""
    overlaps = _Overlaps(wholes)
    return [masked(event, merged([*scanner.spans(event), *_pieces(event, overlaps)])) for event in events]


def _joined_fields(events: list[str], scanner: Scanner) -> Iterator[Whole]:
    """The secrets that appear when all values of a field are put end to end."""
    fields: defaultdict[str, list[str]] = defaultdict(list)
    for event in events:
        for name, value in _FIELD.findall(event):
            if value:
                fields[name] += _STRING.findall(value) if value[0] == "[" else (value[1:-1],)
    for literals in fields.values():
        if len(literals) > 1 and literals.count(literals[0]) < len(literals):
            text = unescaped("".join(literals))
            if spans := scanner.spans(text):
                yield text, list(_across_pieces(spans, literals, scanner))


def _across_pieces(spans: list[Span], literals: list[str], scanner: Scanner) -> Iterator[Span]:
    """Leaves out a secret that a whole message ends with, and that only runs on into the next."""
    pieces = [unescaped(literal) for literal in literals]
    starts = accumulate(map(len, pieces), initial=0)
    alone = {
        start + span.start
        for start, piece in zip(starts, pieces, strict=False)
        if len(piece) > 8 * _PROBE
        for span in scanner.spans(piece)
    }
    return (span for span in spans if span.start not in alone)


class _Overlaps:
    """Which short texts occur in a place that overlaps a secret."""

    def __init__(self, wholes: list[Whole]) -> None:
        self._wholes = wholes
        self._by_length: dict[int, dict[str, tuple[int, int]]] = {}

    def secret_part(self, piece: str) -> tuple[int, int] | None:
        if len(piece) not in self._by_length:
            self._by_length[len(piece)] = self._index(len(piece))
        return self._by_length[len(piece)].get(piece)

    def _index(self, length: int) -> dict[str, tuple[int, int]]:
        parts: dict[str, tuple[int, int]] = {}
        for text, spans in self._wholes:
            for span in spans:
                for at in range(max(span.start - length + 1, 0), span.end):
                    piece = text[at : at + length]
                    start, end = parts.get(piece, (length, 0))
                    parts[piece] = min(start, max(span.start - at, 0)), max(end, min(span.end - at, length))
        return parts


def _pieces(event: str, overlaps: _Overlaps) -> Iterator[Span]:
    for token in _VALUE.finditer(event):
        if token[1] and not token[2]:
            yield from placed(list(_secret_parts(unescaped(token[1]), overlaps)), token[1], token.start(1))


def _secret_parts(piece: str, overlaps: _Overlaps) -> Iterator[Span]:
    if len(piece) <= _PROBE:
        if part := overlaps.secret_part(piece):
            yield Span(*part, "")
        return
    # From each end inwards, for as long as the secret goes on.
    last = len(piece) - _PROBE
    for places, inner in (([*range(0, last, _PROBE - 1), last], 1), ([*range(last, 0, 1 - _PROBE), 0], 0)):
        for at in places:
            part = overlaps.secret_part(piece[at : at + _PROBE])
            if part:
                yield Span(at + part[0], at + part[1], "")
            if not part or part[inner] != inner * _PROBE:
                break
