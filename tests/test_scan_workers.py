"""A scan on processes, threads and a Dask cluster."""

import os
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import psutil
import pytest
from distributed import Client, LocalCluster

import trajledger as tl
from tests.scans import assert_same_scans, scan_of_fixtures, step, transcript
from tests.support import FIXTURES
from trajledger._readers.listing import contents_of
from trajledger._scan import batches
from trajledger._scan.processes import Processes
from trajledger._scan.reading import read_jobs

pytestmark = pytest.mark.filterwarnings("ignore:No price is known")

# Upsets a worker as it opens certain files.
TRAPS = """
import os, sys, time

def spring(event, arguments):
    path = str(arguments[0]) if event == "open" else ""
    if path.endswith("noisy.txt"):
        print("noise", flush=True)
    if path.endswith("crash.jsonl"):
        os._exit(3)
    if path.endswith("hang.jsonl"):
        with open(os.path.join(os.path.dirname(path), "started"), "w") as pipe:
            pipe.write(str(os.getpid()))
        time.sleep(600)

if "-c" in sys.orig_argv:
    sys.addaudithook(spring)
"""
CELL = """
Row = __import__("collections").namedtuple("Row", "calls size process")
Size = __import__("enum").Enum("Size", "SMALL LARGE")

@__import__("functools").cache
def double(number):
    return 2 * number
"""
SCRIPT = """
import shutil
import signal, sys
import trajledger as tl
from trajledger._scan import batches

batches._WORTH_A_PROCESS, batches.usable_cores = 1, lambda: 2
signal.signal(signal.SIGINT, signal.default_int_handler)
print("once", flush=True)
try:
    print(tl.scan(sys.argv[1]).totals()["requests"])
except KeyboardInterrupt:
    import psutil
    print("stopped", psutil.Process().children())
"""


@pytest.fixture(scope="module")
def in_process():
    return scan_of_fixtures()


@pytest.fixture
def two_processes(monkeypatch):
    monkeypatch.setattr(batches, "_WORTH_A_PROCESS", 1)
    monkeypatch.setattr(batches, "usable_cores", lambda: 2)


@pytest.fixture
def logs(tmp_path):
    for number in range(1, 4):
        transcript(tmp_path / "logs", number, step(number))
    return tmp_path / "logs"


@pytest.fixture
def traps(tmp_path, monkeypatch):
    """For the processes that start from now on."""
    (folder := tmp_path / "site").mkdir()
    (folder / "sitecustomize.py").write_text(TRAPS)
    monkeypatch.setenv("PYTHONPATH", str(folder))


def test_processes_give_the_same_and_leave_nothing(in_process, two_processes):
    before = psutil.Process().children(), threading.enumerate()
    spent = os.times().children_user
    assert_same_scans(tl.scan(FIXTURES), in_process)
    assert (psutil.Process().children(), threading.enumerate()) == before
    assert os.times().children_user > spent


def test_workers_import_pandas_only_for_a_users_function(logs, two_processes):
    scan = tl.scan(logs)
    job = next(iter(scan._merged.members.values())).job
    with closing(Processes(1)) as worker:
        worker.submit(partial(contents_of, Path(__file__))).result()
        assert b"Go on" in worker.submit(partial(read_jobs, scan._visits.crowds, [job])).result()[0].packed
        assert "pandas" not in worker.submit(partial(eval, "list(__import__('sys').modules)")).result()
    names = scan.map(lambda session: {"requests": len(session.requests), "name": tl.Session.__name__})
    assert names[["requests", "name"]].to_numpy().tolist() == [[1, "Session"]] * 3


def test_an_executor_gives_the_same_and_keeps_running(in_process, logs):
    with ThreadPoolExecutor(3) as threads:
        assert_same_scans(tl.scan(FIXTURES, executor=threads), in_process)
        assert threads.submit(int).result() == 0
    with pytest.raises(tl.TrajledgerError, match="takes no work"):
        tl.scan(logs, executor=threads)


