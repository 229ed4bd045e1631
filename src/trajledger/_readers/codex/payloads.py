"""Reads the full content of a record or a request back from its lines."""

from collections.abc import Iterable
from typing import Any

from ..._model.json_text import parse_json
from ..._model.payload import DeclaredCall, Failure, Payload
from ..values import at
from . import content, shapes
from .calls import operation_in
from .decoding import as_operation, payload_on
from .header import instructions_in
from .outcomes import described, failure_of, outcome_of

KNOWN_PARTS = ("input_text", "output_text", "text", "input_image")
_OPTIONS = (
    "model", "effort", "summary", "personality", "service_tier", "approval_policy", "sandbox_policy", "cwd",
)  # fmt: skip


def texts_payload(kind: str, lines: Iterable[bytes]) -> Payload:
    """All that is text. `kind` is a record's, or a request's purpose."""
    payload = Payload()
    for data in lines:
        if kind == "system":
            payload.text = instructions_in(data)
        elif kind == "subtool":
            _, payload.arguments, payload.result = described(operation_in(data))
            _add_evidence(payload, data)
        elif kind in ("tool", "mcp"):
            _add_to_call(payload, payload_on(data), data)
        elif kind != "event":
            _add_to_message(payload, payload_on(data), data)
    return payload


def options_in(data: bytes) -> dict[str, Any]:
    """Without the instructions that a `turn_context` repeats, which are records of their own."""
    settings = at(parse_json(data), "payload")
    return {name: value for name in _OPTIONS if (value := at(settings, name)) is not None}


def item_in(data: bytes) -> Any:
    value = parse_json(data)
    return at(value, "payload") or value


def _joined(before: str | None, text: str) -> str | None:
    return f"{before}\n\n{text}" if before and text else before or text or None


def _add_to_message(payload: Payload, item: Any, data: bytes) -> None:
    match item:
        case shapes.Message() | shapes.Mail():
            payload.text = _joined(payload.text, content.typed_text(item.content))
            producer = content.producer_of(item)
            payload.producer = "model" if producer == "assistant" else producer
            payload.other += _unknown_parts(item.content, data, "content")
        case shapes.Reasoning():
            payload.reasoning = _joined(payload.reasoning, content.reasoning_of(item))
        case shapes.Call():
            payload.calls.append(
                DeclaredCall(item.call_id, content.name_of(item), content.arguments_of(item))
            )
        case shapes.Output():
            payload.text = content.text_of(content.content_of(item))
        case shapes.Compacted():
            payload.text = item.message or None
        case shapes.Error():
            payload.failure = Failure(message=item.message)
        case shapes.TaskComplete():
            payload.failure = Failure(message=content.text_or_empty(at(item.error, "message") or item.error))
        case shapes.Prompt() | shapes.Completed():
            payload.text, payload.producer = payload.text or content.prompt_in(item), "user"


def _add_to_call(payload: Payload, item: Any, data: bytes) -> None:
    if isinstance(item, shapes.Call):
        payload.arguments = content.arguments_of(item)
    elif isinstance(item, shapes.Output):
        parts = content.content_of(item)
        outcome = outcome_of(content.text_of(parts))
        payload.result, payload.meta = _joined(payload.result, outcome.text) or "", outcome.meta
        payload.other += _unknown_parts(parts, data, "output")
        if outcome.failure:
            payload.failure = Failure(message=outcome.failure)
    else:
        _add_evidence(payload, data)


def _add_evidence(payload: Payload, data: bytes) -> None:
    operation = as_operation(operation_in(data))
    if operation and (failure := failure_of(operation)):
        payload.failure = Failure(message=failure)


def _unknown_parts(parts: shapes.Content, data: bytes, name: str) -> list[Any]:
    unknown = (
        [i for i, part in enumerate(parts) if part.type not in KNOWN_PARTS] if isinstance(parts, list) else []
    )
    originals = at(item_in(data), name) if unknown else None
    return [originals[i] for i in unknown] if isinstance(originals, list) else []
