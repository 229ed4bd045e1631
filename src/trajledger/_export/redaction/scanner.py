"""Applies every rule to a text, looking through JSON's escapes and a terminal's."""

import re
from collections.abc import Iterator
from functools import lru_cache, partial

from ..._model.text import ESCAPES
from .assignments import assigned_secrets, credential_names
from .json_text import json_secrets, starts_as_json
from .shapes import shape_places, shaped_secrets
from .spans import Decoded, Span, merged, span_in

# All that is dropped before text is shown, which would join the parts of a key, also as escapes.
_INVISIBLE = re.compile(
    rf"{ESCAPES.pattern}|\\{{1,16}}(?:(?:u001[bB]|x1[bB]|033|e)\[[\d;]{{0,40}}[mK]|u000[0-8]|u001[\da-fA-F])"
)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_LEAST_CUT, _LONGEST_CUT_SOURCE, _MOST_CUTS = 4, 2**12, 50
# Escapes that can hide a name, a sign or a key from a look at the raw text.
_DISGUISE = re.compile(r"\\(?:u00[0-9]|u20[26]|uff1[aA]|/|x1[bB]|033|e\[)")
_BREAK = re.compile(r"\\[nrt]")
# JSON inside a string inside JSON, and so on. Deeper than this it is read as free text.
_DEEPEST = 8
_SHORT, _LONGEST_KEPT = 120, 2**17


class Scanner:
    def __init__(self, patterns: tuple[re.Pattern[str], ...]) -> None:
        self._patterns = patterns
        self._cuts: set[str] = set()
        # Field names, types and ids repeat all through a log.
        self._scan_short = lru_cache(maxsize=2**14)(self._scan)
        # A text comes again in its raw event, its preview and the next input.
        self._scan_long = lru_cache(maxsize=128)(self._scan)

    def expect_cuts_of(self, source: str) -> None:
        """From now on, a text that ends with the start of a secret near the start of `source` holds it."""
        spans = self.spans(source[: 2 * _LONGEST_CUT_SOURCE])
        self._cuts |= {span.secret for span in spans[:_MOST_CUTS] if span.start < _LONGEST_CUT_SOURCE}
        self._scan_short.cache_clear()
        self._scan_long.cache_clear()

    def spans(self, text: str, depth: int = 0) -> list[Span]:
        if len(text) > _LONGEST_KEPT:
            return self._scan(text, depth)
        # Only JSON is read differently by depth.
        depth = depth if starts_as_json(text) else 0
        return (self._scan_short if len(text) <= _SHORT else self._scan_long)(text, depth)

    def _scan(self, text: str, depth: int) -> list[Span]:
        if depth >= _DEEPEST or not starts_as_json(text):
            return merged(self._in_free_text(text))
        places = None
        if not (self._patterns or self._cuts or _CONTROL.search(text) or _DISGUISE.search(text)):
            places = [*(start for start, _, _ in credential_names(text)), *shape_places(text)]
            if not places:
                return []
        spans, is_json = json_secrets(text, partial(self.spans, depth=depth + 1), places)
        return merged(spans if is_json else [*spans, *self._in_free_text(text)])

    def _in_free_text(self, text: str) -> Iterator[Span]:
        yield from self._by_rules(text)
        if ("\\" in text or _CONTROL.search(text)) and _INVISIBLE.search(text):
            plain = Decoded(text, _INVISIBLE, lambda _: "")
            for start, end, secret, _ in merged(self._by_rules(plain.text)):
                yield Span(plain.original(start), plain.original(end - 1) + 1, secret)
        if self._patterns and "\\" in text:
            # After the "n" of an escape, `\b` would not match.
            yield from self._by_patterns(_BREAK.sub(" \n", text))

    def _by_rules(self, text: str) -> Iterator[Span]:
        yield from shaped_secrets(text)
        yield from assigned_secrets(text)
        yield from self._by_patterns(text)
        yield from self._cut_short(text)

    def _cut_short(self, text: str) -> Iterator[Span]:
        end = len(text.rstrip("…. ")) if self._cuts else 0
        for secret in self._cuts:
            at = text.find(secret[:_LEAST_CUT], max(0, end - len(secret)), end)
            while at >= 0 and not secret.startswith(text[at:end]):
                at = text.find(secret[:_LEAST_CUT], at + 1, end)
            if at >= 0:
                yield Span(at, end, secret)

    def _by_patterns(self, text: str) -> Iterator[Span]:
        for pattern in self._patterns:
            yield from (span_in(text, *match.span()) for match in pattern.finditer(text))
