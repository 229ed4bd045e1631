"""Cost over time, as an Altair chart."""

from typing import Any

import altair as alt
import pandas as pd

from .._analysis.charts import look
from .._analysis.charts.bars import upwards
from .._analysis.charts.look import tip
from .._analysis.words import bounded_dollars, counted
from .._export.redaction import Redactor
from .over_time import over_time, short_paths, stacks

# The browser has them in js/src/sessions/chart.css.
_COLOURS = (look.INPUT, look.MODEL, look.TOOLS, "#5b87e0", "#c9749f")
_OTHER = "other"
_TIME_FORMATS = {"minute": "%Y-%m-%d %H:%M", "hour": "%Y-%m-%d %H:%M", "month": "%Y-%m", "year": "%Y"}
_ADVICE = "Pass prices={model: {'input': …, 'output': …}}, in dollars per million tokens."


def cost_chart(spent: pd.DataFrame, by: str | None, tz: str) -> alt.LayerChart:
    if (found := over_time(spent, by, tz)) is None:
        is_unpriced = spent["cost_usd"].isna().all() and spent["cost_is_lower_bound"].any()
        return look.nothing("Cost", "No request has both a time and a cost.", *[_ADVICE] * bool(is_unpriced))
    names = list(map(Redactor(True).text, found.names))
    short = short_paths(names) if by in ("cwd", "repo") else {}
    names = [*look.labels((short.get(name, name) for name in names), str), _OTHER]
    parts = stacks(found.cells)
    tops = found.cells.loc[found.cells.groupby(["bar", "series"])["cost_usd"].idxmax(), "session"]
    # A zone's clock is drawn as if it were UTC's, so that the chart is the same in every browser.
    clock, amounts = found.edges.tz_localize("UTC"), parts[["cost_usd", "cost_usd_estimate"]].to_numpy()
    data = parts.drop(columns=["bar", "series"]).assign(
        left=clock[parts["bar"]],
        right=clock[parts["bar"] + 1],
        period=clock[parts["bar"]].strftime(_TIME_FORMATS.get(found.unit, "%Y-%m-%d")),
        group=[names[at] if by else "all" for at in parts["series"]],
        amount=[
            bounded_dollars(usd, estimate if is_bound else None)
            for (usd, estimate), is_bound in zip(amounts, parts["cost_is_lower_bound"], strict=True)
        ],
        session=look.masked(tops, Redactor(True).text).array,
    )
    colours = dict(zip(names[:-1], _COLOURS, strict=False)) | {_OTHER: look.QUIET}
    drawn = data["group"][data["cost_usd"] > 0]
    domain = [clock[0].value // 10**6, clock[-1].value // 10**6]
    day = "%Y-%m" if found.unit in ("month", "year") else "%b %-d"
    reading = f"utcFormat(datum.value, +datum.value % 86400000 ? '%H:%M' : '{day}')"
    bars = time_bars(alt.Chart(), domain, title=f"Time in {tz}", labelExpr=reading, tickCount=8).encode(
        upwards(f"Cost per {found.unit} (USD)", "$,.2~f" if data["high"].max() >= 0.05 else "$.8~f"),
        fill=look.fill("group", colours, drawn) if by else alt.value(look.INPUT),
        tooltip=[
            tip("period", found.unit.capitalize()), *[tip("group", "Group")] * bool(by),
            tip("amount", "Cost"), tip("session", "Costliest session"),
        ],
    )  # fmt: skip
    total, estimate = amounts.sum(axis=0)
    amount = bounded_dollars(total, estimate if data["cost_is_lower_bound"].any() else None).capitalize()
    is_priced = spent["cost_usd"].notna()
    notes = [
        f"{amount}{',' * ('about' in amount)} for {counted(found.cells['session'].nunique(), 'session')}",
        look.left_out_note(int((~is_priced).sum()), "request", "known price or recorded usage"),
        look.left_out_note(int((is_priced & spent["time"].isna()).sum()), "request", "recorded time"),
    ]
    return look.chart(data, [bars], "Estimated cost", notes)


def time_bars(chart: alt.Chart, span: list[int] | alt.ExprRef, **axis: Any) -> alt.Chart:
    scale = alt.Scale(type="utc", domain=span)
    x = alt.X("left:T", scale=scale, axis=look.axis(grid=False, labelFlush=False, **axis))
    drawn: alt.Chart = chart.mark_rect(x2Offset=-1).encode(x, x2="right:T", y2="low:Q")
    return drawn
