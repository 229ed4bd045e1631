"""A snapshot's rows under some filters and folds. Immutable, and cheap to make again after an append."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from .._model.block import Ints, merge_order
from .._model.entities import Record
from .._store.snapshot import AgentLog, Located, Snapshot
from .branches import path_of
from .filtered import Filtered
from .folding import Carry, Folding
from .protocol.totals import Totals
from .search import Search, search_for
from .state import ALL_AGENTS, ALL_BRANCHES, Filters, Folds
from .totals import totals_of, with_run_sums


class Part(NamedTuple):
    """One block's rows."""

    agent: AgentLog
    block_number: int
    folding: Folding


class Layout:
    def __init__(
        self,
        snapshot: Snapshot,
        filters: Filters,
        folds: Folds,
        previous: "Layout | None" = None,
        search: Search | None = None,
    ) -> None:
        self.snapshot, self.filters, self.folds = snapshot, filters, folds
        self.search: Search = search_for(filters, search, previous.search if previous else None)
        # Each block checks for itself whether another branch changes it.
        same = previous is not None and replace(previous.filters, branch=filters.branch) == filters
        same = same and not filters.position_range
        self.parts: list[Part] = list(self._parts(previous.parts if previous and same else []))
        self._rows_before = list(accumulate((len(part.folding.rows) for part in self.parts), initial=0))
        self.total = self._rows_before[-1]

    def _parts(self, reusable: list[Part]) -> Iterator[Part]:
        filters, folds = self.filters, self.folds
        known = {part.folding.kept.block: part.folding for part in reusable}
        marks = 0
        for agent in self.snapshot.agents:
            carry, is_shown = Carry(), filters.agent in (agent.id, ALL_AGENTS)
            path = path_of(agent, filters.branch) if is_shown else None
            for number, block in enumerate(agent.blocks):
                if is_shown:
                    folding, reach = known.get(block), agent.tree.reach(path, number) if path else None
                    if folding is None or folding.kept.reach != reach:
                        hits = self.search.hits(agent, block)
                        folding = Folding(
                            agent.id, Filtered(block, filters, hits, marks, reach), folds, carry
                        )
                    elif folding.folds is not folds or folding.carry != carry:
                        folding = Folding(agent.id, folding.kept, folds, carry)
                    carry = folding.carry_on
                    yield Part(agent, number, folding)
                if filters.position_range:
                    marks += len(block.columns.marks)

    @cached_property
    def streams(self) -> list[list[Part]]:
        by_agent: dict[str, list[Part]] = {}
        for part in self.parts:
            by_agent.setdefault(part.agent.id, []).append(part)
        return list(by_agent.values())

    @cached_property
    def totals(self) -> Totals:
        totals = totals_of([[part.folding.kept.sums for part in stream] for stream in self.streams])
        return with_run_sums(totals, self.snapshot) if self.has_run_sums else totals

    @property
    def has_run_sums(self) -> bool:
        """The log has sums over the run, and all of the run is here."""
        return self.snapshot.reported is not None and self.is_whole

    @property
    def is_whole(self) -> bool:
        snapshot, filters = self.snapshot, self.filters
        if not snapshot.whole or filters.narrows:
            return False
        return (filters.agent == ALL_AGENTS or len(snapshot.agents) == 1) and not self.elsewhere

    @cached_property
    def elsewhere(self) -> Totals | None:
        """Of what only the choice of branch hides."""
        hidden = ([part.folding.kept.elsewhere for part in stream] for stream in self.streams)
        totals = totals_of([[kept.sums for kept in stream if kept] for stream in hidden])
        return totals if totals.records or totals.requests else None

    @property
    def hidden_hits(self) -> int:
        """Those that any filter but the branch hides."""
        if not self.filters.query:
            return 0
        counted = self.totals.records + (self.elsewhere.records if self.elsewhere else 0)
        return sum(map(self.search.count, self.snapshot.agents)) - counted

    def searched(self) -> "Layout":
        """The layout whose records are the hits, since a search steps through every branch."""
        if not (self.filters.query and self.elsewhere):
            return self
        return Layout(self.snapshot, replace(self.filters, branch=ALL_BRANCHES), self.folds, self)

    def row(self, index: int) -> tuple[int, int]:
        """A row's part, and its place among that part's rows."""
        index = index if self._order is None else int(self._order[index])
        part = bisect_right(self._rows_before, index) - 1
        return part, index - self._rows_before[part]

    def place(self, found: Located) -> tuple[int, int, bool] | None:
        """An entity's part, its place among the kept records (or the next one's), and whether it is kept."""
        number = next(
            (i for i, part in enumerate(self.parts) if part.folding.kept.block is found.block), None
        )
        if number is None:
            return None
        block, kept, key = found.block, self.parts[number].folding.kept, found.entity.key
        is_record = isinstance(found.entity, Record)
        index = block.index[key] if is_record else block.columns.anchor[block.request_index[key]]
        slot = int(kept.records.searchsorted(index))
        return (
            number,
            slot,
            bool(index in kept.records if is_record else block.request_index[key] in kept.requests),
        )

    def index_of(self, found: Located) -> int | None:
        """The row that shows an entity or its fold. For one that is filtered out, the nearest row."""
        place = self.place(found)
        if place is None or not self.total:
            return None
        number, slot, _ = place
        folding = self.parts[number].folding
        row = int(folding.rows.searchsorted(slot, side="right")) - (slot < len(folding.kept.records))
        index = max(0, min(self._rows_before[number] + row, self.total - 1))
        return index if self._order is None else int(np.flatnonzero(self._order == index)[0])

    def rank_of(self, found: Located | None) -> int | None:
        """A record's place among those that the filters leave, folded ones too."""
        place = self.place(found) if found and isinstance(found.entity, Record) else None
        if place is None or not place[2]:
            return None
        rank = self._kept_before[place[0]] + place[1]
        return rank if self._kept_order is None else int(np.flatnonzero(self._kept_order == rank)[0])

    def kept_record(self, rank: int) -> Record:
        rank = rank if self._kept_order is None else int(self._kept_order[rank])
        part = bisect_right(self._kept_before, rank) - 1
        kept = self.parts[part].folding.kept
        return kept.block.records[int(kept.records[rank - self._kept_before[part]])]

    @cached_property
    def _kept_before(self) -> list[int]:
        return list(accumulate((len(part.folding.kept.records) for part in self.parts), initial=0))

    @cached_property
    def _kept_order(self) -> Ints | None:
        return self.merged(lambda folding: folding.kept.records)

    @cached_property
    def _order(self) -> Ints | None:
        return self.merged(lambda folding: folding.kept.records[folding.rows])

    def merged(self, records_of: Callable[[Folding], Ints]) -> Ints | None:
        """Merge by the clocks of whole streams, so that a filter never changes the order."""
        if len(self.streams) < 2:
            return None
        clocks = []
        for stream in self.streams:
            floor, own = -np.inf, []
            for part in stream:
                clock = part.folding.kept.block.columns.clock
                own.append(np.maximum(clock[records_of(part.folding)], floor))
                floor = max(floor, clock[-1]) if len(clock) else floor
            clocks.append(np.concatenate(own))
        return merge_order(clocks)
