"""OTLP's JSON encoding. Any field may be left out, and unknown ones are ignored."""

from typing import Any

import msgspec
from msgspec import Raw, Struct

from ..._model.json_text import decode
from ..values import Json


class _Array(Struct):
    values: "list[Value | None] | None" = None


class _Pairs(Struct):
    values: "list[Attribute] | None" = None


class Value(Struct, rename="camel", gc=False):
    string_value: Any = None
    int_value: Any = None
    double_value: Any = None
    bool_value: Any = None
    bytes_value: Any = None
    array_value: _Array | None = None
    kvlist_value: _Pairs | None = None


class Attribute(Struct, gc=False):
    key: str = ""
    value: Value | None = None


class Event(Struct, rename="camel"):
    """A span's event, or a log record."""

    name: str | None = None
    event_name: str | None = None
    trace_id: str | None = None
    span_id: str | None = None
    time_unix_nano: Any = None
    observed_time_unix_nano: Any = None
    attributes: list[Attribute] | None = None
    body: Value | None = None


class _Status(Struct):
    code: float | str | None = None
    message: str | None = None


class WireSpan(Struct, rename="camel"):
    trace_id: str
    span_id: str
    parent_span_id: str | None = None
    name: str | None = None
    start_time_unix_nano: Any = None
    end_time_unix_nano: Any = None
    attributes: list[Attribute] | None = None
    dropped_attributes_count: Any = None
    events: list[Event] | None = None
    status: _Status | None = None


class Described(Struct):
    name: Any = None
    attributes: list[Attribute] | None = None


class Scope(Struct, rename="camel"):
    scope: Raw = Raw()
    instrumentation_library: Raw = Raw()
    spans: list[Raw] | None = None
    log_records: list[Raw] | None = None


class Resource(Struct, rename="camel"):
    """Its parts are decoded one by one, so that a fault in one spares the spans."""

    resource: Raw = Raw()
    scope_spans: list[Raw] | None = None
    scope_logs: list[Raw] | None = None
    instrumentation_library_spans: list[Raw] | None = None


class Batch(Struct, rename="camel"):
    resource_spans: list[Raw] | None = None
    resource_logs: list[Raw] | None = None
    resource_metrics: list[Raw] | None = None
    # Grafana Tempo's two envelopes.
    batches: list[Raw] | None = None
    trace: "Batch | None" = None


BATCHES: msgspec.json.Decoder[Batch | list[Batch]] = msgspec.json.Decoder(Batch | list[Batch])
RESOURCE = msgspec.json.Decoder(Resource)
SCOPE = msgspec.json.Decoder(Scope)
DESCRIBED: msgspec.json.Decoder[Described | None] = msgspec.json.Decoder(Described | None)
_SPAN = msgspec.json.Decoder(WireSpan)
_EVENT = msgspec.json.Decoder(Event)
_LONGEST_INTEGER = 30


def span_in(data: bytes) -> WireSpan:
    return decode(data, _SPAN)


def event_in(data: bytes) -> Event:
    return decode(data, _EVENT)


def attributes_of(pairs: list[Attribute] | None) -> Json:
    return {pair.key: value for pair in pairs or () if (value := plain(pair.value)) is not None}


def plain(value: Value | None) -> Any:
    if value is None:
        return None
    if value.string_value is not None:
        return value.string_value
    if value.int_value is not None:
        return integer(value.int_value)
    if value.array_value:
        return [plain(each) for each in value.array_value.values or ()]
    if value.kvlist_value:
        return {pair.key: plain(pair.value) for pair in value.kvlist_value.values or ()}
    scalars = value.double_value, value.bool_value, value.bytes_value
    return next((each for each in scalars if each is not None), None)


def integer(value: Any) -> Any:
    """A whole number in any spelling as an int, and anything else as it is."""
    if isinstance(value, str) and len(value) < _LONGEST_INTEGER and value.removeprefix("-").isdecimal():
        return int(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def identifier(text: str | None) -> str:
    """Hex comes in either case, while base64 is opaque. Empty for the id that means "none"."""
    if not text or not text.strip("0"):
        return ""
    return text.lower() if len(text) in (16, 32) else text
