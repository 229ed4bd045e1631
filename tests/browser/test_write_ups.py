"""A report of several parts, opened from disk."""

import re
from pathlib import Path

import altair as alt
import pandas as pd
import pytest
from playwright.sync_api import Browser, Locator, Page, expect

import trajledger as tl
from tests.browser.checks import expect_to_say_briefly, serious_faults
from tests.browser.reports import Report, view_in
from tests.support import FIXTURES

MARKUP = "<img src=x onerror=alert(1)>"
PICTURE = "https://pictures.invalid/a.png"


@pytest.fixture(scope="module")
def session() -> tl.Session:
    return tl.demo()


@pytest.fixture(scope="module")
def failed(session: tl.Session) -> pd.DataFrame:
    return session.tools.query("(status == 'error' or exit_code > 0) and agent == 'main'")


@pytest.fixture(scope="module")
def written(session: tl.Session, failed: pd.DataFrame, tmp_path_factory: pytest.TempPathFactory) -> Path:
    bars = alt.Chart(failed.assign(said=MARKUP), title="Failures").mark_bar()
    remote = alt.Chart(pd.DataFrame({"url": [PICTURE]})).mark_image(width=9).encode(url="url", href="url")
    report = tl.report(
        "# A write-up\n\nSee [the end](#the-end).\n\n## Failures",
        failed[["key", "name", "result_preview"]],
        bars.encode(x="start:N", y="duration_ms", tooltip="said"),
        session.view(kinds=["user"], height=400),
        session.view(failures_only=True, height=400),
        "## Cost",
        session.charts.cost(),
        remote,
        session.tools.head(3),
        "## The end",
        session.view(actions=["edit"], height=400),
    )
    return report.to_html(tmp_path_factory.mktemp("write-up") / "report.html").path


@pytest.fixture
def page(report: Report) -> Page:
    return report.page


def settled(page: Page, path: Path) -> None:
    page.goto(path.as_uri())
    expect(page.locator(":is(figure.view, figure.chart):not([data-ready])")).to_have_count(0)


def bar(page: Page, nth: int) -> Locator:
    return page.locator("#chart-1 .role-mark path").nth(nth)


def test_rows_and_marks_open_their_records_and_each_view_keeps_its_own_link(
    page: Page, written: Path, session: tl.Session, failed: pd.DataFrame
) -> None:
    keys = failed["key"].tolist()
    settled(page, written)
    assert "#" not in page.url
    prompts, failures = view_in(page, 1), view_in(page, 2)

    page.get_by_role("cell", name="read", exact=True).first.click()
    expect(failures.selected).to_have_attribute("data-key", keys[0])
    expect(failures.inspector).to_be_in_viewport()
    bar(page, 2).hover()
    expect(page.get_by_role("tooltip")).to_have_text(f"{MARKUP}Click to open in view 2")
    bar(page, 2).click()
    expect(failures.selected).to_have_attribute("data-key", keys[2])
    page.go_back()
    expect(failures.selected).to_have_attribute("data-key", keys[0])

    prompts.search.fill("lunch")
    prompts.expect_row_count(1)
    expect(page).to_have_url(re.compile("#view-1&state=.*lunch"))
    expect(failures.search).to_have_value("")
    page.get_by_role("link", name="the end", exact=True).click()
    expect(view_in(page, 3).rows.first).to_be_in_viewport()
    page.reload()
    page.locator("#view-2").scroll_into_view_if_needed()
    expect(failures.selected).to_have_attribute("data-key", keys[0])
    page.locator("#view-1").scroll_into_view_if_needed()
    expect(prompts.search).to_have_value("lunch")

    view = page.locator("#view-2")
    expect_to_say_briefly(view, "Copied", after=view.get_by_role("button", name="Copy link").click)
    link = page.evaluate("navigator.clipboard.readText()")
    again = session.view(state=link)
    assert (again.selected, again.records["key"].tolist()) == (keys[0], keys)
    other = page.context.new_page()
    other.goto(link)
    expect(view_in(other, 2).selected).to_be_in_viewport()
    other.goto(f"{written.as_uri()}#view-2&key={keys[3]}")
    expect(view_in(other, 2).selected).to_have_attribute("data-key", keys[3])


def test_a_phone_shows_both_sides_of_a_comparison_and_a_scans_costs(
    page: Page, session: tl.Session, tmp_path: Path
) -> None:
    log = FIXTURES / "claude-code/split-lines"
    report = tl.report(tl.compare(session, tl.open(log)), tl.scan(log))
    page.set_viewport_size({"width": 390, "height": 700})
    settled(page, report.to_html(tmp_path / "a.html").path)
    cells = page.locator(".steps td:nth-child(4):not(:empty), td[data-column=cost_usd]")
    edges = cells.evaluate_all("all => all.map(each => each.getBoundingClientRect().right)")
    assert len(edges) > 1
    assert all(0 < each <= 390 for each in edges)


def test_it_reads_in_both_themes_on_a_phone_and_on_paper(
    page: Page, written: Path, session: tl.Session, failed: pd.DataFrame
) -> None:
    settled(page, written)
    label = page.locator("#chart-2 .role-axis-label text").first
    for theme, surface, ink in (
        ("light", "255, 255, 255", "75, 84, 100"),
        ("dark", "21, 24, 30", "179, 186, 199"),
    ):
        page.emulate_media(color_scheme=theme)
        for each in (page.locator("body"), view_in(page, 1).root):
            expect(each).to_have_css("background-color", f"rgb({surface})")
        expect(label).to_have_css("color", f"rgb({ink})")
        assert serious_faults(page.locator("#report")) == []

    page.set_viewport_size({"width": 360, "height": 700})
    expect(page.locator("#chart-2 svg")).to_have_attribute("width", "328")
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    page.set_viewport_size({"width": 700, "height": 700})
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    expect(label).to_have_css("color", "rgb(75, 84, 100)")
    edits = session.tools.query("action == 'edit' and agent == 'main'")
    for number, rows in ((2, failed), (3, edits)):
        expect(page.locator(f"#view-{number} .paper [data-key]").filter(visible=True)).to_have_count(
            len(rows)
        )
    assert page.evaluate("document.documentElement.scrollWidth") == 700


def test_without_scripts_it_has_pictures_and_summaries(browser: Browser, written: Path) -> None:
    with browser.new_context(java_script_enabled=False, offline=True) as context:
        page = context.new_page()
        page.goto(written.as_uri())
        expect(page.get_by_role("img", name="Estimated cost")).to_be_visible()
        expect(page.locator("#view-2").get_by_role("row").nth(3)).to_contain_text("make migrate")
