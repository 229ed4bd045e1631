"""The public face of many sessions."""

from concurrent.futures import Executor
from contextlib import ExitStack
from functools import cached_property

import pandas as pd

from .._analysis.costs import costs_frame, warn_of_unpriced
from .._analysis.pricing import Priced, priced
from .._analysis.rates import Prices
from .._analysis.words import counted
from .._errors import OptionError, UnknownKeyError
from .._export.files import Export
from .._readers.registry import open_log, open_member
from .._session import Session
from .._storage.archive import Archive
from .._storage.paths import PathLike
from .._store.store import Store
from .display import scan_html
from .merge import Member, Merged, merged
from .parquet import write_parquet
from .passes import read_all
from .sessions import counts_frame, sessions_frame, totals_of
from .sources import Source, Sources


def scan(source: Source, *, executor: Executor | None = None) -> "Scan":
    """Read every session in a folder, a file, a ZIP, a glob, a list of those, or the table of `discover`.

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
        return Scan(merged(*read_all(sources, executor), sources))


class Scan:
    """Many sessions, as they were when `scan` read them. Every table is a copy that is yours to change."""

    def __init__(self, tables: Merged) -> None:
        self._merged = tables

    @property
    def sessions(self) -> pd.DataFrame:
        """One row per session, with its totals and its estimated cost."""
        return self._sessions.copy()

    @property
    def requests(self) -> pd.DataFrame:
        """One row per model call, in the earliest session that holds it."""
        return self._merged.requests.copy()

    @property
    def tools(self) -> pd.DataFrame:
        """One row per tool, MCP or sub-tool call, in the earliest session that holds it."""
        return self._merged.tools.copy()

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
        facts, path, inside = self._member(id)
        session = facts.listed.listing.session
        log = open_log(path, session) if inside is None else open_member(Archive(path), inside, session)
        return Session(Store(log))

    def to_parquet(self, folder: PathLike) -> Export:
        """Write sessions, requests, tools, problems and costs as a Parquet file each. Nothing is masked."""
        return write_parquet(folder, self._tables)

    def _tables(self) -> dict[str, pd.DataFrame]:
        tables = {name: getattr(self._merged, name) for name in ("requests", "tools", "problems")}
        return {
            "sessions": self._sessions,
            **tables,
            "costs": costs_frame(self._merged.requests, self._priced),
        }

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
        return sessions_frame(self._merged, self._counts, self._priced.cost)

    def __repr__(self) -> str:
        tables = self._merged
        sizes = {
            "session": len(tables.members),
            "request": len(tables.requests),
            "problem": len(tables.problems),
        }
        return f"<trajledger.Scan: {', '.join(counted(size, name) for name, size in sizes.items())}>"

    def _repr_html_(self) -> str:
        return scan_html(self._sessions, self.totals(), len(self._merged.problems))
