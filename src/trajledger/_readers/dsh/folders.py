"""Where a session's files are: in a dsh home, beside each other, or in a ZIP export."""

import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..._errors import TrajledgerError
from ..._storage.archive import Archive
from ..._storage.files import (
    MAYBE_PACKED,
    as_stored,
    entries_of,
    first_line_of,
    is_inside,
    open_lines,
    unpacked_bytes,
)
from ..._storage.lines import Lines
from ..head import first_line
from .header import SessionHeader, read_header

MAX_IMAGE_BYTES = 64 * 2**20

_GENERATION = re.compile(r"session(?:\.v(\d{1,9}))?\.jsonl" + MAYBE_PACKED)
_ANY_LOG = re.compile(r".*\.jsonl" + MAYBE_PACKED)
_PROJECT = re.compile(r"--.*--|_no-cwd")
_IMAGE_ID = re.compile(r"sha256:([0-9a-f]{64})")
# A file made within one tick of the folder's clock does not move its modification time again.
_SETTLED_NS = 2 * 10**9
_CLOCK_SKEW_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Found:
    header: SessionHeader
    path: Path
    # None until it is wanted, since opening may unpack the whole file.
    lines: Lines | None = None

    def opened(self) -> Lines:
        return self.lines or open_lines(self.path)


def newest_generation(names: Iterable[str]) -> str | None:
    """Continuing a session in a newer dsh writes a second file and keeps the first."""
    matches = [match for name in names if (match := _GENERATION.fullmatch(name))]
    return max(matches, key=lambda m: (int(m[1] or 0), m[0].endswith(".zstd")))[0] if matches else None


def log_in(folder: Path) -> Path | None:
    name = newest_generation(entry.name for entry in entries_of(folder))
    return folder / name if name else None


def session_path(log: Path) -> Path | None:
    """What opens a log's session: its folder, so that a newer generation is seen. None for an old one."""
    if not _GENERATION.fullmatch(log.name):
        return log
    return log.parent if log_in(log.parent) == log else None


def is_home(folder: Path) -> bool:
    return any(_PROJECT.fullmatch(entry.name) for entry in entries_of(folder / "sessions"))


class Generations:
    """Watches a log's folder for a newer generation of it."""

    def __init__(self, log: Path) -> None:
        self._log = log
        self._listed_at: int | None = None
        self._newest: Path | None = None

    def newer(self) -> Path | None:
        modified = _modified(self._log.parent)
        if _GENERATION.fullmatch(self._log.name) and _may_have_changed(self._listed_at, modified):
            self._listed_at, self._newest = modified, log_in(self._log.parent)
        return self._newest if self._newest and _number(self._newest.name) > _number(self._log.name) else None


def _number(name: str) -> int:
    match = _GENERATION.fullmatch(name)
    return int(match[1] or 0) if match else 0


class Surroundings:
    """The folders around one log. Nothing but session logs and attachments is ever opened."""

    def __init__(self, log: Path, created: float | None) -> None:
        self._folder = log.parent
        # No folder from well before the session holds its child, provided that file times mean anything.
        since = (created or 0) / 1000 - _CLOCK_SKEW_SECONDS
        self._since_ns = since * 1e9 if _modified(self._folder) >= since * 1e9 else 0
        project = self._folder.parent
        self._in_session_folder = _GENERATION.fullmatch(log.name) is not None
        self._home = project.parent.parent if project.parent.name == "sessions" else None
        self._found: dict[Path, Found] = {}
        # Each folder's sub-folders that have no log yet, while its modification time stands.
        self._waiting: dict[Path, tuple[int, list[Path]]] = {}

    def sessions(self) -> list[Found]:
        for parent, root in self._parents():
            for folder in self._unread_folders(parent):
                path = log_in(folder)
                if path and is_inside(path, root) and (found := _found(path)):
                    self._found[folder] = found
        return list(self._found.values())

    def image(self, image_id: str) -> bytes | None:
        if not (match := _IMAGE_ID.fullmatch(image_id)):
            return None
        digest = match[1]
        # An unpacked export keeps them in `media`.
        places = [(self._folder, path) for path in sorted(self._folder.glob(f"media/sha256?{digest}.*"))]
        if store := self._home and self._home / "attachments":
            places.append((store, as_stored(store / "v1/objects" / digest[:2] / digest)))
        for root, path in places:
            if path.is_file() and is_inside(path, root) and path.stat().st_size <= MAX_IMAGE_BYTES:
                with suppress(TrajledgerError):
                    return unpacked_bytes(path, MAX_IMAGE_BYTES)
        return None

    def holds(self, path: Path) -> bool:
        is_attachment = self._home is not None and path.is_relative_to(self._home / "attachments")
        return is_attachment or _GENERATION.fullmatch(path.name) is not None

    def _parents(self) -> Iterator[tuple[Path, Path]]:
        """Folders that hold session folders, each with the root that links must stay in."""
        yield self._folder / "subagents", self._folder
        if self._home:
            # A sub-agent with a working directory of its own is filed under another project.
            sessions = self._home / "sessions"
            yield from ((project, sessions) for project in _folders(sessions))
        elif self._in_session_folder:
            yield self._folder.parent, self._folder.parent

    def _unread_folders(self, parent: Path) -> list[Path]:
        modified = _modified(parent)
        listed_at, waiting = self._waiting.get(parent, (None, []))
        if _may_have_changed(listed_at, modified):
            unread = (folder for folder in _folders(parent) if folder not in self._found)
            waiting = [f for f in unread if f != self._folder and _modified(f) >= self._since_ns]
        waiting = [folder for folder in waiting if folder not in self._found]
        self._waiting[parent] = modified, waiting
        return waiting


class Export:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        folders: dict[str, list[str]] = {}
        for member in archive.sizes:
            folder, slash, name = member.rpartition("/")
            folders.setdefault(folder + slash, []).append(name)
        members = [
            folder + newest for folder, names in folders.items() if (newest := newest_generation(names))
        ]
        self._found = [
            Found(header, archive.path, lines)
            for lines in archive.lines(members or filter(_ANY_LOG.fullmatch, archive.sizes))
            if (header := read_header(first_line(lines)))
        ]

    def sessions(self) -> list[Found]:
        return self._found

    def holds(self, path: Path) -> bool:
        return path == self._archive.path

    def image(self, image_id: str) -> bytes | None:
        match = _IMAGE_ID.fullmatch(image_id)
        for member, size in self._archive.sizes.items():
            if match and match[1] in member.rpartition("/")[2] and size <= MAX_IMAGE_BYTES:
                return self._archive.read(member)
        return None


def _found(path: Path) -> Found | None:
    """None for what is not a log, or not yet. A sub-agent that stays so is reported as missing."""
    try:
        header = read_header(first_line_of(path)) if path.is_file() else None
    except TrajledgerError:
        return None
    return Found(header, path) if header else None


def _modified(path: Path) -> int:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return 0


def _may_have_changed(listed_at: int | None, modified: int) -> bool:
    return listed_at != modified or time.time_ns() - modified < _SETTLED_NS


def _folders(folder: Path) -> Iterator[Path]:
    return (Path(entry) for entry in entries_of(folder) if entry.is_dir(follow_symlinks=False))
