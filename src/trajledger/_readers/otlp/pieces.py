"""Messages as small comparable pieces. Every request repeats the history, so each piece is kept once."""

import hashlib
from dataclasses import dataclass

import msgspec

from ..._model.text import preview
from .messages import Cut, PieceKind
from .wire import structured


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


class Pieces:
    def __init__(self) -> None:
        self.images: dict[str, str] = {}
        self._known: dict[bytes, Piece] = {}

    def of(self, cuts: list[Cut]) -> tuple[Piece, ...]:
        return tuple(map(self._piece, cuts))

    def _piece(self, cut: Cut) -> Piece:
        kind, message, blocks = cut
        exact = digest([kind, message.call_id, message.name, blocks])
        if (known := self._known.get(exact)) is None:
            self.images |= {it["id"]: it["base64"] for it in blocks if it["type"] == "image"}
            known = self._known[exact] = piece_of(cut)
        return known


def piece_of(cut: Cut) -> Piece:
    kind, message, blocks = cut
    if kind == "call":
        return call_piece(blocks[0]["id"], blocks[0]["name"], blocks[0]["arguments"])
    text = "\n".join([it["text"] for it in blocks if "text" in it])
    images = [it["id"] for it in blocks if it["type"] == "image"]
    shown = preview(text) or preview(", ".join(it["type"] for it in blocks if "text" not in it))
    identity = digest([kind, message.call_id or ["".join(text.split()), images]])
    return Piece(kind, identity, shown, len(text), len(images), message.call_id, message.name)


def call_piece(call_id: str | None, name: str | None, arguments: str | None) -> Piece:
    value, text = digest(structured(arguments) or {}), arguments or ""
    return Piece(
        "call", digest(["call", call_id, name, value]), preview(text), len(text), 0, call_id, name, value
    )


def digest(value: object) -> bytes:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).digest()[:16]
