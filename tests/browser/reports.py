"""Reports opened from disk, and snapshots inside a page."""

import json
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from playwright.sync_api import Frame, Locator, Page, expect

from tests.browser.widget import Widget

_ALL_KEYS = """() => {
  dispatchEvent(new Event("beforeprint"));
  const rows = document.querySelector("[data-report]").shadowRoot.querySelectorAll(".paper [data-key]");
  const keys = [...rows].map((row) => row.dataset.key);
  dispatchEvent(new Event("afterprint"));
  return keys;
}"""


class Report(Widget):
    def __init__(self, page: Page | Frame) -> None:
        super().__init__(page)  # type: ignore[arg-type]
        self.header = self.root.get_by_role("banner")
        self.panel = self.inspector.get_by_role("tabpanel")

    def open(self, path: Path, state: dict[str, Any] | None = None) -> None:
        self.page.goto(path.as_uri() + (f"#state={quote(json.dumps(state))}" if state else ""))
        self.wait()
        self.settle()

    def tab(self, name: str) -> Locator:
        self.inspector.get_by_role("tab", name=name, exact=True).click()
        return self.panel

    def all_keys(self) -> list[str]:
        """Of every record that the filters leave, which only paper has at once."""
        return list(self.page.evaluate(_ALL_KEYS))

    def address(self) -> str:
        """`page.url` may lag behind it."""
        return str(self.page.evaluate("location.href"))

    def state(self) -> dict[str, Any]:
        """What the address holds."""
        return dict(json.loads(unquote(self.page.evaluate("location.hash").removeprefix("#state=")) or "{}"))


def snapshots(page: Page, count: int, of: int | None = None) -> list[Report]:
    """The first `count` of the page's snapshots."""
    frames = page.locator("iframe[title='trajledger report']")
    expect(frames).to_have_count(of or count)
    reports = []
    for element in frames.element_handles()[:count]:
        element.scroll_into_view_if_needed()
        frame = element.content_frame()
        assert frame
        reports.append(Report(frame))
        reports[-1].wait()
    return reports


def view_in(page: Page | Frame, number: int) -> Report:
    """One view of a report of several parts."""
    return Report(page.locator(f"#view-{number}"))  # type: ignore[arg-type]
