"""What a rule is, and the pieces that rules are written with.

RE2 tries the triggers of all rules in one pass, in linear time, so that most text meets no Python at all.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import re2

from ..._model.masks import SecretKind
from .spans import Span, span_in

# A trigger also runs on JSON that is not decoded, so these allow for escapes at any depth.
QUOTE = r"""\\*["']"""
SPACE = r"(?:[ \t]|\\+t)"
BREAK = r"(?:[\r\n]|\\+[nr])"
# White space of any kind, with the numbers that a listing puts before its lines.
GAP = rf"(?:{SPACE}|{BREAK}(?: *\d+(?:→|\\+u2192|{SPACE}| ?[|│:]))?)"
# What may stand right before a word though it ends in a letter or a digit.
ESCAPE = r"\\[nrtbf]|\\u[0-9a-fA-F]{4}|\\x[0-9a-fA-F]{2}|%[0-9A-F]{2}|\[[\d;]*[mK]"
START = rf"(?:^|[^A-Za-z0-9]|{ESCAPE})"
# A string literal. Its text is a group.
LITERAL = r"""(?:\\*"((?:[^"\\\n]|\\+[^"\\\n])+)\\*"|\\*'((?:[^'\\\n]|\\+[^'\\\n])+)\\*')"""
# An argument of a command, quoted or bare. Its text is a group.
ARGUMENT = rf"""(?:{LITERAL}|((?:[^\s"'`\\;|&<>()]|\\[^\snrtu"'\\])+))"""

_MOST_MEMORY = 2**28

Check = Callable[[str], bool]


class Rule(NamedTuple):
    # An RE2 pattern that matches each text in which `find` finds something, also as JSON writes that text.
    trigger: str
    find: Callable[[str], Iterable[Span]]
    # Its trigger matches only text that has a credential's name in it, so other text can be spared the try.
    needs_name: bool = False


class RuleSet:
    def __init__(self, rules: tuple[Rule, ...]) -> None:
        self._rules, self._triggers = rules, re2.Set.SearchSet(_options())
        for rule in rules:
            self._triggers.Add(rule.trigger)
        self._triggers.Compile()

    def triggered(self, data: bytes) -> Sequence[Rule]:
        indexes = self._triggers.Match(data)
        return [self._rules[index] for index in sorted(indexes)] if indexes else ()


def pattern_rule(
    pattern: str, kind: SecretKind, check: Check, trigger: str | None = None, *, needs_name: bool = False
) -> Rule:
    """The secret is the last group that took part in a match of the RE2 `pattern`."""

    def find(text: str) -> Iterator[Span]:
        spans = (last_group(text, match, kind) for match in matches(pattern, text))
        return (span for span in spans if check(span.secret))

    return Rule(trigger or pattern, find, needs_name)


def last_group(text: str, match: re.Match[str], kind: SecretKind) -> Span:
    return span_in(text, *match.span(match.lastindex or 0), kind)


def matches(pattern: str, text: str) -> Iterator[re.Match[str]]:
    return matches_of(_cached(pattern), text)


def matches_of(compiled: Any, text: str) -> Iterator[re.Match[str]]:
    # RE2 refuses half a surrogate pair. Its stand-in is one character too, so positions hold.
    found: Iterator[re.Match[str]] = compiled.finditer(text if text.isascii() else encoded(text).decode())
    return found


def encoded(text: str) -> bytes:
    return text.encode(errors="replace")


def compiled(pattern: str, *, longest: bool = False) -> Any:
    return re2.compile(pattern, _options(longest))


def either(words: str) -> str:
    """A group for any of some patterns with spaces between them."""
    return f"(?:{'|'.join(words.split())})"


def unless(starts: Iterable[str]) -> str:
    """Matches the first characters of a word that begins with none of `starts`. RE2 cannot look ahead."""
    rests: dict[str, list[str]] = {}
    for start in starts:
        rests.setdefault(re.escape(start[0]), []).append(start[1:])
    onward = (first + unless(rest) for first, rest in rests.items() if all(rest))
    others = f"[^{''.join(rests)}]"
    return f"(?:{'|'.join(['$', others, *onward])})"


def or_escaped(pattern: str) -> str:
    """Also as JSON in ASCII writes it. Its character classes must list their letters."""
    return re.sub(r"\[[^\]]*\]|[^\x00-\x7f]", lambda each: _both_forms(each[0].strip("[]")), pattern)


def _both_forms(letters: str) -> str:
    escapes = (json.dumps(letter)[1:-1].replace("\\", r"\\+") for letter in letters if not letter.isascii())
    return f"(?:{'|'.join([*letters, *(f'(?i:{each})' for each in escapes)])})"


def _options(longest: bool = False) -> Any:
    options = re2.Options()
    options.max_mem, options.longest_match, options.log_errors = _MOST_MEMORY, longest, False
    return options


_cached = cache(compiled)
