"""Holds a browser's state, and says what the page should show after each change."""

import threading
from collections.abc import Callable
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from msgspec.structs import replace

from ..._analysis.rates import Prices
from ..._analysis.words import say, speaking
from ..._store.full_text import Query
from ..._view.protocol.controls import Look
from .lines import CauseLines, Lines, SessionLines
from .protocol import Column, Controls, Frame, Opened, ScanProblem, Searched, Span, Window
from .search import Found, Search
from .sums import plain
from .table import Table

if TYPE_CHECKING:
    from ..scan import Scan

_FIRST_LINES, _MOST_LINES, _MOST_PROBLEMS = 100, 1000, 1000


class Controller:
    """Any thread may call it."""

    def __init__(
        self,
        scan: "Scan",
        prices: Prices | None,
        show: Callable[[Frame], None],
        on_filtered: Callable[[], None],
        spawn: Callable[[Callable[[], None]], object],
    ) -> None:
        self._scan, self._prices, self._show, self._spawn = scan, prices, show, spawn
        self._on_filtered = on_filtered
        self._table = Table(scan._sessions_at(prices), scan._spent(prices))
        self.controls, self.look, self._page_zone = Controls(), Look(), "UTC"
        self._toggled, self._revision = set[str](), 0
        self._search: Search | None = None
        self.opened: Opened | None = None
        self._findings_in = cache(self._worded)
        self._lock = threading.RLock()

    def change(self, changes: dict[str, Any]) -> None:
        """Takes any fields of the controls and of the look. A bad pattern changes nothing."""
        if changes.get("tab") == "findings":
            # At other prices they are read from the logs, which can fail.
            _ = self._findings
        with self._lock:
            looks = {name: value for name, value in changes.items() if name in Look.__struct_fields__}
            old, new = (
                self.controls,
                replace(self.controls, **{n: changes[n] for n in changes.keys() - looks}),
            )
            is_new_search = (old.query, old.regex) != (new.query, new.regex)
            if is_new_search or ("query" in changes and self._search and self._search.state == "stopped"):
                query = Query(new.query, new.regex) if new.query else None
                self.stop()
                self._search = Search(query, self._scan._visits, self._table.sessions) if query else None
                if self._search:
                    self._spawn(partial(self._search.run, partial(self._on_news, self._search)))
            if (old.folded, old.group_by) != (new.folded, new.group_by):
                self._toggled.clear()
            self.controls, self.look = new, replace(self.look, **looks)
            self.publish()
        if is_new_search or old.time_range != new.time_range or "lang" in looks:
            self._on_filtered()

    def open(self, sessions: list[str], view: str | None) -> None:
        passing = self._table.passing(sessions[0]) if view else None
        self.opened = Opened(sessions, view, passing) if sessions else None
        self.publish()

    def toggle(self, head: str) -> None:
        with self._lock:
            self._toggled ^= {head}
            self.publish()

    def set_page_zone(self, zone: str) -> None:
        self._page_zone = zone
        self.publish()

    def stop(self) -> None:
        if self._search:
            self._search.stop()

    def window(self, span: Span) -> Window:
        with self._lock:
            lines = self._lines.window(span.start, min(span.stop, span.start + _MOST_LINES))
            return Window(self._revision, span.start, lines)

    def problems(self) -> list[ScanProblem]:
        rows = self._scan._merged.problems.iloc[:_MOST_PROBLEMS]
        rows = rows.assign(title=rows["session"].map(self._table.titles))
        return [ScanProblem(**each) for each in plain(rows[list(ScanProblem.__struct_fields__)])]

    def listed(self, waits: bool = False) -> pd.DataFrame:
        """The rows of the scan's `sessions`, in the list's order."""
        while waits and (search := self._search) and search.state == "running":
            search.is_over.wait(0.1)
        with self._lock:
            return self._table.sessions.loc[self._session_lines(*self._kept()[1:]).rows.index.unique()]

    def publish(self) -> None:
        with self._lock:
            table, controls, search = self._table, self.controls, self._search
            # Before the hits are read, so that a search that says it is done has them all.
            state = search and (search.state, search.share)
            matches, kept, found = self._kept()
            if controls.tab == "findings":
                is_kept = kept[table.places.get_indexer(pd.Index(self._findings["session"]))]
                self._lines: Lines = CauseLines(self._findings, is_kept, self._toggled)
            else:
                self._lines = self._session_lines(kept, found)
            self._revision += 1
            hits = sum(found[name].hits for name in table.places[kept].tolist()) if found else 0
            frame = Frame(
                *(self._revision, self.look, self._zone, controls, table.columns, table.groupings),
                has_pairs=table.has_pairs,
                tasks="most" if table.task_share > 0.5 else "some" if table.task_share > 0 else "none",
                cause_columns=self._cause_columns if controls.tab == "findings" else [],
                sessions=len(kept),
                problems=len(self._scan._merged.problems),
                totals=table.totals(kept),
                bars=table.bars(matches, controls.group_by, self._zone),
                search=Searched(*state, hits, search.unread) if search and state else None,
                lines=len(self._lines),
                first=self.window(Span(0, _FIRST_LINES)),
                opened=self.opened,
                places=[] if len(kept) else self._scan._places,
            )
            self._show(frame)

    @property
    def _zone(self) -> str:
        return self.look.tz or self._page_zone

    @property
    def _findings(self) -> pd.DataFrame:
        return self._findings_in(self.look.lang)

    def _worded(self, lang: str) -> pd.DataFrame:
        # At other prices the scan keeps its table, whose titles must stay English.
        with speaking(lang if self._prices is None else "en"):
            findings = self._scan.findings(prices=self._prices)
        with speaking(lang):
            findings = findings.assign(advice=findings["advice"].map(say))
        return findings.assign(session_title=findings["session"].map(self._table.titles))

    @cached_property
    def _cause_columns(self) -> list[Column]:
        shown: dict[Column, str] = {"duration_ms": "time_ms", "cost_usd": "cost_usd"}
        return [column for column, name in shown.items() if self._findings[name].notna().any()]

    def _kept(self) -> tuple[Any, Any, dict[str, Found]]:
        """The sessions that the search leaves, those that the time range leaves of them, and the hits."""
        places, found = self._table.places, dict(self._search.found) if self._search else {}
        matches = places.isin(list(found)) if self._search else np.ones(len(places), np.bool_)
        return matches, matches & self._table.within(self.controls.time_range), found

    def _session_lines(self, kept: Any, found: dict[str, Found]) -> SessionLines:
        grouping = self.controls.group_by
        rows = self._table.grouped(grouping, self._zone) if grouping else self._table.rows
        return SessionLines(rows[kept[rows.index]], self.controls, self._toggled, found)

    def _on_news(self, search: Search) -> None:
        if search is self._search:
            self.publish()
            if search.state != "running":
                self._on_filtered()
