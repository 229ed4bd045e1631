"""The public face of many sessions."""

import uuid
from concurrent.futures import Executor
from contextlib import ExitStack
from functools import cached_property, partial

import pandas as pd

from .._analysis.costs import costs_frame, warn_of_unpriced
from .._analysis.pricing import Priced, priced
from .._analysis.rates import Prices
from .._analysis.words import counted
from .._errors import OptionError, UnknownKeyError
from .._export.files import Export
from .._export.redaction import Redact, checked_redact
from .._export.tables import Origin, Searched, TableRedactor
from .._session import Session
from .._storage.paths import PathLike
from .._store.store import Store
from .display import MOST_SHOWN, by_cost, scan_html
from .merge import Member, Merged, merged
from .parquet import parquet_folder, write_parquet
from .pipeline import read_all
from .secrets import Search
from .sessions import counts_frame, sessions_frame, totals_of
from .sources import Source, Sources


def scan(source: Source, *, executor: Executor | None = None) -> "Scan":
    """Read every session in a folder, a file, an archive, a glob, a list of those, or `discover`'s table.

    What several logs hold counts once, and a bad file is a row in `problems`. A large job uses every core, or
    else `executor`, which is left running.
    """
    if executor is not None and not isinstance(executor, Executor):
        raise OptionError(
            f"executor must be a concurrent.futures executor, not {executor!r:.80}. "
            "For Dask, pass client.get_executor()."
        )
    with ExitStack() as cleanup:
        sources = Sources(source, cleanup)
        batches, problems, crowded = read_all(sources, executor)
        tables = merged(batches, problems, sources)
        return Scan(tables, Search(tables.members, crowded))


class Scan:
    """Many sessions, as they were when `scan` read them. Every table is a copy that is yours to change."""

    def __init__(self, tables: Merged, search: Search) -> None:
        self._merged, self._search = tables, search
        self._origin = Origin(f"scan {uuid.uuid4().hex}")
        self._origin.search = partial(_search_behind, search)

    @property
    def sessions(self) -> pd.DataFrame:
        """One row per session, with its totals and its estimated cost."""
        return self._origin.copy_of(self._sessions)

    @property
    def requests(self) -> pd.DataFrame:
        """One row per model call, in the earliest session that holds it."""
        return self._origin.copy_of(self._merged.requests)

    @property
    def tools(self) -> pd.DataFrame:
        """One row per tool, MCP or sub-tool call, in the earliest session that holds it."""
        return self._origin.copy_of(self._merged.tools)

    @property
    def problems(self) -> pd.DataFrame:
        """One row per file or line that could not be read."""
        return self._merged.problems.copy()

    def totals(self) -> dict[str, int | None]:
        """Requests, tokens and tool calls. A figure that no log recorded is None."""
        return totals_of(self._counts)

    def costs(self, *, prices: Prices | None = None) -> pd.DataFrame:
        """One row per request: its estimated cost in dollars, and the parts of that. See `Session.costs`."""
        costs = self._priced if prices is None else priced(self._merged.bills, prices)
        warn_of_unpriced(costs, stacklevel=2)
        return costs_frame(self._merged.requests, costs)

    def open(self, id: str) -> Session:
        """The session with this value in a `session` column, or with the start of it."""
        reopen = self._member(id).open
        return Session(Store(reopen()), reopen)

    def to_parquet(self, folder: PathLike, *, redact: Redact = True) -> Export:
        """Write sessions, requests, tools, problems and costs as a Parquet file each.

        To mask their secrets it reads the logs again, which `redact=False` spares.
        """
        redact, target = checked_redact(redact), parquet_folder(folder)
        tables = {
            "sessions": self._sessions,
            **{name: getattr(self._merged, name) for name in ("requests", "tools", "problems")},
            "costs": costs_frame(self._merged.requests, self._priced),
        }
        if redact is False:
            return Export(write_parquet(target, tables), None)
        masks = TableRedactor(redact, self._search.of_all(list(self._merged.members), redact))
        written = write_parquet(target, {name: masks.table(table) for name, table in tables.items()})
        return Export(written, masks.redactor.masked)

    def _shareable(self, count: int | None = None) -> pd.DataFrame:
        """The costliest sessions, redacted. One whose log is gone loses its title."""
        rows = by_cost(self._sessions).iloc[:count]
        searches, unread = self._search.of(rows["session"].tolist(), True)
        rows = rows.assign(title=rows["title"].mask(rows["session"].isin(unread)))
        return TableRedactor(True, searches).table(rows)

    @cached_property
    def _shown(self) -> pd.DataFrame:
        return self._shareable(MOST_SHOWN)

    def _member(self, name: str) -> Member:
        members = self._merged.members
        if not isinstance(name, str) or not name:
            raise OptionError(f"Pass a value from a `session` column, not {name!r:.80}.")
        if name in members:
            return members[name]
        start = name.removesuffix("…").removeprefix("session-")
        matches = [each for each in members if each.removeprefix("session-").startswith(start)]
        if len(matches) != 1:
            cause = f"{len(matches)} sessions that start with" if matches else "no session"
            raise UnknownKeyError(f"The scan has {cause} {name!r:.80}. Pass a value from a `session` column.")
        return members[matches[0]]

    @cached_property
    def _counts(self) -> pd.DataFrame:
        return counts_frame(self._merged)

    @cached_property
    def _priced(self) -> Priced:
        return priced(self._merged.bills)

    @cached_property
    def _sessions(self) -> pd.DataFrame:
        return sessions_frame(self._merged, self._counts, self._priced)

    def __repr__(self) -> str:
        tables = self._merged
        sizes = {
            "session": len(tables.members),
            "request": len(tables.requests),
            "problem": len(tables.problems),
        }
        return f"<trajledger.Scan: {', '.join(counted(size, name) for name, size in sizes.items())}>"

    def _repr_html_(self) -> str:
        return scan_html(self._sessions, self._shown, self.totals(), len(self._merged.problems))


def _search_behind(search: Search, table: pd.DataFrame, redact: Redact) -> list[Searched]:
    named = set(table.get("session", search.sessions))
    return search.of_all([name for name in search.sessions if name in named], redact)
