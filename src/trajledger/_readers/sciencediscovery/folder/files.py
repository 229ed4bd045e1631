"""The only way into a data folder, which also holds keys and tokens. Nothing is ever created in it."""

import re
import stat
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...._errors import TrajledgerError
from ...._model.entities import Problem
from ...._model.json_text import UnreadableJson
from ...._model.text import preview
from ...._storage.files import as_stored, compacted, is_inside, open_lines, plain_name, read_text
from ...._storage.lines import BOM, Damage, Stamp, Unterminated
from ...stamps import stamp_or_none
from ...values import parsed
from ..trajectory import OnDisk

_SAFE_NAME = re.compile(r"[A-Za-z0-9_-]{1,200}")
_NOT_OPENED = (
    "files such as {} are not opened: they are links, lie outside the data folder or are no regular files. "
    "Pass the folder that the links lead to"
)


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
        # The first file that was not opened stands for all.
        self._refused = ""

    def report(self, name: str, cause: str, line: int | None = None) -> None:
        self.problems[Problem(str(self.root / name), line, cause)] = None

    def watch(self, name: str | Path) -> None:
        path = self.root / name
        if path not in self._stamps:
            self._stamps[path] = stamp_or_none(path)

    def changed(self) -> bool:
        return any(stamp_or_none(path) != stamp for path, stamp in list(self._stamps.items()))

    def find(self, name: str, watch: bool = True) -> Path | None:
        """A regular file inside the folder. None if it is missing, which means that it is empty."""
        path = as_stored(self.root / name)
        if watch:
            self.watch(name)
            self.watch(path)
        try:
            mode = path.lstat().st_mode
        except OSError:
            return None
        if path.parent not in self._inside:
            self._inside[path.parent] = is_inside(path.parent, self.root)
        # Not even a link within the folder is followed: it could lead to a key.
        if self._inside[path.parent] and stat.S_ISREG(mode):
            return path
        self._refused = self._refused or name
        self.report("", _NOT_OPENED.format(self._refused))
        return None

    def names_in(self, name: str) -> list[str]:
        """As the program wrote them."""
        self.watch(name)
        path = self.root / name
        try:
            return (
                sorted({plain_name(it.name) for it in path.iterdir()}) if is_inside(path, self.root) else []
            )
        except OSError:
            return []

    def json(self, name: str) -> Any:
        path = self.find(name)
        try:
            return path and parsed(read_text(path))
        except TrajledgerError as error:
            self.report(name, str(error))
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

    def lines(self, name: str, torn: str, needs_newline: bool = False) -> Iterator[tuple[int, Any, OnDisk]]:
        """Each line's number, value and place. `torn` is what to report of a half-written last line."""
        path = self.find(name)
        if path is None:
            return
        number = 0
        try:
            lines = open_lines(path)
            if lines.start().removeprefix(BOM).startswith((b"{\n", b"{\r\n")):
                lines = compacted(lines, path)
            for batch in lines.batches(0):
                if isinstance(batch, Damage):
                    self.report(name, batch.cause, number + 1)
                    continue
                is_last = isinstance(batch, Unterminated)
                for position, data in [batch] if isinstance(batch, Unterminated) else batch:
                    number += 1
                    if not data or data.isspace():
                        continue
                    if is_last and needs_newline:
                        self.report(name, torn, number)
                        continue
                    try:
                        yield number, parsed(data), OnDisk(lines, position, zlib.crc32(data))
                    except UnreadableJson as error:
                        self.report(name, torn if is_last else f"the line is {error}", number)
        except TrajledgerError as error:
            self.report(name, str(error))

    def allows(self, name: object, found_in: str) -> bool:
        if not is_safe(name):
            self.report(found_in, f"the id {preview(repr(name))} is not one that can name a file")
        return is_safe(name)
