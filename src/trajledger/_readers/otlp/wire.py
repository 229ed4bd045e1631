"""OTLP's JSON encoding, and the Python SDK's console output. Any field may be left out."""

from contextlib import suppress
from functools import lru_cache
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec
from msgspec import Raw, Struct

from ..._model.json_text import decode
from ..._model.times import iso_milliseconds
from ..values import Json, structured, word

T = TypeVar("T")


class _Array(Struct):
    values: "list[_Value | None] | None" = None


class _Pairs(Struct):
    values: "list[_Attribute] | None" = None


class _Value(Struct, rename="camel", gc=False):
    string_value: Any = None
    int_value: Any = None
    double_value: Any = None
    bool_value: Any = None
    bytes_value: Any = None
    array_value: _Array | None = None
    kvlist_value: _Pairs | None = None


class _Attribute(Struct, gc=False):
    key: str = ""
    value: _Value | None = None


class _Attributed(Struct, kw_only=True):
    name: Any = None
    # The console has them as a plain object.
    attributes: list[_Attribute] | Json | None = None

    def plain(self) -> Json:
        if isinstance(self.attributes, dict):
            return self.attributes
        return {
            it.key: value
            for it in self.attributes or ()
            if it.value and (value := it.value.string_value or _plain(it.value)) is not None
        }


class _Event(_Attributed, rename="camel"):
    event_name: str | None = None
    trace_id: str | None = None
    span_id: str | None = None
    time_unix_nano: Any = None
    observed_time_unix_nano: Any = None
    timestamp: Any = None
    body: _Value | None = None


class _Status(Struct):
    code: float | str | None = None
    message: str | None = None
    status_code: str | None = None
    description: str | None = None


class WireSpan(_Attributed, rename="camel"):
    name: str | None = None
    trace_id: str | None = None
    span_id: str | None = None
    parent_span_id: str | None = None
    start_time_unix_nano: Any = None
    end_time_unix_nano: Any = None
    dropped_attributes_count: Any = None
    events: list[_Event] | None = None
    status: _Status | None = None


class _PrintedSpan(WireSpan, rename=None):
    context: dict[str, Any] = {}
    parent_id: str | None = None
    start_time: Any = None
    end_time: Any = None


class Scope(Struct, rename="camel"):
    scope: Raw = Raw()
    instrumentation_library: Raw = Raw()
    spans: list[Raw] | None = None
    log_records: list[Raw] | None = None


class Resource(Struct, Generic[T], rename="camel"):
    resource: Raw = Raw()
    scope_spans: list[T] | None = None
    scope_logs: list[T] | None = None
    instrumentation_library_spans: list[T] | None = None


class Batch(Struct, Generic[T], rename="camel"):
    resource_spans: list[T] | None = None
    resource_logs: list[T] | None = None
    resource_metrics: list[Raw] | None = None
    # Grafana Tempo's two envelopes.
    batches: list[T] | None = None
    trace: "Batch[T] | None" = None
    # Only a span that the console printed has one.
    context: Raw = Raw()


class Event(NamedTuple):
    """A span's event, or a log record."""

    name: str | None
    time: Any
    attributes: Json
    body: Any
    span: tuple[str, str]


RESOURCE, SCOPE = msgspec.json.Decoder(Resource[Raw]), msgspec.json.Decoder(Scope)
_SOUND_BATCH = msgspec.json.Decoder(Batch[Resource[Scope]])
_BATCHES: msgspec.json.Decoder[Any] = msgspec.json.Decoder(Batch[Raw] | list[Batch[Raw]])
_DESCRIBED: msgspec.json.Decoder[_Attributed | None] = msgspec.json.Decoder(_Attributed | None)
_SPAN, _PRINTED = msgspec.json.Decoder(WireSpan), msgspec.json.Decoder(_PrintedSpan)
_EVENT, _LIST = msgspec.json.Decoder(_Event), msgspec.json.Decoder(list[Raw])
_LONGEST_INTEGER = 30


def sound_batch(data: bytes) -> Batch[Resource[Scope]] | None:
    """The usual line, in one pass. None for any other."""
    with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        batch = _SOUND_BATCH.decode(data)
        return None if batch.context else batch.trace or batch
    return None


def batches_in(data: bytes) -> list[Batch[Raw]]:
    """Their parts are left to be decoded one by one, so that a fault in one spares the others.

    Raises as `decode` does. A printed span becomes a batch of one, with the resource that it names.
    """
    found = decode(data, _BATCHES)
    batches = found if isinstance(found, list) else [found]
    if not any(batch.context for batch in batches):
        return [batch.trace or batch for batch in batches]
    spans = map(bytes, decode(data, _LIST)) if isinstance(found, list) else [data]
    return [Batch([Raw(b'{"scopeSpans":[{"spans":[%b]}],%b' % (it, it.lstrip()[1:]))]) for it in spans]


def described(data: bytes) -> tuple[Any, Json]:
    """The name and the attributes of a resource or a scope."""
    found = decode(data or b"null", _DESCRIBED) or _Attributed()
    return found.name, found.plain()


def span_in(data: bytes) -> WireSpan:
    span = decode(data, _SPAN)
    if span.span_id is None:
        span = printed = decode(data, _PRINTED)
        span.trace_id, span.span_id = word(printed.context, "trace_id"), word(printed.context, "span_id")
        span.parent_span_id = printed.parent_id
        span.start_time_unix_nano = _nanoseconds(printed.start_time)
        span.end_time_unix_nano = _nanoseconds(printed.end_time)
    return span


def event_in(data: bytes) -> Event:
    return event_of(decode(data, _EVENT))


def event_of(event: _Event) -> Event:
    attributes = event.plain()
    name = event.event_name or word(attributes, "event.name") or word({"": event.name}, "")
    time = integer(event.time_unix_nano) or integer(event.observed_time_unix_nano)
    time = time or _nanoseconds(event.timestamp)
    span = identifier(event.trace_id), identifier(event.span_id)
    return Event(name, time, attributes, structured(_plain(event.body)), span)


def integer(value: Any) -> Any:
    """A whole number in any spelling as an int, and anything else as it is."""
    if type(value) is str and len(value) < _LONGEST_INTEGER and value.removeprefix("-").isdecimal():
        return int(value)
    return int(value) if type(value) is float and value.is_integer() else value


@lru_cache(maxsize=64)
def identifier(text: str | None) -> str:
    """Hex comes in either case, while base64 is opaque. Empty for the id that means "none"."""
    text = text[2:] if text and text.startswith("0x") and len(text) in (18, 34) else text
    if not text or not text.strip("0"):
        return ""
    return text.lower() if len(text) in (16, 32) else text


def _nanoseconds(text: Any) -> Any:
    return text if (milliseconds := iso_milliseconds(text)) is None else round(milliseconds * 1000) * 1000


def _plain(value: _Value | None) -> Any:
    if value is None:
        return None
    if value.string_value is not None:
        return value.string_value
    if value.int_value is not None:
        return integer(value.int_value)
    if value.array_value:
        return [_plain(each) for each in value.array_value.values or ()]
    if value.kvlist_value:
        return {pair.key: _plain(pair.value) for pair in value.kvlist_value.values or ()}
    if value.double_value is not None:
        return value.double_value
    return value.bytes_value if value.bool_value is None else value.bool_value
