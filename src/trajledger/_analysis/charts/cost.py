"""Cost per request, by its parts. A bar for several requests is their sum."""

from collections.abc import Iterable

import altair as alt
import pandas as pd

from ..analysis import Analysis
from ..pricing import PARTS
from ..words import bounded_dollars, counted, dollars
from . import look
from .bars import along, bars, peaks, run_length, runs_of, stacked, upwards
from .look import tip

_NAMES = dict(zip(PARTS, ("Fresh input", "Cache read", "Cache write", "Output", "Web search"), strict=True))
_UNCOUNTED = "Estimated further output"
_COLOURS = {
    "Cache read": look.CACHED, "Cache write": look.TOOLS, "Fresh input": look.INPUT, "Output": look.MODEL,
    "Web search": look.TOOLS_PALE, "Not split": look.QUIET,
}  # fmt: skip
_ADVICE = "Pass prices={model: {'input': …, 'output': …}}, in dollars per million tokens."


def cost_chart(analysis: Analysis) -> alt.LayerChart:
    costs, requests = analysis.costs.iloc[: len(analysis.tables.request_rows)], analysis.tables.requests
    is_unknown = costs["cost_usd"].isna()
    lacks_usage = is_unknown & requests["input_tokens"].isna() & requests["output_tokens"].isna()
    unpriced = int((is_unknown & ~lacks_usage).sum())
    total_usd = analysis.spending.costs["cost_usd"].sum() if analysis.rests else None
    summed = total_usd and f"The whole run cost {dollars(total_usd)}, by sums that the log does not split."
    if is_unknown.all():
        if analysis.rests:
            return look.nothing("Cost", summed or "The log has usage only as a sum over the run.")
        if unpriced:
            return look.nothing("Cost", "No price is known for this session's models.", _ADVICE)
        return look.nothing("Cost", f"The log records no {'usage' if len(costs) else 'requests'}.")

    length = run_length(len(costs), look.WIDTH // 3)
    rows = costs.join(runs_of(costs["number"], length))[~is_unknown].rename(columns=_NAMES)
    sums = _parts(rows).groupby(rows["first"]).sum(min_count=1)
    top = peaks(rows, "cost_usd")[["key", "first", "last"]]
    sums = sums.set_axis(top.index)
    data = stacked(top.assign(total_usd=sums.sum(axis=1)), sums, "cost_usd")
    if rows["cost_is_lower_bound"].any():
        data = _with_bounds(data, rows)

    total, estimate = float(rows["cost_usd"].sum()), float(rows["cost_usd_estimate"].sum())
    is_bound = is_unknown.any() or rows["note"].notna().any()
    amount = bounded_dollars(total, estimate if is_bound else None).capitalize()
    headline = f"{amount}{',' * ('about' in amount)} for {counted(len(costs), 'request')}"
    notes = [
        " · ".join([headline, *_shares(sums, total, estimate)]),
        look.left_out_note(int(lacks_usage.sum()), "request", "recorded usage"),
        look.left_out_note(unpriced, "request", "known price"),
        summed,
        unpriced and _ADVICE,
    ]
    title = "Cost" if rows["source"].eq("recorded").all() else "Estimated cost"
    return look.chart(data, _layers(data, len(costs), length, has_estimate=estimate > total), title, notes)


def _parts(rows: pd.DataFrame) -> pd.DataFrame:
    parts = rows[list(_NAMES.values())].astype("float64")
    # A recorded cost has no parts where the model has no listed price.
    rest = rows["cost_usd"].astype("float64") - parts.sum(axis=1)
    parts["Not split"] = rest.where(parts.isna().any(axis=1) & ~rest.lt(rows["cost_usd"] * 1e-9).astype(bool))
    return parts[list(_COLOURS)]


def _layers(data: pd.DataFrame, requests: int, length: int, *, has_estimate: bool) -> list[alt.Chart]:
    """Each bar stands for `length` requests."""
    whole, part = tip("total_usd", "Cost", "$,.3~r"), tip("cost_usd", "Its cost", "$,.3~r")
    if "total" in data:
        whole, part = tip("total", "Cost"), tip("amount", "Its cost")
    per, where, key = "request", [tip("first", "Request", ",")], tip("key", "Key")
    if length > 1:
        per, key = f"{length:,} requests", tip("key", "Costliest")
        where = [tip("first", "From request", ","), tip("last", "To request", ",")]
    tips = [*where, whole, tip("part", "Part"), part, key]
    y = upwards(f"Cost per {per} (USD)", "$,.2f" if data["high"].max() >= 0.05 else "$.8~f")
    named = pd.concat([data, data[:1].assign(part=_UNCOUNTED)]) if has_estimate else data
    counted_bars = bars(named, along("left", requests), y, {**_COLOURS, _UNCOUNTED: look.MODEL_WAIT}, tips)
    if not has_estimate:
        return [counted_bars]
    # A layer of its own, so that the data's rows still add up to the cost.
    tops = counted_bars.transform_filter("datum.uncounted_usd > 0").transform_calculate(
        low="datum.high",
        high="datum.high + datum.uncounted_usd",
        part=repr(_UNCOUNTED),
        amount="'about ' + format(datum.uncounted_usd, '$,.2~r')",
    )
    return [counted_bars, tops]


def _shares(sums: pd.DataFrame, total: float, estimate: float) -> list[str]:
    """Of the estimate, or output would seem to cost nothing."""
    by_part = sums.sum().add(pd.Series({"Output": estimate - total}), fill_value=0)
    return [
        f"{str(name).lower()} {'≈ ' * (estimate > total)}{part / estimate:.0%}"
        for name, part in by_part.sort_values(ascending=False).items()
        if part > estimate / 200
    ]


def _with_bounds(data: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Adds the tooltips' words, and to the top part of each bar what the estimate puts on it."""
    terms = pd.DataFrame(
        {
            "more": rows["cost_usd_estimate"] - rows["cost_usd"],
            "cost": rows["cost_is_lower_bound"],
            "output": rows["cost_is_lower_bound"] & rows["output_is_lower_bound"],
        }
    )
    runs = terms.astype("float64").groupby(rows["first"]).sum().loc[data["first"]]
    more, is_output = runs["more"].to_numpy(), (runs["output"].to_numpy() > 0) & data["part"].eq("Output")

    def words(amounts: "pd.Series[float]", flags: Iterable[float]) -> list[str]:
        each = zip(amounts, more, flags, strict=True)
        return [bounded_dollars(usd, usd + extra if is_bound else None) for usd, extra, is_bound in each]

    return data.assign(
        total=words(data["total_usd"], runs["cost"]),
        amount=words(data["cost_usd"], is_output),
        uncounted_usd=more * ~data["first"].duplicated(keep="last").to_numpy(),
    )
