"""JSON values as ATIF's readers will take them."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from ..._model.entities import NO_USAGE, Charge, Reported, Request, Usage
from ..._model.json_text import json_text
from ..._readers.values import is_shallow

Json = dict[str, Any]

# With the sub-agents around it, a value stays inside the 200 levels that pydantic and our own readers allow.
DEEPEST = 100
_EPOCH = datetime.fromtimestamp(0, UTC)


def known(**fields: Any) -> Json:
    """Without nulls and empty containers. An empty text is a value."""
    return {name: value for name, value in fields.items() if value not in (None, [], {})}


def iso_time(milliseconds: float | None) -> str | None:
    if milliseconds is None:
        return None
    return (_EPOCH + timedelta(milliseconds=milliseconds)).isoformat().replace("+00:00", "Z")


def shallow(value: Any) -> Any:
    return value if is_shallow(value, DEEPEST) else json_text(value)


class UniqueIds:
    """A log's ids can repeat, and redaction can make two of them equal."""

    def __init__(self) -> None:
        self._uses = Counter[str]()

    def take(self, wanted: str) -> str:
        given = wanted
        while given in self._uses:
            self._uses[wanted] += 1
            given = f"{wanted}#{self._uses[wanted]}"
        self._uses[given] = 1
        return given


def metrics_of(request: Request) -> Json:
    usage = request.usage
    return known(
        prompt_tokens=usage.input_tokens,
        completion_tokens=usage.output_tokens,
        cached_tokens=usage.cache_read_tokens,
        cost_usd=request.recorded_cost_usd,
        # ATIF has no fields for what a price rests on. Harbor keeps it here, under Claude's names.
        extra=_other_tokens(usage)
        | known(
            output_is_lower_bound=request.output_is_lower_bound or None,
            # Redaction changes the text that it rests on.
            output_tokens_estimate=request.output_tokens_estimate if request.output_is_lower_bound else None,
            is_from_result=request.is_from_result or None,
            cache_creation=known(ephemeral_1h_input_tokens=request.cache_write_1h_tokens),
            speed=request.speed,
            inference_geo=request.region,
            service_tier=request.service_tier,
            server_tool_use=known(web_search_requests=request.web_searches),
            iterations=list(map(_iteration, request.charges)),
        ),
    )


def _iteration(charge: Charge) -> Json:
    """Claude's `input_tokens` leaves out the cache."""
    usage = charge.usage
    cached = (usage.cache_read_tokens or 0) + (usage.cache_write_tokens or 0)
    return known(
        type="advisor_message" if charge.model else "compaction",
        model=charge.model,
        input_tokens=usage.input_tokens and max(0, usage.input_tokens - cached),
        cache_read_input_tokens=usage.cache_read_tokens,
        cache_creation_input_tokens=usage.cache_write_tokens,
        output_tokens=usage.output_tokens,
    )


def final_metrics_of(requests: Sequence[Request], steps: int, reported: Reported | None) -> Json:
    """The log's own sums stand in for those that its requests cannot give."""
    reported = reported or Reported()
    own = sum((request.usage for request in requests), NO_USAGE)
    usage = own + reported.beyond(own)
    estimate = sum(r.output_tokens_estimate or 0 for r in requests)
    bound = {"output_is_lower_bound": True, "output_tokens_estimate": estimate}
    costs = [r.recorded_cost_usd for r in requests if r.recorded_cost_usd is not None]
    # The sum of some of the costs would pass for the whole.
    is_partial = any(r.recorded_cost_usd is None and r.usage != NO_USAGE for r in requests)
    return known(
        total_prompt_tokens=usage.input_tokens,
        total_completion_tokens=usage.output_tokens,
        total_cached_tokens=usage.cache_read_tokens,
        total_cost_usd=max(sum(costs), reported.cost_usd or 0)
        if costs and not is_partial
        else reported.cost_usd,
        total_steps=steps,
        extra=_other_tokens(usage)
        | known(sum_kind=reported.kind)
        | (bound if any(r.output_is_lower_bound for r in requests) else {}),
    )


def _other_tokens(usage: Usage) -> Json:
    return known(
        cache_creation_input_tokens=usage.cache_write_tokens, reasoning_tokens=usage.reasoning_tokens
    )
