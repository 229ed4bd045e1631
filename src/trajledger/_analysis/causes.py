"""Charges the cost of prompts to what caused it: tool results, cache misses and compactions.

No token is charged twice. A result is charged as if the cache had held, and the rest goes to the miss.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import isnan, nan

from .._model.entities import Record
from .cache import Miss
from .context import Call, Context
from .context_items import Item
from .context_parts import ContextParts
from .context_sizes import Sizes
from .pricing import Priced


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
            found.append(Refill(cut, None, None, None, nan))
            continue
        before = None if call.previous is None else context.calls[call.previous].prompt
        tokens = max(0, call.prompt - (call.read or 0) - lost.get(call.row, 0))
        found.append(Refill(cut, call, before, tokens, float(tokens * priced.unread_rate[call.row])))
    return found


class ResultCosts:
    """A result is named by its place in `Context.results`."""

    def __init__(self, sizes: Sizes, parts: Callable[[], ContextParts], misses: list[Miss], priced: Priced):
        self._calls, self._priced = sizes.context.calls, priced
        self.tokens = [round(item.tokens) for item in sizes.context.results]
        # For each result: the first call that held it, and later ones that add it (1) or drop it (-1).
        self._first, self._changes = [-1] * len(self.tokens), defaultdict[int, list[tuple[int, int]]](list)
        # For each call: what it paid for a token of the results that it was the first to hold, and of others.
        self._first_rates, self._carry_rates = list[float](), list[float]()
        self._charge({miss.call.row: miss.lost_tokens for miss in misses}, sizes, parts)
        self._holders = self._onwards([1] * len(self._calls))
        self._unpriced = self._onwards(lacks) if any(lacks := list(map(isnan, self._carry_rates))) else None
        self._rates = self._onwards([0 if isnan(rate) else rate for rate in self._carry_rates])

    def of(self, result: int) -> tuple[int, float, float]:
        """Its re-reads, and the cost of its first read and of those."""
        if (first := self._first[result]) < 0:
            return 0, 0.0, 0.0
        changes, tokens = [(first, 1), *self._changes.get(result, ())], self.tokens[result]

        def over_holders(sums: list[float]) -> float:
            return sum(sign * sums[call] for call, sign in changes)

        rereads, rate = round(over_holders(self._holders)) - 1, 0.0
        if rereads and self._unpriced and over_holders(self._unpriced):
            rate = nan
        elif rereads:
            rate = max(over_holders(self._rates) - self._carry_rates[first], 0)
        return rereads, tokens * self._first_rates[first], tokens * rate

    def _charge(self, lost: dict[int, int], sizes: Sizes, parts: Callable[[], ContextParts]) -> None:
        calls, tokens, first, held = self._calls, self.tokens, self._first, list[int]()
        read_rates, unread_rates = self._priced.read_rate.tolist(), self._priced.unread_rate.tolist()
        settled: dict[Item, int] = {}
        for number, call in enumerate(calls):
            new, carried, measured = 0, 0 if call.parent is None else held[call.parent], None
            for item in call.dropped:
                if item.result is not None:
                    carried -= tokens[item.result]
                    self._changes[item.result].append((number, -1))
            for at, item in enumerate(call.added):
                if (result := item.result) is None:
                    continue
                if first[result] < 0:
                    if not (settled or (measured := measured or sizes.added_by(call))):
                        settled = parts().sizes
                    first[result], tokens[result] = number, measured[at] if measured else settled[item]
                    new += tokens[result]
                else:
                    carried += tokens[result]
                    self._changes[result].append((number, 1))
            held.append(carried + new)

            # Sizes are estimates, and a harness may drop results without a word. So where results outgrow
            # their part of the prompt, they share it. What follows a cut and is not cached is the cut's.
            prompt, row = call.prompt, call.row
            cached, is_uncut = (call.read or 0) + lost.get(row, 0), call.cut is None
            fresh = prompt - cached if prompt > cached else 0
            share = (fresh / new if new > fresh else 1.0) if is_uncut else 0.0
            old = prompt - new * share
            if call.previous is not None and calls[call.previous].prompt < old:
                old = calls[call.previous].prompt
            hits = cached / old if old > cached and old > 0 else 1.0
            rate = hits * read_rates[row] + (1 - hits) * is_uncut * unread_rates[row]
            self._first_rates.append(share * unread_rates[row] if is_uncut else 0.0)
            self._carry_rates.append(rate * (old / carried) if carried > old and carried > 0 else rate)

    def _onwards(self, values: Sequence[float]) -> list[float]:
        """For each call, the sum over it and all that go on from it."""
        sums, at = list(values), len(values)
        for call in reversed(self._calls):
            at -= 1
            if call.parent is not None:
                sums[call.parent] += sums[at]
        return sums
