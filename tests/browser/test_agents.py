"""Many agents, runs, untimed records and cut logs in the widget."""

from pathlib import Path

from playwright.sync_api import expect

from scripts.logs.writer import Call, Log, delegate, home, save, spawn
from tests.browser.widget import ROOT, NotebookWidget

EXPORT = ROOT / "fixtures/sciencediscovery/session/export.ndjson"


def test_fifty_sub_agents_scroll_and_the_last_can_be_picked(widget: NotebookWidget, tmp_path: Path) -> None:
    def work(child: Log) -> None:
        child.step(Call("bash", {"command": "sleep 5"}, "", ms=5000))
        child.step(say="Finished.")

    log = Log(4)
    with log.turn("Split the work."):
        log.step(*(delegate(log, spawn(log, f"Helper {n}"), "Work.", work) for n in range(50)))
    save(home(log), tmp_path)
    widget.show(tmp_path)
    overview = widget.root.get_by_role("group", name="Overview")
    names = overview.locator(".overview-name")
    expect(names).to_have_count(51)
    expect(overview.get_by_role("scrollbar").locator("div")).to_be_visible()
    assert overview.evaluate("(element) => element.offsetHeight") < 200
    expect(names.last).not_to_be_in_viewport()
    names.last.click()
    widget.expect_python("view.agent == session.agents.agent.iloc[-1]", True)
    expect(widget.rows.last).to_contain_text("Finished.")
    expect(overview.locator(".overview-date")).to_be_in_viewport()
    widget.root.get_by_role("combobox").select_option("all")
    widget.expect_row_count(widget.nb.eval("int((session.records.kind != 'event').sum())"))


def test_each_run_has_one_heading_and_untimed_records_say_so(widget: NotebookWidget) -> None:
    widget.show(EXPORT, height=1000)
    widget.scroll_to(0)
    runs = widget.nb.eval("view.records.run.dropna().unique()")
    assert len(runs) > 1
    expect(widget.grid.get_by_role("rowheader")).to_have_text([f"Run {run}" for run in runs])
    untimed = widget.nb.eval("int(view.records.start.isna().sum())")
    assert untimed
    expect(widget.rows.filter(has_text="time not recorded")).to_have_count(untimed)
    expect(widget.root.locator(".overview-legend [data-paint]")).to_contain_text(["Model", "Estimated"])
    widget.button("Filter").click()
    expect(widget.root.get_by_role("dialog")).not_to_contain_text("Event")


def test_an_export_without_its_end_has_a_visible_notice(widget: NotebookWidget, tmp_path: Path) -> None:
    (tmp_path / "cut").write_bytes(b"".join(EXPORT.read_bytes().splitlines(keepends=True)[:-1]))
    widget.show(tmp_path / "cut")
    expect(widget.root.get_by_text("Incomplete log")).to_be_visible()
    widget.show(EXPORT)
    expect(widget.root.get_by_text("Incomplete log")).to_have_count(0)
