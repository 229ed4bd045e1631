"""The three tables of one run in each format, and of real logs."""

import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import orjson

import trajledger as tl
from scripts.logs.steps import PLUGIN, WRITERS, turns_of
from trajledger._readers.entry_points import declared_readers
from trajledger._readers.plugins import installed_readers

from .timing import Ratio, milliseconds, side_by_side

CALLS = 5000
_REAL_LOGS = 25


def generated(scale: float) -> Iterator[tuple[str, Ratio, Ratio]]:
    """For each format: a first read, and a later one."""
    turns = turns_of(round(CALLS * scale))
    with tempfile.TemporaryDirectory() as scratch:
        _install_plugin(Path(scratch))
        for name, write in WRITERS.items():
            write(path := Path(scratch, f"{name}.json"), turns)
            got, want = tl.open(path).totals()["tool_calls"], sum(len(each.steps) for each in turns)
            if got != want:
                raise AssertionError(f"{name} has {got} calls, and should have {want}.")
            yield name, *_measures([path], is_document=name == "ATIF")


def real(folder: Path) -> tuple[Ratio, Ratio]:
    return _measures(sorted(folder.rglob("*.jsonl"), key=lambda path: path.stat().st_size)[-_REAL_LOGS:])


def parse_floor(paths: Sequence[Path]) -> None:
    for path in paths:
        with path.open("rb", buffering=2**20) as file:
            for line in file:
                try:
                    orjson.loads(line)
                except orjson.JSONDecodeError:
                    continue


def _measures(paths: Sequence[Path], is_document: bool = False) -> tuple[Ratio, Ratio]:
    def read(cache: bool) -> float:
        sessions = (tl.open(path, cache=cache) for path in paths)
        return milliseconds(lambda: [(each, each.records, each.requests, each.tools) for each in sessions])

    def floor() -> float:
        return milliseconds(
            lambda: orjson.loads(paths[0].read_bytes()) if is_document else parse_floor(paths)
        )

    read(True)
    return side_by_side(lambda: read(False), floor, 5), side_by_side(lambda: read(True), floor, 5)


def _install_plugin(site: Path) -> None:
    (info := site / "notes-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: notes\nVersion: 1.0\n", encoding="utf-8")
    (info / "entry_points.txt").write_text("[trajledger.readers]\nnotes = notes_reader\n", encoding="utf-8")
    (site / "notes_reader.py").write_text(PLUGIN, encoding="utf-8")
    sys.path.append(str(site))
    declared_readers.cache_clear()
    installed_readers.cache_clear()
