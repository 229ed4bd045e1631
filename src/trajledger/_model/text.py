"""Previews of log text, and the JSON that it comes in."""

import re
from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")

PREVIEW_CHARS = 200
_USUALLY_ENOUGH = 256
# Python's recursion limit decides where reading fails, and that is always past this.
TOO_DEEP = "JSON nested deeper than the limit of 200 levels"

ESCAPES = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)"
    # Control characters, and those that reverse the direction of the text around them.
    r"|[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
)
# Matches whole escapes from left to right, so that an escaped backslash never starts one.
_JSON_ESCAPE = re.compile(
    rb"\\(?:u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|(u[dD][89a-fA-F][0-9a-fA-F]{2})|.)"
)
_ANY: msgspec.json.Decoder[Any] = msgspec.json.Decoder()


class UnreadableJson(ValueError):
    pass


def one_line(text: str) -> str:
    """Drop terminal escapes and fold white space."""
    text = " ".join(text.split())
    return text if text.isprintable() else " ".join(without_escapes(text).split())


def without_escapes(text: str) -> str:
    return ESCAPES.sub("", text)


def preview(text: str) -> str:
    if len(text) <= PREVIEW_CHARS:
        return one_line(text)
    text = text.lstrip()
    start = " ".join(text[:_USUALLY_ENOUGH].split())
    if len(start) <= PREVIEW_CHARS or not start.isprintable():
        start = one_line(text[: 2 * PREVIEW_CHARS])
    cut = len(start) > PREVIEW_CHARS or len(text) > 2 * PREVIEW_CHARS
    return start[: PREVIEW_CHARS - 1] + "…" if cut else start


def without_half_pairs(data: bytes) -> bytes:
    """JavaScript writes half a surrogate pair wherever it cuts a string inside an emoji."""
    if b"\\ud" not in data and b"\\uD" not in data:
        return data
    return _JSON_ESCAPE.sub(lambda m: rb"\ufffd" if m[1] else m[0], data)


def decode(data: bytes, decoder: msgspec.json.Decoder[T]) -> T:
    """Raises `msgspec.ValidationError` for JSON of another shape, and `UnreadableJson` for anything else."""
    try:
        try:
            return decoder.decode(data)
        except msgspec.ValidationError:
            raise
        except msgspec.DecodeError:
            return decoder.decode(without_half_pairs(data))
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
    try:
        return decode(text.encode() if isinstance(text, str) else text, _ANY)
    except (UnreadableJson, msgspec.ValidationError):
        return text


def json_text(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def argument_texts(text: str) -> Iterator[str]:
    """What a search looks at in a call's arguments, which are JSON with escapes of their own."""
    if "\\" in text:
        pending = [parse_json(text)]
        while pending:
            value = pending.pop()
            if isinstance(value, str):
                yield value
            elif isinstance(value, dict | list):
                pending += reversed([*value, *value.values()] if isinstance(value, dict) else value)
    yield text
