"""Finds the rollouts around one: in a Codex home, or beside it."""

import re
import threading
import time
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from ..._errors import TrajledgerError
from ..._model.json_text import parse_json
from ..._model.text import preview
from ..._storage.dependencies import not_noting
from ..._storage.files import MAYBE_PACKED, PACKED, as_stored, entries_of, is_inside, peek_lines
from ..._storage.lines import Stamp
from ..head import first_line
from ..stamps import stamp_or_none
from ..values import text
from .header import UUID, Header, read_header, time_in, with_parent

ARCHIVE = "archived_sessions"
ROLLOUT = re.compile(r"rollout-.*\.jsonl" + MAYBE_PACKED)

_YEAR = re.compile(r"20\d\d")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_ROLLOUT_ID = re.compile(rf"{UUID}_({UUID})")
# A name has the local time, in a zone that is not recorded.
_ZONE_MS = 24 * 3600 * 1000
# A file made within one tick of the folder's clock does not move its modification time again.
_SETTLED_NS = 2 * 10**9

# For each folder: its modification time when it was listed, and its folders.
_Listed = dict[Path, tuple[int | None, list[Path]]]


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
        is_plain, is_live = path.suffix not in PACKED, path.parent.name != ARCHIVE
        return *map(int, (*self.order, is_plain, _stamp(path).size, is_live)), zlib.crc32(bytes(path))


def home_folders(folder: Path) -> list[Path]:
    has_years = any(_YEAR.fullmatch(entry.name) for entry in entries_of(folder / "sessions"))
    if has_years or (folder / ARCHIVE).is_dir():
        return [each for each in (folder / "sessions", folder / ARCHIVE) if each.is_dir()]
    return []


def index_of(rollout: Path) -> Path | None:
    """The file in which a home keeps the names of its threads."""
    top = _top_folder(rollout.absolute().parent)
    return as_stored(top.parent / "session_index.jsonl") if top.name in ("sessions", ARCHIVE) else None


def thread_name(rollout: Path, thread: str) -> str | None:
    # It changes with every new thread, and a scan asks for each name by itself.
    with not_noting():
        if (index := index_of(rollout)) and index.is_file() and is_inside(index, index.parent):
            return _names(index, _stamp(index)).get(thread)
    return None


@lru_cache(maxsize=4)
def _names(index: Path, stamp: Stamp) -> dict[str | None, str | None]:
    """The last for each thread."""
    try:
        entries = (parse_json(line) for _, line in peek_lines(index).read())
        return {text(each, "id"): preview(text(each, "thread_name") or "") or None for each in entries}
    except (TrajledgerError, OSError):
        return {}


def _top_folder(folder: Path) -> Path:
    return folder.parents[2] if _DATE.fullmatch("-".join(folder.parts[-3:])) else folder


class Surroundings:
    """Nothing is opened but the first lines of files that are named like logs."""

    def __init__(self, own: Rollout) -> None:
        self._own, folder = own, own.path.absolute().parent
        day, top = "-".join(folder.parts[-3:]), _top_folder(folder)
        homes = home_folders(top.parent) if top.name in ("sessions", ARCHIVE) else []
        self._roots = list(dict.fromkeys([top, *(each for each in homes if is_inside(each, top.parent))]))
        self._has_days = top != folder or bool(homes)
        began = min(filter(None, (own.header.created, time_in(own.header.id))), default=0)
        since = datetime.fromtimestamp(max(0, began - _ZONE_MS) / 1000, UTC).date().isoformat()
        self._since = min([since, *_DATE.findall(f"{day} {own.path.name}")])
        # A model's input is read on any thread.
        self._listed, self._lock = _Listed(), threading.Lock()
        self._found = {own.path.absolute(): own}
        # Files that are no rollout, or do not yet say whose they are.
        self._unknown: dict[Path, Stamp] = {}

    def rollouts(self) -> list[Rollout]:
        """Those that may have begun since this thread did. The list only grows."""
        with self._lock:
            # A folder or a file counts as seen only once it is read, as an interrupt may come first.
            listed = dict(self._listed)
            for path in [*self._files(self._since, listed), *self._unknown]:
                if path not in self._found and self._unknown.get(path) != (stamp := _stamp(path)):
                    if (rollout := self._read(path)) and not rollout.header.lacks_parent:
                        self._found[path] = rollout
                        self._unknown.pop(path, None)
                    else:
                        self._unknown[path] = stamp
            self._listed = listed
            return list(self._found.values())

    def in_order(self, rollouts: list[Rollout]) -> list[Rollout]:
        """A thread's files, oldest first, each in its best copy."""
        best = {each.identity: each for each in sorted(rollouts, key=self._preference)}
        return sorted(best.values(), key=lambda each: each.order)

    def named(self, identifier: str) -> list[Rollout]:
        """The rollouts of any age with a thread's or a file's id."""
        paths = [path for path in self._files("", {}) if identifier in path.name]
        found = [rollout for path in paths if (rollout := self._read(path))]
        return found or [each for each in self.rollouts() if each.header.id == identifier]

    def _preference(self, rollout: Rollout) -> tuple[int, ...]:
        return rollout is self._own, *rollout.rank

    def _files(self, since: str, listed: _Listed) -> Iterator[Path]:
        """Those in the folders that may have changed."""
        pending = [(root, "") for root in self._roots]
        while pending:
            folder, day = pending.pop()
            inner, files = _changes(folder, listed)
            for each in inner if self._has_days and not _DATE.fullmatch(day) else ():
                date = f"{day}-{each.name}".removeprefix("-")
                if each.name.isdigit() and date >= since[: len(date)]:
                    pending.append((each, date))
            for name in files:
                dated = _DATE.match(name.removeprefix("rollout-"))
                if self._may_be_log(name) and (dated is None or dated[0] >= since):
                    yield folder / name

    def _read(self, path: Path) -> Rollout | None:
        try:
            is_own = not path.is_symlink() or any(is_inside(path, root) for root in self._roots)
            header = read_header(first_line(peek_lines(path))) if is_own and path.is_file() else None
            return Rollout(with_parent(header, path), path) if header else None
        except (TrajledgerError, OSError):
            return None

    def _may_be_log(self, name: str) -> bool:
        suffix = self._own.path.suffix
        return ".jsonl" in name or (suffix not in ("", ".json", ".toml") and name.endswith(suffix))


def _changes(folder: Path, listed: _Listed) -> tuple[list[Path], list[str]]:
    """Its folders, and the names of its files unless those were given before."""
    try:
        modified = folder.stat().st_mtime_ns
    except OSError:
        return [], []
    listed_at, inner = listed.get(folder, (None, []))
    if listed_at == modified:
        return inner, []
    is_settled, entries = abs(time.time_ns() - modified) > _SETTLED_NS, entries_of(folder)
    inner = [Path(entry) for entry in entries if entry.is_dir(follow_symlinks=False)]
    listed[folder] = modified if is_settled else None, inner
    return inner, [entry.name for entry in entries if not entry.name.startswith(".")]


def _stamp(path: Path) -> Stamp:
    return stamp_or_none(path) or Stamp(0, 0, 0)
