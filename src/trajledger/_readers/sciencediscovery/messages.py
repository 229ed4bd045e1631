"""The chat messages of inputs and responses."""

from typing import Any

import msgspec
from msgspec import Raw, Struct

from ..._model.json_text import UnreadableJson, as_text, decode
from ..._model.model_input import Part
from ..._model.payload import DeclaredCall
from ..._model.text import preview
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


def part_text(part: Any) -> str | None:
    return part if isinstance(part, str) else text(part, "text")


def text_of(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(filter(None, map(part_text, content)))
    return as_text(content) or ""


def other_parts(content: Any) -> list[Any]:
    return [part for part in content if part_text(part) is None] if isinstance(content, list) else []


def reasoning_of(message: Any) -> str:
    thoughts = (text(block, "thinking") for block in items(message, "anthropic_content"))
    return text(message, "reasoning_content") or "\n".join(filter(None, thoughts))


def calls_of(message: Any) -> list[DeclaredCall]:
    return [
        DeclaredCall(
            text(call, "id"),
            text(call, "function", "name") or text(call, "name"),
            as_text(at(call, "function", "arguments") or at(call, "args")),
        )
        for call in items(message, "tool_calls")
    ]


def injected(extras: Any) -> tuple[Part, str | None] | None:
    """What a message's `additional_kwargs` say that it is, where the harness put it there."""
    if channel := text(extras, "durable_context_channel"):
        return (_CHANNELS[channel], None) if channel in _CHANNELS else ("context", channel)
    if at(extras, "context_attachment_id"):
        return "attachment", None
    return ("context", None) if at(extras, "context_contributor_message") else None


def latest_text(given: Any) -> str:
    return text_of(at(_latest(given), "content"))


def ends_with_prompt(given: Any) -> bool:
    latest = _latest(given)
    return at(latest, "role") == "user" and not injected(at(latest, "additional_kwargs"))


def _latest(given: Any) -> Any:
    """Injected context often comes last, and says nothing about the step."""
    history = items(given, "history")
    own = (m for m in reversed(history) if not injected(at(m, "additional_kwargs")))
    return next(own, history[-1] if history else None)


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
    return preview(text_of(parsed(message.content)))
