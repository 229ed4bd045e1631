"""Reads a growing log on a thread, which keeps going while a cell runs."""

import threading
from functools import partial

from .._view.controller import Controller
from .hosts import cell_is_gone, in_marimo, start_thread


class Follower:
    def __init__(self, controller: Controller) -> None:
        self._controller = controller
        self._running: tuple[threading.Thread, threading.Event] | None = None
        # marimo lets only a cell start a thread, so there one stands by for the Follow button.
        self._stands_by = in_marimo()
        self._is_on_show = True
        self.update()

    def set_on_show(self, is_on_show: bool) -> None:
        """Pause when the last output goes: a view whose cell was run again is never closed."""
        self._is_on_show = is_on_show
        self.update()

    def update(self) -> None:
        """Start or stop, as the view's state asks."""
        if not ((self._controller.state.follow and self._is_on_show) or self._stands_by):
            self.stop()
        elif self._running is None:
            stopped = threading.Event()
            self._running = start_thread(partial(self._run, stopped), "trajledger-follow"), stopped

    def stop(self) -> None:
        running, self._running = self._running, None
        if running:
            thread, stopped = running
            stopped.set()
            if threading.current_thread() is not thread:
                # It may be deep in a long read, after which it stops by itself.
                thread.join(timeout=0.5)

    def _run(self, stopped: threading.Event) -> None:
        failed = False
        while not stopped.wait(self._controller.store.poll_seconds):
            if cell_is_gone():
                self._controller.close()
                return
            if not self._controller.state.follow:
                continue
            try:
                self._controller.store.refresh()
            # A file that is being replaced is missing or empty for a moment, so say why and try again.
            except Exception as error:
                failed = True
                self._controller.report(str(error) or type(error).__name__)
            else:
                if failed:
                    failed = False
                    self._controller.report(None)
