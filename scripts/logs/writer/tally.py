"""The true totals of a script, counted as it is written."""

from collections import Counter
from dataclasses import dataclass

from .parts import Json

TOKENS = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens", "reasoning_tokens")
_OPTIONAL = {
    "cacheReadTokens": "cache_read_tokens",
    "cacheWriteTokens": "cache_write_tokens",
    "reasoningTokens": "reasoning_tokens",
}


@dataclass(frozen=True)
class Expected:
    """What a reader should find in a session and its sub-agents."""

    totals: dict[str, int | None]
    subtools: int
    turns: int
    records: int  # own prompts, replies and tool calls: the kinds user, assistant, tool and mcp


def add_usage(tally: Counter[str], usage: Json) -> None:
    tally["input_tokens"] += (
        usage["inputTokens"] + usage["cacheReadTokens"] + usage.get("cacheWriteTokens", 0)
    )
    tally["output_tokens"] += usage["outputTokens"]
    for field, total in _OPTIONAL.items():
        if field in usage:
            tally[total] += usage[field]


def add_up(tallies: list[Counter[str]]) -> Expected:
    """Sum one tally per agent. A token total that no request recorded is None."""
    whole: Counter[str] = Counter()
    for tally in tallies:
        whole.update(tally)
    totals = {
        "requests": whole["requests"],
        **{name: whole.get(name) for name in TOKENS},
        "tool_calls": whole["tool_calls"],
        "tool_errors": whole["tool_errors"],
        "agents": sum(tally["requests"] > 0 for tally in tallies),
        "requests_without_usage": whole["requests"] - whole["requests_with_usage"],
    }
    records = whole["prompts"] + whole["replies"] + whole["tool_calls"]
    return Expected(totals, whole["subtools"], whole["turns"], records)
