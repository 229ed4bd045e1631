"""The answers about one whole session, each worked out on first use."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from .._model import columns
from .._model.collector import collector_paused
from .._model.entities import Request
from .._model.late import pd
from .._store.frames import frame_of
from .._store.tables import Tables
from .cache import Cache, Miss
from .causes import ResultCosts, miss_cost, refills
from .context import Context, context_of
from .context_items import SOURCES
from .context_parts import ContextParts
from .context_sizes import Sizes
from .costs import costs_frame, named_columns
from .findings.advice import advice_on
from .findings.evidence import Evidence
from .findings.finding import Finding
from .findings.ranking import findings_of
from .findings.titles import title_of
from .pricing import Priced, bills_of, priced
from .rates import Prices
from .run_sums import Spending, rests_of, spending_of
from .time_split import time_split


def analysis_of(tables: Tables, prices: Prices | None = None) -> Analysis:
    if prices is not None:
        return Analysis(tables, prices)
    kept: Analysis = tables.derived.setdefault("analysis", Analysis(tables))
    return kept


class Analysis:
    def __init__(self, tables: Tables, prices: Prices | None = None, *, is_fresh: bool = False) -> None:
        """The files of a session that `is_fresh` have only just been read, and need no check."""
        self.tables, self._prices, self._is_fresh = tables, prices, is_fresh

    @cached_property
    def priced(self) -> Priced:
        return priced(bills_of(self.tables.request_rows), self._prices)

    @cached_property
    def rests(self) -> list[Request]:
        reported, rows = self.tables.snapshot.reported, self.tables.request_rows
        if reported is None:
            return []
        listed = self.priced if self._prices is None else priced(bills_of(rows))
        return rests_of(reported, rows, float(np.nansum(listed.cost)))

    @cached_property
    def spending(self) -> Spending:
        return spending_of(self.tables.requests, self.priced, self.rests, self._prices)

    @property
    def unpriced_models(self) -> tuple[str, ...]:
        return (self.spending if self.rests else self.priced).unpriced_models

    @cached_property
    def findings(self) -> list[Finding]:
        self._require_intact()
        with collector_paused():
            evidence = Evidence(self._context, self.priced, lambda: self._results)
            return findings_of(evidence, self._misses)

    @cached_property
    def turns_frame(self) -> pd.DataFrame:
        return self.tables.turns(self.priced.cost, self.priced.estimate, self.priced.lowers_sums)

    @cached_property
    def parts(self) -> ContextParts:
        self._require_intact()
        return ContextParts(self._sizes)

    @cached_property
    def missed_rows(self) -> frozenset[int]:
        """Of the requests that missed the cache."""
        return frozenset(miss.call.row for miss in self._misses)

    def context_frame(self) -> pd.DataFrame:
        tokens = {f"{source}_tokens": self.parts.tokens[:, at] for at, source in enumerate(SOURCES)}
        named = self.tables.requests[[name for name in columns.CONTEXT if name not in tokens]]
        return named.join(frame_of({name: columns.CONTEXT[name] for name in tokens}, (), **tokens))

    @cached_property
    def costs(self) -> pd.DataFrame:
        if self.rests:
            return self.spending.costs
        return costs_frame(named_columns(self.tables.request_rows), self.priced)

    def findings_frame(self) -> pd.DataFrame:
        return findings_frame(self.findings)

    def time_split_frame(self) -> pd.DataFrame:
        self._require_intact()
        return time_split(self.tables.record_rows, self.tables.request_rows, self.tables.snapshot)

    def tool_costs_frame(self) -> pd.DataFrame:
        self._require_intact()
        costs, records = self._results, [result.record for result in self._context.results]
        rereads, first_read, reread = np.array(list(map(costs.of, range(len(records))))).reshape(-1, 3).T
        frame = frame_of(
            columns.TOOL_COSTS,
            records,
            tokens=costs.tokens,
            rereads=rereads,
            first_read_usd=first_read,
            reread_usd=reread,
            cost_usd=first_read + reread,
        )
        place = {call.key: at for at, call in enumerate(self.tables.call_rows)}
        return frame.iloc[np.argsort([place[record.key] for record in records])].reset_index(drop=True)

    def cache_misses_frame(self) -> pd.DataFrame:
        self._require_intact()
        misses = self._misses
        return frame_of(
            columns.CACHE_MISSES,
            [miss.call.request for miss in misses],
            lost_tokens=[miss.lost_tokens for miss in misses],
            cost_usd=[miss_cost(miss, self.priced) for miss in misses],
            reason=[miss.reason for miss in misses],
            idle_ms=[miss.idle_ms for miss in misses],
            previous=[miss.previous.request.key for miss in misses],
        )

    def compaction_costs_frame(self) -> pd.DataFrame:
        self._require_intact()
        found = refills(self._context, self._misses, self.priced)
        rows = [
            self._context.row_of.get(each.cut.request or "") if each.cut.kind == "compaction" else None
            for each in found
        ]
        own, estimate = (
            pd.Series([np.nan if row is None else costs[row] for row in rows], dtype=np.float64)
            for costs in (self.priced.cost, self.priced.estimate)
        )
        refill = pd.Series([each.cost for each in found], dtype=np.float64)
        return frame_of(
            columns.COMPACTION_COSTS,
            [each.cut for each in found],
            tokens_before=[each.tokens_before for each in found],
            tokens_after=[each.call and each.call.prompt for each in found],
            refill_tokens=[each.tokens for each in found],
            request_usd=own.to_numpy(),
            refill_usd=refill.to_numpy(),
            cost_usd=own.add(refill, fill_value=0).to_numpy(),
            cost_is_lower_bound=[row is not None and self.priced.is_lower_bound[row] for row in rows],
            cost_usd_estimate=estimate.add(refill, fill_value=0).to_numpy(),
            next_request=[each.call and each.call.request.key for each in found],
        ).sort_values("start", kind="stable", ignore_index=True)

    @cached_property
    def _context(self) -> Context:
        return context_of(self.tables.snapshot, self.tables.request_rows)

    @cached_property
    def _sizes(self) -> Sizes:
        return Sizes(self._context)

    def _require_intact(self) -> None:
        for agent in () if self._is_fresh else self.tables.snapshot.agents:
            agent.require_intact()

    @cached_property
    def _misses(self) -> list[Miss]:
        return sorted(Cache(self._context).misses(), key=lambda miss: miss.call.row)

    @cached_property
    def _results(self) -> ResultCosts:
        return ResultCosts(self._sizes, lambda: self.parts, self._misses, self.priced)


def findings_frame(found: list[Finding]) -> pd.DataFrame:
    return frame_of(
        columns.FINDINGS,
        found,
        title=list(map(title_of, found)),
        advice=[advice_on(each.kind, each.reason) for each in found],
        keys=[list(each.keys) for each in found],
    )
