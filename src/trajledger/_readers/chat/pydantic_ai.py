"""Pydantic AI's requests and responses, as plain messages."""

from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

import msgspec

from ..._model.json_text import as_text, parse_json
from ..values import Json, at, fields, first, items, text
from .bills import openai_usage

_ROLES = {"system-prompt": "system", "user-prompt": "user"}


def is_entry(value: Json) -> bool:
    return value.get("kind") in ("request", "response") and isinstance(value.get("parts"), list)


def messages_in(entry: Json) -> list[Json]:
    parts = [part for part in entry["parts"] if text(part, "part_kind")]
    if entry["kind"] == "request":
        return [_sent(part) for part in parts if "content" in part]
    used, stop = fields(entry, "usage"), entry.get("finish_reason")
    usage = openai_usage(
        first(used, "input_tokens", "request_tokens"),
        used.get("cache_read_tokens"),
        used.get("cache_write_tokens"),
        first(used, "output_tokens", "response_tokens"),
        used.get("output_reasoning_tokens") or at(used, "details", "reasoning_tokens"),
        used.get("cache_write_1h_tokens"),
    )
    reply = entry | {
        "role": "assistant",
        "content": list(map(_block, parts)),
        "id": entry.get("provider_response_id"),
        "model": entry.get("model_name"),
        "finish_reason": "tool_calls" if stop == "tool_call" else stop,
        "usage": usage | {"server_tool_use": {"web_search_requests": used.get("web_searches")}},
        "cost": parse_json(text(used, "cost") or "null"),
    }
    # A stream's own timestamp is that of its first chunk.
    with suppress(msgspec.ValidationError, OverflowError):
        start = msgspec.convert(entry.get("request_timestamp"), datetime)
        reply["timestamp"] = (start + msgspec.convert(entry.get("duration"), timedelta)).isoformat()
    return [reply]


def _sent(part: Json) -> Json:
    kind, content = part["part_kind"], part["content"]
    if text(part, "tool_name"):
        return part | {"role": "tool", "content": [_block(part)]}
    content = list(map(_picture, items(content))) or content if kind == "user-prompt" else as_text(content)
    return part | {"role": _ROLES.get(kind, kind), "content": content}


def _block(part: Json) -> Json:
    kind, content, call = part["part_kind"], part.get("content"), text(part, "tool_call_id") or ""
    if kind in ("text", "thinking"):
        return {"type": kind, kind: content}
    if kind.endswith("tool-call"):
        return {"type": "tool_use", "id": call, "name": part.get("tool_name"), "input": part.get("args")}
    if not text(part, "tool_name"):
        return part | {"type": kind}
    failed = kind == "retry-prompt" or part.get("outcome") in ("failed", "retried")
    return part | {"tool_use_id": call, "content": as_text(content), "is_error": failed}


def _picture(item: Any) -> Any:
    if (text(item, "media_type") or "").startswith("image/") and (data := text(item, "data")):
        # Pydantic writes the base64 of URLs.
        return {"type": "image", "source": item | {"data": data.replace("-", "+").replace("_", "/")}}
    return item
