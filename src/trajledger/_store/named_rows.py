"""The keys that rows of any table stand for."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from .._errors import OptionError
from .snapshot import Snapshot

# A Series, a named tuple, a dict, or a DataFrame of one row.
Row = pd.DataFrame | Mapping[str, Any] | Iterable[Any]
Rows = pd.DataFrame | Mapping[str, Any] | Iterable[str]

_NAMING = ("key", "keys", "agent", "session")


def rows_in(rows: Any) -> pd.DataFrame | None:
    """A table, or one of its rows as a table. None for anything else."""
    row = rows._asdict() if hasattr(rows, "_fields") else rows
    if isinstance(row, Mapping) or (isinstance(row, pd.Series) and row.index.isin(_NAMING).any()):
        return pd.DataFrame([dict(row)])
    return rows if isinstance(rows, pd.DataFrame) else None


def names_whole_session(rows: Any) -> bool:
    """Whether they are all annotations of a whole session."""
    table = rows_in(rows)
    return (
        table is not None
        and len(table) > 0
        and "note" in table
        and "key" in table
        and not table["key"].count()
    )


def keys_in(rows: Any, snapshot: Snapshot) -> list[str]:
    """In order, and each once. From a DataFrame, one of its rows in any form, or a collection of keys."""
    if (table := rows_in(rows)) is not None:
        rows = _named_by(table, snapshot)
    if isinstance(rows, pd.Series):
        rows = rows.explode().dropna()
    keys = [rows] if isinstance(rows, str) or not isinstance(rows, Iterable) else list(rows)
    if not all(isinstance(key, str) for key in keys):
        if all(map(pd.api.types.is_bool, keys)):
            raise OptionError("A mask does not tell its table. Pass the rows themselves: table[mask].")
        raise OptionError(
            "Pass a DataFrame with a `key` or `keys` column, one of its rows, or a list of keys."
        )
    return list(dict.fromkeys(keys))


def one_row(row: Any) -> dict[Any, Any]:
    if isinstance(row, pd.DataFrame) and len(row) == 1:
        row = row.reset_index(drop=not any(row.index.names)).iloc[0]
    row = row._asdict() if hasattr(row, "_fields") else row
    if not isinstance(row, Mapping | pd.Series):
        shown = f"{len(row):,} rows" if isinstance(row, pd.DataFrame) else f"{row!r:.80}"
        raise OptionError(f"Pass one row of a table, or a value from a `session` column, not {shown}.")
    return dict(row)


def first_visible(keys: Iterable[str], snapshot: Snapshot) -> str | None:
    found = filter(None, map(snapshot.find, keys))
    return next((each.entity.key for each in found if getattr(each.entity, "kind", None) != "event"), None)


def _named_by(frame: pd.DataFrame, snapshot: Snapshot) -> Iterable[Any]:
    if columns := [frame[name] for name in ("key", "keys") if name in frame.columns]:
        return list(pd.concat(columns).explode().dropna())
    if "key" in frame.index.names:
        return frame.index.get_level_values("key")
    if "spawned_by" in frame.columns and "agent" in frame.columns:
        agents = (snapshot.by_id[name] for name in frame["agent"] if name in snapshot.by_id)
        return [record.key for agent in agents for record in agent.records() if not record.inherited]
    raise OptionError("The table needs a `key` or `keys` column. Pass rows of one of the session's tables.")
