"""The totals of two sessions, side by side."""

import numpy as np
import pandas as pd

from ..analysis import Analysis
from ..bounds import bounds_of

COSTS = ["cost_usd", "cost_usd_estimate"]


def totals_frame(a: Analysis, b: Analysis) -> pd.DataFrame:
    frame = pd.DataFrame({"a": _measures(a), "b": _measures(b)}).rename_axis("measure")
    ratio = frame["b"] / frame["a"].where(frame["a"] != 0)
    frame = frame.assign(difference=frame["b"] - frame["a"], ratio=ratio)
    # Part of one run's cost would pass for a saving.
    if unpriced_requests(a) or unpriced_requests(b):
        frame.loc[COSTS, ["difference", "ratio"]] = np.nan
    return frame.astype("Float64")


def unpriced_requests(analysis: Analysis) -> int:
    """Those that used tokens, and have no price."""
    spending = analysis.spending
    used = spending.requests[["input_tokens", "output_tokens"]].fillna(0).gt(0).any(axis=1)
    return int((spending.lacks_cost & used.to_numpy(dtype=bool)).sum())


def _measures(analysis: Analysis) -> "pd.Series[float]":
    times = analysis.time_split_frame().set_index("part")["duration_ms"].astype("float64")
    wall = times.sum(min_count=1)
    # Work with no recorded length would pass for waiting.
    if times[["model", "tools"]].isna().any():
        times["waiting"] = np.nan
    bounds = bounds_of(analysis)
    measures = {
        **analysis.tables.totals,
        "cost_usd": analysis.spending.costs["cost_usd"].astype("float64").sum(min_count=1),
        "wall_ms": wall,
        **{f"{part}_ms": time for part, time in times.items()},
        "output_tokens_estimate": bounds["output_tokens_estimate"],
        "cost_usd_estimate": bounds["cost_usd_estimate"],
    }
    return pd.Series(measures, dtype="float64")
