"""Reads JSON of no promised shape. What is absent or of another type is None, or empty."""

from typing import Any

import msgspec

from .._model.json_text import UnreadableJson, decode, parse_json
from .._model.times import LATEST_MS

Json = dict[str, Any]

_ANY: msgspec.json.Decoder[Any] = msgspec.json.Decoder()
_LARGEST_COUNT = 2**40


def parsed(data: bytes | msgspec.Raw) -> Any:
    """Raises `UnreadableJson`."""
    try:
        return decode(bytes(data), _ANY)
    except msgspec.ValidationError:
        raise UnreadableJson("JSON with a number out of range") from None


def parsed_object(line: bytes) -> Json:
    """Raises `UnreadableJson`."""
    if not isinstance(entry := parsed(line), dict):
        raise UnreadableJson("not a JSON object")
    return entry


def at(value: Any, *path: str) -> Any:
    for name in path:
        if not isinstance(value, dict):
            return None
        value = value.get(name)
    return value


def text(value: Any, *path: str) -> str | None:
    # Without `at`, here and below, since a call costs more than the rest.
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value if isinstance(value, str) else None


def string(value: Any) -> str | None:
    return value if isinstance(value, str) else None


def count(value: Any, *path: str) -> int | None:
    """Some writers give a number as text."""
    found = at(value, *path) if path else value
    if found is None or (type(found) is int and 0 <= found < _LARGEST_COUNT):
        return found
    if type(found) is str and found.isdecimal() and len(found) < 20:
        found = int(found)
    is_count = type(found) in (int, float) and 0 <= found < _LARGEST_COUNT and found == int(found)
    return int(found) if is_count else None


def amount(value: Any, *path: str) -> float | None:
    """Of time or money."""
    found = at(value, *path) if path else value
    return float(found) if type(found) in (int, float) and 0 <= found < 2**32 else None


milliseconds = amount


def epoch_ms(value: Any) -> float | None:
    return float(value) if type(value) in (int, float) and 0 < value < LATEST_MS else None


def exit_code(value: Any, *path: str) -> int | None:
    found = at(value, *path) if path else value
    return found if type(found) is int and abs(found) < _LARGEST_COUNT else None


def items(value: Any, *path: str) -> list[Any]:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value if isinstance(value, list) else []


def fields(value: Any, *path: str) -> Json:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def first(value: Json, *names: str) -> Any:
    for name in names:
        if name in value and value[name] is not None:
            return value[name]
    return None


def word(value: Json, *names: str) -> str | None:
    """The first of some fields that can serve as a name or an id."""
    for name in names:
        if name in value:
            if type(found := value[name]) is str and found:
                return found
            if type(found) is int:
                return str(found)
    return None


def structured(value: Any) -> Any:
    """Structured values are often written as JSON text. What does not parse stays text."""
    return parse_json(value) if isinstance(value, str) and value.lstrip()[:1] in ("[", "{") else value


def is_shallow(value: Any, deepest: int) -> bool:
    level = [value]
    for _ in range(deepest):
        containers = (each for each in level if isinstance(each, dict | list))
        level = [item for each in containers for item in (each.values() if isinstance(each, dict) else each)]
        if not level:
            return True
    return False
