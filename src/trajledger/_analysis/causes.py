"""Charges the cost of prompts to what caused it: tool results, cache misses and compactions.

No token is charged twice. A result is charged as if the cache had held, and the rest goes to the miss.
"""

from dataclasses import dataclass

import numpy as np

from .._model.block import Floats, Ints
from .._model.entities import Record
from .cache import Miss
from .context import Call, Context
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
    # For each node, over all the calls below it: their number, what they paid for an old token, and how many
    # had no price.
    sums = np.zeros((len(context.parents), 3))
    carry_rates = _carry_rates(context, misses, priced)
    nodes = np.array([call.node for call in context.calls], dtype=np.int64)
    sums[nodes] = np.column_stack([np.ones(len(nodes)), np.nan_to_num(carry_rates), np.isnan(carry_rates)])
    below = np.column_stack([_subtree_sums(context.parents, column) for column in sums.T.tolist()])
    held = below[[result.node for result in context.results]]
    drops = np.array(context.drops, dtype=np.int64).reshape(-1, 2)
    np.subtract.at(held, drops[:, 0], below[drops[:, 1]])

    tokens, first = _tokens_and_first_readers(context)
    is_read = (first >= 0) & (held[:, 0] > 0)
    rows = np.array([*(call.row for call in context.calls), -1], dtype=np.int64)[first]
    first_rate = np.append(priced.unread_rate, 0)[rows]
    # What a compaction's next request did not read from the cache is charged to the compaction.
    first_rate[np.array([*(call.cut is not None for call in context.calls), False])[first]] = 0
    rereads = np.rint(held[:, 0]).astype(np.int64) - is_read
    reread_rate = np.maximum(held[:, 1] - is_read * np.nan_to_num(np.append(carry_rates, 0)[first]), 0)
    reread_rate = np.where(rereads == 0, 0, np.where(held[:, 2] > 0.5, np.nan, reread_rate))
    size: Floats = tokens.astype(np.float64)
    return ResultCosts(tokens, rereads, size * np.where(is_read, first_rate, 0), size * reread_rate)


def _carry_rates(context: Context, misses: list[Miss], priced: Priced) -> Floats:
    """What each call paid for a token that an earlier one had sent, leaving out what others are charged."""
    lost = {miss.call.row: miss.lost_tokens for miss in misses}
    calls = context.calls
    rows = np.array([call.row for call in calls], dtype=np.int64)
    old = np.array(
        [c.prompt if c.previous is None else min(calls[c.previous].prompt, c.prompt) for c in calls]
    )
    cached = np.minimum(np.array([(call.read or 0) + lost.get(call.row, 0) for call in calls]) / old, 1)
    uncached = np.where([call.cut is None for call in calls], 1 - cached, 0)
    rates: Floats = cached * priced.read_rate[rows] + uncached * priced.unread_rate[rows]
    return rates


def _subtree_sums(parents: list[int], values: list[float]) -> Floats:
    values.append(0)
    for node in range(len(parents) - 1, -1, -1):
        values[parents[node]] += values[node]
    return np.array(values[:-1], dtype=np.float64)


def _tokens_and_first_readers(context: Context) -> tuple[Ints, Ints]:
    place = {result.record.key: at for at, result in enumerate(context.results)}
    sizes = [(r.record.result_chars or 0) + r.record.images * _IMAGE_CHARS for r in context.results]
    tokens, first = [size / CHARS_PER_TOKEN for size in sizes], [-1] * len(sizes)
    for number, call in enumerate(context.calls):
        new = [at for record in call.since if (at := place.get(record.key)) is not None and first[at] < 0]
        chars = sum(sizes[at] for at in new)
        wrapped = chars + _WRAPPER_CHARS * len(new)
        before = None if call.previous is None else context.calls[call.previous]
        growth = _growth(call, before) if before and len(new) == len(call.since) else 0
        room = max(call.prompt - (call.read or 0), call.prompt - before.prompt if before else 0)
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
