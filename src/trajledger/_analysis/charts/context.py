"""Prompt size per request. Each agent has a context of its own, so their requests stand side by side."""

from typing import Literal

import altair as alt
import pandas as pd

from ..analysis import Analysis
from ..context_items import Source
from ..words import counted
from . import look
from .bars import along, bars, peaks, run_length, runs_of, stacked, upwards
from .look import tip

_TITLE = "Context size"
_COLOURS = {"Cached": look.CACHED, "Fresh": look.INPUT, "Cache not recorded": look.QUIET}
# From the bottom up, as in the Overview's lane.
_SOURCES: dict[Source, tuple[str, str]] = {
    "system": ("System and tools", look.QUIET),
    "summary": ("Summaries", look.MODEL_WAIT),
    "injected": ("Injected", look.CACHED),
    "user": ("User", look.INPUT),
    "reply": ("Replies", look.MODEL),
    "result": ("Tool results", look.TOOLS),
    "unattributed": ("Unattributed", "rgba(146,155,171,0.35)"),
}
_MARKS = {"Compaction": ("triangle-down", look.MODEL), "Cache miss": ("circle", look.DANGER)}
# With more, neighbours share a bar.
_MOST_AGENTS_APART = 1000
_MOST_RULES = 30


def context_chart(analysis: Analysis, mask: look.Mask, by: Literal["cache", "source"]) -> alt.LayerChart:
    requests = analysis.tables.requests
    if requests["input_tokens"].isna().all():
        return look.nothing(_TITLE, f"The log records no {'prompt sizes' if len(requests) else 'requests'}.")
    length = run_length(len(requests))
    rows = _placed(requests, look.agent_labels(analysis.tables.snapshot, mask), length)
    top = peaks(rows, "input_tokens")
    prompt = top["input_tokens"]
    cached = top["cache_read_tokens"].clip(upper=prompt)
    parts = {"Cached": cached, "Fresh": prompt - cached, "Cache not recorded": prompt.where(cached.isna())}
    colours = _COLOURS
    if by == "source":
        table, colours = analysis.context_frame().iloc[top["number"] - 1], dict(_SOURCES.values())
        parts = {name: table[f"{each}_tokens"].set_axis(top.index) for each, (name, _) in _SOURCES.items()}
    shown = top[["key", "number", "agent", "label", "model", "input_tokens", "first", "last"]]
    data = stacked(shown.assign(model=look.masked(top["model"], mask)), pd.DataFrame(parts), "tokens")

    has_agents, marks = rows["agent"].nunique() > 1, _marks(analysis, rows)
    title = "Requests, agent by agent" if has_agents else "Request"
    y = upwards("Prompt (tokens)", "~s")
    tips = [
        tip("number", "Request", ","), tip("label", "Agent"), tip("model", "Model"),
        tip("input_tokens", "Prompt (tokens)", ","), tip("part", "Part"), tip("tokens", "Its tokens", ","),
        tip("key", "Key"),
    ]  # fmt: skip
    layers = [
        *(_agent_layers(rows, analysis.tables.snapshot.main.id, title) if has_agents else ()),
        bars(data, along("left", len(rows), title), y, colours, tips),
        *_mark_layers(marks, along("place", len(rows), title), y),
    ]
    counts = marks.groupby("event")["count"].sum()
    figures = [f"Peak {counted(int(prompt.max()), 'token')}"]
    figures += [counted(counts["Compaction"], "compaction")] if "Compaction" in counts else []
    if misses := counts.get("Cache miss"):
        figures.append(f"{misses:,} cache {'miss' if misses == 1 else 'misses'}")
    notes = [
        " · ".join(figures),
        by == "source" and "The sizes are recorded, and their parts are estimates.",
        length > 1 and f"Each bar is the largest prompt of up to {length:,} requests.",
        look.left_out_note(int(rows["input_tokens"].isna().sum()), "request", "recorded usage"),
    ]
    return look.chart(data, layers, _TITLE, notes)


