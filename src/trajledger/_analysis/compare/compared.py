"""All that is worked out of two whole sessions."""

from functools import cached_property

from ..analysis import Analysis
from ..bounds import Row, bounds_of
from .calls import Folders
from .runs import run_of
from .steps import steps_of
from .totals import totals_frame


class Compared:
    def __init__(self, a: Analysis, b: Analysis) -> None:
        self.sides = a, b
        self.snapshots = a.tables.snapshot, b.tables.snapshot
        self.totals = totals_frame(a, b)
        self.folders = Folders(snapshot.main.metadata.cwd for snapshot in self.snapshots)
        self.steps = steps_of(*(run_of(snapshot, self.folders) for snapshot in self.snapshots))

    @cached_property
    def bounds(self) -> list[Row]:
        return [bounds_of(side) for side in self.sides]

    def abandoned_calls(self, side: int) -> int:
        """They count in the totals, and are no steps."""
        return len(self.sides[side].tables.call_rows) - sum(step[side] is not None for step in self.steps)
