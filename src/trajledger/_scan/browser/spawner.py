"""Starts threads on behalf of the page."""

import queue
import threading
from collections.abc import Callable
from contextlib import suppress

from ..._widget.hosts import cell_is_gone, in_marimo, start_thread

_NAME, _STANDBY_SECONDS = "trajledger-browser", 1.0


class Spawner:
    """marimo lets only a cell, or a thread of a cell, start a thread or a widget. There one stands by."""

    def __init__(self) -> None:
        self.stands_by = in_marimo()
        self._jobs, self._closed = queue.SimpleQueue[Callable[[], None]](), threading.Event()
        if self.stands_by:
            start_thread(self._stand_by, _NAME)

    def __call__(self, job: Callable[[], None]) -> None:
        if self.stands_by:
            self._jobs.put(job)
        else:
            start_thread(job, _NAME)

    def close(self) -> None:
        self._closed.set()

    def _stand_by(self) -> None:
        while not self._closed.is_set() and not cell_is_gone():
            with suppress(queue.Empty):
                start_thread(self._jobs.get(timeout=_STANDBY_SECONDS), _NAME)
