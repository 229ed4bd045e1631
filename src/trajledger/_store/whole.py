"""The whole session for Python callers: loads what is missing, with a progress bar if that is much."""

import pandas as pd

from .cache.tables import TableName
from .progress import progress_bar
from .snapshot import Located, Snapshot
from .store import Store
from .tables import Tables

_LONG_LOAD_BYTES = 16 * 2**20


class Whole:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._tables: Tables | None = None

    def snapshot(self) -> Snapshot:
        with progress_bar("Loading the session", self.store.unloaded_bytes() >= _LONG_LOAD_BYTES) as on_share:
            return self.store.whole(on_share)

    def locate(self, key: str) -> Located:
        """Loads no more pages if those that are loaded hold `key`. It may be an earlier release's."""
        if isinstance(key, str) and (found := self.store.loaded().find(key)):
            return found
        snapshot = self.snapshot()
        return snapshot.locate(snapshot.current_key(key))

    def table(self, name: TableName) -> pd.DataFrame:
        kept = self.store.kept
        if kept and self.store.is_unread and (restored := kept.get(name)) is not None:
            return restored
        table: pd.DataFrame = getattr(self.tables(), name)
        if kept:
            kept.put(name, table)
        return table

    def tables(self, snapshot: Snapshot | None = None) -> Tables:
        snapshot, tables = snapshot or self.snapshot(), self._tables
        if tables is None or tables.snapshot is not snapshot:
            tables = self._tables = Tables(snapshot)
        return tables
