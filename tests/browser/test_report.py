"""A report, opened from disk with no network."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import Browser, expect

import trajledger as tl
from tests.browser.checks import serious_faults
from tests.browser.reports import Report, snapshots
from tests.support import Browser as Kernel
from tests.support import at, fixture


@pytest.fixture(scope="module")
def demo(tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("report") / "demo.html"
    tl.demo().to_html(path, note="Why was checkout slow?", include_inputs=True, include_raw=True)
    return path


def rows_in_kernel(report: Report) -> int:
    """How many rows Python shows for the report's address."""
    return int(Kernel(tl.demo().view(state=report.state())).frame["window"]["total"])


def test_it_filters_searches_and_folds_as_the_kernel_does(report: Report, demo: Path) -> None:
    report.open(demo)
    whole = report.row_count()
    expect(report.header).to_contain_text(f"All {whole} records of session")
    for name in ("Follow", "Refresh", "Export"):
        expect(report.button(name)).to_have_count(0)

    report.brush(0.1, 0.6)
    report.until(lambda: "time_range" in report.state())
    report.expect_row_count(rows_in_kernel(report))
    report.search.fill("PSQL")
    report.until(lambda: report.state().get("query"), "PSQL")
    report.expect_row_count(hits := rows_in_kernel(report))
    report.search.press("Enter")
    expect(report.root.locator(".toolbar-hits")).to_have_text(f"1 / {hits}")
    expect(report.panel.locator("mark").first).to_have_text("psql")
    report.search.press("Escape")
    report.button("Clear range").click()
    report.expect_row_count(whole)

    report.button("Fold turns").click()
    expect(report.folded.first).to_be_visible()
    report.button("Fold turns").click()
    report.root.get_by_role("switch", name="Failures only").click()
    report.until(lambda: report.state().get("failures_only"))
    report.expect_row_count(rows_in_kernel(report))


def test_it_shows_inputs_source_events_and_images(report: Report, demo: Path, path: Path) -> None:
    report.open(demo)
    report.of_kind("tool").first.click()
    expect(report.tab("Raw")).to_contain_text("tool/call")
    report.button("Model input").click()
    expect(report.panel).to_contain_text("Checkout has been getting slower")

    fixture("images").to_html(path)
    report.open(path)
    report.of_kind("user").click()
    report.until(lambda: report.panel.locator("img").first.evaluate("(image) => image.naturalWidth > 0"))
    report.of_kind("tool").click()
    expect(report.panel).to_contain_text("This image is missing")


def test_a_part_says_what_it_is_and_what_it_leaves_out(report: Report, path: Path) -> None:
    view = tl.demo().view(time_range=(at(30_000), at(150_000)), kinds=["assistant", "tool"])
    view.to_html(path, title="Two bad minutes", note="See the first call.", redact=False)
    assert path.stat().st_size < 700_000
    report.open(path)
    expect(report.header.get_by_role("heading")).to_have_text("Two bad minutes")
    for text in (
        "See the first call.",
        re.compile(rf"{report.row_count()} of \d+ records of session"),
        "2026-10-01 09:00:30 – 09:02:30 UTC",
        "Assistant, Tool",
        "Redaction was off",
    ):
        expect(report.header).to_contain_text(text)
    report.of_kind("tool").first.click()
    expect(report.inspector).to_contain_text("input not in this report")
    expect(report.tab("Raw")).to_contain_text("include_raw=True")
    report.of_kind("assistant").first.click()
    report.button("Model input").click()
    expect(report.panel).to_contain_text("include_inputs=True")


def test_what_is_left_out_is_not_said_to_be_missing_from_the_log(report: Report, path: Path) -> None:
    session = fixture("prompt-v4")
    view = session.view()
    view.show(session.records.query("kind == 'system'").tail(1))
    view.to_html(path)
    report.open(path)
    report.rows.first.click()
    expect(report.tab("Diff")).to_contain_text("This report holds no earlier prompt")

    fixture("compaction-v4").view(kinds=["compaction"]).to_html(path)
    report.open(path)
    report.rows.first.click()
    expect(report.tab("Replaced")).to_contain_text("not in this report")


def test_the_address_follows_and_reload_back_and_forward_work(report: Report, demo: Path) -> None:
    report.open(demo)
    page, whole = report.page, report.row_count()
    entries = page.evaluate("history.length")
    keys = list(report.in_sight())
    report.row(keys[1]).click()
    report.until(report.state, {"version": 1, "selected": keys[1], "agent": "all"})
    for key in keys[2:7]:
        page.keyboard.press("ArrowDown")
        expect(report.selected).to_have_attribute("data-key", key)
    for query in ("m", "mi", "migr"):
        report.search.fill(query)
        report.until(lambda: report.state().get("query"), query)
    assert page.evaluate("history.length") == entries + 3

    page.reload()
    expect(report.search).to_have_value("migr")
    report.expect_row_count(rows_in_kernel(report))
    page.go_back()
    report.expect_row_count(whole)
    expect(report.selected).to_have_attribute("data-key", keys[6])
    page.go_back()
    expect(report.selected).to_have_attribute("data-key", keys[1])
    page.go_back()
    expect(report.inspector).to_have_count(0)
    page.go_forward()
    expect(report.selected).to_have_attribute("data-key", keys[1])


