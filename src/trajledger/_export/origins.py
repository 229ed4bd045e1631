"""Which sessions a DataFrame is from, so that it loses their secrets and its rows lead back to them."""

import uuid
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache

import pandas as pd

from .._errors import TrajledgerError
from .._readers.base import Log
from .._store.snapshot import Snapshot
from .._store.store import Store
from .redaction import Redact
from .secret_search import Searched, searched

_ORIGIN = "trajledger"
_COPIES_ON_WRITE = not pd.__version__.startswith("2.")

# Names of one session, each as where it is and its id there. Two sessions that share one are the same.
Places = frozenset[tuple[str, str]]


class Origin(str):
    """Rides in a table's `attrs`, so that `redact` finds the sessions behind it. Stored, it is plain text."""

    search: Callable[[pd.DataFrame, Redact], list[Searched]]
    # Of a row's session, by its value in a `session` column. Empty where that does not tell.
    places: Callable[[str | None], Places]
    # Of one session.
    snapshot: Callable[[], Snapshot] | None = None
    # Of a comparison, which has no `search` of its own.
    parts: tuple["Origin", ...] = ()

    def __init__(self, name: str) -> None:
        self.places = lambda _: frozenset()
        _IN_USE[name] = self

    def __deepcopy__(self, memo: object) -> "Origin":
        return self

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)

    def copy_of(self, table: pd.DataFrame) -> pd.DataFrame:
        copy = without_origin(table)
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
    return origin


def origin_of(table: pd.DataFrame) -> Origin | None:
    return origin if isinstance(origin := table.attrs.get(_ORIGIN), Origin) else None


def without_origin(table: pd.DataFrame) -> pd.DataFrame:
    """A copy."""
    copy = table.copy(deep=not _COPIES_ON_WRITE)
    copy.attrs.pop(_ORIGIN, None)
    return copy


def origins_in_use() -> list[Origin]:
    """Of sessions and scans."""
    return [each for each in _IN_USE.values() if not each.parts]


def searches_behind(tables: Sequence[pd.DataFrame], redact: Redact) -> Iterator[Searched]:
    """One search of each session that the tables may be from."""
    own: dict[Origin, list[pd.DataFrame]] = {}
    # pandas drops `attrs` in a merge, a grouping and more. Such rows may come from any session in use.
    stray: list[pd.DataFrame] = []
    for table in tables:
        if origin := origin_of(table):
            for each in origin.parts or [origin]:
                own.setdefault(each, []).append(table)
        else:
            stray.append(table)
    for origin, named in own.items():
        yield from origin.search(_sessions_in(named + stray), redact)
    for origin in origins_in_use():
        if stray and origin not in own:
            # A log that is gone may have nothing to do with these tables.
            with suppress(TrajledgerError):
                yield from origin.search(_sessions_in(stray), redact)


def _sessions_in(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """A table without the column may be of any session."""
    columns = [table.get("session") for table in tables]
    named = [each.astype(str) for each in columns if isinstance(each, pd.Series)]
    return pd.concat(named).to_frame() if len(named) == len(tables) else pd.DataFrame()
