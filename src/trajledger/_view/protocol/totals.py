"""Sums and costs of what the filters leave, and of one request."""

from typing import Literal

from msgspec import Struct

from ..._analysis.reported import HigherTotals
from ..._model.entities import (
    SumKind,
    Usage,
)

# What a cost lacks: the model's price, all usage, or a token count, which makes it a lower bound.
CostGap = Literal["price", "usage", "count"]


class Totals(Struct):
    records: int
    turns: int
    requests: int
    tool_calls: int
    failures: int
    model_ms: float | None
    # Without questions to a person, and without the calls that ran a sub-agent, which `delegated_ms` sums.
    tool_ms: float | None
    delegated_ms: float
    usage: Usage
    cache_hit_rate: float | None
    # Requests whose closing output count the log never wrote.
    lower_bounds: int
    # Null unless there are such requests.
    output_estimate: int | None
    # Whether any part of `model_ms`, and of the calls' times, is an estimate.
    model_is_estimated: bool
    tools_are_estimated: bool
    # Where `usage` rests on the log's own sums, which no filter can split.
    sum_kind: SumKind | None


class Cost(Struct):
    """An estimate for some requests. The counts are of those that it leaves out, or holds only in part."""

    # Null where none of them is priced.
    usd: float | None
    without_price: int
    # Completed ones. A request that failed or still runs is not known to have cost anything.
    without_usage: int
    lower_bounds: int
    # Null unless `usd` is a lower bound.
    usd_estimate: float | None
    # Null where the log's own sums are no higher than ours, or a filter narrows the view.
    reported: HigherTotals | None
    # `usd` rests on the log's own sums.
    is_summed: bool


class RequestCost(Struct):
    """In dollars."""

    usd: float | None
    # Null unless `usd` is a lower bound.
    usd_estimate: float | None
    fresh_input: float | None
    cache_read: float | None
    cache_write: float | None
    output: float | None
    web_search: float | None
    source: Literal["prices", "recorded", "genai-prices"] | None
    gap: CostGap | None
