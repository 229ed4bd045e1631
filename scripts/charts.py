"""Writes the Altair charts of the widgets into js/src/ as Vega-Lite, so that no view waits for Altair.

They hold no log data. The browser fills their named datasets, and sets their params.
"""

import json
from typing import Any

import altair as alt

from trajledger._analysis.charts import look
from trajledger._scan.cost_chart import time_bars

from .bundle import JS

# The browser sends `brushstart` once a press has become a drag, so that a click keeps the range.
_BRUSH_DRAG = "[view:brushstart, window:pointerup] > window:pointermove"


def overview() -> alt.LayerChart:
    """Its shapes come in pixels, because folding, binning and hit testing must agree on them."""
    colors = alt.param(name="colors", value={})
    marker_size = alt.param(name="marker_size", value=64)
    brush = alt.selection_interval(
        name="brush",
        encodings=["x"],
        on=_BRUSH_DRAG,
        translate=False,
        zoom=False,
        clear=False,
        # A brush cannot take a param as its colour, so it takes the canvas's.
        mark=alt.BrushConfig(fill="currentColor", fillOpacity=0.07, stroke="currentColor"),
    )

    # No scales and no expressions, for which Vega would interpret code for each shape on every frame.
    paint = alt.Color("color:N", legend=None, scale=None)
    x = alt.X("left:Q", axis=None, scale=None)
    y = alt.Y("top:Q", axis=None, scale=None)
    opacity = alt.Opacity("opacity:Q", legend=None, scale=None)

    def boxes(dataset: str) -> alt.Chart:
        return alt.Chart(alt.NamedData(dataset)).encode(x, y, paint, opacity, x2="right:Q", y2="bottom:Q")

    guides = boxes("guides").mark_rect()
    bars = boxes("bars").mark_rect(cornerRadius=1)
    context = boxes("context").mark_rect()
    peaks = (
        alt.Chart(alt.NamedData("peaks"))
        .mark_rule(strokeDash=[2, 3])
        .encode(x, y, paint, opacity, x2="right:Q")
    )
    estimates = boxes("estimates").mark_rect(filled=False, strokeWidth=1, strokeDash=[2, 2])
    # The brush needs a scale, and a fixed one: a change of scale puts the brush back where it was.
    identity = alt.Scale(domain=[0, 1], range=[0, 1], nice=False)
    # A field called "x" would take the name `brush_x` from its pixels.
    scaled_x = alt.X("left:Q", axis=None, scale=identity)
    selection = (
        boxes("selection")
        .mark_rect(filled=False, strokeWidth=1.5, cornerRadius=3)
        .encode(scaled_x)
        .add_params(brush)
        .properties(name="selection")
    )
    markers = (
        alt.Chart(alt.NamedData("markers"))
        .mark_point(shape="triangle-right", filled=True, size=alt.ExprRef(expr="marker_size"))
        .encode(x, y, paint, opacity)
    )

    edges = alt.Chart(alt.sequence(0, 2, as_="side"))
    edge = "extent(brush_x)[datum.side]"
    brushed = "brush_x && brush_x[0] !== brush_x[1]"
    veil = edges.mark_rect(
        x=alt.ExprRef(expr=f"{brushed} ? {edge} : datum.side * width"),
        x2=alt.ExprRef(expr="datum.side * width"),
        y=0,
        y2="height",
        fill=alt.ExprRef(expr="colors.surface"),
        opacity=0.55,
    )
    handles = edges.mark_rect(
        x=alt.ExprRef(expr=f"{brushed} ? {edge} - 2 : -4"),
        x2=alt.ExprRef(expr=f"{brushed} ? {edge} + 2 : -4"),
        y=alt.ExprRef(expr="height / 2 - 8"),
        y2=alt.ExprRef(expr="height / 2 + 8"),
        fill=alt.ExprRef(expr="colors.accent"),
        cornerRadius=2,
    )

    chart = (
        alt.layer(guides, peaks, context, bars, estimates, markers, veil, selection, handles)
        .add_params(colors, marker_size)
        .properties(width=600, height=48, padding=0, autosize="none", background="transparent")
        .resolve_scale(x="independent")
        .configure(aria=False)
        .configure_view(stroke=None)
    )
    assert isinstance(chart, alt.LayerChart)
    return chart


def cost() -> alt.Chart:
    values = {"span": [0, 1], "top": 1, "ticks": [], "labels": {}}
    axis = look.value_axis(title=None, tickCount=3, labelExpr="format(datum.value, '$,.6~f')")
    ticks = {"values": alt.ExprRef("ticks"), "labelExpr": "labels[+datum.value]", "labelPadding": 6}
    bars = time_bars(alt.Chart(alt.NamedData("bars")), alt.ExprRef("span"), title=None, ticks=False, **ticks)
    chart: alt.Chart = (
        bars.encode(
            alt.Y("high:Q", axis=axis, scale=alt.Scale(domain=alt.ExprRef("[0, top]"), nice=False)),
            alt.Fill("colour:N", scale=None, legend=None),
            alt.Opacity("opacity:Q", scale=None, legend=None),
        )
        .add_params(*(alt.param(name=name, value=value) for name, value in values.items()))
        .properties(width=600, height=80, padding=0, autosize="none", background="transparent")
        .configure(aria=False)
        .configure_view(stroke=None)
    )
    return chart


def specs() -> dict[str, dict[str, Any]]:
    """By file, and without Altair's theme."""
    charts = {"src/overview/chart.vl.json": overview(), "src/sessions/chart.vl.json": cost()}
    return {file: chart.to_dict(context={"top_level": False}) for file, chart in charts.items()}


if __name__ == "__main__":
    for file, spec in specs().items():
        (JS / file).write_text(json.dumps(spec) + "\n", encoding="utf-8")
