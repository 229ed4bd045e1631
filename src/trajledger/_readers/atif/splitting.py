"""Takes JSON apart before decoding it, so that damage in one step, or a cut, spares the others."""

import gc
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Raw

from ..._model.json_text import TOO_DEEP, UnreadableJson, parse_json
from ..values import Json, parsed

Data = bytes | memoryview

_MEMBERS = msgspec.json.Decoder(dict[str, Raw])
_ELEMENTS = msgspec.json.Decoder(list[Raw])
_STRING = rb'"(?:[^"\\]++|\\.)*+"?'
_OUTER = re.compile(_STRING + rb"|[][{},]", re.DOTALL)
_INNER = re.compile(_STRING + rb"|[][{}]", re.DOTALL)
_NAME = re.compile(rb"\s*+(" + _STRING + rb")\s*+:", re.DOTALL)
_START = re.compile(rb"\s*+([\[{]|null)?")
TOKEN_ARRAYS = ("prompt_token_ids", "completion_token_ids", "logprobs")
_DEEPEST = 250


def members(data: Data) -> dict[str, Data]:
    """Empty for what is no object. The last value of one that is cut short is cut short too."""
    with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return {name: memoryview(value) for name, value in _MEMBERS.decode(data).items()}
    named = ((_NAME.match(piece), piece) for piece in _pieces(data, b"{"))
    return {str(parse_json(name[1])): piece[name.end() :] for name, piece in named if name}


def elements(data: Data) -> list[Data] | None:
    """None for what is neither a list nor null."""
    with suppress(msgspec.DecodeError, RecursionError):
        return [memoryview(value) for value in _ELEMENTS.decode(data)]
    return None if _opening(data) not in (b"[", b"null") else list(_pieces(data, b"["))


def end_of(data: Data) -> int | None:
    """Where the object that `data` starts with ends. None if it is cut short."""
    with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        _MEMBERS.decode(data)
        return len(data)
    return next((end + 1 for end, closes in _separators(data) if closes), None)


def value_of(data: Data) -> Any:
    """Raises `UnreadableJson`. What it returns is shallow enough to be encoded again anywhere."""
    level = [value := parsed(bytes(data))]
    for _ in range(_DEEPEST):
        # All that its lists and dicts hold, in one call.
        if not (level := gc.get_referents(*level)):
            return value
    raise UnreadableJson(TOO_DEEP)


def has_token_arrays(data: bytes) -> bool:
    return b'_token_ids"' in data or b'"logprobs"' in data


def object_of(data: Data, *path: str) -> Json:
    """Token ids and log probabilities in the metrics at `path` are never decoded. Raises `UnreadableJson`."""
    data = bytes(data)
    if path and has_token_arrays(data) and end_of(data):
        data = _without_arrays(data, path)
    value = value_of(data)
    if not isinstance(value, dict):
        raise UnreadableJson("not a JSON object")
    return value


def _without_arrays(data: Data, path: tuple[str, ...]) -> bytes:
    found = members(data)
    if not path:
        found |= {name: b'"(not kept)"' for name in TOKEN_ARRAYS if _opening(found.get(name, b"")) == b"["}
    elif path[0] in found:
        found[path[0]] = _without_arrays(found[path[0]], path[1:])
    return msgspec.json.encode({name: Raw(value) for name, value in found.items()}) if found else bytes(data)


def _opening(data: Data) -> bytes | None:
    start = _START.match(data)
    return start[1] if start else None


def _pieces(data: Data, opening: bytes) -> Iterator[memoryview]:
    if _opening(data) != opening:
        return
    view, separators = memoryview(data), _separators(data)
    start, closes = next(separators)
    for end, closes in separators:
        if not closes or bytes(view[start + 1 : end]).strip():
            yield view[start + 1 : end]
        start = end
    if not closes and bytes(view[start + 1 :]).strip():
        yield view[start + 1 :]


def _separators(data: Data) -> Iterator[tuple[int, bool]]:
    """The positions of the outermost brackets and of their commas, and whether each is the last."""
    depth = at = 0
    while match := (_OUTER if depth == 1 else _INNER).search(data, at):
        at, sign = match.end(), data[match.start()]
        depth += (sign in b"[{") - (sign in b"]}")
        if depth <= 0:
            yield at - 1, True
            return
        if depth == 1 and sign in b"[{,":
            yield at - 1, False
