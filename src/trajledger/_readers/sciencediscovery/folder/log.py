"""One session of a data folder."""

from pathlib import Path

from ...._errors import TrajledgerError
from ...._model.json_text import TOO_DEEP
from ...._model.text import preview
from ...._storage.lines import stamp_of
from ...base import Reading
from ...choice import choose
from ...values import Json, text
from ..assembly import assemble
from ..entries import Agent, Index, Lost
from ..facts import Trajectory, facts_of, lost_facts, needs_value
from .catalog import CATALOG, SESSION_FOLDERS, read_catalog, sessions_in, subagents_of, title_of
from .collect import Collector
from .contexts import Context
from .details import FolderDetails
from .duplicates import Duplicates
from .events import Event
from .files import Files
from .imported import Imported, read_imported
from .journals import add_journal, journals_of
from .projection import Projection
from .segments import Segments
from .steps import Steps
from .streams import add_events

_UNTIMED = "some records have no recorded time, so they are listed and not drawn"
_NO_CONTEXTS = "no model input of this session could be read"


def is_data_folder(path: Path) -> bool:
    has_store = (path / CATALOG).is_file() and (path / "versioning").is_dir()
    return has_store or any((path / name).is_dir() for name in SESSION_FOLDERS)


class FolderLog:
    poll_seconds = 2.0

    def __init__(self, root: Path, session: str | None) -> None:
        sessions = sessions_in(Files(root))
        if not sessions:
            raise TrajledgerError(f"{root} is a ScienceDiscovery data folder with no readable session in it.")
        self.id, self.name = choose(sessions, session, root), str(root)
        self._root = root
        self._files: Files | None = None
        self._contexts: dict[str, Context] = {}

    def read(self) -> Reading | None:
        if self._files and not self._files.changed():
            return None
        # A folder that is gone is an error, not an empty session.
        stamp_of(self._root)
        files = Files(self._root)
        reading = assemble(self.trajectory(files))
        self._files = files
        return reading

    def holds(self, path: Path) -> bool:
        return self._root.resolve() in path.resolve().parents

    def image(self, image_id: str) -> None:
        return None

    def trajectory(self, files: Files) -> Trajectory:
        catalog, imported = read_catalog(files), read_imported(files, self.id)
        subagents = subagents_of(catalog, self.id, files)
        events = Collector(files, self.id, subagents).events(imported.runs)
        projection = Projection(files, _agents(self.id, subagents), self._contexts)
        _project(projection, events)

        entries = {entry.id: entry for entry in projection.ordered()}
        warnings = [
            *imported.index.warnings,
            *([_UNTIMED] if any(entry.timestamp is None for entry in entries.values()) else []),
            *([_NO_CONTEXTS] if events and not projection.contexts else []),
        ]
        agents = [*projection.agents, *imported.index.agents]
        index = Index(self.id, agents, imported.index.entries | entries, list(dict.fromkeys(warnings)))
        details = FolderDetails(projection, imported.details)
        trajectory = Trajectory(self.name, index, details, title=title_of(catalog, self.id))
        _summarise(trajectory, details, projection, imported)
        trajectory.problems = list(files.problems)
        return trajectory


def _agents(session: str, subagents: dict[str, Json]) -> list[Agent]:
    main = Agent(f"main:{session}", "Main Agent")
    children = (
        Agent(f"subagent:{name}", text(row, "input", "description"), main.id, text(row, "parentTurnId"))
        for name, row in subagents.items()
    )
    return [main, *children]


def _project(projection: Projection, events: list[Event]) -> None:
    """In this order: the older forms say which of the run events repeat them, and give them contexts."""
    streamed = {(event.agent, event.agent_run) for event in events if event.agent_run}
    journals = list(journals_of(projection.files, projection.agents, streamed))
    duplicates = Duplicates(events)
    timed = streamed | {(journal.agent.id, journal.run) for journal in journals}
    Steps(projection, Segments(projection, duplicates), timed).add_all()
    for journal in journals:
        add_journal(projection, journal)
    journaled = {(each.agent.id, each.session_run(line)) for each in journals for line, _ in each.lines}
    add_events(projection, events, journaled, duplicates.links)


def _summarise(
    trajectory: Trajectory, details: FolderDetails, projection: Projection, imported: Imported
) -> None:
    for entry in trajectory.index.entries.values():
        context = projection.contexts.get(entry.context_id or "")
        glance = context.glance if context else imported.glances.get(entry.id)
        if glance and entry.context_id:
            trajectory.inputs.setdefault(entry.context_id, (glance, entry))
        try:
            if needs_value(entry):
                trajectory.facts[entry.id] = facts_of(entry, details.value(entry))
        except (Lost, RecursionError) as error:
            cause = str(error) if isinstance(error, Lost) else TOO_DEEP
            trajectory.facts[entry.id] = lost_facts(cause)
            projection.files.report("versioning", f"{preview(entry.id)} has lost its content: {cause}")
