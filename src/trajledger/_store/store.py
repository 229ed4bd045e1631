"""Loads pages of a session's streams, and publishes each new state as a snapshot."""

import threading
import weakref
from collections.abc import Callable

from .._model.entities import Problem
from .._model.text import preview
from .._readers.base import Log, Stream
from .snapshot import AgentLog, Snapshot
from .track import OnShare, Track

PAGE_BYTES = 4 * 2**20


def _ignore(share: float) -> None:
    pass


class Store:
    def __init__(self, open_log: Callable[[], Log], page_bytes: int = PAGE_BYTES) -> None:
        self._open_log, self._page_bytes = open_log, page_bytes
        self._start_over()
        self._snapshot: Snapshot | None = None
        self._lock = threading.Lock()
        self._listeners: list[weakref.WeakMethod[Callable[[], None]]] = []

    def subscribe(self, listener: Callable[[], None]) -> None:
        """Calls a bound method after each new snapshot, for as long as its object lives."""
        self._listeners = [*(ref for ref in self._listeners if ref()), weakref.WeakMethod(listener)]

    def loaded(self) -> Snapshot:
        """What is loaded, which is at least the last page."""
        return self._snapshot or self.refresh()

    def unloaded_bytes(self) -> int:
        if self._snapshot is None:
            return self.log.main.lines.stamp().size
        return sum(a.stream.lines.stamp().size for a in self._snapshot.agents if not a.whole)

    def whole(self, on_share: OnShare = _ignore) -> Snapshot:
        snapshot = self._snapshot
        return snapshot if snapshot and snapshot.whole else self._change(lambda: self._read_all(on_share))

    def older(self, on_share: OnShare = _ignore) -> Snapshot:
        return self._change(lambda: self._read_older(on_share))

    def refresh(self) -> Snapshot:
        return self._change(self._read_appended)

    def _change(self, work: Callable[[], object]) -> Snapshot:
        with self._lock:
            before = self._snapshot
            if self.log.superseded() or not self._is_intact():
                self._start_over()
            work()
            snapshot = self._snapshot = self._publish()
        # Outside the lock: a listener takes locks of its own.
        if before is not None and snapshot is not before:
            for ref in self._listeners:
                if listener := ref():
                    listener()
        return snapshot

    def _is_intact(self) -> bool:
        try:
            return self._main_stamp_stands() and all(track.is_intact() for track in self._tracks.values())
        except FileNotFoundError:
            return False

    def _main_stamp_stands(self) -> bool:
        """Before any page is read, only the header is known: it is stale if the file changed at all."""
        return bool(self._tracks) or self.log.main.lines.stamp() == self._opened

    def _start_over(self) -> None:
        self.log = self._open_log()
        self._opened = self.log.main.lines.stamp()
        self._tracks: dict[str, Track] = {}

    def _read_all(self, on_share: OnShare) -> None:
        streams = [self.log.main, *self.log.children()]
        sizes = [0 if self._is_whole(stream) else stream.lines.stamp().size for stream in streams]
        total, done = max(1, sum(sizes)), 0
        for stream, size in zip(streams, sizes, strict=True):
            track = self._tracks.get(stream.agent) or Track(stream)
            track.load_all(lambda share: on_share((done + share * size) / total))  # noqa: B023
            self._tracks[stream.agent] = track
            done += size

    def _is_whole(self, stream: Stream) -> bool:
        return stream.agent in self._tracks and self._tracks[stream.agent].whole

    def _read_older(self, on_share: OnShare) -> None:
        if not self._tracks:
            self._admit(self.log.main)
        else:
            for track in self._tracks.values():
                if not track.whole:
                    track.load_older(self._page_bytes, on_share)
        self._admit_children()

    def _read_appended(self) -> None:
        was_whole = self._snapshot is not None and self._snapshot.whole
        if not self._tracks and not was_whole:
            self._admit(self.log.main)
        for track in self._tracks.values():
            if track.has_changed():
                track.read_appended()
        if was_whole and not self._tracks:
            self._read_all(_ignore)
        self._admit_children(whole=was_whole)

    def _admit(self, stream: Stream, whole: bool = False) -> None:
        track = Track(stream)
        if whole:
            track.load_all(_ignore)
        else:
            track.load_older(self._page_bytes, _ignore)
        self._tracks[stream.agent] = track

    def _admit_children(self, whole: bool = False) -> None:
        """Load each sub-agent that began, or was started, within its parent's loaded pages."""
        for stream in self.log.children():
            parent = self._tracks.get(stream.parent or "")
            if stream.agent not in self._tracks and parent and _reaches(parent.published(), stream):
                self._admit(stream, whole)

    def _publish(self) -> Snapshot:
        agents = _in_tree_order([track.published() for track in self._tracks.values()])
        if self._snapshot and self._snapshot.agents == agents:
            return self._snapshot
        known = {stream.agent for stream in self.log.children()} if any(a.children for a in agents) else set()
        missing = [
            Problem(
                agent.stream.lines.name,
                None,
                f"the log of sub-agent {preview(child)} is missing or unreadable",
            )
            for agent in agents
            for child, has_log in agent.children.items()
            if has_log and child not in known
        ]
        problems = (*(problem for agent in agents for problem in agent.problems), *missing)
        return Snapshot(self.log, agents, problems, whole=all(agent.whole for agent in agents))


def _reaches(parent: AgentLog, child: Stream) -> bool:
    if parent.whole or child.agent in parent.children or child.created is None:
        return True
    first = next((record.start for record in parent.records() if record.start is not None), None)
    return first is not None and child.created >= first


def _in_tree_order(agents: list[AgentLog]) -> tuple[AgentLog, ...]:
    below: dict[str | None, list[AgentLog]] = {}
    for agent in sorted(agents, key=lambda agent: (agent.stream.created or 0, agent.id), reverse=True):
        below.setdefault(agent.parent, []).append(agent)
    ordered, pending = [], below[None]
    while pending:
        ordered.append(pending.pop())
        pending += below.get(ordered[-1].id, [])
    return tuple(ordered)