def test_a_link_made_in_python_points_at_its_record(report: Report, demo: Path) -> None:
    view = tl.demo().view(kinds=["tool"], time_range=(at(1), at(8_000_000)))
    view.selected = key = Kernel(view).keys()[-20]
    report.open(demo, view.state)
    expect(report.row(key)).to_be_in_viewport()
    expect(report.selected).to_have_attribute("data-key", key)
    report.expect_row_count(len(Kernel(view).keys()))


def test_a_bad_link_or_a_damaged_file_gives_a_message(report: Report, demo: Path, path: Path) -> None:
    alert = report.page.get_by_role("alert")
    for state, message in (
        ({"version": 1, "query": 5}, "could not be read"),
        ({"version": 3}, "newer version"),
        ({"version": 1, "selected": "main/0", "agent": "nobody"}, "not in this report"),
    ):
        report.open(demo, state)
        expect(alert).to_contain_text(message)
    report.rows.first.click()
    expect(alert).to_have_count(0)

    path.write_text(demo.read_text("utf-8").replace('id="index">', 'id="index">AAAA'), "utf-8")
    report.page.goto(path.as_uri())
    expect(alert).to_contain_text("This report is damaged")


@pytest.mark.parametrize("as_snapshot", [False, True])
def test_hostile_markup_stays_text(report: Report, path: Path, as_snapshot: bool) -> None:
    view = fixture("hostile-markup").view(agent="all")
    options = {"note": "<img src=x onerror='window.pwned=1'>", "include_inputs": True, "include_raw": True}
    if as_snapshot:
        path.write_text(f"<!doctype html>{view.snapshot(**options)._repr_html_()}", "utf-8")
        report.page.goto(path.as_uri())
        [report] = snapshots(report.page, 1)
    else:
        view.to_html(path, **options)
        report.open(path)
    expect(report.header).to_contain_text("<script>window.pwned=1</script>")
    for kind in ("system", "user", "tool", "assistant"):
        report.of_kind(kind).first.click()
        expect(report.inspector.get_by_role("heading").first).to_contain_text(kind.title())
        for tab in report.inspector.get_by_role("tab").all():
            tab.click()
            expect(
                report.root.locator("script, iframe, a[href^=javascript], img:not([src^=data])")
            ).to_have_count(0)
    report.button("Model input").click()
    expect(report.panel).to_contain_text("<script>window.pwned=1</script>")
    assert report.page.evaluate("window.pwned") is None


def test_it_fills_the_window_in_either_theme_and_axe_finds_nothing(report: Report, demo: Path) -> None:
    report.open(demo, {"version": 1, "selected": "main/12"})
    page = report.page
    for scheme, surface, width in (("dark", "rgb(21, 24, 30)", 1000), ("light", "rgb(255, 255, 255)", 400)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 700})
        for element in (report.root, page.locator("html")):
            expect(element).to_have_css("background-color", surface)
        report.settle()
        assert report.root.bounding_box() == {"x": 0, "y": 0, "width": width, "height": 700}
        assert serious_faults(report.root) == []


def test_a_note_is_markdown_that_runs_and_fetches_nothing(report: Report, path: Path) -> None:
    note = (
        "**Why** `make` failed:\n\n- [ticket](https://example.com/1)\n- [run](javascript:alert(1))\n\n"
        "![pixel](https://example.com/p.png) <b>raw</b>"
    )
    fixture("v4").to_html(path, note=note)
    report.open(path)
    expect(report.header.locator("strong, code, li")).to_have_text(
        ["Why", "make", "ticket", re.compile("run")]
    )
    expect(report.header.get_by_role("link")).to_have_attribute("href", "https://example.com/1")
    expect(report.header.locator("img")).to_have_count(0)
    expect(report.header).to_contain_text("<b>raw</b>")


def test_an_empty_report_names_the_filters_that_emptied_it(report: Report, path: Path) -> None:
    session = tl.demo()
    child = session.agents["agent"].iloc[1]
    for filters, names in (
        ({"query": "no such text", "failures_only": True}, ["Failures only", "Matching “no such text”"]),
        ({"kinds": [], "agent": child}, ["No kinds", child]),
        ({"time_range": ("2020-01-01", "2020-01-02")}, ["2020-01-01 00:00:00 – 2020-01-02 00:00:00 UTC"]),
    ):
        session.view(**filters).to_html(path)
        report.page.goto(path.as_uri())
        for text in ("This report is empty", *names):
            expect(report.root.locator(".ledger").get_by_role("status")).to_contain_text(text)
        report.until(lambda: report.state().get("version"), 2)
        assert session.view(state=report.address()).records.empty


@pytest.mark.parametrize("as_snapshot", [False, True])
def test_without_scripts_the_fallback_shows_once(browser: Browser, path: Path, as_snapshot: bool) -> None:
    view = tl.demo().view(failures_only=True)
    if as_snapshot:
        path.write_text(f"<!doctype html>{view.snapshot(title='What failed')._repr_html_()}", "utf-8")
    else:
        view.to_html(path, title="What failed")
    with browser.new_context(java_script_enabled=False, offline=True) as context:
        page = context.new_page()
        page.goto(path.as_uri())
        assert page.locator("body").inner_text().count("What failed") == 1
        assert "make migrate" in page.locator("body").inner_text()
        expect(page.get_by_role("img")).to_be_visible()
        expect(page.locator("iframe")).to_be_hidden()
