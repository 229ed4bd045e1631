"""The temporary folders that a scan reads from: unpacked archives, and content that is no file."""

from collections.abc import Iterable, Mapping
from pathlib import Path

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

    def holds(self, path: Path) -> bool:
        return _above(path, self._folders) is not None

    def content_at(self, path: Path) -> Spooled | None:
        folder = _above(path, self._spooled)
        return self._spooled[folder] if folder else None

    def origin(self, path: Path) -> tuple[Path, Path | None]:
        """The path itself, or its archive and its place in that."""
        folder = _above(path, self._archives)
        return (self._archives[folder], path.relative_to(folder)) if folder else (path, None)

    def shown(self, problem: Problem) -> Problem:
        """Without a temporary path."""
        file, cause = problem.file, problem.cause
        archive, member = self.origin(Path(file))
        if member is not None:
            folder = str(Path(file).parents[len(member.parts) - 1]) if member.parts else file
            file, cause = str(archive / member), cause.replace(folder, str(archive))
        if spooled := self.content_at(archive):
            path, label = spooled.path, spooled.label
            file = file.replace(str(path), path.name)
            cause = cause.replace(str(path), label[0].lower() + label[1:])
        return Problem(file, problem.position, cause)

    def keep(self, paths: Iterable[Path]) -> list[ScratchFolder]:
        """The folders that these are in, which then last as long as they are held."""
        used = {_above(path, self._folders) for path in paths}
        return [self._folders.pop(folder) for folder in used if folder]

    def remove_rest(self) -> None:
        for folder in self._folders.values():
            folder.remove()


def _above(path: Path, folders: Mapping[Path, object]) -> Path | None:
    return next((each for each in (path, *path.parents) if each in folders), None) if folders else None
