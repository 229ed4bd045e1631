"""Carries a controller's output to a widget's traits and messages."""

import time
from typing import TYPE_CHECKING

import msgspec

from .._view.protocol import Findings, Frame, Progress, Strip
from .._view.state import ViewState
from .._view.traits import traits_of

if TYPE_CHECKING:
    from .view import View

_PROGRESS_SECONDS = 0.15


class WidgetDisplay:
    def __init__(self, view: "View") -> None:
        self._view = view
        self._next_progress: float | None = None
        self._progress_is_shown = False

    def show_frame(self, frame: Frame, changed_strips: list[Strip]) -> None:
        if changed_strips:
            self._view._strips = msgspec.json.encode(changed_strips).decode()
        self._view._frame = msgspec.json.encode(frame).decode()
        if self._view._analyst:
            self._view._analyst.wake()

    def show_findings(self, findings: Findings | None) -> None:
        self._view._findings = msgspec.json.encode(findings).decode()

    def show_progress(self, progress: Progress | None) -> None:
        """Work that ends quickly sends nothing."""
        now = time.monotonic()
        if progress is None:
            if self._progress_is_shown:
                self._view.send({"progress": None})
            self._next_progress, self._progress_is_shown = None, False
        elif self._next_progress is None:
            self._next_progress = now + _PROGRESS_SECONDS
        elif now >= self._next_progress:
            self._next_progress, self._progress_is_shown = now + _PROGRESS_SECONDS, True
            self._view.send({"progress": msgspec.to_builtins(progress)})

    def state_changed(self, old: ViewState, new: ViewState) -> None:
        if old is new:
            return
        if old.follow != new.follow and self._view._follower:
            self._view._follower.update()
        before = traits_of(old)
        for name, value in traits_of(new).items():
            if value != before[name]:
                # Read again: an observer of the last trait may have changed this one.
                setattr(self._view, name, traits_of(self._view._controller.state)[name])
