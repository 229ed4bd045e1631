"""The kernel's times. Logs take turns, so that a busy moment falls on all of them."""

import os
from collections.abc import Mapping
from pathlib import Path
from statistics import median
from time import perf_counter

import trajledger as tl

_ROUNDS = 21
_STEP = b'{"type":"step/start"'


def first_window_seconds(logs: list[Path]) -> list[float]:
    """From `open` to a view whose state holds the last rows and their marks."""

    def once(log: Path) -> float:
        start = perf_counter()
        view = tl.open(log).view()
        seconds = perf_counter() - start
        view.close()
        return seconds

    return _medians([[once(log) for log in logs] for _ in range(_ROUNDS)])


def append_seconds(logs: list[Path], last_totals: Mapping[str, int | None]) -> list[float]:
    """From `refresh` to a new frame. Each plain log's last steps are cut off and written back one by one."""
    steps = [_cut_last_steps(log) for log in logs]
    sessions = [tl.open(log) for log in logs]
    views = [session.view(kinds=["user", "assistant", "tool"]) for session in sessions]

    def once(log: Path, session: tl.Session, step: bytes) -> float:
        with log.open("ab") as file:
            file.write(step)
        start = perf_counter()
        session.refresh()
        return perf_counter() - start

    rounds = [list(map(once, logs, sessions, step)) for step in zip(*steps, strict=True)]
    if sessions[-1].totals() != last_totals:
        raise AssertionError(f"totals are {sessions[-1].totals()}, and should be {last_totals}")
    for view in views:
        view.close()
    return _medians(rounds)


def _cut_last_steps(log: Path) -> list[bytes]:
    with log.open("r+b") as file:
        file.seek(-(2**22), os.SEEK_END)
        steps = [_STEP + step for step in file.read().split(_STEP)[-_ROUNDS:]]
        file.truncate(file.tell() - sum(map(len, steps)))
    return steps


def _medians(rounds: list[list[float]]) -> list[float]:
    return [median(times) for times in zip(*rounds, strict=True)]
