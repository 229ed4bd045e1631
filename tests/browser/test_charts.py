"""Charts in JupyterLab, where any outside request fails the test."""

from playwright.sync_api import expect


def test_charts_are_shown_offline(notebook):
    nb = notebook(
        "import trajledger as tl\nsession = tl.demo()\ncharts = session.charts",
        "(charts.context() & charts.cost() & charts.latency()) | (charts.tools() & charts.timeline())",
    )
    canvas = nb.cell_output(1).locator("canvas")
    expect(canvas).to_be_visible()
    assert canvas.evaluate("canvas => canvas.width") > 1400
