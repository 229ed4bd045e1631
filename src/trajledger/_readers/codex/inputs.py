"""Rebuilds a request's input from the items that were in the context when it was sent."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

import msgspec

from ..._model.model_input import InputMessage, Part, Role
from ..._storage.lines import Lines
from ..values import at
from . import content, shapes
from .context import START, Context
from .decoding import payload_on
from .images import Images, urls_in
from .payloads import KNOWN_PARTS, item_in

_Block = dict[str, Any]
# Gives the items from another rollout that a context starts with, or None where they are lost.
BaseOf = Callable[[Context, int], list[InputMessage] | None]


class _Conversation:
    """Joins the items of each reply, and names each result after its call."""

    def __init__(self, context: Context, base: list[InputMessage] | None) -> None:
        self.context, self.head, self.prompts = context, START, len(context.prompts)
        self.has_base = base is not None
        self.messages: list[InputMessage] = []
        self._tools: dict[Any, str | None] = {}
        self._last_reply: list[InputMessage] = []
        self.extend(base or [])

    def extend(self, items: list[InputMessage]) -> None:
        for role, group in groupby(items, key=lambda item: item.role):
            earlier, self._last_reply = self._last_reply, []
            if role == "assistant":
                if earlier:
                    self.messages.pop()
                self._last_reply = [*earlier, *group]
                self.messages.append(reply := _reply(self._last_reply))
                self._tools |= {b["id"]: b["name"] for b in reply.blocks if b["type"] == "tool_call"}
            elif role == "tool":
                self.messages += [replace(it, name=self._tools.get(at(it.raw, "call_id"))) for it in group]
            else:
                self.messages += group


class Messages:
    """Keeps the items of the last input, most of which the next one has too."""

    def __init__(self, lines: Lines, images: Images) -> None:
        self._lines, self._images = lines, images
        self._known: dict[tuple[int, bool], list[InputMessage]] = {}
        self._last = _Conversation(Context(0), [])
        self._lock = threading.RLock()

    def conversation(self, context: Context, head: int, base_of: BaseOf) -> tuple[list[InputMessage], bool]:
        """The messages in the context, and whether they go back to its start."""
        with self._lock:
            last = self._last
            is_current = last.context is context and last.prompts == len(context.prompts)
            if is_current and (added := context.added(last.head, head)) is not None:
                last.extend(self._items(context, added, self._known))
            else:
                last = _Conversation(context, base_of(context, head))
                last.extend(self.items(context, head))
            last.head, self._last = head, last
            return list(last.messages), last.has_base

    def items(self, context: Context, head: int) -> list[InputMessage]:
        """One message for each item."""
        with self._lock:
            known, self._known = self._known, {}
            return self._items(context, context.path(head), known)

    def _items(
        self, context: Context, path: list[int], known: dict[tuple[int, bool], list[InputMessage]]
    ) -> list[InputMessage]:
        entries, prompts = [context.entries[entry] for entry in path], context.prompts
        found = self._lines.lines_at(
            position for position, key, _ in entries if (position, key in prompts) not in known
        )
        read = {
            (position, key in prompts): known.get((position, key in prompts))
            or list(self._read(found.get(position, b""), position, key, key in prompts))
            for position, key, _ in entries
        }
        self._known |= read
        return [message for messages in read.values() for message in messages]

    def _read(self, data: bytes, position: int, key: str, is_prompt: bool) -> Iterator[InputMessage]:
        item, value = payload_on(data), item_in(data)
        if not isinstance(item, shapes.Compacted):
            yield self._message(item, value, position, key, is_prompt)
        elif isinstance(history := at(value, "replacement_history"), list):
            for each in history:
                yield self._message(_as_item(each), each, position, key, False)
        else:
            text = item.message or ""
            yield InputMessage(
                "user", text, [{"type": "text", "text": text}], key, "context", "summary", value
            )

    def _message(self, item: Any, value: Any, position: int, key: str, is_prompt: bool) -> InputMessage:
        role: Role = "assistant"
        part: Part = "reply"
        name, parts, blocks = None, None, list[_Block]()
        if isinstance(item, shapes.Reasoning):
            blocks = [{"type": "reasoning", "text": text}] if (text := content.reasoning_of(item)) else []
        elif isinstance(item, shapes.Call):
            part, name, arguments = "calls", content.name_of(item), content.arguments_of(item)
            blocks = [{"type": "tool_call", "id": item.call_id, "name": name, "arguments": arguments}]
        elif isinstance(item, shapes.Output):
            role, part, parts = "tool", "result", content.content_of(item)
        elif not isinstance(item, shapes.Message | shapes.Mail):
            role, part, name = "user", "context", content.text_or_empty(at(value, "type")) or None
            blocks = [{"type": "other", "value": value}]
        else:
            parts, speaker = item.content, item.role if isinstance(item, shapes.Message) else "user"
            if speaker != "assistant":
                role = "user" if speaker == "user" else "system"
                part, name = ("user", None) if is_prompt else ("context", content.producer_of(item))
        if parts is not None:
            blocks = list(self._blocks(parts, at(value, "content") or at(value, "output"), position))
        return InputMessage(role, content.text_of(parts), blocks, key, part, name, value)

    def _blocks(self, parts: list[shapes.Part] | str, originals: Any, position: int) -> Iterator[_Block]:
        if isinstance(parts, str) or not isinstance(originals, list) or len(originals) != len(parts):
            yield {"type": "text", "text": content.text_of(parts)}
            return
        for part, original in zip(parts, originals, strict=True):
            if url := next(urls_in(original), None):
                yield {"type": "image", **msgspec.to_builtins(self._images.named(url, self._lines, position))}
            elif part.type in KNOWN_PARTS and isinstance(part.text, str):
                yield {"type": "text", "text": part.text}
            else:
                yield {"type": "other", "value": original}


def _reply(items: list[InputMessage]) -> InputMessage:
    called = [item.name or "" for item in items if item.part == "calls"]
    return InputMessage(
        role="assistant",
        text="\n\n".join(item.text for item in items if item.text),
        blocks=[block for item in items for block in item.blocks],
        key=items[0].key,
        part="calls" if called else "reply",
        name=", ".join(called) or None,
        raw=[item.raw for item in items],
    )


def _as_item(value: Any) -> Any:
    try:
        return msgspec.convert(value, shapes.Item)
    except msgspec.ValidationError:
        return None
