"""The parts of one sample, with its attachments and its pool of messages put back in place."""

from functools import cached_property
from typing import Any, TypeVar

from msgspec import Raw, Struct, ValidationError
from msgspec.json import Decoder

from ..._model.entities import Usage
from ..._model.json_text import UnreadableJson, as_text, decode, json_text, parse_json
from ..._model.payload import Failure
from ..core.dialects import block_of
from ..core.messages import Block, Message
from ..values import Json, at, count, fields, items, of_type, string, text, word

T = TypeVar("T")

OBJECT, _LIST, _ANY = Decoder(dict[str, Raw]), Decoder(list[Raw]), Decoder()
_LINKS = ("attachment://", "tc://")
_DEEPEST = 100


class Event(Struct, gc=False):
    """The fields of all kinds. What is large is decoded only where it is new."""

    event: Any = None
    uuid: Any = None
    timestamp: Any = None
    completed: Any = None
    pending: Any = None
    span_id: Any = None
    id: Any = None
    parent_id: Any = None
    type: Any = None
    name: Any = None
    action: Any = None
    message: Any = None
    error: Any = None
    events: Raw = Raw()
    # Of a request.
    model: Any = None
    origin: Any = None
    input: Raw = Raw()
    input_refs: Any = None
    tools: Raw = Raw()
    config: Raw = Raw()
    output: Any = None
    call: Raw = Raw()
    cache: Any = None
    retries: Any = None
    # Of a call, and of what happens around one.
    function: Any = None
    arguments: Any = None
    result: Any = None
    failed: Any = None
    agent: Any = None
    agent_span_id: Any = None
    approver: Any = None
    cmd: Any = None
    source: Any = None
    tokens_before: Any = None


EVENT = Decoder(Event)


def decoded(data: Raw | bytes | None, decoder: Decoder[T]) -> T | None:
    """None for what is absent, damaged or of another shape."""
    try:
        return decode(bytes(data), decoder) if data else None
    except (UnreadableJson, ValidationError):
        return None


def raws(data: Raw | None) -> list[Raw]:
    return decoded(data, _LIST) or []


def value_of(data: Raw | bytes | None) -> Any:
    return decoded(data, _ANY)


class Sample:
    def __init__(self, name: str, content: bytes, header: Json) -> None:
        self.name, parts = name, decoded(content, OBJECT) or {}
        self.is_readable = bool(parts)
        self.header, old = header, decoded(parts.pop("transcript", None), OBJECT) or {}
        self.events = raws(parts.pop("events", None)) or raws(old.get("events"))
        self._attachments = fields(value_of(parts.pop("attachments", None) or old.get("content")))
        pools = decoded(parts.pop("events_data", None), OBJECT) or {}
        self.pool = list(map(bytes, raws(parts.pop("message_pool", None)) or raws(pools.get("messages"))))
        self._messages = parts.pop("messages", None)
        parts.pop("call_pool", None)
        # The rest of it.
        self.facts = {name: value_of(raw) for name, raw in parts.items()}

    @cached_property
    def messages(self) -> list[bytes]:
        """The final conversation."""
        return list(map(bytes, raws(self._messages)))

    def input_of(self, event: Event) -> list[bytes]:
        given = list(map(bytes, raws(event.input)))
        for span in items(event.input_refs):
            match span:
                case [start, end]:
                    given += self.pool[count(start) or 0 : count(end) or 0]
        return given

    def resolved(self, value: Any, depth: int = 0) -> Any:
        if type(value) is str:
            is_link = value.startswith(_LINKS)
            return of_type(str, self._attachments.get(value.partition("//")[2], value)) if is_link else value
        if depth > _DEEPEST or not self._attachments:
            return value
        if type(value) is dict:
            return {name: self.resolved(each, depth + 1) for name, each in value.items()}
        return [self.resolved(each, depth + 1) for each in value] if type(value) is list else value

    def shown(self, unit: str) -> str:
        """A request's input stays as it is written, since every later one repeats it."""
        if not isinstance(value := parse_json(unit), dict):
            return unit
        kept = ("input", "call") if value.get("event") == "model" else ()
        own = {name: each for name, each in value.items() if name != "events"}
        return json_text({name: each if name in kept else self.resolved(each) for name, each in own.items()})

    def message_in(self, entry: bytes) -> Message:
        """One of an input. All but a reply or a result is "context", named by its role."""
        raw = self.resolved(value_of(entry))
        role, content = text(raw, "role"), at(raw, "content")
        if role == "tool":
            return result_of(content, raw.get("error"), word(raw, "tool_call_id"), raw)
        if role == "assistant":
            return Message("assistant", blocks=reply_of(raw), name=role, raw=raw)
        return Message("context", blocks=blocks_of(content), name=role, raw=raw)


def blocks_of(content: Any) -> list[Block]:
    if isinstance(content, list):
        return [_block(part) for part in content]
    return [_block(content)] if content not in (None, "") else []


def _block(part: Any) -> Block:
    match text(part, "type"):
        case "reasoning":
            # What is redacted is ciphertext.
            thought = None if part.get("redacted") else text(part, "reasoning")
            return Block("reasoning", thought or text(part, "summary") or "")
        case "image":
            block = block_of({"type": "image", "image_url": part.get("image")})
            block.value = part
            return block
        case "tool_use":
            name, arguments = word(part, "name", "tool_type"), as_text(part.get("arguments")) or ""
            is_mcp = part.get("tool_type") == "mcp_call"
            return Block(
                "call", arguments, name, word(part, "id"), kind="mcp" if is_mcp else None, value=part
            )
    return block_of(part)


def call_of(call: Any) -> Block:
    call = fields(call)
    return Block("call", as_text(call.get("arguments")) or "", word(call, "function"), word(call, "id"))


def reply_of(message: Any) -> list[Block]:
    return [*blocks_of(at(message, "content")), *map(call_of, items(message, "tool_calls"))]


def result_of(content: Any, error: Any, call_id: str | None, raw: Any = None) -> Message:
    """The model is given an error's message in the place of a result."""
    result = Message("tool", blocks=blocks_of(content), call_id=call_id, raw=raw)
    if error:
        kind, said = text(error, "type"), string(error) or text(error, "message")
        result.status = "cancelled" if kind in ("approval", "cancelled") else "error"
        if result.blocks:
            result.failure = Failure(kind, said)
        else:
            result.blocks = blocks_of(said)
    return result


def usage_of(usage: Any, model: str) -> Usage | None:
    """Whether the cache and the reasoning are in the counts depends on the release and the provider."""
    if not isinstance(usage, dict):
        return None
    given, made, total = (count(usage, f"{name}_tokens") for name in ("input", "output", "total"))
    read, written = count(usage, "input_tokens_cache_read"), count(usage, "input_tokens_cache_write")
    thought, cached = count(usage, "reasoning_tokens"), (read or 0) + (written or 0)
    beyond = None if total is None else total - (given or 0) - (made or 0)
    if beyond and thought and model.startswith("google/") and beyond in (thought, thought + cached):
        made, beyond = (made or 0) + thought, beyond - thought
    return Usage(given if given is None or beyond == 0 else given + cached, read, written, made, thought)
