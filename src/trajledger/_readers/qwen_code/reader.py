"""Opens a chat with its sub-agents, and finds the chats of a home."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..._model.builder import Builder
from ..._model.entities import MAIN_AGENT, Metadata
from ..._model.json_text import parse_json
from ..._model.text import preview
from ..._model.times import iso_milliseconds
from ..._storage.files import entries_of, note_beside, open_lines, peek_lines, plain_name
from ..._storage.lines import Lines
from ..._storage.paths import expanded
from ..base import Listing, Reader
from ..choice import only
from ..core.children import ChildFiles
from ..core.context import Context
from ..core.lines import LineAgent, OneFileLog
from ..core.messages import Message, preview_of
from ..core.parser import MessageParser
from ..core.pictures import Pictures
from ..head import entries_in
from ..values import Json, at, parsed_object, text, word
from .decoding import messages_of, told_by
from .parser import ChildParser, MainParser, Telemetry


@dataclass(frozen=True)
class Child:
    lines: Lines
    id: str
    parent: str | None
    label: str | None
    created: float | None
    # Its telemetry, and how many requests that had.
    told: tuple[Telemetry, int] | None = None


class ChatAgent(LineAgent):
    never_logged = ("the reminders that the harness adds",)

    def decode(self, line: bytes, is_full: bool) -> Sequence[Message]:
        messages = messages_of(parsed_object(line))
        return told_by(messages[0]) if self.lines.is_subset else messages


class MainAgent(ChatAgent):
    def __init__(self, lines: Lines, pictures: Pictures, first: Json) -> None:
        super().__init__(lines, pictures, created=iso_milliseconds(first.get("timestamp")))
        cwd, branch = text(first, "cwd"), text(first, "gitBranch") or None
        self.metadata = Metadata(cwd, None, branch, "Qwen Code", text(first, "version"))
        self.told: dict[str, Telemetry] = {}
        self._is_child, self.first_title = bool(_agent_of(first)), _first_prompt(lines)

    def new_parser(self, builder: Builder, context: Context, turn_numbers: Iterator[int]) -> MessageParser:
        if self._is_child:
            return ChildParser(builder, context, turn_numbers, [])
        return MainParser(builder, context, turn_numbers, self.lines, self.told)


class ChildAgent(ChatAgent):
    def __init__(self, child: Child, pictures: Pictures) -> None:
        super().__init__(child.lines, pictures, child.id, child.parent, child.created)
        self.child = child
        if child.lines.is_subset:
            self.never_logged = ("the sub-agent's task, reasoning and results",)

    def new_parser(self, builder: Builder, context: Context, turn_numbers: Iterator[int]) -> MessageParser:
        builder.label, told = self.child.label, self.child.told
        parser = ChildParser(builder, context, turn_numbers, told[0].requests if told else [])
        # Telemetry has no prompt to start a turn.
        if self.lines.is_subset:
            parser.turns.start(self.created, is_command=False, inherited=False)
        return parser


class ChatLog(OneFileLog):
    def __init__(self, path: Path, lines: Lines, first: Json) -> None:
        self._pictures = Pictures()
        self._main = MainAgent(lines, self._pictures, first)
        super().__init__(_agent_of(first) or first["sessionId"], path, self._main, self._pictures)
        chats = path.absolute().parent
        project = (chats.parent if chats.name == "archive" else chats).parent
        self._files: ChildFiles[Child] = ChildFiles(project / "subagents")
        self._streams: dict[str, ChildAgent] = {}

    def children(self) -> list[ChildAgent]:
        """One with a file is read again when the main file tells of more of its requests."""
        told = self._main.told
        found = {name: Child(each.lines, name, None, each.label, each.created) for name, each in told.items()}
        for path in self._files.below(self.id):
            if child := self._files.opened(path, _child_in):
                own = told.get(child.id)
                found[child.id] = replace(child, told=(own, len(own.requests)) if own else None)
        old, self._streams = self._streams, {}
        for child in sorted(found.values(), key=lambda each: each.created or 0):
            placed = replace(child, parent=child.parent if child.parent in self._streams else MAIN_AGENT)
            is_same = child.id in old and old[child.id].child == placed
            self._streams[child.id] = old[child.id] if is_same else ChildAgent(placed, self._pictures)
        return list(self._streams.values())

    def holds(self, path: Path) -> bool:
        return self._files.holds(path)


def _child_in(path: Path) -> Child | None:
    first = next(filter(_is_line, entries_in(lines := open_lines(path))), None)
    if first is None or (name := _agent_of(first)) is None or name == MAIN_AGENT:
        return None
    facts = parse_json(note_beside(path, f"{path.name.partition('.jsonl')[0]}.meta.json"))
    label = preview(text(facts, "description") or text(first, "agentName") or "") or None
    return Child(lines, name, text(facts, "parentAgentId"), label, iso_milliseconds(first.get("timestamp")))


def _agent_of(first: Json) -> str | None:
    return word(first, "agentId") if first.get("isSidechain") else None


def _is_line(entry: object) -> bool:
    """Claude Code's lines have the same keys but for these."""
    is_own = isinstance(at(entry, "message", "parts"), list) or isinstance(at(entry, "systemPayload"), dict)
    return is_own and bool(text(entry, "sessionId") and text(entry, "uuid"))


def _first_line(head: list[bytes]) -> Json | None:
    likely = (line for line in head if b'"parts"' in line or b'"systemPayload"' in line)
    first: Json | None = next(filter(_is_line, map(parse_json, likely)), None)
    return first


def _first_prompt(lines: Lines) -> str | None:
    said = (messages_of(entry)[0] for entry in entries_in(lines))
    return next((preview_of(each) for each in said if each.role == "user" and each.starts_turn), None)


class QwenCodeReader(Reader):
    format = "qwen-code"
    name = "Qwen Code"

    def usual_folders(self) -> list[Path]:
        root = os.environ.get("QWEN_RUNTIME_DIR") or os.environ.get("QWEN_HOME") or "~/.qwen"
        return [Path(expanded(root)) / "projects"]

    def log_folders(self, folder: Path) -> list[Path]:
        if folder.name == ".qwen" or any(map(_is_project, map(Path, entries_of(folder / "projects")))):
            # Early releases kept chats in `tmp`, in Gemini CLI's format.
            return [folder / "projects", *(Path(each, "chats") for each in entries_of(folder / "tmp"))]
        return [folder / "chats", folder / "subagents"] if _is_project(folder) else []

    def list_file(self, path: Path, head: list[bytes]) -> list[Listing] | None:
        plain = path.with_name(plain_name(path.name))
        if plain.name.endswith(".runtime.json") or plain.match("subagents/*/agent-*.meta.json"):
            return []
        if (first := _first_line(head)) is None:
            return None
        agent, created = _agent_of(first), iso_milliseconds(first.get("timestamp"))
        name, parent = (agent, first["sessionId"]) if agent else (first["sessionId"], None)
        title, cwd = _first_prompt(peek_lines(path)), text(first, "cwd")
        return [Listing(path=path, id=name, parent=parent, created=created, title=title, cwd=cwd)]

    def open_file(self, path: Path, lines: Lines, head: list[bytes], session: str | None) -> ChatLog | None:
        if (first := _first_line(head)) is None:
            return None
        return only(ChatLog(path, lines, first), session, path)


def _is_project(folder: Path) -> bool:
    """Its name is a path with each sign turned into a dash."""
    is_named = folder.parent.name == "projects" and (folder.name[:1] == "-" or folder.name[1:3] == "--")
    return is_named and os.path.isdir(folder / "chats")  # noqa: PTH112 - Path.is_dir raises where access is denied.
