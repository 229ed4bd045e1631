"""The trajectories of a session, each inside its parent, written a step at a time."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, BinaryIO

import msgspec

from ..._model.entities import Record, Request
from ..._model.payload import Setup
from ..._store.annotations.book import Placed
from ..._store.details import timestamp
from ..._store.snapshot import AgentLog, Snapshot
from ..._store.spawns import spawning_call
from ..._store.track import OnShare
from ..._view.notes import rows_of
from ..annotations import all_annotations
from ..redaction import Redactor
from .content import Content
from .images import ImageFolder
from .outline import Reply, Source, outline
from .steps import Steps
from .values import Json, UniqueIds, final_metrics_of, known, shallow

_DEEPEST_AGENT = 32
_NOTES = (
    "Written by trajledger. The tokens and cost in final_metrics include embedded sub-agents and abandoned "
    "branches, and no copied context. total_steps counts this trajectory's own steps. Steps with "
    "extra.abandoned_branch were undone by a rewind, and are no part of the conversation that went on."
)


class Document:
    def __init__(self, snapshot: Snapshot, redactor: Redactor, images: ImageFolder) -> None:
        self._snapshot, self._redactor, self._images = snapshot, redactor, images
        self._session, unique = redactor.text(snapshot.log.id), UniqueIds()
        self._ids = {
            a.id: unique.take(redactor.text(a.id) if a.parent else self._session) for a in snapshot.agents
        }
        self._embedded: defaultdict[str, list[AgentLog]] = defaultdict(list)
        self._spawned: defaultdict[str, list[str]] = defaultdict(list)
        main = snapshot.main.id
        # For each agent, the trajectory that holds its children, and how deep that is.
        holders = {main: (main, 0)}
        for agent in snapshot.agents[1:]:
            holder, depth = holders.get(agent.parent or main, holders[main])
            self._embedded[holder].append(agent)
            holders[agent.id] = (agent.id, depth + 1) if depth + 1 < _DEEPEST_AGENT else (holder, depth)
            if holder == agent.parent and (call := spawning_call(snapshot, agent)):
                self._spawned[call].append(self._ids[agent.id])
        self._total = sum(agent.record_count for agent in snapshot.agents) or 1
        self._done = 0
        self._notes: defaultdict[str, list[Placed]] = defaultdict(list)
        for each in all_annotations(snapshot, redactor):
            self._notes[snapshot.locate(each.keys[0]).agent.id if each.keys else main].append(each)

    def write(self, file: BinaryIO, on_share: OnShare) -> None:
        on_share(0)
        self._trajectory(self._snapshot.main, file, on_share)
        file.write(b"\n")
        on_share(1)

    def _trajectory(self, agent: AgentLog, file: BinaryIO, on_share: OnShare) -> list[Request]:
        """Gives its requests, and those of the trajectories in it."""
        agent.require_intact()
        sources, requests = outline(agent), [r for block in agent.blocks for r in block.requests]
        steps = Steps(Content(agent, self._redactor, self._images), self._spawned)
        file.write(b'{%b,\n"steps":[' % _members(self._head(agent, sources, requests)))
        for source in sources:
            on_share(self._done / self._total)
            self._done += len(source.records) if isinstance(source, Reply) else isinstance(source, Record)
            for step in steps.of(source):
                file.write(b"%b\n%b" % (b"," * (steps.count > 1), msgspec.json.encode(step)))
        if not steps.count:
            file.write(msgspec.json.encode(steps.placeholder()))
        # Lines read from a file that was replaced meanwhile would belong to other records.
        agent.require_intact()
        for number, child in enumerate(self._embedded[agent.id]):
            file.write(b",\n" if number else b'\n],\n"subagent_trajectories":[\n')
            requests += self._trajectory(child, file, on_share)
        tail = known(
            final_metrics=final_metrics_of(requests, steps.count, agent.reported),
            extra=self._extra(agent, steps),
        )
        file.write(b"\n],\n%b}" % _members(tail))
        return requests

    def _head(self, agent: AgentLog, sources: list[Source], requests: list[Request]) -> Json:
        text, models = self._redactor.text, [request.model for request in requests]
        about = agent.metadata
        run = known(program=text(about.agent_name), cwd=text(about.cwd), task=text(about.task))
        git = known(repository_url=text(about.repo), branch=text(about.git_branch))
        return known(
            schema_version="ATIF-v1.7",
            session_id=self._session,
            trajectory_id=self._ids[agent.id],
            notes=None if agent.parent else _NOTES,
            agent=known(
                name=text(agent.label or agent.id) if agent.parent else agent.id,
                version=text(about.agent_version) or "unknown",
                # It stands in for any step that names none.
                model_name=text(models[0]) if models and all(models) else None,
                tool_definitions=self._tools(agent, sources),
                extra=known(**run, git=git or None, scores=self._redactor.value(about.scores)) or None,
            ),
        )

    def _tools(self, agent: AgentLog, sources: Iterable[Source]) -> list[Json]:
        """ATIF has one list for a whole trajectory: every tool that was offered, as last defined."""
        setups = (
            each if isinstance(each, Setup) else agent.source.payload(each).setup
            for each in sources
            if isinstance(each, Setup) or (isinstance(each, Record) and each.kind == "system")
        )
        tools = map(
            self._redactor.tool, {tool.name: tool for setup in setups for tool in setup.tools}.values()
        )
        return [
            {
                "type": "function",
                "function": known(name=t.name, description=t.description, parameters=shallow(t.parameters)),
            }
            for t in tools
        ]

    def _extra(self, agent: AgentLog, steps: Steps) -> Json:
        is_main = agent is self._snapshot.main
        return known(
            title=self._redactor.text(agent.title),
            parent_trajectory_id=self._ids.get(agent.parent or ""),
            abandoned_branches=steps.branches(),
            annotations=self._annotations(agent, steps) or None,
            unknown_counts=sorted(agent.unknown),
            source_cut_short=(is_main and self._snapshot.cut_short) or None,
            source_problems=(is_main and len(self._snapshot.problems)) or None,
        )

    def _annotations(self, agent: AgentLog, steps: Steps) -> list[Json]:
        """Each is in the trajectory of its first record."""
        return [
            known(
                label=said.label,
                note=said.note,
                author=said.author,
                time=f"{timestamp(said.time):%Y-%m-%dT%H:%M:%SZ}",
                step_ids=steps.holding(rows_of(self._snapshot, keys)) or None,
                gone=not found or None,
            )
            for said, keys, found in self._notes[agent.id]
        ]


def _members(fields: dict[str, Any]) -> bytes:
    return b",\n".join(b'"%b":%b' % (name.encode(), msgspec.json.encode(v)) for name, v in fields.items())
