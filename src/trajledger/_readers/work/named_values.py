"""Arguments and results of no known shape, on one line as `name=value`."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from ..._model.json_text import json_text, parse_json
from ..._model.text import one_line

_MOST_PAIRS, _MOST_SEEN, _DEEPEST = 8, 40, 4
_VALUE_CHARS, _LONE_VALUE_CHARS = 60, 200
_TELLING = re.compile(
    r"error|title|name|query|sql|skill|command|pattern|(?:file_?)?path|ur[il]|message|summary"
)
_SETTING = re.compile(r"timeout\w*|yield_time_ms|max_output_tokens|block|security_risk|activeForm")
_SAYS_LITTLE = re.compile(r"false|[\da-f]{8}-[\da-f-]{27}|[\da-f]{24,}")
_OPENS_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"')
# Of JSON that was cut off, and of facts in tags.
_JSON_PAIR = re.compile(r'"(\w{1,60})":\s*(?:"((?:[^"\\]|\\.)*)|([\w.+-]+))')
_TAGGED = re.compile(r"<(\w{1,60})>([^<]*)</\1>")
_SEEN_CHARS = 2000


def value_in(text: str) -> Any:
    """What JSON or tags hold, as far as that can be read. Any other text is itself."""
    start = text[:_SEEN_CHARS]
    if _TAGGED.match(start):
        return {name: value.strip() for name, value in _TAGGED.findall(start)}
    value = parse_json(text) if start.lstrip().startswith(("{", "[", '"')) else text
    if isinstance(value, str) and _OPENS_JSON.match(value):
        pairs = _JSON_PAIR.findall(value[:_SEEN_CHARS])
        return {name: bare or parse_json(f'"{quoted}"').strip('"') for name, quoted, bare in pairs}
    return value


def named_values(value: Any, tidy: Callable[[str], str] = str) -> str:
    """The telling ones first. `tidy` sees each before it is cut."""
    seen = islice(_pairs("", value, 0), _MOST_SEEN)
    tidied = ((name, tidy(text[:_SEEN_CHARS]), depth) for name, text, depth in seen)
    pairs = sorted(tidied, key=lambda pair: _rank(*pair))[:_MOST_PAIRS]
    chars = _VALUE_CHARS if len(pairs) > 1 else _LONE_VALUE_CHARS
    return " ".join(_written(name, text, chars) for name, text, _ in pairs)


def _pairs(name: str, value: Any, depth: int) -> Iterator[tuple[str, str, int]]:
    if value is None or value == "" or depth > _DEEPEST or _SETTING.fullmatch(name):
        return
    if isinstance(value, dict):
        for own, each in sorted(
            islice(value.items(), _MOST_SEEN), key=lambda p: isinstance(p[1], dict | list)
        ):
            yield from _pairs(own, each, depth + 1)
    elif not isinstance(value, list):
        yield name, value if isinstance(value, str) else json_text(value), depth
    elif any(isinstance(each, dict | list) for each in value[:_MOST_SEEN]):
        if name:
            yield "", f"{name}×{len(value):,}", depth
        yield from _pairs("", value[0], depth + 1)
    elif value:
        yield name, ",".join(e if isinstance(e, str) else json_text(e) for e in value[:_MOST_SEEN]), depth


def _rank(name: str, text: str, depth: int) -> tuple[bool, int, bool, bool]:
    is_long = len(text) > _VALUE_CHARS
    return bool(_SAYS_LITTLE.fullmatch(text)), depth, not _TELLING.fullmatch(name), is_long


def _written(name: str, text: str, chars: int) -> str:
    line = one_line(text[: 4 * chars])
    line = line if len(line) <= chars and len(text) <= 4 * chars else f"{line[: chars - 1]}…"
    return line if not name else f'{name}="{line}"' if " " in line else f"{name}={line}"
