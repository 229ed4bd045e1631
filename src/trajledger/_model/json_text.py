"""Decodes the JSON of logs, and writes values as JSON text."""

import re
from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")

# Python's recursion limit decides where reading fails, and that is always past this.
TOO_DEEP = "JSON nested deeper than the limit of 200 levels"
# Matches whole escapes from left to right, so that an escaped backslash never starts one.
_JSON_ESCAPE = re.compile(
    rb"\\(?:u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|(u[dD][89a-fA-F][0-9a-fA-F]{2})|.)"
)
_HALF_PAIR = re.compile(rb"\\u[dD]")
_NOT_FINITE = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|(NaN|-?Infinity)', re.DOTALL)
_ANY: msgspec.json.Decoder[Any] = msgspec.json.Decoder()


class UnreadableJson(ValueError):
    pass


def without_half_pairs(data: bytes) -> bytes:
    """JavaScript writes half a surrogate pair wherever it cuts a string inside an emoji."""
    if not _HALF_PAIR.search(data):
        return data
    return _JSON_ESCAPE.sub(lambda m: rb"\ufffd" if m[1] else m[0], data)


def _without_infinities(data: bytes) -> bytes:
    """Python writes NaN and Infinity, which JSON lacks."""
    if b"NaN" not in data and b"Infinity" not in data:
        return data
    return _NOT_FINITE.sub(lambda match: b"null" if match[1] else match[0], data)


def decode(data: bytes, decoder: msgspec.json.Decoder[T]) -> T:
    """Raises `msgspec.ValidationError` for JSON of another shape, and `UnreadableJson` for anything else."""
    try:
        try:
            return decoder.decode(data)
        except msgspec.ValidationError:
            raise
        except msgspec.DecodeError:
            return decoder.decode(_without_infinities(without_half_pairs(data)))
    except msgspec.ValidationError:
        raise
    except msgspec.DecodeError as error:
        raise UnreadableJson("not valid UTF-8" if "UTF-8" in str(error) else "not valid JSON") from None
    except UnicodeDecodeError:
        raise UnreadableJson("not valid UTF-8") from None
    except RecursionError:
        raise UnreadableJson(TOO_DEEP) from None


def parse_json(text: str | bytes) -> Any:
    """The value that `text` holds, or `text` itself where it is not JSON."""
    # Most lines of an indented document end so, and every reader is shown them.
    if type(text) is bytes and text.endswith(b","):
        return text
    try:
        return decode(text.encode() if isinstance(text, str) else text, _ANY)
    except (UnreadableJson, msgspec.ValidationError):
        return text


def json_text(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def as_text(value: Any) -> str | None:
    """Text as it is, and any other value as JSON. Logs write arguments and results either way."""
    return value if value is None or isinstance(value, str) else json_text(value)


def _is_plain(name: str) -> bool:
    return name.isascii() and name.isidentifier()


def argument_texts(text: str) -> Iterator[str]:
    """What a search looks at in a call's arguments, which are JSON with escapes of their own."""
    if "\\" in text:
        pending = [parse_json(text)]
        while pending:
            value = pending.pop()
            if isinstance(value, str):
                yield value
            elif isinstance(value, dict):
                # A name is better found in the whole, beside its value.
                pending += reversed([*(name for name in value if not _is_plain(name)), *value.values()])
            elif isinstance(value, list):
                pending += reversed(value)
    yield text
