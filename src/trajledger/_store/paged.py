"""Loads the streams of a session page by page."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from .._errors import TrajledgerError
from .._model.entities import MAIN_AGENT, Problem
from .._model.text import preview
from .._readers.base import PagedLog, Stream
from .._storage.lines import Stamp
from .snapshot import AgentLog
from .track import OnShare, Track, no_progress

_MISSING = "the log of sub-agent {} is missing or unreadable"
_WRITE_DELAY_MS = 600_000


class PagedLoader:
    poll_seconds = 0.15

    def __init__(self, log: PagedLog, page_bytes: int) -> None:
        self.log, self.page_bytes = log, page_bytes
        self._opened = log.main.lines.stamp()
        self._tracks: dict[str, Track] = {}
        self._unreadable: dict[str, Problem] = {}
        # Of the sub-agents that are not loaded. One that grows is at work now.
        self._first_stamps: dict[str, Stamp | None] = {}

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
        streams = () if on_share is no_progress else (self.log.main, *self.log.children())
        sizes = {each.agent: _size(each) for each in streams if not self._is_whole(each)}
        total, done = max(1, sum(sizes.values())), 0
        for stream in self._streams():
            if not self._is_whole(stream):
                size = sizes.pop(stream.agent, 0)
                part = _part_of(on_share, done / total, size / total)
                self._load(stream, partial(Track.load_all, on_share=part))
                done += size

    def read_as_much_as(self, old: "PagedLoader") -> None:
        self.read_appended(whole=False)
        before, main = old._tracks.get(MAIN_AGENT), self._tracks[MAIN_AGENT]
        while before and main.first_offset > max(before.first_offset, main.stamp.size - before.stamp.size):
            self.read_older(no_progress)

    def read_older(self, on_share: OnShare) -> None:
        for track in self._tracks.values():
            if not track.whole:
                track.load_older(self.page_bytes, on_share)
        self._admit_reached(whole=False)

    def read_appended(self, whole: bool) -> None:
        for track in self._tracks.values():
            if track.has_changed():
                track.read_appended()
        self._admit_reached(whole)

    def paths(self) -> set[Path]:
        return {track.stream.lines.path for track in self._tracks.values()}

    def agents(self) -> list[AgentLog]:
        return [track.published() for track in self._tracks.values()]

    def problems(self) -> list[Problem]:
        agents = self.agents()
        labels = {(agent.parent, agent.label) for agent in agents}
        missing: list[tuple[str, str | None]] = []
        for agent in agents:
            named = (child for child, has_log in agent.children.items() if has_log)
            missing += [(agent.file, c) for c in named if c not in self._tracks and c not in self._unreadable]
            ran = (spawn.label for spawn in agent.spawns if spawn.has_log and agent.whole)
            missing += [(agent.file, repr(label)) for label in ran if (agent.id, label) not in labels]
        return [
            *self.log.problems(),
            *self._unreadable.values(),
            *(Problem(file, None, _MISSING.format(preview(child or ""))) for file, child in missing),
        ]

    def _streams(self) -> Iterator[Stream]:
        """Each once, parents first. Reading some may reveal others, or have the log replace or drop one."""
        given, pending = set[Stream](), [self.log.main]
        while pending:
            given.update(pending)
            yield from pending
            current = {stream.agent: stream for stream in (self.log.main, *self.log.children())}
            self._tracks = {name: t for name, t in self._tracks.items() if current.get(name) is t.stream}
            pending = [stream for stream in current.values() if stream not in given]

    def _is_whole(self, stream: Stream) -> bool:
        return stream.agent in self._tracks and self._tracks[stream.agent].whole

    def _load(self, stream: Stream, load: Callable[[Track], None]) -> None:
        """A sub-agent that cannot be read costs only itself and those below it."""
        try:
            track = self._tracks.get(stream.agent) or Track(stream)
            load(track)
        except TrajledgerError:
            if stream.parent is None:
                raise
            self._unreadable[stream.agent] = Problem(
                stream.lines.name, None, _MISSING.format(preview(stream.agent))
            )
        else:
            if stream.parent is None or stream.parent in self._tracks:
                self._tracks[stream.agent] = track
                self._unreadable.pop(stream.agent, None)

    def _admit_reached(self, whole: bool) -> None:
        """Load the main stream, and each sub-agent that was at work within its parent's pages."""
        for stream in self._streams():
            if stream.agent not in self._tracks and self._is_reached(stream):
                older = partial(Track.load_older, page_bytes=self.page_bytes, on_share=no_progress)
                self._load(stream, partial(Track.load_all, on_share=no_progress) if whole else older)

    def _is_reached(self, stream: Stream) -> bool:
        if stream.parent not in self._tracks:
            return stream.parent is None
        track = self._tracks[stream.parent]
        parent, stamp = track.published(), _stamp(stream)
        if parent.whole or stream.agent in parent.children or stream.created is None:
            return True
        if self._first_stamps.setdefault(stream.agent, stamp) != stamp:
            return True
        first = next((record.start for record in parent.records() if record.start is not None), None)
        if first is None or stamp is None:
            return False
        # A file's time tells when its agent last wrote, unless the files were copied since.
        last = parent.blocks[-1].records[-1].start if parent.blocks[-1].records else None
        were_copied = last is None or abs(track.stamp.modified / 1e6 - last) > _WRITE_DELAY_MS
        return stream.created >= first or (not were_copied and stamp.modified / 1e6 >= first)


def _stamp(stream: Stream) -> Stamp | None:
    try:
        return stream.lines.stamp()
    except TrajledgerError:
        return None


def _size(stream: Stream) -> int:
    return stamp.size if (stamp := _stamp(stream)) else 0


def _part_of(on_share: OnShare, before: float, size: float) -> OnShare:
    return on_share if on_share is no_progress else lambda share: on_share(before + share * size)
