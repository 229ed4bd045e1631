"""Reads JSON of no promised shape. What is absent or of another type is None, or empty."""

from datetime import UTC, datetime
from typing import Any

import msgspec

from ..._model.text import UnreadableJson, decode, json_text

Json = dict[str, Any]

_ANY: msgspec.json.Decoder[Any] = msgspec.json.Decoder()
_LARGEST_COUNT = 2**40


def parsed(data: bytes | msgspec.Raw) -> Any:
    """Raises `UnreadableJson`."""
    try:
        return decode(bytes(data), _ANY)
    except msgspec.ValidationError:
        raise UnreadableJson("JSON with a number out of range") from None


def at(value: Any, *path: str) -> Any:
    for name in path:
        if not isinstance(value, dict):
            return None
        value = value.get(name)
    return value


def text(value: Any, *path: str) -> str | None:
    found = at(value, *path)
    return found if isinstance(found, str) else None


def count(value: Any, *path: str) -> int | None:
    found = at(value, *path)
    is_count = type(found) in (int, float) and 0 <= found < _LARGEST_COUNT and found == int(found)
    return int(found) if is_count else None


def items(value: Any, *path: str) -> list[Any]:
    found = at(value, *path)
    return found if isinstance(found, list) else []


def fields(value: Any, *path: str) -> Json:
    found = at(value, *path)
    return found if isinstance(found, dict) else {}


def as_text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else json_text(value)


def milliseconds(timestamp: str | None) -> float | None:
    if timestamp is None:
        return None
    try:
        moment = datetime.fromisoformat(timestamp)
    except ValueError:
        return None
    return round((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() * 1000, 3)
