"""Results of work on files, kept for as long as the files that it looked at stay as they are."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec

from ..._model.collector import collector_paused
from ..._storage.dependencies import Dependencies, noting
from .database import Cache, Entry

T = TypeVar("T")

_ENCODE = msgspec.msgpack.Encoder(enc_hook=lambda path: os.fsencode(path)).encode


class Outcome(NamedTuple):
    """What a worker sends back: the bytes to keep, or else the value itself."""

    packed: bytes | None
    value: Any = None


def outcome_of(work: Callable[[], object]) -> Outcome:
    with noting() as dependencies:
        value = work()
    return packed(value, dependencies)


def packed(value: object, dependencies: Dependencies) -> Outcome:
    try:
        return Outcome(_ENCODE((dependencies, value)))
    # A file's name need not be UTF-8.
    except (UnicodeError, OverflowError):
        return Outcome(None, value)


@dataclass
class Results(Generic[T]):
    """Each is decoded from the same bytes, whether it is new or was kept."""

    cache: Cache | None
    shape: Any

    def __post_init__(self) -> None:
        # Thousands of sessions may have one path.
        path_of = lru_cache(maxsize=16)(lambda path: Path(os.fsdecode(path)))
        self._decoder = msgspec.msgpack.Decoder(self.shape, dec_hook=lambda _, path: path_of(path))
        self._outer = msgspec.msgpack.Decoder(tuple[Dependencies, msgspec.Raw])

    def known(self, names: Iterable[str]) -> dict[str, T]:
        found, kept = {}, self.cache.get(list(names)) if self.cache else {}
        with collector_paused():
            while kept:
                name, (data,) = kept.popitem()
                dependencies, value = self._outer.decode(data)
                if dependencies.are_unchanged():
                    found[name] = self._decoder.decode(value)
        return found

    def value_of(self, outcome: Outcome) -> T:
        value: T = (
            self._decoder.decode(self._outer.decode(outcome.packed)[1]) if outcome.packed else outcome.value
        )
        return value

    def keep(self, outcomes: Mapping[str, tuple[Path, Outcome]]) -> None:
        """Each with the log that it is of."""
        if self.cache and outcomes:
            self.cache.put(
                Entry(name, log, [each.packed]) for name, (log, each) in outcomes.items() if each.packed
            )
