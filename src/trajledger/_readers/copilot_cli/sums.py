"""The sums that a shutdown gives, which in earlier releases are all that is known of the input."""

from msgspec.structs import replace

from ..._model.entities import NO_USAGE, Charge, Reported, Usage
from ..core.messages import Response
from ..values import Json, count, fields
from .decoding import usage_of


class Sums:
    def __init__(self) -> None:
        # By model. The last shutdown's include those before it and all sub-agents, but no compaction.
        self._metrics: Json = {}
        self._compactions = dict[str | None, Usage]()
        # What each call of any agent has of its own, and how many of them the last shutdown followed.
        self._calls: dict[str | None, Usage] = {}
        self._calls_before = 0

    def call(self, response: Response) -> None:
        if self._calls.get(response.id, NO_USAGE).input_tokens is None:
            self._calls[response.id] = response.usage or self._calls.get(response.id, NO_USAGE)

    def compaction(self, response: Response) -> None:
        used = self._compactions.get(response.model, NO_USAGE)
        self._compactions[response.model] = used + (response.usage or NO_USAGE)

    def shutdown(self, data: Json) -> None:
        if metrics := fields(data, "modelMetrics"):
            self._metrics, self._calls_before = metrics, len(self._calls)

    def reported(self) -> Reported | None:
        if not self._metrics:
            return None
        used = self._compactions.copy()
        for model, metrics in self._metrics.items():
            used[model] = used.get(model, NO_USAGE) + usage_of(fields(metrics, "usage"))
        total, own = sum(used.values(), NO_USAGE), self._calls.values()
        if all(each.input_tokens is not None for each in own):
            return Reported(total)
        outputs = [each.output_tokens for each in (*own, *self._compactions.values())]
        if None not in outputs and sum(filter(None, outputs)) < (total.output_tokens or 0):
            # A figure that every reply has is summed from the replies.
            total = replace(total, output_tokens=None)
        counted = sum(count(each, "requests", "count") or 0 for each in self._metrics.values())
        is_short = min(counted, self._calls_before) < len(own)
        by_model = tuple(map(Charge, used, used.values()))
        return Reported(total, None, "partial sum" if is_short else "sum", by_model)
