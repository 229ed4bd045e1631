"""What all charts share: colours, axes, titles, and the care that log text needs."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import altair as alt
import pandas as pd

from ..._model.entities import MAIN_AGENT
from ..._model.text import one_line
from ..._store.snapshot import Snapshot
from ..words import counted, shortened
from .offline import LayerChart

# The bars of js/src/common/theme.css.
INPUT, MODEL, TOOLS, QUIET = "#3aa0b8", "#8466cc", "#d3a24a", "#929bab"
# One chart is shown on both themes, so pale colours are see-through, and red is between the two.
CACHED, MODEL_WAIT, DANGER = "rgba(58,160,184,0.42)", "rgba(132,102,204,0.42)", "#dc4a4f"
TOOLS_PALE = "rgba(211,162,74,0.42)"
# Text with no colour of its own, which takes that of the theme's labels.
WORDS: dict[str, Any] = {"style": "guide-label", "filled": False, "stroke": None}

WIDTH, HEIGHT = 720, 220
_LABEL_CHARS = 32
_TIME_UNITS = (("hours", 3_600_000), ("minutes", 60_000), ("seconds", 1000), ("milliseconds", 1))

Mask = Callable[[str], str]
Note = str | bool | int | None


def chart(
    data: pd.DataFrame, layers: list[Any], title: str, notes: Iterable[Note], height: int = HEIGHT
) -> alt.LayerChart:
    """`notes` are our own words, never the log's. Those that are no text are left out."""
    lines = [note for note in notes if note and isinstance(note, str)]
    heading = alt.Title(
        title, subtitle=lines, anchor="start", frame="group", fontSize=14, offset=10, subtitlePadding=6,
        subtitleFontSize=11, subtitleLineHeight=15,
    )  # fmt: skip
    # The outer layer keeps its colours to itself when charts are concatenated.
    whole = LayerChart(
        data=inert(data), layer=[alt.layer(*layers)], title=heading, width=WIDTH, height=height
    )
    apart: alt.LayerChart = whole.properties(view={"stroke": None}).resolve_scale(
        color="independent", fill="independent", shape="independent"
    )
    return apart


def nothing(title: str, reason: str, *advice: str) -> alt.LayerChart:
    """Says why there is nothing to draw."""
    blank = alt.Chart().mark_point().encode(tooltip="key:N")
    return chart(pd.DataFrame({"key": pd.array([], dtype="string")}), [blank], title, [reason, *advice], 8)


def inert(data: pd.DataFrame) -> pd.DataFrame:
    """Altair writes data into a `script` element as it is, where "</" or "<!" could end the script."""
    texts = (name for name in data if not pd.api.types.is_numeric_dtype(data[name]))
    return data.reset_index(drop=True).assign(
        **{
            str(name): data[name].astype("string").str.replace("<(?=[/!])", "<\u200b", regex=True).array
            for name in texts
            if not isinstance(data[name].dtype, pd.DatetimeTZDtype)
        }
    )


def axis(**options: Any) -> alt.Axis:
    """Its lines show on light and on dark, and its text takes the theme's colour."""
    lines = {"gridColor": QUIET, "gridOpacity": 0.22, "domainColor": QUIET, "tickColor": QUIET}
    return alt.Axis(**{"titleFontWeight": "normal", "titlePadding": 8, **lines, **options})


def value_axis(**options: Any) -> alt.Axis:
    return axis(**{"domain": False, "ticks": False, "labelPadding": 6, "tickCount": 5, **options})


def name_axis() -> alt.Axis:
    return axis(title=None, domain=False, ticks=False, labelPadding=8, labelLimit=200)


def legend(**options: Any) -> alt.Legend:
    return alt.Legend(title=None, orient="bottom", offset=10, labelLimit=240, columnPadding=14, **options)


def fill(field: str, colours: Mapping[str, str], present: Iterable[str]) -> alt.Fill:
    shown = set(present)
    names = [name for name in colours if name in shown]
    scale = alt.Scale(domain=names, range=[colours[name] for name in names])
    return alt.Fill(f"{field}:N", scale=scale, legend=legend(symbolType="square"))


def tip(field: str, title: str, number_format: str | None = None) -> alt.Tooltip:
    if number_format is None:
        return alt.Tooltip(f"{field}:N", title=title)
    return alt.Tooltip(f"{field}:Q", title=title, format=number_format)


def labels(names: Iterable[str], mask: Mask) -> list[str]:
    """Short, and all different."""
    seen, found = Counter[str](), []
    for name in names:
        label = shortened(one_line(mask(name)), _LABEL_CHARS) or "(no name)"
        # Vega keeps categories in plain objects, where "constructor" is taken.
        seen[label] += 1
        found.append(f"{label}\u200b" + (f" ({seen[label]})" if seen[label] > 1 else ""))
    return found


def agent_labels(snapshot: Snapshot, mask: Mask) -> dict[str, str]:
    names = (MAIN_AGENT if each is snapshot.main else each.label or each.id for each in snapshot.agents)
    return dict(zip(snapshot.by_id, labels(names, mask), strict=True))


def masked(texts: "pd.Series[str]", mask: Mask) -> "pd.Series[str]":
    return texts.map({text: mask(text) for text in texts.dropna().unique()}).astype(texts.dtype)


def time_unit(longest_ms: float) -> tuple[str, int]:
    """Its name, and its milliseconds."""
    return next((unit for unit in _TIME_UNITS if longest_ms >= 3 * unit[1]), _TIME_UNITS[-1])


def estimate_note(timing: "pd.Series[Any]", noun: str) -> Note:
    count = int(timing.eq("estimated").sum())
    which = "Times are" if count == len(timing) else f"The times of {counted(count, noun)} are"
    return count and f"{which} estimated from the log's timestamps."


def left_out_note(count: int, noun: str, lack: str) -> Note:
    return count and f"Not drawn: {counted(count, noun)} with no {lack}."
