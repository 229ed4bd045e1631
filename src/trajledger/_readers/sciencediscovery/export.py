"""The NDJSON export: an index, one line for each entry, and an end marker."""

import re
import zlib
from typing import Any

import msgspec
from msgspec import Raw, Struct

from ..._errors import TrajledgerError
from ..._model.entities import Problem
from ..._model.json_text import TOO_DEEP, UnreadableJson, decode
from ..._model.text import preview
from ..._storage.lines import Lines
from ..base import Reading
from ..core.exported import ExportedLog
from ..numbered import numbered_lines
from ..values import Json, count, parsed, text
from .assembly import assemble
from .entries import ABSENT, Entry, Index, converted, read_index
from .messages import glance_at
from .trajectory import ContextPart, Lost, OnDisk, Trajectory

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
    format: Any = None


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
    if header.type != "trajectory" or header.format == "trajledger":
        return None
    if header.schema_version not in (None, 1, "1"):
        raise TrajledgerError(
            f"{name} is a ScienceDiscovery export of schema version {header.schema_version!r:.20}, "
            "and only version 1 can be read. Look for a newer trajledger."
        )
    return header.session_id if isinstance(header.session_id, str) else ""


class ExportLog(ExportedLog):
    def reading_of(self, lines: Lines) -> Reading:
        reading = assemble(trajectory := Export(lines))
        self.id = trajectory.index.session
        return reading


class Export(Trajectory):
    def __init__(self, lines: Lines) -> None:
        super().__init__(lines.name, Index(""))
        self._places: dict[str, OnDisk] = {}
        numbered = numbered_lines(lines, self.problems)
        # The number of the line being read.
        self._number, _, data = next(numbered, (0, 0, b""))
        if session_in(data, lines.name) is None:
            raise TrajledgerError(f"{lines.name} does not start with a trajectory's index. Export it again.")
        try:
            self.index = read_index(data, self._report)
        except UnreadableJson as error:
            raise TrajledgerError(f"The index of {lines.name} is {error}. Export it again.") from None
        listed, marker = len(self.index.entries), None
        for self._number, position, data in numbered:
            try:
                line = _decoded(data)
                if line.type == "complete":
                    marker = {"entries": parsed(line.entries)}
                elif line.type != "entry":
                    self._report(f"a line of the unknown type {line.type!r:.60}")
                else:
                    self._add(line, OnDisk(lines, position, zlib.crc32(data)))
            except UnreadableJson as error:
                self._report(f"the line is {error}")
            except RecursionError:
                self._report(f"the line is {TOO_DEEP}")
        self._number = 0
        self._check(marker, listed)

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
        if entry.id not in self._places:
            raise Lost(_MISSING)
        return _decoded(self._places[entry.id].data())

    def _add(self, line: _Line, place: OnDisk) -> None:
        name, entries = text(line.entry, "id") or "", self.index.entries
        if name not in entries and (unlisted := converted(line.entry, Entry, self._report)):
            self._report(f"{preview(name)} is not in the index")
            entries[name] = unlisted
        if name in self._places:
            self._report(f"a second line for {preview(name)}")
        elif entry := entries.get(name):
            if entry.needs_value:
                self.keep(entry, parsed(line.value))
            given = line.context.input if isinstance(line.context, _Context) else ABSENT
            if entry.context_id and entry.context_id not in self.inputs and given != ABSENT:
                self.inputs[entry.context_id] = glance_at(given), entry
            self._places[name] = place

    def _check(self, marker: Json | None, listed: int) -> None:
        missing = [entry for name, entry in self.index.entries.items() if name not in self._places]
        for entry in missing:
            self.lose(entry, _MISSING)
        promised, read, report = count(marker, "entries"), len(self._places), self._report
        self.cut_short = bool(missing) or not promised == read == listed
        if marker is None:
            report(
                f"the export has no end marker: it is cut short, with details for {read} of {listed} entries"
            )
        elif self.cut_short:
            report(f"the end marker counts {promised} entries, the index lists {listed} and {read} were read")

    def _report(self, cause: str) -> None:
        self.problems.append(Problem(self.name, self._number or None, cause))


def _decoded(data: bytes) -> _Line:
    try:
        return decode(data, _LINE)
    except msgspec.ValidationError:
        raise UnreadableJson("not a JSON object") from None
