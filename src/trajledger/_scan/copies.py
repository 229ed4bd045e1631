"""Finds the rows that several sessions hold, and keeps one of each."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from msgspec.structs import replace

from .._model.block import Floats, Ints, Mask
from .._model.entities import TOKEN_FIELDS, Record, Request
from .._model.late import pd
from .traits import Traits

Row = TypeVar("Row", Record, Request)

# The fields that say where a row is. The others say what happened.
_PLACE = ("key", "agent", "run", "turn", "request", "parent", "branch", "result")
_ODD_CONSTANT = np.int64(0x5851F42D4C957F2D)


class Copies(NamedTuple):
    # For every row, the row that stands for it.
    keeper: Ints
    # For each row that stays, in order: itself, and the copy that tells most.
    kept: Ints
    best: Ints

    def rows(self, rows: Sequence[Row]) -> list[Row]:
        pairs = zip(self.kept.tolist(), self.best.tolist(), strict=True)
        return [rows[kept] if kept == best else _moved(rows[best], rows[kept]) for kept, best in pairs]


def request_copies(traits: Traits, marks: Ints) -> Copies:
    """The rows of the earliest session come first."""
    prompt, read, written, output = (np.nan_to_num(traits[name], nan=-1) for name in TOKEN_FIELDS[:4])
    is_open = traits["output_is_lower_bound"] | traits["is_unfinished"]
    links, is_told = _links(marks, is_open | (prompt <= 0)), traits["is_from_result"]
    if is_told.any():
        # It joins a request that its agent's own log has, with the same size of prompt.
        own = _first_with(traits["agent_mark"] + prompt.astype(np.int64) * _ODD_CONSTANT, is_told)
        links.append(np.where(is_told & ~is_told[own], own, np.arange(len(own))))
    return _copies(links, [~is_told, output, prompt, ~is_open, read + written], traits["is_of_bare_agent"])


def call_copies(traits: Traits, marks: Ints, first_request: Ints, requests: Copies) -> Copies:
    """`first_request` has, for each call, the row of its session's first request."""
    has_request, request, is_done = (
        traits["request"] >= 0,
        traits["request"] + first_request,
        traits["is_done"],
    )
    marks = marks.copy()
    marks[has_request, :2] += (requests.keeper[request[has_request]] * _ODD_CONSTANT)[:, None]
    links = _links(marks, ~has_request | ~(is_done | traits["has_id"]))
    return _copies(links, [is_done, traits["has_result"]])


def _links(marks: Ints, is_partial: Mask) -> list[Ints]:
    """In each, rows with one number are copies. Only a partial row goes by its loose mark."""
    first, second, loose = marks.T
    joined = np.where(is_partial, _first_with(loose, is_partial), np.arange(len(marks)))
    return [pd.factorize(first)[0], pd.factorize(second)[0], joined]


def _first_with(marks: Ints, is_partial: Mask) -> Ints:
    """For each row, the first with its mark that is not partial, or else the first of all."""
    groups, count = pd.factorize(marks)[0], len(marks)
    return _least(groups, np.arange(count) + is_partial * count)[groups] % max(1, count)


def _copies(links: list[Ints], merits: list[Floats | Mask], yields: Mask | None = None) -> Copies:
    """A row that yields stays only where all its copies do."""
    rows = np.arange(len(links[0]))
    keeper, before = rows, None
    while before is None or (keeper != before).any():
        before = keeper
        for link in links:
            keeper = _least(link, keeper)[link]
        keeper = keeper[keeper]
    if yields is not None and yields.any():
        keeper = _first_with(keeper, yields)
    kept, best = np.flatnonzero(keeper == rows), rows.copy()
    shared = np.flatnonzero(np.bincount(keeper)[keeper] > 1)
    ranks = [*(-merit[shared].astype(np.float64) for merit in reversed(merits)), keeper[shared]]
    ranked = shared[np.lexsort(ranks)]
    keepers, at = np.unique(keeper[ranked], return_index=True)
    best[keepers] = ranked[at]
    return Copies(keeper, kept, best[kept])


def _moved(row: Row, place: Row) -> Row:
    return replace(row, **{name: getattr(place, name) for name in _PLACE if hasattr(place, name)})


def _least(groups: Ints, values: Ints) -> Ints:
    least = np.full(len(groups), np.iinfo(np.int64).max)
    np.minimum.at(least, groups, values)
    return least
