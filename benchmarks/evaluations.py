"""One Inspect AI log of many samples, each time in a new process."""

import tempfile
from pathlib import Path
from statistics import median

from scripts.logs.inspect_ai import Json, Run, write_eval

from .processes import run
from .timing import Ratio

SAMPLES = 10_000
ROWS = (
    ("`discover`", "≤ 11"),
    ("`open` one sample, up to its `requests`", "≤ 11"),
    ("First scan", "≤ 11"),
    ("Scan with nothing changed", "≤ 11"),
)
_ROUNDS = 3
_STEPS = {
    "discover": "len(tl.discover())",
    "open": "len(tl.open(path, session='0_epoch_1').requests)",
    "scan": "int(tl.scan(path).sessions['score'].count())",
}
_PROGRAM = """
import json, os, sys
import trajledger as tl

path, os.environ["TRAJLEDGER_CACHE"] = sys.argv[1:]
os.environ["INSPECT_LOG_DIR"] = os.path.dirname(path)
start = sum(os.times()[:4])
count = {}
print(json.dumps([1000 * (sum(os.times()[:4]) - start), count]))
"""


def measures(count: int) -> list[Ratio]:
    """One for each of `ROWS`: so many samples, over a tenth of them."""
    with tempfile.TemporaryDirectory() as large, tempfile.TemporaryDirectory() as small:
        logs = [
            (write_eval(Path(folder, "run.eval"), map(_sample, range(size))), size)
            for folder, size in ((large, count), (small, count // 10))
        ]
        overs, unders = zip(*([_round(*log) for log in logs] for _ in range(_ROUNDS)), strict=True)
    return [
        Ratio(median(each[row] for each in overs), median(each[row] for each in unders))
        for row in range(len(ROWS))
    ]


def _round(path: Path, count: int) -> list[float]:
    times = []
    with tempfile.TemporaryDirectory() as listed, tempfile.TemporaryDirectory() as cache:
        for step, expected in (("discover", count), ("open", 2), ("scan", count), ("scan", count)):
            _, (spent, got) = run(_PROGRAM.format(_STEPS[step]), path, cache if step == "scan" else listed)
            if got != expected:
                raise AssertionError(f"{step} gave {got} rows of {path}, not {expected}.")
            times.append(spent)
    return times


def _sample(number: int) -> Json:
    sample = Run(number // 2, 1 + number % 2, f"What do the orders of batch {number // 2} add up to?")
    with sample.span("agent", "react"):
        sample.call("bash", {"command": "cat orders.csv"}, f"{number},widget,2.50\n" * 50)
        sample.call("submit", {"answer": "42"}, "42")
    return sample.sample("CI"[number % 3 == 0])
