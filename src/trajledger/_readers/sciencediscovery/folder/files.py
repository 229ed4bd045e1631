"""The only way into a data folder, which also holds keys and tokens. Nothing is ever created in it."""

import re
import stat
from pathlib import Path
from typing import Any

from ...._model.entities import Problem
from ...._model.json_text import UnreadableJson
from ...._model.text import preview
from ...._storage.files import is_inside
from ...._storage.lines import Stamp
from ...stamps import stamp_or_none
from ...values import parsed

_SAFE_NAME = re.compile(r"[A-Za-z0-9_-]{1,200}")


def is_safe(name: object) -> bool:
    """Whether an id from the log may become part of a path."""
    return isinstance(name, str) and _SAFE_NAME.fullmatch(name) is not None


class Files:
    """One pass over the folder. It remembers what it looked at, to tell later whether that changed."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.problems: dict[Problem, None] = {}
        self._stamps: dict[Path, Stamp | None] = {}
        self._inside: dict[Path, bool] = {}

    def report(self, name: str, cause: str, line: int | None = None) -> None:
        self.problems[Problem(str(self.root / name), line, cause)] = None

    def watch(self, name: str) -> None:
        path = self.root / name
        if path not in self._stamps:
            self._stamps[path] = stamp_or_none(path)

    def changed(self) -> bool:
        return any(stamp_or_none(path) != stamp for path, stamp in list(self._stamps.items()))

    def find(self, name: str, watch: bool = True) -> Path | None:
        """A regular file inside the folder. None if it is missing, which means that it is empty."""
        path = self.root / name
        if watch:
            self.watch(name)
        try:
            mode = path.lstat().st_mode
        except OSError:
            return None
        if path.parent not in self._inside:
            self._inside[path.parent] = is_inside(path.parent, self.root)
        # Not even a link within the folder is followed: it could lead to a key.
        if self._inside[path.parent] and stat.S_ISREG(mode):
            return path
        self.report(name, "not opened: it is a link, lies outside the data folder or is no regular file")
        return None

    def names_in(self, name: str) -> list[str]:
        self.watch(name)
        path = self.root / name
        try:
            return sorted(each.name for each in path.iterdir()) if is_inside(path, self.root) else []
        except OSError:
            return []

    def json(self, name: str) -> Any:
        path = self.find(name)
        try:
            return path and parsed(path.read_bytes().removeprefix(b"\xef\xbb\xbf"))
        except OSError as error:
            self.report(name, f"the file cannot be read: {error.strerror}")
        except UnreadableJson as error:
            self.report(name, f"the file is {error}")
        return None

    def rows(self, name: str) -> list[dict[str, Any]]:
        """The objects of a file that is one JSON array."""
        found = self.json(name)
        rows = [] if found is None else found if isinstance(found, list) else [None]
        if not all(isinstance(row, dict) for row in rows):
            self.report(name, "the file holds something other than a list of objects")
        return [row for row in rows if isinstance(row, dict)]

    def allows(self, name: object, found_in: str) -> bool:
        if not is_safe(name):
            self.report(found_in, f"the id {preview(repr(name))} is not one that can name a file")
        return is_safe(name)
