"""A reader's state as plain MessagePack values, so that any format can go on where it stopped.

An object is its class's name and its attributes. Only our own classes are known, and reading makes no call
that the data names. A class leaves out what it can make again with `__getstate__` and `__setstate__`.
"""

import os
import re
import threading
import weakref
from array import array
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from importlib import import_module
from itertools import count
from operator import attrgetter
from pathlib import Path
from types import MethodType
from typing import Any

import msgspec
from msgspec.structs import astuple, force_setattr, replace

from ..._model.entities import NO_USAGE, Record, Request

_PLAIN = frozenset((str, int, float, bool, bytes, type(None)))
_LOCK = type(threading.Lock())
_CONSTANTS = (NO_USAGE, msgspec.UNSET, list, set, dict)
_SEQUENCES: dict[str, Any] = {kind.__name__: kind for kind in (list, tuple, set, frozenset, deque)}
# Nearly all of a state. They are stored once each, apart from the rest and in parts, for speed and memory.
_ROWS: dict[str, Any] = {"Record": Record, "Request": Request}
_ROWS_A_PART = 20_000
_ENCODE = msgspec.msgpack.Encoder().encode


class UnstorableError(TypeError):
    pass


def parts_of(state: object) -> Iterator[bytes]:
    """Raises `UnstorableError` before it gives any."""
    writer = _Writer()
    try:
        tree, rows = writer.value(state), {name: list(pool.values()) for name, pool in writer.pools.items()}
        notes = {name: writer.items(list(map(attrgetter("note"), own))) for name, own in rows.items()}
        first, has_notes = _ENCODE([tree, notes]), {name: own[0] != "plain" for name, own in notes.items()}
        del writer, tree, notes
    except (TypeError, OverflowError, UnicodeError, RecursionError) as error:
        raise UnstorableError from error

    def parts() -> Iterator[bytes]:
        yield first
        for name, own in rows.items():
            for some in (own[at : at + _ROWS_A_PART] for at in range(0, len(own), _ROWS_A_PART)):
                yield _ENCODE([name, [replace(row, note=None) for row in some] if has_notes[name] else some])

    return parts()


def state_in(parts: list[bytes]) -> Any:
    """Empties `parts`."""
    reader, (tree, notes) = _Reader(), msgspec.msgpack.decode(parts.pop(0))
    while parts:
        name, rows = msgspec.msgpack.decode(parts.pop(0), type=tuple[str, msgspec.Raw])
        reader.rows[name] += msgspec.msgpack.decode(rows, type=list[_ROWS[name]])  # type: ignore[valid-type]
    state = reader.value(tree)
    for name, own in notes.items():
        for row, note in zip(reader.rows[name], reader.items(own), strict=True) if own[0] != "plain" else ():
            force_setattr(row, "note", note)
    return state


class _Writer:
    def __init__(self) -> None:
        # By identity: each row, and the number of each row and of each other value that can be shared.
        self.pools: dict[str, dict[int, Any]] = {name: {} for name in _ROWS}
        self._places: dict[str, defaultdict[int, int]] = {
            name: defaultdict(count().__next__) for name in _ROWS
        }
        self._seen: dict[int, tuple[int, object]] = {}

    def items(self, values: list[Any]) -> list[Any]:
        kinds = set(map(type, values))
        if kinds <= _PLAIN:
            return ["plain", values]
        if len(kinds) == 1 and _ROWS.get(name := type(values[0]).__name__) in kinds:
            self.pools[name].update(zip(ids := list(map(id, values)), values, strict=True))
            return [name, list(map(self._places[name].__getitem__, ids))]
        return ["each", list(map(self.value, values))]

    def value(self, value: Any) -> Any:
        kind = type(value)
        if kind in _PLAIN:
            return value
        if id(value) in self._seen:
            return ["again", self._seen[id(value)][0]]
        if _ROWS.get(kind.__name__) is kind:
            return ["row", self.items([value])]
        if leaf := self._leaf(value, kind):
            return leaf
        self._seen[id(value)] = len(self._seen), value
        if kind in (dict, defaultdict):
            default = self.value(getattr(value, "default_factory", None))
            return ["dict", default, self.items(list(value)), self.items(list(value.values()))]
        if _SEQUENCES.get(kind.__name__) is kind:
            return [kind.__name__, self.items(list(value)), *([value.maxlen] if kind is deque else [])]
        name = f"{kind.__module__}:{kind.__qualname__}"
        if not name.startswith("trajledger._") or "<" in name:
            raise UnstorableError(name)
        if isinstance(value, tuple | msgspec.Struct):
            return ["fields", name, self.items(list(value if isinstance(value, tuple) else astuple(value)))]
        attributes = _attributes_of(value)
        return ["object", name, list(attributes), self.items(list(attributes.values()))]

    def _leaf(self, value: Any, kind: type) -> list[Any] | None:
        if kind is weakref.ProxyType:
            return ["proxy", self.value(value.__getstate__.__self__)]
        if kind is MethodType:
            return ["method", self.value(value.__self__), value.__name__]
        if isinstance(value, Path):
            return ["path", bytes(value)]
        if kind is count:
            return ["count", *map(int, re.findall(r"-?\d+", repr(value)))]
        if kind is array:
            return ["array", value.typecode, value.tobytes()]
        if kind is _LOCK:
            return ["lock"]
        return next((["constant", at] for at, each in enumerate(_CONSTANTS) if each is value), None)


