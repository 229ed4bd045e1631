"""The Overview in real JupyterLab. Its scales, rows and bins are tested beside their code."""

import re
from pathlib import Path
from typing import Literal

import pytest
from playwright.sync_api import Locator, expect

from scripts.logs.large import write_large
from tests.browser.lab import Notebook, Notebooks

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "fixtures/dsh"
AXE = ROOT / "js/node_modules/axe-core/axe.min.js"

SERIOUS_FAULTS = """async (element) => (await axe.run(element)).violations
  .filter(({ impact }) => impact === "serious" || impact === "critical")
  .map(({ id, nodes }) => `${id}: ${nodes[0].html}`)"""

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
        self.mouse.move(0, 0)
        self.root.evaluate_all("(old) => old.forEach((element) => { element.ariaLabel = 'replaced'; })")
        self.nb.run(f"session = tl.open({str(session)!r})" if session else "session = tl.demo()")
        self.nb.run_cell(0)
        expect(self.plot).to_have_attribute("aria-busy", "false")
        expect(self.root.locator(".overview-date")).to_be_visible()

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
        for _ in range(100):
            if (value := self.nb.eval(expression)) != before:
                return value
            self.nb.page.wait_for_timeout(100)
        raise AssertionError(f"{expression} is still {before}")

    def range_after(self, before: list[int] | None = None) -> list[int]:
        milliseconds = "view.time_range and [round(time.timestamp() * 1000) for time in view.time_range]"
        value = self.changed(milliseconds, before)
        assert isinstance(value, list)
        return value


@pytest.fixture(scope="module")
def overview(shared_notebook: Notebooks) -> Overview:
    nb = shared_notebook("view = session.view(tz='UTC')\nview", run=False)
    nb.run("import trajledger as tl")
    return Overview(nb)


def test_replies_are_split_in_true_proportion_and_follow_the_theme(overview: Overview) -> None:
    overview.show()
    expect(overview.root).to_contain_text("2026-10-01")
    expected = overview.nb.eval("(session.requests.ttft_ms / session.requests.duration_ms).tolist()")
    for theme in ("dark", "light"):
        overview.nb.set_theme(theme)
        replies = zip(overview.runs("--model-wait-bar"), overview.runs("--model-bar"), strict=True)
        drawn = [(decoding[0] - wait[0]) / (decoding[1] - wait[0]) for wait, decoding in replies]
        assert drawn == pytest.approx(expected, abs=0.03)


def test_the_three_scales(overview: Overview) -> None:
    overview.show()

    def widths(scale: str) -> list[float]:
        overview.button(scale).click()
        return [right - left for left, right, _ in overview.runs("--tools-bar")]

    expect(overview.button("Active")).to_have_attribute("aria-pressed", "true")
    equal = widths("Equal")
    assert max(equal) - min(equal) <= 1
    assert max(widths("Active")) > 10 * max(widths("Real time"))


def test_a_range_is_drawn_resized_moved_and_cleared(overview: Overview) -> None:
    overview.show()
    everything = overview.nb.eval("len(view.records)")
    overview.drag(0.3, 0.1)
    drawn = overview.range_after()
    assert 0 < overview.nb.eval("len(view.records)") < everything

    overview.drag(0.3, 0.4)
    resized = overview.range_after(drawn)
    assert resized[0] == drawn[0]
    assert resized[1] > drawn[1]

    overview.drag(0.2, 0.25)
    moved = overview.range_after(resized)
    assert moved[0] > resized[0]
    assert moved[1] - moved[0] == pytest.approx(resized[1] - resized[0], abs=2)

    overview.mouse.click(*overview.point(0.8), button="right")
    expect(overview.chip).to_have_count(0)
    expect(overview.nb.page.locator(".lm-Menu")).to_have_count(0)
    overview.changed("view.time_range is None", False)


def test_a_range_from_python_is_drawn_over_its_records_and_survives_a_click(overview: Overview) -> None:
    overview.show()
    left, right, y = overview.runs("--tools-bar")[1]
    overview.nb.run("call = session.tools.iloc[2]; view.time_range = (call.start, call.end)")
    expect(overview.chip).to_have_accessible_description("09:00:02.055 – 09:00:03.555 1.50 s")
    handles = [(start + end) / 2 for start, end, _ in overview.runs("--accent")]
    assert handles == pytest.approx([left, right], abs=2)

    overview.mouse.click(*overview.point(0.99))
    overview.mouse.click((left + right) / 2, y)
    assert overview.changed("view.selected") == overview.nb.eval("call.key")
    expect(overview.nb.ledger.get_by_role("row", selected=True)).to_be_in_viewport()
    assert overview.nb.eval("view.time_range == (call.start, call.end)")

    overview.chip.click()
    overview.changed("view.time_range is None", False)


