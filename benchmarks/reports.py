"""The sizes of reports, and the time that one of a slice takes."""

import tempfile
from pathlib import Path

import pandas as pd

import trajledger as tl

from .logs import Log, Logs
from .tables import floor_ms
from .timing import Ratio, milliseconds, side_by_side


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


def _two_minutes(session: tl.Session) -> tuple[pd.Timestamp, pd.Timestamp]:
    start = session.tools["start"].iloc[len(session.tools) // 2]
    return start, start + pd.Timedelta(minutes=2)
