"""Paging through a log of 50,000 records."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from scripts.logs.large import NEEDLE, write_large
from tests.browser.live_log import LiveLog
from tests.browser.widget import NotebookWidget

RECORDS = 50_000
# Holds a load at its first step, which is shown however soon it comes.
HOLD_LOAD = """import threading, time
gate, display = threading.Event(), view._display
def hold(progress, show=display.show_progress):
    if progress and 0 < progress.share < 1 and not gate.is_set():
        while not display._progress_is_shown:
            show(progress)
            time.sleep(0.05)
        gate.wait()
    show(progress)
display.show_progress = hold"""


@pytest.fixture(scope="module")
def log(tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("long") / "session.v4.jsonl"
    write_large(path, records=RECORDS)
    LiveLog(path, 4).turn("marmalade", steps=30)
    return path


def reach_the_top(widget: NotebookWidget) -> dict[str, float]:
    """Scroll to the top, which loads a page. Returns the rows that were in sight before it came."""
    loaded = widget.root.locator(".strip-history")
    share = loaded.text_content() or ""
    widget.grid.evaluate("(grid) => { grid.scrollTop = 2 }")
    widget.settle()
    before = {key: top + 2 for key, top in widget.in_sight().items()}
    before.popitem()
    widget.grid.evaluate("(grid) => { grid.scrollTop = 0 }")
    expect(loaded).not_to_have_text(share)
    expect(widget.button("Load all")).to_be_visible()
    widget.nb.settle()
    return before


def test_it_opens_at_the_tail_and_loads_all_with_few_elements(widget: NotebookWidget, log: Path) -> None:
    widget.show(log)
    expect(widget.rows.last).to_contain_text("marmalade done")
    expect(widget.rows.last).to_be_in_viewport()
    assert widget.row_count() < RECORDS / 2
    expect(widget.strip).to_contain_text("Loaded")

    widget.scroll_to(0.5)
    before = widget.in_sight()
    widget.nb.run(HOLD_LOAD)
    widget.button("Load all").click()
    widget.until(lambda: widget.strip.locator("progress").evaluate("({ value }) => 0 < value && value < 1"))
    widget.nb.run("gate.set()")
    expect(widget.root.locator(".strip-history")).to_have_count(0)
    widget.nb.settle()
    widget.expect_unmoved(before)

    keys = widget.nb.eval("view.records.key")
    assert len(keys) >= RECORDS
    for share in (0, 0.5, 1):
        widget.scroll_to(share)
        assert keys[round(share * (len(keys) - 1))] in widget.in_sight()
        assert widget.root.evaluate("(app) => app.getRootNode().querySelectorAll('*').length") <= 1500


def test_a_prepended_page_keeps_the_place_selection_and_folds(widget: NotebookWidget, log: Path) -> None:
    widget.show(log)
    widget.of_kind("assistant").nth(-2).get_by_role("button", name="Fold calls").click()
    expect(widget.folded).to_have_count(1)
    widget.rows.last.click()
    count = widget.row_count()
    widget.expect_unmoved(reach_the_top(widget))
    assert count < widget.row_count() < 3 * count
    widget.scroll_to(1)
    expect(widget.selected).to_contain_text("marmalade done")
    expect(widget.folded).to_have_count(1)


def test_a_page_that_adds_no_row_moves_none(widget: NotebookWidget, log: Path, tmp_path: Path) -> None:
    widget.show(log)
    widget.search.fill("marmalade")
    widget.expect_row_count(63)
    widget.settle()
    before, loaded = widget.in_sight(), widget.root.locator(".strip-history").text_content() or ""
    widget.occupy_kernel(tmp_path / "release")
    try:
        widget.button("Load earlier records").click()
        expect(widget.button("Loading earlier records…")).to_be_disabled()
    finally:
        (tmp_path / "release").touch()
    expect(widget.button("Load earlier records")).to_be_enabled()
    expect(widget.root.locator(".strip-history")).not_to_have_text(loaded)
    widget.expect_row_count(63)
    widget.expect_unmoved(before)


def test_collapsing_the_output_keeps_the_place(widget: NotebookWidget, log: Path) -> None:
    widget.show(log)
    widget.scroll_to(0.4)
    before = widget.in_sight()
    widget.nb.command("notebook:hide-all-cell-outputs")
    expect(widget.grid).to_be_hidden()
    widget.settle()
    widget.nb.command("notebook:show-all-cell-outputs")
    expect(widget.grid).to_be_visible()
    widget.expect_unmoved(before)


def test_search_offers_unloaded_history_and_finds_the_word(widget: NotebookWidget, log: Path) -> None:
    widget.show(log)
    widget.search.fill(NEEDLE.upper())
    expect(widget.root).to_contain_text("0 found")
    expect(widget.root).to_contain_text("Earlier history is not loaded")
    widget.button("Search it all").click()
    expect(widget.grid.locator("mark")).to_have_text([NEEDLE])
    expect(widget.root).to_contain_text("1 found")
    expect(widget.root).not_to_contain_text("Earlier history is not loaded")
