"""The tokens of a reply, and what else its price rests on."""

from typing import Any

from ..._model.entities import Usage
from ..core.dialects import billing_of, usage_of
from ..values import Json, fields, word

HOUR = "ephemeral_1h_input_tokens"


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
    usage, billing = None, {}
    is_counted = "usage" in entry or "metadata" in entry
    if used := is_counted and (fields(entry, "usage") or fields(entry, "metadata", "usage")):
        usage, billing = usage_of(used), billing_of(used)
        billing["service_tier"] = billing["service_tier"] or word(entry, "service_tier")
    if type(cost := entry.get("cost")) is float and 0 <= cost < 1e9:
        billing["recorded_cost_usd"] = cost
    return usage, billing
