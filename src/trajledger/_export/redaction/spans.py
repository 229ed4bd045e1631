"""Where secrets are in a text."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

from ..._model.masks import SecretKind

MASK = "[REDACTED]"


class Span(NamedTuple):
    start: int
    end: int
    # The secret without its escapes, so that it counts once however it is written.
    secret: str
    kind: SecretKind = "key"
    # What the mask needs on either side, where it stands for a JSON number.
    quote: str = ""


def span_in(text: str, start: int, end: int, kind: SecretKind = "key") -> Span:
    return Span(start, end, text[start:end], kind)


def merged(spans: Iterable[Span]) -> list[Span]:
    """In order and without overlaps."""
    result: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if result and span.start < result[-1].end:
            result[-1] = result[-1]._replace(end=max(span.end, result[-1].end))
        elif span.start < span.end and span.secret != MASK:
            result.append(span)
    return result


def masked(text: str, spans: Iterable[Span]) -> str:
    parts: list[str] = []
    at = 0
    for span in spans:
        parts += text[at : span.start], span.quote, MASK, span.quote
        at = span.end
    return "".join([*parts, text[at:]]) if parts else text


class Decoded:
    """A text with some sequences replaced, and the way back to places in the original."""

    def __init__(
        self, original: str, sequences: re.Pattern[str], meaning: Callable[[str], str] | None
    ) -> None:
        """With no `meaning`, the sequences are dropped."""
        self._original, self._sequences, self._meaning = original, sequences, meaning
        self.text = sequences.sub((lambda match: meaning(match[0])) if meaning else "", original)

    def original(self, at: int) -> int:
        ends, shifts, _ = self._changes
        return at + shifts[bisect_right(ends, at) - 1]

    def original_span(self, span: Span) -> Span:
        """Without the dropped sequences at either end of it."""
        ends, shifts, is_replaced = self._changes
        first = bisect_left(ends, span.end)
        is_inside = first < len(ends) and ends[first] == span.end and is_replaced[first]
        end = span.end + shifts[first if is_inside else first - 1]
        return span._replace(start=self.original(span.start), end=end)

    @cached_property
    def _changes(self) -> tuple[list[int], list[int], list[bool]]:
        """For each sequence: its end in `text`, how far the original is ahead, and whether it left text."""
        ends, shifts, is_replaced = [0], [0], [False]
        for match in self._sequences.finditer(self._original):
            length = len(self._meaning(match[0])) if self._meaning else 0
            shifts.append(shifts[-1] + len(match[0]) - length)
            ends.append(match.end() - shifts[-1])
            is_replaced.append(length > 0)
        return ends, shifts, is_replaced
