"""A file of annotations, which is read as it grows and never rewritten."""

import os
import re
import threading
import weakref
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from io import FileIO
from pathlib import Path

import platformdirs

from ..._errors import OptionError, TrajledgerError
from ..._model.entities import Problem
from ..._readers.built_in import BUILT_IN
from ..._readers.survey import list_file
from ..._storage.paths import PathLike, is_path, resolved
from .wire import TYPE, Line, decoded, encoded

_CONFLICT_MARKER = re.compile(rb"(?:<{7,}|={7,}|>{7,}|\|{7,})(?:\s|$)")
_LINE_START = re.compile(rb'^\{"type": ?"%b"' % TYPE.encode(), re.MULTILINE)
_LOCK_SECONDS = 30
_SEAM_BYTES = 4096


def _data_folder() -> Path:
    return platformdirs.user_data_path("trajledger", appauthor=False)


def annotations_path(option: PathLike | None) -> Path:
    if option is None:
        return resolved(_data_folder() / "annotations.jsonl")
    if not is_path(option) or resolved(option).is_dir():
        raise OptionError(f'annotations must be a file, such as "review.jsonl", not {option!r:.80}.')
    return resolved(option)


def holds_annotations(path: Path) -> bool:
    with suppress(OSError), ExitStack() as held:
        head = held.enter_context(path.open("rb")).read(_SEAM_BYTES) if path.is_file() else b""
        return _LINE_START.search(head.removeprefix(BOM_UTF8)) is not None
    return False


class AnnotationFile:
    """Get one from `file_at`. To use `lines`, hold `lock` and `read` first."""

    def __init__(self, path: Path) -> None:
        self.path, self.lock = path, threading.RLock()
        # Rises whenever the content may have changed.
        self.revision = 0
        self._labels: tuple[int, list[str]] = 0, []
        self._listeners: list[weakref.WeakMethod[Callable[[], None]]] = []
        self._forget()

    def _forget(self) -> None:
        # By each name of their session, and then by the first key.
        self.lines: dict[str, dict[str | None, dict[Line, None]]] = {}
        self._problems: list[Problem] = []
        self._stamp: tuple[int, int, int] | None = None
        self._seam, self._count = b"", 0
        self.revision += 1

    def subscribe(self, listener: Callable[[], None]) -> None:
        """Calls a bound method after each `append`, for as long as its object lives."""
        self._listeners = [*(ref for ref in self._listeners if ref()), weakref.WeakMethod(listener)]

    def by_name(self) -> dict[str, frozenset[Line]]:
        with self.lock:
            self.read()
            return {name: frozenset().union(*by_key.values()) for name, by_key in self.lines.items()}

    def labels(self) -> list[str]:
        """Those in use, the most used first."""
        with self.lock:
            if self._labels[0] != self.revision:
                lines = {line: 1 for own in self.lines.values() for each in own.values() for line in each}
                replaced = {each for line in lines for each in line.replaces}
                uses = Counter(line.label for line in lines if line.label and line.id not in replaced)
                self._labels = self.revision, [label for label, _ in uses.most_common()]
            return self._labels[1]

    def problems(self) -> list[Problem]:
        with self.lock:
            self.read()
            return list(self._problems)

    def read(self) -> None:
        with self.lock:
            try:
                self._read()
            except (FileNotFoundError, NotADirectoryError):
                if self._stamp or self._problems:
                    self._forget()
            except OSError as error:
                self._forget()
                cause = f"the annotations cannot be read: {error.strerror}"
                self._problems = [Problem(str(self.path), None, cause)]
            except BaseException:
                self._forget()
                raise

    def _read(self) -> None:
        status = self.path.stat()
        if (stamp := (status.st_ino, status.st_size, status.st_mtime_ns)) == self._stamp:
            return
        inode, size, _ = self._stamp or (None, 0, 0)
        with self.path.open("rb") as file:
            file.seek(size - len(self._seam))
            has_grown = inode == status.st_ino and size < status.st_size and self._seam.endswith(b"\n")
            if not (has_grown and file.read(len(self._seam)) == self._seam):
                self._forget()
                file.seek(0)
            data = file.read(status.st_size - file.tell())
        for line in data.splitlines():
            self._count += 1
            self._take(line.removeprefix(BOM_UTF8).strip())
        self._stamp, self._seam = stamp, (self._seam + data)[-_SEAM_BYTES:]
        self.revision += 1

    def _take(self, data: bytes) -> None:
        # Both sides of a conflict count, so its markers do no harm.
        if not data or _CONFLICT_MARKER.match(data):
            return
        if isinstance(line := decoded(data), str):
            self._problems.append(Problem(str(self.path), self._count, line))
        else:
            for name in line.session.names:
                self.lines.setdefault(name, {}).setdefault(next(iter(line.keys), None), {})[line] = None

    def append(self, lines: Sequence[Line]) -> None:
        """All or none. They are on the disk when it returns. Listeners take locks, so hold none."""
        if not lines:
            return
        self._refuse_logs()
        try:
            with ExitStack() as held:
                # Only Windows and network drives need the lock, so a home that cannot hold it is no error.
                with suppress(OSError):
                    _lock(held)
                self.path.parent.mkdir(parents=True, exist_ok=True)
                is_new = not self.path.exists()
                _append(held.enter_context(FileIO(self.path, "a+")), b"".join(map(encoded, lines)))
        except OSError as error:
            raise TrajledgerError(
                f"The annotation was not saved: {self.path} cannot be written ({error.strerror})."
            ) from None
        if is_new:
            _sync_folder(self.path.parent)
        for listener in filter(None, (ref() for ref in self._listeners)):
            listener()

    def _refuse_logs(self) -> None:
        is_log = False
        with suppress(TrajledgerError):
            is_log = bool(self.problems() and not self.lines and list_file(self.path, BUILT_IN))
        if is_log:
            raise OptionError(f"{self.path} is a session's log. Pass a file of its own as `annotations`.")


def _lock(held: ExitStack) -> None:
    # Imported here since it imports asyncio.
    from filelock import FileLock

    _data_folder().mkdir(0o700, parents=True, exist_ok=True)
    held.enter_context(FileLock(_data_folder() / "annotations.lock", timeout=_LOCK_SECONDS))


def _append(file: FileIO, data: bytes) -> None:
    size = file.seek(0, os.SEEK_END)
    file.seek(max(size - 1, 0))
    # A line that a killed writer left torn must not take the next one with it.
    data, written = data if file.read(1) in (b"", b"\n") else b"\n" + data, 0
    try:
        while written < len(data):
            written += file.write(data[written:])
        os.fsync(file.fileno())
    except OSError:
        with suppress(OSError):
            if file.seek(0, os.SEEK_END) == size + written:
                file.truncate(size)
        raise


def _sync_folder(folder: Path) -> None:
    # Windows opens no folder, and needs none of this.
    with suppress(OSError), ExitStack() as held:
        held.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
        os.fsync(descriptor)


_IN_USE: weakref.WeakValueDictionary[Path, AnnotationFile] = weakref.WeakValueDictionary()
_latest: list[AnnotationFile] = []


def file_at(path: Path) -> AnnotationFile:
    """The same one for all sessions of this process."""
    file = _IN_USE.setdefault(path, AnnotationFile(path))
    # Sessions that are opened one after another must not each read it again.
    _latest[:] = [file]
    return file
