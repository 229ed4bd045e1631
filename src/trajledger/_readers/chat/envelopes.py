"""Takes the messages out of what SDKs and frameworks wrap them in."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from ..values import Json, at, count, fields, first, items, text, word
from . import pydantic_ai
from .bills import HOUR, openai_usage

_MARKS = frozenset(("candidates", "parts", "choices", "output", "data", "additional_kwargs", "lc"))
_BESIDE = ("id", "model", "usage", "service_tier")


def plain_messages(value: Any) -> list[Any]:
    """In the dialect of OpenAI or Anthropic. Only Pydantic AI has several in one entry."""
    if not isinstance(value, dict) or _MARKS.isdisjoint(value):
        return [value]
    if pydantic_ai.is_entry(value):
        return pydantic_ai.messages_in(value)
    if said := _gemini(value):
        return [said]
    beside = {name: value.get(name) for name in _BESIDE}
    if choice := next(iter(items(value, "choices")), None):
        return [fields(choice, "message") | beside | {"finish_reason": at(choice, "finish_reason")}]
    if said := fields(value, "output", "message"):
        return [said | beside | {"stop_reason": value.get("stopReason")}]
    if value.get("object") == "response" or (items(value, "output") and "response_id" in value):
        parts = [part for item in items(value, "output") for part in parts_of_item(item)]
        stop = at(value, "incomplete_details", "reason")
        return [beside | {"role": "assistant", "content": parts, "finish_reason": stop}]
    if "lc" in value and (said := fields(value, "kwargs")):
        return [_langchain(said)]
    said = fields(value, "data") or value
    return [_langchain(said) if "additional_kwargs" in said else value]


def parts_of_item(item: Any) -> list[Any]:
    """Of one that a model of the Responses API wrote."""
    if (kind := text(item, "type") or "").endswith("_call"):
        return [item | {"type": "tool_use", "name": item.get("name") or kind.removesuffix("_call")}]
    return items(item, "content") if kind == "message" else [item]


def _gemini(value: Json) -> Json | None:
    """The API writes names in camel case, and the SDK in snake case."""
    if candidate := next(iter(items(value, "candidates")), None):
        said = fields(candidate, "content") | {"model": first(value, "modelVersion", "model_version")}
        said["finish_reason"] = first(fields(candidate), "finishReason", "finish_reason")
    elif (parts := items(value, "parts")) and "content" not in value and not at(parts[0], "type"):
        said = value
    else:
        return None
    return {"usage": first(value, "usageMetadata", "usage_metadata"), **said, "content": items(said, "parts")}


def _langchain(said: Json) -> Json:
    used, facts = fields(said, "usage_metadata"), fields(said, "response_metadata")
    given, made = fields(used, "input_token_details"), fields(used, "output_token_details")
    # These tiers go before the name of each detail.
    tier = next((name for name in ("priority", "flex") if name in given), None)
    prefix = f"{tier}_" if tier else ""
    by_life = (count(given, "ephemeral_5m_input_tokens") or 0) + (count(given, HOUR) or 0)
    counts = openai_usage(
        used.get("input_tokens"),
        given.get(f"{prefix}cache_read"),
        by_life or given.get(f"{prefix}cache_creation"),
        used.get("output_tokens"),
        made.get(f"{prefix}reasoning"),
        given.get(HOUR),
    )
    content, more = said.get("content"), fields(said, "additional_kwargs")
    if isinstance(content, list):
        # A provider's own blocks repeat the calls, and after a stream they lack the arguments.
        called = {text(call, "id") for call in items(said, "tool_calls")} - {None}
        content = [part for part in content if word(fields(part), "call_id", "id") not in called]
    if thought := fields(more, "reasoning"):
        content = [thought, *(content if isinstance(content, list) else [content])]
    return said | {
        "role": (word(said, "role", "type") or "").removesuffix("MessageChunk") or None,
        "content": content,
        "reasoning_content": more.get("reasoning_content") or said.get("reasoning_content"),
        "model": first(facts, "model_name", "model"),
        "is_error": said.get("status") == "error",
        "usage": fields(facts, "usage") | counts,
        "service_tier": tier or facts.get("service_tier"),
    }


def whole_entries(entries: list[Any]) -> Iterator[tuple[int, int, Any]]:
    """Where each starts and ends. A reply of Gemini has an entry for each chunk, if it was streamed."""
    chunks: list[Json] = []
    for end, entry in enumerate(entries):
        is_gemini = type(entry) is dict and ("parts" in entry or "candidates" in entry)
        chunk = said if is_gemini and (said := _gemini(entry)) and said.get("role") == "model" else None
        if chunks and (chunk is None or chunks[-1].get("finish_reason")):
            yield end - len(chunks), end, _joined(chunks) if chunks[1:] else entries[end - 1]
            chunks = []
        if chunk:
            chunks.append(chunk)
        else:
            yield end, end + 1, entry
    if chunks:
        yield len(entries) - len(chunks), len(entries), _joined(chunks) if chunks[1:] else entries[-1]


def _joined(chunks: list[Json]) -> Json:
    parts, content = (part for chunk in chunks for part in chunk["content"]), list[Any]()
    for (is_text, thought), run in groupby(parts, lambda it: (bool(text(it, "text")), at(it, "thought"))):
        alike = list(run)
        content += [{"text": "".join(it["text"] for it in alike), "thought": thought}] if is_text else alike
    latest = {name: value for chunk in chunks for name, value in chunk.items() if value is not None}
    return latest | {"content": content, "parts": None}
