"""A search of all sessions, whose hits can be looked at while it runs."""

import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from typing import Any, Literal, NamedTuple

import pandas as pd

from ..._store.full_text import Query
from ..._store.store import Store
from ..analyses import hits_of
from ..batches import Failure
from ..merge import Member
from ..visits import Visits

_MOST_SHOWN, _NEWS_SECONDS = 3, 0.3
_SHOWN = ("key", "kind", "name", "snippet")


class Found(NamedTuple):
    """In one session. Its view has the rest of the hits."""

    hits: int
    first: list[dict[str, Any]]


class _StoppedError(Exception):
    pass


class Search:
    def __init__(self, query: Query, visits: Visits, sessions: pd.DataFrame) -> None:
        self._query, self._visits, self._sessions = query, visits, sessions
        self.found: dict[str, Found] = {}
        self.state: Literal["running", "stopped", "done"] = "running"
        self.share, self.unread = 0.0, 0
        self.is_over = threading.Event()

    def run(self, on_news: Callable[[], None]) -> None:
        due = 0.0

        def on_share(share: float) -> None:
            nonlocal due
            if self.state == "stopped":
                raise _StoppedError
            self.share = share
            if time.monotonic() >= due:
                on_news()
                due = time.monotonic() + _NEWS_SECONDS

        try:
            with suppress(_StoppedError):
                self._search(on_share)
                self.state, self.share = "done", 1.0
        finally:
            self.stop()
            try:
                on_news()
            finally:
                self.is_over.set()

    def stop(self) -> None:
        """It keeps what it has found."""
        if self.state == "running":
            self.state = "stopped"

    def _search(self, on_share: Callable[[float], None]) -> None:
        # A title may be in no record.
        for name, title in self._sessions[["session", "title"]].dropna().to_numpy().tolist():
            if self._query.span_in(title):
                self.found[name] = Found(0, [])
        on_share(0)
        with closing(self._visits.each(partial(_found, self._query), on_share)) as each:
            for name, outcome in each:
                if self.state == "stopped":
                    raise _StoppedError
                if isinstance(outcome, Failure):
                    self.unread += 1
                elif outcome.hits:
                    self.found[name] = outcome


def _found(query: Query, member: Member, store: Store) -> Found:
    hits = hits_of(query, member, store)
    count = len(hits.get("key", ()))
    return Found(count, [{name: hits[name][at] for name in _SHOWN} for at in range(min(count, _MOST_SHOWN))])
