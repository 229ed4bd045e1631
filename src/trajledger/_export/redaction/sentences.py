"""Credentials that a sentence names, where only the looks of a word tell it from the rest of the sentence."""

import re
from collections.abc import Iterator

from .names import (
    FOREIGN_KEY,
    FOREIGN_LABEL,
    FOREIGN_PASSWORD,
    PASSWORD_END,
    SURE_END,
    Sense,
    kind_named,
    sense_of,
)
from .rules import LITERAL, START, Rule, either, last_group, matches, or_escaped
from .spans import Span
from .values import is_password, is_rare_word, looks_like_password, looks_random

_MARKS = r"[`*]*"
_VALUE = rf"""(?:{LITERAL}|`([^`\n]+)`|\*\*([^*\n]+)\*\*|“([^”\n]+)”|「([^」\n]+)」|([!#-&(-\[\]-_a-~]+))"""
# For a trigger: it is quoted, or has more than small letters.
_ODD_WORD = r"""(?:[\\"'`*“]|[\w-]*[\d!@#$%^&*+]|[A-Za-z]+[A-Z])"""
_LONG_WORD = r"""[\\"'`*]*(?:[\w+/=.~-]{16}|[\w-]*\d[\w-]*[A-Za-z!]|[\w-]*[A-Za-z]\d)"""
_ABOUT = (
    r"(?:(?: (?:is|was) (?:generated|created))? (?:for|of|to|on|in|at|from)(?: [^\s:]+){1,5}?"
    r"| (?:I|we|you) \w+)?"
)
_IS = either(r"is was are 's be becomes to as remains")
_LINK = (
    rf"{_MARKS}(?:{_ABOUT}(?: (?:should|will|must|is|was|has been|now|still|set|changed|reset))*(?: "
    rf"?{_IS}(?: now| still| just)?:?|:)|,| -+| →)? +"
)
_NAMED = rf"([\w-]*(?:{SURE_END}|\b[Kk]ey|\b[Pp]ass)){_LINK}"
_FULL_STOP = r'(?:[.!]?(?:$|\n|\\+n|\\*")|\. )'
# Short words fit the later forms too well: "the password is long, so", "set the password to match".
_ENDS_SENTENCE = (
    rf"(?i:pass(?:word|phrase|code)){_ABOUT} is:? (?:([A-Za-z]+|\d+){_FULL_STOP}|([a-z]{{8,}}), )"
    rf"|(?:changed|set) (?:\w+ ){{1,2}}password to ([a-z]{{8,}}){_FULL_STOP}"
    rf"|(?:[Uu]se|[Tt]ry) ([a-z]{{8,}}) as the password{_FULL_STOP}"
    rf"|(?i:log ?in|sign ?in) as \S+ with (?:the )?password ([a-z]{{8,}})"
)
_USED_AS = (
    r" (?:as (?:the |my |your |its )?|for (?:the|my|your) )(?:\w+ )?(?:pass(?:word|phrase)|token|API key)"
)
_USED = rf"(?i:{START}(?:use|using|with|try|enter|type)) {_VALUE}{_USED_AS}"
_LOGIN_AS = (
    rf"(?i:cred(?:ential)?s?|log ?in|sign ?in|user(?:name)? ?/ ?pass(?:word)?){_MARKS}"
    rf"(?: (?:are|is|as|with)|:{_MARKS})+ {_MARKS}[\w.@-]+{_MARKS}(?: ?/ ?|:)"
)
_LOGIN = _LOGIN_AS + _VALUE
_LABELLED = (
    rf"((?:{FOREIGN_PASSWORD}|{FOREIGN_KEY}|(?i:password|token|key|secret))){_MARKS} ?"
    rf"(?:(?:已|都|就|默认|统一)?(?:是|为|為|は|는|은"
    rf"|(?:设置|设定|设|修改|更改|改|重置|更新)[为成]|\"? ?[：:=]){_MARKS} ?)* *{_VALUE}"
)
# It opens a bracket, reads the environment, is a call or React's setter, or redirects a command's errors.
_CODE = re.compile(r"[(\[{].*|process\.env\..*|[A-Za-z]+\.[A-Za-z.]+\(|set[A-Z][A-Za-z]+\]|2>.*")
_WORDS = re.compile(r"[A-Za-z\d][A-Za-z\d -]+")
_PREDICATE = re.compile(
    either(
        r"\w+(?:ed|ing|ly|ble|ful|less|ive|ous|al|ent|ant|ary|ory|ect|ure) set unset null empty blank wrong "
        "right bad good fine ok okay weak strong long short safe unsafe known unknown hidden shown given "
        "taken kept lost sent read valid invalid there here same secret private public random unique stale "
        "old new gone plain true false now not none nil below above a the in it that this password reset "
        "plaintext done ready simple whatever continue cleartext"
    ),
    re.IGNORECASE,
)


