"""Messages in one shape, from the shapes of the conventions and of the providers behind them."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal

from msgspec import Struct

from ..._model.json_text import as_text
from ..._model.model_input import Role
from ..core.dialects import RESULTS_ROLE, ROLES, call_of
from ..core.harnesses import blocks_added_by
from ..core.messages import Block, BlockType, text_of
from ..values import Json, at, fields, first, items, structured, word

PieceKind = Literal["user", "context", "said", "reasoning", "call", "result"]

_TEXTS = ("text", "input_text", "output_text", "summary_text", "refusal")
_CALLS = ("tool_call", "server_tool_call", "tool_use", "function_call", "tool-call", "toolUse")
_RESULTS = (
    "tool_call_response",
    "server_tool_call_response",
    "tool_result",
    "function_response",
    "tool-result",
    "function_call_output",
    "toolResult",
)
_IMAGES = ("blob", "binary", "uri", "image", "image_url", "input_image", "inline_data")
_THOUGHTS = ("reasoning", "thinking", "reasoningContent")
_KNOWN = (*_TEXTS, *_CALLS, *_RESULTS, *_IMAGES, *_THOUGHTS)
_RESULT_IDS = ("call_id", "id", "tool_use_id", "toolCallId", "toolUseId")


class Message(Struct, eq=False, gc=False):
    role: Role
    blocks: list[Block]
    raw: Any
    # Of the call that a result answers.
    call_id: str | None = None
    name: str | None = None
    # Text that should have been a list of messages.
    unparsed: bool = False
    # A result that tells of a failure.
    failed: bool = False
    # Its `Piece`s, where it was read for the tables.
    pieces: Sequence[Any] = ()


class Cut(Struct, gc=False):
    """A part of a message that keeps its form where messages are grouped anew."""

    kind: PieceKind
    message: Message
    blocks: list[Block]


_Read = Callable[[Any, Role], Iterable[Message]]


class Unlisted(Struct):
    """What stands where a list of messages should."""

    value: Any


def split(message: Message) -> list[Cut]:
    if message.role == "tool":
        return [Cut("result", message, message.blocks)]
    if message.role != "assistant":
        # smolagents joins the results of a step into one text.
        is_added = at(message.raw, "role") == RESULTS_ROLE or blocks_added_by(message.blocks)
        is_context = message.unparsed or message.role == "system" or is_added or _is_relayed(message.blocks)
        return [Cut("context" if is_context else "user", message, message.blocks)]
    reasoning, said, calls = Cut("reasoning", message, []), Cut("said", message, []), []
    for block in message.blocks:
        if block.type == "call":
            calls.append(Cut("call", message, [block]))
        else:
            (reasoning if block.type == "reasoning" else said).blocks.append(block)
    # LangChain lists Gemini's last call once more, without an id.
    if len(calls) > 1 and not all(it.blocks[0].id for it in calls):
        named = {(it.name, it.text) for it in message.blocks if it.id}
        calls = [cut for cut in calls if (it := cut.blocks[0]).id or (it.name, it.text) not in named]
    return [reasoning] * bool(reasoning.blocks) + [said] * bool(said.blocks) + calls


def _is_relayed(blocks: list[Block]) -> bool:
    """Google ADK tells an agent in the user's role what another one did."""
    return len(blocks) > 1 and blocks[0].text.startswith("For context:") and blocks[1].text.startswith("[")


def messages_in(value: Any, role: Role, read: _Read | None = None) -> list[Message]:
    """`role` is for those that name none."""
    read = read or read_message
    if type(listed := structured(value)) not in (list, dict):
        return list(read(Unlisted(value), role))
    found: list[Message] = []
    for raw in listed if type(listed) is list else [listed]:
        found += read(raw, role)
    return found


def blocks_in(content: Any) -> list[Block]:
    return [block for part in _parts(content) if (block := _block(part, _kind(part)))]


def result_blocks(result: Any) -> list[Block]:
    """A result is content parts only where it clearly is. Any other value is its JSON."""
    return blocks_in(result) if type(result) is list and _is_parts(result) else _text(as_text(result))


def bedrock_blocks(result: Any) -> list[Block]:
    return blocks_in([as_text(it["json"]) if "json" in fields(it) else it for it in _parts(result)])


def read_message(raw: Any, default: Role) -> Iterator[Message]:
    """One message for each tool result, in the order sent."""
    if type(raw) is Unlisted:
        text = as_text(raw.value) or ""
        yield Message(default, _text(text), raw.value, unparsed=text.lstrip()[:1] in ("[", "{"))
        return
    said = raw if type(raw) is dict else {"content": raw}
    said = fields(structured(said["message"])) or said if "message" in said else said
    role = ROLES.get((word(said, "role") or "").lower(), default)
    parts = _parts(content := first(said, "parts", "contents", "content"))
    kinds = list(map(_kind, parts))
    if role == "tool" and not any(map(_RESULTS.__contains__, kinds)):
        blocks = blocks_in(content) if "parts" in said else result_blocks(content)
        yield Message(role, blocks, raw, word(said, "tool_call_id", "id"), word(said, "name"))
        return
    blocks = _text(word(said, "reasoning_content"), "reasoning") if "reasoning_content" in said else []
    calls = list(map(_call, items(structured(said["tool_calls"])))) if "tool_calls" in said else []
    calls += [_call(said["function_call"])] if said.get("function_call") else []
    listed = {call.id or call.name for call in calls} if calls else ()
    speaker: Role = "user" if role == "tool" else role
    for part, kind in zip(parts, kinds, strict=True):
        if kind in _RESULTS:
            if blocks:
                yield Message(speaker, blocks, raw)
            blocks, result = [], fields(part.get(kind)) if "type" not in part else part
            value = first(result, "response", "result", "content", "server_tool_call_response")
            value = first(fields(result, "output"), "value") if value is None else value
            value = result.get("output") if value is None else value
            given = bedrock_blocks(value) if kind == "toolResult" else result_blocks(value)
            yield Message("tool", given, raw, word(result, *_RESULT_IDS), word(result, "name", "toolName"))
        elif (block := _block(part, kind)) and not (
            block.type == "call" and (block.id or block.name) in listed
        ):
            blocks.append(block)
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
    # Gemini's and Bedrock's parts have no type, and are told by their one field.
    return part.get("type") or next((kind for kind in _KNOWN if part.get(kind) is not None), None)


def _block(part: Any, kind: Any) -> Block | None:
    if type(part) is str:
        return Block("text", part) if part else None
    if kind in _TEXTS:
        said = as_text(first(part, "content", "text", "refusal"))
        return Block("reasoning" if part.get("thought") is True else "text", said) if said else None
    if kind in _CALLS:
        return _call(part if "type" in part else part[kind])
    if kind in _THOUGHTS:
        said = as_text(first(fields(part, kind, "reasoningText") or part, "content", "text", "thinking"))
        said = text_of(blocks_in(said or items(part, "summary")))
        return Block("reasoning", said) if said else None
    return (kind in (*_IMAGES, "file") and _image(part)) or Block("other", value=part)


def _text(text: str | None, kind: BlockType = "text") -> list[Block]:
    return [Block(kind, text)] if text else []


def _call(value: Any) -> Block:
    return call_of(fields(value, "tool_call") or fields(value))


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
