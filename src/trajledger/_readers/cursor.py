"""Cursor's agent transcripts. They hold what was said and called, but no result, usage, model or id."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from .._model.builder import Builder
from .._model.entities import MAIN_AGENT, Metadata, Record, Spawn, Status
from .._model.json_text import parse_json
from .._model.payload import Failure
from .._model.text import preview
from .._storage.files import open_lines
from .._storage.lines import Lines
from .._storage.paths import expanded
from .base import Listing, Reader
from .choice import only
from .core.children import ChildFiles
from .core.context import Context
from .core.dialects import block_of, blocks_of, call_of
from .core.lines import LineAgent, OneFileLog
from .core.messages import Block, Message, Response, preview_of, text_of
from .core.parser import MessageParser
from .core.pictures import Pictures
from .head import head_of
from .values import Json, at, fields, items, parsed_object, text, word

_FOLDER = "agent-transcripts"
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_TIME = re.compile(
    r"<timestamp>\w+, (\w{3})\w* (\d\d?), (\d{4}),?\s(\d\d?):(\d\d)\s([AP])M "
    r"\(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)</timestamp>"
)
_TAG = re.compile(r"\s*<([a-z_-]{1,60})[ >]")
# What Cursor asks in the user's name, when work in the background has ended.
_FOLLOW_UPS = ("Briefly inform the user about the task result", "Perform any necessary follow-up actions")
_WRAPPERS = ("CallMcpTool", "CallDynamicTool")
# It stands for reasoning that is not saved.
_HIDDEN = "[REDACTED]"


def _messages(row: Json) -> list[Message]:
    role, content = row.get("role"), at(row, "message", "content")
    if role == "user":
        messages = _prompt(blocks_of(content))
    elif role == "assistant":
        blocks = list(map(_block, items(content))) or blocks_of(content)
        messages = [Message("assistant", blocks=blocks, response=Response(status="ok"))]
    else:
        kind, status, error = word(row, "type", "role"), text(row, "status"), text(row, "error")
        messages = [Message("event", name=kind and preview(kind), preview=error or status or "")]
        if kind == "turn_ended":
            is_stopped = status == "aborted" or (error or "").startswith("User aborted")
            ending: Status = "cancelled" if is_stopped else "error" if status == "error" else "ok"
            if ending == "error" and error:
                messages = [Message("assistant", status="error", preview=error, is_sent=False)]
                messages[0].failure = Failure(None, error)
            messages[0].ends_turn = ending, status and preview(status)
    messages[0].raw = row
    return messages


def _prompt(blocks: list[Block]) -> list[Message]:
    """What the person typed, and what the editor put around it."""
    before, opening, rest = text_of(blocks).partition("<user_query>")
    typed, _, after = rest.rpartition("</user_query>") if "</user_query>" in rest else (rest, "", "")
    stamp = next(reversed(list(_TIME.finditer(before))), None)
    time, added = _time_of(stamp), ((before.replace(stamp[0], "") if stamp else before) + after).strip()
    tag, others = _TAG.match(added), [block for block in blocks if block.type != "text"]
    if not opening and added and not tag:
        typed, added = added, ""
    if typed.strip().startswith(_FOLLOW_UPS) or not (opening or typed):
        whole = [Block("text", f"{added}\n{typed.strip()}".strip()), *others]
        return [Message("context", time=time, blocks=whole, name=tag[1] if tag else "harness")]
    context = Message("context", time=time, blocks=[Block("text", added)], name=tag[1] if tag else "editor")
    prompt = Message("user", time=time, blocks=[Block("text", typed.strip()), *others])
    return [prompt, context] if added else [prompt]


def _time_of(stamp: re.Match[str] | None) -> float | None:
    with suppress(ValueError):
        if stamp:
            month, day, year, hour, minute, half, sign, hours, minutes = stamp.groups("0")
            clock = int(hour) % 12 + 12 * (half == "P"), int(minute)
            local = datetime(int(year), _MONTHS.index(month) + 1, int(day), *clock, tzinfo=UTC)
            ahead = (60 * int(hours) + int(minutes)) * (-1 if sign == "-" else 1)
            return 1000 * (local.timestamp() - 60 * ahead) if 1970 < local.year < 2200 else None
    return None


def _block(part: Any) -> Block:
    given = fields(part, "input")
    if text(part, "name") in _WRAPPERS and (name := text(given, "toolName")):
        server = word(given, "server", "namespace")
        name = name if server == "cursor" else f"mcp__{server or ''}__{name}"
        return call_of({"name": name, "input": given.get("arguments")})
    block = block_of(part)
    if block.type == "text" and block.text.rstrip().endswith(_HIDDEN):
        block.text = block.text.rstrip().removesuffix(_HIDDEN).rstrip()
    return block


class _Parser(MessageParser):
    def __init__(self, builder: Builder, context: Context, numbers: Iterator[int], agent: "_Agent") -> None:
        super().__init__(builder, context, numbers)
        builder.label, self._labels, self._count = agent.label, agent.labels, 0
        builder.unknown.add("tool_errors")
        # Those of the last reply, until something shows that they are over.
        self._running: list[Record] = []

    def read(self, messages: Sequence[Message]) -> None:
        """Keys do not count the marks of a turn's end, since Cursor removes those again."""
        message = messages[0]
        if message.role != "event" or message.ends_turn:
            is_under_way = any(call.action not in ("plan", "ask") for call in self._running)
            message.starts_turn = not is_under_way
            is_stopped = message.ends_turn and message.ends_turn[0] == "cancelled"
            for call in self._running:
                self.builder.put(replace(call, status="cancelled" if is_stopped else "ok"))
            self._running = []
        if message.role != "event" and not message.ends_turn:
            self._count += 1
            message.id = str(self._count)
        calls = [(at, block) for at, block in enumerate(message.blocks) if block.type == "call"]
        for number, block in calls if message.role == "assistant" else ():
            block.key = f"{message.id}.{number}"
        super().read(messages)
        for _, block in calls if message.role == "assistant" else ():
            self._running.append(call := self.builder.get(self.key_of("call", block.key or "")))
            if call.action == "agent" and (task := text(asked := parse_json(block.text), "prompt")):
                label = self._labels[task.strip()] = preview(text(asked, "description") or task)
                spawn = Spawn(call=call.key, label=label, task=preview(task), has_log=True)
                # One that resumes a sub-agent adds to the file of an earlier call.
                self.builder.spawns |= {} if asked.get("resume") else {call.key: spawn}

    def said(self, message: Message) -> Record:
        """Its time is only the minute at which the turn began. A timeline of just those would be empty."""
        self.builder.put(record := replace(super().said(message), start=None, end=None))
        self.cursor.ready = self.turns.end = None
        return record


