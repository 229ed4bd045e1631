"""What is loaded at one moment. Immutable, so any thread may read it while the log grows."""

from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from msgspec.structs import asdict

from .._errors import OptionError, TrajledgerError, UnknownKeyError
from .._model.block import Block, Ints, merge_order
from .._model.builder import Builder
from .._model.entities import (
    NO_USAGE,
    Branch,
    Count,
    Metadata,
    Problem,
    Record,
    Reported,
    Request,
    Spawn,
    SumKind,
    Usage,
)
from .._model.model_input import ModelInput
from .._model.payload import Payload
from .._readers.base import AgentSource, Log
from .._readers.origins import origin_of
from .._readers.work.changes import changes_of
from .tree import Tree

if TYPE_CHECKING:
    from .annotations.book import Book


@dataclass(frozen=True, eq=False)
class AgentLog:
    source: AgentSource
    file: str
    title: str | None
    label: str | None
    blocks: tuple[Block, ...]
    spawns: tuple[Spawn, ...]
    children: Mapping[str, bool]
    problems: tuple[Problem, ...]
    cut_short: bool
    branches: tuple[Branch, ...]
    unknown: frozenset[Count]
    reported: Reported | None
    metadata: Metadata
    whole: bool = True
    loaded_share: float = 1
    is_intact: Callable[[], bool] | None = None

    @property
    def id(self) -> str:
        return self.source.agent

    @property
    def parent(self) -> str | None:
        return self.source.parent

    def records(self) -> Iterator[Record]:
        return chain.from_iterable(block.records for block in self.blocks)

    @property
    def record_count(self) -> int:
        return sum(len(block.records) for block in self.blocks)

    def placed_requests(self) -> Iterator[tuple[int, Request]]:
        """Each with the number of records before it."""
        before = 0
        for block in self.blocks:
            yield from ((before + at, r) for at, r in zip(block.opened_at, block.requests, strict=True))
            before += len(block.records)

    def record(self, key: str | None) -> Record | None:
        return next((b.records[b.index[key]] for b in reversed(self.blocks) if key and key in b.index), None)

    @cached_property
    def former_keys(self) -> dict[str, str]:
        """By a key of release 0.1 without its agent, or the start of one: what stands for it now."""
        copies = (each for each in self.records() if each.inherited and each.kind == "assistant")
        found = {each.request.partition("/")[2]: each.key for each in copies if each.request}
        own = getattr(self.source, "former_keys", None)
        return found | (own(self.records()) if own else {})

    def require_intact(self) -> None:
        """Payloads are read by position, which would give another record's text from a rewritten file."""
        if self.is_intact and not self.is_intact():
            raise TrajledgerError(f"{self.file} was rewritten after it was read. Refresh the session.")

    @cached_property
    def tree(self) -> Tree:
        return Tree(self.blocks, self.branches)

    @cached_property
    def requests_before(self) -> list[int]:
        return list(accumulate((len(block.requests) for block in self.blocks), initial=0))

    @cached_property
    def _usage_before(self) -> list[Usage]:
        return list(accumulate((block.running_usage[-1] for block in self.blocks), initial=NO_USAGE))

    @property
    def usage(self) -> Usage:
        return self._usage_before[-1]

    def usage_until(self, block_number: int, index: int) -> Usage:
        return self._usage_before[block_number] + self.blocks[block_number].running_usage[index + 1]

    def output_estimate_until(self, block_number: int, index: int) -> int | None:
        """None unless the output in `usage_until` is a lower bound."""
        bounds, uncounted = self._bounds_before[block_number]
        columns = self.blocks[block_number].columns
        if not bounds and not columns.is_lower_bound[: index + 1].any():
            return None
        counted = self.usage_until(block_number, index).output_tokens or 0
        return counted + uncounted + int(columns.uncounted_output[: index + 1].sum())

    @cached_property
    def _bounds_before(self) -> list[tuple[int, int]]:
        """For each block: how many earlier counts are lower bounds, and the output that they lack."""
        columns = [block.columns for block in self.blocks]
        bounds = accumulate((int(each.is_lower_bound.sum()) for each in columns), initial=0)
        uncounted = accumulate((int(each.uncounted_output.sum()) for each in columns), initial=0)
        return list(zip(bounds, uncounted, strict=True))


def agent_log(source: AgentSource, builders: list[Builder], file: str, cut_short: bool) -> AgentLog:
    """Joins the builders of an agent's pages, oldest first."""
    return AgentLog(
        source=source,
        file=file,
        title=next((b.title for b in reversed(builders) if b.title), None),
        label=next((b.label for b in builders if b.label), None),
        blocks=tuple(block for b in builders for block in b.blocks() if block.records or block.requests),
        spawns=tuple(spawn for b in builders for spawn in b.spawns.values()),
        children={child: has_log for b in builders for child, has_log in b.children.items()},
        problems=tuple(problem for b in builders for problem in b.problems.values()),
        cut_short=cut_short,
        branches=tuple(branch for b in builders for branch in b.lineage.branches.values()),
        unknown=frozenset(set.intersection(*(b.unknown for b in builders))),
        reported=next((b.reported for b in reversed(builders) if b.reported), None),
        metadata=next((b.metadata for b in builders if b.metadata), Metadata()),
    )


