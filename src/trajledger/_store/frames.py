"""Builds DataFrames with declared columns."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from operator import attrgetter
from typing import Any, Final

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple
from numpy.typing import NDArray

from .._model.collector import collector_paused
from .._model.columns import COUNT, FLAG, KEYS, MILLISECONDS, TEXT, TIME
from .._model.late import pd

# It shares the records' strings. Arrow, the default where it is installed, would copy them all.
STRING: Final = "string[python]"
# So few that they stay in the processor's cache from one column to the next.
_CACHED_ROWS = 512
_TIMINGS = np.array(["recorded", "estimated", None], dtype=object)


@collector_paused()
def frame_of(columns: Mapping[str, str], rows: Sequence[Any], **given: Collection[Any]) -> pd.DataFrame:
    """Each column is the attribute of that name on `rows`, unless it is given or can be derived."""
    values = {name: _array(given[name], columns[name]) for name in columns if name in given}
    read = [name for name in columns if name not in given and name not in ("duration_ms", "timing")]
    values |= {name: np.empty(len(rows), dtype=_held_as(columns[name])) for name in read}
    for at in range(0, len(rows), _CACHED_ROWS):
        fields = _fields_of(some := rows[at : at + _CACHED_ROWS])
        for name in read:
            column, cells = values[name], fields.get(name) or map(attrgetter(name), some)
            column[at : at + len(some)] = np.fromiter(cells, column.dtype, len(some))
    if "duration_ms" in columns and "duration_ms" not in given:
        values["duration_ms"] = values["end"] - values["start"]
        untimed = np.flatnonzero(np.isnan(values["start"])).tolist()
        values["duration_ms"][untimed] = (
            [getattr(rows[at], "took_ms", None) for at in untimed] if rows else np.nan
        )
    if "timing" in columns:
        is_estimated = np.fromiter(map(attrgetter("estimated"), rows), np.intp, len(rows))
        values["timing"] = _TIMINGS[np.where(np.isnan(values["start"]), 2, is_estimated)]
    # Times are floats, and their differences have noise below a microsecond.
    values |= {name: values[name].round(3) for name in columns if name.endswith("_ms")}
    return pd.DataFrame({name: typed(values.pop(name), dtype) for name, dtype in columns.items()}, copy=False)


def values_of(frame: pd.DataFrame) -> dict[str, list[Any]]:
    """Each column as `frame_of` takes it."""
    return {str(name): _plain(column) for name, column in frame.items()}


def _plain(column: pd.Series[Any]) -> list[Any]:
    if column.dtype == TIME:
        column = (column - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(milliseconds=1)
    values: list[Any] = column.to_numpy(object, na_value=None).tolist()  # type: ignore[call-overload]
    return values


def _fields_of(rows: Sequence[Any]) -> dict[str, tuple[Any, ...]]:
    """As columns, which takes half the work of asking each row for each."""
    names = rows[0].__struct_fields__ if isinstance(rows[0], Struct) else ()
    return dict(zip(names, zip(*map(astuple, rows), strict=True), strict=True)) if names else {}


def _array(column: Collection[Any], dtype: str) -> NDArray[Any]:
    return np.fromiter(column, _held_as(dtype), len(column))


def _held_as(dtype: str) -> type:
    return np.float64 if dtype in (COUNT, FLAG, MILLISECONDS, TIME) else object


def typed(values: Any, dtype: str) -> Any:
    if dtype == TEXT:
        # pandas is slow on each missing value.
        if len(values) > _CACHED_ROWS and values[0] is None and pd.isna(values).all():
            return typed([None], TEXT).repeat(len(values))
        return pd.array(values, dtype=pd.StringDtype("python"), copy=False)
    if dtype == KEYS:
        return pd.Series(values, dtype=object)
    if dtype == TIME:
        return pd.DatetimeIndex(np.round(values * 1000).astype("datetime64[us]"), tz="UTC").array
    if dtype == FLAG:
        return pd.arrays.BooleanArray(values > 0, np.isnan(values))
    if dtype == COUNT:
        missing = np.isnan(values)
        return pd.arrays.IntegerArray(np.where(missing, 0, values).astype(np.int64), missing)
    return pd.arrays.FloatingArray(values, np.isnan(values))
