"""When each agent was prompted, called the model and ran tools."""

import altair as alt
import pandas as pd

from ..._store.tables import Tables
from ..words import counted, duration
from . import look
from .look import tip

_TITLE = "Timeline"
# In the order that they are drawn, so that the rare ones are on top.
_COLOURS = {
    "Prompt": look.INPUT, "Model": look.MODEL, "Tools": look.TOOLS, "Compaction": look.QUIET,
    "Failed": look.DANGER,
}  # fmt: skip
_ACTIVITIES = {
    "user": "Prompt", "input": "Prompt", "assistant": "Model", "thinking": "Model", "generate": "Model",
    "compaction": "Compaction", "tool": "Tools", "mcp": "Tools",
}  # fmt: skip
_TRACKS = {"Prompt": 0, "Model": 1, "Compaction": 1, "Tools": 2}
_MOST_NAMED, _MOST_SPANS = 10, 3000
_LANE_HEIGHT, _LEAST_HEIGHT = 36, 84
_SPAN = ["key", "agent", "kind", "status", "start", "end", "timing"]


def timeline_chart(tables: Tables, mask: look.Mask) -> alt.LayerChart:
    work = _work(tables)
    spans = work[work["start"].notna()]
    if spans.empty:
        return look.nothing(_TITLE, f"The log records no {'times' if len(work) else 'work'}.")
    lanes = _lanes(spans, look.agent_labels(tables.snapshot, mask))
    spans = spans.assign(lane=spans["agent"].map(lanes))
    wall = spans["end"].max() - spans["start"].min()
    data, gap = _merged(spans, wall / look.WIDTH)
    if gap:
        # Joined failures would hide the work under them.
        data["track"] = data["track"].mask(data["activity"] == "Failed", 3)
    order = {"lane": list(dict.fromkeys(lanes.values())), "activity": list(_COLOURS)}
    data = data.sort_values(
        list(order), key=lambda each: each.map(order[str(each.name)].index), kind="stable"
    )

    when = alt.Tooltip("start:T", title="Start (UTC)", timeUnit="utcyearmonthdatehoursminutesseconds")
    tips = [tip("lane", "Agent"), tip("activity", "Activity"), when]
    tips += [tip("count", "Spans", ",")] if gap else [tip("timing", "Timing")]
    tips += [tip("took", "Took"), tip("key", "Longest" if gap else "Key")]
    data["took"] = ["not recorded" if pd.isna(each) else duration(each) for each in data["duration_ms"]]
    ticks = look.axis(title="Time (UTC)", format=_clock(wall), tickCount=8, labelFlush=False)
    tracks = sorted({*_TRACKS.values(), *data["track"].tolist()})
    # Each is at least a pixel wide.
    drawn = alt.Chart().mark_rect(x2Offset=1).encode(
        alt.X("start:T", axis=ticks, scale=alt.Scale(type="utc", padding=4)),
        alt.Y("lane:N", axis=look.name_axis(), sort=None, scale=alt.Scale(padding=0.2)),
        alt.YOffset("track:O", scale=alt.Scale(domain=tracks, paddingInner=0.12)),
        look.fill("activity", _COLOURS, data["activity"]),
        x2="end:T",
        tooltip=tips,
    )  # fmt: skip
    lanes_behind = (
        alt.Chart()
        .transform_aggregate(spans="count()", groupby=["lane"])
        .mark_rect(fill=look.QUIET, opacity=0.09)
        .encode(drawn.encoding.y)
    )
    notes = [
        f"{duration(_milliseconds(wall))} from {spans['start'].min():%Y-%m-%d %H:%M} UTC"
        f" · {counted(len(lanes), 'agent')}",
        bool(gap) and f"Spans less than {duration(_milliseconds(gap))} apart are drawn as one.",
        look.estimate_note(spans["timing"][spans["duration_ms"] > 0], "span"),
        look.left_out_note(len(work) - len(spans), "span", "recorded time"),
    ]
    height = max(_LEAST_HEIGHT, _LANE_HEIGHT * len(order["lane"]))
    return look.chart(data, [lanes_behind, drawn], _TITLE, notes, height)


def _work(tables: Tables) -> pd.DataFrame:
    """Requests, and the records that no request's span covers."""
    records = tables.records[~tables.records["inherited"]]
    is_own = records["request"].isna() | records["kind"].isin(["user", "tool", "mcp"])
    requests = tables.requests.rename(columns={"purpose": "kind"})
    work = pd.concat(
        [records.loc[is_own & records["kind"].isin(_ACTIVITIES), _SPAN], requests[_SPAN]], ignore_index=True
    )
    activity, start = work["kind"].map(_ACTIVITIES), work["start"].fillna(work["end"])
    is_span = work["end"] >= work["start"]
    return work.assign(
        track=activity.map(_TRACKS),
        activity=activity.mask(work["status"].eq("error").astype(bool), "Failed"),
        duration_ms=((work["end"] - start).dt.total_seconds() * 1000).where(is_span),
        start=start,
        end=work["end"].where(is_span, start),
        timing=work["timing"].fillna("recorded"),
    )


def _lanes(spans: pd.DataFrame, labels: dict[str, str]) -> dict[str, str]:
    """By agent, in the order to show them. The least busy sub-agents share the last lane."""
    main, groups = next(iter(labels)), spans.groupby("agent")
    agents = sorted(groups["start"].min().sort_values(kind="stable").index, key=lambda agent: agent != main)
    if len(agents) <= _MOST_NAMED + 1:
        return {agent: labels[agent] for agent in agents}
    named = {main, *groups["duration_ms"].sum().drop(main, errors="ignore").nlargest(_MOST_NAMED - 1).index}
    rest = [agent for agent in agents if agent not in named]
    lanes = {agent: labels[agent] for agent in agents if agent in named}
    return lanes | dict.fromkeys(rest, counted(len(rest), "other agent"))


def _merged(spans: pd.DataFrame, pixel: pd.Timedelta) -> tuple[pd.DataFrame, pd.Timedelta]:
    """Joins neighbours of a kind until few enough are left, and gives the gap that this closes."""
    kind, gap = ["lane", "track", "activity"], pd.Timedelta(0)
    spans = spans.sort_values([*kind, "start"], ignore_index=True)
    kinds = spans.groupby(kind).ngroup()
    apart = spans["start"] - spans["end"].groupby(kinds).cummax().groupby(kinds).shift()
    begins = pd.Series(True, index=spans.index)
    while begins.sum() > _MOST_SPANS:
        gap = max(gap * 2, pixel / 2, pd.Timedelta(milliseconds=1))
        begins = ~(apart < gap)
    groups = spans.assign(run=begins.cumsum()).sort_values("duration_ms", ascending=False).groupby("run")
    rows = groups.agg(
        **{name: (name, "first") for name in ("key", *kind)},
        start=("start", "min"),
        end=("end", "max"),
        timing=("timing", "min"),
        count=("key", "size"),
    )
    return rows.assign(duration_ms=groups["duration_ms"].sum(min_count=1)), gap


def _clock(wall: pd.Timedelta) -> str:
    formats = {5: "%H:%M:%S.%L", 480: "%H:%M:%S", 86_400: "%H:%M", 8 * 86_400: "%b %d %H:%M"}
    return next((each for seconds, each in formats.items() if wall.total_seconds() < seconds), "%Y-%m-%d")


def _milliseconds(span: pd.Timedelta) -> float:
    return span.total_seconds() * 1000
