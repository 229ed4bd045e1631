"""Rebuilds a request's input from the messages that were on the surface when it was sent."""

import threading
from dataclasses import dataclass, field, replace

from msgspec import Struct

from ..._model.model_input import InputMessage, ModelInput
from ..._model.payload import Setup
from ..._storage.lines import Lines
from ..core.inputs import Inputs
from ..values import at
from .decoding import add_logged, message_of, read_event
from .events import MessageData
from .setups import NO_PROMPT, InForce
from .surface import Entry, Surface

# Only the core's way of showing one message serves here: its context cannot replace a range.
_input_message = Inputs(lambda positions: {}, lambda position, block: block.image).message_of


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


@dataclass
class _Input:
    """The messages of one version of a surface, with what it takes to go on from there."""

    surface: Surface | None = None
    version: int = 0
    built: dict[Entry, InputMessage | None] = field(default_factory=dict)
    tool_names: dict[str | None, str | None] = field(default_factory=dict)
    # The system message that comes before all others.
    opening: InputMessage | None = None
    messages: list[InputMessage] = field(default_factory=list)
    has_system: bool = False
    has_unread: bool = False
    has_misplaced: bool = False
    has_offloaded: bool = False

    def add(self, entry: Entry, message: InputMessage | None) -> None:
        self.built[entry] = message
        self.has_unread |= message is None
        self.has_misplaced |= entry.misplaced
        self.has_offloaded |= bool(entry.offloaded_images)
        if message and _is_sent(message):
            self.has_system |= message.part == "system"
            if message.part == "system" and not (self.opening or self.messages):
                self.opening = message
            else:
                self.messages.append(_named(message, self.tool_names))

    def only(self, seqs: list[int]) -> list[InputMessage]:
        sent = {
            entry.seq: m for entry, m in self.built.items() if m and _is_sent(m) and m is not self.opening
        }
        names: dict[str | None, str | None] = {}
        return [_named(sent[seq], names) for seq in seqs if seq in sent]


class SurfaceInputs:
    """Keeps the last input, most of which the next one has too."""

    def __init__(self, lines: Lines) -> None:
        self._lines, self._last, self._lock = lines, _Input(), threading.Lock()

    def of(self, note: RequestNote, attempt: int, setup: Setup, summarised: list[int] | None) -> ModelInput:
        """`summarised` names the messages that a compaction was given, and is None for other requests."""
        sent = note.sent[attempt - 1]
        with self._lock:
            # A copy, as another thread may go on from the last one.
            given = replace(last := self._at(sent))
            messages = list(last.messages) if summarised is None else last.only(summarised)
        system = given.opening.text if given.opening else None if given.has_system else setup.system
        system = None if system == NO_PROMPT else system
        lacks = {
            "events on lines that could not be read": sent.after_loss or given.has_unread,
            "the messages that a rewrite names": given.has_misplaced,
            "the text that stood in for offloaded images": given.has_offloaded,
            "any sign that it was sent": not note.confirmed and attempt == len(note.sent),
            "the summariser's closing instruction": summarised is not None,
            "the messages that were to be summarised": summarised == [],
            "the tool definitions": setup.tools_state != "recorded",
            "the system prompt": system is None and sent.in_force.get("system") == NO_PROMPT,
        }
        missing = [what for what, applies in lacks.items() if applies]
        # What `request/context` says is no part of an input.
        states = [(each.version, each.in_force | {"context": {}}) for each in note.sent]
        return ModelInput(
            system=system,
            messages=messages,
            tools=list(setup.tools) if setup.tools_state == "recorded" else None,
            fidelity="partial" if missing else "rebuilt",
            missing=missing,
            attempt=attempt,
            distinct_attempts=tuple(i + 1 for i, now in enumerate(states) if not i or now != states[i - 1]),
        )

    def _at(self, sent: Sent) -> _Input:
        given, known = self._last, self._last.built
        entries = sent.surface.added(given.version, sent.version) if given.surface is sent.surface else None
        if entries is None:
            given, entries = _Input(sent.surface), sent.surface.at(sent.version)
        lines = self._lines.lines_at(entry.position for entry in entries if not known.get(entry))
        messages = [known.get(entry) or _build(entry, lines.get(entry.position, b"")) for entry in entries]
        for entry, message in zip(entries, messages, strict=True):
            given.add(entry, message)
        given.version, self._last = sent.version, given
        return given


def _build(entry: Entry, line: bytes) -> InputMessage | None:
    if not (event := read_event(line)) or not isinstance(event.data, MessageData):
        return None
    add_logged(message := message_of(event), line)
    for number, block in enumerate(each for each in message.blocks if at(each.value, "type") == "image"):
        if number in entry.offloaded_images:
            block.image, block.value = None, {"offloaded": block.value}
    message.name = message.name if message.role == "context" else None
    built = _input_message(entry.key, [(entry.position, message)])
    if message.role == "system":
        return replace(built, role="system", part="system")
    return replace(built, role="system") if event.kind == "developer/message" else built


def _is_sent(message: InputMessage) -> bool:
    return bool(message.blocks) or message.role in ("user", "tool")


def _named(message: InputMessage, names: dict[str | None, str | None]) -> InputMessage:
    """A result comes with its call's id for a name, and takes the name of the call before it."""
    if message.role == "tool":
        return replace(message, name=names.get(message.name))
    calls = {(block["id"], block["name"]) for block in message.blocks if block["type"] == "tool_call"}
    # Several calls with one id leave no way to tell whose result is whose.
    names |= {i: name if sum(i == other for other, _ in calls) == 1 else None for i, name in calls}
    return message
