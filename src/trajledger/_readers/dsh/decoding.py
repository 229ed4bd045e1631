"""Decodes one line into a typed event."""

from typing import Any

import msgspec

from ..._model.json_text import decode, json_text, parse_json
from .events import DECODER, Event

_KNOWN_BLOCKS = (
    "text",
    "reasoning",
    "tool-call",
    "tool-result",
    "image",
    "file",
    "tool-addition",
    "tool-removal",
)


def decode_event(line: bytes) -> Event:
    """Raises as `decode` does."""
    try:
        return decode(line, DECODER)
    except msgspec.ValidationError as error:
        # Plugins add blocks and sources of their own, whose fields may share a name with ours.
        if not any(place in str(error) for place in (".content[", ".source.", ".summary[", ".rawOutput[")):
            raise
        event = parse_json(line)
        _drop_foreign_fields(event.get("data") if isinstance(event, dict) else None)
        return decode(json_text(event).encode(), DECODER)


def read_event(line: bytes) -> Event | None:
    """The event on a line, if it is one that we understand and it has the right shape."""
    try:
        return decode_event(line)
    except (ValueError, msgspec.ValidationError):
        return None


def data_of(line: bytes) -> dict[str, Any]:
    """A known event's data with all its fields, which the typed events drop."""
    event = parse_json(line)
    return event["data"] if isinstance(event, dict) else {}


def _drop_foreign_fields(holder: Any) -> None:
    if not isinstance(holder, dict):
        return
    if isinstance(source := holder.get("source"), dict):
        holder["source"] = {name: value for name, value in source.items() if isinstance(value, str)}
    _drop_foreign_fields(holder.get("message"))
    for name in ("content", "summary", "rawOutput"):
        blocks = holder.get(name)
        for i, block in enumerate(blocks if isinstance(blocks, list) else ()):
            if isinstance(block, dict) and block.get("type") not in _KNOWN_BLOCKS:
                holder[name][i] = {"type": block.get("type")}
            _drop_foreign_fields(block)
