"""The table of sessions. Its figures are summed from the rows that each session kept."""

import sys
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import astuple

from .._analysis.rates import Prices
from .._model.block import Floats, Ints
from .._model.columns import COUNT, FLAG, KEYS, MILLISECONDS, SHARE, TEXT, TIME
from .._model.entities import TOKEN_FIELDS
from .._store.frames import frame_of, typed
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
    facts, size = [each.facts for each in merged.members.values()], len(merged.members)
    (_, of_request, requests), (_, of_call, calls) = merged.kept_requests, merged.kept_calls

    def count(sessions: Ints, name: str = "") -> Floats:
        return np.where([name in each.unknown for each in facts], np.nan, np.bincount(sessions, None, size))

    # Some logs have a count only as a sum over the run.
    beyond = np.array([astuple(each.beyond) for each in facts], np.float64).reshape(size, len(TOKEN_FIELDS))
    sessions = np.concatenate([of_request, np.arange(size)])
    counts = {
        "requests": count(of_request, "requests"),
        **{
            name: _sums(np.concatenate([requests[name], beyond[:, at]]), sessions, size)
            for at, name in enumerate(TOKEN_FIELDS)
        },
        "tool_calls": count(of_call[calls["counts"]], "tool_calls"),
        "tool_errors": count(of_call[calls["counts"] & calls["has_failed"]], "tool_errors"),
        "agents": count(_distinct(of_request, merged.agents)[0]) + [each.silent_agents for each in facts],
        "requests_without_usage": count(of_request[np.isnan([requests[it] for it in TOKEN_FIELDS]).all(0)]),
    }
    return pd.DataFrame({name: typed(values, COUNT) for name, values in counts.items()}, copy=False)


def totals_of(counts: pd.DataFrame) -> dict[str, int | None]:
    """Without a session the counts are 0, and no token was recorded."""
    sums = {
        str(name): each.sum(min_count=int(name in TOKEN_FIELDS or len(each) > 0))
        for name, each in counts.items()
    }
    return {name: None if pd.isna(value) else int(value) for name, value in sums.items()}


def sessions_frame(merged: Merged, counts: pd.DataFrame, prices: Prices | None) -> pd.DataFrame:
    members = merged.members.values()
    listings = [each.facts.listed.listing for each in members]
    facts = frame_of(
        _FACTS,
        [each.facts for each in members],
        session=list(merged.members),
        format=[each.facts.listed.format for each in members],
        cwd=[each.facts.metadata.cwd or each.facts.listed.listing.cwd for each in members],
        parent=[each.parent and encodable(each.parent) for each in listings],
        path=[
            None if name in merged.spooled else encodable(str(each.path))
            for name, each in merged.members.items()
        ],
    )
    costs = _costs(merged, counts, prices)
    figures = counts.assign(
        cost_usd=costs.pop("cost_usd"),
        requests_without_cost=costs.pop("requests_without_cost"),
        reported_cost_usd=pd.array([each.facts.reported.cost_usd for each in members], dtype="Float64"),
    )
    costs["tokens_from"] = pd.array([each.facts.sum_kind or "requests" for each in members], dtype="string")
    parts = facts.drop(columns=_LAST), figures, facts[_LAST], pd.DataFrame(costs), _about(merged)
    table = with_verdicts(pd.concat(parts, axis=1))
    return with_columns(table, [each.facts.metadata.columns or {} for each in members])


def _costs(merged: Merged, counts: pd.DataFrame, prices: Prices | None) -> dict[str, Any]:
    _, sessions, traits = merged.kept_requests
    needed = {"output_is_lower_bound": FLAG, "output_tokens_estimate": COUNT}
    own = {name: typed(traits[name].astype(np.float64), kind) for name, kind in needed.items()}
    spending = merged.spending(prices, pd.DataFrame({"session": merged.names(sessions), **own}))
    rests, size = [len(each.facts.rests) for each in merged.members.values()], len(merged.members)
    sessions = np.concatenate([sessions, np.repeat(np.arange(size), rests)])

    def sums(column: "pd.Series[Any]") -> Floats:
        return _sums(column.to_numpy(np.float64, na_value=np.nan), sessions, size)

    # Unlike NumPy, pandas makes up for the rounding in a sum.
    dollars = spending.costs[["cost_usd", "cost_usd_estimate"]].groupby(sessions).sum(min_count=1)
    cost, estimate = (column.array for _, column in dollars.reindex(range(size)).items())
    output = pd.Series(typed(sums(spending.requests["output_tokens_estimate"]), COUNT))
    return {
        "cost_usd": cost,
        "requests_without_cost": typed(np.bincount(sessions, spending.lacks_cost, size), COUNT),
        "output_is_lower_bound": typed(np.nan_to_num(sums(spending.requests["output_is_lower_bound"])), FLAG),
        "output_tokens_estimate": output.fillna(counts["output_tokens"]),
        "cost_is_lower_bound": typed(np.bincount(sessions, spending.lowers_sums, size) * ~cost.isna(), FLAG),
        "cost_usd_estimate": estimate,
    }


def _sums(values: Floats, sessions: Ints, size: int) -> Floats:
    """NaN for a session that has no value."""
    is_known = ~np.isnan(values)
    sums = np.bincount(sessions, np.where(is_known, values, 0), size)
    return np.where(np.bincount(sessions, is_known, size) > 0, sums, np.nan)


def _distinct(sessions: Ints, places: Ints) -> tuple[Ints, Ints]:
    """Each pair once, in the order of first use."""
    return np.divmod(pd.unique(sessions * 2**32 + places), 2**32)


def _about(merged: Merged) -> pd.DataFrame:
    models: list[dict[str | None, None]] = [{} for _ in merged.members]
    sessions, places = _distinct(merged.kept_requests.sessions, merged.model_places)
    for session, place in zip(sessions.tolist(), places.tolist(), strict=True):
        models[session][merged.models[place]] = None
    facts = [each.facts.metadata for each in merged.members.values()]
    return frame_of(
        _ABOUT,
        facts,
        models=[list(filter(None, own)) for own in models],
        findings=merged.finding_counts(),
        score=[_score(each.scores or {}) for each in facts],
    )


def _score(scores: dict[str, Any]) -> float:
    """The first that is a number. A scorer may give several by name."""
    values = (it for each in scores.values() for it in (each.values() if isinstance(each, dict) else [each]))
    numbers = (each for each in values if isinstance(each, int | float))
    return next((float(each) for each in numbers if abs(each) <= sys.float_info.max), np.nan)
