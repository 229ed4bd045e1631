"""A report, printed or saved as PDF."""

import re
from pathlib import Path

from playwright.sync_api import expect

import trajledger as tl
from scripts.logs.large import write_large
from tests.browser.reports import Report
from tests.support import Browser as Kernel

# It runs right after the report's own listener, so it sees only what needed no promise.
WATCH = """() => addEventListener("beforeprint", () => {
  const root = document.querySelector("[data-report]").shadowRoot;
  window.printed = [...root.querySelectorAll(".paper [data-key]")].map((row) => row.dataset.key);
})"""


def test_thousands_of_rows_are_all_printed_by_either_command(
    report: Report, path: Path, tmp_path: Path
) -> None:
    write_large(tmp_path / "log", records=2000)
    view = tl.open(tmp_path / "log").view(agent="all", kinds=["user", "assistant", "tool"])
    view.to_html(path)
    report.open(path)
    page, keys = report.page, view.records["key"].tolist()
    report.scroll_to(0.5)
    before = report.in_sight()
    page.evaluate(WATCH)
    pages = len(re.findall(rb"/Type /Page\b", page.pdf(format="A4")))
    assert sorted(page.evaluate("printed")) == sorted(keys)
    # No more than 43 rows fit on a page.
    assert pages >= len(keys) / 43 > 20
    expect(page.locator(".paper")).to_have_count(0)
    report.expect_unmoved(before)
    assert sorted(page.evaluate("printed = [], print(), printed")) == sorted(keys)
    # A headless browser has no dialog to close, and so does not always send this itself.
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    expect(page.locator(".paper")).to_have_count(0)
    report.expect_unmoved(before)


def test_paper_is_light_and_has_the_filtered_rows_unfolded_and_uncut(report: Report, path: Path) -> None:
    session, page = tl.demo(), report.page
    session.view(agent="all", theme="dark").to_html(path, title="On paper", note="A *note*.")
    report.open(path, {"version": 1, "agent": "all", "query": "migrate"})
    keys = Kernel(session.view(agent="all", query="migrate")).keys()
    report.expect_row_count(len(keys))
    report.button("Fold turns").click()
    expect(report.folded.first).to_be_visible()

    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 703, "height": 1000})
    paper = page.locator(".paper")
    expect(report.root).to_be_hidden()
    expect(paper).to_have_css("background-color", "rgb(255, 255, 255)")
    expect(page.locator("html")).to_have_css("color-scheme", "light")
    for text in ("On paper", "A note.", f"Printed: {len(keys)} of", "Matching “migrate”"):
        expect(paper).to_contain_text(text)
    assert paper.locator(".overview-printed path").count() > len(keys)
    rows = paper.locator("[data-key]")
    assert rows.evaluate_all("(rows) => rows.map((row) => row.dataset.key)") == keys
    expect(rows.first).to_have_css("break-inside", "avoid")
    cut = (
        "(all) => all.filter((e) => e.scrollWidth > e.clientWidth || e.scrollHeight > e.clientHeight).length"
    )
    assert paper.locator(".row-content, .overview").evaluate_all(cut) == 0
    expect(paper.locator("input, select, .button").filter(visible=True)).to_have_count(0)
