"""What the filters leave, in dollars. Each block is priced once, so a filter change only adds up."""

import math
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple
from weakref import WeakKeyDictionary, ref

import numpy as np
from msgspec.structs import replace

from .._analysis.pricing import Priced, bills_of, priced
from .._analysis.rates import Prices
from .._analysis.reported import HigherTotals, higher_totals
from .._analysis.run_sums import priced_rests, prices_sums, rests_of
from .._model.block import Block, Floats, Ints
from .._model.entities import Request
from .._store.snapshot import Snapshot
from .filtered import Filtered
from .layout import Layout
from .protocol.totals import Cost, CostGap, RequestCost


class _Bill(NamedTuple):
    """A block's requests, of which `priced` holds the first at `offset`."""

    priced: Priced
    offset: int
    gaps: list[CostGap | None]
    # For each request: its cost and estimate or 0, whether those are known, and whether it has each of _GAPS.
    terms: Floats
    total: Floats


_GAPS: tuple[CostGap, ...] = ("price", "usage", "count")


class Costs:
    def __init__(self, prices: Prices | None = None) -> None:
        self._prices = prices
        self._bills: WeakKeyDictionary[Block, _Bill] = WeakKeyDictionary()
        self._sums: WeakKeyDictionary[Filtered, Floats] = WeakKeyDictionary()
        self._latest: tuple[list[Request], Priced] | None = None
        self._rests: tuple[ref[Snapshot], Priced] | None = None

    def total(self, layout: Layout) -> Cost:
        parts = [kept for part in layout.parts if len((kept := part.folding.kept).requests)]
        self._price(kept.block for kept in parts)
        reported = None if layout.filters.narrows else self.higher_totals(layout.snapshot)
        cost = _cost(map(self._sum, parts), reported)
        return self._with_run_sums(cost, layout.snapshot) if layout.has_run_sums else cost

    def of_session(self, layout: Layout) -> Cost | None:
        """What the filters leave a part of. None if they leave all, or not all is loaded."""
        snapshot = layout.snapshot
        if layout.is_whole or not snapshot.whole:
            return None
        return self._with_run_sums(self._of_all(snapshot), snapshot)

    def _of_all(self, snapshot: Snapshot) -> Cost:
        blocks = [block for agent in snapshot.agents for block in agent.blocks if block.requests]
        self._price(blocks)
        return _cost((self._bills[block].total for block in blocks), None)

    def _with_run_sums(self, own: Cost, snapshot: Snapshot) -> Cost:
        if prices_sums(snapshot.reported, snapshot.usage):
            if self._rests is None or self._rests[0]() is not snapshot:
                rows = [r for agent in snapshot.agents for block in agent.blocks for r in block.requests]
                listed = own.usd if self._prices is None else np.nansum(priced(bills_of(rows)).cost)
                rests = rests_of(snapshot.reported, rows, float(listed or 0))
                self._rests = ref(snapshot), priced_rests(rests, self._prices)
            found = self._rests[1]
            unpriced, bounds = int(np.isnan(found.cost).sum()), int(found.is_lower_bound.sum())
            usd = own.usd if unpriced == len(found.cost) else (own.usd or 0) + float(np.nansum(found.cost))
            own = Cost(usd, unpriced, 0, bounds, usd if bounds else None, None, True)
        return replace(own, reported=higher_totals(snapshot.reported, snapshot.total_usage, own.usd))

    def of_requests(self, requests: list[tuple[Block, Ints]]) -> Cost:
        requests = [(block, indexes) for block, indexes in requests if len(indexes)]
        self._price(block for block, _ in requests)
        return _cost((self._bills[block].terms[indexes].sum(axis=0) for block, indexes in requests), None)

    def higher_totals(self, snapshot: Snapshot) -> HigherTotals | None:
        """The log's sums are of the whole session, so they are set against all of it."""
        if snapshot.reported is None or not snapshot.whole:
            return None
        return higher_totals(snapshot.reported, snapshot.usage, self._of_all(snapshot).usd or 0)

    def of_request(self, block: Block, index: int) -> RequestCost:
        self._price([block])
        table, offset, gaps, *_ = self._bills[block]
        row = offset + index
        usd, fresh, read, write, output, search = (
            None if math.isnan(amount) else float(amount) for amount in (table.cost[row], *table.parts[row])
        )
        estimate = float(table.estimate[row]) if table.is_lower_bound[row] else None
        return RequestCost(usd, estimate, fresh, read, write, output, search, table.source[row], gaps[index])

    def _sum(self, kept: Filtered) -> Floats:
        if (sums := self._sums.get(kept)) is None:
            sums = self._sums[kept] = self._bills[kept.block].terms[kept.requests].sum(axis=0)
        return sums

    def _price(self, wanted: Iterable[Block]) -> None:
        """All together, since a call takes about as long for one request as for a thousand."""
        blocks = [block for block in wanted if block not in self._bills]
        if not blocks:
            return
        requests, latest = [request for block in blocks for request in block.requests], self._latest
        # Streamed text and tool results replace the last block, and leave its requests as they were.
        if latest is None or latest[0] != requests:
            latest = self._latest = requests, priced(bills_of(requests), self._prices)
        table = latest[1]
        gaps = list(map(_gap, requests, table.source, table.note))
        named = np.array(gaps, dtype=object)
        terms = np.column_stack(
            [
                *np.nan_to_num([table.cost, table.estimate]),
                ~np.isnan(table.cost),
                *(named == gap for gap in _GAPS),
            ]
        )
        ends = accumulate(len(block.requests) for block in blocks)
        for block, end in zip(blocks, ends, strict=True):
            start = end - len(block.requests)
            own = terms[start:end]
            self._bills[block] = _Bill(table, start, gaps[start:end], own, own.sum(axis=0))


def _cost(sums: Iterable[Floats], reported: HigherTotals | None) -> Cost:
    usd, estimate, known, *gaps = np.sum([np.zeros(3 + len(_GAPS)), *sums], axis=0).tolist()
    without_price, without_usage, lower_bounds = map(int, gaps)
    estimate = estimate if lower_bounds else None
    return Cost(usd if known else None, without_price, without_usage, lower_bounds, estimate, reported, False)


def _gap(request: Request, source: str | None, note: str | None) -> CostGap | None:
    if source:
        return "count" if note else None
    if request.usage.input_tokens is not None or request.usage.output_tokens is not None:
        return "price"
    # One that failed, or is still running, is not known to have cost anything.
    return "usage" if request.status == "ok" else None
