"""Rebuilds a request's input from the messages that were on the surface when it was sent."""

from typing import Any

from msgspec import Struct, to_builtins

from ..._model.model_input import InputMessage, ModelInput, Part, Role
from ..._model.payload import Setup
from ..._storage.lines import Lines
from . import content
from .cursor import Cursor
from .decoding import data_of, read_event
from .events import Block, MessageEvent
from .payloads import original_blocks
from .prompts import InForce, Prompts
from .surface import Entry, Surface

_ROLES: dict[str, Role] = {
    "assistant/message": "assistant",
    "tool/result": "tool",
    "system/message": "system",
    "developer/message": "system",
}


class Sent(Struct, frozen=True):
    """The state of the log when an attempt was made."""

    surface: Surface
    version: int
    in_force: InForce
    after_loss: bool


class RequestNote(Struct, frozen=True):
    in_force: InForce
    # For each attempt. The last is only a best guess while `confirmed` is False.
    sent: tuple[Sent, ...]
    confirmed: bool = True


def sent_now(cursor: Cursor, prompts: Prompts) -> Sent:
    return Sent(cursor.surface, cursor.surface.version, prompts.in_force, cursor.builder.losses > 0)


def rebuilt_input(
    lines: Lines, note: RequestNote, attempt: int, setup: Setup, summarised: list[int] | None
) -> ModelInput:
    """`summarised` names the messages that a compaction was given, and is None for other requests."""
    sent = note.sent[attempt - 1]
    entries = sent.surface.at(sent.version)
    read = _read(lines, entries)
    missing = [
        cause
        for cause, applies in {
            "events on lines that could not be read": sent.after_loss or len(read) < len(entries),
            "the messages that a rewrite names": any(entry.misplaced for entry in entries),
            "the text that stood in for offloaded images": any(entry.offloaded_images for entry in entries),
            "any sign that it was sent": not note.confirmed and attempt == len(note.sent),
            "the summariser's closing instruction": summarised is not None,
            "the messages that were to be summarised": summarised == [],
            "the tool definitions": setup.tools_state != "recorded",
        }.items()
        if applies
    ]
    kept = [(entry, event, line) for entry, event, line in read if _is_sent(event)]
    system = setup.system
    if kept and kept[0][1].type == "system/message":
        system = content.prompt_or_none(content.text_of(content.blocks_of(kept.pop(0)[1].data)))
    elif any(event.type == "system/message" for _, event, _ in kept):
        system = None
    if system is None and sent.in_force.system is not None and setup.system is None:
        missing.append("the system prompt")
    if summarised is not None:
        by_seq = {each[0].seq: each for each in kept}
        kept = [by_seq[seq] for seq in summarised if seq in by_seq]
    tool_names: dict[str | None, str | None] = {}
    states = [(each.version, each.in_force.header, each.in_force.system) for each in note.sent]
    return ModelInput(
        system=system,
        messages=[_message(*each, tool_names) for each in kept],
        tools=list(setup.tools) if setup.tools_state == "recorded" else None,
        fidelity="partial" if missing else "rebuilt",
        missing=missing,
        attempt=attempt,
        distinct_attempts=tuple(i + 1 for i, state in enumerate(states) if not i or state != states[i - 1]),
    )


def _read(lines: Lines, entries: list[Entry]) -> list[tuple[Entry, MessageEvent, bytes]]:
    found = lines.lines_at(entry.position for entry in entries)
    events = ((entry, read_event(line := found.get(entry.position, b"")), line) for entry in entries)
    return [(entry, event, line) for entry, event, line in events if isinstance(event, MessageEvent)]


def _is_sent(event: MessageEvent) -> bool:
    return event.type not in _ROLES or event.type == "tool/result" or bool(content.blocks_of(event.data))


def _message(
    entry: Entry, event: MessageEvent, line: bytes, tool_names: dict[str | None, str | None]
) -> InputMessage:
    role, data = _ROLES.get(event.type, "user"), data_of(line)
    part: Part
    if role == "tool":
        call_id, blocks, _ = content.result_of(event.data)
        part, name = "result", tool_names.get(call_id)
    else:
        blocks, producer = content.blocks_of(event.data), content.producer_of(content.source_of(event.data))
        calls = [block for block in blocks if block.type == "tool-call"]
        # Several calls with one id leave no way to tell whose result is whose.
        names = {(call.id, call.name) for call in calls}
        tool_names |= {i: name if sum(i == other for other, _ in names) == 1 else None for i, name in names}
        if role == "assistant":
            part, name = ("calls", ", ".join(call.name or "" for call in calls)) if calls else ("reply", None)
        elif event.type == "system/message":
            part, name = "system", None
        else:
            part, name = (
                ("user", None) if role == "user" and producer in ("user", None) else ("context", producer)
            )
    raw = data.get("message") or data
    plain = _plain_blocks(blocks, original_blocks(data), entry.offloaded_images)
    return InputMessage(role, content.text_of(blocks), plain, entry.key, part, name, raw)


def _plain_blocks(
    blocks: list[Block], originals: list[Any], offloaded: tuple[int, ...]
) -> list[dict[str, Any]]:
    plain: list[dict[str, Any]] = []
    images = 0
    for i, block in enumerate(blocks):
        if block.type in ("text", "reasoning"):
            plain.append({"type": block.type, "text": block.text or ""})
        elif block.type == "tool-call":
            arguments = content.arguments_text(block.arguments)
            plain.append({"type": "tool_call", "id": block.id, "name": block.name, "arguments": arguments})
        elif images not in offloaded and (image := content.images_of([block])):
            plain.append({"type": "image", **to_builtins(image[0])})
        else:
            value = originals[i] if i < len(originals) else None
            plain.append({"type": "other", "value": {"offloaded": value} if block.type == "image" else value})
        images += block.type == "image"
    return plain
