"""The parts of one sample, with its attachments and its pool of messages put back in place."""

from functools import cached_property
from itertools import chain
from typing import Any

from msgspec import Raw, Struct
from msgspec.json import Decoder
from msgspec.structs import replace

from ..._model.entities import Usage
from ..._model.json_text import json_text, parse_json
from ..._model.payload import Failure
from ..core.dialects import block_of, call_of
from ..core.messages import Block, Message
from ..raw_values import document_in, raws, value_of
from ..values import Json, at, count, fields, items, string, text, word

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


class Sample:
    def __init__(self, name: str, content: bytes, header: Json) -> None:
        self.name, parts = name, document_in(content) or {}
        self.is_readable = bool(parts)
        self.header, old = header, document_in(parts.pop("transcript", None)) or {}
        self.events = raws(parts.pop("events", None)) or raws(old.get("events"))
        self._attachments = fields(value_of(parts.pop("attachments", None) or old.get("content")))
        pools = document_in(parts.pop("events_data", None)) or {}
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
        return [*map(bytes, raws(event.input)), *self._pooled(_spans_of(event))]

    def added_by(self, event: Event, before: Event) -> list[bytes] | None:
        """What an input adds to an earlier one, where their spans show that it only grew."""
        old, new = _spans_of(before), _spans_of(event)
        if not 0 < len(old) <= len(new) or len(event.input) > 2 or len(before.input) > 2:
            return None
        (start, end), (same, later) = old.pop(), new[len(old)]
        has_grown = new[: len(old)] == old and same == start <= end <= later
        return self._pooled([(end, later), *new[len(old) + 1 :]]) if has_grown else None

    def _pooled(self, spans: list[tuple[int, int]]) -> list[bytes]:
        return list(chain.from_iterable(self.pool[start:end] for start, end in spans))

    def resolved(self, value: Any, depth: int = 0) -> Any:
        if type(value) is str:
            if not value.startswith(_LINKS):
                return value
            return string(self._attachments.get(value.partition("//")[2], value)) or ""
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


def _spans_of(event: Event) -> list[tuple[int, int]]:
    pairs = (each for each in items(event.input_refs) if len(items(each)) == 2)
    return [(count(start) or 0, count(end) or 0) for start, end in pairs]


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
            return replace(block_of({"type": "image", "image_url": part.get("image")}), value=part)
        case "tool_use":
            call = call_of(part | {"name": word(part, "name", "tool_type")})
            return replace(call, kind="mcp" if part.get("tool_type") == "mcp_call" else None, value=part)
    return block_of(part)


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
