"""A v1 document as plain values, from a file or from a plugin.

A step or a field that cannot be read is an `UnreadableJson`, and so costs only itself.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

from ..._model.json_text import UnreadableJson
from ..values import Json
from .splitting import TOKEN_ARRAYS, Data, elements, end_of, has_token_arrays, members, object_of, value_of

STEPS, CHILDREN = "steps", "subagent_trajectories"
DEEPEST_EMBEDDING = 64
_DEEPEST_PLAIN, _LARGEST = 32, 2**63


def whole_document(data: bytes) -> tuple[Json, bytes | None]:
    """And what follows it, or None if it is cut short. Only one that needs it is taken apart."""
    with suppress(UnreadableJson):
        if not has_token_arrays(data):
            return object_of(data), b""
    return document_of(data), None if (end := end_of(data)) is None else data[end:]


def document_of(data: Data, most_steps: int | None = None, depth: int = 0) -> Json:
    """Empty for what is no object. With `most_steps` it has no sub-agents."""
    found: Json = {}
    for name, piece in members(data).items():
        listed = elements(piece) if name in (STEPS, CHILDREN) else None
        if listed is None:
            found[name] = "" if name in (STEPS, CHILDREN) else _or_error(value_of, piece)
        elif name == STEPS:
            found[name] = [_or_error(object_of, each, "metrics") for each in listed[:most_steps]]
        elif most_steps is None:
            is_read = depth < DEEPEST_EMBEDDING
            found[name] = [document_of(each, None, depth + 1) if is_read else {} for each in listed]
    return found


def plain_document(value: Any) -> Json:
    """What a file with this value would give. Raises what `json.dumps` does for one that is no JSON."""
    names: set[Any] = set()
    is_plain = type(value) is dict and _is_plain(value, _DEEPEST_PLAIN, names)
    if is_plain and all(type(name) is str and name.isascii() and name not in TOKEN_ARRAYS for name in names):
        return cast(Json, value)
    return document_of(json.dumps(value).encode())


def _or_error(read: Callable[..., Any], data: Data, *path: str) -> Any:
    try:
        return read(data, *path)
    except UnreadableJson as error:
        return error.with_traceback(None)


def _has_half_pair(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return True
    return False


def _is_plain(value: Any, depth: int, names: set[Any]) -> bool:
    """Whether the values in a dict or a list are just what their JSON would be read as. Gathers `names`."""
    if type(value) is dict:
        names.update(value)
        value = value.values()
    elif type(value) is not list:
        return False
    for each in value:
        kind = type(each)
        if kind is str:
            if not each.isascii() and _has_half_pair(each):
                return False
        elif kind is int or kind is float:
            if not -_LARGEST < each < _LARGEST:
                return False
        elif not (each is None or kind is bool or (depth and _is_plain(each, depth - 1, names))):
            return False
    return True
