"""Carries a controller's output to the browser, in messages, which no notebook stores."""

import threading
import time
from collections.abc import Callable
from typing import Any

import msgspec

from .._view.protocol.findings import Findings
from .._view.protocol.frame import Frame, Progress
from .._view.protocol.notes import Notes
from .._view.protocol.overview import Strip
from .._view.state import ViewState

_PROGRESS_SECONDS = 0.15


class WidgetDisplay:
    def __init__(
        self,
        send: Callable[[dict[str, Any]], None],
        on_frame: Callable[[], None],
        on_state: Callable[[ViewState, ViewState], None],
    ) -> None:
        self._send, self._on_frame, self._on_state = send, on_frame, on_state
        # The last of each, as JSON text, which the comm passes on without walking through it.
        self.pushed = {"frame": "null", "strips": "[]", "findings": "null", "notes": "null"}
        self._lock = threading.Lock()
        self._next_progress: float | None = None
        self._progress_is_shown = False

    def send_all(self) -> None:
        with self._lock:
            self._send({"pushed": dict(self.pushed)})

    def show_frame(self, frame: Frame, changed_strips: list[Strip]) -> None:
        self._push({"frame": frame, "strips": changed_strips} if changed_strips else {"frame": frame})
        self._on_frame()

    def show_findings(self, findings: Findings | None) -> None:
        self._push({"findings": findings})

    def show_notes(self, notes: Notes) -> None:
        self._push({"notes": notes})

    def show_progress(self, progress: Progress | None) -> None:
        """Work that ends quickly sends nothing."""
        now = time.monotonic()
        if progress is None:
            if self._progress_is_shown:
                self._send({"progress": None})
            self._next_progress, self._progress_is_shown = None, False
        elif self._next_progress is None:
            self._next_progress = now + _PROGRESS_SECONDS
        elif now >= self._next_progress:
            self._next_progress, self._progress_is_shown = now + _PROGRESS_SECONDS, True
            self._send({"progress": msgspec.to_builtins(progress)})

    def state_changed(self, old: ViewState, new: ViewState) -> None:
        if old is not new:
            self._on_state(old, new)

    def _push(self, values: dict[str, Any]) -> None:
        texts = {name: msgspec.json.encode(value).decode() for name, value in values.items()}
        with self._lock:
            if changed := {name: text for name, text in texts.items() if text != self.pushed[name]}:
                self.pushed |= changed
                self._send({"pushed": changed})
