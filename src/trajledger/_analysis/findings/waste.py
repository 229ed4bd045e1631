"""Prompt tokens that need not have been paid for."""

from collections.abc import Iterator

from ..cache import Miss
from ..causes import miss_cost
from ..context_items import CHARS_PER_TOKEN
from .evidence import Evidence
from .finding import Finding, finding_of

OVERSIZED_TOKENS = 10_000


def cache_misses(evidence: Evidence, misses: list[Miss]) -> Iterator[Finding]:
    for miss in misses:
        yield finding_of(
            "cache_miss",
            [miss.call.request],
            cost_usd=miss_cost(miss, evidence.priced),
            weight=miss.lost_tokens,
            tokens=miss.lost_tokens,
            reason=miss.reason,
            idle_ms=miss.idle_ms if miss.reason == "idle" else None,
        )


def oversized_results(evidence: Evidence) -> Iterator[Finding]:
    costs = evidence.results
    for at, (result, tokens) in enumerate(zip(evidence.context.results, costs.tokens.tolist(), strict=True)):
        call = result.record
        if (
            tokens < OVERSIZED_TOKENS
            and (tokens := (call.result_chars or 0) // CHARS_PER_TOKEN) < OVERSIZED_TOKENS
        ):
            continue
        yield finding_of(
            "oversized_result",
            [call],
            cost_usd=costs.first_read[at] + costs.reread[at],
            weight=tokens * (1 + int(costs.rereads[at])),
            count=int(costs.rereads[at]),
            tokens=tokens,
            name=call.name,
            subject=evidence.subject(call),
        )
