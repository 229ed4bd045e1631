"""The lines of the list. Only those of a window are ever built."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..._model.block import Ints, Mask
from ..._model.text import preview
from .protocol import CauseLine, Controls, FindingLine, GroupLine, HitLine, SessionLine
from .search import Found
from .sums import Row, cost_of, plain, subtotals, sums_of

Line = SessionLine | GroupLine | HitLine | CauseLine | FindingLine

_SUMMED = ("requests", "tool_calls", "tokens", "cost_usd", "findings", "score")
_HEAD = -1


class Lines:
    """Rows in order, under the heads of their groups if they have any, each with some lines of its own."""

    def __init__(self, rows: pd.DataFrame, heads: pd.DataFrame | None, children: Ints | None = None) -> None:
        """With heads, each row has its head's place as `rank`, and each head says whether it `is_open`."""
        self.rows, self._heads = rows, heads
        at, depth = np.arange(len(rows)), np.zeros(len(rows), np.int64)
        if heads is not None:
            at = at[heads["is_open"].to_numpy(np.bool_)[rows["rank"]]]
        counts = 1 + (depth if children is None else children)[at]
        at = np.repeat(at, counts)
        depth = np.arange(len(at)) - np.repeat(np.cumsum(counts) - counts, counts)
        if heads is not None:
            ranks = np.arange(len(heads))
            places = np.searchsorted(rows["rank"].to_numpy()[at], ranks)
            at, depth = np.insert(at, places, ranks), np.insert(depth, places, _HEAD)
        self._at, self._depth = at, depth

    def __len__(self) -> int:
        return len(self._at)

    def window(self, start: int, stop: int) -> list[Line]:
        at, depths = self._at[start:stop], self._depth[start:stop]
        rows = iter(plain(self.rows.iloc[at[depths != _HEAD]]))
        heads = iter(() if self._heads is None else plain(self._heads.iloc[at[depths == _HEAD]]))
        return [self._head(next(heads)) if each == _HEAD else self._line(next(rows), each) for each in depths]

    def _head(self, head: Row) -> Line:
        raise NotImplementedError

    def _line(self, row: Row, depth: int) -> Line:
        raise NotImplementedError


class SessionLines(Lines):
    def __init__(
        self, rows: pd.DataFrame, controls: Controls, toggled: Collection[str], found: Mapping[str, Found]
    ) -> None:
        self._found, heads = found, None
        rows = _sorted(rows, controls.sort, controls.descending)
        if controls.group_by:
            codes, groups = pd.factorize(rows["group"], use_na_sentinel=False)
            heads = subtotals(rows, codes).assign(group=groups)
            name, descending = _order_of_groups(controls)
            # A group shows its pass rate in place of its mean.
            is_by_rate = name == "score" and heads["judged"].any()
            heads = heads.assign(rate=heads["passed"] / heads["judged"])
            heads = _sorted(heads, "rate" if is_by_rate else name, descending)
            ids = pd.Series([f"{controls.group_by} {each}" for each in heads["group"]], heads.index, object)
            heads = heads.assign(id=ids, is_open=ids.isin(toggled) == controls.folded)
            rows = rows.assign(rank=np.argsort(heads.index)[codes]).sort_values("rank", kind="stable")
        shown = [len(found[name].first) for name in rows["session"].tolist()] if found else None
        super().__init__(rows, heads, None if shown is None else np.array(shown, np.int64))

    def _head(self, head: Row) -> GroupLine:
        facts = {name: head[name] for name in ("id", "is_open", "sessions")}
        return GroupLine(name=_name_of(head["group"]), sums=sums_of(head), **facts)

    def _line(self, row: Row, depth: int) -> SessionLine | HitLine:
        found = self._found.get(row["session"], Found(0, []))
        if depth:
            return HitLine(session=row["session"], **found.first[depth - 1])
        texts: dict[str, Any] = {
            name: row[name] and preview(row[name]) for name in ("title", "project", "cwd", "branch", "task")
        }
        facts = {name: row[name] for name in ("session", "start", "duration_ms", "is_part", "passing")}
        return SessionLine(sums=sums_of(row), hits=found.hits, **texts, **facts)


class CauseLines(Lines):
    def __init__(self, findings: pd.DataFrame, is_kept: Mask, toggled: Collection[str]) -> None:
        """`findings` is a scan's table of them, with each one's `session_title`."""
        rows = findings[is_kept]
        groups = rows.groupby("cause")
        heads = groups[["cost_usd", "time_ms", "saving_usd"]].sum(min_count=1).astype("float64")
        heads = heads.join(groups[["kind", "advice"]].first()).assign(
            sessions=groups["session"].nunique(), cost_is_lower_bound=groups["cost_is_lower_bound"].any()
        )
        heads = heads.sort_values(["cost_usd", "time_ms", "sessions"], ascending=False, kind="stable")
        rows = rows.assign(rank=heads.index.get_indexer(pd.Index(rows["cause"])))
        share = (heads["cost_usd"] / heads["cost_usd"].max()).fillna(0)
        heads = heads.assign(id=heads.index, is_open=heads.index.isin(toggled), share=share)
        super().__init__(rows.sort_values("rank", kind="stable"), heads)

    def _head(self, head: Row) -> CauseLine:
        names = ("id", "kind", "is_open", "sessions", "time_ms", "saving_usd", "share")
        return CauseLine(
            topic=preview(head["id"].partition(":")[2]) or None,
            advice=head["advice"],
            cost=cost_of(head),
            **{name: head[name] for name in names},
        )

    def _line(self, row: Row, depth: int) -> FindingLine:
        return FindingLine(
            key=row["keys"][0],
            session_title=row["session_title"] and preview(row["session_title"]),
            cost=cost_of(row),
            **{name: row[name] for name in ("session", "title", "time_ms", "saving_usd")},
        )


def _sorted(rows: pd.DataFrame, name: str, descending: bool) -> pd.DataFrame:
    """What is unknown comes last either way."""
    is_text = isinstance(rows[name].dtype, pd.StringDtype)
    key = (_by_number if name in ("task", "group") else lambda texts: texts.str.lower()) if is_text else None
    return rows.sort_values(name, ascending=not descending, kind="stable", key=key)


def _by_number(texts: "pd.Series[str]") -> "pd.Series[str]":
    """Task 9 comes before task 10."""
    return texts.str.lower().str.replace(r"\d+", lambda found: found[0].zfill(12), regex=True)


def _order_of_groups(controls: Controls) -> tuple[str, bool]:
    """By the sorted column where a group has a value in it. Otherwise the latest, best or costliest first."""
    if controls.sort == controls.group_by or (controls.sort, controls.group_by) == ("start", "day"):
        return "group", controls.descending
    if controls.sort in _SUMMED:
        return controls.sort, controls.descending
    return "group" if controls.group_by in ("day", "score") else "cost_usd", True


def _name_of(group: Any) -> str | None:
    if isinstance(group, pd.Timestamp):
        return f"{group:%Y-%m-%d}"
    return f"{group:g}" if isinstance(group, float) else group and preview(group)
