"""Opens a chat with its sub-agents, and finds the chats of a home."""

import os
import zlib
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from ..._model.builder import Builder
from ..._model.entities import MAIN_AGENT, Metadata, Record
from ..._model.json_text import json_text
from ..._model.times import iso_milliseconds
from ..._storage.files import entries_of, open_lines, peek_lines
from ..._storage.lines import Line, Lines
from ..._storage.paths import expanded
from ..._storage.unpacked import UnpackedLines
from ..base import Listing, Reader
from ..choice import only
from ..core.children import ChildFiles
from ..core.context import Context
from ..core.lines import LineAgent, OneFileLog
from ..core.messages import Message
from ..core.payloads import Unit
from ..core.pictures import Pictures
from ..head import entries_in, head_of
from ..values import items, parsed_object, text
from .decoding import PROGRAMS, messages_of
from .files import Opening, as_lines, opening_of
from .parser import ChatParser


class ChatAgent(LineAgent):
    never_logged = ("how the CLI shortened earlier results",)
    rewrites_messages = True

    def __init__(
        self, path: Path, lines: Lines, opening: Opening, pictures: Pictures, parent: str | None = None
    ) -> None:
        self.id: str = opening.header["sessionId"]
        own = UnpackedLines(path, lines.name, as_lines(lines)) if opening.is_document else lines
        created = iso_milliseconds(opening.header.get("startTime"))
        super().__init__(own, pictures, self.id if parent else MAIN_AGENT, parent, created)
        self.metadata = Metadata(cwd=opening.cwd, agent_name=_program_of(path, own))
        self._is_child = bool(parent) or opening.header.get("kind") == "subagent"
        self.first_title = None if parent else opening.title
        self._listed: dict[int, tuple[int, int]] = {}

    def decode(self, line: bytes, is_full: bool) -> Sequence[Message]:
        return messages_of(parsed_object(line))

    def new_parser(self, builder: Builder, context: Context, turn_numbers: Iterator[int]) -> ChatParser:
        if self.metadata and self.metadata.agent_name == PROGRAMS["qwen"]:
            # Some of its releases log no calls, so only a call shows that they can be counted.
            builder.unknown |= {"tool_calls", "tool_errors"}
        return ChatParser(builder, context, turn_numbers, self._listed, self._is_child)

    def page_start(self, lines: Iterable[Line]) -> int | None:
        """A prompt that a reply follows, unlike a compaction's copy of one."""
        prompt = None
        for position, line in lines:
            for first in self._decoded(line, is_full=False)[:1]:
                if prompt and first.response and first.response.usage:
                    return prompt
                prompt = position if first.role == "user" and first.starts_turn else None
        return None

    def units(self, positions: Iterable[int], is_full: bool = True) -> dict[int, Unit]:
        wanted = set(positions)
        listed = {at: self._listed[at] for at in wanted if at in self._listed}
        found = super().units(wanted - listed.keys(), is_full)
        lines = super().units((line for line, _ in listed.values()), is_full=False)
        for at, (line, number) in listed.items():
            for edit in lines[line].messages[:1] if line in lines else ():
                for entry in items(edit.meta, "$set", "messages")[number : number + 1]:
                    found[at] = Unit(at, json_text(entry), messages_of(entry))
        return found

    def is_plain(self, record: Record) -> bool:
        """A reply that was written again has its text in each line."""
        is_repeated = record.kind == "assistant" and len(record.lines) > 1
        return not is_repeated and record.lines[0] not in self._listed and super().is_plain(record)


class ChatLog(OneFileLog):
    def __init__(self, path: Path, lines: Lines, opening: Opening) -> None:
        self._pictures = Pictures()
        self._main = main = ChatAgent(path, lines, opening, self._pictures)
        super().__init__(main.id, path, main, self._pictures)
        chats = path.absolute().parents[1 if _parent_of(path, opening) else 0]
        self._files: ChildFiles[ChatAgent] = ChildFiles(chats)

    def children(self) -> list[ChatAgent]:
        """Each agent's are in a folder that is named after it."""
        agents = {self._main.id: self._main, MAIN_AGENT: self._main}
        for parent in (family := [self._main]):
            for path in self._files.below(parent.id):
                child = self._files.opened(path, partial(self._open_child, parent.agent))
                if child and agents.setdefault(child.id, child) is child:
                    family.append(child)
        return family[1:]

    def holds(self, path: Path) -> bool:
        return self._files.holds(path)

    def _open_child(self, parent: str, path: Path) -> ChatAgent | None:
        opening = opening_of(path, lines := open_lines(path), head_of(lines))
        return ChatAgent(path, lines, opening, self._pictures, parent) if opening else None


def _program_of(path: Path, lines: Lines) -> str:
    """Until the first reply, only the folder tells."""
    kinds = (kind for entry in entries_in(lines) if (kind := text(entry, "type")) in PROGRAMS)
    return PROGRAMS[next(kinds, None) or ("qwen" if ".qwen" in path.parts else "gemini")]


def _parent_of(path: Path, opening: Opening) -> str | None:
    folder = path.absolute().parent.name
    return folder if opening.header.get("kind") == "subagent" and folder not in ("chats", "") else None


class GeminiCliReader(Reader):
    format = "gemini-cli"
    name = "Gemini CLI"

    def usual_folders(self) -> list[Path]:
        home = Path(expanded(os.environ.get("GEMINI_CLI_HOME") or "~"))
        # The releases of Qwen Code that wrote this format had no variable to move their home.
        return [home / ".gemini" / "tmp", Path(expanded("~/.qwen/tmp"))]

    def log_folders(self, folder: Path) -> list[Path]:
        if _is_home(folder):
            return [folder / "tmp"]
        if folder.name == "tmp" and _is_home(folder.parent):
            return [Path(project, "chats") for project in entries_of(folder)]
        is_project = folder.parent.name == "tmp" and _is_home(folder.parent.parent)
        return [folder / "chats"] if is_project else []

    def list_file(self, path: Path, head: list[bytes]) -> list[Listing] | None:
        if (opening := opening_of(path, peek_lines(path), head)) is None:
            return None
        updated = iso_milliseconds(opening.header.get("lastUpdated"))
        listing = Listing(
            path=path,
            id=opening.header["sessionId"],
            parent=_parent_of(path, opening),
            # Resuming a document copies it to lines. Of several copies of a document, one that is latest.
            rank=(0, int(updated or 0), zlib.crc32(bytes(path))) if opening.is_document else (1,),
            # A chat that starts anew keeps its id.
            part=text(opening.header, "startTime"),
            created=iso_milliseconds(opening.header.get("startTime")),
            title=opening.title,
            cwd=opening.cwd,
        )
        return [listing] if opening.has_talk else []

    def open_file(self, path: Path, lines: Lines, head: list[bytes], session: str | None) -> ChatLog | None:
        if (opening := opening_of(path, lines, head)) is None:
            return None
        return only(ChatLog(path, lines, opening), session, path)


def _is_home(folder: Path) -> bool:
    is_named = folder.name in (".gemini", ".qwen")
    return is_named or all(os.path.exists(folder / n) for n in ("projects.json", "tmp"))  # noqa: PTH110
