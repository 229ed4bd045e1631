"""The sizes of reports."""

import tempfile
from pathlib import Path

import pandas as pd

import trajledger as tl

from .logs import Log


def report_bytes(log: Log) -> tuple[int, int]:
    """Of the two minutes from the log's middle record on, and of the whole log."""
    session = tl.open(log.path)
    log.check(session.totals())
    start = session.tools["start"].iloc[len(session.tools) // 2]
    view = session.view(time_range=(start, start + pd.Timedelta(minutes=2)))
    with tempfile.TemporaryDirectory() as folder:
        part, whole = view.to_html(Path(folder, "part.html")), session.to_html(Path(folder, "whole.html"))
        view.close()
        return part.path.stat().st_size, whole.path.stat().st_size
