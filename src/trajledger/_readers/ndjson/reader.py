"""Opens an export, checks it against its index and its end marker, and notes where its payloads are."""

from pathlib import Path

from ..._model.annotations import Annotation
from ..._model.entities import Problem, Record, Spawn
from ..._model.json_text import UnreadableJson
from ..._model.text import preview
from ..._storage.lines import Lines
from ..base import Listing, Reader, Reading
from ..choice import only
from ..core.exported import ExportedLog
from ..numbered import numbered_lines
from ..origins import origin_of
from . import wire
from .assembly import build
from .header import label_in, listing_of, read_header
from .line_index import Line, LineIndex, line_of
from .source import ExportSource, SharedItems


class NdjsonReader(Reader):
    format = "ndjson"
    name = "trajledger's NDJSON export"

    def list_file(self, path: Path, head: list[bytes]) -> list[Listing] | None:
        label = label_in(head[0], str(path)) if head else None
        return None if label is None else [listing_of(path, label)]

    def open_file(
        self, path: Path, lines: Lines, head: list[bytes], session: str | None
    ) -> "NdjsonLog | None":
        label = label_in(head[0], lines.name) if head else None
        return None if label is None else only(NdjsonLog(path, lines, label.session), session, path)


class NdjsonLog(ExportedLog):
    _places: LineIndex | None = None

    def reading_of(self, lines: Lines) -> Reading:
        contents = _Contents(lines)
        self.id, self._places = contents.header.session, contents.places
        carried = contents.header.annotations
        origin_of(self).annotations = [
            (wire.from_wire(Annotation, each, "gone"), not each.gone) for each in carried
        ]
        return contents.reading()

    def image(self, image_id: str) -> bytes | None:
        image: bytes | None = self._places.item("images", image_id) if self._places else None
        return image


class _Contents:
    def __init__(self, lines: Lines) -> None:
        self.places, self._name = LineIndex(lines), lines.name
        self._problems: list[Problem] = []
        numbered = numbered_lines(lines, self._problems)
        self.header = read_header(next(numbered, (0, 0, b""))[2], lines.name)
        self._unread = {each.key for each in (*self.header.entries, *self.header.untimed_entries)}
        self._records: dict[str, list[tuple[int, Record]]] = {agent.id: [] for agent in self.header.agents}
        self._promised: int | None = None
        for number, position, data in numbered:
            try:
                line = line_of(data)
                self._take(line)
                self.places.note(line, position, data)
            except UnreadableJson as error:
                self._problems.append(Problem(lines.name, number, f"the line is {preview(str(error))}"))

    def _take(self, line: Line) -> None:
        if self._promised is not None:
            raise UnreadableJson("after the end marker")
        if isinstance(line, wire.Complete):
            self._promised = line.entries
            return
        record = line.record
        if record.key not in self._unread:
            raise UnreadableJson(f"for {record.key}, which is not in the index or has a line already")
        if record.agent not in self._records or not record.key.startswith(record.agent):
            raise UnreadableJson(f"for {record.key}, whose agent is not in the index")
        self._unread.remove(record.key)
        self._records[record.agent].append((line.position, wire.from_wire(Record, record)))

    def reading(self) -> Reading:
        agents, shared = self.header.agents, SharedItems(self.places)
        builders = {agent.id: build(agent, self._records[agent.id], self._name) for agent in agents}
        for agent in agents:
            if agent.parent and agent.spawned_by:
                builders[agent.parent].spawns[agent.id] = Spawn(call=agent.spawned_by, child=agent.id)
        shortfall = self._shortfall()
        problems = [
            *(wire.from_wire(Problem, problem) for problem in self.header.problems),
            *self._problems,
            *([Problem(self._name, None, shortfall)] if shortfall else []),
        ]
        builders[agents[0].id].problems = {(i, each.cause): each for i, each in enumerate(problems)}
        return Reading(
            [(ExportSource(agent, self.places, shared), builders[agent.id]) for agent in agents],
            cut_short=bool(shortfall) or not self.header.source_complete,
        )

    def _shortfall(self) -> str | None:
        read = len(self.places.records)
        listed = read + len(self._unread)
        promised = self._promised
        if promised is None:
            return f"the export has no end marker: it is cut short, with {read} of {listed} entries"
        if not promised == listed == read:
            return f"the end marker counts {promised} entries, the index lists {listed} and {read} were read"
        return None
