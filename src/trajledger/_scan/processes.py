"""Worker processes that are safe to start from a notebook, or from a script without a `__main__` guard.

multiprocessing either forks a kernel with threads or runs the script again. It and loky leave a tracker
process behind, and lose every task when one worker dies.
"""

import math
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

T = TypeVar("T")

# Whatever a reader prints goes to standard error, away from the answers. The package's own module imports
# pandas and every export, so it runs only once a user's function asks it for a name. Imports leave no
# garbage, and looking for it takes a fifth of their time.
_START = f"""
import gc, importlib.util, os, sys
sys.path[:] = sys.argv[1:]
answers = os.dup(1)
os.dup2(2, 1)
gc.disable()

def first_name(name):
    del package.__getattr__
    package.__spec__.loader.exec_module(package)
    return getattr(package, name)

if "trajledger" not in sys.modules:
    spec = importlib.util.find_spec("trajledger")
    package = sys.modules["trajledger"] = importlib.util.module_from_spec(spec)
    package.__getattr__ = first_name
import {__package__}.reading
gc.freeze()
gc.enable()
sys.modules["{__name__}"].serve(answers)
"""
_READY = b"ready"
_EXIT_SECONDS = 2
_CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = map(int, _CPU_QUOTA.read_bytes().split())
        return min(cores, math.ceil(quota / period))
    return cores


def serve(descriptor: int) -> None:
    """A worker's life. It ends when its parent does, since the pipes then close."""
    with suppress(EOFError, BrokenPipeError), os.fdopen(descriptor, "wb") as answers:
        answers.write(_READY)
        while True:
            answers.flush()
            pickle.dump(pickle.load(sys.stdin.buffer)(), answers, pickle.HIGHEST_PROTOCOL)


class Processes:
    """Each thread hands its tasks to a process of its own, and replaces that if it dies."""

    def __init__(self, count: int) -> None:
        self._threads = ThreadPoolExecutor(count, "trajledger-scan")
        # A killed worker cannot remove the files that it unpacked. On Windows it may still hold them.
        self._scratch = TemporaryDirectory(prefix="trajledger-", ignore_cleanup_errors=True)
        self._workers: dict[int, subprocess.Popen[bytes] | None] = {}
        self._lock, self._is_closed = threading.Lock(), False

    def submit(self, task: Callable[[], T]) -> Future[T]:
        return self._threads.submit(self._run, task)

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            for worker in filter(None, self._workers.values()):
                worker.kill()
        self._threads.shutdown(cancel_futures=True)
        for thread in list(self._workers):
            self._end(thread)
        self._scratch.cleanup()

    def _run(self, task: Callable[[], T]) -> T:
        thread = threading.get_ident()
        worker = self._workers[thread] if thread in self._workers else self._start(thread)
        if self._is_closed:
            raise ChildProcessError("the scan was stopped")
        if worker is None:
            return task()
        assert worker.stdin
        assert worker.stdout
        try:
            pickle.dump(task, worker.stdin, pickle.HIGHEST_PROTOCOL)
            worker.stdin.flush()
            answer: T = pickle.load(worker.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            # Its pipes close before it has ended, and killing it would hide its own code.
            with suppress(subprocess.TimeoutExpired):
                worker.wait(_EXIT_SECONDS)
            raise ChildProcessError(f"it ended with exit code {self._end(thread)}") from None
        return answer

    def _start(self, thread: int) -> subprocess.Popen[bytes] | None:
        """None where Python cannot be started, as in a frozen program."""
        options: dict[str, Any] = {
            "env": os.environ | {"TMPDIR": self._scratch.name, "OPENBLAS_NUM_THREADS": "1"},
            "stdin": subprocess.PIPE,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.DEVNULL,
            # Ctrl-C is for the parent, which then ends its workers.
            "start_new_session": True,
        }
        if sys.platform == "win32":
            # Which has no sessions, and would open a window for each worker of a kernel.
            options["creationflags"] = subprocess.CREATE_NO_WINDOW
        command, worker = [sys.executable or "", "-c", _START, *map(str, sys.path)], None
        with self._lock, suppress(OSError):
            self._workers[thread] = None
            if not self._is_closed and not getattr(sys, "frozen", False):
                worker = self._workers[thread] = subprocess.Popen(command, **options)
        if worker and worker.stdout and worker.stdout.read(len(_READY)) != _READY:
            self._end(thread)
        with self._lock:
            return self._workers.setdefault(thread, None)

    def _end(self, thread: int) -> int | None:
        with self._lock:
            worker = self._workers.pop(thread)
        if worker is None:
            return None
        worker.kill()
        with suppress(OSError), worker:
            pass
        return worker.wait()
