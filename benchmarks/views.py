"""What the kernel does for a view."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from statistics import median
from typing import Any

import trajledger as tl
from scripts.logs.writer.journal import frame

from .logs import NEEDLE, Log, Logs
from .tables import floor_ms
from .timing import Measure, Ratio, milliseconds, side_by_side

_ROUNDS = 21
_LINES_PER_STEP = 8
_ZSTD_MAGIC = frame(b"")[:4]


def first_window(logs: Logs) -> Ratio:
    def once(log: Log) -> float:
        with ExitStack() as cleanup:
            return milliseconds(lambda: cleanup.callback(tl.open(log.path).view().close))

    return side_by_side(lambda: once(logs.large), lambda: once(logs.small), _ROUNDS)


def search_over_floor(logs: Logs) -> Ratio:
    def search() -> float:
        with _loaded_view(logs.medium) as view:
            spent = milliseconds(lambda: _update(view, {"query": NEEDLE.upper()}))
            if len(view.records) != 1:
                raise AssertionError(f"{NEEDLE} was found {len(view.records)} times, and occurs once.")
        return spent

    return side_by_side(search, lambda: floor_ms(logs.medium), 5)


def change_over_floor(logs: Logs) -> Ratio:
    """The slowest of some filters, folds and ranges."""
    with _loaded_view(logs.large) as view:
        starts = view.requests["start"]
        times = starts.iloc[len(starts) // 5], starts.iloc[-len(starts) // 3]
        changes: list[tuple[str, Any, Any]] = [
            ("kinds", ["tool", "assistant"], None),
            ("failures_only", True, False),
            ("fold_turns", True, False),
            ("fold_calls", True, False),
            ("time_range", [time.timestamp() * 1000 for time in times], None),
        ]

        def once(name: str, value: Any, default: Any) -> float:
            spent = milliseconds(lambda: _update(view, {name: value}))
            _update(view, {name: default})
            return spent

        slowest = max(median(once(*change) for _ in range(7)) for change in changes)
    return Ratio(slowest, median(floor_ms(logs.medium) for _ in range(5)))


def append(logs: Logs) -> Ratio:
    with _growing(logs.large) as large, _growing(logs.small) as small:
        return side_by_side(large, small, _ROUNDS)


def _update(view: tl.View, change: dict[str, Any]) -> None:
    """As the browser asks for it, up to the new frame."""
    reply = view._answers.reply({"id": 0, "op": "update", "args": {"change": change, "viewport": None}})
    if "error" in reply:
        raise AssertionError(reply["error"])
    if reply["json"] == '"unfinished"':
        _update(view, change)


@contextmanager
def _loaded_view(log: Log) -> Iterator[tl.View]:
    session = tl.open(log.path)
    log.check(session.totals())
    with closing(session.view()) as view:
        yield view


@contextmanager
def _growing(log: Log) -> Iterator[Measure]:
    """A copy of the log loses its last steps. Each call writes one back, and times the refresh."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(shutil.copy(log.path, scratch))
        steps, session = iter(_cut_last_steps(path)), tl.open(path)

        def once() -> float:
            with path.open("ab") as file:
                file.write(next(steps))
            return milliseconds(session.refresh)

        with closing(session.view(kinds=["user", "assistant", "tool"])):
            yield once
        log.check(session.totals())


def _cut_last_steps(path: Path) -> list[bytes]:
    with path.open("r+b") as file:
        file.seek(-(2**21), os.SEEK_END)
        if path.suffix == ".zstd":
            steps = [_ZSTD_MAGIC + each for each in file.read().split(_ZSTD_MAGIC)[-_ROUNDS:]]
        else:
            lines = file.readlines()[-_ROUNDS * _LINES_PER_STEP :]
            steps = [
                b"".join(lines[at : at + _LINES_PER_STEP]) for at in range(0, len(lines), _LINES_PER_STEP)
            ]
        file.truncate(file.tell() - sum(map(len, steps)))
    return steps
