"""The tokens of a response, what else its price rests on, and the program's own totals."""

from functools import lru_cache
from sys import intern
from typing import Any

from ..._model.entities import NO_USAGE, Charge, Reported, Usage
from ..values import count, fields
from .entries import Bill, Tokens

# The other iterations are in a response's own figures already, or were not billed.
_ADDED = ("advisor_message", "compaction")


def _counted(tokens: Tokens) -> Usage:
    read, written = tokens.cache_read_input_tokens, tokens.cache_creation_input_tokens
    fresh, details = tokens.input_tokens, tokens.output_tokens_details
    # The log's `input_tokens` leaves out the cache; ours is the whole prompt.
    prompt = None if fresh is None else fresh + (read or 0) + (written or 0)
    return Usage(prompt, read, written, tokens.output_tokens, details.thinking_tokens if details else None)


def usage_of(tokens: Bill) -> tuple[Usage, dict[str, Any]]:
    """With the fields of `Request` that its price rests on."""
    written, tools = tokens.cache_creation, tokens.server_tool_use
    billing = _billing(
        written and written.ephemeral_1h_input_tokens,
        tokens.service_tier,
        tokens.speed,
        tokens.inference_geo,
        tools and tools.web_search_requests,
    )
    if not tokens.iterations:
        return _counted(tokens), billing
    charges = tuple(Charge(each.model, _counted(each)) for each in tokens.iterations if each.type in _ADDED)
    return sum((charge.usage for charge in charges), _counted(tokens)), billing | {"charges": charges}


# Nearly always the same as the line before's.
@lru_cache(maxsize=16)
def _billing(
    written_1h: int | None, tier: str | None, speed: str | None, region: str | None, searches: int | None
) -> dict[str, Any]:
    named = {"service_tier": tier, "speed": speed, "region": None if region == "not_available" else region}
    return {"cache_write_1h_tokens": written_1h, "web_searches": searches} | {
        name: intern(value) for name, value in named.items() if value
    }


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
