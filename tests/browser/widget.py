"""What the tests of the ledger and its shell do to a view."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from playwright.sync_api import Locator, Page, expect

from tests.browser.checks import until
from tests.browser.lab import Notebook

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "fixtures/dsh"

# Keeps the kernel busy until a test creates the file `release`.
BUSY_CELL = """import time
print("running")
while not release.exists():
    time.sleep(0.05)"""

_IS_DRAWN = """(app) =>
  ["grid", "application"].every((role) => app.querySelector(`[role=${role}][aria-busy=false]`))
  && app.querySelector(".findings-count")?.textContent !== '…'"""
_TWO_FRAMES = "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
_IN_SIGHT = """(grid) => {
  const { top, bottom } = grid.getBoundingClientRect();
  return [...grid.querySelectorAll("[data-key]")]
    .map((row) => [row.dataset.key, row.getBoundingClientRect()])
    .filter(([, box]) => box.top >= top && box.bottom <= bottom)
    .map(([key, box]) => [key, box.top - top]);
}"""


class Widget:
    """One view on a page."""

    def __init__(self, page: Page, nth: int = 0) -> None:
        self.page = page
        self.root = page.locator(".app.shell").nth(nth)
        self.grid = self.root.get_by_role("grid")
        self.rows = self.root.locator("[role=row][data-key]")
        self.folded = self.root.locator("[role=row][data-kind=folded]")
        self.selected = self.root.locator("[role=row][aria-selected=true]")
        self.inspector = self.root.get_by_role("complementary")
        self.search = self.root.get_by_role("searchbox")
        self.strip = self.root.locator(".strip")
        self.plot = self.root.get_by_role("application")

    def button(self, name: str) -> Locator:
        return self.root.get_by_role("button", name=name, exact=True)

    def row(self, key: str) -> Locator:
        return self.root.locator(f'[role=row][data-key="{key}"]')

    def of_kind(self, kind: str) -> Locator:
        return self.root.locator(f"[role=row][data-kind={kind}]")

    def expect_row_count(self, count: int) -> None:
        expect(self.grid).to_have_attribute("aria-rowcount", str(count))

    def row_count(self) -> int:
        return int(self.grid.get_attribute("aria-rowcount") or 0)

    def settle(self) -> None:
        """Wait until scroll events are handled and every mounted row has arrived."""
        self.page.evaluate(_TWO_FRAMES)
        expect(self.root.locator(".ledger-blank")).to_have_count(0)

    def scroll_to(self, share: float) -> None:
        self.grid.evaluate("(e, share) => { e.scrollTop = share * (e.scrollHeight - e.clientHeight) }", share)
        self.settle()

    def in_sight(self) -> dict[str, float]:
        """The rows that are wholly in sight, with their distance from the ledger's top."""
        return dict(self.grid.evaluate(_IN_SIGHT))

    def expect_unmoved(self, before: dict[str, float]) -> None:
        self.settle()
        after = self.in_sight()
        assert before
        assert all(key in after and abs(after[key] - top) <= 1 for key, top in before.items()), (
            before,
            after,
        )

    def brush(self, start: float, end: float) -> None:
        """Drag across the Overview, between two shares of its width."""
        expect(self.plot).to_have_attribute("aria-busy", "false")
        self.plot.scroll_into_view_if_needed()
        box = self.plot.bounding_box()
        assert box
        self.page.mouse.move(box["x"] + start * box["width"], box["y"] + 2)
        self.page.mouse.down()
        self.page.mouse.move(box["x"] + end * box["width"], box["y"] + 2, steps=3)
        self.page.mouse.up()
        expect(self.button("Clear range")).to_be_visible()

    def set_width(self, pixels: int) -> None:
        self.root.evaluate("(app, width) => { app.getRootNode().host.style.width = width + 'px' }", pixels)
        self.settle()

    def until(self, read: Callable[[], Any], wanted: Any = True) -> None:
        """Wait for something that Playwright has no assertion for."""
        until(read, wanted)

    def wait(self) -> None:
        """Until the rows and the Overview are drawn, and the findings and the cost have come."""
        self.until(lambda: self.root.evaluate(_IS_DRAWN))


class NotebookWidget(Widget):
    """A notebook whose first cell shows `view`, and whose second is `BUSY_CELL`."""

    def __init__(self, notebook: Callable[..., Notebook]) -> None:
        self.nb = notebook("view", BUSY_CELL, run=False)
        super().__init__(self.nb.page)
        self._setup = "import pathlib, trajledger as tl"

    def show(self, log: str | Path | None = None, **options: Any) -> None:
        """Show a fixture, a path or the demo in a new view."""
        opened = "tl.demo()" if log is None else f"tl.open({str(FIXTURES / log)!r})"
        self.page.locator(".app.shell").evaluate_all("(old) => old.forEach((app) => { app.className = '' })")
        self.nb.run(f"{self._setup}; session = {opened}; view = session.view(**{options!r})")
        self._setup = "view.close()"
        self.nb.run_cell(0)
        self.wait()
        self.nb.settle()

    def expect_python(self, expression: str, wanted: Any) -> None:
        self.nb.expect(expression, wanted)

    def occupy_kernel(self, release: Path) -> None:
        """Run a cell that lasts until `release` exists."""
        self.nb.run(f"release = pathlib.Path({str(release)!r})")
        self.nb.run_cell(1, wait=False)
        expect(self.nb.cell_output(1)).to_contain_text("running")
