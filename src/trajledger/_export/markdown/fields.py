"""A JSON value as lines of names and values, with no escapes."""

from collections.abc import Iterator
from typing import Any

from ..._model.json_text import json_text

_DEEPEST = 12


def fields_text(value: Any) -> str:
    return "\n".join(_lines(value, 0))


def _lines(value: Any, depth: int) -> Iterator[str]:
    if isinstance(value, str):
        yield from value.split("\n")
    elif not (isinstance(value, dict | list) and value) or depth > _DEEPEST:
        yield json_text(value)
    elif isinstance(value, list):
        for item in value:
            yield from (f"{' ' if i else '-'} {line}" for i, line in enumerate(_lines(item, depth + 1)))
    else:
        for name, item in value.items():
            lines = list(_lines(item, depth + 1))
            if len(lines) == 1 and not (isinstance(item, dict | list) and item):
                yield f"{name}: {lines[0]}"
            else:
                yield f"{name}:"
                yield from (f"  {line}" for line in lines)
