"""A scan's cost in bars of time, split among its largest groups."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

Unit = Literal["minute", "hour", "day", "week", "month", "year"]

MOST_NAMED = 5
_FEWEST_BARS = 7
_NAME = re.compile(r"(?!\.)[^/]*[^\W\d_]")
# Each with its name in pandas, and the most days that it serves.
_UNITS: dict[Unit, tuple[str, float]] = {
    "minute": ("min", 0.1), "hour": ("h", 4), "day": ("D", 180), "week": ("W", 1000), "month": ("M", 5000),
    "year": ("Y", np.inf),
}  # fmt: skip


class OverTime(NamedTuple):
    unit: Unit
    # On the zone's own clock. There is one more than there are bars.
    edges: pd.DatetimeIndex
    # The largest first. The series after these is all the rest.
    names: list[str]
    # What each session spent in each `bar` and `series`.
    cells: pd.DataFrame


def over_time(spent: pd.DataFrame, by: str | None, tz: str) -> OverTime | None:
    """`spent` has a row for each request. None if none has both a time and a cost."""
    spent = spent[spent["time"].notna()]
    if spent["cost_usd"].isna().all():
        return None
    local = spent["time"].dt.tz_convert(tz).dt.tz_localize(None)
    first, last = local.min(), local.max()
    days = (last.value - first.value) / 86_400e9
    unit = next(unit for unit, (_, most) in _UNITS.items() if days <= most)
    start, end = first.to_period(_UNITS[unit][0]), last.to_period(_UNITS[unit][0])
    edges = pd.period_range(min(start, end - (_FEWEST_BARS - 1)), end + 1).to_timestamp()
    names, series = list[str](), np.zeros(len(spent), np.int64)
    if by:
        sums = spent["cost_usd"].groupby(spent[by]).sum().sort_values(ascending=False, kind="stable")
        names = sums.index[sums > 0][:MOST_NAMED].tolist()
        series = pd.Index(names, dtype=spent[by].dtype).get_indexer(pd.Index(spent[by])) % (len(names) + 1)
    placed = spent.assign(bar=edges.searchsorted(local, "right") - 1, series=series)
    return OverTime(unit, edges, names, summed(placed, ["bar", "series", "session"]))


def summed(cells: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    groups = cells.groupby(by)
    sums = groups[["cost_usd", "cost_usd_estimate"]].sum()
    return sums.assign(cost_is_lower_bound=groups["cost_is_lower_bound"].any()).reset_index()


def stacks(cells: pd.DataFrame) -> pd.DataFrame:
    """One row for each part of a bar, from `low` to `high`."""
    parts = summed(cells, ["bar", "series"])
    high = parts["cost_usd"].groupby(parts["bar"]).cumsum()
    return parts.assign(low=high - parts["cost_usd"], high=high)


def short_paths(paths: Iterable[Any]) -> dict[str, str]:
    """The end of each path that is a name, and tells it from the others."""
    parts = {path: path.replace("\\", "/").rstrip("/").split("/") for path in paths if isinstance(path, str)}
    short, depth = dict[str, str](), 0
    while parts:
        depth += 1
        ends = {path: "/".join(each[-depth:]) for path, each in parts.items()}
        counts = Counter(ends.values())
        for path, end in ends.items():
            # A worktree may be called "3", in a folder called ".worktrees".
            if (is_clear := counts[end] == 1 and bool(_NAME.match(end))) or depth >= len(parts[path]):
                short[path] = end if is_clear else path
                del parts[path]
    return short
