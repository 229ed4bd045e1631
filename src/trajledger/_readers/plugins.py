"""Readers that other packages install. docs/readers.md has their contract, which never changes."""

from collections.abc import Iterator, Sequence
from functools import cache
from importlib.metadata import EntryPoint
from pathlib import Path
from typing import Any

from .._errors import TrajledgerError
from .._model.text import preview
from .._storage.files import peek_lines
from .._storage.lines import Damage, Lines, Unterminated
from .atif.documents import plain_document
from .atif.files import Files
from .atif.log import AtifLog
from .atif.steps import Run
from .atif.v1 import V1Reading, is_v1
from .base import Listing, Reader
from .choice import Choice, choose
from .entry_points import cause_of, declared_readers, log
from .head import first_lines

# A plugin that calls sys.exit() must not end the kernel.
_FAILURES = (Exception, SystemExit)


@cache
def installed_readers() -> Sequence[Reader]:
    return tuple(map(_load, declared_readers()))


def _load(entry: EntryPoint) -> Reader:
    try:
        plugin = entry.load()
        name = plugin.name
        if not (isinstance(name, str) and name and callable(plugin.matches) and callable(plugin.read)):
            raise TypeError("it needs a name, and the functions matches and read")
    except _FAILURES as error:
        log.warning("The reader %s (%s) failed to load: %s.", entry.name, entry.value, cause_of(error))
        # It matches nothing, and says why in the list of what we read.
        broken = Reader()
        broken.format, broken.name = entry.name, f"{entry.name} (failed to load: {cause_of(error)})"
        return broken
    return _Plugin(plugin, preview(name))


class _Plugin(Reader):
    def __init__(self, plugin: Any, name: str) -> None:
        self._plugin, self._has_failed = plugin, False
        self.format = self.name = name

    def list_file(self, path: Path, head: list[bytes]) -> list[Listing] | None:
        return [Listing(path=path, id=path.name)] if self._own(path, peek_lines(path)) else None

    def open_file(self, path: Path, lines: Lines, head: list[bytes], session: str | None) -> AtifLog | None:
        if not self._own(path, lines):
            return None
        choose([Choice(None, path.name, lines.name)], session, path)
        return AtifLog(Files(path), lines, self._run)

    def _own(self, path: Path, lines: Lines) -> Lines | None:
        """The lines that it knows: as they were written, or else with one entry in each."""
        layouts = filter(None, (lines.as_written, lines))
        return next((each for each in layouts if self._matches(path, first_lines(each))), None)

    def _matches(self, path: Path, head: list[bytes]) -> bool:
        try:
            return bool(head and self._plugin.matches([line.removesuffix(b"\r") for line in head]))
        except _FAILURES as error:
            # Once, since it is asked about every unknown file of a folder.
            if not self._has_failed:
                log.warning("The reader %s failed to look at %s: %s.", self.name, path, cause_of(error))
            self._has_failed = True
            return False

    def _run(self, files: Files, lines: Lines) -> Run:
        if lines.as_written:
            lines = self._own(files.path, lines) or lines
        try:
            found = plain_document(self._plugin.read(_lines_of(lines, files)))
            if "steps" not in found or not is_v1(found):
                raise TypeError("read must return an ATIF v1 document, a dict with schema_version and steps")
        except _FAILURES as error:
            raise TrajledgerError(
                f"The reader {self.name} failed to read {lines.name}: {cause_of(error)}. "
                "Check the file, or tell the reader's authors."
            ) from error
        run = V1Reading(files, found).run
        # A folder's sessions are listed without reading them.
        run.id = files.path.name
        return run


def _lines_of(lines: Lines, files: Files) -> Iterator[bytes]:
    for batch in lines.batches(0):
        if isinstance(batch, Damage):
            files.reporter(lines.name)(batch.cause)
        else:
            for _, line in [batch] if isinstance(batch, Unterminated) else batch:
                yield line.removesuffix(b"\r")
