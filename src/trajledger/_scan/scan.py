"""The public face of many sessions."""

import uuid
from collections.abc import Sequence
from concurrent.futures import Executor
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import pandas as pd

from .._analysis.analysis import findings_frame
from .._analysis.costs import warn_of_unpriced
from .._analysis.rates import Prices, checked_prices
from .._analysis.run_sums import Spending
from .._analysis.words import counted
from .._errors import OptionError, UnknownKeyError
from .._export.files import Export
from .._export.origins import Origin
from .._export.redaction import Redact, checked_redact
from .._export.secret_search import Searched
from .._export.table_redactor import TableRedactor
from .._model import columns
from .._model.collector import collector_paused
from .._readers.registry import usual_folders
from .._session import Session
from .._storage.paths import PathLike
from .._store.annotations.book import Text
from .._store.annotations.file import annotations_path
from .._store.annotations.table import Said, warn_of_damage, with_problems
from .._store.cache.database import CacheOption, cache_for
from .._store.frames import STRING
from .._store.full_text import Query
from .._store.named_rows import Row, first_visible, keys_in, one_row, rows_in
from .._store.store import Store
from .analyses import TABLES, Values, by_cause, hits_of, joined, table_of
from .annotations import ScanAnnotations
from .batches import check_executor
from .charts import ScanCharts
from .display import MOST_SHOWN, by_cost, scan_html
from .evaluation import storable
from .mapping import Function, mapped
from .merge import Merged, merged
from .parquet import parquet_folder, write_parquet
from .pipeline import Pipeline
from .places import member_places
from .sessions import counts_frame, sessions_frame, totals_of
from .shareable import SEARCHING, Shareable, secrets_in
from .sources import Source, Sources
from .spending import cost_by, placed, spent_frame
from .visits import Visits

if TYPE_CHECKING:
    from .._widget.view import View
    from .browser.widget import Browser


def scan(
    source: "Source | None" = None,
    *,
    executor: Executor | None = None,
    cache: CacheOption = True,
    annotations: PathLike | None = None,
) -> "Scan":
    """Read every session in a folder, a file, an archive, a glob, a list of those, or `discover`'s table.

    It also takes content, as `open` does. Without a source, it reads the usual folders of every agent.
    What several logs hold counts once, and a bad file is a row in `problems`. A large job uses every core, or
    else `executor`, which is left running.
    `cache` is False to keep nothing of the logs, or a folder to keep their rows in.
    `annotations` is a team's file for them, in place of your own.
    """
    check_executor(executor)
    kept, notes = cache_for(cache), annotations_path(annotations)
    with ExitStack() as cleanup:
        sources = Sources(
            [each for each in usual_folders() if each.exists()] if source is None else source, cleanup
        )
        read = Pipeline(sources, executor, kept)
        with collector_paused():
            tables = merged(read.sessions, read.problems, sources.scratch)
        places = list(map(str, usual_folders())) if source is None else sources.places
        sources.scratch.keep(each.scratch for each in tables.members.values() if each.scratch)
        return Scan(tables, Visits(tables.members, read.crowds, executor, kept), places, notes)


