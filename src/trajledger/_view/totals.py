"""What kept records and requests add up to."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from msgspec.structs import replace

from .._model.block import NO_TURN, Block, Floats, Mask
from .._model.entities import TOKEN_FIELDS, Usage
from .._store.snapshot import Snapshot
from .protocol.totals import Totals

# Of a request: its tokens, its time, and the two sides of the hit rate.
_MEASURES = len(TOKEN_FIELDS) + 3


class Sums(NamedTuple):
    """Of one block. `_terms_of` says what each number is."""

    records: Floats
    requests: Floats
    # How many own turns have a kept record, and the first and last of them.
    turns: tuple[int, int, int]


class _Terms(NamedTuple):
    """A row for each sum, and a column for each record or request."""

    records: Floats
    requests: Floats
    in_own_turn: Mask


# So that a new filter costs two products for each block.
_terms: WeakKeyDictionary[Block, _Terms] = WeakKeyDictionary()


def sums_of(block: Block, records: Mask, requests: Mask) -> Sums:
    if (terms := _terms.get(block)) is None:
        terms = _terms[block] = _terms_of(block)
    turns, span = block.columns.turn[records & terms.in_own_turn], (0, NO_TURN, NO_TURN)
    if len(turns):
        span = 1 + int(np.count_nonzero(turns[1:] != turns[:-1])), int(turns[0]), int(turns[-1])
    return Sums(terms.records.dot(records), terms.requests.dot(requests), span)


def _terms_of(block: Block) -> _Terms:
    columns = block.columns
    tool_ms = columns.end - columns.start
    untimed = np.flatnonzero(columns.is_own_tool & np.isnan(columns.start)).tolist()
    tool_ms[untimed] = [block.records[at].took_ms for at in untimed]
    is_timed = columns.is_own_tool & ~np.isnan(tool_ms)
    # Such a call lasts as long as a person or a sub-agent takes, with all of that agent's waits.
    asks, delegates = (np.array([r.action == each for r in block.records], bool) for each in ("ask", "agent"))
    of_records = [
        np.ones(len(block.records)),
        columns.is_own_tool,
        columns.failed & ~columns.inherited,
        columns.estimated & is_timed,
        is_timed,
        np.where(is_timed & ~asks & ~delegates, tool_ms, 0),
        np.where(is_timed & delegates, tool_ms, 0),
    ]
    prompt, cached = columns.tokens[:, 0], columns.tokens[:, 1]
    # A request that says nothing of the cache is in neither side of the hit rate.
    both, model_ms = prompt + cached, columns.request_end - columns.request_start
    measures = np.array([*columns.tokens.T, model_ms, both - cached, both - prompt])
    is_known = ~np.isnan(measures)
    of_requests = [
        np.ones(len(block.requests)),
        columns.is_lower_bound,
        columns.uncounted_output,
        columns.request_estimated & ~np.isnan(model_ms),
        *np.where(is_known, measures, 0),
        *is_known,
    ]
    return _Terms(np.array(of_records), np.array(of_requests), ~columns.inherited & (columns.turn != NO_TURN))


def totals_of(streams: list[list[Sums]]) -> Totals:
    blocks = [sums for stream in streams for sums in stream]
    *counts, tool_ms, delegated_ms = sum((sums.records for sums in blocks), np.zeros(7)).tolist()
    records, tool_calls, failures, tool_estimates, timed_tools = map(int, counts)
    of_requests = sum((sums.requests for sums in blocks), np.zeros(4 + 2 * _MEASURES))
    requests, lower_bounds, uncounted, model_estimates = map(int, of_requests[:4])
    *tokens, model_ms, prompt, cached = (
        float(total) if known else None for total, known in of_requests[4:].reshape(2, -1).T
    )
    usage = Usage(*(None if count is None else int(count) for count in tokens))
    hit_rate = cached / prompt if prompt and cached is not None else None
    return Totals(
        *(records, sum(map(_turns_in, streams)), requests, tool_calls, failures),
        *(model_ms, tool_ms if timed_tools else None, delegated_ms, usage, hit_rate),
        lower_bounds=lower_bounds,
        output_estimate=(usage.output_tokens or 0) + uncounted if lower_bounds else None,
        model_is_estimated=model_estimates > 0,
        tools_are_estimated=tool_estimates > 0,
        sum_kind=None,
    )


def with_run_sums(totals: Totals, snapshot: Snapshot) -> Totals:
    if snapshot.sum_kind is None:
        return totals
    usage = snapshot.total_usage
    prompt, cached = usage.input_tokens, usage.cache_read_tokens
    hit_rate = cached / prompt if prompt and cached is not None else None
    return replace(totals, usage=usage, cache_hit_rate=hit_rate, sum_kind=snapshot.sum_kind)


def _turns_in(stream: list[Sums]) -> int:
    turns, previous = 0, NO_TURN
    for count, first, last in (sums.turns for sums in stream):
        if count:
            turns, previous = turns + count - (first == previous), last
    return turns
