"""A report on a phone, upright and sideways, by touch alone."""

from collections.abc import Iterator
from pathlib import Path

import pytest
from playwright.sync_api import Browser, Locator, expect

import trajledger as tl
from tests.browser.chromium import guarded_page
from tests.browser.reports import Report
from tests.support import at

OFF_SCREEN = """(app) => [...app.querySelectorAll("button, select, input, .strip-figure, .floating, canvas")]
  .filter((each) => !each.closest("[role=grid], [role=tabpanel], .overview-agent"))
  .filter((each) => {
    const { left, right, bottom } = each.getBoundingClientRect();
    return left < 0 || right > innerWidth || bottom > innerHeight;
  })
  .map((each) => each.outerHTML.slice(0, 100))"""


@pytest.fixture(scope="module")
def written(tmp_path_factory: pytest.TempPathFactory) -> Path:
    view = tl.demo().view(agent="all", time_range=(at(0), at(2_000_000)), kinds=["user", "assistant", "tool"])
    title, note = "A title that is far too long for a phone " * 2, "A line.\n\n" * 12 + "The end."
    return view.to_html(tmp_path_factory.mktemp("phone") / "report.html", title=title, note=note).path


@pytest.fixture(params=[(390, 844), (844, 390)], ids=["upright", "sideways"])
def phone(request: pytest.FixtureRequest, browser: Browser, written: Path) -> Iterator[Report]:
    with guarded_page(browser, *request.param, has_touch=True, is_mobile=True) as page:
        report = Report(page)
        report.open(written)
        yield report


def assert_room(report: Report, part: Locator, share: float) -> None:
    box = part.bounding_box()
    assert box
    assert box["height"] >= share * report.page.evaluate("innerHeight")
    assert report.root.evaluate(OFF_SCREEN) == []


def test_each_part_has_room_and_takes_taps(phone: Report) -> None:
    assert_room(phone, phone.grid, 0.45)
    phone.of_kind("tool").first.tap()
    phone.inspector.get_by_role("tab", name="Result").tap()
    assert_room(phone, phone.inspector, 0.65)
    phone.inspector.get_by_role("button", name="Close").tap()

    phone.root.get_by_role("button", name="Findings").tap()
    findings = phone.root.get_by_role("region", name="Findings")
    assert_room(phone, findings, 0.65)
    findings.get_by_role("option").first.tap()
    expect(phone.inspector).to_contain_text("make migrate")
    phone.inspector.get_by_role("button", name="Close").tap()
    # Sideways there is room for the list beside the rows, so it stays open.
    if phone.page.evaluate("innerWidth > innerHeight"):
        findings.get_by_role("button", name="Close").tap()
    expect(phone.button("Clear range")).to_be_visible()
    assert_room(phone, phone.grid, 0.45)

    phone.root.locator(".toolbar-filter > button").tap()
    assert_room(phone, phone.grid, 0.45)
    phone.root.get_by_role("checkbox", name="Tool").tap()
    expect(phone.of_kind("tool")).to_have_count(0)

    phone.button("About this report").tap()
    for text in ("The end.", "Free text may still be sensitive"):
        phone.header.get_by_text(text).scroll_into_view_if_needed()
        expect(phone.header.get_by_text(text)).to_be_in_viewport()


def test_one_finger_brushes_and_two_zoom(phone: Report) -> None:
    device, box = phone.page.context.new_cdp_session(phone.page), phone.plot.bounding_box()
    assert box

    def swipe(*fingers: tuple[float, float]) -> None:
        for step in range(6):
            points = [
                {"id": i, "x": box["x"] + (a + (b - a) * step / 5) * box["width"], "y": box["y"] + 20}
                for i, (a, b) in enumerate(fingers)
            ]
            device.send(
                "Input.dispatchTouchEvent",
                {"type": "touchMove" if step else "touchStart", "touchPoints": points},
            )
        device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    whole = phone.row_count()
    swipe((0.4, 0.1), (0.6, 0.9))
    expect(phone.button("Reset zoom")).to_be_visible()
    assert (phone.row_count(), phone.inspector.count()) == (whole, 0)
    swipe((0.2, 0.7))
    expect(phone.button("Clear range")).to_be_visible()
    phone.until(lambda: phone.row_count() < whole)
    assert_room(phone, phone.grid, 0.45)
