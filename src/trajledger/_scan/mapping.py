"""Runs a user's function on each session of a scan."""

import pickle
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle
import pandas as pd

from .._errors import OptionError, TrajledgerError
from .._session import Session
from .._store.frames import STRING
from .._store.store import Store
from .batches import Failure
from .merge import Member
from .visits import Visit, Visits, lost

Function = Callable[[Session], "pd.DataFrame | pd.Series[Any] | Mapping[str, Any] | None"]


class _Raised(NamedTuple):
    traceback: str


@dataclass(frozen=True, eq=False)
class _Parcel:
    """Plain pickling cannot send a lambda, or anything else that a notebook's cell defines.

    Some things cannot travel at all, such as a connection or a cached function. They arrive as None.
    """

    content: Any

    def __reduce__(self) -> tuple[Any, ...]:
        with suppress(Exception):
            return _received, (cloudpickle.dumps(self.content),)
        return type(None), ()


def _received(content: bytes) -> _Parcel | None:
    with suppress(Exception):
        return _Parcel(pickle.loads(content))
    return None


def mapped(visits: Visits, function: Function, annotations: Path) -> pd.DataFrame:
    if not callable(function):
        raise OptionError(
            f"Pass a function that takes a session and gives a DataFrame, not {function!r:.80}."
        )
    visit = partial(_apply, _Parcel(function), annotations)
    tables = dict(_until_unsent(visits, visit))
    if left := [name for name in visits.members if name not in tables]:
        tables.update(_until_unsent(replace(visits, executor=None, is_local=True), visit, left))
    parts = [
        pd.concat(
            [pd.Series(name, table.index, STRING, "session"), table.drop(columns="session", errors="ignore")],
            axis=1,
        )
        for name in visits.members
        if (table := tables[name]) is not None
    ]
    filled = [part for part in parts if len(part)] or parts[:1]
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame({"session": pd.array([], STRING)})


def _until_unsent(
    visits: Visits, visit: Visit[_Parcel | None], names: list[str] | None = None
) -> Iterator[tuple[str, pd.DataFrame | None]]:
    """Each session's table, up to the first for which the function or its result could not be sent."""
    with closing(visits.each(visit, "Mapping", names)) as outcomes:
        for name, outcome in outcomes:
            if outcome is None:
                return
            if isinstance(outcome, Failure):
                raise lost("rows", name, outcome)
            if isinstance(table := outcome.content, _Raised):
                raise TrajledgerError(f"The function failed on session {name!r:.80}:\n{table.traceback}")
            yield name, table


def _apply(function: _Parcel | None, annotations: Path, member: Member, store: Store) -> _Parcel | None:
    if function is None:
        return None
    store.whole()
    try:
        return _Parcel(_table(function.content(Session(store, member.open, annotations))))
    except Exception as error:
        frames = error.__traceback__ and error.__traceback__.tb_next
        return _Parcel(_Raised("".join(traceback.format_exception(type(error), error, frames))))


def _table(result: object) -> pd.DataFrame | None:
    """An index that has names, as a grouping's does, becomes columns."""
    if isinstance(result, pd.Series) and any(result.index.names):
        result = result.to_frame("value" if result.name is None else result.name)
    if result is None or isinstance(result, pd.DataFrame):
        return None if result is None else result.reset_index(drop=not any(result.index.names))
    rows = result if isinstance(result, list) else [result]
    return pd.DataFrame(
        [dict(row) if isinstance(row, pd.Series | Mapping) else {"value": row} for row in rows]
    )
