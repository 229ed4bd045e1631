"""What a rollout's first line says of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from ..._model.entities import Metadata
from ..._model.json_text import parse_json
from ..._model.text import preview
from ..._model.times import iso_milliseconds
from ..._storage.files import peek_lines
from ..._storage.lines import Lines
from ..core.messages import Message
from ..values import at, text
from .decoding import asked_in, is_unmarked, line_or_none, messages_of, sets_goal, typed_text
from .meter import Count

UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"

_TIME_ORDERED = re.compile(r"([0-9a-f]{8})-([0-9a-f]{4})-7[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}")
_OWN_LINES = ("session_meta", "response_item", "event_msg", "turn_context", "token_usage_record")
_REVIEWED = re.compile(rf"^>>> TRANSCRIPT (?:DELTA )?END\s+Reviewed Codex session id: ({UUID})", re.MULTILINE)
_LINES_TO_A_PROMPT = 40
_UNNAMED = Metadata(agent_name="Codex")


class HistoryBase(msgspec.Struct, frozen=True):
    thread_id: str | None = None
    end_ordinal_exclusive: Count = 0


@dataclass(frozen=True, kw_only=True)
class Header:
    id: str
    created: float | None = None
    # When the line was written, which tells a thread's files apart.
    written: float | None = None
    metadata: Metadata = _UNNAMED
    provider: str | None = None
    # Of a sub-agent.
    parent: str | None = None
    label: str | None = None
    forked_from: str | None = None
    own_from_ordinal: int | None = None
    base: HistoryBase | None = None
    is_bare: bool = False
    is_stand_in: bool = False

    @property
    def lacks_parent(self) -> bool:
        """Whether it is a reviewer of approvals, and does not say whose."""
        return self.label == "guardian" and self.parent is None

    @property
    def continues(self) -> bool:
        """Whether its running sum starts from another's."""
        return bool(self.base or self.forked_from or self.own_from_ordinal)


def read_header(line: bytes) -> Header | None:
    match value := parse_json(line):
        case {"type": "session_meta", "payload": meta}:
            return header_of(meta, iso_milliseconds(value.get("timestamp")))
        case {"id": str(thread), "timestamp": str(), "instructions": _} if "type" not in value:
            created = iso_milliseconds(value["timestamp"])
            return Header(id=thread, created=created, metadata=_metadata(value), is_bare=True)
    return None


def stand_in_header(head: list[bytes], file_name: str) -> Header | None:
    """For a rollout whose first line is gone or damaged."""
    if not any(b'"payload"' in line or b'"record_type"' in line for line in head):
        return None
    named = re.search(UUID, file_name)
    values = [parse_json(line) for line in head]
    for value in values:
        match value, values[0]:
            # A line of another type was put before the header, which so is no copy of a parent's.
            case {"type": "session_meta", "payload": {"id": str(thread)}}, {"type": first} if (
                not named and first != "session_meta"
            ):
                return Header(id=thread, is_stand_in=True)
            case {"type": str(kind), "payload": dict()}, _ if kind in _OWN_LINES:
                return Header(id=named[0] if named else file_name, is_stand_in=True)
            case {"record_type": "state"}, {"id": str(thread), "timestamp": created}:
                return Header(id=thread, created=iso_milliseconds(created), is_bare=True)
            case {"record_type": "state"}, _:
                return Header(id=named[0] if named else file_name, is_bare=True, is_stand_in=True)
    return None


def with_parent(header: Header, path: Path) -> Header:
    """Early reviewers of approvals name the thread only in their prompt, after a transcript of it."""
    for message in _opening(peek_lines(path)) if header.lacks_parent else ():
        # The transcript may quote another review.
        if (named := _REVIEWED.findall(typed_text(message))) and named[-1] != header.id:
            return replace(header, parent=named[-1])
    return header


def _opening(lines: Lines) -> Iterator[Message]:
    read = (line_or_none(data) for _, data in islice(lines.read(), _LINES_TO_A_PROMPT))
    return (messages_of(line)[0] for line in read if line)


def first_prompt(lines: Lines) -> str | None:
    """That of an event, or without one the last unmarked item before the first reply."""
    unmarked = ""
    for message in _opening(lines):
        if message.role == "user" and not message.is_sent and (said := preview(message.preview or "")):
            return said
        if message.role == "assistant" and unmarked:
            break
        if sets_goal(message):
            return preview(asked_in(typed_text(message)))
        if is_unmarked(message):
            unmarked = asked_in(typed_text(message))
    return preview(unmarked) or None


def time_in(identifier: str | None) -> int | None:
    """When a UUID of version 7 was made."""
    match = _TIME_ORDERED.fullmatch(identifier or "")
    return int(match[1] + match[2], 16) if match else None


def _text(value: Any, *path: str) -> str | None:
    return text(value, *path) or None


def _metadata(meta: Any) -> Metadata:
    repo, branch = _text(meta, "git", "repository_url"), _text(meta, "git", "branch")
    return Metadata(_text(meta, "cwd"), repo, branch, "Codex", _text(meta, "cli_version"))


def header_of(meta: Any, written: float | None) -> Header | None:
    if (thread := _text(meta, "id")) is None:
        return None
    source = at(meta, "source", "subagent")
    parent, nickname, role, path = (
        _text(source, "thread_spawn", name) or _text(meta, name)
        for name in ("parent_thread_id", "agent_nickname", "agent_role", "agent_path")
    )
    name = nickname or path or _text(source) or _text(source, "other")
    ordinal = meta.get("subagent_history_start_ordinal")
    try:
        base = msgspec.convert(meta.get("history_base"), HistoryBase, strict=False)
    except msgspec.ValidationError:
        base = None
    return Header(
        id=thread,
        created=iso_milliseconds(meta.get("timestamp")) or written,
        written=written,
        metadata=_metadata(meta),
        provider=_text(meta, "model_provider"),
        parent=None if parent == thread else parent,
        label=preview(f"{name} ({role})" if name and role else name or role or "") or None,
        forked_from=_text(meta, "forked_from_id"),
        own_from_ordinal=ordinal if type(ordinal) is int else None,
        base=base,
    )
