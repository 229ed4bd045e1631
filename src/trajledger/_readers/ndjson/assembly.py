"""Puts one agent's records, requests and turns into a builder."""

from collections import deque
from typing import get_args

from msgspec.structs import replace

from ..._model.builder import Builder
from ..._model.entities import Charge, Count, Metadata, Record, Reported, Request, Turn, Usage
from . import wire
from .branches import Branches
from .wire import from_wire


def build(agent: wire.Agent, placed: list[tuple[int, Record]], file: str) -> Builder:
    """`placed` has each record with its position, and lacks those whose lines were lost."""
    builder = Builder(agent.id, file)
    builder.title, builder.label = agent.title, agent.label
    builder.metadata = from_wire(Metadata, agent.metadata or wire.Metadata())
    if sums := agent.reported:
        by_model = tuple(Charge(each.model, from_wire(Usage, each.usage)) for each in sums.by_model)
        builder.reported = Reported(from_wire(Usage, sums.usage), sums.cost_usd, sums.kind, by_model)
    placed = sorted(placed, key=lambda each: each[0])
    builder.unknown = {count for count in get_args(Count) if count in agent.unknown}
    branches = Branches(agent, [record for _, record in placed])
    builder.lineage.branches = branches.by_id
    placed = [(position, branches.fitted(record)) for position, record in placed]
    requests, turns = deque(agent.requests), _Turns(agent, builder)
    starts = _safe_starts(agent, placed)
    later = {record.key for _, record in placed}
    for position, record in placed:
        while requests and requests[0].position < position:
            builder.put_request(_request(requests.popleft(), agent.id, branches))
        if position in starts:
            builder.checkpoint()
        while requests and requests[0].position == position:
            builder.put_request(_request(requests.popleft(), agent.id, branches))
        turns.reach(record)
        # A parent comes first, which rules out circles.
        builder.add(replace(record, parent=None) if record.parent in later else record)
        later.discard(record.key)
    for request in requests:
        builder.put_request(_request(request, agent.id, branches))
    turns.put(len(agent.turns))
    return builder


def _request(request: wire.Request, agent: str, branches: Branches) -> Request:
    return from_wire(
        Request,
        request,
        "position",
        agent=agent,
        branch=branches.name(request.branch),
        usage=from_wire(Usage, request.usage),
        charges=tuple(Charge(each.model, from_wire(Usage, each.usage)) for each in request.charges),
    )


def _safe_starts(agent: wire.Agent, placed: list[tuple[int, Record]]) -> set[int]:
    """Where a block may start without parting a request from its records, or a call from its parent."""
    first = {request.key: request.position for request in agent.requests}
    spans = []
    for position, record in placed:
        first[record.key] = position
        for key in filter(None, (record.request, record.parent)):
            other = first.setdefault(key, position)
            spans.append((min(other, position), max(other, position)))
    spans.sort(reverse=True)
    starts, reach = set(), -1
    for position, _ in placed:
        while spans and spans[-1][0] < position:
            reach = max(reach, spans.pop()[1])
        if reach < position:
            starts.add(position)
    return starts


class _Turns:
    """Puts turns in their order, each no later than its first record."""

    def __init__(self, agent: wire.Agent, builder: Builder) -> None:
        self._turns, self._builder, self._done = agent.turns, builder, 0
        self._counts: dict[tuple[str | None, int | None], int] = {
            (turn.run, turn.number): count for count, turn in enumerate(agent.turns, 1)
        }

    def reach(self, record: Record) -> None:
        if not record.inherited:
            self.put(self._counts.get((record.run, record.turn), 0))

    def put(self, count: int) -> None:
        for turn in self._turns[self._done : count]:
            self._builder.put_turn(from_wire(Turn, turn))
        self._done = max(self._done, count)
