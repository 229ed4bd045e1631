"""The table of sessions. Its figures are summed from the rows that each session kept."""

from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import astuple

from .._analysis.pricing import Priced
from .._model.columns import COUNT, DOLLARS, FLAG, MILLISECONDS, TEXT, TIME
from .._model.entities import TOKEN_FIELDS
from .._store.frames import frame_of
from .merge import Merged
from .reading import encodable

_FACTS = {
    "session": TEXT, "format": TEXT, "title": TEXT, "cwd": TEXT, "start": TIME, "end": TIME,
    "duration_ms": MILLISECONDS, "complete": FLAG, "id": TEXT, "parent": TEXT, "path": TEXT,
}  # fmt: skip
_LAST = ["complete", "id", "parent", "path"]


def counts_frame(merged: Merged) -> pd.DataFrame:
    """A column for each total, and a row for each session."""
    names, facts = (
        pd.Index(list(merged.members), dtype=TEXT),
        [each.facts for each in merged.members.values()],
    )
    requests, tools = merged.requests, merged.tools

    def count(sessions: "pd.Series[str]") -> "pd.Series[int]":
        return sessions.value_counts().reindex(names, fill_value=0).astype("Int64")

    def lacks(name: str) -> list[bool]:
        return [name in each.unknown for each in facts]

    tokens, is_call = requests[list(TOKEN_FIELDS)], tools["kind"] != "subtool"
    agents = count(requests[["session", "agent"]].drop_duplicates()["session"])
    counts = tokens.groupby(requests["session"]).sum(min_count=1).reindex(names)
    # Some logs have a count only as a sum over the run.
    sums = [astuple(each.reported.usage) for each in facts]
    counts = counts.fillna(pd.DataFrame(sums, names, list(TOKEN_FIELDS), dtype="Int64"))
    counts.insert(0, "requests", count(requests["session"]).mask(np.array(lacks("requests"), bool)))
    errors = count(tools["session"][is_call & (tools["status"] == "error")])
    return counts.assign(
        tool_calls=count(tools["session"][is_call]),
        tool_errors=errors.mask(np.array(lacks("tool_errors"), bool) & (errors == 0)),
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


def sessions_frame(merged: Merged, counts: pd.DataFrame, priced: Priced) -> pd.DataFrame:
    members = merged.members.values()
    listings = [each.facts.listed.listing for each in members]
    facts = frame_of(
        _FACTS,
        [each.facts for each in members],
        session=list(merged.members),
        format=[each.facts.listed.format for each in members],
        cwd=[each.cwd for each in listings],
        parent=[each.parent and encodable(each.parent) for each in listings],
        path=[encodable(str(each.path)) for each in members],
    )
    requests = merged.requests

    def summed(values: Any, dtype: str) -> "pd.Series[Any]":
        column = pd.Series(values, dtype=dtype)
        return column.groupby(requests["session"]).sum(min_count=1).reindex(counts.index)

    cost = summed(priced.cost, DOLLARS)
    figures = counts.assign(
        cost_usd=cost,
        requests_without_cost=summed(np.isnan(priced.cost), COUNT).fillna(0),
        reported_cost_usd=pd.array([each.facts.reported.cost_usd for each in members], dtype="Float64"),
    )
    bounds = {
        "output_is_lower_bound": summed(requests["output_is_lower_bound"], COUNT).fillna(0) > 0,
        "output_tokens_estimate": summed(requests["output_tokens_estimate"], COUNT).fillna(
            counts["output_tokens"]
        ),
        "cost_is_lower_bound": cost.notna() & (summed(priced.lowers_sums, COUNT).fillna(0) > 0),
        "cost_usd_estimate": summed(priced.estimate, DOLLARS),
    }
    parts = facts.drop(columns=_LAST), figures, facts[_LAST], pd.DataFrame(bounds)
    return pd.concat([part.reset_index(drop=True) for part in parts], axis=1)
