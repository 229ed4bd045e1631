"""Finds the rollouts around one: in a Codex home, or beside it."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from ..._errors import TrajledgerError
from ..._storage.files import entries_of, is_inside, peek_lines
from ..._storage.lines import Stamp, stamp_of
from ..head import first_line
from .folders import Folders
from .header import UUID, Header, read_header, time_in

ARCHIVE = "archived_sessions"
ROLLOUT = re.compile(r"rollout-.*\.jsonl(?:\.zstd?|\.gz)?")

_DAY = re.compile(r"rollout-(\d{4}-\d\d-\d\d)T")
_ROLLOUT_ID = re.compile(rf"{UUID}_({UUID})")
_PACKED = (".zst", ".zstd", ".gz")
# A name has the local time, in a zone that is not recorded.
_ZONE_MS = 24 * 3600 * 1000


@dataclass(frozen=True)
class Rollout:
    header: Header
    path: Path

    @property
    def identity(self) -> object:
        """The same for the copies of one file, and different for each file of a reverted thread."""
        if self.header.base:
            return self.header.base, self.header.written
        named = _ROLLOUT_ID.search(self.path.name)
        return named and named[1]

    @property
    def order(self) -> tuple[bool, int]:
        return self.identity is not None, int(self.header.written or 0)

    @property
    def rank(self) -> tuple[int, ...]:
        """The latest file of a thread, and one of its copies."""
        path = self.path
        is_plain, is_live = path.suffix not in _PACKED, path.parent.name != ARCHIVE
        return *self.order, is_plain, _stamp(path).size, is_live, zlib.crc32(bytes(path))


def home_folders(folder: Path) -> list[Path]:
    has_years = any(entry.name.isdigit() for entry in entries_of(folder / "sessions"))
    if has_years or (folder / ARCHIVE).is_dir():
        return [each for each in (folder / "sessions", folder / ARCHIVE) if each.is_dir()]
    return []


class Surroundings:
    """Nothing is opened but the first lines of files that are named like logs."""

    def __init__(self, own: Rollout) -> None:
        self._own, folder = own, own.path.absolute().parent
        is_dated = len(folder.parts) > 3 and all(part.isdigit() for part in folder.parts[-3:])
        top = folder.parents[2] if is_dated else folder
        homes = home_folders(top.parent) if top.name in ("sessions", ARCHIVE) else []
        self.roots = list(dict.fromkeys([top, *homes]))
        self._has_days = is_dated or bool(homes)
        began = min(filter(None, (own.header.created, time_in(own.header.id))), default=0)
        self._since = datetime.fromtimestamp(max(0, began - _ZONE_MS) / 1000, UTC).date().isoformat()
        self._folders = Folders()
        self._found = {own.path.absolute(): own}
        # Files that are no rollout, or not yet.
        self._unknown: dict[Path, Stamp] = {}

    def rollouts(self) -> list[Rollout]:
        """Those that may have begun since this thread did. The list only grows."""
        for path, root in [*self._files(self._since, self._folders), *((p, None) for p in self._unknown)]:
            if path not in self._found and self._unknown.get(path) != (stamp := _stamp(path)):
                if rollout := _rollout(path, root):
                    self._found[path] = rollout
                    self._unknown.pop(path, None)
                elif root is None or is_inside(path, root):
                    self._unknown[path] = stamp
        return list(self._found.values())

    def in_order(self, rollouts: list[Rollout]) -> list[Rollout]:
        """A thread's files, oldest first, each in its best copy."""
        best = {each.identity: each for each in sorted(rollouts, key=self._preference)}
        return sorted(best.values(), key=lambda each: each.order)

    def named(self, identifier: str) -> list[Rollout]:
        """The rollouts of any age with a thread's or a file's id."""
        files = [each for each in self._files("", Folders()) if identifier in each[0].name]
        found = [rollout for path, root in files if (rollout := _rollout(path, root))]
        return found or [each for each in self.rollouts() if each.header.id == identifier]

    def _preference(self, rollout: Rollout) -> tuple[int, ...]:
        return rollout is self._own, *rollout.rank

    def _files(self, since: str, folders: Folders) -> Iterator[tuple[Path, Path | None]]:
        """Those in the folders that may have changed, each with the root that a link must stay in."""
        pending = [(root, root, "") for root in self.roots]
        while pending:
            root, folder, day = pending.pop()
            inner, files = folders.changes(folder)
            for each in inner if self._has_days and len(day) < len("0000-00-00") else ():
                date = f"{day}-{each.name}".removeprefix("-")
                if each.name.isdigit() and date >= since[: len(date)]:
                    pending.append((root, each, date))
            for name in files:
                dated = _DAY.match(name)
                if self._may_be_log(name) and (dated is None or dated[1] >= since):
                    yield folder / name, root

    def _may_be_log(self, name: str) -> bool:
        suffix = self._own.path.suffix
        return ".jsonl" in name or (suffix not in ("", ".json", ".toml") and name.endswith(suffix))


def _rollout(path: Path, root: Path | None) -> Rollout | None:
    try:
        is_own = path.is_file() and (root is None or not path.is_symlink() or is_inside(path, root))
        header = read_header(first_line(peek_lines(path))) if is_own else None
    except TrajledgerError:
        return None
    return Rollout(header, path) if header else None


def _stamp(path: Path) -> Stamp:
    try:
        return stamp_of(path)
    except TrajledgerError:
        return Stamp(0, 0, 0)
