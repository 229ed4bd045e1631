"""The messages that a request was given, read back from the units that the context names."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from msgspec import structs, to_builtins

from ..._model.model_input import InputMessage
from .context import EMPTY, Context
from .messages import Block, Message, Place, text_of
from .payloads import ImageOf, Unit, reply_blocks

# The places of one message: several for a reply, and otherwise one.
_Group = tuple[Place, ...]


@dataclass
class _Input:
    """The messages that lead to one entry, with what it takes to go on from there."""

    context: Context | None = None
    head: int = EMPTY
    replies: set[str] = field(default_factory=set)
    built: dict[_Group, InputMessage] = field(default_factory=dict)
    tool_names: dict[str | None, str | None] = field(default_factory=dict)
    messages: list[InputMessage] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)


class Inputs:
    """Keeps the last input, most of which the next one has too."""

    def __init__(self, units: Callable[[Iterable[int]], dict[int, Unit]], image_of: ImageOf) -> None:
        self._units, self._image_of = units, image_of
        self._last, self._lock = _Input(), threading.Lock()

    def of(self, context: Context, head: int) -> tuple[list[InputMessage], list[str]] | None:
        """The messages, and what the log fails to say of them. None if they begin in an earlier page."""
        with self._lock:
            given = self._last
            added = context.path(head, given.head) if context is given.context else None
            if added is None or not self._extend(given, context, added):
                if (path := context.path(head)) is None:
                    return None
                self._extend(given := _Input(context), context, path)
            given.head, self._last = head, given
            return list(given.messages), list(dict.fromkeys(given.gaps))

    def _extend(self, given: _Input, context: Context, entries: list[int]) -> bool:
        """False if the entries belong to a reply that it already has."""
        # A reply's pieces share a key, and results may stand between them.
        groups: dict[str, list[Place]] = {}
        for entry in entries:
            if key := context.key(entry):
                groups.setdefault(key, []).append(context.place(entry))
        if not given.replies.isdisjoint(groups):
            return False
        known = self._last.built
        keyed = {tuple(places): key for key, places in groups.items()}
        units = self._units(place.position for group in keyed if group not in known for place in group)
        for group, key in keyed.items():
            if message := known.get(group) or self._build(key, group, units):
                given.built[group] = message
                given.messages.append(_with_tool_name(message, given.tool_names))
        given.replies.update(groups)
        given.gaps += [context.gaps[entry] for entry in entries if entry in context.gaps]
        return True

    def _build(self, key: str, group: _Group, units: dict[int, Unit]) -> InputMessage | None:
        found = ((at, number) for at, number in group if at in units and number < len(units[at].messages))
        pieces = [(at, units[at].messages[number]) for at, number in found]
        if not pieces:
            return None
        if pieces[-1][1].replaces:
            pieces = [(pieces[-1][0], structs.replace(pieces[0][1], blocks=pieces[-1][1].blocks, raw=None))]
        return self.message_of(key, pieces)

    def message_of(self, key: str | None, pieces: list[tuple[int, Message]]) -> InputMessage:
        """Each piece comes with its unit's position."""
        first = pieces[0][1]
        placed = reply_blocks(pieces if first.role == "assistant" else pieces[:1])
        text, blocks = text_of([block for _, block in placed]), [self._plain(*each) for each in placed]
        if first.role == "assistant":
            calls = ", ".join(block.name or "" for _, block in placed if block.type == "call")
            raw = _joined([message for _, message in pieces])
            return InputMessage(
                "assistant", text, blocks, key, "calls" if calls else "reply", calls or None, raw
            )
        if first.role == "tool":
            return InputMessage("tool", text, blocks, key, "result", first.call_id, first.raw)
        name = "summary" if first.role in ("compaction", "summary") else first.name
        return InputMessage(
            "user", text, blocks, key, "user" if first.role == "user" else "context", name, first.raw
        )

    def _plain(self, position: int, block: Block) -> dict[str, Any]:
        if block.type in ("text", "reasoning"):
            return {"type": block.type, "text": block.text}
        if block.type == "call":
            return {"type": "tool_call", "id": block.id, "name": block.name, "arguments": block.text}
        if image := self._image_of(position, block):
            return {"type": "image", **to_builtins(image)}
        return {"type": "other", "value": block.value}


def _joined(pieces: list[Message]) -> Any:
    """As one message, where each piece has a list of blocks. Otherwise as the list of the pieces."""
    raws = [piece.raw for piece in pieces]
    if len(raws) > 1 and all(isinstance(raw, dict) and isinstance(raw.get("content"), list) for raw in raws):
        blocks = {repr(block): block for raw in raws for block in raw["content"]}
        return raws[0] | {"content": list(blocks.values())}
    return raws if len(raws) > 1 else raws[0]


def _with_tool_name(message: InputMessage, names: dict[str | None, str | None]) -> InputMessage:
    """A result comes with its call's id for a name. One whose call is not in the context has no record."""
    if message.role == "assistant":
        names |= {block["id"]: block["name"] for block in message.blocks if block["type"] == "tool_call"}
    if message.role != "tool":
        return message
    return replace(message, name=names.get(message.name), key=message.key if message.name in names else None)
