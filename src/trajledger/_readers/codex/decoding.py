"""Decodes a line of a rollout of any generation. What fits no struct is kept as `Other`."""

from typing import Any

import msgspec
from msgspec import Struct

from ..._model.json_text import UnreadableJson, decode
from .shapes import (
    CompactedLine,
    EventLine,
    Item,
    ItemLine,
    Line,
    MetaLine,
    Operation,
    Other,
    SettingsLine,
    UsageLine,
)


class _Loose(Struct, gc=False):
    type: Any = None
    payload: Any = None
    timestamp: Any = None
    ordinal: Any = None
    record_type: Any = None


_LINE = msgspec.json.Decoder(
    ItemLine | EventLine | MetaLine | SettingsLine | UsageLine | CompactedLine, strict=False
)
_LOOSE = msgspec.json.Decoder(_Loose)
_ITEM = msgspec.json.Decoder(Item, strict=False)
_ANY = msgspec.json.Decoder()
_ENVELOPES = ("response_item", "event_msg")


def decode_line(data: bytes) -> Line:
    """Raises `UnreadableJson`, and nothing else."""
    try:
        line: Line = decode(data, _LINE)
    except msgspec.ValidationError as error:
        try:
            return _unusual(data, str(error))
        except msgspec.ValidationError as inner:
            return Line(payload=Other(None, None, fault=str(inner)))
    return line


def payload_on(data: bytes) -> Any:
    try:
        return decode_line(data).payload
    except UnreadableJson:
        return None


def as_operation(value: Any) -> Operation | None:
    try:
        return msgspec.convert(value, Operation)
    except msgspec.ValidationError:
        return None


def _unusual(data: bytes, error: str) -> Line:
    loose = decode(data, _LOOSE)
    name, value, is_item = loose.type or loose.record_type, loose.payload, loose.type == "response_item"
    if value is None and name not in _ENVELOPES and loose.timestamp is None:
        # The oldest rollouts have no envelopes.
        try:
            return Line(payload=decode(data, _ITEM))
        except msgspec.ValidationError as inner:
            error, value = str(inner), decode(data, _ANY)
    elif name in _ENVELOPES and isinstance(value, dict):
        name = value.get("type")
    is_unknown = (error.startswith("Invalid value") and error.endswith(".type`")) or loose.record_type
    other = Other(name if isinstance(name, str) else None, value, is_item, None if is_unknown else error)
    is_ordinal = type(loose.ordinal) is int and 0 <= loose.ordinal <= 10**12
    return Line(payload=other, timestamp=loose.timestamp, ordinal=loose.ordinal if is_ordinal else None)
