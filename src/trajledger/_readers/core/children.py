"""Finds the files of sub-agents in folders of their own, and opens each once."""

from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from ..._errors import TrajledgerError
from ..._storage.files import entries_of, is_inside

T = TypeVar("T")


class ChildFiles(Generic[T]):
    def __init__(self, store: Path) -> None:
        self._store = store
        self._folders: set[Path] = set()
        self._opened: dict[Path, T] = {}

    def below(self, name: str) -> list[Path]:
        """The logs in the folder of one session or agent. Its name comes from a log, and may be anything."""
        if not name.replace("-", "").replace("_", "").isalnum():
            return []
        self._folders.add(folder := self._store / name)
        return [Path(entry) for entry in entries_of(folder) if ".jsonl" in entry.name]

    def opened(self, path: Path, open_file: Callable[[Path], T | None]) -> T | None:
        """One that cannot be read, or not yet, is tried again the next time."""
        if path not in self._opened and path.is_file() and is_inside(path, self._store):
            try:
                if found := open_file(path):
                    self._opened[path] = found
            except TrajledgerError:
                return None
        return self._opened.get(path)

    def holds(self, path: Path) -> bool:
        return any(is_inside(path, folder) for folder in self._folders if folder.is_dir())
