"""Applies every rule to a text, looking through JSON's escapes and a terminal's colours."""

import re
from collections.abc import Iterator
from functools import lru_cache, partial

from .assignments import assigned_secrets, credential_names
from .json_text import json_secrets, starts_as_json
from .shapes import shape_places, shaped_secrets
from .spans import Decoded, Span, merged, span_in

_COLOUR = re.compile(r"(?:\x1b|\\{1,16}(?:u001[bB]|x1[bB]|033|e))\[[\d;]{0,40}[mK]")
# Escapes that can hide a name, a sign or a key from a look at the raw text.
_DISGUISE = re.compile(r"\\(?:u00[1-7]|uff1[aA]|/|x1[bB]|033|e\[)")
_BREAK = re.compile(r"\\[nrt]")
# JSON inside a string inside JSON, and so on. Deeper than this it is read as free text.
_DEEPEST = 8
_SHORT, _LONGEST_KEPT = 120, 2**17


class Scanner:
    def __init__(self, patterns: tuple[re.Pattern[str], ...]) -> None:
        self._patterns = patterns
        # Field names, types and ids repeat all through a log.
        self._scan_short = lru_cache(maxsize=2**14)(self._scan)
        # A text comes again in its raw event, its preview and the next input.
        self._scan_long = lru_cache(maxsize=128)(self._scan)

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
        if not (self._patterns or "\x1b" in text or _DISGUISE.search(text)):
            places = [*(start for start, _, _ in credential_names(text)), *shape_places(text)]
            if not places:
                return []
        spans, is_json = json_secrets(text, partial(self.spans, depth=depth + 1), places)
        return merged(spans if is_json else [*spans, *self._in_free_text(text)])

    def _in_free_text(self, text: str) -> Iterator[Span]:
        yield from self._by_rules(text)
        if ("\x1b" in text or "\\" in text) and "[" in text and _COLOUR.search(text):
            plain = Decoded(text, _COLOUR, lambda _: "")
            for start, end, secret, _ in merged(self._by_rules(plain.text)):
                yield Span(plain.original(start), plain.original(end - 1) + 1, secret)
        if self._patterns and "\\" in text:
            # After the "n" of an escape, `\b` would not match.
            yield from self._by_patterns(_BREAK.sub(" \n", text))

    def _by_rules(self, text: str) -> Iterator[Span]:
        yield from shaped_secrets(text)
        yield from assigned_secrets(text)
        yield from self._by_patterns(text)

    def _by_patterns(self, text: str) -> Iterator[Span]:
        for pattern in self._patterns:
            yield from (span_in(text, *match.span()) for match in pattern.finditer(text))
