"""The sizes of reports, the time that one of a slice takes, and how soon one opens."""

import tempfile
from pathlib import Path

import pandas as pd

import trajledger as tl
from tests.browser.chromium import guarded_page, launch_chromium

from .logs import Log, Logs
from .tables import floor_ms
from .timing import Ratio, milliseconds, side_by_side

# Counted from the start of the navigation.
_FIRST_ROWS = """async () => {
  const rows = () => document.querySelector("[data-report]")?.shadowRoot.querySelector(".shell [data-key]");
  do await new Promise(requestAnimationFrame);
  while (!rows());
  return performance.now();
}"""


def report_bytes(log: Log) -> tuple[int, int]:
    """Of the two minutes from the log's middle record on, and of the whole log."""
    session = tl.open(log.path)
    log.check(session.totals())
    view = session.view(time_range=_two_minutes(session))
    with tempfile.TemporaryDirectory() as folder:
        part, whole = view.to_html(Path(folder, "part.html")), session.to_html(Path(folder, "whole.html"))
        view.close()
        return part.path.stat().st_size, whole.path.stat().st_size


def slice_over_floor(logs: Logs) -> Ratio:
    log = logs.medium
    minutes = _two_minutes(tl.open(log.path))

    def export() -> None:
        view = tl.open(log.path, cache=False).view(time_range=minutes)
        with tempfile.TemporaryDirectory() as folder:
            view.to_html(Path(folder, "part.html"))
        view.close()

    return side_by_side(lambda: milliseconds(export), lambda: floor_ms(log), 5)


def ten_views_over_one(logs: Logs) -> Ratio:
    """Each view is another two minutes of the log."""
    session = tl.open(logs.medium.path)
    views = [session.view(time_range=_two_minutes(session, at / 10)) for at in range(10)]
    with tempfile.TemporaryDirectory() as folder, launch_chromium() as browser:
        ten, one = (
            tl.report(*views[:count]).to_html(Path(folder, f"{count}.html")).path for count in (10, 1)
        )
        for view in views:
            view.close()

        def opening(path: Path) -> float:
            with guarded_page(browser) as page:
                page.goto(path.as_uri(), wait_until="commit")
                return float(page.evaluate(_FIRST_ROWS))

        return side_by_side(lambda: opening(ten), lambda: opening(one), 7)


def _two_minutes(session: tl.Session, share: float = 0.5) -> tuple[pd.Timestamp, pd.Timestamp]:
    start = session.tools["start"].iloc[int(len(session.tools) * share)]
    return start, start + pd.Timedelta(minutes=2)
