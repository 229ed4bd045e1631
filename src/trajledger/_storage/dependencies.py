"""Notes which files and folders some work looks at, so that a cache can tell when it is out of date."""

import os
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from msgspec import Struct

# Inode, size, and the times of the last change to its content and to anything. Empty for what is missing.
Version = tuple[int, ...]

# A file system's clock moves in steps, and a change within one step leaves a file's times as they were.
_FINE_STEP_NS, _COARSE_STEP_NS = 20 * 10**6, 2 * 10**9
_UNSURE: Version = (0,)


class Dependencies(Struct, array_like=True):
    """Each as it was when it was first looked at. Paths are bytes, since they need not be UTF-8."""

    files: dict[bytes, Version] = {}
    # A checksum of the names in each.
    folders: dict[bytes, int] = {}
    # The temporary files and folders that the work made, which are not noted.
    scratch: list[bytes] = []

    def are_unchanged(self) -> bool:
        return all(version_of(path) == version for path, version in self.files.items()) and all(
            _checksum(_names_in(path)) == names for path, names in self.folders.items()
        )

    def changed_since(self, before: "Dependencies") -> set[bytes]:
        """With the files that are new."""
        return {path for path, version in self.files.items() if version != before.files.get(path, ())}

    def grown(self) -> set[bytes] | None:
        """The files that are longer now. None if any has changed in another way. New files are no change."""
        now = {path: version_of(path) for path, then in self.files.items() if then}
        changed = {path: (self.files[path], each) for path, each in now.items() if each != self.files[path]}
        return set(changed) if all(a[:1] == b[:1] and a[1] < b[1] for a, b in changed.values()) else None


_NOTED: ContextVar[tuple[Dependencies, ...]] = ContextVar("dependencies", default=())


@contextmanager
def noting(so_far: Dependencies | None = None) -> Iterator[Dependencies]:
    token = _NOTED.set((*_NOTED.get(), noted := so_far or Dependencies()))
    try:
        yield noted
    finally:
        _NOTED.reset(token)


@contextmanager
def not_noting() -> Iterator[None]:
    token = _NOTED.set(())
    try:
        yield
    finally:
        _NOTED.reset(token)


def note_file(path: os.PathLike[str] | bytes, may_be_folder: bool = False) -> None:
    """Before it is read, or looked for."""
    if (all_noted := _noting(name := os.fsencode(path))) and name not in all_noted[-1].files:
        # What a folder holds is noted only if it is listed.
        if not may_be_folder and os.path.isdir(name):  # noqa: PTH112
            return
        version = _settled_version(name)
        for noted in all_noted:
            noted.files.setdefault(name, version)


def note_folder(path: os.PathLike[str] | bytes, entries: Iterable[os.DirEntry[str]] | None = None) -> None:
    for noted in _noting(name := os.fsencode(path)):
        names = _names_in(name) if entries is None else [os.fsencode(each.name) for each in entries]
        noted.folders.setdefault(name, _checksum(names))


def note_scratch(path: os.PathLike[str] | str) -> None:
    for noted in _NOTED.get():
        noted.scratch.append(os.fsencode(path))


def version_of(path: bytes) -> Version:
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return ()
    # Run as root, SQLite sets the owner of a write-ahead log whenever it reads one.
    touched = status.st_mtime_ns if path.endswith(b"-wal") else status.st_ctime_ns
    return status.st_ino, status.st_size, status.st_mtime_ns, touched


def _noting(path: bytes) -> list[Dependencies]:
    return [noted for noted in _NOTED.get() if not path.startswith(tuple(noted.scratch))]


def _settled_version(path: bytes) -> Version:
    if not (version := version_of(path)):
        return version
    changed = max(version[2:])
    step = _FINE_STEP_NS if version[2] % 10**9 or version[3] % 10**9 else _COARSE_STEP_NS
    if not -step < (age := time.time_ns() - changed) < step:
        return version
    if step == _FINE_STEP_NS:
        time.sleep((step - age) / 1e9)
    return version if step == _FINE_STEP_NS and version_of(path) == version else _UNSURE


def _names_in(folder: bytes) -> list[bytes]:
    try:
        return os.listdir(folder)  # noqa: PTH208
    except OSError:
        return []


def _checksum(names: list[bytes]) -> int:
    return zlib.crc32(b"/".join(sorted(names)))
