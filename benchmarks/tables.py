"""Reading a whole log into tables, and analysing them, in this process."""

import tempfile
from statistics import fmean

import pandas as pd

import trajledger as tl

from .logs import Log, Logs
from .timing import Ratio, milliseconds, side_by_side


def floor_ms(log: Log) -> float:
    return milliseconds(log.parse_floor)


def tables_over_floor(logs: Logs) -> Ratio:
    return side_by_side(lambda: _table_ms(logs.medium), lambda: floor_ms(logs.medium), 7)


def uncached_over_floor(logs: Logs) -> Ratio:
    return side_by_side(lambda: _read_ms(logs.medium, False), lambda: floor_ms(logs.medium), 7)


def again_over_floor(logs: Logs) -> Ratio:
    _read_ms(logs.medium, True)
    return side_by_side(lambda: _read_ms(logs.medium, True), lambda: floor_ms(logs.medium), 7)


def read_json_over_floor(logs: Logs) -> Ratio:
    log = logs.medium
    lines = sum(1 for _ in log.lines())

    def read() -> object:
        table = pd.read_json(log.path, lines=True, compression="zstd" if log.path.suffix == ".zstd" else None)
        if len(table) != lines:
            raise AssertionError(f"pandas has {len(table)} rows of {log.path}, and should have {lines}.")
        return table

    return side_by_side(lambda: milliseconds(read), lambda: floor_ms(log), 3)


def large_over_medium(logs: Logs) -> Ratio:
    def medium() -> float:
        # A median of short runs would leave out busy moments, which a long run cannot escape.
        return fmean(_table_ms(logs.medium) for _ in range(10))

    return side_by_side(lambda: _table_ms(logs.large), medium, 3)


def analysis_over_floor(logs: Logs) -> Ratio:
    def analyse() -> float:
        session = tl.open(logs.medium.path)
        logs.medium.check(session.totals())
        return milliseconds(lambda: (session.costs(), session.findings()))

    return side_by_side(analyse, lambda: floor_ms(logs.medium), 5)


def _table_ms(log: Log) -> float:
    """A first read, which fills the cache."""
    with tempfile.TemporaryDirectory() as cache:
        return _read_ms(log, cache)


def _read_ms(log: Log, cache: str | bool) -> float:
    sessions = []

    def read() -> object:
        sessions.append(session := tl.open(log.path, cache=cache))
        return session.records, session.requests, session.tools

    spent = milliseconds(read)
    log.check(sessions[0].totals())
    return spent
