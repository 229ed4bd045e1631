"""Shows a change of annotations at once, and a long loop of changes now and then."""

import threading
import time
from collections.abc import Callable

from .hosts import in_marimo, start_thread

# A loop may spend so long on showing. From then on, it spends a tenth of its time.
_FREE_SECONDS, _REST_PER_SECOND = 0.5, 10


class NotesRelay:
    def __init__(self, show: Callable[[], None]) -> None:
        self._show, self._lock = show, threading.Lock()
        self._rested_at, self._is_waiting = 0.0, False

    def changed(self) -> None:
        with self._lock:
            if self._is_waiting:
                return
            rest = self._rested_at - time.monotonic() - _FREE_SECONDS * _REST_PER_SECOND
            # marimo lets only a cell start a thread.
            is_late = self._is_waiting = rest > 0 and not in_marimo()
        if is_late:
            start_thread(lambda: self._run(rest), "trajledger-notes")
        else:
            self._run(0)

    def _run(self, rest: float) -> None:
        time.sleep(rest)
        self._is_waiting, started = False, time.thread_time()
        self._show()
        spent = time.thread_time() - started
        self._rested_at = max(self._rested_at, time.monotonic()) + _REST_PER_SECOND * spent
