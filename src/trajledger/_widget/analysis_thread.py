"""Works out costs and findings on a thread, so that neither the first rows nor an append waits for them."""

import threading
import time
from collections.abc import Callable

from .._view.controller import Controller
from .hosts import cell_is_gone, in_marimo, start_thread

# Findings are of the whole session. While it grows, they get about a tenth of the kernel's time at most.
_LEAST_REST_SECONDS, _REST_PER_SECOND = 1.0, 10
_STANDBY_SECONDS = 1.0


class AnalysisThread:
    def __init__(self, controller: Controller) -> None:
        self._controller = controller
        self._lock, self._wanted, self._closed = threading.Lock(), threading.Event(), threading.Event()
        self._is_on_show = False
        self._rests_until = 0.0
        # marimo lets only a cell start a thread, so there one stands by.
        self._is_running = self._stands_by = in_marimo()
        if self._stands_by:
            start_thread(self._run, "trajledger-analysis")

    def set_on_show(self, is_on_show: bool) -> None:
        """Nothing is worked out for a view that nobody sees."""
        self._is_on_show = is_on_show
        self.wake()

    def wake(self) -> None:
        with self._lock:
            if self._is_on_show and not self._closed.is_set() and not self._controller.is_analysed:
                self._wanted.set()
                if not self._is_running:
                    self._is_running = True
                    start_thread(self._run, "trajledger-analysis")

    def close(self) -> None:
        self._closed.set()

    def _run(self) -> None:
        while self._has_work():
            if self._wanted.wait(_STANDBY_SECONDS) and not self._closed.wait(self._rest_seconds()):
                self._wanted.clear()
                self._attempt(self._controller.show_cost)
                started = time.thread_time()
                if self._controller.show_findings():
                    rest = _REST_PER_SECOND * (time.thread_time() - started)
                    self._rests_until = time.monotonic() + max(_LEAST_REST_SECONDS, rest)

    def _attempt(self, step: Callable[[], None]) -> None:
        try:
            step()
        # Nobody would see it, and the view would wait for the other steps for good.
        except Exception as error:
            self._controller.report(str(error) or type(error).__name__)

    def _has_work(self) -> bool:
        with self._lock:
            is_over = self._closed.is_set() or cell_is_gone()
            self._is_running = not is_over and (self._stands_by or self._wanted.is_set())
            return self._is_running

    def _rest_seconds(self) -> float:
        rest = max(0, self._rests_until - time.monotonic())
        return rest if self._controller.state.follow else min(rest, _LEAST_REST_SECONDS)
