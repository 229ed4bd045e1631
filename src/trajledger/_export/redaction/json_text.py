"""Secrets in JSON text, which may be cut short. It is read by token, so masks leave the rest as it is."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from ..._model.masks import SecretKind
from .assignments import without_scheme
from .names import LONGEST_NAME, Sense, kind_named, sense_of
from .spans import Decoded, Span
from .values import is_secret

STRING = r'"((?>(?:[^"\\\n]++|\\.?)*))(?:"|\Z)'

_TOKEN = re.compile(
    rf"[\s,]*+(?:{STRING}(\s*+:)?|(-?\d[\d.eE+-]*+)|([\[\]{{}}])|true|false|null|NaN|-?Infinity|\Z)"
)
_START = re.compile(r'\s*+[\[{"]')
_ESCAPE = re.compile(r'\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|\\u[0-9a-f]{4}|\\(?-i:["\\/bfnrt])', re.I)
_SCHEMA = re.compile(
    r'\s*+(?:"(?:description|title)"\s*+:\s*+"(?>(?:[^"\\]++|\\.)*)"\s*+,\s*+){0,2}'
    r'"(?:type"\s*+:\s*+(?:\[\s*+)?"(?:string|object|array|integer|number|boolean)|\$ref|anyOf|oneOf|allOf)"'
)
_NAME = re.compile(r"[\w.:/ -]+")
_PASSWORD_FIELD = re.compile(r"(?i)password\W*(?:(?:input|field|text ?box)\W*)*$")
_HEADERS = ("authorization", "cookie")
# Below a credential's name, these describe it.
_DESCRIPTIVE = frozenset(
    ("type", "kind", "name", "id", "description", "provider", "method", "mode", "source")
)

Scan = Callable[[str], list[Span]]


@dataclass
class _Level:
    # The name of the field that holds this object or list, and what that makes of all inside.
    name: str | None = None
    sense: Sense | None = None
    key: str | None = None
    # What an earlier item or a "name" field makes of the value to come.
    announced: Sense | None = None
    announcer: str = ""

    @property
    def label(self) -> str:
        """The names that may have told of the value to come."""
        return f"{self.key or self.name} {self.announcer if self.announced else ''}"

    def sense_of_value(self) -> Sense | None:
        if self.key is None:
            return self.announced or self.sense
        if self.key.lower() in ("value", "text") and self.announced:
            return self.announced
        return _field_sense(self.key) or (None if self.key in _DESCRIPTIVE else self.sense)

    def inner(self) -> "_Level":
        """For an object or a list that opens here. A number deep inside a secret is its port or its age."""
        sense = self.sense_of_value()
        return _Level(self.key, Sense.TOKEN if sense is Sense.PASSWORD else sense)

    def note(self, value: str) -> None:
        if self.key is None:
            is_lead = value.startswith("--") or value[-13:].lower().endswith(_HEADERS)
            self.announced, self.announcer = _field_sense(value) if is_lead else None, value
        elif self.key.lower() in ("name", "key"):
            self.announced, self.announcer = _field_sense(value), value
        elif self.key in ("selector", "element", "label") and _PASSWORD_FIELD.search(value[:LONGEST_NAME]):
            # A browser's tool fills in a form.
            self.announced, self.announcer = Sense.PASSWORD, value


def starts_as_json(text: str) -> bool:
    return bool(_START.match(text))


def unescaped(literal: str) -> str:
    if "\\" not in literal:
        return literal
    try:
        plain: str = json.loads(f'"{literal}"', strict=False)
    except ValueError:
        return _decoded(literal).text
    return plain


def json_secrets(text: str, scan: Scan) -> tuple[list[Span], bool]:
    """The secrets in as much of `text` as is JSON, and whether all of it is. `scan` reads each string."""
    spans: list[Span] = []
    levels, at = [_Level()], 0
    while at < len(text) and (token := _TOKEN.match(text, at)):
        at, level = token.end(), levels[-1]
        literal, colon, number, bracket = token.groups()
        if literal is not None:
            value = unescaped(literal)
            found = scan(value) if colon else _in_value(value, level, scan)
            spans += placed(found, literal, token.start(1)) if found else ()
            if colon:
                level.key = value
            else:
                level.note(value)
        elif number:
            if kind := _kind_of_number(number, level, scan):
                spans.append(Span(*token.span(3), number, kind, '"'))
        elif bracket in ("{", "["):
            is_schema = bracket == "{" and (level.name == "properties" or _SCHEMA.match(text, at))
            levels.append(_Level(level.key) if is_schema else level.inner())
        elif bracket and len(levels) > 1:
            levels.pop()
    return spans, at == len(text)


def _in_value(value: str, level: _Level, scan: Scan) -> list[Span]:
    sense = level.sense_of_value()
    if sense and is_secret((whole := without_scheme(value, 0, len(value))).secret, sense):
        return [whole._replace(kind=kind_named(level.label))]
    return scan(value)


def _kind_of_number(number: str, level: _Level, scan: Scan) -> SecretKind | None:
    if level.sense_of_value() is Sense.PASSWORD:
        return "password"
    found = scan(number)
    return found[0].kind if found else None


def placed(spans: list[Span], literal: str, offset: int) -> Iterator[Span]:
    """Moves spans in a string's value to its literal, which starts at `offset`."""
    if spans:
        decoded = _decoded(literal)
        for start, end, secret, kind, quote in spans:
            escaped = quote.replace("\\", "\\\\").replace('"', '\\"')
            yield Span(
                offset + decoded.original(start), offset + decoded.original(end), secret, kind, escaped
            )


def _decoded(literal: str) -> Decoded:
    return Decoded(literal, _ESCAPE, lambda escape: json.loads(f'"{escape}"') if escape[1] != "U" else escape)


@lru_cache(maxsize=1024)
def _short_field_sense(key: str) -> Sense | None:
    return sense_of(key) if _NAME.fullmatch(key) else None


def _field_sense(key: str) -> Sense | None:
    return _short_field_sense(key) if len(key) <= LONGEST_NAME else None
