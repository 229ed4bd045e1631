"""Applies every rule to a text, looking through escapes and the line numbers of a listing."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache, partial

from ..._model.text import ESCAPES
from .assignments import ASSIGNMENT_RULES
from .commands import COMMAND_RULES
from .families import FAMILY_RULES
from .json_text import json_secrets, starts_as_json
from .known import Known
from .logins import LOGIN_RULES
from .names import FOREIGN_LABEL, NAME_END
from .patterns import Extras
from .personal import PERSONAL_RULES, Personal
from .private_keys import PRIVATE_KEY_RULES
from .rules import START, Rule, RuleSet, encoded
from .sentences import SENTENCE_RULES
from .spans import Decoded, Span, merged, span_in
from .tables import TABLE_RULES, in_tables

# Text that hides a name, a sign or a key from the triggers until it is decoded.
_DISGUISE = Rule(
    r"\\(?:u00[0-9]|u20[26][6-9a-eA-E]|/|x1[bB]|033|e\[)|[\x00-\x08\x0e-\x1f\x7f-\x9f\x{202a}-\x{202e}\x{2066}-\x{2069}]",
    lambda _: (),
)
_NAME = Rule(rf"(?:{NAME_END}|{START}[Kk]ey|PASS)(?:[^A-Za-z]|$)|{FOREIGN_LABEL}", lambda _: ())
# Where two find the same text, the earlier one says what kind it is.
_RULES = (
    *PRIVATE_KEY_RULES, *FAMILY_RULES, *LOGIN_RULES, *ASSIGNMENT_RULES, *COMMAND_RULES, *TABLE_RULES,
    *SENTENCE_RULES, _DISGUISE,
)  # fmt: skip
_LINE_NUMBER = r" *+\d{1,7}+(?:→|\t|\\{1,16}t|\\{1,16}u2192| ?[│|] |: )"
_NUMBERED = re.compile(rf"(?m)^{_LINE_NUMBER}")
# All that is dropped before text is shown, which would join the parts of a key, and line breaks as escapes.
_ESCAPED = re.compile(
    rf"{ESCAPES.pattern}|\\{{1,16}}(?:n(?:{_LINE_NUMBER})?"
    r"|(?:u001[bB]|x1[bB]|033|e)\[[\d;]{0,40}[mK]|u000[0-8]|u001[\da-fA-F])"
)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_LINE_BREAK = re.compile(r"\\+n")
_BREAK = re.compile(r"\\[nrt]")
# JSON inside a string inside JSON, and so on. Deeper than this it is read as free text.
_DEEPEST = 8
_SHORT, _LONGEST_KEPT = 120, 2**17


@cache
def _rule_sets(personal: frozenset[Personal]) -> tuple[RuleSet, RuleSet]:
    """A single automaton for all triggers would spend more on building its states than on reading."""
    rules = (*_RULES, *(rule for each, rule in PERSONAL_RULES.items() if each in personal))
    first = RuleSet((*(rule for rule in rules if not rule.needs_name), _NAME))
    return first, RuleSet(tuple(rule for rule in rules if rule.needs_name))


class Scanner:
    def __init__(self, extras: Extras, known: Known | None = None) -> None:
        self._patterns, self._known = extras.patterns, known
        self._first_rules, self._name_rules = _rule_sets(extras.personal)
        # Field names, types and ids repeat all through a log.
        self._scan_short = lru_cache(maxsize=2**14)(self._scan)
        # A text comes again in its raw event, its preview and the next input.
        self._scan_long = lru_cache(maxsize=128)(self._scan)

    def may_find_in(self, data: bytes) -> bool:
        """Of UTF-8 text, which may be JSON. It takes a few nanoseconds a byte."""
        return bool(self._patterns or self._triggered(data) or (self._known and self._known.may_be_in(data)))

    def spans(self, text: str, depth: int = 0) -> list[Span]:
        if len(text) > _LONGEST_KEPT:
            return self._scan(text, depth)
        # Only JSON is read differently by depth.
        depth = depth if starts_as_json(text) else 0
        return (self._scan_short if len(text) <= _SHORT else self._scan_long)(text, depth)

    def _scan(self, text: str, depth: int) -> list[Span]:
        if not self.may_find_in(encoded(text)):
            return []
        if depth >= _DEEPEST or not starts_as_json(text):
            return merged(self._in_free_text(text))
        spans, is_json = json_secrets(text, partial(self.spans, depth=depth + 1))
        return merged(spans if is_json else [*spans, *self._in_free_text(text)])

    def _in_free_text(self, text: str) -> Iterator[Span]:
        lines = Decoded(text, _NUMBERED, None)
        yield from map(lines.original_span, self._in_plain_lines(lines.text))
        if lines.text != text:
            # A table's first column may be a number too.
            yield from in_tables(text)
            yield from self._by_patterns(text)

    def _in_plain_lines(self, text: str) -> Iterator[Span]:
        yield from self._by_rules(text)
        if "\\" in text or _CONTROL.search(text):
            plain = Decoded(text, _ESCAPED, lambda escape: "\n" if _LINE_BREAK.match(escape) else "")
            yield from map(plain.original_span, self._by_rules(plain.text) if plain.text != text else ())
        if self._patterns and "\\" in text:
            # After the "n" of an escape, `\b` would not match.
            yield from self._by_patterns(_BREAK.sub(" \n", text))

    def _by_rules(self, text: str) -> Iterator[Span]:
        if self._known:
            yield from self._known.spans(text)
        for rule in self._triggered(encoded(text)):
            yield from rule.find(text)
        yield from self._by_patterns(text)

    def _triggered(self, data: bytes) -> Sequence[Rule]:
        rules = self._first_rules.triggered(data)
        return [*rules[:-1], *self._name_rules.triggered(data)] if rules and rules[-1] is _NAME else rules

    def _by_patterns(self, text: str) -> Iterator[Span]:
        for pattern in self._patterns:
            yield from (span_in(text, *match.span(), "pattern") for match in pattern.finditer(text))
