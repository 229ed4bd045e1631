"""Finds the rows that several sessions hold, and keeps one of each."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd
from msgspec.structs import astuple, replace
from numpy.typing import NDArray

from .._model.block import Floats, Ints, Mask
from .._model.entities import TOKEN_FIELDS, Record, Request

Row = TypeVar("Row", Record, Request)

# The fields that say where a row is. The others say what happened.
_PLACE = ("key", "agent", "run", "turn", "request", "parent", "branch", "result")
_ODD_CONSTANT = np.int64(0x5851F42D4C957F2D)
# What merging and counting need of a call. `request` is a row among those of its session, or -1.
TRAITS = np.dtype(
    [
        ("request", "<i8"),
        *((name, "?") for name in ("is_done", "has_id", "has_result", "counts", "has_failed")),
    ]
)
Traits = NDArray[np.void]


class Copies(NamedTuple):
    # For every row, the row that stands for it.
    keeper: Ints
    # For each row that stays, in order: itself, and the copy that tells most.
    kept: Ints
    best: Ints

    def rows(self, rows: Sequence[Row]) -> list[Row]:
        pairs = zip(self.kept.tolist(), self.best.tolist(), strict=True)
        return [rows[kept] if kept == best else _moved(rows[best], rows[kept]) for kept, best in pairs]


def request_copies(requests: Sequence[Request], marks: Ints) -> Copies:
    """The rows of the earliest session come first."""
    usages = np.array([astuple(each.usage) for each in requests], np.float64).reshape(-1, len(TOKEN_FIELDS))
    prompt, read, written, output, _ = np.nan_to_num(usages, nan=-1).T
    is_open = _mask(each.output_is_lower_bound or each.status == "unfinished" for each in requests)
    return _copies(marks, is_open | (prompt <= 0), [output, prompt, ~is_open, read + written])


def traits_of(calls: Sequence[Record], requests: Sequence[Request]) -> Traits:
    row_of: dict[str | None, int] = {each.key: row for row, each in enumerate(requests)}
    traits = [
        (
            row_of.get(call.request, -1),
            call.status != "unfinished",
            call.call_id is not None,
            call.result_chars is not None,
            call.kind != "subtool",
            call.status == "error",
        )
        for call in calls
    ]
    return np.array(traits, TRAITS)


def call_copies(traits: Traits, marks: Ints, first_request: Ints, requests: Copies) -> Copies:
    """`first_request` has, for each call, the row of its session's first request."""
    has_request, request, is_done = (
        traits["request"] >= 0,
        traits["request"] + first_request,
        traits["is_done"],
    )
    marks = marks.copy()
    marks[has_request, :2] += (requests.keeper[request[has_request]] * _ODD_CONSTANT)[:, None]
    return _copies(marks, ~has_request | ~(is_done | traits["has_id"]), [is_done, traits["has_result"]])


def _copies(marks: Ints, is_partial: Mask, merits: list[Floats | Mask]) -> Copies:
    rows = np.arange(len(marks))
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
    ranked = np.lexsort([*(-merit.astype(np.float64) for merit in reversed(merits)), keeper])
    kept, at = np.unique(keeper[ranked], return_index=True)
    return Copies(keeper, kept, ranked[at])


def _moved(row: Row, place: Row) -> Row:
    return replace(row, **{name: getattr(place, name) for name in _PLACE if hasattr(place, name)})


def _least(groups: Ints, values: Ints) -> Ints:
    least = np.full(len(groups), np.iinfo(np.int64).max)
    np.minimum.at(least, groups, values)
    return least


def _mask(values: Iterable[bool]) -> Mask:
    return np.fromiter(values, np.bool_)
