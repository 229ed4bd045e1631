"""Rebuilds a request's input from the messages that were on the surface when it was sent."""

import threading
from dataclasses import dataclass, field, replace
from typing import Any

from msgspec import Struct, to_builtins

from ..._model.json_text import as_text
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


class Sent(Struct, frozen=True, gc=False):
    """The state of the log when an attempt was made."""

    surface: Surface
    version: int
    in_force: InForce
    after_loss: bool


class RequestNote(Struct, frozen=True, gc=False):
    in_force: InForce
    # For each attempt. The last is only a best guess while `confirmed` is False.
    sent: tuple[Sent, ...]
    confirmed: bool = True


class _Built(Struct, frozen=True):
    """One message, with all that does not depend on the others."""

    message: InputMessage
    is_sent: bool
    # The call that it answers, and the tool behind each call that it makes.
    call_id: str | None
    tool_names: dict[str | None, str | None]


@dataclass
class _Context:
    """The messages of one version of a surface, with what it takes to go on from there."""

    surface: Surface | None
    version: int = 0
    built: dict[Entry, _Built] = field(default_factory=dict)
    tool_names: dict[str | None, str | None] = field(default_factory=dict)
    # The system message that comes before all others.
    opening: InputMessage | None = None
    messages: list[InputMessage] = field(default_factory=list)
    has_later_system: bool = False
    has_unread: bool = False
    has_misplaced: bool = False
    has_offloaded: bool = False

    def add(self, entry: Entry, built: _Built | None) -> None:
        self.has_unread |= built is None
        self.has_misplaced |= entry.misplaced
        self.has_offloaded |= bool(entry.offloaded_images)
        if built is None:
            return
        self.built[entry] = built
        if not built.is_sent:
            return
        if built.message.part == "system" and not (self.opening or self.messages):
            self.opening = built.message
        else:
            self.has_later_system |= built.message.part == "system"
            self.built[entry] = built = _named(built, self.tool_names)
            self.messages.append(built.message)

    def only(self, seqs: list[int]) -> list[InputMessage]:
        sent = {e.seq: b for e, b in self.built.items() if b.is_sent and b.message is not self.opening}
        tool_names: dict[str | None, str | None] = {}
        return [_named(sent[seq], tool_names).message for seq in seqs if seq in sent]


def _named(built: _Built, tool_names: dict[str | None, str | None]) -> _Built:
    """A result takes its name from a call before it."""
    tool_names |= built.tool_names
    message, name = built.message, tool_names.get(built.call_id)
    if built.tool_names or message.role != "tool" or message.name == name:
        return built
    return _Built(replace(message, name=name), built.is_sent, built.call_id, {})


class Messages:
    """Keeps those of the last input, most of which the next one has too."""

    def __init__(self, lines: Lines) -> None:
        self._lines, self._last, self._lock = lines, _Context(None), threading.Lock()

    def at(self, sent: Sent, summarised: list[int] | None) -> _Context:
        with self._lock:
            context, known = self._last, self._last.built
            entries = (
                sent.surface.added(context.version, sent.version) if context.surface is sent.surface else None
            )
            if entries is None:
                context, entries = _Context(sent.surface), sent.surface.at(sent.version)
            found = self._lines.lines_at(entry.position for entry in entries if entry not in known)
            read = [known.get(entry) or _build(entry, found.get(entry.position, b"")) for entry in entries]
            for entry, built in zip(entries, read, strict=True):
                context.add(entry, built)
            context.version, self._last = sent.version, context
            return replace(
                context, messages=list(context.messages) if summarised is None else context.only(summarised)
            )


def sent_now(cursor: Cursor, prompts: Prompts) -> Sent:
    return Sent(cursor.surface, cursor.surface.version, prompts.in_force, cursor.builder.losses > 0)


def rebuilt_input(
    messages: Messages, note: RequestNote, attempt: int, setup: Setup, summarised: list[int] | None
) -> ModelInput:
    """`summarised` names the messages that a compaction was given, and is None for other requests."""
    sent = note.sent[attempt - 1]
    context = messages.at(sent, summarised)
    missing = [
        cause
        for cause, applies in {
            "events on lines that could not be read": sent.after_loss or context.has_unread,
            "the messages that a rewrite names": context.has_misplaced,
            "the text that stood in for offloaded images": context.has_offloaded,
            "any sign that it was sent": not note.confirmed and attempt == len(note.sent),
            "the summariser's closing instruction": summarised is not None,
            "the messages that were to be summarised": summarised == [],
            "the tool definitions": setup.tools_state != "recorded",
        }.items()
        if applies
    ]
    system = setup.system
    if context.opening:
        system = content.prompt_or_none(context.opening.text)
    elif context.has_later_system:
        system = None
    if system is None and sent.in_force.system is not None and setup.system is None:
        missing.append("the system prompt")
    states = [(each.version, each.in_force.header, each.in_force.system) for each in note.sent]
    return ModelInput(
        system=system,
        messages=context.messages,
        tools=list(setup.tools) if setup.tools_state == "recorded" else None,
        fidelity="partial" if missing else "rebuilt",
        missing=missing,
        attempt=attempt,
        distinct_attempts=tuple(i + 1 for i, state in enumerate(states) if not i or state != states[i - 1]),
    )


def _is_sent(event: MessageEvent) -> bool:
    return event.type not in _ROLES or event.type == "tool/result" or bool(content.blocks_of(event.data))


def _build(entry: Entry, line: bytes) -> _Built | None:
    event = read_event(line)
    if not isinstance(event, MessageEvent):
        return None
    call_id, tool_names = None, {}
    role, data = _ROLES.get(event.type, "user"), data_of(line)
    part: Part
    if role == "tool":
        call_id, blocks, _ = content.result_of(event.data)
        part, name = "result", None
    else:
        blocks, producer = content.blocks_of(event.data), content.producer_of(content.source_of(event.data))
        calls = [block for block in blocks if block.type == "tool-call"]
        # Several calls with one id leave no way to tell whose result is whose.
        names = {(call.id, call.name) for call in calls}
        tool_names = {i: name if sum(i == other for other, _ in names) == 1 else None for i, name in names}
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
    message = InputMessage(role, content.text_of(blocks), plain, entry.key, part, name, raw)
    return _Built(message, _is_sent(event), call_id, tool_names)


def _plain_blocks(
    blocks: list[Block], originals: list[Any], offloaded: tuple[int, ...]
) -> list[dict[str, Any]]:
    plain: list[dict[str, Any]] = []
    images = 0
    for i, block in enumerate(blocks):
        if block.type in ("text", "reasoning"):
            plain.append({"type": block.type, "text": block.text or ""})
        elif block.type == "tool-call":
            arguments = as_text(block.arguments)
            plain.append({"type": "tool_call", "id": block.id, "name": block.name, "arguments": arguments})
        elif images not in offloaded and (image := content.images_of([block])):
            plain.append({"type": "image", **to_builtins(image[0])})
        else:
            value = originals[i] if i < len(originals) else None
            plain.append({"type": "other", "value": {"offloaded": value} if block.type == "image" else value})
        images += block.type == "image"
    return plain
