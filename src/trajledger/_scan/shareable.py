"""Rows of `sessions` that a notebook may store."""

from collections.abc import Iterable
from functools import partial

import pandas as pd

from .._export.redaction import Redact
from .._export.secret_search import Searched, searched
from .._export.table_redactor import TableRedactor
from .._store.store import Store
from .._store.track import OnShare
from .batches import Failure
from .evaluation import without_text
from .merge import Member
from .visits import Visits

SEARCHING = "Searching for secrets"
# About a second's work.
_QUICK_ROWS = 1500
_NAMED_BY_LOGS = ("cwd", "repo", "git_branch", "model", "session")


def secrets_in(redact: Redact, _: Member, store: Store) -> Searched:
    return searched(store.whole(), redact)


def masked_groups(visits: Visits, table: pd.DataFrame, by: Iterable[str | None]) -> pd.DataFrame:
    """A group's name may hold a secret that only some session's text gives away."""
    names = [name for name in by if name in _NAMED_BY_LOGS]
    if not names:
        return table
    found = visits.kept(partial(secrets_in, True), SEARCHING, "secrets", Searched)
    masks = TableRedactor(True, visits.in_order(found, "secrets").values())
    return table.assign(**{name: masks.table(table[[name]])[name] for name in names})


class Shareable:
    """A title is safe only once its whole session was searched for secrets."""

    def __init__(self, visits: Visits, redact: Redact) -> None:
        self._visits, self._redact = visits, redact
        self._found: dict[str, Searched | Failure] = {}

    def left(self, names: Iterable[str]) -> list[str]:
        """Those that are yet to be searched."""
        return [] if self._redact is False else [name for name in names if name not in self._found]

    def is_quick(self, names: Iterable[str]) -> bool:
        return sum(self._visits.members[name].facts.rows for name in self.left(names)) <= _QUICK_ROWS

    def search(self, names: Iterable[str], progress: str | OnShare = SEARCHING) -> None:
        if left := self.left(names):
            self._found |= dict(self._visits.each(partial(secrets_in, self._redact), progress, left))

    def of(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Redacted. A session that was not searched, or whose log is gone, loses its own words."""
        if self._redact is False:
            return rows
        found = {
            name: each for name in rows["session"] if isinstance(each := self._found.get(name), Searched)
        }
        return TableRedactor(self._redact, found.values()).table(without_text(rows, but=found))
