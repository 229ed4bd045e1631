"""The table of costs."""

import warnings

import pandas as pd

from .._model.text import preview
from .pricing import PARTS, Priced

_SHARED = ("session", "key", "number", "agent", "turn", "model", "start")
_MOST_NAMED = 5


def costs_frame(requests: pd.DataFrame, priced: Priced) -> pd.DataFrame:
    amounts = {"cost_usd": priced.cost, **dict(zip(PARTS, priced.parts.T, strict=True))}
    return requests[[name for name in _SHARED if name in requests]].assign(
        **{name: pd.array(values, dtype="Float64") for name, values in amounts.items()},
        source=pd.array(priced.source, dtype="string"),
        note=pd.array(priced.note, dtype="string"),
        output_is_lower_bound=requests["output_is_lower_bound"],
        cost_is_lower_bound=pd.array(priced.is_lower_bound, dtype="boolean"),
        cost_usd_estimate=pd.array(priced.estimate, dtype="Float64"),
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
