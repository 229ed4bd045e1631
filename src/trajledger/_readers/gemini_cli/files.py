"""What the start of a chat tells, and a chat that is one document as lines."""

import re
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import msgspec

from ..._model.json_text import parse_json
from ..._model.text import preview
from ..._storage.files import note_beside
from ..._storage.layouts import Content, one_entry_a_line
from ..._storage.lines import Lines
from ..._storage.streamed import StreamedLines
from ..core.messages import preview_of, text_of
from ..head import entries_in
from ..raw_values import document_in, raws
from ..values import Json, items, string, text
from .decoding import messages_of

# With keys in another order, the messages may come before the rest of the header.
_SIGN = re.compile(
    rb'"projectHash"\s*:|"type"\s*:\s*"(?:gemini|qwen)"|"lastUpdated"\s*:\s*"[^"]*",\s*"messages"'
)
_SEARCHED_BYTES = 2**12
_FOLDER = re.compile(r"(?:working in the directory: |(?:Workspace Directories:\*\*|directories:)\n +- )(.+)")
_WITHOUT_TALK = ("header", "$set", "$patch", "session_context", "hook_context", "info", "warning", "error")


@dataclass
class Opening:
    header: Json
    is_document: bool
    cwd: str | None = None
    title: str | None = None
    # False while it holds only what the CLI writes as it starts.
    has_talk: bool = False


def opening_of(path: Path, lines: Lines, head: list[bytes]) -> Opening | None:
    if not _SIGN.search(b"".join(line[:_SEARCHED_BYTES] for line in head)):
        return None
    is_document = not any(_is_header(each) and "messages" not in each for each in map(parse_json, head))
    if is_document and not head[0].lstrip().startswith(b"{"):
        return None
    entries = entries_in(StreamedLines(path, lambda: as_lines(lines)) if is_document else lines)
    if (header := next(filter(_is_header, entries), None)) is None:
        return None
    opening = Opening(header, is_document, next(map(string, items(header, "directories")), None))
    for entry in chain.from_iterable(items(each, "$set", "messages") or [each] for each in entries):
        for message in messages_of(entry)[:1] if isinstance(entry, dict) else ():
            if message.name == "session_context" and (folder := _FOLDER.search(text_of(message.blocks))):
                opening.cwd = folder[1].strip()
            opening.has_talk |= message.name not in _WITHOUT_TALK
            opening.title = preview_of(message) if message.role == "user" else None
        if opening.title:
            break
    if header.get("kind") != "subagent":
        opening.title = preview(text(header, "summary") or "") or opening.title
    if not opening.cwd and path.parent.name == "chats":
        opening.cwd = note_beside(path.parent, ".project_root").strip() or None
    return opening


def _is_header(entry: object) -> bool:
    return bool(text(entry, "sessionId")) and text(entry, "projectHash") is not None


def as_lines(document: Lines) -> Content:
    """The header and then each message, as a recent release would write them."""
    header = document_in(content := document.content())
    if header and bytes(header.get("messages", b"[]")).startswith(b"["):
        messages = raws(header.pop("messages", None))
        for value in (msgspec.json.encode(header), *messages):
            yield msgspec.json.format(value, indent=-1) + b"\n"
        return
    # It is cut short or damaged, and the messages up to there are whole.
    before, found, rest = content.partition(b'"messages":')
    if found:
        yield from one_entry_a_line([before.rstrip(b", \t\r\n") + b"}"])
        yield from one_entry_a_line([rest])
