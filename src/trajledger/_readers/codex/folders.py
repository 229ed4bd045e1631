"""Lists a folder again only when it has changed."""

import time
from pathlib import Path

from ..._storage.files import entries_of

# A file made within one tick of the folder's clock does not move its modification time again.
_SETTLED_NS = 2 * 10**9


class Folders:
    def __init__(self) -> None:
        self._listed: dict[Path, tuple[int | None, list[Path]]] = {}

    def changes(self, folder: Path) -> tuple[list[Path], list[str]]:
        """Its folders, and the names of its files unless those were given before."""
        try:
            modified = folder.stat().st_mtime_ns
        except OSError:
            return [], []
        listed_at, inner = self._listed.get(folder, (None, []))
        if listed_at == modified:
            return inner, []
        is_settled, entries = abs(time.time_ns() - modified) > _SETTLED_NS, entries_of(folder)
        inner = [Path(entry) for entry in entries if entry.is_dir(follow_symlinks=False)]
        self._listed[folder] = modified if is_settled else None, inner
        return inner, [entry.name for entry in entries if not entry.name.startswith(".")]
