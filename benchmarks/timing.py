"""Two things measured side by side. They take turns, so that a busy moment falls on both."""

import gc
from collections.abc import Callable
from statistics import median
from time import perf_counter
from typing import NamedTuple

Measure = Callable[[], float]


class Ratio(NamedTuple):
    over: float
    under: float
    unit: str = "ms"

    def __str__(self) -> str:
        return f"{self.over / self.under:.2f} ({self.over:,.0f} / {self.under:,.0f} {self.unit})"


def milliseconds(work: Callable[[], object]) -> float:
    gc.collect()
    start = perf_counter()
    # Held, so that freeing it is not timed.
    _result = work()
    return 1000 * (perf_counter() - start)


def side_by_side(over: Measure, under: Measure, rounds: int) -> Ratio:
    overs, unders = zip(*((over(), under()) for _ in range(rounds)), strict=True)
    return Ratio(median(overs), median(unders))
