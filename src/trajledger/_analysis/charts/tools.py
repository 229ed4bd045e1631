"""Each tool's time, calls and failures. Without times, the bars are the calls."""

import altair as alt
import pandas as pd

from ..._store.tables import Tables
from ..words import counted, duration
from . import look
from .look import tip

_TITLE = "Tools"
_MOST_NAMED, _ROW_HEIGHT = 15, 22
# Room for the words after the longest bar.
_ROOM = 1.42


def tools_chart(tables: Tables, mask: look.Mask) -> alt.LayerChart:
    # A sub-tool's time is inside its parent's.
    calls = tables.tools[tables.tools["kind"] != "subtool"]
    if calls.empty:
        return look.nothing(_TITLE, "The log records no tool calls.")
    taken = calls["duration_ms"].astype("float64")
    calls = calls.assign(duration_ms=taken.where(taken >= 0), name=calls["name"].fillna(""), calls=1)
    is_timed = bool(taken.gt(0).any())
    measure = "duration_ms" if is_timed else "calls"
    unfailed = "Outcome not recorded" if "tool_errors" in tables.snapshot.unknown else "Did not fail"
    data = _summed(calls, unfailed, mask)

    totals = data.groupby("tool", sort=False)[["calls", "failures", "duration_ms"]].sum(min_count=1)
    unit, size = look.time_unit(totals["duration_ms"].max()) if is_timed else ("", 1)
    amounts = data[measure].fillna(0) / size
    data["high"] = amounts.groupby(data["tool"]).cumsum()
    data["low"] = data["high"] - amounts
    words = {tool: _words(row, is_timed) for tool, row in totals.iterrows()}
    data["summary"] = data["tool"].map(words).where(~data["tool"].duplicated(keep="last"), "")

    timing = calls["timing"][calls["duration_ms"].notna()]
    what = "Estimated time" if timing.eq("estimated").all() else "Time"
    ticks = look.value_axis(
        title=f"{what} in calls ({unit})" if is_timed else "Calls", tickMinStep=0 if is_timed else 1
    )
    base = alt.Chart().encode(
        alt.X("high:Q", axis=ticks, scale=alt.Scale(domain=[0, data["high"].max() * _ROOM], nice=False)),
        alt.Y("tool:N", axis=look.name_axis(), sort=None, scale=alt.Scale(padding=0.3)),
        tooltip=[
            tip("tool", "Tool"), tip("outcome", "Outcome"), tip("calls", "Calls", ","),
            *([tip("duration_ms", "Time (ms)", ",.0f")] if is_timed else []),
            tip("key", "Slowest" if is_timed else "First"),
        ],
    )  # fmt: skip
    colours = look.fill("outcome", {unfailed: look.TOOLS, "Failed": look.DANGER}, data["outcome"])
    layers = [
        base.mark_bar().encode(colours, x2="low:Q"),
        base.mark_text(align="left", dx=6, fontSize=10, **look.WORDS).encode(text="summary:N"),
    ]
    untimed, subtools = int(calls["duration_ms"].isna().sum()), len(tables.tools) - len(calls)
    notes = [
        f"{counted(calls['name'].nunique(), 'tool')} · {_words(totals.sum(min_count=1), is_timed)}",
        look.estimate_note(timing, "call") if is_timed else "The log records no times for calls.",
        is_timed and untimed and f"No time is recorded for {counted(untimed, 'call')}.",
        subtools and f"Sub-tool calls ({subtools:,}) count as part of the calls that made them.",
    ]
    return look.chart(data, layers, _TITLE, notes, len(totals) * _ROW_HEIGHT)


def _summed(calls: pd.DataFrame, unfailed: str, mask: look.Mask) -> pd.DataFrame:
    """A row for each tool and outcome, largest tool first. The smallest tools share a row."""
    sizes = calls.groupby("name")[["duration_ms", "calls"]].sum()
    names = sizes.sort_values(["duration_ms", "calls"], ascending=False, kind="stable").index
    named = len(names) if len(names) <= _MOST_NAMED + 1 else _MOST_NAMED
    labels = [*look.labels(names[:named], mask), counted(len(names) - named, "other tool")]
    calls = calls.assign(
        rank=names.get_indexer(pd.Index(calls["name"])).clip(max=named),
        failed=calls["status"].eq("error").astype(bool),
    )
    groups = calls.sort_values("duration_ms", ascending=False, kind="stable").groupby(["rank", "failed"])
    rows = groups.agg(key=("key", "first"), calls=("calls", "sum"))
    rows = rows.assign(duration_ms=groups["duration_ms"].sum(min_count=1)).reset_index()
    return rows.assign(
        tool=[labels[rank] for rank in rows["rank"]],
        outcome=rows["failed"].map({True: "Failed", False: unfailed}),
        failures=rows["calls"] * rows["failed"],
    ).drop(columns=["rank", "failed"])


def _words(sums: "pd.Series[float]", is_timed: bool) -> str:
    words = [duration(sums["duration_ms"])] if is_timed and pd.notna(sums["duration_ms"]) else []
    words.append(counted(int(sums["calls"]), "call"))
    return " · ".join([*words, f"{int(sums['failures']):,} failed"] if sums["failures"] else words)
