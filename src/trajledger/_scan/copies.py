"""Finds the rows that several sessions hold, and keeps one of each."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from .._model.block import Floats, Ints, Mask

# The columns that say where a row is. The others say what happened.
_PLACE = ("key", "number", "agent", "run", "turn", "request", "parent", "branch")
_ODD_CONSTANT = np.int64(0x5851F42D4C957F2D)


class Copies(NamedTuple):
    # For every row, the row that stands for it.
    keeper: Ints
    # For each row that stays, in order: itself, and the copy that tells most.
    kept: Ints
    best: Ints

    def table(self, rows: pd.DataFrame) -> pd.DataFrame:
        table = rows.take(self.best).reset_index(drop=True)
        if (self.kept != self.best).any():
            table = table.assign(
                **{name: rows[name].array.take(self.kept) for name in _PLACE if name in rows}
            )
        return table


def request_copies(requests: pd.DataFrame, marks: Ints, order: Ints) -> Copies:
    """`order` has the rows of the earliest session first."""
    prompt, output = (_numbers(requests[name]) for name in ("input_tokens", "output_tokens"))
    is_open = (requests["output_is_lower_bound"] | (requests["status"] == "unfinished")).to_numpy(bool)
    cached = _numbers(requests["cache_read_tokens"]) + _numbers(requests["cache_write_tokens"])
    return _copies(marks, is_open | (prompt <= 0), order, [output, prompt, ~is_open, cached])


def call_copies(tools: pd.DataFrame, marks: Ints, request: Ints, requests: Copies, order: Ints) -> Copies:
    has_request = request >= 0
    marks = marks.copy()
    marks[has_request, :2] += (requests.keeper[request[has_request]] * _ODD_CONSTANT)[:, None]
    is_done = (tools["status"] != "unfinished").to_numpy(bool)
    is_partial = ~has_request | (~is_done & tools["call_id"].isna().to_numpy())
    return _copies(marks, is_partial, order, [is_done, tools["result_chars"].notna().to_numpy()])


def _copies(marks: Ints, is_partial: Mask, order: Ints, merits: list[Floats | Mask]) -> Copies:
    marks, is_partial = marks[order], is_partial[order]
    rows = np.arange(len(order))
    first, second, loose = (pd.factorize(column)[0] for column in marks.T)
    # A partial row joins the first finished one with its loose mark, or else the first of all.
    joined = _least(loose, rows + is_partial * len(rows))[loose] % max(1, len(rows))
    links = [first, second, np.where(is_partial, joined, rows)]
    keeper, before = rows, None
    while before is None or (keeper != before).any():
        before = keeper
        for link in links:
            keeper = _least(link, keeper)[link]
        keeper = keeper[keeper]
    ranked = np.lexsort([*(-merit[order].astype(np.float64) for merit in reversed(merits)), keeper])
    kept, at = np.unique(keeper[ranked], return_index=True)
    keepers = np.empty_like(order)
    keepers[order] = order[keeper]
    return Copies(keepers, order[kept], order[ranked[at]])


def _least(groups: Ints, values: Ints) -> Ints:
    least = np.full(len(groups), np.iinfo(np.int64).max)
    np.minimum.at(least, groups, values)
    return least


def _numbers(column: "pd.Series[float]") -> Floats:
    return np.asarray(column.fillna(-1), np.float64)
