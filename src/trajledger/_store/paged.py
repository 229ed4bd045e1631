"""Loads the streams of a session page by page."""

from collections.abc import Callable

from .._model.entities import Problem
from .._model.text import preview
from .._readers.base import PagedLog, Stream
from .snapshot import AgentLog
from .track import OnShare, Track


class PagedLoader:
    poll_seconds = 0.15

    def __init__(self, log: PagedLog, page_bytes: int) -> None:
        self.log, self._page_bytes = log, page_bytes
        self._opened = log.main.lines.stamp()
        self._tracks: dict[str, Track] = {}

    def is_stale(self) -> bool:
        try:
            if not self._tracks:
                # Only the header was read, and any change may have replaced it.
                return self.log.superseded() or self.log.main.lines.stamp() != self._opened
            return self.log.superseded() or not all(track.is_intact() for track in self._tracks.values())
        except FileNotFoundError:
            return True

    def unloaded_bytes(self) -> int:
        tracks = list(self._tracks.values())
        return sum(track.stamp.size for track in tracks if not track.whole) if tracks else self._opened.size

    def read_all(self, on_share: OnShare) -> None:
        streams = [self.log.main, *self.log.children()]
        tracks = [self._tracks.get(stream.agent) or Track(stream) for stream in streams]
        unread = [track for track in tracks if not track.whole]
        total, done = max(1, sum(track.stamp.size for track in unread)), 0
        for track in unread:
            track.load_all(_part_of(on_share, done / total, track.stamp.size / total))
            self._tracks[track.stream.agent] = track
            done += track.stamp.size

    def read_older(self, on_share: OnShare) -> None:
        for track in self._tracks.values():
            if not track.whole:
                track.load_older(self._page_bytes, on_share)
        self._admit_reached(whole=False)

    def read_appended(self, whole: bool) -> None:
        for track in self._tracks.values():
            if track.has_changed():
                track.read_appended()
        self._admit_reached(whole)

    def agents(self) -> list[AgentLog]:
        return [track.published() for track in self._tracks.values()]

    def problems(self) -> list[Problem]:
        named = [
            (track.stream.lines.name, child)
            for track in self._tracks.values()
            for child, has_log in track.published().children.items()
            if has_log and child not in self._tracks
        ]
        return [
            Problem(file, None, f"the log of sub-agent {preview(child)} is missing or unreadable")
            for file, child in named
        ]

    def _admit_reached(self, whole: bool) -> None:
        """Load the main stream, and each sub-agent that began or was started within its parent's pages."""
        for stream in (self.log.main, *self.log.children()):
            if stream.agent in self._tracks:
                continue
            parent = self._tracks.get(stream.parent or "")
            if stream.parent is None or (parent and _reaches(parent.published(), stream)):
                track = Track(stream)
                if whole:
                    track.load_all(lambda share: None)
                else:
                    track.load_older(self._page_bytes, lambda share: None)
                self._tracks[stream.agent] = track


def _part_of(on_share: OnShare, before: float, size: float) -> Callable[[float], None]:
    return lambda share: on_share(before + share * size)


def _reaches(parent: AgentLog, child: Stream) -> bool:
    if parent.whole or child.agent in parent.children or child.created is None:
        return True
    first = next((record.start for record in parent.records() if record.start is not None), None)
    return first is not None and child.created >= first
