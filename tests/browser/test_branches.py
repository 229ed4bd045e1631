"""Branches and inexact figures, in the widget and in a report."""

from pathlib import Path

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

import trajledger as tl
from tests.browser.reports import Report
from tests.browser.widget import NotebookWidget
from tests.handmade import rewound, session_of
from tests.support import T0


@pytest.fixture(scope="module")
def log(tmp_path_factory: pytest.TempPathFactory) -> Path:
    agent, path = rewound(), tmp_path_factory.mktemp("rewound") / "log.ndjson"
    _, reply = agent.reply("Cut short.", start=T0, end=T0 + 1500, estimated=True, output_is_lower_bound=True)
    agent.builder.put(replace(agent.builder.get(reply), estimated=True))
    session_of(agent).to_ndjson(path)
    return path


def test_marks_the_picker_and_python_agree(widget: NotebookWidget, log: Path) -> None:
    widget.show(log)
    picker = widget.root.get_by_role("combobox", name="Branch")
    expect(widget.rows).to_have_count(5)
    expect(widget.root.locator(".overview-legend")).to_contain_text("Abandoned")
    widget.button("Go to Branch 1").click()
    expect(widget.rows.last).to_contain_text("Cherry.")
    expect(widget.root.locator("[data-abandoned]")).to_have_count(4)
    expect(picker).to_have_value("main/2")
    widget.expect_python("view.branch", "main/2")
    widget.nb.run("view.selected = 'main/5'")
    expect(widget.selected).to_contain_text("Plum.")
    expect(widget.inspector).to_contain_text("Branch 2")
    picker.select_option("live")
    widget.strip.get_by_role("button", name="33 more tokens on other branches").click()
    expect(widget.rows).to_have_count(11)
    widget.expect_python("view.branch", "all")
    widget.show()
    expect(picker).to_have_count(0)


def test_a_search_leads_to_a_hit_on_another_branch(widget: NotebookWidget, log: Path) -> None:
    widget.show(log, query="plum")
    expect(widget.root.get_by_text("1 match is on another branch.")).to_be_visible()
    widget.search.press("Enter")
    expect(widget.selected).to_contain_text("Plum.")
    expect(widget.root.locator(".toolbar-hits")).to_have_text("1 / 1")


def test_the_strip_and_the_inspector_mark_inexact_figures(widget: NotebookWidget, log: Path) -> None:
    widget.show(log)
    widget.rows.last.click()
    for place, figures in ((widget.strip, ("≈ 1.50 s", "≥ 3 out")), (widget.inspector, ("≈ 1.50 s", "≥ 1"))):
        for figure in figures:
            expect(place).to_contain_text(figure)


def test_a_report_opens_on_the_live_branch_and_links_to_others(
    report: Report, log: Path, tmp_path: Path
) -> None:
    session = tl.open(log)
    whole, part = session.to_html(tmp_path / "whole.html"), session.view().to_html(tmp_path / "part.html")
    report.open(whole.path)
    expect(report.rows).to_have_count(5)
    report.button("Go to Branch 1").click()
    expect(report.rows.last).to_contain_text("Cherry.")
    assert session.view(state=report.state()).branch == "main/2"
    report.page.go_back()
    expect(report.rows.last).to_contain_text("Cut short.")
    report.open(part.path)
    expect(report.header).to_contain_text("Left out: 33 more tokens on other branches")
    expect(report.root.get_by_role("combobox")).to_have_count(0)
