"""What the detectors look at."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ..._model.entities import CALL_KINDS, Record, Request
from ..._model.json_text import parse_json
from ..._model.payload import Payload
from ..._model.text import preview
from ..._readers.values import fields
from ..._readers.work.commands import command_in, file_shown, stem_of, without_setup
from ..._store.files import relative
from ..._store.snapshot import Snapshot
from ..arguments import arguments_of, fingerprint, meaning_of, telling_argument
from ..causes import ResultCosts
from ..context import Context
from ..pricing import Priced
from .finding import busy_ms


class Evidence:
    def __init__(
        self,
        snapshot: Snapshot,
        requests: Sequence[Request],
        priced: Priced,
        context: Context,
        results: Callable[[], ResultCosts],
    ) -> None:
        self.snapshot, self.requests, self.priced, self._results = snapshot, requests, priced, results
        self.context = context
        self.row_of = {request.key: row for row, request in enumerate(requests)}

    @cached_property
    def results(self) -> ResultCosts:
        """Dear to work out, and a session in which nothing is found never needs them."""
        return self._results()

    @cached_property
    def calls_by_agent(self) -> list[list[Record]]:
        return [
            [record for record in agent.records() if record.kind in CALL_KINDS and not record.inherited]
            for agent in self.snapshot.agents
        ]

    @cached_property
    def working_ms(self) -> float:
        calls = (call for calls in self.calls_by_agent for call in calls if call.action != "ask")
        return busy_ms([*self.requests, *calls]) or 1

    def payload(self, entity: Record | Request) -> Payload:
        return self.snapshot.by_id[entity.agent].source.payload(entity)

    def fingerprint(self, call: Record) -> int | None:
        return fingerprint(self.snapshot.by_id[call.agent], call)

    def arguments(self, call: Record) -> dict[str, Any]:
        return fields(parse_json(arguments_of(self.snapshot.by_id[call.agent], call) or ""))

    def result(self, call: Record) -> str:
        return self.payload(call).result or ""

    def named(self, calls: Sequence[Record], **instead: Any) -> dict[str, Any]:
        """After the first."""
        call = calls[0]
        arguments = None if call.target else arguments_of(self.snapshot.by_id[call.agent], call)
        subject = subject_of(call, arguments, self.snapshot.cwd_of(call.agent))
        return {
            "count": len(calls),
            "name": call.name,
            "subject": preview(subject),
            "topic": topic_of(call),
        } | instead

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
        return {
            "time_ms": busy_ms([*calls, *requests]),
            "cost_usd": cost,
            "cost_is_lower_bound": cost is not None and self.is_lower_bound(requests),
            "weight": weight,
        }

    def is_lower_bound(self, requests: Sequence[Request]) -> bool:
        """Of their cost."""
        return any(self.priced.is_lower_bound[self.row_of[request.key]] for request in requests)

    @cached_property
    def _own_costs(self) -> list[float]:
        """Each request's cost, without the new tokens of its prompt, which are charged to their results."""
        parts = self.priced.parts
        carried = np.where(parts[:, 1] > 0, parts[:, 1] + parts[:, 3:].sum(axis=1), self.priced.cost)
        costs: list[float] = carried.tolist()
        return costs

    @cached_property
    def _calls_made(self) -> Counter[str | None]:
        return Counter(c.request for calls in self.calls_by_agent for c in calls if c.kind != "subtool")

    @cached_property
    def _result_of(self) -> dict[str, int]:
        return {result.record.key: at for at, result in enumerate(self.context.results)}


def command_of(call: Record) -> str:
    return command_in(call.target or "") if call.action == "shell" else ""


def is_wait(call: Record) -> bool:
    """For a job's output, by a tool or by a script."""
    return call.action == "wait" or "tools.write_stdin(" in (call.target or "")


def file_read(call: Record) -> str | None:
    """By a tool, or by a command such as `sed -n`."""
    return call.target if call.action == "read" else file_shown(command_of(call))


def topic_of(call: Record) -> str | None:
    return stem_of(command_of(call)) or call.name


def subject_of(call: Record, arguments: str | None, cwd: str | None) -> str:
    """`arguments` serve where it has no target."""
    if call.target and call.action in ("read", "edit"):
        return relative(call.target, cwd)
    if call.target:
        return without_setup(command_of(call)) or call.target
    value = meaning_of(arguments)
    if told := telling_argument(value):
        return told
    return "" if value in ({}, None) else call.preview
