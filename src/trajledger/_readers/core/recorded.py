"""For logs that record each request's input whole, and so need no context to be rebuilt."""

from collections.abc import Iterable, Sequence

from ..._model.entities import PreviewOf
from ..._model.payload import Availability, DeclaredCall, Image, Payload, Setup, ToolSchema
from ..._model.text import preview
from ..values import Json
from .messages import Block, text_of


def setup_of(system: str | None, tools: Sequence[ToolSchema] | None, options: Json | None = None) -> Setup:
    """None stands for what was not recorded."""
    return Setup(system, _state(system), tuple(tools or ()), _state(tools), options, _state(options))


def reply_preview(text: str, reasoning: str, calls: Iterable[str | None]) -> tuple[str, PreviewOf | None]:
    """Its text, or else its reasoning, or the names of its calls."""
    if shown := preview(text):
        return shown, None
    if shown := preview(reasoning):
        return shown, "reasoning"
    shown = preview(", ".join(name or "" for name in calls))
    return shown, "calls" if shown else None


def fill(payload: Payload, blocks: Sequence[Block]) -> None:
    payload.text, payload.reasoning = text_of(blocks) or None, text_of(blocks, "reasoning") or None
    for block in blocks:
        if block.type == "call":
            payload.calls.append(DeclaredCall(block.id, block.name, block.text or None))
        elif block.type == "image" and block.id:
            payload.images.append(Image(block.id, media_type=block.name))
        elif block.type in ("image", "other"):
            payload.other.append(block.value)


def plain(block: Block) -> Json:
    """As `InputMessage.blocks` has it. A picture is one only with an id by which `Log.image` finds it."""
    if block.type in ("text", "reasoning"):
        return {"type": block.type, "text": block.text}
    if block.type == "call":
        return {"type": "tool_call", "id": block.id, "name": block.name, "arguments": block.text or None}
    if block.type == "image" and block.id:
        return {"type": "image", "id": block.id, "media_type": block.name}
    return {"type": "other", "value": block.value}


def _state(value: object) -> Availability:
    return "unavailable" if value is None else "recorded"
