"""What `Scan.charts` gives."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, get_args

import pandas as pd

from .._analysis.rates import Prices
from .._errors import OptionError
from .._view.options import zone_named
from .shareable import masked_groups
from .visits import Visits

if TYPE_CHECKING:
    from altair import LayerChart

By = Literal["cwd", "project", "repo", "git_branch", "model", "format"]


class ScanCharts:
    """Altair charts of all sessions. Pass a row of a chart's `data` to `Scan.view` for the evidence."""

    def __init__(self, spent: Callable[[Prices | None], pd.DataFrame], visits: Visits) -> None:
        self._spent, self._visits = spent, visits

    def cost(self, *, by: By | None = "cwd", tz: str = "UTC", prices: Prices | None = None) -> "LayerChart":
        """Cost over time on the clock of `tz`, with the five largest groups of `by` named."""
        if by is not None and by not in get_args(By):
            raise OptionError(
                f"by must be None or one of {', '.join(map(repr, get_args(By)))}, not {by!r:.80}."
            )
        zone = zone_named(tz) or "UTC"
        from .cost_chart import cost_chart

        by = "cwd" if by == "project" else by
        return cost_chart(masked_groups(self._visits, self._spent(prices), [by]), by, zone)

    def __repr__(self) -> str:
        return "<trajledger charts: cost()>"
