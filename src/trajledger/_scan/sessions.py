"""The table of sessions. Its figures are summed from the rows that each session kept."""

import sys
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import astuple

from .._analysis.run_sums import Spending
from .._model.columns import COUNT, DOLLARS, FLAG, KEYS, MILLISECONDS, SHARE, TEXT, TIME
from .._model.entities import TOKEN_FIELDS
from .._store.frames import frame_of
from .evaluation import with_columns, with_verdicts
from .merge import Merged
from .reading import encodable

_FACTS = {
    "session": TEXT, "format": TEXT, "title": TEXT, "cwd": TEXT, "start": TIME, "end": TIME,
    "duration_ms": MILLISECONDS, "complete": FLAG, "id": TEXT, "parent": TEXT, "path": TEXT,
}  # fmt: skip
_ABOUT = {
    "repo": TEXT, "git_branch": TEXT, "agent_version": TEXT, "models": KEYS, "findings": COUNT, "task": TEXT,
    "score": SHARE,
}  # fmt: skip
_LAST = ["complete", "id", "parent", "path"]


def counts_frame(merged: Merged) -> pd.DataFrame:
    """A column for each total, and a row for each session."""
    names, facts = (
        pd.Index(list(merged.members), dtype=TEXT),
        [each.facts for each in merged.members.values()],
    )
    requests, calls = merged.requests, merged.call_traits

    def count(sessions: "pd.Series[str]") -> "pd.Series[int]":
        return sessions.value_counts().reindex(names, fill_value=0).astype("Int64")

    def lacks(name: str) -> list[bool]:
        return [name in each.unknown for each in facts]

    tokens = requests[list(TOKEN_FIELDS)]
    is_call, has_failed = calls["counts"], calls["has_failed"]
    agents = count(requests[["session", "agent"]].drop_duplicates()["session"])
    counts = tokens.groupby(requests["session"]).sum(min_count=1).reindex(names)
    # Some logs have a count only as a sum over the run.
    sums = [astuple(each.beyond) for each in facts]
    counts = counts.add(pd.DataFrame(sums, names, list(TOKEN_FIELDS), dtype="Int64"), fill_value=0)
    counts.insert(0, "requests", count(requests["session"]).mask(np.array(lacks("requests"), bool)))
    errors = count(merged.call_sessions[is_call & has_failed])
    return counts.assign(
        tool_calls=count(merged.call_sessions[is_call]).mask(np.array(lacks("tool_calls"), bool)),
        tool_errors=errors.mask(np.array(lacks("tool_errors"), bool)),
        agents=agents + np.array([each.silent_agents for each in facts], dtype=np.int64),
        requests_without_usage=count(requests["session"][tokens.isna().all(axis=1)]),
    )


def totals_of(counts: pd.DataFrame) -> dict[str, int | None]:
    """Without a session the counts are 0, and no token was recorded."""
    sums = {
        str(name): each.sum(min_count=int(name in TOKEN_FIELDS or len(each) > 0))
        for name, each in counts.items()
    }
    return {name: None if pd.isna(value) else int(value) for name, value in sums.items()}


def sessions_frame(merged: Merged, counts: pd.DataFrame, spending: Spending) -> pd.DataFrame:
    members = merged.members.values()
    listings = [each.facts.listed.listing for each in members]
    facts = frame_of(
        _FACTS,
        [each.facts for each in members],
        session=list(merged.members),
        format=[each.facts.listed.format for each in members],
        cwd=[each.facts.metadata.cwd or each.facts.listed.listing.cwd for each in members],
        parent=[each.parent and encodable(each.parent) for each in listings],
        path=[None if merged.is_of_frame else encodable(str(each.path)) for each in members],
    )
    requests, costs = spending.requests, spending.costs

    def summed(values: Any, dtype: str) -> "pd.Series[Any]":
        column = pd.Series(values, dtype=dtype)
        return column.groupby(requests["session"]).sum(min_count=1).reindex(counts.index)

    cost = summed(costs["cost_usd"], DOLLARS)
    figures = counts.assign(
        cost_usd=cost,
        requests_without_cost=summed(spending.lacks_cost, COUNT).fillna(0),
        reported_cost_usd=pd.array([each.facts.reported.cost_usd for each in members], dtype="Float64"),
    )
    bounds = {
        "output_is_lower_bound": summed(requests["output_is_lower_bound"], COUNT).fillna(0) > 0,
        "output_tokens_estimate": summed(requests["output_tokens_estimate"], COUNT).fillna(
            counts["output_tokens"]
        ),
        "cost_is_lower_bound": cost.notna() & (summed(spending.lowers_sums, COUNT).fillna(0) > 0),
        "cost_usd_estimate": summed(costs["cost_usd_estimate"], DOLLARS),
        "tokens_from": pd.array([each.facts.sum_kind or "requests" for each in members], dtype="string"),
    }
    parts = facts.drop(columns=_LAST), figures, facts[_LAST], pd.DataFrame(bounds), _about(merged)
    table = with_verdicts(pd.concat([part.reset_index(drop=True) for part in parts], axis=1))
    return with_columns(table, [each.facts.metadata.columns or {} for each in members])


def _about(merged: Merged) -> pd.DataFrame:
    models: dict[str, dict[str | None, None]] = {name: {} for name in merged.members}
    for name, request in zip(merged.request_sessions.tolist(), merged.request_rows, strict=True):
        models[name][request.model] = None
    facts = [each.facts.metadata for each in merged.members.values()]
    return frame_of(
        _ABOUT,
        facts,
        models=[list(filter(None, own)) for own in models.values()],
        findings=list(map(len, merged.findings.values())),
        score=[_score(each.scores or {}) for each in facts],
    )


def _score(scores: dict[str, Any]) -> float:
    """The first that is a number. A scorer may give several by name."""
    values = (it for each in scores.values() for it in (each.values() if isinstance(each, dict) else [each]))
    numbers = (each for each in values if isinstance(each, int | float))
    return next((float(each) for each in numbers if abs(each) <= sys.float_info.max), np.nan)
