"""The chat messages of inputs and responses."""

from typing import Any

import msgspec
from msgspec import Raw, Struct

from ..._model.json_text import UnreadableJson, decode
from ..._model.model_input import Part
from ..._model.text import preview
from ..core.dialects import blocks_of, call_of
from ..core.messages import Block, text_of
from ..values import at, items, parsed, text

_CHANNELS: dict[str, Part] = {
    "active_skills": "skill",
    "artifacts": "artifact",
    "delegations": "delegation",
    "memory": "memory",
    "reviews": "review",
}


class Glance(Struct, frozen=True, gc=False):
    """Previews of an input's latest message, and of the latest that a user wrote."""

    latest: str
    prompt: str | None


class _Message(Struct, gc=False):
    role: Any = None
    content: Raw = Raw(b"null")
    additional_kwargs: Any = None


class _Input(Struct):
    history: list[_Message] = []


_INPUT = msgspec.json.Decoder(_Input)


def text_in(content: Any) -> str:
    return text_of(blocks_of(content))


def blocks_in(message: Any) -> list[Block]:
    thoughts = (text(block, "thinking") for block in items(message, "anthropic_content"))
    reasoning = text(message, "reasoning_content") or "\n".join(filter(None, thoughts))
    said = [Block("reasoning", reasoning), *blocks_of(at(message, "content"))]
    calls = map(call_of, items(message, "tool_calls"))
    return [*(block for block in said if block.text or block.type not in ("text", "reasoning")), *calls]


def injected(extras: Any) -> tuple[Part, str | None] | None:
    """What a message's `additional_kwargs` say that it is, where the harness put it there."""
    if channel := text(extras, "durable_context_channel"):
        return (_CHANNELS[channel], None) if channel in _CHANNELS else ("context", channel)
    if at(extras, "context_attachment_id"):
        return "attachment", None
    return ("context", None) if at(extras, "context_contributor_message") else None


def glance_at(given: bytes | Raw) -> Glance:
    """Decodes the text of two messages only: each input repeats the whole history."""
    try:
        history = decode(bytes(given), _INPUT).history
        own = [message for message in history if not injected(message.additional_kwargs)]
        latest = next(reversed(own or history), _Message())
        asked = next((message for message in reversed(own) if message.role == "user"), None)
        return Glance(_preview(latest), _preview(asked) if asked else None)
    except (msgspec.ValidationError, UnreadableJson):
        return Glance("", None)


def _preview(message: _Message) -> str:
    return preview(text_in(parsed(message.content)))
