"""The columns that a report filters and folds by. js/src/report/format.ts explains them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from msgspec.structs import asdict, astuple

from ..._analysis.context_items import SOURCES
from ..._model.entities import CALL_KINDS, Record, Request, elapsed
from ..._store.snapshot import AgentLog
from ..._view.branches import branch_info
from ..._view.context import KnownPrompts
from ..._view.protocol.totals import RequestCost
from ..._view.protocol.touches import Touch
from ..excerpt import Excerpt, Item
from .conversation import ReportVoices
from .touches import redacted_touches

_Places = dict[str | None, int]


class ReportIndex:
    def __init__(self, excerpt: Excerpt) -> None:
        self._excerpt = excerpt
        self._records: list[tuple[Record, int]] = []
        self._requests: list[tuple[Request, int]] = []
        self._numbers: list[int] = []
        self._costs: list[RequestCost] = []
        self._anchors: list[int] = []
        self._places: dict[str, int] = {}
        self._branches: dict[str, AgentLog] = {}
        self._voices = ReportVoices()
        self._touches: list[Touch] = []

    @cached_property
    def _prompts(self) -> KnownPrompts:
        return KnownPrompts(self._excerpt.analysis.of(self._excerpt.snapshot))

    def largest(self, request: str) -> list[dict[str, Any]]:
        """Packed `ContextItem`s, without those that are left out."""
        return [
            {"link": {"@": item.record.key}, "source": SOURCES[item.source], "tokens": tokens}
            for item, tokens in self._prompts.largest(request)
            if item.record.key in self._excerpt.keys
        ]

    def add(self, item: Item, chunk: int) -> None:
        """In the order of `Excerpt.entities`, so a request's anchor is the next record."""
        found = item.found
        if found.agent.tree.limbs:
            self._places[item.entity.key] = found.agent.tree.place(found.block_number, item.entity)
        if item.entity.branch in found.agent.tree.limbs:
            self._branches[item.entity.branch] = found.agent
        if isinstance(item.entity, Record):
            self._records.append((item.entity, chunk))
            self._voices.add(found)
            self._touches += redacted_touches(self._excerpt, item)
            return
        self._requests.append((item.entity, chunk))
        self._anchors.append(len(self._records))
        index = found.block.request_index[item.entity.key]
        self._costs.append(self._excerpt.analysis.costs.of_request(found.block, index))
        self._numbers.append(self._excerpt.snapshot.request_number(found.agent, found.block_number, index))

    def columns(self) -> dict[str, Any]:
        layout, costs = self._excerpt.layout, self._excerpt.analysis.costs
        records, requests = [r for r, _ in self._records], [r for r, _ in self._requests]
        # Of a record among the records, and of a request among the requests.
        place: _Places = {r.key: i for i, r in enumerate(records)}
        place |= {r.key: i for i, r in enumerate(requests)}
        run_sums = {"totals": layout.totals, "cost": costs.total(layout)} if layout.has_run_sums else None
        return {
            "reported": None if layout.filters.narrows else costs.higher_totals(layout.snapshot),
            "run_sums": run_sums,
            "touches": self._touches,
            "branches": self._limbs({r.key: r.preview for r in records if r.key == r.branch}),
            "records": self._common_columns(self._records) | self._record_columns(records, place),
            "requests": self._common_columns(self._requests) | self._request_columns(requests, place),
        }

    def _common_columns(self, added: Sequence[tuple[Record | Request, int]]) -> dict[str, Any]:
        rows, agents = [r for r, _ in added], {agent: i for i, agent in enumerate(self._excerpt.agents)}
        return {
            **self._lineage(rows),
            **_attributes(rows, "key", "run", "turn", "start", "end"),
            "agent": [agents[r.agent] for r in rows],
            "estimated": [i for i, r in enumerate(rows) if r.timing == "estimated"],
            "chunk": [chunk for _, chunk in added],
        }

    def _record_columns(self, records: list[Record], place: _Places) -> dict[str, Any]:
        replies = {r.request: i for i, r in enumerate(records) if r.kind == "assistant" and r.request}
        return {
            **_attributes(records, "kind", "name", "action"),
            **self._voices.columns,
            "status": [r.shown_status for r in records],
            "ttft": [elapsed(r.start, r.first_token) for r in records],
            "request": [place.get(r.request, -1) for r in records],
            "reply": [replies.get(r.request or "", -1) if r.kind in CALL_KINDS else -1 for r in records],
            "inherited": [i for i, r in enumerate(records) if r.inherited],
            "took": {i: r.took_ms for i, r in enumerate(records) if r.took_ms is not None},
            "merged": [place[self._excerpt.layout.kept_record(rank).key] for rank in range(len(records))],
        }

    def _request_columns(self, requests: list[Request], place: _Places) -> dict[str, Any]:
        return {
            **_attributes(requests, "purpose", "model", "status", "attempts"),
            **_attributes(self._costs, "usd", "usd_estimate", "gap"),
            "uncounted": [r.uncounted_output if r.output_is_lower_bound else None for r in requests],
            "number": self._numbers,
            "usage": [astuple(r.usage) for r in requests],
            "sources": self._prompts.sources([r.key for r in requests]),
            "anchor": self._anchors,
            "result": [place.get(r.result, -1) for r in requests],
        }

    def _lineage(self, rows: list[Record | Request]) -> dict[str, list[int]]:
        rows = rows if self._branches else []
        numbers: dict[str | None, int] = {branch: i for i, branch in enumerate(self._branches)}
        return {
            "branch": [numbers.get(r.branch, -1) for r in rows],
            "place": [self._places.get(r.key, 0) for r in rows],
        }

    def _limbs(self, previews: dict[str, str]) -> list[dict[str, Any]]:
        numbers: dict[str | None, int] = {branch: i for i, branch in enumerate(self._branches)}
        limbs = []
        for branch, agent in self._branches.items():
            limb = agent.tree.limbs[branch]
            # It hangs on the nearest branch that the report holds.
            if limb.parent is not None and limb.parent not in numbers:
                above = (pair for pair in agent.tree.path(branch).items() if pair[0] != branch)
                parent, stem = next(((b, at) for b, at in above if b is None or b in numbers), (None, -1))
                limb = limb._replace(parent=parent, stem=stem)
            info = asdict(branch_info(agent, branch, previews.get(branch, "")))
            limbs.append(info | {"parent": numbers.get(limb.parent, -1), "stem": limb.stem})
        return limbs


def _attributes(rows: list[Any], *names: str) -> dict[str, list[Any]]:
    return {name: [getattr(row, name) for row in rows] for name in names}
