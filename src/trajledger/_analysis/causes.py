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

CHARS_PER_TOKEN = 4
# The prompt's growth is believed to be its results' where it is within what a tokeniser could give.
_MOST_CHARS_PER_TOKEN, _MOST_TOKENS_PER_CHAR = 10, 2
_WRAPPER_CHARS, _IMAGE_CHARS = 100, 6000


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


def result_costs(context: Context, misses: list[Miss], priced: Priced) -> ResultCosts:
    calls, sums = context.calls, ContextSums(context)
    lost = {miss.call.row: miss.lost_tokens for miss in misses}
    # For each call: what it read from the cache, or would have but for a miss.
    cached = [(call.read or 0) + lost.get(call.row, 0) for call in calls]
    tokens, first = _tokens_and_first_readers(context, cached)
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


def _tokens_and_first_readers(context: Context, cached: list[int]) -> tuple[Ints, Ints]:
    place = {result.record.key: at for at, result in enumerate(context.results)}
    sizes = [(r.record.result_chars or 0) + r.record.images * _IMAGE_CHARS for r in context.results]
    tokens, first = [size / CHARS_PER_TOKEN for size in sizes], [-1] * len(sizes)
    for number, call in enumerate(context.calls):
        new = [at for record in call.since if (at := place.get(record.key)) is not None and first[at] < 0]
        chars = sum(sizes[at] for at in new)
        wrapped = chars + _WRAPPER_CHARS * len(new)
        before = None if call.previous is None else context.calls[call.previous]
        growth = _growth(call, before) if before and len(new) == len(call.since) else 0
        room = max(call.prompt - cached[number], call.prompt - before.prompt if before else 0)
        for at in new:
            first[at] = number
            if chars / _MOST_CHARS_PER_TOKEN < growth <= wrapped * _MOST_TOKENS_PER_CHAR:
                tokens[at] = growth * (sizes[at] + _WRAPPER_CHARS) / wrapped
            elif not call.cut and 0 < room < chars / CHARS_PER_TOKEN:
                # The harness shortened it before the model saw it.
                tokens[at] = room * sizes[at] / chars
    return np.rint(np.array(tokens, dtype=np.float64)).astype(np.int64), np.array(first, dtype=np.int64)


def _growth(call: Call, before: Call) -> int:
    """What the prompt gained besides the last reply. 0 where that reply's size is not known."""
    output = before.request.usage.output_tokens
    return (
        0 if output is None or before.request.output_is_lower_bound else call.prompt - before.prompt - output
    )
