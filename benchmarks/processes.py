"""Whole processes, imports included. Each has an empty home folder."""

import json
import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from time import perf_counter
from typing import Any

from uv import find_uv_bin

from .logs import CLAUDE_CODE, Log, Logs, Totals
from .timing import Ratio, side_by_side

_PEER = "agent-trajviz==0.3.0"
_PEER_READS = """
import json, sys, agent_trajviz

metrics = agent_trajviz.load(sys.argv[1]).metrics
tokens = metrics["tokens"]
print(json.dumps({
    "requests": metrics["assistant_steps"],
    "input_tokens": tokens["input"] + tokens["cache_read"] + tokens["cache_write"],
    "output_tokens": tokens["output"],
    "tool_calls": metrics["tool_call_count"],
}))
"""
_TABLES = """
import json, pathlib, sys
import trajledger as tl

def peak():
    # getrusage would start from the peak of the parent.
    return 1024 * int(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])

imported = peak()
session = tl.open(sys.argv[1])
tables = session.records, session.requests, session.tools
print(json.dumps({"bytes": peak() - imported, "totals": session.totals()}))
"""
_SCAN = """
import json, os, sys, time
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(sys.argv[2])])
import trajledger as tl

start = time.perf_counter()
scan = tl.scan(sys.argv[1])
print(json.dumps({"ms": 1000 * (time.perf_counter() - start), "totals": scan.totals()}))
"""
# It ends as soon as the display is made, since the threads that it started do not delay the first rows.
_DISPLAY = "import os, trajledger; trajledger.demo()._repr_mimebundle_(); os.write(1, b'null'); os._exit(0)"
_IMPORTS = "import os, pandas, anywidget; os.write(1, b'null'); os._exit(0)"


def peer_over_ours(logs: Logs) -> Ratio | None:
    if logs.kind != CLAUDE_CODE:
        return None
    peer, log = _peer_python(logs.folder), logs.medium

    def peer_reads() -> float:
        spent, totals = run(_PEER_READS, log.path, python=peer)
        check_sums(_PEER, totals, [log])
        return spent

    return side_by_side(peer_reads, lambda: _read(log)[0], 5)


def memory_over_size(logs: Logs) -> Ratio:
    return Ratio(_read(logs.large)[1] / 1e6, logs.large.megabytes, "MB")


def one_core_over_two(logs: Logs) -> Ratio:
    folder, many = logs.many()

    def scan(cores: int) -> float:
        _, printed = run(_SCAN, folder, str(cores))
        check_sums("The scan", printed["totals"], many)
        return float(printed["ms"])

    return side_by_side(lambda: scan(1), lambda: scan(2), 3)


def display_over_imports(logs: Logs) -> Ratio | None:
    if logs.kind == CLAUDE_CODE:
        return None
    return side_by_side(lambda: run(_DISPLAY)[0], lambda: run(_IMPORTS)[0], 9)


def check_sums(reader: str, totals: Totals, logs: list[Log]) -> None:
    for name in ("requests", "input_tokens", "output_tokens", "tool_calls"):
        if totals[name] != (expected := sum(log.totals[name] or 0 for log in logs)):
            raise AssertionError(f"{reader} has {totals[name]} {name}, and should have {expected}.")


def _read(log: Log) -> tuple[float, int]:
    spent, printed = run(_TABLES, log.path)
    log.check(printed["totals"])
    return spent, printed["bytes"]


def run(program: str, *arguments: str | Path, python: str | Path = sys.executable) -> tuple[float, Any]:
    with tempfile.TemporaryDirectory() as home:
        start = perf_counter()
        done = subprocess.run(
            [python, "-c", program, *arguments],
            env={"HOME": home, "PATH": os.defpath, "TQDM_DISABLE": "1"},
            stdout=subprocess.PIPE,
            check=True,
        )
        return 1000 * (perf_counter() - start), json.loads(done.stdout)


@cache
def _peer_python(folder: Path) -> Path:
    uv, python = find_uv_bin(), folder / "peer/bin/python"
    subprocess.run([uv, "venv", "-q", "--allow-existing", "-p", sys.executable, folder / "peer"], check=True)
    subprocess.run([uv, "pip", "install", "-q", "--compile-bytecode", "-p", python, _PEER], check=True)
    return python
