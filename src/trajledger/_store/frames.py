"""Builds DataFrames with declared columns."""

from collections.abc import Collection, Mapping, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from .._model.columns import COUNT, KEYS, MILLISECONDS, TIME


def frame_of(columns: Mapping[str, str], rows: Sequence[Any], **given: Collection[Any]) -> pd.DataFrame:
    """Each column is the attribute of that name on `rows`, unless it is given. Durations are derived."""
    values: dict[str, Any] = {}
    for name in columns:
        if name == "duration_ms" and name not in given:
            values[name] = values["end"] - values["start"]
        else:
            column = given[name] if name in given else list(map(attrgetter(name), rows))
            if columns[name] in (COUNT, MILLISECONDS, TIME):
                values[name] = np.array(column, dtype=np.float64)
            else:
                values[name] = np.fromiter(column, dtype=object, count=len(column))
    return pd.DataFrame({name: _typed(values[name], dtype) for name, dtype in columns.items()})


def _typed(values: Any, dtype: str) -> Any:
    if dtype == TIME:
        return pd.Series(np.round(values * 1000).astype("datetime64[us]")).dt.tz_localize("UTC")
    return pd.Series(values, dtype=object) if dtype == KEYS else pd.array(values, dtype=dtype)
