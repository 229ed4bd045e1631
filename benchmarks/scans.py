"""Scans of many sessions beside ccusage, each in a new process."""

import json
import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import Any

from .formats import parse_floor
from .logs import Logs
from .processes import check_sums, run
from .timing import Ratio, milliseconds, side_by_side

MEGABYTES = 0.5
ROWS = (
    ("First scan, over the floor", "≤ 3"),
    ("First scan with `cache=False`, over the floor", ""),
    ("ccusage, over the floor", ""),
    ("Scan with nothing changed, over the floor", "≤ 0.5"),
    ("Search by regular expression, over the floor", "≤ 3"),
    ("The same with no plain word in it", "≤ 3"),
    ("Peak memory of the largest process", "≤ 400 MB for 1 GB of logs"),
)
_PEER = "ccusage@20.0.24"
_ROUNDS = 3
_SCAN = """
import json, pathlib, resource, sys, time
import trajledger as tl

start = time.perf_counter()
runs = tl.scan(sys.argv[1], cache=sys.argv[2] or False)
sessions, scanned = runs.sessions, time.perf_counter()
searches = []
for pattern in sys.argv[3:]:
    begun = time.perf_counter()
    runs.search(pattern, regex=True)
    searches.append(1000 * (time.perf_counter() - begun))
own = int(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
print(json.dumps({
    "scan": 1000 * (scanned - start),
    "searches": searches,
    "megabytes": max(own, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss) / 1024,
    "totals": runs.totals(),
}))
"""
# Only the first lets a search pass over sessions without parsing them.
_PATTERNS = r"timed? ?out after \d+", r"\d{3}[-.]\d{4}"


def measures(logs: Path, tools: Path) -> Sequence[object]:
    """One for each of `ROWS`."""
    rounds = [_round(logs, _ccusage(tools)) for _ in range(_ROUNDS)]
    floor, *times, megabytes = map(median, zip(*rounds, strict=True))
    return [*(Ratio(each, floor) for each in times), f"{megabytes:.0f} MB"]


def growth(logs: Logs) -> Ratio:
    def first_scan(count: int) -> float:
        folder, written = logs.many(count, MEGABYTES)
        with tempfile.TemporaryDirectory() as cache:
            printed = _scan(folder, cache)
        check_sums("The scan", printed["totals"], written)
        return float(printed["scan"])

    return side_by_side(lambda: first_scan(5000), lambda: first_scan(500), _ROUNDS)


def _round(logs: Path, ccusage: Path) -> list[float]:
    # The first pass may have to fetch the files from the disk, which would flatter every ratio.
    parse_floor(paths := list(logs.rglob("*.jsonl")))
    floor = milliseconds(lambda: parse_floor(paths))
    with tempfile.TemporaryDirectory() as cache:
        first, without, again = _scan(logs, cache), _scan(logs, ""), _scan(logs, cache, *_PATTERNS)
    if not first["totals"] == without["totals"] == again["totals"]:
        raise AssertionError(f"The totals of {logs} depend on the cache.")
    peak = max(each["megabytes"] for each in (first, without, again))
    return [
        floor,
        first["scan"],
        without["scan"],
        _peer_ms(logs, ccusage),
        again["scan"],
        *again["searches"],
        peak,
    ]


def _scan(logs: Path, cache: str, *patterns: str) -> Any:
    return run(_SCAN, logs, cache, *patterns)[1]


def _peer_ms(logs: Path, ccusage: Path) -> float:
    with tempfile.TemporaryDirectory() as home:
        (Path(home) / "projects").symlink_to(logs)
        environ = {"HOME": home, "CLAUDE_CONFIG_DIR": home, "PATH": os.environ["PATH"]}
        printed = list[bytes]()
        command: list[str | Path] = [ccusage, "claude", "daily", "--json", "--offline"]
        spent = milliseconds(lambda: printed.append(subprocess.check_output(command, env=environ)))
    if not json.loads(printed[0])["totals"]["totalTokens"]:
        raise AssertionError(f"ccusage found nothing in {logs}.")
    return spent


def _ccusage(tools: Path) -> Path:
    if not (command := tools / "ccusage/node_modules/.bin/ccusage").exists():
        subprocess.run(["npm", "install", "--silent", "--prefix", tools / "ccusage", _PEER], check=True)
    return command
