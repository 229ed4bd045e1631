"""The annotations of a scan's sessions. Only the logs that may have some are read again."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from .._errors import TrajledgerError
from .._store.annotations.book import Placed
from .._store.annotations.file import file_at
from .._store.annotations.identity import early_name, is_nameless
from .._store.annotations.table import Said, annotations_frame, changes_in
from .._store.annotations.wire import Line
from .._store.frames import STRING
from .._store.store import Store
from .merge import Member
from .visits import Visits

# Its listings do not tell which ids a session had before.
_RENAMING_FORMAT = "otlp"


class ScanAnnotations:
    def __init__(self, visits: Visits, path: Path) -> None:
        # Another machine's worker would not see this one's file.
        self.file, self._visits = file_at(path), replace(visits, executor=None)
        self._placed: dict[str, tuple[set[str], list[Placed]]] = {}
        self._lines: dict[str, frozenset[Line]] = {}

    def table(self) -> pd.DataFrame:
        lines, members = self.file.by_name(), self._visits.members
        noted = {line.session for each in lines.values() for line in each}
        has_nameless = any(each.opening is not None for each in noted)
        may_be_renamed = any(each.alias for each in noted)

        def is_stale(session: str) -> bool:
            facts = members[session].facts
            if session in self._placed:
                return any(lines.get(name) != self._lines.get(name) for name in self._placed[session][0])
            if may_be_renamed and facts.listed.format == _RENAMING_FORMAT:
                return True
            path = str(facts.listed.listing.path)
            may_be_nameless = has_nameless and (is_nameless(facts.id, path) or early_name(path) in lines)
            return facts.listed.is_export or may_be_nameless or facts.id in lines

        read = partial(_placed, self.file.path)
        outcomes = self._visits.each(read, "Reading annotations", filter(is_stale, members))
        self._placed |= self._visits.in_order(outcomes, "annotations")
        self._lines = lines
        rows = [(name, each) for name in members if name in self._placed for each in self._placed[name][1]]
        table = annotations_frame([each for _, each in rows])
        table.insert(0, "session", pd.Series([name for name, _ in rows], dtype=STRING))
        return table

    def write(self, rows: dict[str, pd.DataFrame], said: Said) -> None:
        """Nothing is written unless every row is good."""
        visits = replace(self._visits, is_local=True)
        own = {id(visits.members[name]): table for name, table in rows.items()}

        def lines_of(member: Member, store: Store) -> list[Line] | TrajledgerError:
            store.annotations.path, snapshot = self.file.path, store.whole()
            try:
                return store.annotations.lines(snapshot, changes_in(own[id(member)], said, snapshot))
            except TrajledgerError as error:
                return error

        lines: list[Line] = []
        for outcome in visits.in_order(visits.each(lines_of, "Annotating", rows), "records").values():
            if isinstance(outcome, TrajledgerError):
                raise outcome
            lines += outcome
        self.file.append(lines)


def _placed(path: Path, _: Member, store: Store) -> tuple[set[str], list[Placed]]:
    book, snapshot = store.annotations, store.whole()
    book.path = path
    return book.recogniser(snapshot).names, book.placed(snapshot)
