"""The figures of a session, of a part of one, and of many."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from .protocol import Cost, Sums

AMOUNTS = ["input_tokens", "output_tokens", "output_tokens_estimate", "cost_usd", "cost_usd_estimate"]
COUNTS = ["requests", "tool_calls", "findings", "passed", "judged"]
BOUNDS = ["output_is_lower_bound", "cost_is_lower_bound", "tokens_are_estimated"]

Row = Mapping[Any, Any]


def added(rows: pd.DataFrame, by: Any) -> pd.DataFrame:
    groups = rows.groupby(by, dropna=False)
    sums = groups[AMOUNTS].sum(min_count=1).join(groups[BOUNDS].any())
    return sums.assign(tokens=sums["input_tokens"].add(sums["output_tokens"], fill_value=0))


def subtotals(rows: pd.DataFrame, by: Any) -> pd.DataFrame:
    groups = rows.groupby(by, dropna=False)
    sums = added(rows, by).join(groups[COUNTS].sum(min_count=1))
    return sums.assign(sessions=groups.size(), score=groups["score"].mean())


def plain(rows: pd.DataFrame) -> list[dict[Any, Any]]:
    """With None for all that is unknown."""
    return rows.astype(object).where(rows.notna(), None).to_dict("records")


def cost_of(row: Row) -> Cost | None:
    if (usd := row["cost_usd"]) is None:
        return None
    return Cost(usd, (row.get("cost_usd_estimate") or usd) if row["cost_is_lower_bound"] else None)


def sums_of(row: Row) -> Sums:
    prompt, output, estimate = (None if row[name] is None else int(row[name]) for name in AMOUNTS[:3])
    estimate = estimate if row["output_is_lower_bound"] else None
    requests, calls = (None if row[name] is None else int(row[name]) for name in COUNTS[:2])
    findings, passed, judged = (int(row[name] or 0) for name in COUNTS[2:])
    return Sums(
        prompt,
        output,
        estimate,
        cost_of(row),
        requests,
        calls,
        findings,
        row["score"],
        passed,
        judged,
        bool(row["tokens_are_estimated"]),
    )
