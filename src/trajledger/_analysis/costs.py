"""The table of costs."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import numpy as np

from .._model import columns
from .._model.entities import Request
from .._model.late import pd
from .._model.text import preview
from .._store.frames import typed
from .pricing import PARTS, Priced

_SHARED = ("session", "key", "number", "agent", "turn", "model", "start")
_MOST_NAMED = 5


def named_columns(requests: Sequence[Request]) -> dict[str, Any]:
    """What `costs_frame` takes from the table of requests, which has several times as many columns."""
    dtypes, values = columns.REQUESTS, {"number": np.arange(1.0, len(requests) + 1)}
    for name in ("key", "agent", "turn", "model", "start", "output_is_lower_bound"):
        dtype = object if dtypes[name] == columns.TEXT else np.float64
        values[name] = np.fromiter(map(attrgetter(name), requests), dtype, len(requests))
    return {name: typed(column, dtypes[name]) for name, column in values.items()}


def costs_frame(requests: pd.DataFrame | dict[str, Any], priced: Priced) -> pd.DataFrame:
    amounts = {"cost_usd": priced.cost, **dict(zip(PARTS, priced.parts.T, strict=True))}
    return pd.DataFrame(
        {
            **{name: requests[name] for name in _SHARED if name in requests},
            **{name: typed(values.copy(), "Float64") for name, values in amounts.items()},
            "source": pd.array(priced.source, dtype="string"),
            "note": pd.array(priced.note, dtype="string"),
            "output_is_lower_bound": requests["output_is_lower_bound"],
            "cost_is_lower_bound": typed(priced.is_lower_bound, columns.FLAG),
            "cost_usd_estimate": typed(priced.estimate.copy(), "Float64"),
        },
        copy=False,
    )


def warn_of_unpriced(models: tuple[str, ...], stacklevel: int) -> None:
    """A plain sum skips nulls, and would pass for the whole cost."""
    if models:
        named = ", ".join(repr(preview(model)) for model in models[:_MOST_NAMED])
        more = f" and {len(models) - _MOST_NAMED} more" if len(models) > _MOST_NAMED else ""
        warnings.warn(
            f"No price is known for {named}{more}, so those costs are null. "
            "Pass prices={model: {'input': …, 'output': …}}, in dollars per million tokens.",
            stacklevel=stacklevel + 1,
        )
