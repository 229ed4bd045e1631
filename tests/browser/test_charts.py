"""Charts and comparisons in JupyterLab, where any outside request fails the test."""

from playwright.sync_api import expect


def test_charts_and_a_comparison_are_shown_offline(notebook):
    nb = notebook(
        "import trajledger as tl\nsession = tl.demo()\ncharts = session.charts",
        "tl.compare(session, session)",
        "(charts.context() & charts.cost() & charts.latency()) | (charts.tools() & charts.timeline())",
    )
    expect(nb.cell_output(1)).to_contain_text("The runs made the same calls.")
    canvas = nb.cell_output(2).locator("canvas")
    expect(canvas).to_be_visible(timeout=30_000)
    assert canvas.evaluate("canvas => canvas.width") > 1400
