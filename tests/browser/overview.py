"""Drives the Overview, and reads what it painted."""

from pathlib import Path
from typing import Literal

from playwright.sync_api import Locator, expect

from tests.browser.checks import until
from tests.browser.lab import Notebook
from tests.browser.widget import FIXTURES, Widget

# The page coordinates of each run of a theme colour, on the canvas's line that has most of it.
PAINTED_RUNS = """async (canvas, variable) => {
  await new Promise(requestAnimationFrame);
  const colour = parseInt(getComputedStyle(canvas).getPropertyValue(variable).slice(1), 16);
  const { width, height } = canvas;
  const pixels = new DataView(canvas.getContext("2d").getImageData(0, 0, width, height).data.buffer);
  const painted = (x, y) => x >= 0 && pixels.getUint32(4 * (y * width + x)) === colour * 256 + 255;
  const lines = Array.from({ length: height }, (_, y) =>
    ({ y, xs: Array.from({ length: width }, (_, x) => x).filter((x) => painted(x, y)) }));
  const { y, xs } = lines.reduce((best, line) => (line.xs.length > best.xs.length ? line : best));
  const { left, top } = canvas.getBoundingClientRect();
  const ends = xs.filter((x) => !xs.includes(x + 1));
  return xs.filter((x) => !painted(x - 1, y)).map((x, i) => [left + x, left + ends[i] + 1, top + y + 1]);
}"""

# Vega clears the canvas once for each drawing.
COUNT_DRAWINGS = """(canvas) => {
  const drawings = { count: 0 };
  const context = canvas.getContext("2d");
  const clear = context.clearRect.bind(context);
  context.clearRect = (...box) => {
    drawings.count += 1;
    clear(...box);
  };
  return drawings;
}"""


class Overview:
    """The Overview of the notebook's one view."""

    def __init__(self, nb: Notebook) -> None:
        self.nb = nb
        self.mouse = nb.page.mouse
        self.root = nb.page.get_by_role("group", name="Overview")
        self.plot = self.root.get_by_role("application")
        self.tooltip = self.root.get_by_role("tooltip")
        self.chip = self.button("Clear range")
        self.reset = self.button("Reset zoom")

    def show(self, session: Path | None = FIXTURES / "v4") -> None:
        """Show a log, or the demo."""
        opened = f"tl.open({str(session)!r})" if session else "tl.demo()"
        self.nb.run(f"import trajledger as tl; session = {opened}")
        self.nb.run_cell(0)
        Widget(self.nb.page).wait()
        expect(self.root.locator(".overview-date")).to_be_visible()
        self.nb.settle()

    def button(self, name: str) -> Locator:
        return self.root.get_by_role("button", name=name)

    def runs(self, variable: str) -> list[list[float]]:
        """The left, right and y of each stretch that the chart painted in a theme colour."""
        return list(self.root.locator("canvas").evaluate(PAINTED_RUNS, variable))

    def point(self, share: float) -> tuple[float, float]:
        """A point on the plot's top edge, clear of all bars."""
        box = self.plot.bounding_box()
        assert box
        return round(box["x"] + share * box["width"]), box["y"] + 1

    def drag(self, start: float, end: float, button: Literal["left", "right"] = "left") -> None:
        self.mouse.move(*self.point(start))
        self.mouse.down(button=button)
        self.mouse.move(*self.point(end), steps=3)
        self.mouse.up(button=button)

    def zoom_with_ctrl(self, share: float, wheel: int) -> None:
        self.mouse.move(*self.point(share))
        self.nb.page.keyboard.down("Control")
        self.mouse.wheel(0, wheel)
        self.nb.page.keyboard.up("Control")

    def changed(self, expression: str, before: object = None) -> object:
        """Wait until a Python expression differs from `before`, and return it."""
        until(lambda: self.nb.eval(expression) != before)
        self.nb.settle()
        return self.nb.eval(expression)

    def range_after(self, before: list[int] | None = None) -> list[int]:
        milliseconds = "view.time_range and [round(time.timestamp() * 1000) for time in view.time_range]"
        value = self.changed(milliseconds, before)
        assert isinstance(value, list)
        return value
