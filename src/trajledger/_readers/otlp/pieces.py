"""Messages as small comparable pieces. Every request repeats the history, so each piece is kept once."""

import hashlib
from dataclasses import dataclass
from typing import Any

import msgspec

from ..._model.entities import Action
from ..._model.model_input import Role
from ..._model.text import preview
from ..values import structured
from ..work.actions import action_and_target
from ..work.endings import edges_of
from .messages import Cut, Message, PieceKind, read_message, split

_RECENT_MESSAGES = 5000


@dataclass(frozen=True, eq=False, slots=True)
class Piece:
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
        self._known: dict[bytes, Piece] = {}
        self._messages: dict[bytes, list[Message]] = {}
        self._of_message: dict[Message, list[Piece]] = {}

    def read(self, raw: Any, role: Role) -> list[Message]:
        """Converts each of the recent messages once."""
        if (known := self._messages.get(mark := msgspec.json.encode([role, raw]))) is None:
            known = self._messages[mark] = list(read_message(raw, role))
        return known

    def of(self, messages: list[Message]) -> tuple[Piece, ...]:
        found: list[Piece] = []
        for message in messages:
            if message not in self._of_message:
                self._of_message[message] = [self._piece(cut) for cut in split([message])]
            found += self._of_message[message]
        if len(self._of_message) > _RECENT_MESSAGES:
            self.drop_texts()
        return tuple(found)

    def drop_texts(self) -> None:
        self._messages.clear()
        self._of_message.clear()

    def _piece(self, cut: Cut) -> Piece:
        kind, message, blocks = cut
        exact = digest([kind, message.call_id, message.name, blocks])
        if (known := self._known.get(exact)) is None:
            self.images |= {it.id: it.text for it in blocks if it.type == "image"}
            known = self._known[exact] = piece_of(cut)
        return known


def piece_of(cut: Cut) -> Piece:
    kind, message, blocks = cut
    if kind == "call":
        return call_piece(blocks[0].id, blocks[0].name, blocks[0].text)
    text = "\n".join([it.text for it in blocks if it.type in ("text", "reasoning")])
    images = [it.id for it in blocks if it.type == "image"]
    shown = preview(text) or preview(
        ", ".join(it.type for it in blocks if it.type not in ("text", "reasoning"))
    )
    identity = digest([kind, message.call_id or ["".join(text.split()), images]])
    edges = edges_of(text) if kind == "result" else ""
    return Piece(kind, identity, shown, len(text), len(images), message.call_id, message.name, edges=edges)


def call_piece(call_id: str | None, name: str | None, arguments: str | None) -> Piece:
    value, text = digest(structured(arguments) or {}), arguments or ""
    identity, work = digest(["call", call_id, name, value]), action_and_target(name, arguments)
    return Piece("call", identity, preview(text), len(text), 0, call_id, name, value, *work)


def digest(value: object) -> bytes:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).digest()[:16]
