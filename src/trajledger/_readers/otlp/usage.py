"""A span's token counts and what its price rests on, under the names of each tracing library."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from ..._model.entities import NO_USAGE, Usage
from ..values import Json, amount, first, word
from .wire import integer

Report = Callable[[str], None]


def _names(gen_ai: str, open_inference: str = "", vercel: str = "", other: str = "") -> list[str]:
    prefixes = {"gen_ai.usage.": gen_ai, "llm.token_count.": open_inference, "ai.usage.": vercel, "": other}
    return [prefix + name for prefix, names in prefixes.items() for name in names.split()]


def _claudes(name: str) -> list[str]:
    return [f"anthropic.usage.{name}", f"gen_ai.usage.{name}"]


# In the order of the fields of `Usage`.
_TOKENS = (
    _names("input_tokens prompt_tokens", "prompt", "inputTokens promptTokens"),
    _names(
        "cache_read.input_tokens cache_read_input_tokens cache_read_tokens cached_tokens cached_input_tokens "
        "input_tokens.cached details.cache_read_tokens",
        "prompt_details.cache_read",
        "inputTokenDetails.cacheReadTokens cachedInputTokens",
    ),
    _names(
        "cache_write.input_tokens cache_creation.input_tokens cache_creation_input_tokens cache_write_tokens "
        "cache_write_input_tokens cache_creation_tokens input_tokens.cache_write details.cache_write_tokens",
        "prompt_details.cache_write",
        "inputTokenDetails.cacheWriteTokens",
    ),
    _names("output_tokens completion_tokens", "completion", "outputTokens completionTokens"),
    _names(
        "reasoning.output_tokens reasoning_tokens output_tokens.reasoning",
        "completion_details.reasoning",
        "outputTokenDetails.reasoningTokens reasoningTokens",
        "llm.usage.reasoning_tokens",
    ),
)
_ANY_TOKENS = frozenset(name for names in _TOKENS for name in names)
_TOTAL = _names("total_tokens", "total", "totalTokens", "llm.usage.total_tokens")
_COSTS = ("llm.cost.total", "operation.cost", "gen_ai.cost.total_cost", "gen_ai.usage.cost")
# By the fields of `Request`. The tier that served a request wins over the one that it asked for.
_COUNTS = {
    "cache_write_1h_tokens": _claudes("cache_creation.ephemeral_1h_input_tokens"),
    "web_searches": _claudes("server_tool_use.web_search_requests"),
}
_APIS = ("openai", "gen_ai.openai", "anthropic")
_TIERS = [f"{api}.{side}.service_tier" for side in ("response", "request") for api in _APIS]
_WORDS = {
    "service_tier": _claudes("service_tier") + _TIERS,
    "speed": _claudes("speed"),
    "region": _claudes("inference_geo"),
}
_ANY_BILLING = frozenset(_COSTS).union(*_COUNTS.values(), *_WORDS.values())
MODELS = ("gen_ai.response.model", "llm.model_name", "gen_ai.request.model", "ai.model.id")
_LARGEST = 2**40


def usage_in(attributes: Json, report: Report) -> Usage | None:
    if not (given := _ANY_TOKENS.intersection(attributes)):
        return None
    usage = Usage(*[names and _count(attributes, names, report) for names in _spellings(given)])
    # Gemini's output leaves out the thoughts, which some libraries count only in the total.
    if (beyond := _beyond(attributes, usage)) > 0 and usage.output_tokens is not None:
        is_gemini = "gemini" in (word(attributes, *MODELS) or "") and usage.input_tokens is not None
        if beyond == usage.reasoning_tokens or (is_gemini and usage.reasoning_tokens is None):
            return replace(usage, output_tokens=usage.output_tokens + beyond, reasoning_tokens=beyond)
    return None if usage == NO_USAGE else usage


def _beyond(attributes: Json, usage: Usage) -> int:
    """What the total has besides the input and the output."""
    total = _count(attributes, _TOTAL, lambda _: None) or 0
    return total - (usage.input_tokens or 0) - (usage.output_tokens or 0)


@lru_cache(maxsize=64)
def _spellings(given: frozenset[str]) -> list[Any]:
    """For each field of `Usage`, the names that a library uses, or None."""
    return [[name for name in names if name in given] or None for names in _TOKENS]


def cached_tokens(usage: Usage) -> int:
    return (usage.cache_read_tokens or 0) + (usage.cache_write_tokens or 0)


def cache_is_outside(attributes: Json, usage: Usage) -> bool:
    """Whether the counts prove that the input leaves out the cache, as Anthropic's own figure does."""
    if usage.input_tokens is None or not (cached := cached_tokens(usage)):
        return False
    return cached > usage.input_tokens or _beyond(attributes, usage) == cached


def billing_in(attributes: Json, report: Report) -> Json:
    if _ANY_BILLING.isdisjoint(attributes):
        return {}
    counts = {field: _count(attributes, names, report) for field, names in _COUNTS.items()}
    words = {field: word(attributes, *names) for field, names in _WORDS.items()}
    return {"recorded_cost_usd": amount(first(attributes, *_COSTS)), **counts, **words}


def _count(attributes: Json, names: list[str], report: Report) -> int | None:
    for name in names:
        if name in attributes:
            if type(count := attributes[name]) is not int:
                count = integer(count)
            if type(count) is int and 0 <= count < _LARGEST:
                return count
            report(f"{name} is not a count")
    return None
