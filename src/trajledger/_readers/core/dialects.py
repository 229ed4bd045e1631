"""The shapes that model APIs give to content, usage and tool definitions. Many formats embed them."""

import ast
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ..._model.entities import Usage
from ..._model.json_text import as_text, json_text, parse_json
from ..._model.model_input import Role
from ..._model.payload import Failure, ToolSchema
from ..values import at, count, fields, first, items, string, structured, text, word
from .harnesses import was_called_off
from .messages import Block, Message, text_of

# smolagents has roles of its own for a step's calls and their results, and a heading before each prompt.
CALLS_ROLE, RESULTS_ROLE, TASK_HEADING = "tool-call", "tool-response", "New task:\n"
ROLES: dict[str, Role] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("assistant", "model", "ai", CALLS_ROLE), "assistant"),
    **dict.fromkeys(("tool", "function"), "tool"),
    **dict.fromkeys(("user", "human"), "user"),
}
_TEXTS = ("text", "input_text", "output_text", "summary_text", "reasoning_text", "refusal")
_CALLS = ("tool_use", "server_tool_use", "mcp_tool_use", "toolCall")
_IMAGES = ("image", "image_url", "input_image")
_HTTP_ANSWER = re.compile(r"(\d{3}):? (\{.*)", re.DOTALL)
_GEMINI_COUNTS = [
    f"{name}TokenCount"
    for name in ("prompt", "toolUsePrompt", "cachedContent", "candidates", "thoughts", "total")
]
_GEMINI_SDK_COUNTS = [re.sub("(?=[A-Z])", "_", name).lower() for name in _GEMINI_COUNTS]
_BEDROCK_COUNTS = (
    "inputTokens",
    "cacheReadInputTokens",
    "cacheWriteInputTokens",
    "outputTokens",
    "totalTokens",
)
_DECLARATIONS = ("functionDeclarations", "function_declarations")
_SCHEMAS = ("parameters", "input_schema", "inputSchema", "parameters_json_schema")
_DATA_URL = re.compile(r"data:([\w.+/-]{1,80});base64,")


def blocks_of(content: Any) -> list[Block]:
    """Of a text, or a list of parts. Any other value is shown as JSON."""
    if isinstance(content, list):
        return list(map(block_of, content))
    return [] if content is None else [Block("text", as_text(content) or "")]


def block_of(part: Any) -> Block:
    if not isinstance(part, dict):
        return Block("text", as_text(part) or "")
    if (kind := part.get("type")) == "text" and type(said := part.get("text")) is str:
        return Block("text", said)
    if kind in _CALLS:
        return call_of(part)
    if (kind := string(kind)) is None and (block := _untyped_block(part)):
        return block
    if kind in _TEXTS or (kind is None and isinstance(part.get("text"), str)):
        return Block("text", as_text(first(part, "text", "refusal")) or "")
    if kind in ("thinking", "reasoning"):
        said = first(part, "thinking", "text", "reasoning") or part.get("summary") or part.get("content")
        return Block("reasoning", text_of(blocks_of(said)))
    return _image(part) if kind in _IMAGES else Block("other", name=kind, value=part)


def _untyped_block(part: dict[str, Any]) -> Block | None:
    """Gemini's and Bedrock's parts have no type: each lies under the name of its kind."""
    if part.get("thought"):
        return Block("reasoning", text(part, "text") or "")
    if thought := text(part, "reasoningContent", "reasoningText", "text"):
        return Block("reasoning", thought)
    if call := first(part, "functionCall", "function_call", "toolUse"):
        return call_of(call)
    inline = fields(first(part, "inlineData", "inline_data"))
    if (media_type := word(inline, "mimeType", "mime_type")) and media_type.startswith("image/"):
        return Block("image", text(inline, "data") or "", media_type, value=part)
    return None


def function_result(part: dict[str, Any]) -> Message:
    """Of one of Gemini's parts that answers a call."""
    answer = fields(first(part, "functionResponse", "function_response"))
    said = answer.get("response")
    if error := at(said, "error"):
        said = error
    elif len(fields(said)) == 1:
        said = said.get("output", said.get("content", said))  # type: ignore[union-attr]
    blocks = blocks_of(as_text(said)) + blocks_of(items(answer, "parts"))
    result = Message("tool", blocks=blocks, call_id=word(answer, "id"), raw=part)
    if error:
        result.status = "cancelled" if was_called_off(text_of(blocks)) else "error"
    return result


def call_of(call: Any) -> Block:
    """With or without OpenAI's `function` wrapper. Inspect has the tool's name in its place."""
    call = call if isinstance(call, dict) else {"arguments": call}
    call = call | inner if isinstance(inner := call.get("function"), dict) else call
    arguments = as_text(first(call, "arguments", "input", "args", "action", "server_tool_call")) or ""
    name = word(call, "name", "toolName", "function")
    return Block("call", arguments, name, word(call, "call_id", "id", "toolCallId", "toolUseId"))


