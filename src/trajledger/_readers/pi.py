"""Sessions of the pi coding agent: a tree of entries in one file."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from .._model.builder import Builder
from .._model.entities import Metadata, Status, Usage
from .._model.json_text import parse_json
from .._model.text import preview
from .._model.times import iso_milliseconds
from .._storage.files import has_settings
from .._storage.lines import Lines
from .._storage.paths import expanded
from .base import Listing, Reader
from .choice import only
from .core.context import Context
from .core.dialects import blocks_of, call_of, failure_in, tool_schemas
from .core.lines import LineAgent, OneFileLog
from .core.messages import Block, Compaction, Message, Response, SetupChange, preview_of, text_of
from .core.parser import MessageParser
from .core.pictures import Pictures
from .values import Json, amount, count, epoch_ms, exit_code, fields, items, parsed_object, string, text, word
from .work.people import own_command

_STATUSES: dict[str | None, Status] = {"error": "error", "aborted": "cancelled", "unfinished": "unfinished"}
# The last line of a result that a person's interrupt or next message brought about.
_STOPPED = ("Command aborted", "Operation aborted", "Skipped due to queued user message.")
# What `/skill:name words` is sent as.
_SKILL = re.compile(r'<skill name="([^"]+)" location=.*?</skill>(.*)', re.DOTALL)
# OpenClaw, which is built on pi, puts facts about the channel ahead of a message, and speaks up itself.
_CHANNEL = " (untrusted metadata):\n```json\n"
_LEAD = re.compile(
    r"\s*(?:\[\w{3} \d{4}-\d\d-\d\d [^]]{,30}\] )?"
    r"(?:\[cron:[^]]{,200}\] |\[Subagent Context\](?s:.{,1000}?)\[Subagent Task\]: )?"
)
_GATEWAY = re.compile(r"A new session was started via /new|System: \[\d{4}-\d\d-\d\d ")
_FAILED = ("error", "failed", "forbidden")
_FIRST_TYPES = ("message", "compaction", "model_change", "thinking_level_change")
_COUNTS = ("input", "cacheRead", "cacheWrite", "output", "reasoning")
# Of a compaction.
_SLOWEST_MS = 300_000
_SHOWN = ("name", "modelId", "thinkingLevel", "label", "customType", "kind", "cwd")


class PiAgent(LineAgent):
    never_logged = ("what extensions change",)

    def __init__(self, lines: Lines, pictures: Pictures, header: Json) -> None:
        super().__init__(lines, pictures, created=iso_milliseconds(header.get("timestamp")))
        self.metadata = Metadata(cwd=text(header, "cwd"), agent_name="pi")
        # A fork opens with copies, which keep their times.
        self._forked_at = self.created if header.get("parentSession") else None

    def decode(self, line: bytes, is_full: bool) -> Sequence[Message]:
        entry = parsed_object(line)
        messages, time = _messages(entry), iso_milliseconds(entry.get("timestamp"))
        inherited = bool(self._forked_at and time and time < self._forked_at)
        for message in messages:
            message.time, message.inherited = time, inherited
        if "parentId" in entry:
            messages[0].id, messages[0].parent = word(entry, "id"), word(entry, "parentId")
        return messages

    def new_parser(self, builder: Builder, context: Context, turn_numbers: Iterator[int]) -> MessageParser:
        return _Parser(builder, context, turn_numbers)


class _Parser(MessageParser):
    def take(self, message: Message) -> None:
        time, response, facts = message.time or 0, message.response, message.compaction
        if response and facts and (facts.keeps_all or time - (self.cursor.ready or time) > _SLOWEST_MS):
            # The time since the last entry is mostly that of the person who asked for the summary.
            response.start, response.is_estimated = message.time, True
            response.billing = (response.billing or {}) | {"end": None}
        super().take(message)


def _messages(entry: Json) -> list[Message]:
    if entry.get("type") == "message" and type(said := entry.get("message")) is dict:
        message = _message(said)
        message.raw = said
        if "nestedCalls" not in said:
            return [message]
        return [message, *(_nested(each, message.call_id) for each in items(said, "nestedCalls", "calls"))]
    kind, response = string(entry.get("type")), _paid(entry)
    if kind in ("compaction", "branch_summary"):
        is_branch, kept = kind == "branch_summary", [(word(entry, "firstKeptEntryId") or "", None)]
        facts = Compaction(count(entry, "tokensBefore"), () if is_branch else kept, is_branch)
        name, summary = "branch summary" if is_branch else None, blocks_of(entry.get("summary"))
        return [Message("compaction", blocks=summary, name=name, response=response, compaction=facts)]
    if kind == "custom_message":
        return [Message("context", blocks=blocks_of(entry.get("content")), name=_extension(entry))]
    shown = word(entry, *_SHOWN) or ""
    event = Message("event", name=kind and preview(kind), preview=shown, response=response)
    if kind == "session_info":
        event.title = preview(text(entry, "name") or "")
    elif kind == "context_edit":
        new = entry.get("replacement")
        event.replaces = word(entry, "targetId")
        event.blocks = blocks_of(new.get("content") if isinstance(new, dict) else new)
    return [event]


def _message(said: Json) -> Message:
    role, blocks = said.get("role"), blocks_of(said.get("content"))
    if role == "user":
        return _prompt(blocks)
    if role == "assistant":
        if said.get("provider") == "openclaw":
            return Message("assistant", blocks=blocks)
        response = _response(said)
        response.start = epoch_ms(said.get("timestamp"))
        if "ttft" in said and response.start and (took := amount(said, "ttft")) is not None:
            response.first_token = response.start + took
        error = text(said, "errorMessage") if response.status == "error" else None
        failure = failure_in(error) if error else None
        return Message("assistant", blocks=blocks, response=response, failure=failure)
    if role == "toolResult":
        result = Message("tool", blocks=blocks, call_id=word(said, "toolCallId"), meta=said.get("details"))
        result.exit_code = exit_code(result.meta, "exitCode")
        if said.get("isError") is True or text(result.meta, "status") in _FAILED:
            result.status = "cancelled" if text_of(blocks).rstrip().endswith(_STOPPED) else "error"
        if "durationMs" in said or "usage" in said:
            result.duration_ms, result.response = amount(said, "durationMs"), _paid(said)
        return result
    if role == "system":
        return Message("system", setup=_setup(said, text_of(blocks)))
    if role == "bashExecution":
        return own_command(said, text(said, "output"), is_sent=not said.get("excludeFromContext"))
    return Message("context", blocks=blocks, name=_extension(said))


def _prompt(blocks: list[Block]) -> Message:
    if skill := _SKILL.match(sent := text_of(blocks)):
        return Message("user", blocks=blocks, preview=f"/skill:{skill[1]}{skill[2]}")
    _, channel, rest = sent.rpartition(_CHANNEL)
    if not channel and _GATEWAY.match(sent):
        return Message("context", blocks=blocks, name="harness")
    typed = _LEAD.sub("", rest.partition("\n```")[2] if channel else sent, count=1)
    return Message("user", blocks=blocks, preview=typed or None)


def _extension(value: Json) -> str:
    return preview(word(value, "customType") or "extension")


def _nested(call: Any, parent: str | None) -> Message:
    status, blocks = _STATUSES.get(text(call, "status"), "ok"), [call_of(call)]
    took = amount(call, "durationMs")
    return Message("subtool", blocks=blocks, call_id=parent, status=status, duration_ms=took)


def _setup(said: Json, content: str) -> SetupChange:
    sections = {name: string(value) for name, value in fields(said, "sections").items()}
    return SetupChange(
        sections=({"": content} if content else {}) | sections,
        tools_added=tool_schemas(said.get("toolsAdded")),
        tools_removed=[string(each) or text(each, "name") or "" for each in items(said, "toolsRemoved")],
    )


def _paid(value: Json) -> Response | None:
    return response if (response := _response(value)).usage else None


def _response(value: Json) -> Response:
    stop, used = string(value.get("stopReason")), fields(value, "usage")
    fresh, read, written, output, reasoning = map(count, map(used.get, _COUNTS))
    prompt = None if fresh is None else fresh + (read or 0) + (written or 0)
    response = Response(
        id=string(value.get("responseId")),
        model=string(value.get("model")),
        provider=string(value.get("provider")),
        # All zeros stand for "not recorded".
        usage=Usage(prompt, read, written, output, reasoning) if prompt or output else None,
        stop_reason=stop,
        status=_STATUSES.get(stop),
    )
    if "cost" in used or "cacheWrite1h" in used:
        response.billing = {
            "cache_write_1h_tokens": count(used.get("cacheWrite1h")),
            # It is 0 for any model that pi has no price for.
            "recorded_cost_usd": amount(used, "cost", "total") or None,
        }
    return response


def _header(path: Path, head: list[bytes]) -> Json | None:
    """Other agents open with a `session` line too. A slice without one is called after its file."""
    objects = (entry for entry in map(parse_json, head) if isinstance(entry, dict))
    if head and b'"parentId"' in head[0]:
        match parse_json(head[0]):
            case {"type": "message", "id": str(), "parentId": _, "message": {"role": _, "timestamp": int()}}:
                return {"id": path.name}
    if not any(b'"session"' in line for line in head[:3]) or (header := next(objects, None)) is None:
        return None
    later = list(objects)
    fits = any("parentId" in entry or entry.get("type") in _FIRST_TYPES for entry in later) or not later
    has_fields = text(header, "id") and {"cwd", "timestamp"} <= header.keys()
    return header if fits and has_fields and header.get("type") == "session" else None


class PiReader(Reader):
    format = "pi"
    name = "pi"

    def usual_folders(self) -> list[Path]:
        home, moved = (os.environ.get(f"PI_CODING_AGENT_{name}") for name in ("DIR", "SESSION_DIR"))
        return [Path(expanded(moved)) if moved else Path(expanded(home or "~/.pi/agent")) / "sessions"]

    def log_folders(self, folder: Path) -> list[Path]:
        if folder.name == ".openclaw" or os.path.exists(folder / "openclaw.json"):  # noqa: PTH110
            return sorted(folder.glob("agents/*/sessions"))
        is_home = any((folder / "sessions").glob("--*--")) and has_settings(folder)
        return [folder / "sessions"] * is_home

    def list_file(self, path: Path, head: list[bytes]) -> list[Listing] | None:
        if (header := _header(path, head)) is None:
            return None
        first = [_messages(entry)[0] for entry in map(parse_json, head) if isinstance(entry, dict)]
        titles = [each.title for each in reversed(first)] + [preview_of(m) for m in first if m.role == "user"]
        created, title = iso_milliseconds(header.get("timestamp")), next(filter(None, titles), None)
        return [Listing(path=path, id=header["id"], created=created, title=title, cwd=text(header, "cwd"))]

    def open_file(
        self, path: Path, lines: Lines, head: list[bytes], session: str | None
    ) -> OneFileLog | None:
        if (header := _header(path, head)) is None:
            return None
        log = OneFileLog(header["id"], path, PiAgent(lines, pictures := Pictures(), header), pictures)
        return only(log, session, path)
