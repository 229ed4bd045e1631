"""Messages as small comparable pieces. Every request repeats the history, so each piece is kept once."""

import hashlib
from collections import deque
from collections.abc import Hashable
from functools import lru_cache
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec

from ..._model.entities import Action
from ..._model.json_text import parse_json
from ..._model.model_input import Role
from ..._model.text import preview
from ..core.dialects import TASK_HEADING
from ..values import items, structured
from ..work.actions import action_and_target
from ..work.endings import edges_of
from .content import Content
from .messages import Cut, Message, PieceKind, Unlisted, messages_in, read_message, split

_RECENT_MESSAGES = 5000
# How many conversations are expected to take turns in a file.
_RECENT_INPUTS = 32
_PIECES = attrgetter("pieces")
_ENCODE, _SORTED = msgspec.json.Encoder().encode, msgspec.json.Encoder(order="sorted").encode


class Mark(NamedTuple):
    """Tells whether a prompt or a list of tools has changed."""

    digest: bytes
    preview: str


class Piece(msgspec.Struct, frozen=True, gc=False):
    kind: PieceKind
    # A hash, which is equal for the copies of one thing in a reply and in later inputs.
    identity: int
    preview: str
    chars: int
    images: int = 0
    call_id: str | None = None
    name: str | None = None
    # Of a call's arguments, however they are spelt.
    arguments: int = 0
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
        self._setups: dict[Hashable, tuple[Mark | None, Mark | None]] = {}
        # A tool's span repeats the call of the reply before it.
        self.of_call = lru_cache(maxsize=_RECENT_INPUTS)(call_piece)

    def messages_in(self, value: Any, role: Role) -> list[Message]:
        """Of an input that begins with a recent one, only the rest is parsed."""
        if role != "user":
            return messages_in(value, role, self._read_anew)
        if not isinstance(value, str) or not value.endswith("]"):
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
        if len(self._messages) > _RECENT_MESSAGES + len(messages):
            self.drop_texts()
        return tuple(chain.from_iterable(map(_PIECES, messages)))

    def of_result(self, result: Message) -> Piece:
        """What a tool's span gave. It is never compared, and so has no identity."""
        return self._piece(Cut("result", result, result.blocks), is_compared=False)

    def setup_of(self, content: Content) -> tuple[Mark | None, Mark | None]:
        """Of the system prompt and the tools, which every request repeats."""
        if (source := content.setup_source()) not in self._setups:
            if len(self._setups) > _RECENT_INPUTS:
                self._setups.clear()
            system, tools = content.system, content.tools
            self._setups[source] = (
                None if system is None else Mark(digest(system), preview(system)),
                None if tools is None else Mark(digest(tools), preview(" ".join(it.name for it in tools))),
            )
        return self._setups[source]

    def drop_texts(self) -> None:
        for recent in (self._inputs, self._messages, self._setups):
            recent.clear()
        self.of_call.cache_clear()

    def _read(self, raw: Any, role: Role) -> list[Message]:
        """Converts each of the recent messages once."""
        return self._messages.get(mark := _mark_of(raw, role)) or self._read_anew(raw, role, mark)

    def _read_anew(self, raw: Any, role: Role, mark: bytes = b"") -> list[Message]:
        messages = self._messages[mark or _mark_of(raw, role)] = list(read_message(raw, role))
        for message in messages:
            message.pieces = list(map(self._piece, split(message)))
        return messages

    def _piece(self, cut: Cut, is_compared: bool = True) -> Piece:
        if cut.kind == "call":
            piece = self.of_call(cut.blocks[0].id, cut.blocks[0].name, cut.blocks[0].text)
        elif (piece := piece_of(cut, is_compared)).images:
            self.images |= {it.id: it.text for it in cut.blocks if it.type == "image"}
        return self._known.setdefault(piece, piece) if is_compared else piece


def _mark_of(raw: Any, role: Role) -> bytes:
    """The same for a reply as for its copy in the next input, which has no finish reason."""
    if type(raw) is dict and raw.get("role") == "assistant" and "message" not in raw:
        return _ENCODE(raw | {"finish_reason": None})
    return _ENCODE([role, type(raw) is Unlisted, raw])


def piece_of(cut: Cut, is_compared: bool = True) -> Piece:
    kind, call_id, texts, others = cut.kind, cut.message.call_id, [], []
    for block in cut.blocks:
        if block.type in ("text", "reasoning"):
            texts.append(block.text)
        elif kind == "call":
            return call_piece(block.id, block.name, block.text)
        else:
            others.append(block)
    text, images = "\n".join(texts), [it.id for it in others if it.type == "image"] if others else ()
    shown = preview(text.removeprefix(TASK_HEADING) if kind == "user" else text)
    shown = shown or preview(", ".join(it.type for it in others))
    identity = hash((kind, call_id or ("".join(text.split()), *images))) if is_compared else 0
    edges = edges_of(text) if kind == "result" else ""
    return Piece(kind, identity, shown, len(text), len(images), call_id, cut.message.name, edges=edges)


def call_piece(call_id: str | None, name: str | None, arguments: str | None) -> Piece:
    value, text = hash(_SORTED(structured(arguments) or {})), arguments or ""
    identity, work = hash(("call", call_id, name, value)), action_and_target(name, arguments)
    return Piece("call", identity, preview(text), len(text), 0, call_id, name, value, *work)


def digest(value: object) -> bytes:
    return hashlib.sha256(_SORTED(value)).digest()[:16]