def _image(part: dict[str, Any]) -> Block:
    """One at an address is never fetched."""
    url = text(part, "image_url") or text(part, "image_url", "url") or ""
    if inline := _DATA_URL.match(url):
        return Block("image", url[inline.end() :], inline[1], value=part)
    media_type = text(part, "source", "media_type") or text(part, "mimeType")
    return Block("image", text(part, "source", "data") or text(part, "data") or "", media_type, value=part)


def usage_of(usage: Any) -> Usage | None:
    """OpenAI's input includes the cache, and Anthropic's does not."""
    if not isinstance(usage, dict):
        return None
    if usage.get("promptTokenCount") is not None:
        return gemini_usage(usage)
    if usage.get("prompt_token_count") is not None:
        return gemini_usage(usage, _GEMINI_SDK_COUNTS)
    if usage.get("inputTokens") is not None:
        return _bedrock_usage(usage)
    read, written = (
        count(usage.get("cache_read_input_tokens")),
        count(usage.get("cache_creation_input_tokens")),
    )
    given, made = ("input", "output") if usage.get("prompt_tokens") is None else ("prompt", "completion")
    prompt, output = count(usage.get(f"{given}_tokens")), count(usage.get(f"{made}_tokens"))
    if (details := usage.get(f"{given}_tokens_details")) is not None:
        read = read if (cached := count(details, "cached_tokens")) is None else cached
        written = count(details, "cache_write_tokens") if written is None else written
    elif given == "input" and prompt is not None:
        prompt += (read or 0) + (written or 0)
    counts = prompt, read, written, output, count(usage, f"{made}_tokens_details", "reasoning_tokens")
    # A relay that does not count may write zeros.
    return Usage(*counts) if any(counts) else None


def _bedrock_usage(usage: Any) -> Usage | None:
    prompt, read, written, output, total = (count(usage, name) for name in _BEDROCK_COUNTS)
    prompt, cached = prompt or 0, (read or 0) + (written or 0)
    # Strands passes on each provider's own input, which may leave out the cache.
    if cached > prompt or total == prompt + cached + (output or 0):
        prompt += cached
    return Usage(prompt, read, written, output) if prompt or output else None


def billing_of(usage: Any) -> dict[str, Any]:
    """The fields of `Request` that a price rests on, from Anthropic's usage or LiteLLM's copy of it."""
    by_life = at(usage, "cache_creation") or at(
        usage, "prompt_tokens_details", "cache_creation_token_details"
    )
    region = text(usage, "inference_geo")
    return {
        "cache_write_1h_tokens": count(by_life, "ephemeral_1h_input_tokens"),
        "service_tier": text(usage, "service_tier"),
        "speed": text(usage, "speed"),
        "region": None if region == "not_available" else region,
        "web_searches": count(usage, "server_tool_use", "web_search_requests"),
    }


def gemini_usage(
    usage: Any, names: Sequence[str] = _GEMINI_COUNTS, adds_thoughts: bool = True
) -> Usage | None:
    """`names` are those of Gemini's counts, where a log has its own.

    Gemini's output leaves out the thoughts. That of another provider in this shape does not.
    """
    prompt, for_tools, cached, output, thoughts, total = [count(usage, name) for name in names]
    prompt = prompt and prompt + (for_tools or 0)
    if total and prompt and total >= prompt + (output or 0):
        output = total - prompt
    elif adds_thoughts and thoughts:
        output = (output or 0) + thoughts
    return Usage(prompt, cached, None, output, thoughts) if prompt or output else None


def tool_schemas(definitions: Any) -> list[ToolSchema]:
    """A provider's own tool has a type for a name."""
    found = (
        tool
        for each in map(structured, items(structured(definitions)))
        for tool in items(first(fields(each), *_DECLARATIONS)) or [at(each, "function") or each]
    )
    return [
        ToolSchema(name, text(tool, "description"), structured(first(tool, *_SCHEMAS)))
        for tool in found
        if isinstance(tool, dict) and (name := word(tool, "name", "type"))
    ]


def printed(value: Any) -> Any:
    """The list or dict that a text shows as Python prints it. Anything else stays as it is."""
    if type(value) is str and value.startswith(("[", "{")):
        with suppress(ValueError, TypeError, SyntaxError, MemoryError, RecursionError, OverflowError):
            # Through JSON, since Python's literals include sets, bytes and keys of any type.
            return parse_json(json_text(ast.literal_eval(value)))
    return value


def failure_in(said: str) -> Failure:
    """A harness may pass on the provider's whole answer as its message, perhaps after the HTTP status."""
    status, answer = found.groups() if (found := _HTTP_ANSWER.match(said)) else (None, said)
    error = fields(told := structured(answer), "error") or fields(told)
    if not (message := text(error, "message")):
        return Failure(text(error, "type") or text(error, "status"), said)
    return Failure(word(error, "type", "status") or status, message, int(status) if status else None)
