"""Runs a user's function on each session of a scan."""

import pickle
import traceback
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle
import pandas as pd

from .._errors import OptionError, TrajledgerError
from .._session import Session
from .._store.frames import STRING
from .._store.store import Store
from .merge import Member
from .visits import Visits

Function = Callable[[Session], "pd.DataFrame | pd.Series[Any] | Mapping[str, Any] | None"]


class _Raised(NamedTuple):
    traceback: str


class _Sendable:
    """Plain pickling cannot send a lambda, or anything else that a notebook's cell defines."""

    def __init__(self, function: Function) -> None:
        self.function = function

    def __reduce__(self) -> tuple[Any, ...]:
        return _received, (cloudpickle.dumps(self.function),)


def _received(function: bytes) -> _Sendable:
    return _Sendable(pickle.loads(function))


def mapped(visits: Visits, function: Function, annotations: Path) -> pd.DataFrame:
    if not callable(function):
        raise OptionError(
            f"Pass a function that takes a session and gives a DataFrame, not {function!r:.80}."
        )
    try:
        cloudpickle.dumps(function)
    except (TypeError, pickle.PicklingError):
        # It holds something of this process, such as a connection or a widget.
        visits = replace(visits, executor=None, is_local=True)
    tables = {}
    for name, outcome in visits.each(partial(_apply, _Sendable(function), annotations), "Mapping"):
        if isinstance(outcome, _Raised):
            raise TrajledgerError(f"The function failed on session {name!r:.80}:\n{outcome.traceback}")
        tables[name] = outcome
    parts = [
        pd.concat(
            [pd.Series(name, table.index, STRING, "session"), table.drop(columns="session", errors="ignore")],
            axis=1,
        )
        for name, table in visits.in_order(tables.items(), "rows").items()
        if table is not None
    ]
    filled = [part for part in parts if len(part)] or parts[:1]
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame({"session": pd.array([], STRING)})


def _apply(sent: _Sendable, annotations: Path, member: Member, store: Store) -> pd.DataFrame | _Raised | None:
    store.whole()
    try:
        return _table(sent.function(Session(store, member.open, annotations)))
    except Exception as error:
        return _Raised("".join(traceback.format_exception(type(error), error, error.__traceback__.tb_next)))  # type: ignore[union-attr]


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
