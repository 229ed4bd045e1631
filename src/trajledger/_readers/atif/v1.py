"""A v1 document with its continuations and its sub-agents: embedded, in other files, or flattened."""

import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..._errors import TrajledgerError
from ..._model.entities import MAIN_AGENT
from ..._model.json_text import UnreadableJson
from ..._model.payload import Setup
from ..._model.text import preview
from .content import Content, setup_of
from .fields import Fields, Report, ignore
from .files import Files
from .splitting import Data, elements, end_of, members, object_of, value_of
from .steps import Agent, Call, Link, Run, Step
from .v1_exports import Export, is_export
from .v1_steps import Dialect, read_step, sidechain_started_by, stated_totals

_VERSION = re.compile(r"(ATIF-)?v?1(?:\.(\d{1,4}))?\b", re.IGNORECASE)
_LISTS = ("steps", "subagent_trajectories")
_NEWEST_MINOR = 8
_DEEPEST_EMBEDDING = 64

Members = dict[str, Data]


def is_v1(found: Members) -> bool:
    """A bare version, such as "1.4", counts only with steps of the right shape."""
    version = _VERSION.match(str(header_of(found, ignore).get("schema_version")))
    if not version or version[1]:
        return bool(version)
    return any(
        {"source", "message"} <= members(each).keys() for each in elements(found.get("steps", b"")) or ()
    )


def header_of(found: Members, report: Report) -> Fields:
    header = {}
    for name, data in found.items():
        try:
            if name not in _LISTS:
                header[name] = value_of(data)
        except UnreadableJson as error:
            report(f"{preview(name)} is {error}")
    return Fields(header, report)


def session_id(header: Fields, path: Path) -> str:
    return header.label("session_id") or header.label("trajectory_id") or path.name


def references(found: Members) -> Iterator[str]:
    """The files that a document names, from a look at only the steps that can name one."""
    pending = [(found, 0)]
    while pending:
        found, depth = pending.pop()
        yield from filter(None, [header_of(found, ignore).text("continued_trajectory_ref")])
        for data in elements(found.get("steps", b"")) or ():
            with suppress(UnreadableJson):
                step = Fields(object_of(data, "metrics") if b"trajectory_path" in bytes(data) else {}, ignore)
                results = step.object("observation").objects("results")
                refs = (ref for result in results for ref in result.objects("subagent_trajectory_ref"))
                yield from filter(None, (ref.text("trajectory_path") for ref in refs))
        if depth < _DEEPEST_EMBEDDING:
            pending += [(members(each), depth + 1) for each in elements(found.get(_LISTS[1], b"")) or ()]


@dataclass(frozen=True)
class _Document:
    found: Members
    path: Path
    agent: Agent
    # Which of its agent's files it is, from 0.
    segment: int = 0
    depth: int = 0
    minor_version: int = _NEWEST_MINOR


