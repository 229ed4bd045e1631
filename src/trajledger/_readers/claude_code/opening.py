"""What the first lines of a transcript tell. It has no header, and may begin with lines of any type."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from ..._model.json_text import parse_json
from ..._storage.files import peek_lines
from ..core.messages import text_of
from ..values import Json, at, string
from .decoding import messages_of
from .entries import is_local, milliseconds, read_entry
from .titles import NAMES, Titles

_MOST_LINES = 500
_SIGN = re.compile(rb'"(?:sessionId|parentUuid|leafUuid|messageId)"\s*:')
_STATE_TYPES = (*NAMES, "file-history-snapshot", "queue-operation", "last-prompt", "permission-mode", "mode")


@dataclass
class Opening:
    # False while it holds only lines of state, such as a title.
    has_talk: bool = False
    session: str | None = None
    # Set where all its lines are one sub-agent's.
    agent: str | None = None
    is_sidechain: bool = True
    is_fork: bool = False
    cwd: str | None = None
    git_branch: str | None = None
    version: str | None = None
    created: float | None = None
    title: str | None = None
    prompt: str | None = None
    # Whether later lines would add nothing.
    is_settled: bool = False


def opening_of(path: Path, head: list[bytes]) -> Opening | None:
    if not any(map(_SIGN.search, head)):
        return None
    opening = _read(head)
    if opening is None or not opening.is_settled:
        return _read(line for _, line in islice(peek_lines(path).read(), _MOST_LINES)) or opening
    return opening


def _is_foreign(line: Json) -> bool:
    """Other programs have borrowed its keys and its lines of state, and write their messages otherwise."""
    if "systemPayload" in line or at(line, "message", "parts") is not None:
        return True
    return line.get("type") not in ("user", "assistant") and bool(
        line.get("role") or at(line, "message", "role")
    )


def _read(lines: Iterable[bytes]) -> Opening | None:
    opening, has_state, titles, uuids = Opening(), False, Titles(), set[str]()
    for line in lines:
        fields = parse_json(line)
        if not isinstance(fields, dict) or (entry := read_entry(line)) is None:
            continue
        if not opening.has_talk and _is_foreign(fields):
            return None
        has_state |= entry.type in _STATE_TYPES and bool(_SIGN.search(line))
        if entry.type in NAMES:
            titles.name(entry.type, line)
        uuids.add(entry.uuid or "")
        if sum(name in fields for name in ("sessionId", "uuid", "parentUuid")) < 2 or "type" not in fields:
            continue
        opening.has_talk, opening.session = True, opening.session or entry.session_id
        opening.is_fork |= bool(entry.forked_from)
        opening.is_sidechain &= bool(entry.is_sidechain)
        opening.agent = (opening.agent or entry.agent_id) if opening.is_sidechain else None
        opening.cwd = opening.cwd or string(fields.get("cwd"))
        opening.git_branch = opening.git_branch or string(entry.git_branch) or None
        opening.version = opening.version or string(entry.version)
        opening.created = opening.created or milliseconds(entry.timestamp)
        said = messages_of(entry, line)[0] if entry.type == "user" else None
        if said and said.role == "user":
            opening.prompt = opening.prompt or text_of(said.blocks)
            titles.prompt(said)
        elif said:
            titles.context(said)
        if is_answer := entry.type == "assistant" and not is_local(entry):
            titles.reply()
        if titles.asked is not None or is_answer:
            opening.is_settled = True
            break
    opening.title = titles.best(uuids)
    return opening if opening.has_talk or has_state else None