class _Agent(LineAgent):
    never_logged = ("the results of calls",)
    metadata = Metadata(agent_name="Cursor")

    def __init__(self, lines: Lines, pictures: Pictures, name: str, label: str | None = None) -> None:
        super().__init__(lines, pictures, name, None if name == MAIN_AGENT else MAIN_AGENT)
        # The label of each task that it gave to a sub-agent.
        self.label, self.labels = label, dict[str, str]()

    def decode(self, line: bytes, is_full: bool) -> Sequence[Message]:
        return _messages(parsed_object(line))

    def new_parser(self, builder: Builder, context: Context, turn_numbers: Iterator[int]) -> MessageParser:
        return _Parser(builder, context, turn_numbers, self)


class CursorLog(OneFileLog):
    def __init__(self, path: Path, lines: Lines) -> None:
        self._pictures = Pictures()
        self._main = _Agent(lines, self._pictures, MAIN_AGENT)
        super().__init__(_id_of(path), path, self._main, self._pictures)
        folder = path.absolute().parent
        own = folder if folder.name == _stem(path) else folder / _stem(path)
        self._files: ChildFiles[tuple[Lines, str]] = ChildFiles(own)
        self._agents: dict[str, _Agent] = {}

    def children(self) -> list[_Agent]:
        """Only its task ties one to its call."""
        for path in self._files.below("subagents"):
            if (found := self._files.opened(path, _child_in)) and (name := _stem(path)) != MAIN_AGENT:
                lines, label = found[0], self._main.labels.get(found[1]) or preview(found[1])
                if name not in self._agents or self._agents[name].label != label:
                    self._agents[name] = _Agent(lines, self._pictures, name, label)
        return list(self._agents.values())

    def holds(self, path: Path) -> bool:
        return self._files.holds(path)


def _child_in(path: Path) -> tuple[Lines, str] | None:
    """With its task."""
    head = head_of(lines := open_lines(path))
    prompt = _first_prompt(head)
    return (lines, text_of(prompt.blocks) if prompt else "") if any(map(_is_line, head)) else None


def _first_prompt(head: list[bytes]) -> Message | None:
    said = (_messages(row)[0] for row in map(parse_json, head) if isinstance(row, dict))
    return next((each for each in said if each.role == "user"), None)


def _is_line(line: bytes) -> bool:
    """Other agents give such a line a type or an id, or put the role into its message."""
    row: Any = parse_json(line) if b'"role"' in line and b'"message"' in line else None
    is_said = at(row, "role") in ("user", "assistant") and isinstance(at(row, "message", "content"), list)
    return is_said and not {"type", "uuid", "id"} & row.keys() and "role" not in row["message"]


def _stem(path: Path) -> str:
    return path.name.partition(".")[0]


def _id_of(path: Path) -> str:
    return _stem(path) if _UUID.fullmatch(_stem(path)) else path.name


class CursorReader(Reader):
    format = "cursor"
    name = "Cursor"

    def usual_folders(self) -> list[Path]:
        return self.log_folders(Path(expanded("~/.cursor")))

    def log_folders(self, folder: Path) -> list[Path]:
        """Each project's folder also holds the tokens of its MCP servers."""
        if folder.name == ".cursor" or folder.match(".cursor/projects"):
            projects = folder / "projects" if folder.name == ".cursor" else folder
            return [projects / _FOLDER, *sorted(projects.glob(f"*/{_FOLDER}"))]
        return [folder / _FOLDER] if folder.match(".cursor/projects/*") and folder.name != _FOLDER else []

    def list_file(self, path: Path, head: list[bytes]) -> list[Listing] | None:
        if not any(map(_is_line, head)):
            return None
        prompt, parent = _first_prompt(head), path.parent.parent.name if path.match("*/subagents/*") else None
        created, title = (prompt.time, preview_of(prompt)) if prompt else (None, None)
        return [Listing(path=path, id=_id_of(path), parent=parent, created=created, title=title)]

    def open_file(self, path: Path, lines: Lines, head: list[bytes], session: str | None) -> CursorLog | None:
        if not any(map(_is_line, head)):
            return None
        log = CursorLog(path, lines)
        return only(log, session, path)
