"""The tables of a whole session."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np
from msgspec.structs import asdict

from .._model import columns
from .._model.block import Floats, Mask, floats, merge_order
from .._model.entities import CALL_KINDS, NO_USAGE, TOKEN_FIELDS, Record, Reported, Request, Turn, Usage
from .._model.late import pd
from .frames import frame_of
from .snapshot import Snapshot
from .spawns import spawning_call

Timed = TypeVar("Timed", Record, Request, "_AgentTurn")


class Tables:
    def __init__(self, snapshot: Snapshot, without: frozenset[str] = frozenset()) -> None:
        """`without` names requests and calls that are counted elsewhere."""
        self.snapshot, self._without = snapshot, without
        # What higher layers work out from these tables, kept for as long as they are.
        self.derived: dict[str, Any] = {}

    @cached_property
    def records(self) -> pd.DataFrame:
        # An inherited record's request is in no table.
        requests = [None if record.inherited else record.request for record in self.record_rows]
        return frame_of(columns.RECORDS, self.record_rows, request=requests)

    @cached_property
    def requests(self) -> pd.DataFrame:
        return requests_frame(self.request_rows, range(1, len(self.request_rows) + 1))

    @cached_property
    def tools(self) -> pd.DataFrame:
        return frame_of(columns.TOOLS, self.call_rows)

    def turns(self, costs: Floats, estimates: Floats, lowers_sums: Mask) -> pd.DataFrame:
        """Each has a value for each request. An unknown cost is NaN."""
        streams = [
            [_AgentTurn(agent.id, turn) for block in agent.blocks for turn in block.turns]
            for agent in self.snapshot.agents
        ]
        rows = _merged(streams)
        ids = [(row.agent, row.turn.run, row.turn.number) for row in rows]
        prompts = {
            (r.agent, r.run, r.turn): r.preview for r in reversed(self.record_rows) if r.kind == "user"
        }
        keys = defaultdict[Hashable, list[str]](list)
        for record in self.record_rows:
            if not record.inherited:
                keys[_turn_of(record)].append(record.key)
        row_of: dict[Hashable, int] = {turn: at for at, turn in enumerate(ids)}
        places = np.array([row_of.get(_turn_of(r), len(ids)) for r in self.request_rows], dtype=np.int64)
        cost, estimate, lowered, priced = (
            np.bincount(places, np.nan_to_num(values), len(ids))[[row_of[turn] for turn in ids]]
            for values in (costs, estimates, lowers_sums, ~np.isnan(costs))
        )
        return frame_of(
            columns.TURNS,
            [row.turn for row in rows],
            agent=[row.agent for row in rows],
            turn=[row.turn.number for row in rows],
            prompt=[prompts.get(turn, row.turn.prompt) for turn, row in zip(ids, rows, strict=True)],
            keys=[keys[turn] for turn in ids],
            cost_usd=np.where(priced, cost, np.nan),
            cost_is_lower_bound=(priced > 0) & (lowered > 0),
            cost_usd_estimate=np.where(priced, estimate, np.nan),
            **self._sums(ids, _turn_of, [row.agent for row in rows]),
        )

    @cached_property
    def agents(self) -> pd.DataFrame:
        agents = self.snapshot.agents
        ids = [agent.id for agent in agents]
        times = [
            [
                t
                for r in agent.records()
                if r.kind != "event" and not r.inherited
                for t in (r.start, r.end)
                if t
            ]
            for agent in agents
        ]
        return frame_of(
            columns.AGENTS,
            agents,
            agent=ids,
            label=[agent.label or (None if agent.parent else agent.title) for agent in agents],
            spawned_by=[spawning_call(self.snapshot, agent) for agent in agents],
            turns=[sum(len(block.turns) for block in agent.blocks) for agent in agents],
            start=[min(own, default=None) for own in times],
            end=[max(own, default=None) for own in times],
            **self._sums(ids, lambda entity: entity.agent, ids),
        )

    @cached_property
    def problems(self) -> pd.DataFrame:
        return frame_of(columns.PROBLEMS, self.snapshot.problems)

    @cached_property
    def totals(self) -> dict[str, int | None]:
        sums = {name: values[0] for name, values in self._sums([None], lambda _: None, [None]).items()}
        if reported := self.snapshot.reported:
            own = Usage(*(sums[name] for name in TOKEN_FIELDS))
            sums |= asdict(own + reported.beyond(self.snapshot.usage))
        return {
            **{name: sums[name] for name in ("requests", *TOKEN_FIELDS, "tool_calls", "tool_errors")},
            "agents": len({r.agent for r in self.request_rows} | self._agents_with_uncounted_requests()),
            "requests_without_usage": sum(request.usage == NO_USAGE for request in self.request_rows),
        }

    @property
    def reported(self) -> dict[str, Any]:
        reported = self.snapshot.reported or Reported()
        return {**asdict(reported.usage), "cost_usd": reported.cost_usd, "kind": self.snapshot.sum_kind}

    @cached_property
    def record_rows(self) -> list[Record]:
        return _merged([list(agent.records()) for agent in self.snapshot.agents])

    def span(self) -> tuple[float | None, float | None]:
        """When its own work began and ended. Hidden events can come long before and after."""
        own = [record for record in self.record_rows if record.kind != "event" and not record.inherited]
        times = list(filter(None, chain.from_iterable(map(attrgetter("start", "end"), own))))
        turn_starts = (
            turn.start for block in self.snapshot.main.blocks for turn in block.turns if turn.start
        )
        return min(times or turn_starts, default=None), max(times, default=None)

    @cached_property
    def request_rows(self) -> list[Request]:
        rows = _merged(
            [[r for block in agent.blocks for r in block.requests] for agent in self.snapshot.agents]
        )
        return [row for row in rows if row.key not in self._without] if self._without else rows

    @cached_property
    def call_rows(self) -> list[Record]:
        rows = [record for record in self.record_rows if record.kind in CALL_KINDS and not record.inherited]
        return [row for row in rows if row.key not in self._without] if self._without else rows

    def _agents_with_uncounted_requests(self) -> set[str]:
        return {agent.id for agent in self.snapshot.agents if "requests" in agent.unknown}

    def _sums(
        self, ids: Sequence[Hashable], id_of: Callable[[Any], Hashable], agents: Sequence[str | None]
    ) -> dict[str, list[int | None]]:
        """Counts and token sums, as one column each, with a row for each of `ids`. None is every agent."""
        unknown = [(self.snapshot.by_id[agent] if agent else self.snapshot).unknown for agent in agents]
        groups = list(zip(ids, unknown, strict=True))
        requests: dict[Hashable, list[Request]] = {group: [] for group in ids}
        failures: dict[Hashable, list[bool]] = {group: [] for group in ids}
        for request in self.request_rows:
            requests.get(id_of(request), []).append(request)
        for call in self.call_rows:
            if call.kind != "subtool":
                failures.get(id_of(call), []).append(call.status == "error")
        return {
            "requests": [None if "requests" in lacks else len(requests[group]) for group, lacks in groups],
            "tool_calls": [
                None if "tool_calls" in lacks else len(failures[group]) for group, lacks in groups
            ],
            "tool_errors": [
                None if "tool_errors" in lacks else sum(failures[group]) for group, lacks in groups
            ],
            **{
                name: [_total(getattr(r.usage, name) for r in requests[group]) for group in ids]
                for name in TOKEN_FIELDS
            },
            "output_is_lower_bound": [any(r.output_is_lower_bound for r in requests[group]) for group in ids],
            "output_tokens_estimate": [
                _total(r.output_tokens_estimate for r in requests[group]) for group in ids
            ],
        }


def requests_frame(rows: Sequence[Request], numbers: Collection[int]) -> pd.DataFrame:
    usages = [request.usage for request in rows]
    tokens = {name: list(map(attrgetter(name), usages)) for name in TOKEN_FIELDS}
    return frame_of(columns.REQUESTS, rows, number=numbers, **tokens)


@dataclass
class _AgentTurn:
    agent: str
    turn: Turn

    @property
    def start(self) -> float | None:
        return self.turn.start


def _turn_of(entity: Record | Request) -> Hashable:
    return entity.agent, entity.run, entity.turn


def _total(values: Iterable[int | None]) -> int | None:
    recorded = [value for value in values if value is not None]
    return sum(recorded) if recorded else None


def _merged(streams: list[list[Timed]]) -> list[Timed]:
    if len(streams) == 1:
        return streams[0]
    rows = [row for stream in streams for row in stream]
    return [
        rows[i] for i in merge_order([floats(row.start for row in stream) for stream in streams]).tolist()
    ]
