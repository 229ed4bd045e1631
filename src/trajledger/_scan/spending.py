"""A scan's cost, by what people budget for."""

import re
from collections.abc import Sequence

import pandas as pd

from .._analysis.run_sums import Spending
from .._errors import OptionError
from .._model.entities import TOKEN_FIELDS
from .._view.options import zone_named

GROUPS = ("day", "week", "month", "cwd", "repo", "git_branch", "model", "format", "session")
_ALSO_CALLED = {"project": "cwd", "branch": "git_branch"}
_PERIODS = {"day": "D", "week": "W", "month": "M"}
_OF_SESSIONS = ["cwd", "repo", "format", "git_branch"]
_HOST_OR_ENDING = re.compile(r"^\w+://[^/]+/|^[^/]+@[^/:]+:|(?:\.git)?/?$")


def repos_of(sessions: pd.DataFrame) -> "pd.Series[str]":
    """As `owner/name`, since one repository may be logged so and by several URLs."""
    plain = {name: _HOST_OR_ENDING.sub("", name) or name for name in sessions["repo"].dropna().unique()}
    spelt = {each.lower(): each for each in sorted(plain.values())}
    names = {name: spelt[each.lower()] for name, each in plain.items()}
    return sessions["repo"].map(names).astype(sessions["repo"].dtype)


def placed(costs: pd.DataFrame, requests: pd.DataFrame, sessions: pd.DataFrame) -> pd.DataFrame:
    """With where each request was made."""
    facts = sessions[_OF_SESSIONS].assign(repo=repos_of(sessions)).set_index(sessions["session"])
    facts = facts.reindex(costs["session"]).reset_index(drop=True)
    return costs.join(facts.assign(git_branch=requests["git_branch"].fillna(facts["git_branch"])))


def checked_groups(by: str | Sequence[str]) -> list[str]:
    given = [by] if isinstance(by, str) or not isinstance(by, Sequence) else by
    if not given or not all(name in (*GROUPS, *_ALSO_CALLED) for name in given):
        raise OptionError(f"by must be one or more of {', '.join(map(repr, GROUPS))}, not {by!r:.80}.")
    return list(dict.fromkeys(_ALSO_CALLED.get(name, name) for name in given))


def cost_by(costs: pd.DataFrame, spending: Spending, by: str | Sequence[str], tz: str) -> pd.DataFrame:
    names, requests = checked_groups(by), spending.requests
    local = (
        requests["start"].fillna(requests["end"]).dt.tz_convert(zone_named(tz) or "UTC").dt.tz_localize(None)
    )
    periods = {name: local.dt.to_period(_PERIODS[name]).dt.start_time for name in names if name in _PERIODS}
    counts = requests[[*TOKEN_FIELDS, "output_tokens_estimate"]]
    rows = costs.join(counts).assign(
        **periods, cost_is_lower_bound=spending.lowers_sums, unpriced=spending.lacks_cost
    )
    groups = rows.groupby(names, dropna=False)
    sums = groups[["cost_usd", *counts.columns, "cost_usd_estimate"]].sum(min_count=1)
    sums.insert(1, "sessions", groups["session"].nunique().astype("Int64"))
    sums.insert(2, "requests", groups["key"].count().astype("Int64"))
    table = sums.assign(
        output_is_lower_bound=groups["output_is_lower_bound"].any().astype("boolean"),
        cost_is_lower_bound=groups["cost_is_lower_bound"].any().astype("boolean") & sums["cost_usd"].notna(),
        requests_without_cost=groups["unpriced"].sum().astype("Int64"),
    ).reset_index()
    order = [*periods, "cost_usd"]
    return table.sort_values(
        order, ascending=[name in periods for name in order], kind="stable", ignore_index=True
    )


def spent_frame(costs: pd.DataFrame, spending: Spending) -> pd.DataFrame:
    """For each request: when and where it was made, and all that sums over requests need."""
    requests = spending.requests
    counts = requests[["input_tokens", "output_tokens", "output_tokens_estimate"]]
    return costs[["session", "model", *_OF_SESSIONS]].assign(
        time=requests["start"].fillna(requests["end"]),
        **costs[["cost_usd", "cost_usd_estimate"]].join(counts).astype("float64"),
        cost_is_lower_bound=spending.lowers_sums,
        output_is_lower_bound=costs["output_is_lower_bound"].fillna(False).astype(bool),
    )
