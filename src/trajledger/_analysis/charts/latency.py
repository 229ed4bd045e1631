"""How long each request took. A bar for several requests is the slowest."""

import altair as alt
import pandas as pd

from ..._store.tables import Tables
from ..words import duration
from . import look
from .bars import along, bars, peaks, run_length, runs_of, stacked, upwards
from .look import tip

_TITLE = "Request latency"
_COLOURS = {
    "Until the first token": look.MODEL_WAIT, "After the first token": look.MODEL,
    "Whole request": look.MODEL, "Failed": look.DANGER,
}  # fmt: skip


def latency_chart(tables: Tables, mask: look.Mask) -> alt.LayerChart:
    requests = tables.requests
    taken = requests["duration_ms"].astype("float64")
    taken = taken.where(taken >= 0)
    if not taken.gt(0).any():
        return look.nothing(_TITLE, f"The log records no {'request times' if len(requests) else 'requests'}.")
    length = run_length(len(requests))
    top = peaks(requests.assign(duration_ms=taken).join(runs_of(requests["number"], length)), "duration_ms")
    whole, failed = top["duration_ms"], top["status"].eq("error").astype(bool)
    wait = top["ttft_ms"].astype("float64").clip(upper=whole).mask(failed)
    parts = (wait, whole - wait, whole.where(wait.isna() & ~failed), whole.where(failed))
    shown = top[["key", "number", "agent", "model", "attempts", "timing", "first", "last"]].assign(
        label=top["agent"].map(look.agent_labels(tables.snapshot, mask)),
        model=look.masked(top["model"], mask),
        took=whole.map(duration),
    )
    data = stacked(shown, pd.DataFrame(dict(zip(_COLOURS, parts, strict=True))), "duration_ms")
    unit, size = look.time_unit(taken.max())
    data[["low", "high"]] /= size

    tips = [
        tip("number", "Request", ","), tip("label", "Agent"), tip("model", "Model"), tip("took", "Took"),
        tip("part", "Part"), tip("duration_ms", "Its time (ms)", ",.0f"), tip("attempts", "Attempts", ","),
        tip("timing", "Timing"), tip("key", "Key"),
    ]  # fmt: skip
    timing = requests["timing"][taken.notna()]
    what = "Estimated time" if timing.eq("estimated").all() else "Time"
    colours = _COLOURS | {"Whole request": look.QUIET} if wait.notna().any() else _COLOURS
    drawn = bars(data, along("left", len(requests)), upwards(f"{what} ({unit})", ",~f"), colours, tips)
    median, high, slowest = map(duration, taken.quantile([0.5, 0.95, 1]))
    notes = [
        f"Median {median} · 95th percentile {high} · slowest {slowest}",
        length > 1 and f"Each bar is the slowest of {length:,} requests.",
        look.estimate_note(timing, "request"),
        look.left_out_note(int(taken.isna().sum()), "request", "recorded duration"),
    ]
    return look.chart(data, [drawn], _TITLE, notes)
