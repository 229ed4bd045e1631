"""Opens a session's events, and finds the sessions of a home."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..._model.builder import Builder
from ..._model.entities import Metadata
from ..._model.json_text import parse_json
from ..._model.text import preview
from ..._model.times import iso_milliseconds
from ..._storage.files import entries_of, has_settings, note_beside, peek_lines
from ..._storage.lines import Line, Lines
from ..._storage.paths import expanded
from ..._storage.subset import SubsetLines
from ..base import Listing, Reader
from ..choice import only
from ..core.context import Context
from ..core.lines import LineAgent, OneFileLog
from ..core.messages import Message, preview_of
from ..core.pictures import Pictures
from ..head import entries_in
from ..values import Json, fields, parsed_object, string, text
from .decoding import message_of
from .parser import EventParser, MainParser

_STATE = "session-state"
_OF_CHILD = re.compile(rb'"(?:agentId|parentToolCallId)"')
# A YAML value that is plain, quoted, or the first line of a block.
_NAME = re.compile(r"^(?:name|summary): +(?:[|>][-+\d]*\s+)?(.+)", re.MULTILINE)


class EventAgent(LineAgent):
    never_logged = ("the reminders that the harness adds",)
    label: str | None = None

    def decode(self, line: bytes, is_full: bool) -> Sequence[Message]:
        return [message_of(parsed_object(line))]

    def new_parser(self, builder: Builder, context: Context, turn_numbers: Iterator[int]) -> EventParser:
        builder.label = self.label
        return EventParser(builder, context, turn_numbers)


class MainAgent(EventAgent):
    def __init__(self, lines: Lines, pictures: Pictures, start: Json, title: str | None) -> None:
        super().__init__(lines, pictures, created=iso_milliseconds(start.get("startTime")))
        cwd, repo, branch = (text(start, "context", name) for name in ("cwd", "repository", "branch"))
        self.metadata = Metadata(cwd, repo, branch, "Copilot CLI", text(start, "copilotVersion"))
        self._title, self.first_title = title, _first_prompt(lines)
        # The sub-agents, whose lines lie in the main file.
        self.children: dict[str, EventAgent] = {}

    def new_parser(self, builder: Builder, context: Context, turn_numbers: Iterator[int]) -> EventParser:
        if context.from_top:
            self.children.clear()
        builder.title = self._title or builder.title
        parser = MainParser(builder, context, turn_numbers, self._start_child)
        parser.replies.git_branch = self.metadata.git_branch if self.metadata else None
        return parser

    def page_start(self, lines: Iterable[Line]) -> int | None:
        return super().page_start(line for line in lines if not _OF_CHILD.search(line[1]))

    def _start_child(self, name: str, parent: str, label: str | None, created: float | None) -> list[int]:
        lines = SubsetLines(self.lines)
        self.children[name] = agent = EventAgent(lines, self._pictures, name, parent, created)
        agent.label = label
        return lines.positions


class EventLog(OneFileLog):
    def __init__(self, path: Path, lines: Lines, start: Json) -> None:
        main = MainAgent(lines, pictures := Pictures(), start, _given_name(path))
        super().__init__(start["sessionId"], path, main, pictures)
        self._children = main.children

    def children(self) -> list[EventAgent]:
        return list(self._children.values())


def _start_in(head: list[bytes]) -> Json | None:
    events = map(parse_json, (line for line in head if b'"session.start"' in line))
    starts = (fields(each, "data") for each in events if text(each, "type") == "session.start")
    return next((each for each in starts if text(each, "sessionId")), None)


def _first_prompt(lines: Lines) -> str | None:
    said = map(message_of, entries_in(lines))
    return next((preview_of(each) for each in said if each.role == "user"), None)


def _given_name(log: Path) -> str | None:
    found = _NAME.search(note_beside(log, "workspace.yaml")) if log.name.startswith("events.") else None
    name = found[1].strip() if found else ""
    if name.startswith("'"):
        name = name[1:].removesuffix("'").replace("''", "'")
    elif name.startswith('"'):
        name = string(parse_json(name)) or name
    return preview(name) or None


class CopilotCliReader(Reader):
    format = "copilot-cli"
    name = "Copilot CLI"

    def usual_folders(self) -> list[Path]:
        return [Path(expanded(os.environ.get("COPILOT_HOME") or "~/.copilot")) / _STATE]

    def log_folders(self, folder: Path) -> list[Path]:
        has_state = os.path.isdir(folder / _STATE)  # noqa: PTH112 - It never raises.
        return [folder / _STATE] if folder.name == ".copilot" or (has_state and has_settings(folder)) else []

    def log_files(self, folder: Path) -> list[Path] | None:
        """A session's folder also holds whatever files the agent made for itself."""
        if folder.parent.name != _STATE:
            return None
        return [Path(entry) for entry in entries_of(folder) if entry.name.startswith("events.jsonl")]

    def list_file(self, path: Path, head: list[bytes]) -> list[Listing] | None:
        if (start := _start_in(head)) is None:
            return None
        created, cwd = iso_milliseconds(start.get("startTime")), text(start, "context", "cwd")
        title = _first_prompt(peek_lines(path))
        return [Listing(path=path, id=start["sessionId"], created=created, title=title, cwd=cwd)]

    def given_name(self, listing: Listing) -> str | None:
        return _given_name(listing.path)

    def open_file(self, path: Path, lines: Lines, head: list[bytes], session: str | None) -> EventLog | None:
        if (start := _start_in(head)) is None:
            return None
        return only(EventLog(path, lines, start), session, path)
