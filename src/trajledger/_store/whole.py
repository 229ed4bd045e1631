"""The whole session for Python callers: loads what is missing, with a progress bar if that is much."""

from collections.abc import Iterator
from contextlib import contextmanager

from .snapshot import Snapshot
from .store import Store
from .tables import Tables
from .track import OnShare

_LONG_LOAD_BYTES = 16 * 2**20


class Whole:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._tables: Tables | None = None

    def snapshot(self) -> Snapshot:
        if self.store.unloaded_bytes() < _LONG_LOAD_BYTES:
            return self.store.whole()
        with _progress_bar() as on_share:
            return self.store.whole(on_share)

    def holding(self, key: str) -> Snapshot:
        """The loaded pages if they hold `key`, and otherwise all."""
        snapshot = self.store.loaded()
        return snapshot if isinstance(key, str) and snapshot.find(key) else self.snapshot()

    def tables(self, snapshot: Snapshot | None = None) -> Tables:
        snapshot, tables = snapshot or self.snapshot(), self._tables
        if tables is None or tables.snapshot is not snapshot:
            tables = self._tables = Tables(snapshot)
        return tables


@contextmanager
def _progress_bar() -> Iterator[OnShare]:
    from tqdm.auto import tqdm

    class Bar(tqdm):  # type: ignore[type-arg]
        # Its watchdog thread would outlive the bar.
        monitor_interval = 0

    # `disable=None` keeps it out of pipes and log files.
    with Bar(
        total=100, desc="Loading the session", bar_format="{l_bar}{bar}", leave=False, disable=None
    ) as bar:

        def on_share(share: float) -> None:
            bar.update(round(100 * share) - bar.n)

        yield on_share