def test_dask_gives_the_same_and_sees_a_log_grow(in_process, logs):
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        assert_same_scans(tl.scan(FIXTURES, executor=client.get_executor()), in_process)
        assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
        assert tl.scan(logs, executor=client.get_executor()).totals()["requests"] == 3
        transcript(logs, 1, step(1), step(7))
        scan = tl.scan(logs, executor=(executor := client.get_executor()))
        assert scan.totals()["requests"] == 4
        places = scan.map(lambda _: {"process": os.getpid()})["process"]
        assert set(places) <= set(client.run(os.getpid).values())
    with pytest.raises(tl.TrajledgerError, match="takes no work"):
        tl.scan(logs, executor=executor, cache=False)


@pytest.mark.parametrize("is_ours", [True, False])
def test_a_crash_costs_only_its_file(logs, two_processes, traps, is_ours):
    (logs / "crash.jsonl").write_text("?")
    (logs / "noisy.txt").write_text("?")
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        scan = tl.scan(logs, executor=None if is_ours else pool)
    (problem,) = scan.problems.to_dict("records")
    assert (scan.totals()["requests"], problem["file"]) == (3, str(logs / "crash.jsonl"))
    assert "exit code 3" in problem["cause"]


@pytest.mark.parametrize("where", ["ours", "pool", "dask"])
def test_map_takes_whatever_a_cell_defines(logs, two_processes, monkeypatch, where):
    cell = vars(sys.modules["__main__"])
    for name in ("Row", "Size", "double"):
        monkeypatch.setitem(cell, name, None)
    exec(CELL, cell)
    with ExitStack() as cleanup:
        executor = None
        if where == "pool":
            executor = cleanup.enter_context(ProcessPoolExecutor(1, get_context("spawn")))
        elif where == "dask":
            options = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1"}
            executor = cleanup.enter_context(Client(dashboard_address=None, **options)).get_executor()
        scan, row, size, double = tl.scan(logs, executor=executor), cell["Row"], cell["Size"], cell["double"]
        sent = scan.map(lambda each: row(len(each.tools), size.SMALL, os.getpid()))["value"]
        assert [(type(each), *each[:2]) for each in sent] == [(row, 1, size.SMALL)] * 3
        assert os.getpid() not in [each.process for each in sent]
        assert scan.map(lambda each: double(len(each.tools)))["value"].tolist() == [2, 2, 2]
        assert [lock.locked() for lock in scan.map(lambda _: threading.Lock())["value"]] == [False] * 3


def test_a_function_that_ends_its_worker_is_not_blamed_on_the_log(logs, two_processes):
    with pytest.raises(tl.TrajledgerError, match=r"cannot be found: the worker .* exit code 7\.$"):
        tl.scan(logs).map(lambda _: sys.exit(7))


def test_it_works_where_no_process_can_start(logs, two_processes, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(logs / "no-python"))
    assert tl.scan(logs).totals()["requests"] == 3


def test_a_script_needs_no_guard_and_no_extra(logs, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        "import sys\nsys.modules.update(pyarrow=None, distributed=None)"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    (script := tmp_path / "script.py").write_text(SCRIPT)
    done = subprocess.run([sys.executable, script, logs], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("once\n3\n", "")


def test_an_interrupt_ends_the_workers(logs, tmp_path, traps):
    (logs / "hang.jsonl").write_text("?")
    os.mkfifo(logs / "started")
    (script := tmp_path / "script.py").write_text(SCRIPT)
    with subprocess.Popen([sys.executable, script, logs], stdout=subprocess.PIPE, text=True) as process:
        worker = int((logs / "started").read_text())
        process.send_signal(signal.SIGINT)
        assert process.communicate()[0] == "once\nstopped []\n"
    assert (worker != process.pid, psutil.pid_exists(worker)) == (True, False)


def test_a_worker_names_an_archive_and_leaves_its_copy_in_place(logs, two_processes, tmp_path):
    for path in logs.iterdir():
        path.write_text(path.read_text() + "no JSON\n")
    scan = tl.scan(shutil.make_archive(tmp_path / "all", "zip", logs))
    for _ in range(2):
        assert scan.map(lambda each: each.problems)["file"].tolist() == scan.problems["file"].tolist()
    assert scan.problems["file"].str.startswith(str(tmp_path / "all.zip")).tolist() == [True] * 3
