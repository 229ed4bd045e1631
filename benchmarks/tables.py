"""Reading a whole log into tables, and analysing them, in this process."""

import pandas as pd

import trajledger as tl

from .logs import Log, Logs
from .timing import Ratio, seconds, side_by_side


def floor_seconds(log: Log) -> float:
    return seconds(log.parse_floor)


def tables_over_floor(logs: Logs) -> Ratio:
    return side_by_side(lambda: _table_seconds(logs.medium), lambda: floor_seconds(logs.medium), 7)


def read_json_over_floor(logs: Logs) -> Ratio:
    log = logs.medium

    def read() -> object:
        return pd.read_json(log.path, lines=True, compression="zstd" if log.path.suffix == ".zstd" else None)

    return side_by_side(lambda: seconds(read), lambda: floor_seconds(log), 3)


def large_over_medium(logs: Logs) -> Ratio:
    return side_by_side(lambda: _table_seconds(logs.large), lambda: _table_seconds(logs.medium), 5)


def analysis_over_floor(logs: Logs) -> Ratio:
    def analyse() -> float:
        session = tl.open(logs.medium.path)
        logs.medium.check(session.totals())
        return seconds(lambda: (session.costs(), session.findings()))

    return side_by_side(analyse, lambda: floor_seconds(logs.medium), 5)


def _table_seconds(log: Log) -> float:
    sessions = []

    def read() -> object:
        sessions.append(session := tl.open(log.path))
        return session.records, session.requests, session.tools

    spent = seconds(read)
    log.check(sessions[0].totals())
    return spent
