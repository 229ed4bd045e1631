"""Following a log of 50,000 records while it grows."""

import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from scripts.logs.large import write_large
from tests.browser.live_log import LiveLog
from tests.browser.widget import NotebookWidget

FOLLOWERS = "sum(t.name == 'trajledger-follow' for t in __import__('threading').enumerate())"
COUNT_WORK = """(grid) => {
  window.work = { scrollWrites: 0, touched: new Set() };
  const { get, set } = Object.getOwnPropertyDescriptor(Element.prototype, "scrollTop");
  Object.defineProperty(grid, "scrollTop", { get, set(top) { work.scrollWrites++; set.call(this, top); } });
  new MutationObserver((changes) => changes.forEach(({ target }) => {
    const element = target instanceof Element ? target : target.parentElement;
    work.touched.add(element.closest("[data-key]")?.dataset.key ?? element.className);
  })).observe(grid, { subtree: true, childList: true, attributes: true, characterData: true });
}"""


@pytest.fixture(scope="module")
def history(tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("live") / "session.jsonl"
    write_large(path, records=50_000, version=0)
    return path


@pytest.fixture
def live(history: Path, tmp_path: Path) -> LiveLog:
    live = LiveLog(Path(shutil.copy(history, tmp_path)), 0)
    live.turn("earlier", steps=3)
    return live


def expect_tail(widget: NotebookWidget, text: str) -> None:
    expect(widget.rows.last).to_contain_text(text)
    expect(widget.rows.last).to_be_in_viewport(ratio=1)


def test_following_and_its_pill_work_while_a_cell_runs(
    widget: NotebookWidget, live: LiveLog, tmp_path: Path
) -> None:
    widget.show(live.path, follow=True)
    widget.occupy_kernel(tmp_path / "release")
    try:
        live.turn("first")
        expect_tail(widget, "first done")

        widget.rows.last.hover()
        widget.page.mouse.wheel(0, -300)
        expect(widget.rows.filter(has_text="first done")).not_to_be_in_viewport()
        widget.until(
            lambda: widget.grid.evaluate("(e) => e.scrollHeight - e.clientHeight - e.scrollTop"), 300
        )
        widget.settle()
        before = widget.in_sight()
        live.turn("second")
        expect(widget.button("4 new records")).to_be_visible()
        widget.expect_unmoved(before)
        live.turn("burst", steps=149)
        expect(widget.button("304 new records")).to_be_visible()
        widget.expect_unmoved(before)

        widget.button("304 new records").click()
        expect_tail(widget, "burst done")
        live.turn("third")
        expect_tail(widget, "third done")
        expect(widget.root.get_by_role("button", name=re.compile("new record"))).to_have_count(0)
    finally:
        (tmp_path / "release").touch()


def test_streamed_text_touches_only_its_row(widget: NotebookWidget, live: LiveLog) -> None:
    widget.show(live.path, follow=True)
    live.log.start_turn("Count.")
    live.log.start_step()
    live.chunk(type="block-start", blockType="text")
    live.chunk(type="text-delta", text="Counting:")
    expect_tail(widget, "Counting:")
    expect(widget.rows.last).to_contain_text("unfinished")
    widget.settle()
    widget.grid.evaluate(COUNT_WORK)
    for number in range(12):
        live.chunk(type="text-delta", text=f" n{number}")
        expect(widget.rows.last).to_contain_text(f" n{number}")
    work = widget.page.evaluate("[work.scrollWrites, [...work.touched]]")
    assert work == [0, [widget.rows.last.get_attribute("data-key")]]


def test_refresh_keeps_the_place_selection_and_folds(widget: NotebookWidget, live: LiveLog) -> None:
    widget.show(live.path)
    widget.of_kind("assistant").nth(-2).get_by_role("button", name="Fold calls").click()
    expect(widget.folded).to_have_count(1)
    widget.rows.last.click()
    widget.nb.settle()
    before, count = widget.in_sight(), widget.row_count()
    live.turn("later")
    widget.button("Refresh").click()
    widget.expect_row_count(count + 4)
    widget.expect_unmoved(before)
    expect(widget.selected).to_contain_text("earlier done")
    expect(widget.inspector).to_contain_text("earlier done")
    expect(widget.folded).to_have_count(1)


def test_a_page_reload_rebuilds_the_view_and_closing_stops_it(widget: NotebookWidget, live: LiveLog) -> None:
    widget.show(live.path)
    widget.rows.last.click()
    widget.button("Follow").click()
    live.turn("before")
    expect_tail(widget, "before done")
    widget.nb.reload()
    expect_tail(widget, "before done")
    expect(widget.inspector).to_contain_text("earlier done")
    expect(widget.plot).to_have_attribute("aria-busy", "false")
    live.turn("after")
    expect_tail(widget, "after done")

    widget.expect_python(FOLLOWERS, 1)
    widget.nb.run("view.close()")
    widget.expect_python(FOLLOWERS, 0)


def test_following_pauses_while_no_output_shows_the_view(widget: NotebookWidget, live: LiveLog) -> None:
    widget.show(live.path, follow=True)
    widget.expect_python(FOLLOWERS, 1)
    widget.nb.command("notebook:clear-all-cell-outputs")
    widget.expect_python(FOLLOWERS, 0)
    live.turn("unseen")
    widget.nb.run_cell(0)
    expect_tail(widget, "unseen done")
