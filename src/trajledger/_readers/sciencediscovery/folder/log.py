"""One session of a data folder."""

from functools import partial
from pathlib import Path

import msgspec

from ...._errors import TrajledgerError
from ...._model.collector import collector_paused
from ...._storage.lines import stamp_of
from ...base import Reading
from ...choice import choose
from ...values import Json, fields, items, text
from ..assembly import assemble
from ..entries import Agent, Index, read_index
from ..trajectory import Trajectory, TrajectoryLog
from .blobs import Context
from .catalog import CATALOG, read_catalog, sessions_in
from .collect import Collector
from .events import Event, add_events
from .files import Files
from .journals import add_journal, journals_of
from .projection import Projection
from .segments import Segments
from .steps import Steps

_UNTIMED = "some records have no recorded time, so they are listed and not drawn"
_NO_CONTEXTS = "no model input of this session could be read"


class FolderLog(TrajectoryLog):
    poll_seconds = 2.0

    def __init__(self, root: Path, session: str | None) -> None:
        sessions = sessions_in(Files(root))
        if not sessions:
            raise TrajledgerError(f"{root} is a ScienceDiscovery data folder with no readable session in it.")
        self.id, self.name = choose(sessions, session, root), str(root)
        self._root = root
        self._files: Files | None = None
        self._contexts: dict[str, Context] = {}

    @collector_paused()
    def read(self) -> Reading | None:
        if self._files and not self._files.changed():
            return None
        # A folder that is gone is an error, not an empty session.
        stamp_of(self._root)
        files = Files(self._root)
        reading = assemble(self._trajectory(files))
        self._files = files
        return reading

    def holds(self, path: Path) -> bool:
        return self._root.resolve() in path.resolve().parents

    def _trajectory(self, files: Files) -> Trajectory:
        # A session that was imported from another installation comes with its trajectory ready-made.
        catalog, saved = read_catalog(files), files.json(name := f"research-trajectories/{self.id}.json")
        imported = read_index(msgspec.json.encode(fields(saved, "index")), partial(files.report, name))
        rows = [row for row in items(catalog, "subagents") if text(row, "sessionId") == self.id]
        rows.sort(key=lambda row: text(row, "createdAt") or "")
        subagents = {row["id"]: row for row in rows if files.allows(row.get("id"), CATALOG)}
        imported_runs = {run for run in items(saved, "runIds") if isinstance(run, str)}
        events = Collector(files, self.id, subagents).events(imported_runs)
        index = Index(self.id, _agents(self.id, subagents))
        _project(projection := Projection(files, index, self._contexts), events)

        entries = {entry.id: entry for entry in projection.ordered()}
        warnings = [
            *imported.warnings,
            *([_UNTIMED] if any(entry.timestamp is None for entry in entries.values()) else []),
            *([_NO_CONTEXTS] if events and not projection.contexts else []),
        ]
        index.agents += imported.agents
        index.entries, index.warnings = imported.entries | entries, list(dict.fromkeys(warnings))
        listed = {text(detail, "entry", "id") or "": detail for detail in items(saved, "details")}
        projection.summarise(fields(saved, "details") or listed)
        titles = (text(row, "title") for row in items(catalog, "sessions") if text(row, "id") == self.id)
        projection.title, projection.problems = next(titles, None), list(files.problems)
        return projection


def _agents(session: str, subagents: dict[str, Json]) -> list[Agent]:
    main = Agent(f"main:{session}", "Main Agent")
    children = (
        Agent(f"subagent:{name}", text(row, "input", "description"), main.id, text(row, "parentTurnId"))
        for name, row in subagents.items()
    )
    return [main, *children]


def _project(projection: Projection, events: list[Event]) -> None:
    """In this order: the older forms say which of the run events repeat them, and give them contexts."""
    streamed = {(event.entry.agent_id, event.agent_run) for event in events if event.agent_run}
    journals = list(journals_of(projection.files, projection.index.agents, streamed))
    timed = streamed | {(journal.agent.id, journal.run) for journal in journals}
    Steps(projection, Segments(projection, events), timed).add_all()
    for journal in journals:
        add_journal(projection, journal)
    journaled = {(each.agent.id, each.session_run(line)) for each in journals for line, _ in each.lines}
    add_events(projection, events, journaled)
