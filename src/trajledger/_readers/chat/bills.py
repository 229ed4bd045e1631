"""The tokens of a reply, and what else its price rests on."""

from typing import Any

from ..._model.entities import Usage
from ..core.dialects import billing_of, gemini_usage, usage_of
from ..values import Json, count, fields, word

HOUR = "ephemeral_1h_input_tokens"
_GEMINI_COUNTS = [
    f"{name}_token_count"
    for name in ("prompt", "tool_use_prompt", "cached_content", "candidates", "thoughts", "total")
]
_BEDROCK_COUNTS = [
    f"{name}Tokens" for name in ("input", "cacheReadInput", "cacheWriteInput", "output", "total")
]


def openai_usage(prompt: Any, read: Any, written: Any, output: Any, reasoning: Any, for_hour: Any) -> Json:
    """Counts whose input includes the cache, in a shape that `bill_of` reads."""
    return {
        "prompt_tokens": prompt,
        "prompt_tokens_details": {"cached_tokens": read, "cache_write_tokens": written},
        "cache_creation": {HOUR: for_hour},
        "completion_tokens": output,
        "completion_tokens_details": {"reasoning_tokens": reasoning},
    }


def bill_of(entry: Json) -> tuple[Usage | None, Json]:
    """With the fields of `Request` that its price rests on."""
    usage, billing = None, Json()
    if used := fields(entry, "usage") or fields(entry, "metadata", "usage"):
        usage, billing = _counted(used), billing_of(used)
        billing["service_tier"] = billing["service_tier"] or word(entry, "service_tier")
    if type(cost := entry.get("cost")) is float and 0 <= cost < 1e9:
        billing["recorded_cost_usd"] = cost
    return usage, billing


def _counted(used: Json) -> Usage | None:
    if used.get("prompt_token_count") is not None:
        return gemini_usage(used, _GEMINI_COUNTS)
    if used.get("inputTokens") is None:
        return usage_of(used)
    prompt, read, written, output, total = (count(used, name) for name in _BEDROCK_COUNTS)
    prompt, cached = prompt or 0, (read or 0) + (written or 0)
    # Strands passes on each provider's own input, which may leave out the cache.
    if cached > prompt or total == prompt + cached + (output or 0):
        prompt += cached
    return Usage(prompt, read, written, output) if prompt or output else None
