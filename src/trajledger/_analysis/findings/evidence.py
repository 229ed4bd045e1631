"""What the detectors look at."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ..._model.entities import CALL_KINDS, Record, Request
from ..._model.text import parse_json, preview
from ..._store.snapshot import Snapshot
from ..causes import ResultCosts
from ..context import Context
from ..pricing import Priced
from .finding import busy_ms

# A model words these anew each time, and they change nothing of what a call does.
_COMMENTARY = frozenset(("description", "explanation", "justification", "reason", "timeout", "timeout_ms"))


def without_commentary(arguments: str) -> Any:
    """Parsed. Commentary stays where that is all."""
    value = parse_json(arguments)
    if isinstance(value, dict):
        return {name: item for name, item in value.items() if name not in _COMMENTARY} or value
    return value


def telling_argument(arguments: Any) -> str | None:
    """The argument that says most of a call, such as its command or its path."""
    for item in arguments.values() if isinstance(arguments, dict) else [arguments]:
        if isinstance(item, list) and all(isinstance(word, str) for word in item):
            item = " ".join(item)
        if isinstance(item, str) and item.strip():
            return item
    return None


class Evidence:
    def __init__(
        self,
        snapshot: Snapshot,
        requests: Sequence[Request],
        priced: Priced,
        context: Context,
        results: ResultCosts,
    ) -> None:
        self.snapshot, self.requests, self.priced, self.results = snapshot, requests, priced, results
        self.context = context
        self.row_of = {request.key: row for row, request in enumerate(requests)}

    @cached_property
    def calls_by_agent(self) -> list[list[Record]]:
        return [
            [record for record in agent.records() if record.kind in CALL_KINDS and not record.inherited]
            for agent in self.snapshot.agents
        ]

    def arguments(self, call: Record) -> Any:
        text = call.preview
        if text.endswith("…") or " " in text:
            # A preview is cut, and folds white space.
            text = self.snapshot.by_id[call.agent].source.payload(call).arguments or ""
        return without_commentary(text)

    def subject(self, call: Record) -> str:
        value = self.arguments(call)
        if told := telling_argument(value):
            return preview(told)
        return "" if value in ({}, None) else call.preview

    def named(self, calls: Sequence[Record]) -> dict[str, Any]:
        return {"count": len(calls), "name": calls[0].name, "subject": self.subject(calls[0])}

    def requests_of(self, calls: Sequence[Record]) -> list[Request]:
        keys = dict.fromkeys(call.request for call in calls)
        return [self.requests[self.row_of[key]] for key in keys if key in self.row_of]

    def spent_on(self, calls: Sequence[Record]) -> dict[str, Any]:
        """The calls, their share of the requests that made them, and their results in later prompts."""
        requests, costs, weight = self.requests_of(calls), [], 0.0
        for call in calls:
            if (row := self.row_of.get(call.request or "")) is not None and call.kind != "subtool":
                share = 1 / self._calls_made[call.request]
                costs.append(share * self._own_costs[row])
                weight += share * (self.requests[row].usage.input_tokens or 0)
            if (at := self._result_of.get(call.key)) is not None:
                costs.append(self.results.first_read[at] + self.results.reread[at])
        known = [cost for cost in costs if not np.isnan(cost)]
        cost = sum(known) if any(known) else None
        return {"time_ms": busy_ms([*calls, *requests]), "cost_usd": cost, "weight": weight}

    @cached_property
    def _own_costs(self) -> list[float]:
        """Each request's cost, without the new tokens of its prompt, which are charged to their results."""
        parts = self.priced.parts
        carried = np.where(parts[:, 1] > 0, parts[:, 1] + parts[:, 3], self.priced.cost)
        costs: list[float] = carried.tolist()
        return costs

    @cached_property
    def _calls_made(self) -> Counter[str | None]:
        return Counter(c.request for calls in self.calls_by_agent for c in calls if c.kind != "subtool")

    @cached_property
    def _result_of(self) -> dict[str, int]:
        return {result.record.key: at for at, result in enumerate(self.context.results)}
