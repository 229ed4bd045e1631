"""Redacts DataFrames, whose previews were cut from texts that they do not hold."""

import uuid
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._errors import TrajledgerError
from .._model.entities import Record, Request
from .._readers.base import Log
from .._store.snapshot import Snapshot
from .._store.store import Store
from .annotations import shared_author
from .redaction import Redact, Redactor, Secrets
from .redaction.names import sense_of
from .secret_search import secrets_of

_ORIGIN = "trajledger"
_COPIES_ON_WRITE = not pd.__version__.startswith("2.")
NAME_COLUMNS = ("name", "key", "Name", "Key")

# Names of one session, each as where it is and its id there. Two sessions that share one are the same.
Places = frozenset[tuple[str, str]]


class Searched(NamedTuple):
    """What the search of a session tells about its tables. Plain values, so that a worker can send them."""

    secrets: Secrets
    # The previews that change, each with the secrets that it held.
    previews: Mapping[str, tuple[str, Secrets]]


class Origin(str):
    """Rides in a table's `attrs`, so that `redact` finds the sessions behind it. Stored, it is plain text."""

    search: Callable[[pd.DataFrame, Redact], list[Searched]]
    # Of a row's session, by its value in a `session` column. Empty where that does not tell.
    places: Callable[[str | None], Places]
    # Of one session.
    snapshot: Callable[[], Snapshot] | None = None
    # Of a comparison.
    parts: tuple["Origin", ...] = ()

    def __init__(self, name: str) -> None:
        self.places = lambda _: frozenset()
        _IN_USE[name] = self

    def __deepcopy__(self, memo: object) -> "Origin":
        return self

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)

    def copy_of(self, table: pd.DataFrame) -> pd.DataFrame:
        copy = table.copy(deep=not _COPIES_ON_WRITE)
        copy.attrs[_ORIGIN] = self
        return copy


_IN_USE: weakref.WeakValueDictionary[str, Origin] = weakref.WeakValueDictionary()


def session_origin(store: Store, reopen: Callable[[], Log]) -> Origin:
    """A table must not keep its session in memory, so one that is gone is opened again."""
    held, origin = weakref.ref(store), Origin(f"session {uuid.uuid4().hex}")

    def whole() -> Snapshot:
        return (held() or Store(reopen())).whole()

    @cache
    def places() -> Places:
        snapshot = whole()
        return frozenset([(snapshot.main.file, snapshot.log.id)])

    origin.snapshot, origin.places = whole, lambda _: places()
    origin.search = lambda _, redact: [searched(whole(), redact)]
    return origin


def joint_origin(*parts: Origin) -> Origin:
    origin = Origin(" and ".join(parts))
    origin.parts = parts
    origin.search = lambda table, redact: [each for part in parts for each in part.search(table, redact)]
    return origin


def origin_of(table: pd.DataFrame) -> Origin | None:
    return origin if isinstance(origin := table.attrs.get(_ORIGIN), Origin) else None


def origins_in_use() -> list[Origin]:
    return list(_IN_USE.values())


def searches_behind(table: pd.DataFrame, redact: Redact) -> list[Searched]:
    """pandas drops `attrs` in a merge, a grouping and more. Such rows may come from any session in use."""
    if origin := origin_of(table):
        return origin.search(table, redact)
    searches = []
    for each in origins_in_use():
        # A log that is gone may have nothing to do with this table.
        with suppress(TrajledgerError):
            searches += each.search(table, redact)
    return searches


def searched(snapshot: Snapshot, redact: Redact) -> Searched:
    secrets, previews = secrets_of([snapshot], redact), {}
    redactor = Redactor(redact, secrets)
    for agent in snapshot.agents if secrets else ():
        entities = (each for block in agent.blocks for each in block.entities())
        for entity in filter(_previews, entities):
            payload = agent.source.payload(entity)
            for shown in _previews(entity):
                redactor.found.clear()
                if (safe := redactor.preview(shown, payload)) != shown:
                    previews[shown] = safe, dict(redactor.found)
            redactor.found.clear()
            if isinstance(entity, Record) and (own := redactor.target(entity, payload)) != entity.target:
                previews[entity.target or ""] = own or "", dict(redactor.found)
    return Searched(secrets, previews)


