"""Sums of output and cost with their estimates, under the names that the tables have."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from .analysis import Analysis
from .words import bounded_count, bounded_dollars

Row = Mapping[Any, Any]


def bounds_of(analysis: Analysis) -> dict[str, Any]:
    """Of a whole session."""
    spending = analysis.spending
    costs = spending.costs.assign(cost_is_lower_bound=spending.lowers_sums)
    return summed_bounds(spending.requests, costs, analysis.tables.totals["output_tokens"])


def summed_bounds(outputs: pd.DataFrame, costs: pd.DataFrame, output_tokens: int | None) -> dict[str, Any]:
    """`output_tokens` is the total, which can be the log's own sum."""
    is_bound, cost = bool(outputs["output_is_lower_bound"].any()), costs["cost_usd_estimate"].sum(min_count=1)
    return {
        "output_is_lower_bound": is_bound,
        "output_tokens_estimate": int(outputs["output_tokens_estimate"].sum()) if is_bound else output_tokens,
        "cost_is_lower_bound": pd.notna(cost) and bool(costs["cost_is_lower_bound"].any()),
        "cost_usd_estimate": float(cost) if pd.notna(cost) else None,
    }


def output_text(row: Row, *, brief: bool = False, unknown: str = "–") -> str:
    if pd.isna(count := row["output_tokens"]):
        return unknown
    estimate = int(row["output_tokens_estimate"]) if row["output_is_lower_bound"] else None
    return bounded_count(int(count), estimate, brief=brief)


def cost_text(row: Row, *, brief: bool = False, unknown: str = "–") -> str:
    if pd.isna(cost := row["cost_usd"]):
        return unknown
    estimate = row.get("cost_usd_estimate", cost) if row.get("cost_is_lower_bound") else None
    return bounded_dollars(cost, estimate, brief=brief)
