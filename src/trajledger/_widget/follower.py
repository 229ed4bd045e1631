"""Reads a growing log on a thread, which keeps going while a cell runs."""

import threading

from .._view.controller import Controller

POLL_SECONDS = 0.15


class Follower:
    def __init__(self, controller: Controller) -> None:
        self._controller = controller
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="trajledger-follow", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        if threading.current_thread() is not self._thread:
            self._thread.join()

    def _run(self) -> None:
        failed = False
        while not self._stopped.wait(POLL_SECONDS):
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
