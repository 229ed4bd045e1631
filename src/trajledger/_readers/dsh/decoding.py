"""What one line means. Rows, details, search and model inputs all take it from here."""

from collections.abc import Sequence
from typing import Any

import msgspec

from ..._model.entities import NO_USAGE, Usage
from ..._model.json_text import as_text, decode, json_text, parse_json
from ..._model.payload import Failure, Image
from ..._model.text import preview
from ..core.messages import Block, Message, Response, Role, text_of
from ..values import Json, at, fields, items
from .events import DECODER, CallData, Content, Event, Fault, MessageData, Part, Reason, Source, Tokens

_NO_SOURCE = Source()
_KNOWN_PARTS = (
    "text", "reasoning", "tool-call", "tool-result", "image", "file", "tool-addition", "tool-removal",
)  # fmt: skip
_ROLES: dict[str, Role] = {
    "assistant/message": "assistant",
    "system/message": "system",
    "developer/message": "context",
}


def decode_event(line: bytes) -> Event:
    """Raises as `decode` does."""
    try:
        return decode(line, DECODER)
    except msgspec.ValidationError as error:
        # Plugins add blocks and sources of their own, whose fields may share a name with ours.
        if not any(place in str(error) for place in (".content[", ".source.", ".summary[", ".rawOutput[")):
            raise
        _drop_foreign_fields(at(event := parse_json(line), "data"))
        return decode(json_text(event).encode(), DECODER)


def read_event(line: bytes) -> Event | None:
    """The event on a line, if it is one that we understand and it has the right shape."""
    try:
        return decode_event(line)
    except (ValueError, msgspec.ValidationError):
        return None


def data_of(line: bytes) -> Json:
    """A known event's data with all its fields, which the typed events drop."""
    return fields(parse_json(line), "data")


def message_of(event: Event) -> Message:
    """Of an event that holds a message, or the result of a sub-call."""
    data: MessageData | CallData = event.data
    if isinstance(data, CallData) or event.kind == "tool/result":
        return result_of(data)
    source = source_of(data)
    name = source.plugin if source.kind == "plugin" and source.plugin else source.kind
    role = _ROLES.get(event.kind) or ("user" if name in ("user", None) else "context")
    response = Response(provider=source.provider, model=source.model)
    return Message(role, blocks=blocks_of((data.message or data).content), name=name, response=response)


def source_of(data: MessageData) -> Source:
    return (data.message and data.message.source) or data.source or data.provenance or _NO_SOURCE


def result_of(data: MessageData | CallData) -> Message:
    if isinstance(data, MessageData):
        body = data.message
        content, failed = (body or data).content, (body and body.is_error) or data.is_error
        call_id = (body and body.tool_call_id) or source_of(data).call_id or data.call_id
        if content and type(content) is list and (wrapper := content[0]).type == "tool-result":
            call_id, failed = call_id or wrapper.tool_call_id, failed or wrapper.is_error
            content = wrapper.content
    else:
        call_id, content, failed = data.sub_call_id, data.content, data.is_error
    result = Message("tool", None, None, blocks_of(content), call_id=call_id)
    if failed or data.error is not None:
        result.status, result.failure = "error" if failed else "ok", failure_of(data.error)
    return result


def add_logged(message: Message, line: bytes) -> None:
    """Adds what only a full decoding has: the message, and blocks that we cannot show, as logged."""
    data = data_of(line)
    message.raw, message.meta = data.get("message") or data, data.get("meta")
    parts = items(message.raw, "content")
    if message.role == "tool" and parts and at(parts[0], "type") == "tool-result":
        parts = items(parts[0], "content")
    for block, part in zip(message.blocks, parts, strict=False):
        block.value = part


def blocks_of(content: Content) -> list[Block]:
    if isinstance(content, str):
        return [Block("text", content)]
    blocks = []
    for part in content or ():
        if part.type == "text":
            blocks.append(Block("text", part.text or ""))
        elif part.type == "reasoning":
            blocks.append(Block("reasoning", part.text or ""))
        elif part.type == "tool-call":
            blocks.append(Block("call", as_text(part.arguments) or "", part.name, part.id))
        else:
            blocks.append(_unusual_block(part))
    return blocks


def preview_of(blocks: Sequence[Block]) -> str:
    """The text of a message, or failing that the names of what else it holds."""
    if text := text_of(blocks):
        return preview(text)
    names = ({"call": "tool-call", "reasoning": "reasoning"}.get(each.type, each.name) for each in blocks)
    return preview(", ".join(filter(None, names)))


def usage_of(tokens: Tokens | None) -> Usage:
    """The log's `inputTokens` leaves out the cache; ours is the whole prompt."""
    if tokens is None:
        return NO_USAGE
    read, written, fresh = tokens.cache_read_tokens, tokens.cache_write_tokens, tokens.input_tokens
    prompt = None if fresh is None else fresh + (read or 0) + (written or 0)
    return Usage(prompt, read, written, tokens.output_tokens, tokens.reasoning_tokens)


def failure_of(fault: Fault | str | None) -> Failure | None:
    if fault is None or isinstance(fault, str):
        return None if fault is None else Failure(message=fault)
    return Failure(fault.name if fault.code is None else str(fault.code), fault.message, fault.status)


def failure_in(reason: Reason) -> Failure:
    return failure_of(reason.failure or reason.error or reason.message) or Failure()


def _unusual_block(part: Part) -> Block:
    kind, found = part.type, part.attachment
    name = kind and f"{kind} {part.tool_name or (found and found.name) or ''}".strip()
    if kind == "image" and found:
        image = Image(found.attachment_id or "", found.name, found.media_type, found.width, found.height)
        return Block("image", name=name, image=image)
    return Block("other", name=name)


def _drop_foreign_fields(holder: Any) -> None:
    if not isinstance(holder, dict):
        return
    if isinstance(source := holder.get("source"), dict):
        holder["source"] = {name: value for name, value in source.items() if isinstance(value, str)}
    _drop_foreign_fields(holder.get("message"))
    for name in ("content", "summary", "rawOutput"):
        for i, part in enumerate(items(holder, name)):
            if isinstance(part, dict) and part.get("type") not in _KNOWN_PARTS:
                holder[name][i] = {"type": part.get("type")}
            _drop_foreign_fields(part)
