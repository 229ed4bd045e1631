"""Loads a session, and publishes each new state as a snapshot."""

import threading
import weakref
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

from .._errors import TrajledgerError
from .._readers.base import Log, is_one_page
from .._readers.built_in import is_built_in
from .._readers.origins import origin_of
from .._readers.registry import open_again
from .annotations.book import Book
from .cache.database import Cache
from .cache.readings import is_worth_caching, whole_loader
from .cache.tables import KeptTables, kept_tables, noting_for
from .misreading import misreadings
from .one_page import OnePageLoader
from .paged import PagedLoader
from .snapshot import AgentLog, Snapshot
from .track import OnShare, no_progress

PAGE_BYTES = 4 * 2**20

Loader = PagedLoader | OnePageLoader


class Store:
    def __init__(
        self,
        log: Log | Callable[[], Log],
        page_bytes: int = PAGE_BYTES,
        cache: Cache | None = None,
        kept: KeptTables | None = None,
    ) -> None:
        """A function opens the log once it is needed."""
        self._page_bytes, self._cache, self.kept = page_bytes, cache, kept
        if callable(log):
            self._opener = log
        else:
            self._loader = self._new_loader(log)
        self.annotations = Book()
        self._snapshot: Snapshot | None = None
        self._lock = threading.Lock()
        # Left True by an interrupt, after which a reader's state may be half changed.
        self._is_reading = False
        self._listeners: list[weakref.WeakMethod[Callable[[], None]]] = []

    @cached_property
    def _loader(self) -> Loader:
        with noting_for(self.kept):
            return self._new_loader(self._opener())

    @property
    def log(self) -> Log:
        return self._loader.log

    @property
    def is_unread(self) -> bool:
        return self._snapshot is None

    @property
    def poll_seconds(self) -> float:
        return self._loader.poll_seconds

    def subscribe(self, listener: Callable[[], None]) -> None:
        """Calls a bound method after each new snapshot, for as long as its object lives."""
        self._listeners = [*(ref for ref in self._listeners if ref()), weakref.WeakMethod(listener)]

    def loaded(self) -> Snapshot:
        """What is loaded, which is at least the last page."""
        return self._snapshot or self.refresh()

    def unloaded_bytes(self) -> int:
        return self._loader.unloaded_bytes()

    def whole(self, on_share: OnShare = no_progress) -> Snapshot:
        snapshot = self._snapshot
        return snapshot if snapshot and snapshot.whole else self._change(partial(self._read_all, on_share))

    def older(self, on_share: OnShare = no_progress) -> Snapshot:
        return self._change(lambda loader: loader.read_older(on_share))

    def refresh(self) -> Snapshot:
        return self._change(
            lambda loader: loader.read_appended(bool(self._snapshot and self._snapshot.whole))
        )

    def _read_all(self, on_share: OnShare, loader: Loader) -> None:
        if self._cache and isinstance(loader, PagedLoader) and is_worth_caching(loader):
            self._loader = whole_loader(loader, self._cache, on_share) or loader
        self._loader.read_all(on_share)

    def _new_loader(self, log: Log) -> Loader:
        return OnePageLoader(log) if is_one_page(log) else PagedLoader(log, self._page_bytes)

    def _change(self, work: Callable[[Loader], None]) -> Snapshot:
        with self._lock, noting_for(self.kept):
            before, loader = self._snapshot, self._loader
            was_interrupted, self._is_reading = self._is_reading, True
            try:
                if was_interrupted or (isinstance(loader, PagedLoader) and loader.is_stale()):
                    self._loader, was_interrupted = self._reloaded(loader), False
                work(self._loader)
                snapshot = self._snapshot = self._publish()
            except TrajledgerError:
                # A reader expects these, and may know what to keep.
                self._is_reading = was_interrupted
                raise
            self._is_reading = False
        # Outside the lock: a listener takes locks of its own.
        if before is not None and snapshot is not before:
            for ref in self._listeners:
                if listener := ref():
                    listener()
        return snapshot

    def _reloaded(self, old: Loader) -> Loader:
        """Open the log again, and read it as far back as it was loaded."""
        new = self._new_loader(open_again(old.log))
        is_partial = self._snapshot is not None and not self._snapshot.whole
        if is_partial and isinstance(new, PagedLoader) and isinstance(old, PagedLoader):
            new.read_as_much_as(old)
        return new

    def _publish(self) -> Snapshot:
        agents = _in_tree_order(self._loader.agents())
        if self._snapshot and self._snapshot.agents == agents:
            return self._snapshot
        own = (problem for agent in agents for problem in agent.problems)
        # A misreading is the cause of the others.
        problems = (*misreadings(self.log, agents), *own, *self._loader.problems())
        for folder in origin_of(self.log).scratch:
            problems = tuple(each.reworded(folder.shown) for each in problems)
        return Snapshot(self.log, agents, problems, all(agent.whole for agent in agents), self.annotations)


def open_store(
    opener: Callable[[], Log], cache: Cache | None, path: Path | None, session: str | None
) -> Store:
    """`path` is that of a log that lies on disk to stay."""
    kept = kept_tables(cache, path, session) if path else None
    # To open some formats is to read them.
    if kept and kept.is_current():
        return Store(opener, cache=cache, kept=kept)
    is_folder = bool(kept and path and path.is_dir())
    with noting_for(kept):
        log = opener()
    # A plugin's code can change unseen, and the reader of a whole store looks at more than can be noted.
    if kept and (not is_built_in(origin_of(log).format or "") or (is_folder and is_one_page(log))):
        kept = None
    return Store(log, cache=cache, kept=kept)


def _in_tree_order(agents: list[AgentLog]) -> tuple[AgentLog, ...]:
    below: dict[str | None, list[AgentLog]] = {}
    for agent in sorted(agents, key=lambda agent: agent.source.created or 0):
        below.setdefault(agent.parent, []).insert(0, agent)
    ordered, pending = [], below[None]
    while pending:
        ordered.append(pending.pop())
        pending += below.get(ordered[-1].id, [])
    return tuple(ordered)
