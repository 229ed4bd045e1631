"""Messages in one shape, from the shapes of the conventions and of the providers behind them."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from ..._model.json_text import as_text
from ..._model.model_input import Role
from ..core.dialects import call_of
from ..core.harnesses import blocks_added_by
from ..core.messages import Block, BlockType
from ..values import Json, at, fields, first, items, structured, word

PieceKind = Literal["user", "context", "said", "reasoning", "call", "result"]

_ROLES: dict[str | None, Role] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("assistant", "model", "ai"), "assistant"),
    **dict.fromkeys(("tool", "function"), "tool"),
    **dict.fromkeys(("user", "human"), "user"),
}
_TEXTS = ("text", "input_text", "output_text", "refusal")
_CALLS = ("tool_call", "server_tool_call", "tool_use", "function_call", "tool-call")
_RESULTS = (
    "tool_call_response",
    "server_tool_call_response",
    "tool_result",
    "function_response",
    "tool-result",
)
_IMAGES = ("blob", "binary", "uri", "image", "image_url", "input_image", "inline_data")
_CALL_FIELDS = {"toolCallId": "id", "toolName": "name", "server_tool_call": "args"}
_KNOWN = (*_TEXTS, *_CALLS, *_RESULTS, *_IMAGES, "reasoning", "thinking")


class Message(Struct, eq=False):
    role: Role
    blocks: list[Block]
    raw: Any
    # Of the call that a result answers.
    call_id: str | None = None
    name: str | None = None
    # Text that should have been a list of messages.
    unparsed: bool = False


class Cut(NamedTuple):
    """A part of a message that keeps its form where messages are grouped anew."""

    kind: PieceKind
    message: Message
    blocks: list[Block]


def split(messages: list[Message]) -> list[Cut]:
    found: list[Cut] = []
    for message in messages:
        if message.role == "tool":
            found.append(Cut("result", message, message.blocks))
        elif message.role != "assistant":
            is_context = message.unparsed or message.role == "system" or blocks_added_by(message.blocks)
            found.append(Cut("context" if is_context else "user", message, message.blocks))
        else:
            if reasoning := [it for it in message.blocks if it.type == "reasoning"]:
                found.append(Cut("reasoning", message, reasoning))
            if said := [it for it in message.blocks if it.type not in ("reasoning", "call")]:
                found.append(Cut("said", message, said))
            found += [Cut("call", message, [it]) for it in message.blocks if it.type == "call"]
    return found


def messages_in(
    value: Any, role: Role, read: Callable[[Any, Role], Iterable[Message]] | None = None
) -> list[Message]:
    """`role` is for those that name none."""
    listed, read = structured(value), read or read_message
    if not isinstance(listed, list | dict):
        text = as_text(value) or ""
        return [Message(role, _text(text), value, unparsed=text.lstrip()[:1] in ("[", "{"))]
    return [each for raw in (listed if isinstance(listed, list) else [listed]) for each in read(raw, role)]


def blocks_in(content: Any) -> list[Block]:
    return [block for part in _parts(content) for block in _blocks(part)]


def result_blocks(result: Any) -> list[Block]:
    """A result is content parts only where it clearly is. Any other value is its JSON."""
    return blocks_in(result) if _is_parts(result) else _text(as_text(result))


def read_message(raw: Any, default: Role) -> Iterator[Message]:
    """One message for each tool result, in the order sent."""
    said = raw if isinstance(raw, dict) else {"content": raw}
    said = fields(structured(said.get("message"))) or said
    role = _ROLES.get((word(said, "role") or "").lower(), default)
    content = first(said, "parts", "contents", "content")
    parts, blocks = _parts(content), _text(word(said, "reasoning_content"), "reasoning")
    if role == "tool" and not any(_kind(part) in _RESULTS for part in parts):
        blocks = blocks_in(content) if "parts" in said else result_blocks(content)
        yield Message(role, blocks, raw, word(said, "tool_call_id", "id"), word(said, "name"))
        return
    calls = [_call(each) for each in items(structured(said.get("tool_calls")))]
    calls += [_call(said["function_call"])] if said.get("function_call") else []
    listed = {call.id or call.name for call in calls}
    speaker: Role = "user" if role == "tool" else role
    for part in parts:
        if (kind := _kind(part)) in _RESULTS:
            if blocks:
                yield Message(speaker, blocks, raw)
            blocks, result = [], fields(part.get(kind)) if "type" not in part else part
            value = first(result, "response", "result", "content", "server_tool_call_response")
            output = result.get("output")
            value = first(fields(output), "value") if value is None else value
            call_id, name = word(result, "id", "tool_use_id", "toolCallId"), word(result, "name", "toolName")
            yield Message("tool", result_blocks(output if value is None else value), raw, call_id, name)
        else:
            blocks += [b for b in _blocks(part) if b.type != "call" or (b.id or b.name) not in listed]
    if blocks or calls or not parts:
        yield Message(speaker, blocks + calls, raw)


def _parts(content: Any) -> list[Any]:
    if isinstance(content, str) and content.startswith("[{") and _is_parts(parsed := structured(content)):
        content = parsed
    return content if isinstance(content, list) else [] if content is None else [content]


def _is_parts(value: Any) -> bool:
    return bool(parts := items(value)) and all(at(part, "type") in _KNOWN for part in parts)


def _kind(part: Any) -> Any:
    if not isinstance(part, dict):
        return None
    # Gemini's parts have no type, and are told by their one field.
    return part.get("type") or next((kind for kind in _KNOWN if part.get(kind) is not None), None)


def _blocks(part: Any) -> list[Block]:
    kind = _kind(part)
    if isinstance(part, str):
        return _text(part)
    if kind in _TEXTS:
        said = as_text(first(part, "content", "text", "refusal"))
        return _text(said, "reasoning" if part.get("thought") is True else "text")
    if kind in ("reasoning", "thinking"):
        return _text(as_text(first(part, "content", "text", "thinking")), "reasoning")
    if kind in _CALLS:
        return [_call(part if "type" in part else part[kind])]
    return [(kind in (*_IMAGES, "file") and _image(part)) or Block("other", value=part)]


def _text(text: str | None, kind: BlockType = "text") -> list[Block]:
    return [Block(kind, text)] if text else []


def _call(value: Any) -> Block:
    call = fields(value)
    call = fields(call.get("tool_call")) or call
    renamed = {ours: call[theirs] for theirs, ours in _CALL_FIELDS.items() if theirs in call}
    return call_of(renamed | call | fields(call.get("function")) | {"function": None})


def _image(part: Json) -> Block | None:
    """Only one that the log holds: an address is never fetched."""
    while isinstance(inner := first(part, "image", "image_url", "source", "inline_data"), dict):
        part = inner
    media_type, data = word(part, "mime_type", "media_type", "mediaType"), word(part, "content", "data")
    address = word(part, "url", "uri", "image_url") or ""
    if address.startswith("data:"):
        media_type, _, data = address.removeprefix("data:").partition(";base64,")
    if not data or not (media_type or word(part, "modality") or "").startswith("image"):
        return None
    return Block("image", data, media_type, hashlib.sha256(data.encode()).hexdigest())
