"""What a value's looks say: that it is a placeholder, an ordinary word, or unlike any word."""

import re

from .names import Sense
from .rules import either
from .vocabulary import is_rare, is_software

_PLACEHOLDER = re.compile(
    r"(?:(?:bearer|basic|token|dpop) ?)?(?:\[redacted\]|redacted|[*•]+|x{3,}|\.{3}|…|<[\w |/-]+>|\[[a-z _]+\]"
    r"|\W{1,3}|(?:arn:|file://).*|\$\{\w+(?::[?-]?[\w ]*)?\}"
    r"|\$?\{\{[^{}]*\}\}|#?\{[a-z_.]+\}|[a-z_-]*[_-]x{4,}|(?-i:\$[A-Z][A-Z_\d]*|\$[a-z_]+|\$\d)|\$env:\w+"
    r'|(?:json|yaml|xml|db|form|env):\\*".*'
    # An example that is only a key's prefix, and a variable that a script escapes or a path starts with.
    r"|(?:(?:[a-z]{2,4}[_-]){1,2}|eyJ|0x)(?:\.{3}|…|\*{3,})|\\+\$\{\w+\}|(?-i:\$HOME/\S*)"
    r"|%\w+%|%[sqvw]|\$\(.*|\$"
    r"|null|none|true|false|undefined|your[_-][a-z_-]+|include|inherit|same-origin|(?-i:PASSED|FAILED))?",
    re.IGNORECASE,
)
# What a format string fills in.
_FIELD = re.compile(r"[$#]?\{[\w.!:\[\]'-]{1,80}\}|%(?:\(\w+\))?[srdqvw]")
# What a form shows beside its password field.
_MESSAGE = re.compile(
    r"(?:(?:Must|Please|Enter|Confirm|Forgot|Invalid|Incorrect|Wrong|Reset|Change|New|Current|Show|Hide) "
    r"(?=.*(?:[Pp]assword|character|token|key))|(?:Passwords?|Token|API key) (?:is|are|must|do|does|cannot) )"
    r"[\w ',.?!-]*"
)
_COLOUR = re.compile(r"#[\da-fA-F]{6}")
_COUNT = re.compile(r"-?[\d.,_]{1,11}[kKmM]?")
_RANDOM = re.compile(r"(?![/.~])[\w+/=%.:~!@#$^&*-]+", re.ASCII)
_PARTS = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Z]?[a-z]+|[A-Z]|\d+")
_SHORT_WORDS = frozenset(("As", "At", "By", "DB", "ID", "Id", "If", "In", "Is", "No", "Of", "On", "Or", "To"))
_VOWEL = re.compile(r"(?i)[aeiouy]")
_UNSAYABLE = re.compile(r"(?i)[^aeiouy\d]{6}|^[^aeiouy\d]{5}$")
# Words, joined as in a name, a path or a sentence.
_JOINED = re.compile(r"[\w./:' -]+")
_TECHNICAL = re.compile(
    r"(?i)(?:base|sha|md|aes|rsa|hs|rs|es|ed|utf|oauth|argon|pbkdf|scram-sha|x\.?|u?int|ipv|https?|tlsv?"
    r"|pkcs#?|v|varchar)[\d._()-]+[a-z]{0,3}(?:[-_ ][a-z]+)*"
    r"|[\d.+-]+(?:-?[a-z]{1,10})(?:-[a-z]+)*|[\d.:/-]+"
    r"|[~.]*/.*|\w+://.*|[\w./-]+\.[a-z]{1,4}(?::\d+)?|[\w.]+[(\[].*[)\]]|[<-].*|\w+=[^=].*"
)
_STOCK = either(
    "test(?:ing)? example sample dummy fake mock demo dev local my your the some new old invalid valid "
    "wrong bad super top very change(?:me|it)? me admin root user pass(?:word|wd)? secret token key api "
    "access refresh auth value here foo bar baz abc(?:def?)? xyz qwerty "
    "1(?:2(?:3(?:4(?:5(?:6(?:7(?:8(?:90?)?)?)?)?)?)?)?)? 456 0+"
)
_COMMON = re.compile(rf"(?i)(?>{_STOCK}[_. -]?)+")
_VARIABLE = re.compile(
    r"(?:hashed|encrypted|plain|raw|confirm|current|stored|new|old|user|input|db|admin)"
    r"(?:[A-Z_][a-z]+)*?(?=[A-Z_])_?(?i:password|passwd|secret|token|key|value|input|hash)\d?"
)
_LONGEST_JUDGED = 200