class Located(NamedTuple):
    agent: AgentLog
    block_number: int
    entity: Record | Request

    @property
    def block(self) -> Block:
        return self.agent.blocks[self.block_number]

    def payload(self) -> Payload:
        self.agent.require_intact()
        payload = self.agent.source.payload(self.entity)
        if isinstance(self.entity, Record):
            payload.changes = changes_of(self.entity, payload)
        return payload

    def model_input(self, attempt: int | None = None) -> ModelInput | None:
        request = self.entity
        if not isinstance(request, Request):
            advice = f"its request, {request.request!r}" if request.request else "one from session.requests"
            raise OptionError(f"{request.key!r} is the key of a record. Pass {advice}.")
        if attempt is not None and (
            not isinstance(attempt, Integral) or not 1 <= attempt <= request.attempts
        ):
            raise OptionError(
                f"attempt must be 1 to {request.attempts} for {request.key!r}, not {attempt!r}."
            )
        self.agent.require_intact()
        return self.agent.source.model_input(request, attempt and int(attempt))


@dataclass(frozen=True, eq=False)
class Snapshot:
    log: Log
    # The main agent, then each child after its parent.
    agents: tuple[AgentLog, ...]
    problems: tuple[Problem, ...]
    whole: bool
    # The one part that changes.
    annotations: "Book"

    @property
    def main(self) -> AgentLog:
        return self.agents[0]

    @property
    def title(self) -> str:
        return self.main.title or self.main.label or self.log.id

    @property
    def reported(self) -> Reported | None:
        return self.main.reported

    @property
    def metadata(self) -> dict[str, Any]:
        named = {
            "format": origin_of(self.log).format,
            "id": self.log.id,
            "title": self.main.title or self.main.label,
        }
        about = deepcopy(asdict(self.main.metadata))
        return named | {name: value for name, value in about.items() if value or name != "columns"}

    @property
    def row_count(self) -> int:
        """Its records, without hidden events."""
        return sum(len(block.columns.marks) for agent in self.agents for block in agent.blocks)

    def cwd_of(self, agent: str) -> str | None:
        return self.by_id[agent].metadata.cwd or self.main.metadata.cwd

    @cached_property
    def usage(self) -> Usage:
        """The sum over every request."""
        return sum((agent.usage for agent in self.agents), NO_USAGE)

    @property
    def total_usage(self) -> Usage:
        """With what the log has only as a sum over the run."""
        return self.usage + self.reported.beyond(self.usage) if self.reported else self.usage

    @property
    def sum_kind(self) -> SumKind | None:
        """None where `total_usage` is only the requests'."""
        return self.reported.kind_beyond(self.usage) if self.reported else None

    @property
    def cut_short(self) -> bool:
        return any(agent.cut_short for agent in self.agents)

    @cached_property
    def has_times(self) -> bool:
        return any(block.columns.has_times for agent in self.agents for block in agent.blocks)

    @cached_property
    def unknown(self) -> frozenset[Count]:
        """The counts that no agent's log can give."""
        return frozenset.intersection(*(agent.unknown for agent in self.agents))

    @cached_property
    def by_id(self) -> dict[str, AgentLog]:
        return {agent.id: agent for agent in self.agents}

    def depth(self, agent: AgentLog) -> int:
        return self._depths[agent.id]

    @cached_property
    def _depths(self) -> dict[str | None, int]:
        depths: dict[str | None, int] = {}
        for agent in self.agents:
            depths[agent.id] = depths.get(agent.parent, -1) + 1
        return depths

    @cached_property
    def _id_lengths(self) -> list[int]:
        return sorted({len(agent.id) for agent in self.agents})

    def find(self, key: str) -> Located | None:
        # A key starts with its agent's id.
        for agent in filter(None, (self.by_id.get(key[:length]) for length in self._id_lengths)):
            for number in reversed(range(len(agent.blocks))):
                block = agent.blocks[number]
                if key in block.index:
                    return Located(agent, number, block.records[block.index[key]])
                if key in block.request_index:
                    return Located(agent, number, block.requests[block.request_index[key]])
        return None

    def current_key(self, key: str) -> str:
        """A stored key may be that of a record which turned out to repeat another."""
        if not isinstance(key, str) or self.find(key):
            return key
        names = (name := key.partition("/")[2]), name.rpartition(":")[0]
        return next((it for each in names for a in self.agents if (it := a.former_keys.get(each))), key)

    def locate(self, key: str) -> Located:
        found = self.find(key) if isinstance(key, str) else None
        if found is None:
            raise UnknownKeyError(f"{self.log.name} has no key {key!r:.120}. Pass one from a `key` column.")
        return found

    def request_number(self, agent: AgentLog, block_number: int, index: int) -> int:
        """A request's place, from 1, in the order of `merge_order`."""
        own = agent.requests_before[block_number] + index
        return 1 + (own if len(self.agents) == 1 else int(self._request_places[agent.id][own]))

    @cached_property
    def _request_places(self) -> dict[str, Ints]:
        starts = [np.concatenate([[], *(b.columns.request_start for b in a.blocks)]) for a in self.agents]
        order = merge_order(starts)
        places = np.empty_like(order)
        places[order] = np.arange(len(order))
        own = np.split(places, list(accumulate(map(len, starts[:-1]))))
        return {agent.id: each for agent, each in zip(self.agents, own, strict=True)}
