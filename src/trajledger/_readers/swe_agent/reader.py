"""Tells the two programs' files by their content, and reads one again when it has changed."""

import re
from abc import abstractmethod
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from ..._errors import TrajledgerError
from ..._model.builder import Builder
from ..._model.collector import collector_paused
from ..._model.entities import MAIN_AGENT, Problem
from ..._storage.files import open_lines, peek_lines
from ..._storage.lines import Lines
from ..base import Listing, Reader, Reading
from ..choice import only
from ..core.pictures import Pictures
from ..raw_values import Document, document_in, documents_in
from ..stamps import stamp_or_none
from .results import is_resolved, is_side_file
from .runs import Run, RunAgent

_OPENING_BYTES = 200
_CUT_SHORT = "is a trajectory that is cut short, or not valid JSON. If the run goes on, try again."


class RunLog:
    poll_seconds = 1.0

    def __init__(self, path: Path, root: Document | None, reader: "RunReader") -> None:
        named = reader.id_of(root or {})
        self.id, self.name, self._path = named or path.name, str(path), path
        self._task = named or _task_named_by(path)
        self._reader, self._pictures = reader, Pictures()
        self.image = self._pictures.bytes_of
        # As it was when it was opened, for the first reading.
        self.root, self._stamp = root, stamp_or_none(path)
        self._version: object = None

    @collector_paused()
    def read(self) -> Reading | None:
        task = self._task or self._path.name.partition(".traj")[0]
        stamp, resolved = stamp_or_none(self._path), is_resolved(self._path, task)
        if (stamp, resolved) == self._version or (self._version and stamp is None):
            return None
        root, self.root = self.root if stamp in (None, self._stamp) else None, None
        if (root := root or document_in(open_lines(self._path).content())) is None:
            # It was caught half-written.
            if self._version:
                return None
            raise TrajledgerError(f"{self._path} {_CUT_SHORT}")
        run, builder = self._reader.run_of(root), Builder(MAIN_AGENT, self.name)
        run.metadata = replace(run.metadata, task=self._task)
        if resolved is not None:
            run.metadata = replace(run.metadata, task=task, scores={"resolved": resolved})
        builder.title, builder.reported = run.title, run.reported
        builder.unknown |= set() if run.marks_errors else {"tool_errors"}
        (agent := RunAgent(self._pictures, run)).read(run.units, builder)
        builder.problems |= {(-1, cause): Problem(self.name, None, cause) for cause in run.problems}
        self._version = stamp, resolved
        return Reading([(agent, builder)], run.is_cut_short)

    def holds(self, path: Path) -> bool:
        return False


def _task_named_by(path: Path) -> str | None:
    """A batch names each file after its task, and mini-swe-agent also each folder."""
    stem, suffix, rest = path.name.partition(".traj")
    return stem if suffix and (".json" not in rest or stem == path.parent.name) else None


class RunReader(Reader):
    # What a file may begin with, and what tells one that cannot be parsed.
    opening: re.Pattern[bytes]
    sign: re.Pattern[bytes]

    @abstractmethod
    def is_run(self, root: Document) -> bool: ...

    @abstractmethod
    def id_of(self, root: Document) -> str | None: ...

    @abstractmethod
    def run_of(self, root: Document) -> Run: ...

    def list_file(self, path: Path, head: list[bytes]) -> list[Listing] | None:
        if (log := self._log(path, head, lambda: peek_lines(path))) is None:
            return [] if is_side_file(path, head) else None
        # A retrying agent saves each attempt again.
        attempts = range(len(documents_in((log.root or {}).get("attempts"))))
        copies = tuple(path.parent / f"attempt_{number}" / path.name for number in attempts)
        return [Listing(path=path, id=log.id, includes=copies)]

    def open_file(self, path: Path, lines: Lines, head: list[bytes], session: str | None) -> RunLog | None:
        log = self._log(path, head, lambda: lines)
        return only(log, session, path) if log else None

    def _log(self, path: Path, head: list[bytes], lines: Callable[[], Lines]) -> RunLog | None:
        is_rows = len(head) > 1 and head[1].startswith(b"{")
        if is_rows or not self.opening.match(b"".join(line[:_OPENING_BYTES] for line in head[:2])):
            return None
        # A document on one line shows all its members in the head.
        if len(head) == 1 and (start := document_in(head[0])) and not self.is_run(start):
            return None
        root = document_in(lines().content())
        is_own = self.is_run(root) if root else self.sign.search(b"".join(head))
        return RunLog(path, root, self) if is_own else None
