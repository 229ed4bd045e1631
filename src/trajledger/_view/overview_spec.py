"""The Overview's Altair chart.

The spec holds no log data. The browser fills its named datasets with shapes in pixels, because
folding, binning and hit testing must agree on them, and sets its params from the theme.
"""

import json
from functools import cache

# The browser sends `brushstart` once a press has become a drag, so that a click keeps the range.
_BRUSH_DRAG = "[view:brushstart, window:pointerup] > window:pointermove"


@cache
def overview_spec() -> str:
    """Return the chart as Vega-Lite JSON."""
    import altair as alt  # Takes seconds, and the first rows must not wait for it.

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
    # The user's own Altair theme and data transformer must not reach the widget.
    spec = chart.to_dict(context={"top_level": False, "pre_transform": False})
    return json.dumps({"$schema": alt.SCHEMA_URL, **spec})