class V1Reading:
    def __init__(self, files: Files, data: bytes) -> None:
        self._files, self._seen = files, {files.path.resolve()}
        self.run, self._is_export = Run("", [Agent(MAIN_AGENT)]), False
        self._sidechains: dict[tuple[Agent, str], Agent] = {}
        self._pending = deque([_Document(self._members(data, files.path), files.path, self.run.agents[0])])
        while self._pending:
            self._read(self._pending.popleft())
        self._link_sidechains()

    def _members(self, data: bytes, path: Path) -> Members:
        end, report = end_of(data), self._files.reporter(path)
        if end is None:
            self.run.cut_short = True
            report("the document is cut short")
        elif data[end:].strip():
            report("what follows the first document is not read: keep one trajectory in a file")
        return members(data)

    def _read(self, document: _Document) -> None:
        agent, path = document.agent, document.path
        header = header_of(document.found, report := self._files.reporter(path))
        version, about = _VERSION.match(str(header.get("schema_version"))), header.object("agent")
        minor = int(version[2]) if version and version[2] else document.minor_version
        if minor > _NEWEST_MINOR:
            report(f"v1.{minor} is newer than v1.{_NEWEST_MINOR}, as which it was read")
        agent.label = agent.label or about.label("name")
        prefix = f"part{document.segment + 1}." if document.segment else ""
        agent.append(
            Step("header", [header.value], f"{prefix}header", setup=setup_of(about, "tool_definitions"))
        )
        self._is_export |= agent.parent is None and is_export(header)
        content = Content(self._files, path)
        dialect = Dialect(content, minor, about.label("name"), about.label("model_name"), self._is_export)
        if agent.parent is None:
            self.run.id = self.run.id or session_id(header, path)
            self.run.stated = stated_totals(header.object("final_metrics"), dialect)
        embedded = self._embedded(document, minor)
        export = Export(header, agent, self.run, dialect.content) if self._is_export else None
        for step, fields in self._steps(document, prefix, dialect):
            owner = agent if export else self._owner(fields.free("extra"), agent)
            if export:
                export.append(step, fields)
            else:
                owner.append(step)
            for holder in () if step.copied else step.parts:
                for link in holder.links:
                    self._follow(link, holder, owner, embedded, path)
        if reference := header.text("continued_trajectory_ref"):
            if found := self._open(reference, path, "the continuation"):
                self._pending.appendleft(_Document(*found, agent, document.segment + 1))
            else:
                self.run.cut_short = True

    def _steps(self, document: _Document, prefix: str, dialect: Dialect) -> Iterator[tuple[Step, Fields]]:
        listed, seen = elements(document.found.get("steps", b"")), dict[int | None, object]()
        if listed is None:
            self._files.reporter(document.path)("steps is not a list")
        for place, data in enumerate(listed or (), 1):
            report = self._files.reporter(
                document.path, about=f"step {place} of {document.agent.label or 'an agent'}: "
            )
            try:
                fields = Fields(object_of(data, "metrics"), report)
            except UnreadableJson as error:
                report(f"it is {error}")
                continue
            step = read_step(fields, "", dialect)
            step.name = f"{prefix}{place if step.number is None else step.number}"
            if step.number is not None and seen.get(step.number) == fields.value:
                report("it repeats an earlier step, and counts once")
            else:
                seen[step.number] = fields.value
                yield step, fields

    def _owner(self, extra: Fields, agent: Agent) -> Agent:
        if not extra.flag("is_sidechain"):
            return agent
        name = extra.label("agent_id") or "sidechain"
        if (agent, name) not in self._sidechains:
            child = self._sidechains[agent, name] = self._child(name, agent)
            child.append(Step("header", [{"agent_id": name}], "header", setup=Setup()))
        return self._sidechains[agent, name]

    def _child(self, name: str, parent: Agent) -> Agent:
        self.run.agents.append(Agent(name, parent=parent))
        return self.run.agents[-1]

    def _embedded(self, document: _Document, minor: int) -> dict[str | None, Agent]:
        listed, report = elements(document.found.get(_LISTS[1], b"[]")), self._files.reporter(document.path)
        if listed and document.depth >= _DEEPEST_EMBEDDING:
            report(f"sub-agents are embedded deeper than the limit of {_DEEPEST_EMBEDDING} levels")
            return {}
        children: dict[str | None, Agent] = {}
        entries = [members(data) for data in dict.fromkeys(map(bytes, listed or ()))]
        if listed is None or not all(entries) or len(entries) < len(listed):
            report("subagent_trajectories is not a list of distinct objects")
        for found in filter(None, entries):
            name = header_of(found, ignore).label("trajectory_id")
            children.setdefault(name, child := self._child(name or "embedded", document.agent))
            self._pending.append(_Document(found, document.path, child, 0, document.depth + 1, minor))
        return children

    def _follow(
        self, link: Link, holder: Call | Step, owner: Agent, embedded: dict[str | None, Agent], path: Path
    ) -> None:
        child = embedded.get(link.id) if link.id else None
        if child is None and link.path is None:
            self._files.reporter(path)(f"the sub-agent {link.id or 'that a step names'} is not in this file")
        elif (
            child is None
            and link.path
            and self._files.locate(link.path, path) not in self._seen
            and (found := self._open(link.path, path, "the sub-agent"))
        ):
            child = self._child(link.id or found[1].name.removesuffix(".json"), owner)
            self._pending.append(_Document(*found, child))
        if child and child.spawned_by is None:
            child.parent, child.spawned_by, child.summarises = owner, holder, isinstance(holder, Step)

    def _open(self, reference: str, beside: Path, what: str) -> tuple[Members, Path] | None:
        path = self._files.locate(reference, beside)
        try:
            if path is None:
                raise TrajledgerError("it lies outside the session's folder")
            if path in self._seen:
                raise TrajledgerError("it leads back to a file that was read")
            self._seen.add(path)
            if not is_v1(members(data := self._files.trajectory(path))):
                raise TrajledgerError("it is not an ATIF v1 document")
        except TrajledgerError as error:
            self._files.reporter(beside)(f"{what} in {preview(reference)} was not read: {error}")
            return None
        return self._members(data, path), path

    def _link_sidechains(self) -> None:
        hosts = {child: host for (host, _), child in self._sidechains.items()}
        # A parent comes before its children, which rules out a cycle.
        places = {agent: place for place, agent in enumerate(self.run.agents)}
        for agent in self.run.agents if hosts else ():
            for call in (call for step in agent.steps if not step.copied for call in step.calls):
                child = self._sidechains.get((hosts.get(agent, agent), sidechain_started_by(call) or ""))
                if child and child.spawned_by is None and places[child] > places[agent]:
                    child.parent, child.spawned_by = agent, call
