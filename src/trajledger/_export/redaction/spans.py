"""Where secrets are in a text."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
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

    def __init__(self, original: str, sequences: re.Pattern[str], meaning: Callable[[str], str]) -> None:
        self._ends = [0]
        self._shifts = [0]
        self._replaced: set[int] = set()

        def replace(match: re.Match[str]) -> str:
            if plain := meaning(match[0]):
                self._replaced.add(len(self._ends))
            self._shifts.append(self._shifts[-1] + len(match[0]) - len(plain))
            self._ends.append(match.end() - self._shifts[-1])
            return plain

        self.text = sequences.sub(replace, original)

    def original(self, at: int) -> int:
        return at + self._shifts[bisect_right(self._ends, at) - 1]

    def original_span(self, span: Span) -> Span:
        """Without the dropped sequences at either end of it."""
        first = bisect_left(self._ends, span.end)
        is_replaced = first < len(self._ends) and self._ends[first] == span.end and first in self._replaced
        end = span.end + self._shifts[first if is_replaced else first - 1]
        return span._replace(start=self.original(span.start), end=end)