def _attributes_of(value: Any) -> dict[str, Any]:
    state = value.__getstate__()
    attributes = {**(state[0] or {}), **state[1]} if isinstance(state, tuple) else state or {}
    kind = type(value)
    return {
        name: each
        for name, each in attributes.items()
        if not isinstance(getattr(kind, name, 0), cached_property)
    }


class _Reader:
    def __init__(self) -> None:
        self.rows: dict[str, list[Any]] = {name: [] for name in _ROWS}
        self._seen: list[Any] = []
        self._leaves: dict[str, Callable[..., Any]] = {
            "again": self._seen.__getitem__,
            "row": lambda row: self.items(row)[0],
            "proxy": lambda owner: weakref.proxy(self.value(owner)),
            "method": lambda owner, name: getattr(self.value(owner), name),
            "path": lambda path: Path(os.fsdecode(path)),
            "lock": threading.Lock,
            "count": count,
            "array": array,
            "constant": _CONSTANTS.__getitem__,
        }

    def items(self, stored: list[Any]) -> list[Any]:
        form, values = stored
        if form == "plain":
            return values  # type: ignore[no-any-return]
        return list(map(self.value if form == "each" else self.rows[form].__getitem__, values))

    def value(self, stored: Any) -> Any:
        """What can be part of a cycle is known before its content is read."""
        if type(stored) is not list:
            return stored
        form, *rest = stored
        if form in self._leaves:
            return self._leaves[form](*rest)
        number = len(self._seen)
        self._seen.append(None)
        if form == "dict":
            default = self.value(rest[0])
            made = self._seen[number] = defaultdict(default) if default else {}
            made.update(zip(self.items(rest[1]), self.items(rest[2]), strict=True))
        elif form == "list":
            self._seen[number] = []
            self._seen[number] += self.items(rest[0])
        elif form in _SEQUENCES:
            self._seen[number] = _SEQUENCES[form](self.items(rest[0]), *rest[1:])
        elif form == "fields":
            self._seen[number] = _of_fields(_class_named(rest[0]), self.items(rest[1]))
        else:
            self._seen[number] = object.__new__(_class_named(rest[0]))
            _set_attributes(self._seen[number], dict(zip(rest[1], self.items(rest[2]), strict=True)))
        return self._seen[number]


def _of_fields(kind: Any, values: Sequence[Any]) -> Any:
    if issubclass(kind, msgspec.Struct):
        return kind(**dict(zip(kind.__struct_fields__, values, strict=True)))
    return tuple.__new__(kind, values)


def _set_attributes(made: Any, attributes: dict[str, Any]) -> None:
    if hasattr(made, "__setstate__"):
        made.__setstate__(attributes)
    else:
        for name, value in attributes.items():
            object.__setattr__(made, name, value)


@cache
def _class_named(name: str) -> type:
    module, _, own = name.partition(":")
    kind = getattr(import_module(module), own) if module.startswith("trajledger._") else None
    if not isinstance(kind, type) or kind.__module__ != module:
        raise ValueError(f"{name} is none of our classes")
    return kind