def is_secret(value: str, sense: Sense) -> bool:
    """Of a value that stands where a credential does."""
    if _PLACEHOLDER.fullmatch(value.strip()) or _MESSAGE.fullmatch(value[:_LONGEST_JUDGED]):
        return False
    if _FIELD.search(value, 0, _LONGEST_JUDGED) and is_words(re.sub("[@=]", " ", _FIELD.sub(" ", value))):
        return False
    if sense is Sense.DOUBTFUL:
        return looks_random(value)
    return sense is Sense.PASSWORD or not (_COUNT.fullmatch(value) or _COLOUR.fullmatch(value))


def is_password(value: str) -> bool:
    return is_secret(value, Sense.PASSWORD)


def looks_random(value: str, least: int = 12) -> bool:
    """Like a generated key."""
    return len(value) >= least and bool(_RANDOM.fullmatch(value)) and not is_words(value[:_LONGEST_JUDGED])


def looks_like_password(value: str) -> bool:
    """Unlike anything else that a sentence or a table would have in its place."""
    value = value[:_LONGEST_JUDGED]
    if len(value) < 6 or not value.isascii() or " " in value or not is_password(value):
        return False
    if not is_words(value) and value.isalnum():
        return not _TECHNICAL.fullmatch(value)
    is_plain = is_words(value) and not any(map(str.isdigit, value))
    return not (is_plain or _TECHNICAL.fullmatch(value))


def is_distinctive(value: str, is_chosen: bool) -> bool:
    """Whether it can be masked wherever it occurs. Only a value that a person chose may be made of words."""
    value = value[:_LONGEST_JUDGED]
    if len(value) < 6 or _COMMON.fullmatch(value):
        return False
    if value.isdigit():
        return len(value) >= 8
    if not is_words(value):
        return any(map(str.isalnum, value))
    if _TECHNICAL.fullmatch(value) or _VARIABLE.fullmatch(value) or is_software(value):
        return False
    return _are_distinctive_words(value, is_chosen)


def _are_distinctive_words(value: str, is_chosen: bool) -> bool:
    parts = _PARTS.findall(value)
    if is_chosen and value.replace("-", "").isalpha() and is_rare(value) and _is_odd_phrase(parts):
        return True
    is_name = value.isupper() or "." in value
    is_long = len(value) >= (10 if len(parts) > 1 else 16) and not is_name
    return any(map(str.isdigit, parts)) or (is_long and (is_chosen or (value.isalpha() and len(value) >= 24)))


def is_rare_word(value: str) -> bool:
    return len(value) >= 6 and value.isascii() and value.isalpha() and is_distinctive(value, is_chosen=True)


def _is_odd_phrase(words: list[str]) -> bool:
    """Common words are odd together, unless they are joined as in a variable's name or a compound."""
    return any(len(word) > 3 and is_rare(word) for word in words) or (len(words) > 1 and words[0].istitle())


def is_words(value: str) -> bool:
    """Words and a number or two, as opposed to characters picked by chance."""
    # Its five consonants would pass for chance.
    value = value.removeprefix("https:")
    parts = _PARTS.findall(value)
    if not _JOINED.fullmatch(value) or any(map(_UNSAYABLE.search, parts)):
        return False
    # Between separators, a word changes its case or turns to digits only after a few letters.
    changes = len(parts) - len(re.findall(r"[A-Za-z\d]+", value))
    short = sum(part not in _SHORT_WORDS and (len(part) <= 2 or not _VOWEL.search(part)) for part in parts)
    return changes <= 1 or (4 * short <= len(parts) and sum(map(str.isdigit, parts)) <= 1)
