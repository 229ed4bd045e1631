"""Which of a block's records and requests the filters leave."""

from copy import copy
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from .._model.block import Block, Floats, Ints, Mask, kind_mask
from .._store.tree import Reach
from .protocol.controls import Range
from .search import Hits
from .state import Filters
from .totals import Sums, sums_of


class Filtered:
    def __init__(
        self, block: Block, filters: Filters, hits: Hits, marks_before: int, reach: Reach = None
    ) -> None:
        self.block, self.hits, self.reach = block, hits, reach
        records = _picked(block, filters, hits, marks_before)
        # What the same filters leave on the branches that are not shown.
        self.elsewhere: Filtered | None = None
        if reach is None:
            self._keep(records, _requests(block, filters, records))
            return
        on_path, request_on_path = _on_path(block, reach)
        here, there = records & on_path, records & ~on_path
        self.elsewhere = copy(self)
        self.elsewhere._keep(there, _requests(block, filters, there) & ~request_on_path)
        self._keep(here, _requests(block, filters, here) & request_on_path)

    def _keep(self, records: Mask, requests: Mask) -> None:
        self._masks = records, requests
        self.records: Ints = records.nonzero()[0]
        self.requests: Ints = requests.nonzero()[0]

    @cached_property
    def slots(self) -> Ints:
        """For each kept request, the place in `records` of the first one at or after its point."""
        return self.records.searchsorted(self.block.columns.anchor[self.requests])

    @cached_property
    def sums(self) -> Sums:
        return sums_of(self.block, *self._masks)


def _on_path(block: Block, reach: tuple[int, ...]) -> tuple[Mask, Mask]:
    columns, stops = block.columns, np.array(reach)
    return (
        np.arange(len(block.records)) < stops[columns.branch],
        columns.request_place < stops[columns.request_branch],
    )


def _picked(block: Block, filters: Filters, hits: Hits, marks_before: int) -> Mask:
    columns = block.columns
    mask = columns.visible & columns.failed if filters.failures_only else columns.visible.copy()
    if filters.time_range:
        mask &= _touches(columns.start, columns.end, filters.time_range)
    if filters.kinds is not None:
        mask &= kind_mask(columns.kind, filters.kinds)
    if filters.actions is not None:
        mask &= np.array([record.action in filters.actions for record in block.records], dtype=np.bool_)
    if filters.query:
        found = np.zeros_like(mask)
        found[list(hits)] = True
        mask &= found
    if filters.position_range:
        position = marks_before + np.cumsum(columns.visible) - 1
        mask &= (filters.position_range[0] <= position) & (position <= filters.position_range[1])
    if (shown := filters.shown) is not None:
        mask &= np.array([r.key in shown or r.request in shown for r in block.records], dtype=np.bool_)
    return mask


def _requests(block: Block, filters: Filters, records: Mask) -> Mask:
    """A request stays with its records, and only if it touches the range itself."""
    columns = block.columns
    # The extra place takes the records that have no request (-1).
    places = np.zeros(len(block.requests) + 1, dtype=np.bool_)
    mask = places[:-1]
    if not filters.picks_records:
        mask.fill(True)
    else:
        places[columns.request[records]] = True
        if filters.shown is not None and not replace(filters, shown=None, position_range=None).picks_records:
            mask |= np.array([request.key in filters.shown for request in block.requests], dtype=np.bool_)
    if filters.time_range:
        mask &= _touches(columns.request_start, columns.request_end, filters.time_range)
    return mask


def _touches(start: Floats, end: Floats, time_range: Range) -> Mask:
    """Unfinished work is only its start, and untimed work touches nothing."""
    return (start <= time_range[1]) & (np.fmax(start, end) >= time_range[0])
