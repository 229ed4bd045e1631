"""The widget in JupyterLab."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from statistics import median, quantiles
from time import monotonic
from typing import NamedTuple

from playwright.sync_api import Locator, Page, expect

from tests.browser.lab import standalone
from tests.browser.widget import Widget

from .logs import Log, Logs
from .timing import Ratio, side_by_side

_SECONDS = 6
_NOTCH_PIXELS = 120

_FIRST_ROWS = """async (index) => {
  const { content } = jupyterapp.shell.currentWidget;
  const roots = (node) => [...node.querySelectorAll("*")].flatMap((each) => each.shadowRoot ?? []);
  const has = (node, what) => node.querySelector(what) || roots(node).some((each) => has(each, what));
  content.activeCellIndex = index;
  const start = performance.now();
  jupyterapp.commands.execute("notebook:run-cell");
  do await new Promise(requestAnimationFrame);
  while (!has(content.widgets[index].node, "[role=row][data-key]"));
  const rows = performance.now() - start;
  while (!has(content.widgets[index].node, "[role=application][aria-busy=false] canvas"))
    await new Promise(requestAnimationFrame);
  return [rows, performance.now() - start];
}"""
# A frame is blank if the rows in the DOM leave any of the ledger's height uncovered.
_WATCH = """(grid) => {
  const seen = (window.seen = { blank: 0, frames: [], tasks: 0 });
  const tasks = new PerformanceObserver((list) => (seen.tasks += list.getEntries().length));
  tasks.observe({ type: "longtask" });
  let last;
  const look = (now) => {
    if (window.seen !== seen) return tasks.disconnect();
    const { top, bottom } = grid.getBoundingClientRect();
    let covered = 0;
    const rows = grid.role === "feed" ? "article"
      : grid.matches(".changes-diffs") ? "[data-index]" : "[data-key], [role=treeitem]";
    for (const row of grid.querySelectorAll(rows)) {
      const box = row.getBoundingClientRect();
      covered += Math.max(0, Math.min(box.bottom, bottom) - Math.max(box.top, top));
    }
    seen.blank += covered < bottom - top - 28;
    if (last) seen.frames.push(now - last);
    last = now;
    requestAnimationFrame(look);
  };
  requestAnimationFrame(look);
}"""


class Frames(NamedTuple):
    gesture: str
    median_ms: float
    p95_ms: float
    long_tasks: int
    blank: int
    frames: int


def first_rows_over_demo(logs: Logs) -> Ratio:
    opened = f"tl.open({str(logs.large.path)!r})", "tl.demo()"
    with standalone() as notebook:
        nb = notebook(*(f"view = {each}.view()\nview" for each in opened), run=False)
        nb.run("import trajledger as tl")

        def once(cell: int) -> float:
            spent = float(nb.page.evaluate(_FIRST_ROWS, cell)[0])
            # Its costs are still on their way.
            nb.page.wait_for_timeout(1500)
            nb.run("view.close()")
            nb.command("notebook:clear-all-cell-outputs")
            expect(nb.rows).to_have_count(0)
            return spent

        return side_by_side(lambda: once(0), lambda: once(1), 7)


def overview_over_rows(logs: Logs) -> Ratio:
    times = []
    for _ in range(3):
        with standalone() as notebook:
            nb = notebook(f"import trajledger as tl\ntl.open({str(logs.medium.path)!r})", run=False)
            nb.run("pass")
            times.append(nb.page.evaluate(_FIRST_ROWS, 0))
    rows, overview = map(median, zip(*times, strict=True))
    return Ratio(overview, rows)


def frame_times(log: Log) -> Iterator[Frames]:
    with standalone() as notebook:
        opening = f"session = tl.open({str(log.path)!r})"
        nb = notebook("import trajledger as tl", opening, "session", run=False)
        nb.run_cell(0)
        nb.run_cell(1)
        log.check(nb.eval("session.totals()"))
        nb.run("session.findings()")
        nb.run_cell(2)
        widget, mouse = Widget(nb.page), nb.page.mouse
        expect(widget.plot).to_have_attribute("aria-busy", "false", timeout=120_000)
        nb.page.wait_for_timeout(10_000)
        box = widget.plot.bounding_box()
        assert box

        def point_at(share: float) -> None:
            mouse.move(box["x"] + share * box["width"], box["y"] + 2)

        def watched(gesture: str, per_second: int, step: Callable[[float], None]) -> Frames:
            return _watched(widget.grid, gesture, per_second, step)

        widget.grid.hover()
        yield watched("Scrolling, 12 notches a second", 12, lambda _: mouse.wheel(0, -_NOTCH_PIXELS))
        yield watched("Scrolling, 30 notches a second", 30, lambda _: mouse.wheel(0, -_NOTCH_PIXELS))
        point_at(0.1)
        mouse.down()
        yield watched("Brushing", 30, lambda share: point_at(0.15 + 0.7 * share))
        mouse.up()
        point_at(0.5)
        nb.page.keyboard.down("Control")
        yield watched("Zooming", 12, lambda share: mouse.wheel(0, _NOTCH_PIXELS * (-1 if share < 0.5 else 1)))


def frame_times_of_conversation(log: Log) -> Iterator[Frames]:
    with _showing(log, "conversation") as page:
        (feed := page.get_by_role("feed", name="Conversation")).hover()
        for rate in (12, 30):
            gesture = f"Scrolling the Conversation, {rate} notches a second"
            yield _watched(feed, gesture, rate, lambda _: page.mouse.wheel(0, -_NOTCH_PIXELS))


def frame_times_of_changes(log: Log) -> Iterator[Frames]:
    with _showing(log, "changes") as page:
        for name in ("tree", "diffs"):
            (scroller := page.locator(f".changes-{name}")).hover()
            gesture = f"Scrolling the {name} of Changes, 12 notches a second"
            yield _watched(scroller, gesture, 12, lambda _: page.mouse.wheel(0, _NOTCH_PIXELS))


@contextmanager
def _showing(log: Log, mode: str) -> Iterator[Page]:
    with standalone() as notebook:
        opening = f"session = tl.open({str(log.path)!r})"
        nb = notebook("import trajledger as tl", opening, f"session.view(mode={mode!r})", run=False)
        nb.run_cell(0)
        nb.run_cell(1)
        log.check(nb.eval("session.totals()"))
        nb.run("session.findings()")
        nb.run_cell(2)
        shown = nb.page.locator(".changes, .conversation-feed")
        expect(shown).to_have_attribute("aria-busy", "false", timeout=120_000)
        nb.page.wait_for_timeout(10_000)
        yield nb.page


def _watched(scroller: Locator, gesture: str, per_second: int, step: Callable[[float], None]) -> Frames:
    scroller.evaluate(_WATCH)
    _repeat(scroller.page, per_second, step)
    seen = scroller.page.evaluate("window.seen")
    cuts = quantiles(seen["frames"], n=20)
    return Frames(gesture, cuts[9], cuts[18], seen["tasks"], seen["blank"], len(seen["frames"]))


def _repeat(page: Page, per_second: int, step: Callable[[float], None]) -> None:
    start, count = monotonic(), per_second * _SECONDS
    for done in range(1, count + 1):
        step(done / count)
        page.wait_for_timeout(max(0, 1000 * (start + done / per_second - monotonic())))
