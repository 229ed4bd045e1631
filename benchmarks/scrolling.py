"""Blank rows while a wheel scrolls the ledger in JupyterLab."""

from pathlib import Path
from time import monotonic

from tests.browser.lab import standalone

_SECONDS = 10
_NOTCH_PIXELS, _ROW_PIXELS = 120, 28
_NOTCHES_PER_SECOND = (12, 30)

# A frame is blank if the rows in the DOM leave any of the ledger's height uncovered.
_WATCH = """(grid) => {
  const counts = (window.counts = { blank: 0, frames: 0, from: grid.scrollTop });
  const look = () => {
    const { top, bottom } = grid.getBoundingClientRect();
    let covered = 0;
    for (const row of grid.querySelectorAll("[data-key]")) {
      const box = row.getBoundingClientRect();
      covered += Math.max(0, Math.min(box.bottom, bottom) - Math.max(box.top, top));
    }
    counts.frames++;
    counts.blank += covered < bottom - top - 28;
    if (window.counts === counts) requestAnimationFrame(look);
  };
  look();
}"""


def blank_frames(log: Path) -> dict[int, tuple[int, int]]:
    """By the speed that was reached, in rows a second: frames with a blank row, and all frames."""
    results = {}
    with standalone() as notebook:
        nb = notebook(f"import trajledger as tl\nsession = tl.open({str(log)!r})\nsession.totals()\nsession")
        nb.page.locator("canvas").wait_for()
        nb.page.wait_for_timeout(5000)
        nb.ledger.hover()
        for notches in _NOTCHES_PER_SECOND:
            nb.ledger.evaluate(_WATCH)
            start = monotonic()
            for notch in range(1, notches * _SECONDS + 1):
                nb.page.mouse.wheel(0, -_NOTCH_PIXELS)
                nb.page.wait_for_timeout(max(0, 1000 * (start + notch / notches - monotonic())))
            counts = nb.ledger.evaluate("(grid) => ({ ...counts, moved: counts.from - grid.scrollTop })")
            results[round(counts["moved"] / _ROW_PIXELS / (monotonic() - start))] = (
                counts["blank"],
                counts["frames"],
            )
    return results
