"""Costs and findings at one set of prices, for a view and its exports."""

from collections.abc import Callable

from .._analysis.analysis import analysis_of
from .._analysis.findings.finding import Finding
from .._analysis.rates import Prices, checked_prices
from .._store.snapshot import Snapshot
from .._store.tables import Tables
from .costs import Costs

# Views share it, so that an append is priced once however many of them are open.
_LISTED_COSTS = Costs()


class ViewAnalysis:
    def __init__(
        self, prices: Prices | None = None, tables_of: Callable[[Snapshot], Tables] = Tables
    ) -> None:
        checked_prices(prices)
        self._prices = {model: dict(rates) for model, rates in prices.items()} if prices else None
        self._tables_of = tables_of
        self._found: tuple[Snapshot, list[Finding]] | None = None
        self.costs = Costs(self._prices) if self._prices else _LISTED_COSTS

    def findings(self, snapshot: Snapshot) -> list[Finding]:
        """Of a whole snapshot, worst first."""
        found = self._found
        if found is None or found[0] is not snapshot:
            found = self._found = snapshot, analysis_of(self._tables_of(snapshot), self._prices).findings
        return found[1]

    def has_findings(self, snapshot: Snapshot) -> bool:
        """Whether they are worked out already, here or by `session.findings`."""
        if self._found and self._found[0] is snapshot:
            return True
        return snapshot.whole and "findings" in vars(analysis_of(self._tables_of(snapshot), self._prices))
