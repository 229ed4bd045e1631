"""Which of a block's records and requests the filters leave, and what they add up to."""

from copy import copy
from functools import cached_property

import numpy as np

from .._model.block import NO_TURN, Block, Floats, Ints, Mask, kind_mask
from .._model.entities import TOKEN_FIELDS, Usage
from .._store.tree import Reach
from .protocol import Range, Totals
from .search import Hits
from .state import Filters


class Kept:
    def __init__(
        self, block: Block, filters: Filters, hits: Hits, marks_before: int, reach: Reach = None
    ) -> None:
        self.block, self.hits, self.reach = block, hits, reach
        columns = block.columns
        records = columns.visible & _picked(block, filters, hits, marks_before)
        if filters.time_range:
            records &= _touches(columns.start, columns.end, filters.time_range)
        on_path, request_on_path = _on_path(block, reach)
        # What the same filters leave on the branches that are not shown.
        self.elsewhere: Kept | None = None
        if reach is not None:
            self.elsewhere = copy(self)
            self.elsewhere._keep(filters, records & ~on_path, ~request_on_path)
        self._keep(filters, records & on_path, request_on_path)

    def _keep(self, filters: Filters, records: Mask, requests: Mask) -> None:
        self.records: Ints = np.flatnonzero(records)
        self.requests: Ints = np.flatnonzero(requests & _requests(self.block, filters, records))

    @cached_property
    def slots(self) -> Ints:
        """For each kept request, the place in `records` of the first one at or after its point."""
        return self.records.searchsorted(self.block.columns.anchor[self.requests])

    @cached_property
    def sums(self) -> Floats:
        """Counts, then for each measure its sum and how often it was recorded. See `totals_of`."""
        columns, records, requests = self.block.columns, self.records, self.requests
        tools = records[columns.is_own_tool[records]]
        tokens = columns.tokens[requests]
        prompt, cached = tokens[:, 0], tokens[:, 1]
        # A request that says nothing of the cache is in neither side of the hit rate.
        both = prompt + cached
        per_request = np.column_stack(
            [
                tokens,
                columns.request_end[requests] - columns.request_start[requests],
                both - cached,
                both - prompt,
            ]
        )
        tool_ms = columns.end[tools] - columns.start[tools]
        failures = np.count_nonzero(columns.failed[records] & ~columns.inherited[records])
        known, known_ms = per_request == per_request, tool_ms == tool_ms
        doubts = (
            columns.is_lower_bound[requests],
            columns.request_estimated[requests] & known[:, len(TOKEN_FIELDS)],
            columns.estimated[tools] & known_ms,
        )
        return np.concatenate(
            [
                [len(records), len(requests), len(tools), failures, *map(np.count_nonzero, doubts)],
                per_request.sum(axis=0, where=known),
                [tool_ms.sum(where=known_ms)],
                known.sum(axis=0),
                [np.count_nonzero(known_ms)],
            ]
        )

    @cached_property
    def turns(self) -> tuple[int, int, int]:
        """How many own turns have a kept record, and the first and last of them."""
        columns = self.block.columns
        turns = columns.turn[self.records[~columns.inherited[self.records]]]
        turns = turns[turns != NO_TURN]
        if not len(turns):
            return 0, NO_TURN, NO_TURN
        return 1 + int(np.count_nonzero(turns[1:] != turns[:-1])), int(turns[0]), int(turns[-1])


_COUNTS, _MEASURES = 7, len(TOKEN_FIELDS) + 4


def totals_of(streams: list[list[Kept]]) -> Totals:
    sums = np.sum(
        [np.zeros(_COUNTS + 2 * _MEASURES), *(kept.sums for stream in streams for kept in stream)], axis=0
    )
    records, requests, tool_calls, failures, lower_bounds, model_estimates, tool_estimates = map(
        int, sums[:_COUNTS]
    )
    *tokens, model_ms, prompt, cached, tool_ms = (
        float(total) if known else None for total, known in sums[_COUNTS:].reshape(2, -1).T
    )
    turns = 0
    for stream in streams:
        previous = NO_TURN
        for count, first, last in (kept.turns for kept in stream):
            if count:
                turns, previous = turns + count - (first == previous), last
    usage = Usage(*(None if count is None else int(count) for count in tokens))
    hit_rate = cached / prompt if prompt and cached is not None else None
    return Totals(
        *(records, turns, requests, tool_calls, failures, model_ms, tool_ms, usage, hit_rate),
        lower_bounds=lower_bounds,
        model_is_estimated=model_estimates > 0,
        tools_are_estimated=tool_estimates > 0,
    )


def _on_path(block: Block, reach: Reach) -> tuple[Mask, Mask]:
    if reach is None:
        return np.full(len(block.records), True), np.full(len(block.requests), True)
    columns, stops = block.columns, np.array(reach)
    return (
        np.arange(len(block.records)) < stops[columns.branch],
        columns.request_place < stops[columns.request_branch],
    )


def _picked(block: Block, filters: Filters, hits: Hits, marks_before: int) -> Mask:
    columns = block.columns
    mask = columns.failed.copy() if filters.failures_only else np.ones(len(block.records), dtype=np.bool_)
    if filters.kinds is not None:
        mask &= kind_mask(columns.kind, filters.kinds)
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
    mask = np.full(len(block.requests), not filters.picks_records)
    if filters.picks_records:
        owners = columns.request[records]
        mask[owners[owners >= 0]] = True
        if (
            filters.shown is not None
            and filters.kinds is None
            and not (filters.query or filters.failures_only)
        ):
            mask |= np.array([request.key in filters.shown for request in block.requests], dtype=np.bool_)
    if filters.time_range:
        mask &= _touches(columns.request_start, columns.request_end, filters.time_range)
    return mask


def _touches(start: Floats, end: Floats, time_range: Range) -> Mask:
    """Unfinished work is only its start, and untimed work touches nothing."""
    return (start <= time_range[1]) & (np.fmax(start, end) >= time_range[0])
