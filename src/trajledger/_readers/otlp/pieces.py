"""Messages as small comparable pieces. Every request repeats the history, so each piece is kept once."""

import hashlib
from collections import deque
from collections.abc import Hashable
from typing import Any, NamedTuple

import msgspec

from ..._model.entities import Action
from ..._model.json_text import parse_json
from ..._model.model_input import Role
from ..._model.text import preview
from ..core.messages import Block
from ..values import items, structured
from ..work.actions import action_and_target
from ..work.endings import edges_of
from .content import Content
from .messages import Cut, Message, PieceKind, messages_in, read_message, split

_RECENT_MESSAGES = 5000
# How many conversations are expected to take turns in a file.
_RECENT_INPUTS = 32


class Mark(NamedTuple):
    """Tells whether a prompt or a list of tools has changed."""

    digest: bytes
    preview: str


class Piece(msgspec.Struct, frozen=True, gc=False):
    kind: PieceKind
    # Equal for the copies of one thing in a reply and in later inputs.
    identity: bytes
    preview: str
    chars: int
    images: int = 0
    call_id: str | None = None
    name: str | None = None
    # Of a call's arguments, however they are spelt.
    arguments: bytes = b""
    action: Action | None = None
    target: str | None = None
    # Of a result's text.
    edges: str = ""


class Pieces:
    def __init__(self) -> None:
        self.images: dict[str | None, str] = {}
        self._known: dict[Piece, Piece] = {}
        # Each as JSON text without its closing bracket, and as messages.
        self._inputs: deque[tuple[str, list[Message]]] = deque(maxlen=_RECENT_INPUTS)
        self._messages: dict[bytes, list[Message]] = {}
        self._of_message: dict[Message, list[Piece]] = {}
        self._setups: dict[Hashable, tuple[Mark | None, Mark | None]] = {}

    def messages_in(self, value: Any, role: Role) -> list[Message]:
        """Of an input that begins with a recent one, only the rest is parsed."""
        if role != "user" or not isinstance(value, str) or not value.endswith("]"):
            return messages_in(value, role, self._read)
        for number, (start, earlier) in enumerate(self._inputs):
            goes_on = value.startswith(",", len(start)) and value.startswith(start)
            if goes_on and (added := items(parse_json(f"[{value[len(start) + 1 :]}"))):
                del self._inputs[number]
                found = earlier + messages_in(added, role, self._read)
                break
        else:
            if not (listed := items(structured(value))):
                return messages_in(value, role, self._read)
            found = messages_in(listed, role, self._read)
        self._inputs.appendleft((value[:-1].rstrip(), found))
        return found

    def of(self, messages: list[Message]) -> tuple[Piece, ...]:
        found: list[Piece] = []
        for message in messages:
            if message not in self._of_message:
                self._of_message[message] = [self._piece(cut) for cut in split([message])]
            found += self._of_message[message]
        if len(self._of_message) > _RECENT_MESSAGES + len(messages):
            self.drop_texts()
        return tuple(found)

    def of_result(self, result: Message) -> Piece:
        """What a tool's span gave. It is never compared, and so has no identity."""
        self._keep_images(result.blocks)
        return piece_of(Cut("result", result, result.blocks), is_compared=False)

    def setup_of(self, content: Content) -> tuple[Mark | None, Mark | None]:
        """Of the system prompt and the tools, which every request repeats."""
        if (source := content.setup_source) not in self._setups:
            if len(self._setups) > _RECENT_INPUTS:
                self._setups.clear()
            system, tools = content.system, content.tools
            self._setups[source] = (
                None if system is None else Mark(digest(system), preview(system)),
                None if tools is None else Mark(digest(tools), preview(" ".join(it.name for it in tools))),
            )
        return self._setups[source]

    def drop_texts(self) -> None:
        for recent in (self._inputs, self._messages, self._of_message, self._setups):
            recent.clear()

    def _read(self, raw: Any, role: Role) -> list[Message]:
        """Converts each of the recent messages once."""
        if (known := self._messages.get(mark := msgspec.json.encode([role, raw]))) is None:
            known = self._messages[mark] = list(read_message(raw, role))
        return known

    def _piece(self, cut: Cut) -> Piece:
        if (piece := piece_of(cut)).images:
            self._keep_images(cut.blocks)
        return self._known.setdefault(piece, piece)

    def _keep_images(self, blocks: list[Block]) -> None:
        self.images |= {it.id: it.text for it in blocks if it.type == "image"}


def piece_of(cut: Cut, is_compared: bool = True) -> Piece:
    kind, message, blocks = cut
    if kind == "call":
        return call_piece(blocks[0].id, blocks[0].name, blocks[0].text)
    text = "\n".join([it.text for it in blocks if it.type in ("text", "reasoning")])
    images = [it.id for it in blocks if it.type == "image"]
    shown = preview(text) or preview(
        ", ".join(it.type for it in blocks if it.type not in ("text", "reasoning"))
    )
    identity = digest([kind, message.call_id or ["".join(text.split()), images]]) if is_compared else b""
    edges = edges_of(text) if kind == "result" else ""
    return Piece(kind, identity, shown, len(text), len(images), message.call_id, message.name, edges=edges)


def call_piece(call_id: str | None, name: str | None, arguments: str | None) -> Piece:
    value, text = digest(structured(arguments) or {}), arguments or ""
    identity, work = digest(["call", call_id, name, value]), action_and_target(name, arguments)
    return Piece("call", identity, preview(text), len(text), 0, call_id, name, value, *work)


def digest(value: object) -> bytes:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).digest()[:16]
