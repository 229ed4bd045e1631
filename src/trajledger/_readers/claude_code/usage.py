"""The tokens of a response, what else its price rests on, and the program's own totals."""

from functools import lru_cache
from sys import intern
from typing import Any

from ..._model.entities import NO_USAGE, Charge, Reported, Usage
from ..values import count, fields
from .entries import Bill, Tokens

# The other iterations are in a response's own figures already, or were not billed.
_ADDED = ("advisor_message", "compaction")
_NO_REGION = (None, "", "not_available")


def _counted(tokens: Tokens) -> Usage:
    read, written = tokens.cache_read_input_tokens, tokens.cache_creation_input_tokens
    fresh, details = tokens.input_tokens, tokens.output_tokens_details
    # The log's `input_tokens` leaves out the cache; ours is the whole prompt.
    prompt = None if fresh is None else fresh + (read or 0) + (written or 0)
    return Usage(prompt, read, written, tokens.output_tokens, details.thinking_tokens if details else None)


# Each line of a response repeats its usage.
@lru_cache(maxsize=1)
def usage_of(tokens: Bill | None) -> tuple[Usage | None, dict[str, Any]]:
    """With the fields of `Request` that its price rests on."""
    if tokens is None:
        return None, {}
    usage = _counted(tokens)
    billing: dict[str, Any] = {}
    if tokens.cache_creation:
        billing["cache_write_1h_tokens"] = tokens.cache_creation.ephemeral_1h_input_tokens
    if tokens.service_tier:
        billing["service_tier"] = intern(tokens.service_tier)
    if tokens.speed:
        billing["speed"] = intern(tokens.speed)
    if tokens.inference_geo not in _NO_REGION:
        billing["region"] = tokens.inference_geo
    if tokens.server_tool_use:
        billing["web_searches"] = tokens.server_tool_use.web_search_requests
    if tokens.iterations:
        added = (each for each in tokens.iterations if each.type in _ADDED)
        billing["charges"] = tuple(Charge(each.model, _counted(each)) for each in added)
        usage = sum((charge.usage for charge in billing["charges"]), usage)
    return usage, billing


class OwnTotals:
    """The last `cost-state` of each session in a file. A fork's is left out: it goes on from its parent's."""

    def __init__(self) -> None:
        self.forks: set[str | None] = set()
        self._states: dict[str | None, dict[str, Any]] = {}

    def read(self, session: str | None, state: dict[str, Any]) -> Reported | None:
        if session not in self.forks:
            self._states[session] = state
        return _sum_of(list(self._states.values())) if self._states else None


def _sum_of(states: list[dict[str, Any]]) -> Reported:
    total = NO_USAGE
    for model in (each for state in states for each in fields(state, "modelUsage").values()):
        fresh, made = count(model, "inputTokens"), count(model, "outputTokens")
        read, written = count(model, "cacheReadInputTokens"), count(model, "cacheCreationInputTokens")
        total += Usage(None if fresh is None else fresh + (read or 0) + (written or 0), read, written, made)
    costs = [state.get("totalCostUSD") for state in states]
    known = [float(each) for each in costs if isinstance(each, int | float) and 0 <= each < 2**40]
    return Reported(total, sum(known) if known else None)
