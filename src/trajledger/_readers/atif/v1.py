"""A v1 document with its continuations and its sub-agents: embedded, in other files, or flattened."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..._errors import TrajledgerError
from ..._model.json_text import UnreadableJson
from ..._model.text import preview
from ..._storage.files import PACKED, plain_name
from ..core.messages import SetupChange
from ..values import Json, items
from .content import Content, metadata_of, setup_of
from .documents import CHILDREN, DEEPEST_EMBEDDING, STEPS, whole_document
from .fields import Fields, Report, ignore
from .files import Files
from .steps import Agent, Link, Part, Run, Step, header_step
from .v1_exports import Export, is_export
from .v1_steps import Dialect, read_step, sidechain_started_by, stated_totals

_VERSION = re.compile(r"(ATIF-)?v?1(?:\.(\d{1,4}))?\b", re.IGNORECASE)
_NEWEST_MINOR = 8


def version_of(found: Json) -> re.Match[str] | None:
    return _VERSION.match(str(found.get("schema_version")))


def is_v1(found: Json) -> bool:
    """A bare version, such as "1.4", counts only with steps of the right shape."""
    version, steps = version_of(found), (each for each in items(found, STEPS) if isinstance(each, dict))
    return bool(version and (version[1] or any({"source", "message"} <= each.keys() for each in steps)))


def header_of(found: Json, report: Report) -> Fields:
    header = {}
    for name, value in found.items():
        if isinstance(value, UnreadableJson):
            report(f"{preview(name)} is {value}")
        elif name not in (STEPS, CHILDREN):
            header[name] = value
    return Fields(header, report)


def session_id(header: Fields, path: Path) -> str:
    return header.label("session_id") or header.label("trajectory_id") or path.name


def references(found: Json) -> Iterator[str | None]:
    """The files that a document names."""
    document = Fields(found, ignore)
    yield document.text("continued_trajectory_ref")
    for step in document.objects(STEPS):
        for result in step.object("observation").objects("results"):
            yield from (ref.text("trajectory_path") for ref in result.objects("subagent_trajectory_ref"))
    for child in document.objects(CHILDREN):
        yield from references(child.value)


@dataclass(frozen=True)
class _Document:
    found: Json
    path: Path
    agent: Agent
    # Which of its agent's files it is, from 0.
    segment: int = 0
    depth: int = 0
    minor_version: int = _NEWEST_MINOR


class V1Reading:
    def __init__(self, files: Files, found: Json, rest: bytes | None = b"") -> None:
        """`rest` is as `whole_document` gives it."""
        self._files, self._seen = files, {files.path.resolve()}
        self.run, self._is_export = Run(files.path), False
        self._sidechains: dict[tuple[Agent, str], Agent] = {}
        self._check_end(rest, files.path)
        self._pending = deque([_Document(found, files.path, self.run.main)])
        while self._pending:
            self._read(self._pending.popleft())
        self._link_sidechains()

    def _check_end(self, rest: bytes | None, path: Path) -> None:
        report = self._files.reporter(path)
        if rest is None:
            self.run.cut_short = True
            report("the document is cut short")
        elif rest.strip():
            report("what follows the first document is not read: keep one trajectory in a file")

    def _read(self, document: _Document) -> None:
        agent, path = document.agent, document.path
        header = header_of(document.found, report := self._files.reporter(path))
        version, about = version_of(header.value), header.object("agent")
        minor = int(version[2]) if version and version[2] else document.minor_version
        if minor > _NEWEST_MINOR:
            report(f"v1.{minor} is newer than v1.{_NEWEST_MINOR}, as which it was read")
        agent.label = agent.label or about.label("name")
        agent.builder.metadata = agent.builder.metadata or metadata_of(header.value)
        prefix = f"part{document.segment + 1}." if document.segment else ""
        agent.append(first := header_step(f"{prefix}header", header.value))
        first.setup = setup_of(about, "tool_definitions")
        self._is_export |= agent.parent is None and is_export(header)
        content = Content(self._files, path)
        dialect = Dialect(content, minor, about.label("name"), about.label("model_name"), self._is_export)
        if agent.parent is None:
            self.run.id = self.run.id or session_id(header, path)
            agent.builder.reported = stated_totals(header.object("final_metrics"), dialect)
        embedded = self._embedded(document, minor)
        export = Export(header, agent, self.run, dialect) if self._is_export else None
        for step, fields in self._steps(document, prefix, dialect):
            owner = self._owner(fields.free("extra"), agent) if not export and fields.get("extra") else agent
            if export:
                export.append(step, fields)
            else:
                owner.append(step)
            for holder in () if step.inherited else (step, *step.calls):
                for link in holder.links:
                    self._follow(link, holder, owner, embedded, path)
        if reference := header.text("continued_trajectory_ref"):
            if found := self._open(reference, path, "the continuation"):
                self._pending.appendleft(_Document(*found, agent, document.segment + 1))
            else:
                self.run.cut_short = True

    def _steps(self, document: _Document, prefix: str, dialect: Dialect) -> Iterator[tuple[Step, Fields]]:
        listed, seen = document.found.get(STEPS), dict[int | None, object]()
        file_report = self._files.reporter(document.path)

        def report(place: int, cause: str) -> None:
            file_report(f"step {place} of {document.agent.label or 'an agent'}: {cause}")

        if not isinstance(listed, list) and (listed is not None or STEPS not in document.found):
            file_report("steps is not a list")
        for place, value in enumerate(items(listed), 1):
            if not isinstance(value, dict):
                report(place, f"it is {value if isinstance(value, UnreadableJson) else 'not a JSON object'}")
                continue
            step = read_step(fields := Fields(value, partial(report, place)), dialect)
            step.id = f"{prefix}{place if step.number is None else step.number}"
            if step.number is not None and seen.get(step.number) == value:
                report(place, "it repeats an earlier step, and counts once")
            else:
                seen[step.number] = value
                yield step, fields

    def _owner(self, extra: Fields, agent: Agent) -> Agent:
        if not extra.flag("is_sidechain"):
            return agent
        name = extra.label("agent_id") or "sidechain"
        if (agent, name) not in self._sidechains:
            child = self._sidechains[agent, name] = self.run.add_agent(name, agent)
            child.append(first := header_step("header", {"agent_id": name}))
            first.setup = SetupChange()
        return self._sidechains[agent, name]

    def _embedded(self, document: _Document, minor: int) -> dict[str | None, Agent]:
        listed, report = document.found.get(CHILDREN), self._files.reporter(document.path)
        if listed and document.depth >= DEEPEST_EMBEDDING:
            report(f"sub-agents are embedded deeper than the limit of {DEEPEST_EMBEDDING} levels")
            return {}
        children: dict[str | None, Agent] = {}
        entries = _distinct([each for each in items(listed) if each and isinstance(each, dict)])
        if listed is not None and (not isinstance(listed, list) or len(entries) < len(listed)):
            report("subagent_trajectories is not a list of distinct objects")
        for found in entries:
            name = Fields(found, ignore).label("trajectory_id")
            children.setdefault(name, child := self.run.add_agent(name or "embedded", document.agent))
            self._pending.append(_Document(found, document.path, child, 0, document.depth + 1, minor))
        return children

    def _follow(
        self, link: Link, holder: Part, owner: Agent, embedded: dict[str | None, Agent], path: Path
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
            # Its name is in keys, which compressing the file must not change.
            name = found[1].name if link.path.endswith(PACKED) else plain_name(found[1].name)
            child = self.run.add_agent(link.id or name.removesuffix(".json"), owner)
            self._pending.append(_Document(*found, child))
        if child and child.spawned_by is None:
            child.parent, child.spawned_by, child.summarises = owner, holder, isinstance(holder, Step)

    def _open(self, reference: str, beside: Path, what: str) -> tuple[Json, Path] | None:
        path = self._files.locate(reference, beside)
        try:
            if path is None:
                raise TrajledgerError("it lies outside the session's folder")
            if path in self._seen:
                raise TrajledgerError("it leads back to a file that was read")
            self._seen.add(path)
            found, rest = whole_document(self._files.trajectory(path))
            if not is_v1(found):
                raise TrajledgerError("it is not an ATIF v1 document")
        except TrajledgerError as error:
            self._files.reporter(beside)(f"{what} in {preview(reference)} was not read: {error}")
            return None
        self._check_end(rest, path)
        return found, path

    def _link_sidechains(self) -> None:
        hosts = {child: host for (host, _), child in self._sidechains.items()}
        # A parent comes before its children, which rules out a cycle.
        places = {agent: place for place, agent in enumerate(self.run.agents)}
        for agent in self.run.agents if hosts else ():
            for call in (call for step in agent.steps if not step.inherited for call in step.calls):
                child = self._sidechains.get((hosts.get(agent, agent), sidechain_started_by(call) or ""))
                if child and child.spawned_by is None and places[child] > places[agent]:
                    child.parent, child.spawned_by = agent, call


def _distinct(documents: list[Json]) -> list[Json]:
    """Ids usually tell them apart, which spares a look at all their steps."""
    if len({str(each.get("trajectory_id")) for each in documents}) == len(documents):
        return documents
    return list({repr(each): each for each in documents}.values())