def _placed(requests: pd.DataFrame, labels: dict[str, str], length: int) -> pd.DataFrame:
    """The main agent's requests come first, and then each other's in the order that they began."""
    order = dict.fromkeys([next(iter(labels)), *requests["agent"].unique()])
    rank = requests["agent"].map({agent: at for at, agent in enumerate(order)})
    rows = requests.assign(rank=rank).sort_values("rank", kind="stable", ignore_index=True)
    rows = rows.assign(place=rows.index + 1, label=rows["agent"].map(labels))
    first = runs_of(rows["place"], length)["first"]
    apart = rows["rank"].clip(upper=_MOST_AGENTS_APART)
    places = rows["place"].groupby([first, apart])
    return rows.assign(first=places.transform("min"), last=places.transform("max"))


def _marks(analysis: Analysis, rows: pd.DataFrame) -> pd.DataFrame:
    """One for each kind and bar, with the key of the first that it stands for."""
    by_key, ends = rows.set_index("key"), rows.groupby("agent").last()
    misses, cuts = analysis.cache_misses_frame(), analysis.compaction_costs_frame()
    failed = {r.key for r in analysis.tables.record_rows if r.kind == "compaction" and r.status != "ok"}
    cuts = cuts[~cuts["key"].isin(failed)]
    # One that no request followed stands after its agent's last.
    is_last = cuts["next_request"].isna() & ~cuts["start"].lt(ends["start"].reindex(cuts["agent"]).array)
    place = cuts["next_request"].map(by_key["first"]) - 0.5
    place = place.mask(is_last, cuts["agent"].map(ends["last"]) + 0.5)
    middle = (by_key["first"] + by_key["last"]) / 2
    height = by_key.groupby("first")["input_tokens"].transform("max")
    kinds = [
        cuts[["key"]].assign(event="Compaction", place=place, high=rows["input_tokens"].max() * 1.06),
        misses[["key"]].assign(
            event="Cache miss", place=misses["key"].map(middle), high=misses["key"].map(height)
        ),
    ]
    marks = pd.concat([each.astype({"place": "float64", "high": "float64"}) for each in kinds])
    return marks.groupby(["event", "place"], as_index=False).agg(
        key=("key", "first"), high=("high", "max"), count=("key", "size")
    )


def _mark_layers(marks: pd.DataFrame, x: alt.X, y: alt.Y) -> list[alt.Chart]:
    names = [name for name in _MARKS if marks["event"].eq(name).any()]
    if not names:
        return []
    shapes, colours = zip(*(_MARKS[name] for name in names), strict=True)
    base, legend = alt.Chart(look.inert(marks)).encode(x, y), look.legend(symbolOpacity=1)
    rules = base.transform_filter("datum.event === 'Compaction'").mark_rule(
        stroke=look.MODEL, strokeDash=[3, 3]
    )
    are_few = marks["event"].eq("Compaction").sum() <= _MOST_RULES
    points = base.mark_point(filled=True, opacity=1, size=48 if len(marks) <= _MOST_RULES else 24).encode(
        alt.Shape("event:N", scale=alt.Scale(domain=names, range=shapes), legend=legend),
        alt.Color("event:N", scale=alt.Scale(domain=names, range=colours), legend=legend),
        tooltip=[tip("event", "Event"), tip("count", "Count", ","), tip("key", "Key")],
    )
    return [rules.encode(y2=alt.datum(0)), points] if are_few else [points]


def _agent_layers(rows: pd.DataFrame, main: str, title: str) -> list[alt.Chart]:
    """Shades the sub-agents' side, in bands where they are few enough to tell apart."""
    others = rows[rows["agent"] != main].groupby("rank")["place"]
    bands = pd.DataFrame({"left": others.min() - 0.5, "right": others.max() + 0.5})
    side = pd.DataFrame({"left": [bands["left"].min()], "right": [bands["right"].max()]})
    shaded = pd.concat([side, bands[1::2]]) if len(bands) <= _MOST_RULES else side
    shade = alt.Chart(shaded.reset_index(drop=True)).mark_rect(fill=look.QUIET, opacity=0.12)
    name = alt.Chart(side).mark_text(
        text=counted(len(bands), "sub-agent"), align="right", baseline="bottom", y=-4, **look.WORDS
    )
    return [
        shade.encode(along("left", len(rows), title), x2="right:Q"),
        name.encode(along("right", len(rows), title)),
    ]
