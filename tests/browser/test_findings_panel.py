"""The Findings panel and the cost figure, in JupyterLab and in a report."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

import trajledger as tl
from scripts.logs.large import write_large
from tests.browser.checks import serious_faults
from tests.browser.findings import FindingsPanel
from tests.browser.reports import Report
from tests.browser.widget import NotebookWidget
from tests.transcript import Transcript

IN_DEMO = len(tl.demo().findings())


@pytest.fixture
def panel(widget: NotebookWidget) -> FindingsPanel:
    return FindingsPanel(widget)


def expect_finding(widget: NotebookWidget, number: int) -> None:
    widget.nb.run(f"found = session.findings().iloc[{number}]")
    widget.expect_python("view.selected", widget.nb.eval("found['keys'][0]"))
    assert widget.nb.eval("view.time_range == (found['start'], found['end'])")


def test_a_finding_of_one_row_leads_to_the_rows_around_it(
    widget: NotebookWidget, panel: FindingsPanel
) -> None:
    widget.show()
    in_context = widget.root.get_by_role("button", name="Show in context")
    panel.open(IN_DEMO)
    expect(in_context).to_have_count(0)
    panel.items.filter(has_text="slow-queries.log").click()
    expect(widget.rows).to_have_count(1)
    in_context.click()
    widget.expect_python("view.time_range", None)
    expect(in_context).to_have_count(0)
    expect(widget.selected).to_contain_text("slow-queries.log")
    for side in ("preceding", "following"):
        expect(widget.selected.locator(f"xpath={side}-sibling::*[@data-key][2]")).to_be_in_viewport()


def test_a_click_brushes_the_range_and_selects_the_record(
    widget: NotebookWidget, panel: FindingsPanel
) -> None:
    widget.show(query="no such text", tz="UTC")
    panel.open(IN_DEMO)
    panel.items.first.click()
    expect_finding(widget, 0)
    expect(panel.chosen).to_contain_text("Failed 6 times")
    expect(widget.root.locator(".overview-range")).to_contain_text("09:16:36 – 09:18:33")
    expect(widget.search).to_have_value("")
    expect(widget.selected.locator(".row-arguments")).to_have_text("make migrate", use_inner_text=True)
    expect(widget.inspector).to_contain_text("timed out after 18 s")
    cost = widget.nb.eval("session.costs().set_index('key').cost_usd[view.requests.key].sum()")
    expect(widget.strip).to_contain_text(f"≈ ${cost:.4f}")

    panel.items.filter(has_text="idle").click()
    expect(widget.inspector).to_contain_text("list price")
    widget.inspector.get_by_role("tab", name="Usage").click()
    expect(widget.inspector).to_contain_text("Estimated from the list prices")
    widget.rows.first.click()
    expect(panel.chosen).to_have_count(0)


def test_the_overview_zooms_to_a_brief_finding_and_back(widget: NotebookWidget, panel: FindingsPanel) -> None:
    widget.show()
    panel.open(IN_DEMO)
    expect(widget.plot).to_have_attribute("aria-busy", "false")
    panel.items.filter(has_text="slow-queries.log").click()
    expect(widget.button("Reset zoom")).to_be_visible()
    panel.items.first.click()
    expect(widget.button("Reset zoom")).to_have_count(0)


def test_the_keyboard_reaches_every_finding(widget: NotebookWidget, panel: FindingsPanel) -> None:
    widget.show()
    expect(panel.button).to_have_text(f"Findings{IN_DEMO}")
    panel.button.press("Enter")
    expect(panel.list).to_be_focused()
    for keys, number in ((["End", "Enter"], IN_DEMO - 1), (["Home", "ArrowDown", "Space"], 1)):
        for key in keys:
            widget.page.keyboard.press(key)
        expect_finding(widget, number)
        expect(panel.chosen).to_be_in_viewport(ratio=0.9)
        expect(panel.list).to_be_focused()
    widget.page.keyboard.press("Escape")
    expect(panel.root).to_have_count(0)
    expect(panel.button).to_be_focused()
    expect(widget.inspector).to_be_visible()


def test_in_a_narrow_cell_it_gives_way_to_the_evidence(widget: NotebookWidget, panel: FindingsPanel) -> None:
    widget.show()
    widget.set_width(420)
    panel.open(IN_DEMO)
    panel.items.first.click()
    expect(panel.root).to_have_count(0)
    expect(widget.inspector).to_contain_text("timed out after 18 s")
    panel.button.click()
    expect(panel.chosen).to_contain_text("make migrate")


def test_beside_the_inspector_it_is_a_bar_that_steps_through_a_findings_places(
    widget: NotebookWidget, panel: FindingsPanel, tmp_path: Path
) -> None:
    log = Transcript(tmp_path)
    for _ in range(3):
        log.call("pytest", "Exit code 1\n2 failed, 5 passed in 1.20s", fails=True)
        log.reply()
        log.prompt("Go on.")
        log.call(None, name="Edit", file_path="a.py")
    keys = log.opened().findings()["keys"][0]
    widget.show(log.path)
    panel.open(1)
    panel.items.click()
    for key in [*keys, keys[0]]:
        expect(widget.selected).to_have_attribute("data-key", key)
        expect(panel.chosen).to_have_count(1)
        panel.root.get_by_role("button", name="Next place").click()
    expect(panel.root.get_by_text("Run them before you merge").last).to_be_visible()
    whole, ledger, bar = (part.bounding_box() or {} for part in (widget.root, widget.grid, panel.root))
    assert ledger["width"] > whole["width"] / 2
    assert bar["height"] < 90


def test_a_long_list_is_fetched_and_filtered(
    widget: NotebookWidget, panel: FindingsPanel, tmp_path: Path
) -> None:
    log = Transcript(tmp_path)
    for number in range(250):
        log.call(f"job{number};", runs=301_000 + number)
    log.call("hang", None)
    log.reply(takes=120_000)
    log.opened()
    widget.show(log.path)
    panel.open(251)
    expect(panel.items.first).to_have_attribute("aria-setsize", "251")
    assert panel.items.count() < 30
    panel.root.get_by_role("combobox").select_option("stall")
    panel.list.press("End")
    panel.list.press("Enter")
    expect(widget.selected).to_contain_text("job0;")


def test_a_paged_log_says_what_its_cost_and_findings_lack(
    widget: NotebookWidget, panel: FindingsPanel, tmp_path: Path
) -> None:
    write_large(path := tmp_path / "session.v4.jsonl", megabytes=10)
    widget.show(path)
    cost = widget.strip.locator(".strip-cost")
    expect(cost).to_contain_text("for the loaded part")
    panel.open("?")
    panel.root.get_by_role("button", name="Load all").click()
    expect(panel.items.first).to_be_visible()
    expect(panel.button).to_have_text(f"Findings{widget.nb.eval('len(session.findings())')}")
    expect(cost).to_have_text(f"≈ ${widget.nb.eval('session.costs().cost_usd.sum()'):.2f}")
    panel.items.first.click()
    widget.expect_python("view.selected", widget.nb.eval("session.findings()['keys'][0][0]"))
    expect(panel.root).to_contain_text("Place 1 of")


def test_a_healthy_log_of_an_unknown_model(
    widget: NotebookWidget, panel: FindingsPanel, tmp_path: Path
) -> None:
    log = Transcript(tmp_path)
    log.reply(model="homemade")
    log.opened()
    widget.show(log.path)
    panel.open(0)
    expect(panel.root).to_contain_text("No loops")
    expect(widget.strip.locator(".strip-cost")).to_have_text("price unknown")
    widget.show(log.path, prices={"homemade": {"input": 100, "output": 100}})
    expect(widget.strip.locator(".strip-cost")).to_have_text("≈ $2.01")


def test_a_log_without_failures_is_not_said_to_have_no_loops(
    widget: NotebookWidget, panel: FindingsPanel
) -> None:
    widget.show("../atif/v1.0.json")
    panel.open(0)
    expect(panel.root).to_contain_text("does not record tool failures")


def test_axe_finds_nothing_serious(widget: NotebookWidget, panel: FindingsPanel) -> None:
    for log, count in (("v4", 0), (None, IN_DEMO)):
        widget.show(log)
        panel.open(count)
        if count:
            panel.items.first.click()
            expect(widget.inspector).to_contain_text("timed out after 18 s")
            panel.items.nth(1).hover()
        for theme in ("light", "dark"):
            widget.nb.announce_theme(theme)
            expect(widget.root).to_have_attribute("data-theme", theme)
            assert serious_faults(widget.root) == []


def test_a_report_lists_the_findings_of_its_slice(report: Report, tmp_path: Path) -> None:
    session = tl.demo()
    loop = session.findings().iloc[0]
    view = session.view()
    view.show(loop["keys"][2:])
    part = view.to_html(tmp_path / "part.html").path
    panel = FindingsPanel(report)
    report.open(session.to_html(tmp_path / "whole.html").path)
    panel.open(IN_DEMO)
    panel.items.first.click()
    expect(report.selected).to_have_attribute("data-key", loop["keys"][0])
    report.until(lambda: "time_range" in report.state())
    assert session.view(state=report.state()).time_range == (loop["start"], loop["end"])

    report.open(part)
    panel.open(1)
    expect(panel.items).to_contain_text(["Failed 4 times in part"])
    panel.items.click()
    expect(report.selected).to_have_attribute("data-key", loop["keys"][2])

    report.open(session.view(kinds=["compaction"]).to_html(tmp_path / "none.html").path)
    panel.open(0)
    expect(panel.root).to_contain_text("Nothing stands out in this part")
