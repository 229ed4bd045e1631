"""Charges the cost of prompts to what caused it: tool results, cache misses and compactions.

No token is charged twice. A result is charged as if the cache had held, and the rest goes to the miss.
"""

from dataclasses import dataclass

import numpy as np

from .._model.block import Floats, Ints
from .._model.entities import Record
from .cache import Miss
from .context import Call, Context
from .context_sums import ContextSums
from .pricing import Priced


@dataclass(frozen=True)
class ResultCosts:
    """A value for each of `Context.results`."""

    tokens: Ints
    rereads: Ints
    first_read: Floats
    reread: Floats


@dataclass(frozen=True)
class Refill:
    cut: Record
    # The request after it. None where there is none, or it followed a later cut.
    call: Call | None
    tokens_before: int | None
    tokens: int | None
    cost: float


def miss_cost(miss: Miss, priced: Priced) -> float:
    row = miss.call.row
    return float(miss.lost_tokens * (priced.unread_rate[row] - priced.read_rate[row]))


def refills(context: Context, misses: list[Miss], priced: Priced) -> list[Refill]:
    lost = {miss.call.row: miss.lost_tokens for miss in misses}
    after = {call.cut.key: call for call in reversed(context.calls) if call.cut}
    found = []
    for cut in context.cuts:
        if (call := after.get(cut.key)) is None:
            found.append(Refill(cut, None, None, None, np.nan))
            continue
        before = None if call.previous is None else context.calls[call.previous].prompt
        tokens = max(0, call.prompt - (call.read or 0) - lost.get(call.row, 0))
        found.append(Refill(cut, call, before, tokens, float(tokens * priced.unread_rate[call.row])))
    return found


def result_costs(context: Context, tokens: Ints, misses: list[Miss], priced: Priced) -> ResultCosts:
    """`tokens` has the size of each result."""
    calls, sums = context.calls, ContextSums(context)
    lost = {miss.call.row: miss.lost_tokens for miss in misses}
    # For each call: what it read from the cache, or would have but for a miss.
    cached = [(call.read or 0) + lost.get(call.row, 0) for call in calls]
    first = _first_readers(context)
    size: Floats = tokens.astype(np.float64)
    holders = sums.over_holders(np.ones(len(calls)))
    is_read = (first >= 0) & (holders > 0)
    new = np.bincount(first[is_read], size[is_read], len(calls)).astype(np.float64)
    first_rates, carry_rates = _rates(calls, np.array(cached), new, sums.over_held(size) - new, priced)

    rereads = np.rint(holders).astype(np.int64) - is_read
    known_rates = np.nan_to_num(carry_rates)
    reread_rate = np.maximum(sums.over_holders(known_rates) - is_read * np.append(known_rates, 0)[first], 0)
    if (is_unpriced := np.isnan(carry_rates)).any():
        reread_rate[sums.over_holders(is_unpriced.astype(np.float64)) > 0.5] = np.nan
    reread_rate[rereads == 0] = 0
    first_rate = np.where(is_read, np.append(first_rates, 0)[first], 0)
    return ResultCosts(tokens, rereads, size * first_rate, size * reread_rate)


def _rates(
    calls: list[Call], cached: Floats, new: Floats, carried: Floats, priced: Priced
) -> tuple[Floats, Floats]:
    """What each call paid for a token of its `new` results and of its `carried` ones.

    Sizes are estimates, and a harness may drop results without a word. So where results outgrow their
    part of the prompt, they share it.
    """
    rows = np.array([call.row for call in calls], dtype=np.int64)
    read_rate, unread_rate = priced.read_rate[rows], priced.unread_rate[rows]
    prompts = np.array([call.prompt for call in calls], dtype=np.float64)
    earlier = [call.prompt if call.previous is None else calls[call.previous].prompt for call in calls]
    # What a compaction's next request did not read from the cache is charged to the compaction.
    is_uncut = np.array([call.cut is None for call in calls], dtype=np.bool_)
    first_share = _share(np.maximum(prompts - cached, 0), new) * is_uncut
    old = np.minimum(earlier, prompts - new * first_share)
    from_cache = _share(cached, old)
    carry_rates = from_cache * read_rate + (1 - from_cache) * is_uncut * unread_rate
    return np.where(is_uncut, first_share * unread_rate, 0), carry_rates * _share(old, carried)


def _share(part: Floats, whole: Floats) -> Floats:
    """At most 1."""
    shares: Floats = np.divide(part, whole, out=np.ones(len(whole)), where=whole > np.maximum(part, 0))
    return shares


def _first_readers(context: Context) -> Ints:
    """For each result, the first call after it, or -1."""
    reader = {
        record.key: at for at, call in reversed(list(enumerate(context.calls))) for record in call.since
    }
    return np.array([reader.get(result.record.key, -1) for result in context.results], dtype=np.int64)