def _previews(entity: Record | Request) -> list[str]:
    texts = (entity.preview, entity.result_preview) if isinstance(entity, Record) else (entity.error,)
    return [text for text in texts if text]


class TableRedactor:
    def __init__(self, redact: Redact, searches: Iterable[Searched]) -> None:
        secrets, self._previews = dict[str, Any](), dict[str, tuple[str, Secrets]]()
        for each in searches:
            secrets.update(each.secrets)
            self._previews.update(each.previews)
        self.redactor = Redactor(redact, secrets)

    def table(self, table: pd.DataFrame) -> pd.DataFrame:
        """A copy. A column's name says what its values are, and beside a `value` column so does a `name`."""
        copy = table.copy(deep=not _COPIES_ON_WRITE)
        copy.attrs.pop(_ORIGIN, None)
        for at, (label, column) in enumerate(table.items()):
            names = table.get(next((each for each in NAME_COLUMNS if each in table), None))
            is_pair = str(label).lower() == "value" and isinstance(names, pd.Series)
            name = str(label)
            if isinstance(label, tuple) and column.dtype.kind in "OSU":
                # As after `agg`, where any level may be the one that tells.
                name = next(filter(sense_of, map(str, label)), name)
            labels = map(str, names) if is_pair and names is not None else [name] * len(column)
            if self._may_change(name, column) or is_pair:
                copy.isetitem(at, self._column(column, labels).array)
        return copy.rename(index=self._label, columns=self._label)

    def text(self, text: str) -> str:
        safe, held = self._previews.get(text, (text, {}))
        self.redactor.found.update(held)
        return self.redactor.text(safe)

    def _may_change(self, label: str, column: "pd.Series[Any]") -> bool:
        """Of numbers and times, only a password's name makes secrets."""
        return column.dtype.kind in "OSU" or (column.dtype.kind in "iu" and self._cell(label, 1) != 1)

    def _column(self, column: "pd.Series[Any]", labels: Iterable[str]) -> "pd.Series[Any]":
        before = column.tolist()
        after = list(self._cells(labels, before))
        if all(new is old for new, old in zip(after, before, strict=True)):
            return column
        if isinstance(column.dtype, pd.CategoricalDtype):
            return pd.Series(after, dtype="category")
        return pd.Series(after, dtype=column.dtype if isinstance(column.dtype, pd.StringDtype) else object)

    def _cells(self, labels: Iterable[str], values: list[Any]) -> Iterator[Any]:
        done: dict[tuple[str, str], str] = {}
        for label, value in zip(labels, values, strict=True):
            if isinstance(value, str):
                if (label, value) not in done:
                    done[label, value] = self._cell(label, value)
                yield value if done[label, value] == value else done[label, value]
            else:
                yield self._cell(label, value)

    def _cell(self, label: str, value: Any) -> Any:
        if label == "author" and isinstance(value, str) and shared_author(value, self.redactor) is None:
            return None
        plain = value.decode(errors="replace") if isinstance(value, bytes) else value
        plain = str(plain) if isinstance(plain, PurePath) else plain
        plain = plain._asdict() if isinstance(plain, tuple) and hasattr(plain, "_asdict") else plain
        plain = list(plain) if isinstance(plain, set | tuple | np.ndarray) else plain
        if not isinstance(plain, str | int | list | dict):
            return value
        safe = self.redactor.field(label, self.text(plain) if isinstance(plain, str) else plain)
        return value if safe == plain else safe

    def _label(self, label: Any) -> Any:
        return self.text(label) if isinstance(label, str) else label
