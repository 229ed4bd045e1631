"""The messages before a request. The log has neither the system prompt nor the tools, so it is partial."""

import threading
from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from msgspec import to_builtins

from ..._model.entities import Request
from ..._model.model_input import InputMessage, ModelInput
from ..values import string
from . import content
from .entries import CALLS, object_of
from .history import History
from .payloads import ImageOf, Part, Source, parts_in, parts_of, without_repeats

_NEVER_LOGGED = ("the system prompt", "the tool definitions", "the reminders that the harness adds")

# The lines of one message: several for a response, and otherwise one.
_Group = tuple[int, ...]


@dataclass
class _Context:
    """The messages before one place, with what it takes to go on from there."""

    history: History
    place: int
    first: int
    sources: dict[int, Source] = field(default_factory=dict)
    responses: set[object] = field(default_factory=set)
    built: dict[_Group, list[InputMessage]] = field(default_factory=dict)
    tool_names: dict[str | None, str | None] = field(default_factory=dict)
    messages: list[InputMessage] = field(default_factory=list)


class Inputs:
    """Keeps the messages of the last input, most of which the next one has too."""

    def __init__(
        self, agent: str, read: Callable[[Iterable[int]], dict[int, Source]], image_of: ImageOf
    ) -> None:
        self._agent, self._read, self._image_of = agent, read, image_of
        self._last = _Context(History(from_top=True), 0, 0)
        self._lock = threading.Lock()

    def of(self, request: Request, attempt: int) -> ModelInput | None:
        history: History = request.note
        place = bisect_right(history.positions, request.lines[0]) - 1
        with self._lock:
            if (context := self._context(history, place)) is None:
                return None
            first, messages = context.first, list(context.messages)
        gaps = {
            "lines that could not be read": history.first_loss is not None and history.first_loss <= place,
            "the text that stood in for cleared tool output": any(
                first < at <= place for at in history.cleared
            ),
        }
        missing = [*_NEVER_LOGGED, *(cause for cause, applies in gaps.items() if applies)]
        return ModelInput(None, messages, None, "partial", missing, attempt=attempt)

    def _context(self, history: History, place: int) -> _Context | None:
        context = self._last
        added = history.added(context.place, place) if history is context.history else None
        if added is None or not self._extend(context, added):
            if (places := history.before(place)) is None:
                return None
            self._extend(context := _Context(history, place, place), places)
        context.place, self._last = place, context
        return context

    def _extend(self, context: _Context, places: list[int]) -> bool:
        """False if the lines belong to messages that it already has."""
        known, built = self._last.sources, self._last.built
        positions = [context.history.positions[each] for each in places]
        found = self._read(position for position in positions if position not in known)
        sources = {at: source for at in positions if (source := known.get(at) or found.get(at))}
        groups: dict[object, list[int]] = {}
        for position, (_, _, entry) in sources.items():
            response = entry.type == "assistant" and entry.message and entry.message.id
            groups.setdefault(response or position, []).append(position)
        if not context.responses.isdisjoint(groups):
            return False
        added = {
            group: built.get(group) or self._build([sources[at] for at in group], context.history)
            for group in map(tuple, groups.values())
        }
        context.first = min([context.first, *places])
        context.sources |= sources
        context.responses.update(groups)
        context.built |= added
        context.messages += _with_tool_names(added, context.tool_names)
        return True

    def _build(self, sources: list[Source], history: History) -> list[InputMessage]:
        position, line, entry = sources[0]
        parts = without_repeats([part for source in sources for part in parts_of(source)])
        raw = object_of(line).get("attachment" if entry.type == "attachment" else "message")
        key = history.keys.get(position) or (entry.uuid and f"{self._agent}/{entry.uuid}")
        if entry.type == "assistant":
            name = (entry.message and entry.message.id) or entry.uuid
            calls = ", ".join(part.block.name or "" for part in parts if part.block.type in CALLS)
            if len(sources) > 1 and isinstance(raw, dict):
                raw = raw | {"content": [part.original for part in parts]}
            key = name and f"{self._agent}/reply/{name}"
            return [
                InputMessage(
                    "assistant", *self._said(parts), key, "calls" if calls else "reply", calls or None, raw
                )
            ]
        messages = [
            InputMessage(
                "tool",
                *self._said(parts_in(part)),
                f"{self._agent}/call/{part.block.tool_use_id}",
                "result",
                None,
                part.original,
            )
            for part in parts
            if part.block.type == "tool_result"
        ]
        others = [part for part in parts if part.block.type != "tool_result"]
        if others:
            text, blocks = self._said(others)
            is_attached = entry.type == "attachment"
            producer = content.attachment_producer(entry) if is_attached else content.producer_of(entry, text)
            producer = producer or ("harness" if messages else None)
            messages.append(
                InputMessage("user", text, blocks, key, "context" if producer else "user", producer, raw)
            )
        return messages

    def _said(self, parts: list[Part]) -> tuple[str, list[dict[str, Any]]]:
        return content.text_of([part.block for part in parts]), [self._plain(part) for part in parts]

    def _plain(self, part: Part) -> dict[str, Any]:
        position, block, original = part
        if block.type == "text":
            return {"type": "text", "text": block.text or ""}
        if block.type == "thinking":
            return {"type": "reasoning", "text": block.thinking or ""}
        if block.type in CALLS:
            return {
                "type": "tool_call",
                "id": block.id,
                "name": block.name,
                "arguments": content.arguments_of(block),
            }
        if block.type == "image" and (image := self._image_of(position, original)):
            return {"type": "image", **to_builtins(image)}
        return {"type": "other", "value": original}


def _with_tool_names(
    built: dict[_Group, list[InputMessage]], names: dict[str | None, str | None]
) -> list[InputMessage]:
    """A result takes its name from its call. One whose call is not in the context has no record to name."""
    for messages in built.values():
        for at, message in enumerate(messages):
            if message.part == "calls":
                names |= {
                    block["id"]: block["name"] for block in message.blocks if block["type"] == "tool_call"
                }
            elif message.role == "tool" and message.name is None:
                call_id = string(message.raw.get("tool_use_id")) if message.raw else None
                name, key = (names[call_id], message.key) if call_id in names else (None, None)
                messages[at] = replace(message, name=name, key=key)
    return [message for messages in built.values() for message in messages]
