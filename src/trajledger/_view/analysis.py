"""Costs and findings at one set of prices, for a view and its exports."""

from collections.abc import Callable

from .._analysis.analysis import Analysis, analysis_of
from .._analysis.findings.finding import Finding
from .._analysis.rates import Prices, checked_prices
from .._store.snapshot import Snapshot
from .._store.tables import Tables
from .costs import Costs


class ViewAnalysis:
    def __init__(
        self,
        prices: Prices | None = None,
        tables_of: Callable[[Snapshot], Tables] = Tables,
        listed_costs: Costs | None = None,
    ) -> None:
        """A session's views share `listed_costs`, so that an append is priced once however many are open."""
        checked_prices(prices)
        self._prices = {model: dict(rates) for model, rates in prices.items()} if prices else None
        self._tables_of = tables_of
        self._found: tuple[Snapshot, list[Finding]] | None = None
        self.costs = listed_costs if listed_costs and not self._prices else Costs(self._prices)

    def of(self, snapshot: Snapshot) -> Analysis:
        return analysis_of(self._tables_of(snapshot), self._prices)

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
