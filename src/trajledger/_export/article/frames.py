"""Redacts any DataFrame, whatever its cells hold."""

from datetime import date, time, timedelta
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd

from ..table_redactor import TableRedactor

_PLAIN = (str, bytes, Number, np.bool_, date, time, timedelta, list, tuple, set, dict, np.ndarray)


def masked_frame(table: pd.DataFrame, masks: TableRedactor) -> pd.DataFrame:
    """Without its index. Other objects become their text, and so does a number that is a secret."""
    plain = table.reset_index(drop=True)
    for at, (_, column) in enumerate(plain.items()):
        if column.dtype.kind == "O" and not isinstance(column.dtype, pd.StringDtype):
            plain.isetitem(at, pd.Series(map(_plain, column.tolist()), dtype=object).to_numpy())
        elif column.dtype.kind in "iu" and _has_secret(column, masks):
            plain.isetitem(at, column.astype(object).to_numpy())
    return masks.table(plain)


def is_missing(value: Any) -> bool:
    return pd.api.types.is_scalar(value) and bool(pd.isna(value))


def _plain(value: Any) -> Any:
    if isinstance(value, str):
        # pandas takes no half of a surrogate pair.
        return value.encode(errors="replace").decode()
    return value if isinstance(value, _PLAIN) or is_missing(value) else str(value)


def _has_secret(numbers: "pd.Series[Any]", masks: TableRedactor) -> bool:
    text = "\n".join(map(str, numbers.dropna().unique()))
    return masks.redactor.unshown(text) != text
