"""The ledger's rows, and windows of them."""

from typing import Literal

from msgspec import Struct

from ..._model.call_summary import CallSummary
from ..._model.entities import (
    Kind,
    PreviewOf,
    Purpose,
    Status,
)

FoldLevel = Literal["turn", "calls", "inherited"]


class Point(Struct):
    key: str
    number: int
    purpose: Purpose
    status: Status
    attempts: int


class Fold(Struct):
    level: FoldLevel
    key: str
    folded: bool


class Folded(Struct):
    fold: Fold
    records: int
    steps: int
    tool_calls: int
    failures: int


class Side(Struct):
    """One way on from a point where branches part."""

    # "live", which has no number, or a branch's id.
    branch: str
    number: int | None
    # The record that bears its mark.
    key: str


class Fork(Struct):
    """The mark on the first record of each side."""

    own: Side
    # Among the sides in event order, from 1. Its neighbours wrap around.
    place: int
    count: int
    previous: Side
    next: Side
    # This side ends where the others begin, so the mark is on its last record.
    ends: bool


class Row(Struct):
    key: str
    kind: Kind
    agent: str
    run: str | None
    # The row only names the run that begins below it.
    is_run_heading: bool
    turn: int | None
    # The row is the first of a turn, or of a stretch between turns.
    opens_section: bool
    name: str | None
    preview: str
    # What `preview` shows, where it is not the record's own text.
    preview_of: PreviewOf | None
    result: str | None
    # Of a call.
    summary: CallSummary | None
    # Text around a search hit that the previews do not hold.
    hit: str | None
    status: Status
    attempts: int
    truncated: bool
    images: int
    depth: int
    inherited: bool
    # The number of its branch, unless that is the live one.
    branch: int | None
    fork: Fork | None
    timed: bool
    points: list[Point]
    # Points that there is no room for.
    more_points: int
    folds: list[Fold]
    # Set on a row that stands for folded records.
    folded: Folded | None


class Window(Struct):
    revision: int
    total: int
    start: int
    rows: list[Row]
    # Requests after the last row.
    trailing: list[Point]
    # How far the viewport's anchor row has moved.
    shift: int


class Viewport(Struct):
    """The rows that the browser wants, in its own numbering, tied to a row that it knows."""

    start: int
    count: int
    anchor: str | None
    anchor_index: int
