"""Rebuilds a request's input from the items that were in the context when it was sent."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

import msgspec

from ..._model.model_input import InputMessage, Part, Role
from ..._storage.lines import Lines
from ..values import at
from . import content, shapes
from .context import Context
from .decoding import payload_on
from .images import Images, urls_in
from .payloads import KNOWN_PARTS, item_in

_Block = dict[str, Any]


class Messages:
    """Keeps the items of the last input, most of which the next one has too."""

    def __init__(self, lines: Lines, images: Images) -> None:
        self._lines, self._images = lines, images
        self._last: dict[tuple[int, bool], list[InputMessage]] = {}

    def items(self, context: Context, head: int) -> list[InputMessage]:
        """One message for each item."""
        last, prompts = self._last, context.prompts
        entries = [context.entries[entry] for entry in context.path(head)]
        found = self._lines.lines_at(
            position for position, key, _ in entries if (position, key in prompts) not in last
        )
        read = {
            (position, key in prompts): last.get((position, key in prompts))
            or list(self._read(found.get(position, b""), position, key, key in prompts))
            for position, key, _ in entries
        }
        self._last = read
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


def conversation(items: list[InputMessage]) -> list[InputMessage]:
    """Joins the items of each reply, and names each result after its call."""
    messages: list[InputMessage] = []
    tools: dict[Any, str | None] = {}
    for role, group in groupby(items, key=lambda item: item.role):
        if role == "assistant":
            messages.append(reply := _reply(list(group)))
            tools |= {block["id"]: block["name"] for block in reply.blocks if block["type"] == "tool_call"}
        elif role == "tool":
            messages += [replace(item, name=tools.get(at(item.raw, "call_id"))) for item in group]
        else:
            messages += group
    return messages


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
