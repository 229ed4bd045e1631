"""The same widget in Notebook 7, in marimo, and in a page like those of Colab and VS Code."""

import re
import sys
from pathlib import Path

from playwright.sync_api import expect

from scripts.logs.dsh.story import story
from scripts.logs.writer import Log
from tests.browser.bare_host import bare_host, use_every_widget
from tests.browser.lab import Notebooks
from tests.browser.live_log import LiveLog
from tests.browser.marimo_host import MarimoApps
from tests.browser.widget import Widget
from tests.scans import name_of
from tests.session_browser import week

MARIMO_APP = """
import marimo

app = marimo.App(width="full")

@app.cell
def _():
    import threading
    import marimo as mo
    import trajledger as tl

    again = mo.ui.button(label="Run again", value=0, on_click=lambda runs: runs + 1)
    again
    return again, mo, threading, tl

@app.cell
def _(again, mo, tl):
    view = mo.ui.anywidget(tl.open({path!r}).view(height=460, follow=again.value > 0))
    view
    return (view,)

@app.cell
def _(mo, threading, view):
    _threads = sum(thread.name == "trajledger-follow" for thread in threading.enumerate())
    mo.plain_text(f"selected {{view.selected}}; kept {{len(view.records)}}; threads {{_threads}};")
    return

@app.cell
def _(tl):
    tl.demo()
    return

@app.cell
def _(mo, tl):
    browser = mo.ui.anywidget(tl.scan({logs!r}, cache=False).view(height=570))
    browser
    return (browser,)

@app.cell
def _(browser, mo):
    mo.plain_text(f"open {{browser.selected}};")
    return
"""


def select_and_brush(widget: Widget) -> None:
    widget.of_kind("tool").last.click()
    expect(widget.inspector.get_by_role("tab", name="Schema")).to_be_visible()
    whole = widget.row_count()
    widget.brush(0.1, 0.4)
    widget.until(lambda: 0 < widget.row_count() < whole)


def test_notebook_7_opens_selects_and_brushes(new_notebook: Notebooks) -> None:
    nb = new_notebook("import trajledger as tl\nview = tl.demo().view()\nview", frontend="notebook")
    widget = Widget(nb.page)
    select_and_brush(widget)
    assert nb.eval("[len(view.records), view.selected is not None]") == [widget.row_count(), True]


def test_marimo_selects_brushes_follows_reruns_and_searches(marimo_app: MarimoApps, tmp_path: Path) -> None:
    path = tmp_path / "session.v4.jsonl"
    path.write_bytes(story(Log()).content())
    live = LiveLog(path, 4)
    page = marimo_app(MARIMO_APP.format(path=str(path), logs=str(week(tmp_path / "week"))))
    widget, dependent = Widget(page), page.get_by_text(re.compile("^selected .*; kept"))
    expect(dependent).to_contain_text("selected None")
    expect(Widget(page, 1).rows.last).to_contain_text("Checkout's p95 is down")
    key = widget.of_kind("tool").last.get_attribute("data-key")
    select_and_brush(widget)
    expect(dependent).to_contain_text(f"selected {key}; kept {widget.row_count()};")

    widget.button("Clear range").click()
    widget.button("Follow").click()
    live.turn("by button")
    expect(widget.rows.last).to_contain_text("by button done")

    page.get_by_role("button", name="Run again").click()
    expect(dependent).to_contain_text("selected None")
    expect(widget.inspector).to_have_count(0)
    live.turn("by argument")
    expect(widget.rows.last).to_contain_text("by argument done")
    select_and_brush(widget)
    expect(dependent).to_contain_text("threads 2;")

    sessions = page.locator(".sessions")
    sessions.get_by_role("searchbox").fill("mind")
    sessions.locator("[data-type=hit]").click()
    expect(sessions.get_by_role("complementary", name="Inspector")).to_contain_text("Mind the needle")
    expect(page.get_by_text(f"open {name_of(1)};")).to_be_visible()


def test_each_widget_works_alone_in_a_frame_and_after_a_reload(jupyter, browser) -> None:
    with bare_host(jupyter, browser, sys.executable) as page:
        use_every_widget(page)
