"""Cost per request, by its parts. A bar for several requests is their sum."""

import altair as alt

from ..analysis import Analysis
from ..pricing import PARTS
from ..words import counted, dollars
from . import look
from .bars import along, bars, peaks, run_length, runs_of, stacked, upwards
from .look import tip

_NAMES = dict(zip(PARTS, ("Fresh input", "Cache read", "Cache write", "Output", "Web search"), strict=True))
_COLOURS = {
    "Cache read": look.CACHED, "Cache write": look.TOOLS, "Fresh input": look.INPUT, "Output": look.MODEL,
    "Web search": look.MODEL_WAIT, "Not split": look.QUIET,
}  # fmt: skip
_ADVICE = "Pass prices={model: {'input': …, 'output': …}}, in dollars per million tokens."


def cost_chart(analysis: Analysis) -> alt.LayerChart:
    costs, requests = analysis.costs_frame(), analysis.tables.requests
    is_unknown = costs["cost_usd"].isna()
    lacks_usage = is_unknown & requests["input_tokens"].isna() & requests["output_tokens"].isna()
    unpriced = int((is_unknown & ~lacks_usage).sum())
    if is_unknown.all():
        if unpriced:
            return look.nothing("Cost", "No price is known for this session's models.", _ADVICE)
        return look.nothing("Cost", f"The log records no {'usage' if len(costs) else 'requests'}.")

    length = run_length(len(costs), look.WIDTH // 3)
    rows = costs.join(runs_of(costs["number"], length))[~is_unknown].rename(columns=_NAMES)
    parts = rows[list(_NAMES.values())].astype("float64")
    # A recorded cost has no parts where the model has no listed price.
    rest = rows["cost_usd"].astype("float64") - parts.sum(axis=1)
    parts["Not split"] = rest.where(parts.isna().any(axis=1) & ~rest.lt(rows["cost_usd"] * 1e-9).astype(bool))
    sums = parts[list(_COLOURS)].groupby(rows["first"]).sum(min_count=1)
    top = peaks(rows, "cost_usd")[["key", "first", "last"]]
    sums = sums.set_axis(top.index)
    data = stacked(top.assign(total_usd=sums.sum(axis=1)), sums, "cost_usd")

    per = "request" if length == 1 else f"{length:,} requests"
    where = [tip("first", "From request", ","), tip("last", "To request", ",")]
    tips = [
        *(where if length > 1 else [tip("first", "Request", ",")]),
        tip("total_usd", "Cost", "$,.3~r"), tip("part", "Part"), tip("cost_usd", "Its cost", "$,.3~r"),
        tip("key", "Costliest" if length > 1 else "Key"),
    ]  # fmt: skip
    y = upwards(f"Cost per {per} (USD)", "$,.2f" if data["high"].max() >= 0.05 else "$.8~f")
    drawn = bars(data, along("left", len(costs)), y, _COLOURS, tips)
    total, by_part = float(rows["cost_usd"].sum()), sums.sum().sort_values(ascending=False)
    shares = [
        f"{str(name).lower()} {part / total:.0%}" for name, part in by_part.items() if part > total / 200
    ]
    is_bound = is_unknown.any() or rows["note"].notna().any()
    headline = f"{'At least ' * bool(is_bound)}{dollars(total)} for {counted(len(costs), 'request')}"
    notes = [
        " · ".join([headline, *shares]),
        look.left_out_note(int(lacks_usage.sum()), "request", "recorded usage"),
        look.left_out_note(unpriced, "request", "known price"),
        unpriced and _ADVICE,
    ]
    return look.chart(
        data, [drawn], "Cost" if rows["source"].eq("recorded").all() else "Estimated cost", notes
    )