def test_a_log_with_no_times_is_brushed_by_position(overview: Overview, tmp_path: Path) -> None:
    log = (FIXTURES / "v4/session.v4.jsonl").read_text(encoding="utf-8")
    (tmp_path / "untimed.jsonl").write_text(re.sub(r'"time0?":\s*\d+,', "", log), encoding="utf-8")
    overview.show(tmp_path / "untimed.jsonl")
    expect(overview.button("Real time")).to_be_disabled()
    everything = overview.nb.eval("view.records.key.tolist()")
    slot = 1 / len(everything)
    overview.drag(2.5 * slot, 5.5 * slot)
    assert overview.changed("view.records.key.tolist()", everything) == everything[2:6]
    assert overview.nb.eval("view.time_range") is None


def test_the_wheel_zooms_with_ctrl_or_focus_and_a_right_drag_pans(overview: Overview) -> None:
    overview.show()
    overview.mouse.move(*overview.point(0.5))
    overview.mouse.wheel(0, -300)
    overview.runs("--tools-bar")
    expect(overview.reset).to_have_count(0)
    overview.zoom_with_ctrl(0.5, -300)
    overview.reset.click()

    overview.drag(0.4, 0.6)
    chosen = overview.range_after()
    overview.mouse.wheel(0, -300)
    expect(overview.reset).to_be_visible()
    scrollbar = overview.root.get_by_role("scrollbar")
    before = scrollbar.get_attribute("aria-valuenow") or ""
    overview.drag(0.5, 0.3, button="right")
    expect(scrollbar).not_to_have_attribute("aria-valuenow", before)
    assert overview.range_after() == chosen

    scrollbar.press("Home")
    expect(scrollbar).to_have_attribute("aria-valuenow", "0")
    overview.plot.press("0")
    expect(overview.reset).to_have_count(0)


def test_hovering_shows_exact_times(overview: Overview) -> None:
    overview.show()
    left, right, y = overview.runs("--model-bar")[0]
    overview.mouse.move((left + right) / 2, y)
    expect(overview.tooltip.get_by_role("definition")).to_have_text(
        ["2026-10-01 09:00:00.034 UTC", "2026-10-01 09:00:01.363 UTC", "1.329 s", "769 ms", "560 ms"]
    )


def test_a_long_log_is_binned_refines_on_a_click_and_loads_older_pages(
    overview: Overview, tmp_path: Path
) -> None:
    write_large(tmp_path / "long.jsonl", records=20_000)
    overview.show(tmp_path / "long.jsonl")
    cursor = overview.root.locator(".overview-cursor")
    overview.mouse.move(*overview.point(0.5))
    expect(cursor).to_be_visible()
    older = overview.button("Load earlier history")
    older.hover()
    expect(cursor).to_have_count(0)

    axis = overview.root.locator(".overview-axis")
    before = axis.text_content() or ""
    older.click()
    expect(axis).not_to_have_text(before)
    expect(overview.plot).to_have_attribute("data-binned", "true")
    left, right, y = overview.runs("--danger")[-1]
    overview.mouse.click((left + right) / 2, y + 2)
    expect(overview.plot).to_have_attribute("data-binned", "false")
    expect(older).to_have_count(0)


def test_every_agent_has_lanes_and_a_click_on_its_bar_switches_the_ledger(overview: Overview) -> None:
    overview.show(FIXTURES / "subagents-grandchild")
    names = overview.root.locator(".overview-name")
    expect(names).to_have_count(3)
    expect(names.first).to_have_attribute("aria-current", "true")
    overview.nb.run("view.kinds = ['user']; call = session.records.query('kind == \"assistant\"').iloc[2]")

    box = names.last.bounding_box()
    assert box
    overview.mouse.click(overview.point(0.4)[0], box["y"] + 13)
    assert overview.changed("view.selected") == overview.nb.eval("call.key")
    expect(names.last).to_have_attribute("aria-current", "true")
    expect(overview.nb.ledger.get_by_role("row", selected=True)).to_be_visible()


def test_the_height_moves_by_keys_and_by_drag(overview: Overview) -> None:
    overview.show(None)
    grip = overview.root.get_by_role("separator")
    most = grip.get_attribute("aria-valuemax") or ""
    grip.press("Home")
    expect(overview.plot).to_have_css("height", "54px")
    grip.press("ArrowDown")
    expect(overview.plot).to_have_css("height", "81px")
    grip.hover()
    overview.mouse.down()
    overview.mouse.move(500, 900)
    overview.mouse.up()
    expect(overview.plot).to_have_css("height", f"{most}px")


def test_axe_finds_nothing_serious(overview: Overview) -> None:
    overview.show(None)
    overview.nb.page.add_script_tag(path=AXE)
    overview.drag(0.2, 0.6)
    overview.zoom_with_ctrl(0.5, -200)
    expect(overview.reset).to_be_visible()
    assert overview.root.evaluate(SERIOUS_FAULTS) == []
