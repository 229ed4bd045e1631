"""A scan's sessions in the form that the browser filters, groups and draws."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, get_args

import numpy as np
import pandas as pd

from ..._model.block import Mask
from ..._model.text import preview
from ..._view.protocol.controls import Range
from ..over_time import OverTime, over_time, short_paths, stacks
from ..spending import repos_of
from .protocol import Bars, Column, Grouping, Part, Sums, Totals
from .sums import AMOUNTS, added, cost_of, plain, subtotals, sums_of

_EPOCH, _MILLISECOND = pd.Timestamp(0, tz="UTC"), pd.Timedelta(milliseconds=1)
_OF_REQUESTS = {
    "project": "cwd",
    "repo": "repo",
    "branch": "git_branch",
    "format": "format",
    "model": "model",
}


class Table:
    def __init__(self, sessions: pd.DataFrame, spent: pd.DataFrame) -> None:
        """`spent` has a row for each request. From here on a request's session is its place."""
        self.sessions, self.places = sessions, pd.Index(sessions["session"])
        self.titles = sessions["title"].set_axis(self.places)
        is_estimate = sessions["tokens_from"].eq("estimate").to_numpy(np.bool_)
        places = self.places.get_indexer(pd.Index(spent["session"]))
        self._spent = spent.assign(session=places, tokens_are_estimated=is_estimate[places])
        self._projects = short_paths(sessions["cwd"].unique())
        amounts = sessions[[*AMOUNTS, "duration_ms", "score"]].astype("float64")
        tokens = amounts["input_tokens"].add(amounts["output_tokens"], fill_value=0)
        # A session with no price at all makes a lower bound of any sum that it is in.
        is_bound = sessions["cost_is_lower_bound"] | (amounts["cost_usd"].isna() & tokens.notna())
        self.rows = sessions[
            ["session", "title", "cwd", "format", "task", "requests", "tool_calls", "findings"]
        ].assign(
            **amounts,
            start=_milliseconds(sessions["start"]),
            project=sessions["cwd"].map(self._projects).astype("string"),
            repo=repos_of(sessions),
            branch=sessions["git_branch"],
            tokens=tokens,
            tokens_are_estimated=is_estimate,
            output_is_lower_bound=sessions["output_is_lower_bound"].astype(bool),
            cost_is_lower_bound=is_bound.astype(bool),
            is_part=False,
            passed=sessions["passed"].fillna(False).astype(int),
            judged=sessions["passed"].notna().astype(int),
            passing=sessions["passing_session"],
        )
        known = {"title", "findings", *self.rows.columns[self.rows.notna().any()]}
        # The counts tell a run's size where no tokens do.
        known -= {"requests", "tool_calls"} if "tokens" in known else set()
        self.columns = [name for name in get_args(Column) if name in known]
        known |= {"day"} if "start" in known else set()
        known |= {"model"} if spent["model"].notna().any() else set()
        known -= {"format"} if sessions["format"].nunique() < 2 else set()
        self.groupings = [name for name in get_args(Grouping) if name in known]
        self.has_pairs, self.task_share = "passing" in known, self.rows["task"].notna().mean()
        self.grouped: Callable[[Grouping, str], pd.DataFrame] = cache(self._grouped)
        self._over_time = cache(self._named_over_time)

    def within(self, span: Range | None) -> Mask:
        """The sessions that started, or made a request, in that time."""
        if span is None:
            return np.ones(len(self.rows), np.bool_)
        kept = self.rows["start"].between(*span).to_numpy(copy=True)
        kept[self._spent["session"][self._times.between(*span)]] = True
        return kept

    def totals(self, kept: Mask) -> Totals:
        if (rows := self.rows[kept]).empty:
            return Totals(0, 0, Sums(None, None, None, None, 0, 0, 0, None, 0, 0, False))
        unpriced = int(self.sessions.loc[kept, "requests_without_cost"].sum())
        return Totals(len(rows), unpriced, sums_of(*plain(subtotals(rows, np.zeros(len(rows))))))

    def passing(self, session: str) -> str | None:
        return next(iter(self.rows["passing"][self.places == session].dropna()), None)

    def bars(self, kept: Mask, grouping: Grouping | None, zone: str) -> Bars | None:
        by = _OF_REQUESTS.get(grouping or "", "cwd" if len(self._projects) > 1 else "model")
        if (found := self._over_time(by, zone)) is None:
            return None
        edges = found.edges.tz_localize(zone, np.ones(len(found.edges), np.bool_), "shift_forward")
        if not kept.all():
            found = _narrowed(found, kept)
        parts = plain(stacks(found.cells))
        return Bars(
            found.unit,
            _milliseconds(edges).tolist(),
            _milliseconds(found.edges.tz_localize("UTC")).tolist(),
            [preview(self._projects[name] if by == "cwd" else name) for name in found.names],
            [
                Part(each["bar"], each["series"], each["low"], cost)
                for each in parts
                if (cost := cost_of(each))
            ],
        )

    def _named_over_time(self, by: str, zone: str) -> OverTime | None:
        """Each cell is of one group and has its `name`, also among the rest."""
        pairs = self._spent.groupby(["session", by], dropna=False, sort=False)
        if (found := over_time(self._spent.assign(session=pairs.ngroup()), by, zone)) is None:
            return None
        owners = pairs.head(1).iloc[found.cells["session"].to_numpy()]
        return found._replace(
            cells=found.cells.assign(session=owners["session"].array, name=owners[by].array)
        )

    def _grouped(self, grouping: Grouping, zone: str) -> pd.DataFrame:
        """The rows with their `group`. Each request counts on its own day, branch and model."""
        rows, spent = self.rows, self._spent
        if grouping in ("project", "repo", "format", "task", "score"):
            return rows.assign(group=rows[grouping])
        if grouping == "day":
            own, names = _days(self.sessions["start"], zone), _days(spent["time"], zone)
        else:
            names = spent[_OF_REQUESTS[grouping]]
            own = rows["branch"] if grouping == "branch" else pd.Series(pd.NA, rows.index, names.dtype)
        # A request that used nothing would only add an empty row.
        used = spent.assign(group=names)[
            spent[["input_tokens", "output_tokens", "cost_usd"]].gt(0).any(axis=1)
        ]
        parts = added(used, ["session", "group"]).reset_index("group")
        is_part = parts.index.duplicated(keep=False)
        split, whole = parts[is_part], parts["group"][~is_part]
        named = pd.concat([names.groupby(spent["session"]).first(), whole])
        named = named[~named.index.duplicated(keep="last")].reindex(rows.index)
        # What was spent at no known time is on no day, as in `cost_by`.
        named = named.fillna(own.drop(whole.index))
        return pd.concat(
            [
                rows.assign(group=named).drop(split.index),
                rows.loc[split.index].assign(
                    is_part=True, **{str(n): each.array for n, each in split.items()}
                ),
            ]
        )

    @cached_property
    def _times(self) -> "pd.Series[float]":
        times: pd.Series[float] = _milliseconds(self._spent["time"])
        return times


def _narrowed(found: OverTime, kept: Mask) -> OverTime:
    """It names the largest groups of those sessions. One that had a colour keeps it."""
    cells = found.cells[kept[found.cells["session"]]]
    sums = cells.groupby("name")["cost_usd"].sum()
    largest = sums[sums > 0].nlargest(len(found.names)).index
    new = (name for name in largest if name not in found.names)
    names = [name if name in largest else next(new, name) for name in found.names]
    series = cells["name"].map({name: at for at, name in enumerate(names)}).fillna(len(names))
    return found._replace(names=names, cells=cells.assign(series=series.astype(int)))


def _milliseconds(times: Any) -> Any:
    return (times - _EPOCH) / _MILLISECOND


def _days(times: "pd.Series[Any]", zone: str) -> "pd.Series[Any]":
    days: pd.Series[Any] = times.dt.tz_convert(zone).dt.tz_localize(None).dt.floor("D")
    return days
