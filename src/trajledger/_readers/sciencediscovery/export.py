"""The NDJSON export: an index, one line for each entry, and an end marker."""

import re
import zlib
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw, Struct

from ..._errors import TrajledgerError
from ..._model.entities import Problem
from ..._model.json_text import TOO_DEEP, UnreadableJson, decode
from ..._model.text import preview
from ..._storage.files import open_lines
from ..._storage.lines import Lines, stamp_of
from ..base import Reading
from ..numbered import numbered_lines
from ..values import Json, count, parsed, text
from .assembly import assemble
from .entries import ABSENT, ContextPart, Entry, Index, Lost, Report, converted, read_index
from .facts import Trajectory, facts_of, lost_facts, needs_value
from .messages import glance_at

_MISSING = "the export lacks this entry's line"
_START = re.compile(rb'\s*\{\s*"type"\s*:\s*"trajectory"')


class _Context(Struct):
    input: Raw = ABSENT
    assembly: Raw = ABSENT
    state: Raw = ABSENT


class _Line(Struct, rename="camel"):
    type: Any = None
    entry: Any = None
    value: Raw = ABSENT
    context: _Context | list[Any] | str | float | bool | None = None
    entries: Raw = ABSENT
    session_id: Any = None
    schema_version: Any = None


_LINE = msgspec.json.Decoder(_Line)


def session_in(first_line: bytes, name: str) -> str | None:
    """The session's id, or None where this is not an export."""
    try:
        header = _decoded(first_line)
    except UnreadableJson as error:
        if not _START.match(first_line):
            return None
        raise TrajledgerError(
            f"{name} is a ScienceDiscovery export whose first line, the index, is {error}: "
            "it is cut short or was reformatted. Export it again."
        ) from None
    if header.type != "trajectory":
        return None
    if header.schema_version not in (None, 1, "1"):
        raise TrajledgerError(
            f"{name} is a ScienceDiscovery export of schema version {header.schema_version!r:.20}, "
            "and only version 1 can be read. Look for a newer trajledger."
        )
    return header.session_id if isinstance(header.session_id, str) else ""


class ExportLog:
    poll_seconds = 1.0

    def __init__(self, path: Path, lines: Lines, session: str) -> None:
        self.id, self.name = session, lines.name
        self._path, self._stamp = path, stamp_of(path)
        self._unread: Lines | None = lines

    def read(self) -> Reading | None:
        stamp = stamp_of(self._path)
        lines = self._unread if stamp == self._stamp else open_lines(self._path)
        if lines is None:
            return None
        trajectory = read_export(lines)
        reading = assemble(trajectory)
        self.id, self._stamp, self._unread = trajectory.index.session, stamp, None
        return reading

    def holds(self, path: Path) -> bool:
        return False

    def image(self, image_id: str) -> None:
        return None


class _ExportDetails:
    def __init__(self, lines: Lines) -> None:
        # Each entry's position, and a checksum of its line.
        self.places: dict[str, tuple[int, int]] = {}
        self._lines = lines

    def line(self, entry: Entry) -> Json:
        try:
            line = self._read(entry)
            return {"type": "entry", "entry": line.entry, "value": parsed(line.value)}
        except UnreadableJson as error:
            raise Lost(f"its line is {error}") from None

    def context(self, entry: Entry, part: ContextPart) -> Any:
        try:
            context = self._read(entry).context
            return parsed(getattr(context, part)) if isinstance(context, _Context) else None
        except (Lost, UnreadableJson):
            return None

    def _read(self, entry: Entry) -> _Line:
        if entry.id not in self.places:
            raise Lost(_MISSING)
        position, checksum = self.places[entry.id]
        data = self._lines.line_at(position)
        if zlib.crc32(data) != checksum:
            raise TrajledgerError(f"{self._lines.name} was rewritten after it was read. Refresh the session.")
        return _decoded(data)


def read_export(lines: Lines) -> Trajectory:
    problems: list[Problem] = []
    number = 0

    def report(cause: str) -> None:
        problems.append(Problem(lines.name, number or None, cause))

    numbered = numbered_lines(lines, problems)
    number, _, data = next(numbered, (0, 0, b""))
    if session_in(data, lines.name) is None:
        raise TrajledgerError(f"{lines.name} does not start with a trajectory's index. Export it again.")
    details = _ExportDetails(lines)
    trajectory = Trajectory(lines.name, _index(data, lines.name, report), details, problems=problems)
    listed, read, marker = len(trajectory.index.entries), 0, None
    for number, position, data in numbered:  # noqa: B007
        try:
            line = _decoded(data)
            if line.type == "complete":
                marker = {"entries": parsed(line.entries)}
            elif line.type != "entry":
                report(f"a line of the unknown type {line.type!r:.60}")
            elif entry := _entry(line, trajectory.index, details, report):
                _note(trajectory, entry, line)
                details.places[entry.id] = position, zlib.crc32(data)
                read += 1
        except UnreadableJson as error:
            report(f"the line is {error}")
        except RecursionError:
            report(f"the line is {TOO_DEEP}")
    number, missing = 0, [name for name in trajectory.index.entries if name not in details.places]
    trajectory.facts |= dict.fromkeys(missing, lost_facts(_MISSING))
    promised = count(marker, "entries")
    trajectory.cut_short = bool(missing) or not promised == read == listed
    if marker is None:
        report(f"the export has no end marker: it is cut short, with details for {read} of {listed} entries")
    elif trajectory.cut_short:
        report(f"the end marker counts {promised} entries, the index lists {listed} and {read} were read")
    return trajectory


def _index(data: bytes, name: str, report: Report) -> Index:
    try:
        return read_index(data, report)
    except UnreadableJson as error:
        raise TrajledgerError(f"The index of {name} is {error}. Export it again.") from None


def _entry(line: _Line, index: Index, details: _ExportDetails, report: Report) -> Entry | None:
    name = text(line.entry, "id") or ""
    if name in details.places:
        report(f"a second line for {preview(name)}")
        return None
    if name not in index.entries and (entry := converted(line.entry, Entry, report)):
        report(f"{preview(name)} is not in the index")
        index.entries[name] = entry
    return index.entries.get(name)


def _note(trajectory: Trajectory, entry: Entry, line: _Line) -> None:
    if needs_value(entry):
        trajectory.facts[entry.id] = facts_of(entry, parsed(line.value))
    given = line.context.input if isinstance(line.context, _Context) else ABSENT
    if entry.context_id and entry.context_id not in trajectory.inputs and given != ABSENT:
        trajectory.inputs[entry.context_id] = glance_at(given), entry


def _decoded(data: bytes) -> _Line:
    try:
        return decode(data, _LINE)
    except msgspec.ValidationError:
        raise UnreadableJson("not a JSON object") from None
