"""What `Session.charts` gives."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, cast

import pandas as pd

from ..._errors import OptionError
from ..._store.snapshot import Snapshot
from ..._store.whole import Whole
from ..analysis import analysis_of
from ..rates import Prices

if TYPE_CHECKING:
    from altair import LayerChart


class Charts:
    """Altair charts of the whole session. Pass rows of a chart's `data` to `View.show` for the evidence."""

    def __init__(
        self,
        whole: Whole,
        mask_for: Callable[[Snapshot], Callable[[str], str]],
        mark: Callable[[pd.DataFrame], pd.DataFrame],
    ) -> None:
        """`mark` notes on a table which session it is of."""
        self._whole, self._mask_for, self._mark = whole, mask_for, mark

    def context(self, *, by: Literal["cache", "source"] = "cache") -> "LayerChart":
        """Each request's prompt, as cached and fresh or by source, with compactions and cache misses."""
        if by not in ("cache", "source"):
            raise OptionError(f"by must be 'cache' or 'source', not {by!r:.80}.")
        from .context import context_chart

        return self._own(context_chart(analysis_of(self._whole.tables()), self._mask(), by))

    def cost(self, *, prices: Prices | None = None) -> "LayerChart":
        """The cost of each request, by its parts. `prices` is as for `Session.costs`."""
        from .cost import cost_chart

        return self._own(cost_chart(analysis_of(self._whole.tables(), prices)))

    def latency(self) -> "LayerChart":
        """How long each request took, before and after its first token."""
        from .latency import latency_chart

        return self._own(latency_chart(self._whole.tables(), self._mask()))

    def tools(self) -> "LayerChart":
        """The time, the calls and the failures of each tool."""
        from .tools import tools_chart

        return self._own(tools_chart(self._whole.tables(), self._mask()))

    def timeline(self) -> "LayerChart":
        """When each agent was prompted, called the model and ran tools."""
        from .timeline import timeline_chart

        return self._own(timeline_chart(self._whole.tables(), self._mask()))

    def _own(self, chart: "LayerChart") -> "LayerChart":
        chart.data = self._mark(cast(pd.DataFrame, chart.data))
        return chart

    def _mask(self) -> Callable[[str], str]:
        """A notebook stores a chart with its data."""
        return self._mask_for(self._whole.snapshot())

    def __repr__(self) -> str:
        return "<trajledger charts: context(), cost(), latency(), tools(), timeline()>"