def _trimmed(text: str, match: re.Match[str], name: str) -> tuple[Span, bool]:
    """The value without the sentence's punctuation, and whether it was in quotes."""
    span = last_group(text, match, kind_named(name))
    if span.end < match.end() and text[span.end] != " ":
        return span, True
    marks = ".,;:?" if "(" in span.secret else ".,;:?)"
    value = span.secret.rstrip(marks).removesuffix("**").rstrip(marks)
    return span._replace(end=span.start + len(value), secret=value), False


def _looks_right(span: Span, name: str) -> bool:
    value = span.secret
    if not looks_like_password(value) or _CODE.fullmatch(value):
        return False
    if span.kind == "password":
        return True
    # A key may be that of a map or a cache, and then it is often a hash.
    is_hash = name.lower() == "key" and (value.islower() or not value.isalnum())
    return looks_random(value, least=16) and not is_hash


def _is_odd(span: Span) -> bool:
    """For a place that only a password fits."""
    is_word = span.kind == "password" and span.secret.isalpha() and not _PREDICATE.fullmatch(span.secret)
    return (
        is_rare_word(span.secret)
        if is_word and span.secret[1:].islower()
        else looks_like_password(span.secret)
    )


def _named(text: str) -> Iterator[Span]:
    for match in matches(_NAMED + _VALUE, text):
        name, (span, is_quoted) = match[1], _trimmed(text, match, match[1])
        sense = sense_of(name) or (Sense.DOUBTFUL if name.lower() == "key" else None)
        if name == "passwd" and not text[match.end(1) : span.start].strip():
            # The command, with a user's name.
            continue
        is_stated = (sense is Sense.PASSWORD or name == "pass") and " is " in text[match.end(1) : span.start]
        is_named = sense and name.lower() != "pass" and _looks_right(span, name)
        if is_named or (is_stated and (_is_odd(span) or (is_quoted and _is_phrase(span)))):
            yield span


def _is_phrase(span: Span) -> bool:
    is_words = _WORDS.fullmatch(span.secret) is not None and not _PREDICATE.fullmatch(span.secret)
    return is_words and span.kind == "password"


def _plain_words(text: str) -> Iterator[Span]:
    spans = (last_group(text, match, "password") for match in matches(_ENDS_SENTENCE, text))
    return (span for span in spans if len(span.secret) > 3 and not _PREDICATE.fullmatch(span.secret))


def _odd_words(pattern: str, trigger: str) -> Rule:
    def find(text: str) -> Iterator[Span]:
        spans = (_trimmed(text, match, "password")[0] for match in matches(pattern, text))
        return filter(_is_odd, spans)

    return Rule(trigger, find)


def _labelled(text: str) -> Iterator[Span]:
    for match in matches(_LABELLED, text):
        span, _ = _trimmed(text, match, match[1])
        link = text[match.end(1) : span.start]
        if link.isascii() and not re.fullmatch(FOREIGN_LABEL, match[1]):
            continue
        is_stated = (
            bool(link.strip(" `*\"'")) and span.secret.isascii() and not re.search(r"[(\[{<]", span.secret)
        )
        if "=" in span.secret.rstrip("=") and not link.strip():
            continue
        is_plain = is_stated and is_password(span.secret) and _is_whole(span)
        if _looks_right(span, match[1]) or is_plain or (span.kind == "password" and _is_odd(span)):
            yield span


def _is_whole(span: Span) -> bool:
    """Not the start of "8 to 20 characters" or "token counts"."""
    return len(span.secret) >= 4 and (span.kind == "password" or looks_like_password(span.secret))


SENTENCE_RULES = (
    Rule(
        rf"(?:{PASSWORD_END}{_LINK}| pass is ){_ODD_WORD}|(?:{SURE_END}|{START}[Kk]ey){_LINK}{_LONG_WORD}"
        rf"|{PASSWORD_END}{_ABOUT} is (?:now |still |just )?[A-Za-z]{{6}}",
        _named,
        needs_name=True,
    ),
    Rule(_ENDS_SENTENCE, _plain_words, needs_name=True),
    _odd_words(_USED, _USED_AS)._replace(needs_name=True),
    _odd_words(_LOGIN, _LOGIN_AS),
    Rule(
        FOREIGN_LABEL + or_escaped(r"|(?i:password|token|key|secret)\** ?[是为為は：]"),
        _labelled,
        needs_name=True,
    ),
)
