"""Which view of an article opens a row. Keys repeat across sessions, so a row in doubt opens none."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from html import escape
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np
import pandas as pd

from ..._analysis.words import say
from ..._errors import TrajledgerError
from ..._store.snapshot import Snapshot
from ..origins import Origin, Places, origin_of, origins_in_use

_SIDES = ("key_a", "key_b")


class Target(NamedTuple):
    number: int
    keys: frozenset[str]
    snapshot: Snapshot
    places: Places


class Link(NamedTuple):
    view: int
    key: str

    def html(self) -> str:
        address = f"#view-{self.view}&key={quote(self.key, safe='')}"
        return f'<a class="opens" href="{escape(address)}">{say("View {}", self.view)}</a>'


class Links:
    def __init__(self, targets: Sequence[Target]) -> None:
        self._targets = targets
        # How many views stand before the part that is being written.
        self.passed = 0
        self._snapshots: dict[Origin, Snapshot] = {}

    def of_rows(self, table: pd.DataFrame) -> list[list[Link]]:
        """For each row, a link to its first key that a view has, or one for each side of a comparison."""
        links: list[list[Link]] = [[] for _ in range(len(table))]
        if not self._targets:
            return links
        origin, sessions, starts = origin_of(table), _column(table, "session"), _column(table, "start")
        sides = dict(zip(_SIDES, origin.parts, strict=False)) if origin else {}
        for names in (("key", "keys"), *([side] for side in sides)):
            source = sides.get(names[0], origin)
            for at, values in enumerate(zip(*(_column(table, name) for name in names), strict=True)):
                found = (self._link(key, source, sessions[at], starts[at]) for key in _keys(values))
                if first := next(filter(None, found), None):
                    links[at].append(first)
        return links

    def to(self, key: str, places: Places) -> Link | None:
        return next((Link(each.number, key) for each in self._having(key) if each.places & places), None)

    def _having(self, key: str) -> list[Target]:
        """The views after the part first, and then those before it, the nearest first."""
        after, before = self._targets[self.passed :], self._targets[: self.passed]
        return [each for each in (*after, *reversed(before)) if key in each.keys]

    def _link(self, key: str, origin: Origin | None, session: Any, start: Any) -> Link | None:
        session = session if isinstance(session, str) else None
        if origin and (places := origin.places(session)):
            link, own = self.to(key, places), self._own(origin)
            # The next run may have been written over the log.
            is_other = link and own and _mark(own, key) != _mark(self._targets[link.view - 1].snapshot, key)
            return None if is_other else link
        return self._deduced_link(key, session, start)

    def _deduced_link(self, key: str, session: str | None, start: Any) -> Link | None:
        """pandas has dropped the origin, or the table was made by hand."""
        targets = self._having(key)
        if not targets:
            return None
        suspects = self._named(session)
        if isinstance(start, pd.Timestamp):
            targets = [each for each in targets if _was_under_way(each.snapshot, key, start) is not False]
        for target in targets:
            rivals = suspects or self._suspects(key, start)
            if all(places & target.places for places in rivals):
                return Link(target.number, key)
        return None

    def _own(self, origin: Origin) -> Snapshot | None:
        if origin.snapshot and origin not in self._snapshots:
            self._snapshots[origin] = origin.snapshot()
        return self._snapshots.get(origin)

    def _named(self, session: str | None) -> list[Places]:
        if session is None:
            return []
        places = (origin.places(session) for origin in self._origins)
        return [each for each in places if any(session == name for _, name in each)]

    def _suspects(self, key: str, start: Any) -> Iterator[Places]:
        """The open sessions that the row may be from."""
        is_timed = isinstance(start, pd.Timestamp)
        for places, snapshot in self._open:
            if snapshot.find(key) and not (is_timed and _was_under_way(snapshot, key, start) is False):
                yield places
        if not is_timed and any(origin.snapshot is None for origin in self._origins):
            # Any session of a scan.
            yield frozenset()

    @cached_property
    def _origins(self) -> list[Origin]:
        return origins_in_use()

    @cached_property
    def _open(self) -> list[tuple[Places, Snapshot]]:
        found = []
        for origin in self._origins:
            with suppress(TrajledgerError):
                if own := self._own(origin):
                    found.append((origin.places(None), own))
        return found


def _mark(snapshot: Snapshot, key: str) -> object:
    found = snapshot.find(key)
    return found and (found.entity.start, getattr(found.entity, "preview", None))


def _was_under_way(snapshot: Snapshot, key: str, time: pd.Timestamp) -> bool | None:
    entity = snapshot.locate(key).entity
    if entity.start is None:
        return None
    return entity.start - 1 <= time.timestamp() * 1000 <= max(entity.start, entity.end or 0) + 1


def _column(table: pd.DataFrame, name: str) -> list[Any]:
    for label, column in table.items():
        if label == name:
            return column.tolist()
    return table.index.get_level_values(name).tolist() if name in table.index.names else [None] * len(table)


def _keys(values: Sequence[Any]) -> Iterator[str]:
    for value in values:
        items = value if isinstance(value, list | tuple | np.ndarray) else [value]
        yield from (each for each in items if isinstance(each, str))
