"""The temporary folders that a scan reads from: unpacked archives, and content that is no file."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec.structs import replace

from .._model.entities import Problem
from .._storage.scratch import ScratchFolder
from .._storage.spooled import Spooled


class Scratch:
    def __init__(self) -> None:
        # All by the path of the folder.
        self._folders: dict[Path, ScratchFolder] = {}
        self._archives: dict[Path, Path] = {}
        self._spooled: dict[Path, Spooled] = {}

    def add_archive(self, archive: Path, folder: ScratchFolder) -> None:
        self._folders[folder.path], self._archives[folder.path] = folder, archive

    def add_content(self, spooled: Spooled) -> None:
        self._folders[spooled.folder.path], self._spooled[spooled.folder.path] = spooled.folder, spooled

    def folder_of(self, path: Path) -> ScratchFolder | None:
        folder = _above(path, self._folders)
        return self._folders[folder] if folder else None

    def content_at(self, path: Path) -> Spooled | None:
        folder = _above(path, self._spooled)
        return self._spooled[folder] if folder else None

    def origin(self, path: Path) -> tuple[Path, Path | None]:
        """The path itself, or its archive and its place in that."""
        folder = _above(path, self._archives)
        return (self._archives[folder], path.relative_to(folder)) if folder else (path, None)

    def shown(self, problem: Problem) -> Problem:
        """Without a temporary path."""
        if folder := _above(Path(problem.file), self._archives):
            problem = problem.reworded(self._folders[folder].shown)
        if spooled := self.content_at(Path(problem.file)):
            label = spooled.label[0].lower() + spooled.label[1:]
            named = replace(problem, cause=problem.cause.replace(str(spooled.path), label))
            return named.reworded(spooled.folder.shown)
        return problem

    def keep(self, folders: Iterable[ScratchFolder]) -> None:
        """Each then lasts as long as it is held."""
        for folder in folders:
            self._folders.pop(folder.path, None)

    def remove_rest(self) -> None:
        for folder in self._folders.values():
            folder.remove()


def _above(path: Path, folders: Mapping[Path, object]) -> Path | None:
    return next((each for each in (path, *path.parents) if each in folders), None) if folders else None
