"""What the detectors look at."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from math import isnan
from typing import Any, NamedTuple

from ..._model.entities import CALL_KINDS, Record, Request
from ..._model.json_text import parse_json
from ..._model.text import preview
from ..._readers.values import fields
from ..._readers.work.commands import command_in, file_shown, stem_of, without_setup
from ..._store.files import relative
from ..._store.snapshot import AgentLog
from ..arguments import arguments_of, fingerprint, meaning_of, telling_argument
from ..causes import ResultCosts
from ..context import Context
from ..pricing import Priced
from .finding import busy_ms

_CALL_KINDS = frozenset(CALL_KINDS)

# With its place among its agent's calls.
Placed = tuple[int, Record]


class Work(NamedTuple):
    """One agent's own calls, and those that people are shown as ok and as errors."""

    agent: AgentLog
    calls: list[Record]
    done: list[Placed]
    failed: list[Placed]


def _work_of(agent: AgentLog) -> Work:
    calls = [record for record in agent.records() if record.kind in _CALL_KINDS and not record.inherited]
    done, failed = [], []
    for each in enumerate(calls):
        if (call := each[1]).status == "ok" and not call.exit_code:
            done.append(each)
        elif call.shown_status == "error":
            failed.append(each)
    return Work(agent, calls, done, failed)


class Evidence:
    def __init__(self, context: Context, priced: Priced, results: Callable[[], ResultCosts]) -> None:
        """`results` are dear to work out, and a session in which nothing is found never needs them."""
        self.context, self.priced, self.results, self.payload = context, priced, results, context.payload
        self.snapshot, self.requests, self.row_of = context.snapshot, context.requests, context.row_of
        self.work = list(map(_work_of, self.snapshot.agents))
        self.calls = [call for work in self.work for call in work.calls]
        self._fingerprints: dict[str, int | None] = {}

    @cached_property
    def working_ms(self) -> float:
        return busy_ms([*self.requests, *[call for call in self.calls if call.action != "ask"]]) or 1

    def fingerprint(self, call: Record) -> int | None:
        if call.key not in self._fingerprints:
            self._fingerprints[call.key] = fingerprint(self.snapshot.by_id[call.agent], call)
        return self._fingerprints[call.key]

    def options(self, call: Record) -> dict[str, Any]:
        """Its arguments, whose texts may have their white space folded."""
        is_whole = call.preview.endswith("}")
        text = call.preview if is_whole else arguments_of(self.snapshot.by_id[call.agent], call)
        return fields(parse_json(text or ""))

    def result(self, call: Record) -> str:
        quickly = getattr(self.snapshot.by_id[call.agent].source, "result", None)
        return (quickly(call) if quickly else self.payload(call).result) or ""

    def named(self, calls: Sequence[Record], **instead: Any) -> dict[str, Any]:
        """After the first."""
        call = calls[0]
        arguments = None if call.target else arguments_of(self.snapshot.by_id[call.agent], call)
        subject = preview(subject_of(call, arguments, self.snapshot.cwd_of(call.agent)))
        return {"count": len(calls), "name": call.name, "subject": subject, "topic": topic_of(call)} | instead

    def requests_of(self, calls: Sequence[Record]) -> list[Request]:
        keys = dict.fromkeys(call.request for call in calls)
        return [self.requests[self.row_of[key]] for key in keys if key in self.row_of]

    def spent_on(self, calls: Sequence[Record]) -> dict[str, Any]:
        """The calls, their share of the requests that made them, and their results in later prompts."""
        requests, costs, weight = self.requests_of(calls), [], 0.0
        for call in calls:
            if (row := self.row_of.get(call.request or "")) is not None and call.kind != "subtool":
                share = 1 / self._calls_made[call.request]
                costs.append(share * self._own_cost(row))
                weight += share * (self.requests[row].usage.input_tokens or 0)
            if (at := self._result_of.get(call.key)) is not None:
                costs.append(sum(self.results().of(at)[1:]))
        known = [cost for cost in costs if not isnan(cost)]
        cost, rows = sum(known) if any(known) else None, (self.row_of[each.key] for each in requests)
        return {
            "time_ms": busy_ms([*calls, *requests]),
            "cost_usd": cost,
            "cost_is_lower_bound": cost is not None and any(self.priced.is_lower_bound[row] for row in rows),
            "weight": weight,
        }

    def _own_cost(self, row: int) -> float:
        """A request's cost, without the new tokens of its prompt, which are charged to their results."""
        _, read, _, output, searches = self.priced.parts[row].tolist()
        return float(read + (output + searches) if read > 0 else self.priced.cost[row])

    @cached_property
    def _calls_made(self) -> Counter[str | None]:
        return Counter([call.request for call in self.calls if call.kind != "subtool"])

    @cached_property
    def _result_of(self) -> dict[str, int]:
        return {result.record.key: at for at, result in enumerate(self.context.results)}


def command_of(call: Record) -> str:
    return command_in(call.target or "") if call.action == "shell" else ""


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
