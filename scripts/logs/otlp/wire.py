"""Spans, and the files that exporters make of them."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]

T0 = 1_790_845_200_000


def hex_id(seed: object, digits: int) -> str:
    return hashlib.sha256(repr(seed).encode()).hexdigest()[:digits]


def nanoseconds(milliseconds: int) -> str:
    return str((T0 + milliseconds) * 10**6)


def value(of: Any) -> Json:
    match of:
        case bool():
            return {"boolValue": of}
        case int():
            return {"intValue": str(of)}
        case float():
            return {"doubleValue": of}
        case list():
            return {"arrayValue": {"values": [value(each) for each in of]}}
        case dict():
            return {"kvlistValue": {"values": pairs(of)}}
    return {"stringValue": of}


def pairs(attributes: Json) -> list[Json]:
    return [{"key": key, "value": value(of)} for key, of in attributes.items() if of is not None]


def flattened(prefix: str, of: Any) -> Json:
    if not isinstance(of, dict | list):
        return {prefix: of}
    items = of.items() if isinstance(of, dict) else enumerate(of)
    return {key: leaf for name, each in items for key, leaf in flattened(f"{prefix}.{name}", each).items()}


@dataclass
class Span:
    trace: str
    id: str
    parent: str | None
    name: str
    # Milliseconds from T0.
    start: int
    end: int
    attributes: Json = field(default_factory=dict)
    error: str | None = None
    # Each a name, a time, and its attributes or its body.
    events: list[tuple[str, int, Json]] = field(default_factory=list)
    logs: list[tuple[str, int, Json]] = field(default_factory=list)
    more: Json = field(default_factory=dict)

    def written(self) -> Json:
        events = [
            {"name": n, "timeUnixNano": nanoseconds(t), "attributes": pairs(a)} for n, t, a in self.events
        ]
        return {
            "traceId": self.trace,
            "spanId": self.id,
            **({"parentSpanId": self.parent} if self.parent else {}),
            "name": self.name,
            "startTimeUnixNano": nanoseconds(self.start),
            "endTimeUnixNano": nanoseconds(self.end),
            "attributes": pairs(self.attributes),
            **({"events": events} if events else {}),
            "status": {"code": 2, "message": self.error} if self.error else {},
        } | self.more

    def log_records(self) -> list[Json]:
        ids = {"traceId": self.trace, "spanId": self.id}
        return [
            {"observedTimeUnixNano": nanoseconds(time), "eventName": name, "body": value(body), **ids}
            for name, time, body in self.logs
        ]


def batch(spans: Sequence[Span]) -> Json:
    scope = {"scope": {"name": "scripted"}, "spans": [span.written() for span in spans]}
    return {
        "resourceSpans": [
            {"resource": {"attributes": pairs({"service.name": "shop"})}, "scopeSpans": [scope]}
        ]
    }


def as_lines(spans: Sequence[Span], per_batch: int = 3) -> bytes:
    """In the order of `spans`. An exporter writes each when it ends."""
    rows = []
    for at in range(0, len(spans), per_batch):
        some = spans[at : at + per_batch]
        if records := [record for span in some for record in span.log_records()]:
            rows.append({"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]})
        rows.append(batch(some))
    return "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows).encode()
