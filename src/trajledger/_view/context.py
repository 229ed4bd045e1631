"""The sources of the loaded prompts, for the Overview's context lane and for a request's inspector."""

import threading
from collections.abc import Callable, Iterable
from math import isnan

from .._analysis.analysis import Analysis
from .._analysis.context_items import SOURCES, Item
from .._model.entities import Request
from .._store.snapshot import AgentLog, Snapshot
from .links import record_link
from .protocol.detail import ContextItem, PromptContext
from .protocol.overview import Sources, StripSources


class KnownPrompts:
    """Of one snapshot."""

    def __init__(self, analysis: Analysis) -> None:
        tables = analysis.tables
        self._parts, self._missed, self._requests = analysis.parts, analysis.missed_rows, tables.request_rows
        self._rows = {request.key: row for row, request in enumerate(self._requests)}
        self._starts = {_start_of(agent) for agent in tables.snapshot.agents}

    def holds(self, agent: AgentLog, requests: Iterable[Request]) -> bool:
        """What is appended to a log leaves its earlier prompts as they were. An earlier page does not."""
        return _start_of(agent) in self._starts and all(
            (row := self._rows.get(request.key)) is not None
            and self._requests[row].usage.input_tokens == request.usage.input_tokens
            for request in requests
        )

    def parts(self, key: str) -> list[int] | None:
        tokens = self._parts.tokens[self._rows[key]].tolist()
        return None if isnan(tokens[0]) else list(map(int, tokens))

    def sources(self, keys: list[str]) -> Sources:
        misses = [at for at, key in enumerate(keys) if self._rows[key] in self._missed]
        return Sources(list(map(self.parts, keys)), misses)

    def largest(self, key: str) -> list[tuple[Item, int]]:
        return self._parts.largest(self._rows[key])


class Contexts:
    """Its answers may go through all that is loaded, so they are given on a thread."""

    def __init__(self, analysis_of: Callable[[Snapshot], Analysis]) -> None:
        self._analysis_of, self._lock = analysis_of, threading.Lock()
        self._known: KnownPrompts | None = None

    def of_strips(self, snapshot: Snapshot, ids: set[int]) -> list[StripSources]:
        return [
            StripSources(
                block.id,
                block.version,
                self._knowing(snapshot, agent, block.requests).sources([r.key for r in block.requests]),
            )
            for agent in snapshot.agents
            for block in agent.blocks
            if block.id in ids
        ]

    def of_request(self, snapshot: Snapshot, key: str) -> PromptContext:
        agent, _, request = snapshot.locate(key)
        if not isinstance(request, Request):
            return PromptContext(None, [], is_whole=agent.whole)
        known = self._knowing(snapshot, agent, [request])
        largest = [
            ContextItem(record_link(item.record, snapshot), SOURCES[item.source], tokens)
            for item, tokens in known.largest(key)
        ]
        return PromptContext(known.parts(key), largest, agent.whole)

    def _knowing(self, snapshot: Snapshot, agent: AgentLog, requests: Iterable[Request]) -> KnownPrompts:
        with self._lock:
            if self._known is None or not self._known.holds(agent, requests):
                self._known = KnownPrompts(self._analysis_of(snapshot))
            return self._known


def _start_of(agent: AgentLog) -> tuple[str, bool, int | None]:
    return agent.id, agent.whole, agent.blocks[0].id if agent.blocks else None