class Scan:
    """Many sessions. Every table has a `session` column, and is a copy that is yours to change.

    `sessions`, `requests`, `tools` and the costs are as they were when `scan` read them. The rest is read
    when it is first asked for.
    """

    def __init__(self, tables: Merged, visits: Visits, places: list[str], annotations: Path) -> None:
        self._annotations = ScanAnnotations(visits, annotations)
        self._merged, self._visits, self._places = tables, visits, places
        self._origin = Origin(f"scan {uuid.uuid4().hex}")
        self._origin.search = partial(_search_behind, visits)
        self._origin.places = member_places(str(self._origin), tables.members)
        self._tables: dict[str, pd.DataFrame] = {}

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
    def turns(self) -> pd.DataFrame:
        """One row per turn of one agent. Its sums leave out what an earlier session holds."""
        return self._table("turns")

    @property
    def edits(self) -> pd.DataFrame:
        """One row per file that a call changed."""
        return self._table("edits")

    @property
    def interventions(self) -> pd.DataFrame:
        """One row per time that a person stepped in."""
        return self._table("interventions")

    @property
    def problems(self) -> pd.DataFrame:
        """One row per file or line that could not be read."""
        return with_problems(self._merged.problems, self._annotations.file.problems()).copy()

    @property
    def annotations(self) -> pd.DataFrame:
        """One row per label or note on any of the sessions, as they are now."""
        warn_of_damage(self._annotations.file.problems())
        return self._origin.copy_of(self._annotations.table())

    def annotate(
        self,
        rows: str | Row,
        label: Text = ...,
        note: Text = ...,
        *,
        until: str | None = None,
        author: str | None = None,
    ) -> None:
        """Annotate rows of any table, as `Session.annotate` does. A row with no key is its whole session."""
        table = rows_in({"session": rows} if isinstance(rows, str) else rows)
        if table is not None:
            table = table.reset_index(drop=not {"session", "key"} & {*table.index.names} - {*table.columns})
        if table is None or "session" not in table:
            raise OptionError("Pass a table with a `session` column, one of its rows, or a session's id.")
        if "key" not in table and "keys" not in table:
            table = table.assign(key=None, until=None)
        names = [self._name_of(each) for each in table["session"]]
        parts = table.drop(columns="session").groupby(pd.Series(names), sort=False)
        self._annotations.write({str(name): part for name, part in parts}, Said(label, note, until, author))

    @property
    def charts(self) -> ScanCharts:
        """Altair charts: `cost()` over time."""
        return ScanCharts(self._spent, self._visits)

    def totals(self) -> dict[str, int | None]:
        """Requests, tokens and tool calls. A figure that no log recorded is None."""
        return totals_of(self._counts)

    def costs(self, *, prices: Prices | None = None) -> pd.DataFrame:
        """One row per request: its estimated cost in dollars, and the parts of that. See `Session.costs`."""
        return self._origin.copy_of(self._costs(self._priced_by(prices)))

    def cost_by(
        self, by: str | Sequence[str] = "day", *, tz: str = "UTC", prices: Prices | None = None
    ) -> pd.DataFrame:
        """Cost and tokens by "day", "week" or "month" in `tz`, "cwd", "repo", "git_branch" or "model".

        A list groups by several.
        """
        costs = self._priced_by(prices)
        table = cost_by(self._costs(costs), costs, by, tz)
        return self._origin.copy_of(table)

    def tool_costs(self, *, prices: Prices | None = None) -> pd.DataFrame:
        """One row per tool result, with what it cost to carry. See `Session.tool_costs`."""
        self._priced_by(prices)
        return self._table("tool_costs", prices)

    def cache_misses(self, *, prices: Prices | None = None) -> pd.DataFrame:
        """One row per request that paid again for cached tokens. See `Session.cache_misses`."""
        self._priced_by(prices)
        return self._table("cache_misses", prices)

    def findings(self, *, prices: Prices | None = None) -> pd.DataFrame:
        """Each session's findings. The causes that cost most over all sessions come first."""
        if prices is not None:
            return by_cause(self._table("findings", prices))
        found = self._merged.findings()
        table = findings_frame([each for own in found.values() for each in own])
        table.insert(
            0, "session", pd.Series([name for name, own in found.items() for _ in own], dtype=STRING)
        )
        return self._origin.copy_of(by_cause(table))

    def search(self, pattern: str, *, regex: bool = False, case: bool = False) -> pd.DataFrame:
        """One row per record whose whole text matches. See `Session.search`."""
        hits = self._visits.each(partial(hits_of, Query(pattern, regex, case)), "Searching")
        return self._origin.copy_of(joined(columns.HITS, self._visits.in_order(hits, "text")))

    def map(self, function: Function, *, executor: Executor | None = None) -> pd.DataFrame:
        """Call `function(session)` for each session, in the workers, and join the DataFrames that it gives.

        It may also give a dict or a value for one row, a list, or None. `executor` is by default the scan's.
        """
        check_executor(executor)
        visits = replace(self._visits, executor=executor) if executor else self._visits
        return self._origin.copy_of(mapped(visits, function, self._annotations.file.path))

    def open(self, id: str | Row) -> Session:
        """The session of a row of any table, or with this value in a `session` column, or the start of it."""
        name = self._name_of(id if isinstance(id, str) else one_row(id).get("session"))
        member, places = self._merged.members[name], self._origin.places(name)
        session = Session(
            Store(member.open(), cache=member.job.cache), member.open, self._annotations.file.path
        )
        session._origin.places = lambda _: places
        return session

    @overload
    def view(self, row: None = None, **options: Any) -> "Browser": ...
    @overload
    def view(self, row: str | Row, **options: Any) -> "View": ...
    def view(self, row: str | Row | None = None, **options: Any) -> "Browser | View":
        """A browser of all sessions. `options` are its traits, and `prices` and `redact`.

        With a row: that session, open at the row's record. `options` are then those of `Session.view`.
        """
        if row is None:
            # Imported here so that scripts that only want tables never load the widget stack.
            from .browser.widget import Browser

            return Browser(self, **options)
        session, named = self.open(row), {} if isinstance(row, str) else one_row(row)
        view = session.view(**options)
        if keys := keys_in(named, session._whole.snapshot()) if {"key", "keys"} & named.keys() else None:
            view.selected = first_visible(keys, session._whole.snapshot())
        return view

    def to_parquet(self, folder: PathLike, *, redact: Redact = True) -> Export:
        """Write sessions, requests, tools, problems, costs and any annotations as a Parquet file each.

        To mask their secrets it reads the logs again, which `redact=False` spares.
        """
        redact, target = checked_redact(redact), parquet_folder(folder)
        tables = {
            "sessions": self._sessions,
            **{name: getattr(self._merged, name) for name in ("requests", "tools", "problems")},
            "costs": self._costs(self._listed_spending),
        }
        # One that is there already must not outlive the annotations in it.
        if len(notes := self.annotations) or (target / "annotations.parquet").exists():
            tables["annotations"] = notes
        masks = (
            TableRedactor(redact, _search_behind(self._visits, self._sessions, redact))
            if redact is not False
            else None
        )
        tables = {name: masks.table(table) if masks else table for name, table in tables.items()}
        written = write_parquet(target, tables | {"sessions": storable(tables["sessions"])})
        return Export(written, masks.redactor.masked if masks else None)

    def _shareable(self, count: int | None = None) -> pd.DataFrame:
        """The costliest sessions, redacted. One whose log is gone loses its title."""
        rows = by_cost(self._sessions).iloc[:count]
        self._safe.search(rows["session"])
        return self._safe.of(rows)

    @cached_property
    def _safe(self) -> Shareable:
        return Shareable(self._visits, True)

    def _table(self, name: str, prices: Prices | None = None) -> pd.DataFrame:
        checked_prices(prices)
        given = prices and {model: dict(rates) for model, rates in prices.items()}
        if (label := f"{name} at {given!r}") not in self._tables:
            parts = self._visits.kept(partial(table_of, name, given), f"Reading {name}", label, Values)
            self._tables[label] = joined(TABLES[name][0], self._visits.in_order(parts, name))
        return self._origin.copy_of(self._tables[label])

    def _priced_by(self, prices: Prices | None) -> Spending:
        costs = self._priced_at(prices)
        warn_of_unpriced(costs.unpriced_models, stacklevel=3)
        return costs

    def _priced_at(self, prices: Prices | None) -> Spending:
        return self._listed_spending if prices is None else self._merged.spending(prices)

    def _sessions_at(self, prices: Prices | None) -> pd.DataFrame:
        if prices is None:
            return self._sessions
        return sessions_frame(self._merged, self._counts, prices)

    def _spent(self, prices: Prices | None) -> pd.DataFrame:
        costs = self._priced_at(prices)
        return spent_frame(self._costs(costs), costs)

    def _costs(self, spending: Spending) -> pd.DataFrame:
        return placed(spending.costs, spending.requests, self._sessions)

    def _name_of(self, name: object) -> str:
        members = self._merged.members
        if not isinstance(name, str) or not name:
            raise OptionError(f"Pass a row of a table, or a value from a `session` column, not {name!r:.80}.")
        if name in members:
            return name
        start = name.removesuffix("…").removeprefix("session-")
        matches = [each for each in members if each.removeprefix("session-").startswith(start)]
        if len(matches) != 1:
            cause = f"{len(matches)} sessions that start with" if matches else "no session"
            raise UnknownKeyError(f"The scan has {cause} {name!r:.80}. Pass a value from a `session` column.")
        return matches[0]

    @cached_property
    def _counts(self) -> pd.DataFrame:
        return counts_frame(self._merged)

    @cached_property
    def _sessions(self) -> pd.DataFrame:
        return sessions_frame(self._merged, self._counts, None)

    @cached_property
    def _listed_spending(self) -> Spending:
        return self._merged.spending(None)

    def __repr__(self) -> str:
        tables = self._merged
        sizes = {
            "session": len(tables.members),
            "request": len(tables.numbers),
            "problem": len(tables.problems),
        }
        return f"<trajledger.Scan: {', '.join(counted(size, name) for name, size in sizes.items())}>"

    def _repr_html_(self) -> str:
        shown = self._shareable(MOST_SHOWN)
        return scan_html(self._sessions, shown, len(self._sessions), len(self._merged.problems))

    def _ipython_display_(self) -> None:
        self.view()._ipython_display_()

    def _display_(self) -> "Browser":
        """What marimo shows. Its editor puts a scrollbar on any taller output."""
        return self.view(height=570)


def _search_behind(visits: Visits, table: pd.DataFrame, redact: Redact) -> list[Searched]:
    """A scan's tables hold only the start of each text, so their secrets are looked for in the logs."""
    named = set(table.get("session", visits.members))
    found = visits.each(partial(secrets_in, redact), SEARCHING, filter(named.__contains__, visits.members))
    return list(visits.in_order(found, "secrets").values())
