"""Stacked bars along the requests. Where there are too many, one bar stands for a run of them."""

import math
from collections.abc import Mapping
from typing import Any

import altair as alt
import pandas as pd

from .look import WIDTH, axis, fill, value_axis

_FEWEST_SLOTS = 20


def run_length(requests: int, most_bars: int = WIDTH) -> int:
    """How many requests share a bar: 1, 2, 5, 10, 20 and so on."""
    least = max(1, requests / most_bars)
    power: int = 10 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)


def runs_of(places: "pd.Series[Any]", length: int) -> pd.DataFrame:
    """The `first` and the `last` place of each place's run. Places are all those from 1 on."""
    first = (places.astype("int64") - 1) // length * length + 1
    return pd.DataFrame({"first": first, "last": (first + length - 1).clip(upper=len(places))})


def peaks(rows: pd.DataFrame, column: str) -> pd.DataFrame:
    """The highest row of each run that has a value."""
    known = rows[rows[column].notna()]
    return known.loc[known.groupby("first")[column].idxmax()]


def stacked(rows: pd.DataFrame, parts: pd.DataFrame, amount: str) -> pd.DataFrame:
    """A row for each part of each of `rows`, with its `amount` from `low` to `high`.

    A row whose parts are all 0 keeps one, so that its key is not lost.
    """
    values = parts.astype("float64")
    is_kept, high = values > 0, values.fillna(0).cumsum(axis=1)
    is_kept |= values.notna() & (values.notna().cumsum(axis=1) == 1) & (high.iloc[:, -1:].to_numpy() == 0)
    pieces = [
        rows.assign(part=name, **{amount: values[name]}, low=high[name] - values[name], high=high[name])[
            is_kept[name]
        ]
        for name in map(str, values)
    ]
    joined: pd.DataFrame = pd.concat(pieces)
    return joined.sort_index(kind="stable")


def along(field: str, requests: int, title: str = "Request") -> alt.X:
    slots = max(requests, _FEWEST_SLOTS)
    ticks = (
        {"tickCount": 10, "tickMinStep": 1}
        if requests > _FEWEST_SLOTS
        else {"values": [*range(requests + 1)]}
    )
    return alt.X(
        f"{field}:Q",
        scale=alt.Scale(domain=[0.5, slots + 0.5], nice=False, zero=False, round=True),
        axis=axis(title=title, grid=False, format=",d", **ticks),
    )


def upwards(title: str, number_format: str) -> alt.Y:
    # An axis's own `format` would write "0k".
    labels = f"datum.value ? format(datum.value, '{number_format}') : '0'"
    return alt.Y("high:Q", axis=value_axis(title=title, labelExpr=labels, minExtent=40))


def bars(data: pd.DataFrame, x: alt.X, y: alt.Y, colours: Mapping[str, str], tips: list[Any]) -> alt.Chart:
    """`x` is along `left`."""
    gap = 1 if data["last"].max() <= WIDTH // 6 else 0
    # A short run is still a pixel wide, or it could hide a peak.
    right = f"max(datum.last + 0.5, datum.first - 0.5 + {data['last'].max() / WIDTH:.3f})"
    drawn: alt.Chart = (
        alt.Chart()
        .transform_calculate(left="datum.first - 0.5", right=right)
        .mark_rect(x2Offset=-gap)
        .encode(x, y, fill("part", colours, data["part"]), x2="right:Q", y2="low:Q", tooltip=tips)
    )
    return drawn
