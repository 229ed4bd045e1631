"""Builds DataFrames with declared columns."""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from .._model.columns import COUNT, MILLISECONDS, TIME


def frame_of(columns: Mapping[str, str], rows: Sequence[Any], **given: Sequence[Any]) -> pd.DataFrame:
    """Each column is the attribute of that name on `rows`, unless it is given. Durations are derived."""
    values: dict[str, Any] = {}
    for name in columns:
        if name == "duration_ms":
            values[name] = values["end"] - values["start"]
        else:
            column = given[name] if name in given else list(map(attrgetter(name), rows))
            numeric = columns[name] in (COUNT, MILLISECONDS, TIME)
            values[name] = np.array(column, dtype=np.float64 if numeric else object)
    return pd.DataFrame({name: _typed(values[name], dtype) for name, dtype in columns.items()})


def _typed(values: Any, dtype: str) -> Any:
    if dtype == TIME:
        return pd.Series(np.round(values * 1000).astype("datetime64[us]")).dt.tz_localize("UTC")
    return pd.array(values, dtype=dtype)
