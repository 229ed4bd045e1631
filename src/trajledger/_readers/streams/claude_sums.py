"""Adds up the `result` lines of Claude Code's streams, each of which has its process's running sums."""

from collections import defaultdict

from ..._model.entities import NO_USAGE, Charge, Reported, Usage
from ..core.dialects import usage_of
from ..values import Json, amount, count, fields

_ByModel = dict[str | None, Usage]


class Sums:
    def __init__(self) -> None:
        # The last sums and cost of each process, and which of those each session has now.
        self._runs: list[tuple[_ByModel, float | None]] = []
        self._latest: dict[str | None, int] = {}
        # By session and response id: the model and usage of those that no result has covered.
        self._unsummed: dict[str | None, dict[str | None, Charge]] = {}

    def reply(self, session: str | None, name: str | None, model: str | None, usage: Usage) -> None:
        self._unsummed.setdefault(session, {})[name] = Charge(model, usage)

    def result(self, session: str | None, entry: Json) -> None:
        own = usage_of(entry.get("usage")) or NO_USAGE
        models = _by_model(fields(entry, "modelUsage")) or {None: own}
        cost = amount(entry, "total_cost_usd") or amount(entry, "cost_usd")
        # A process that crashed writes zeros.
        if not (cost or _input(models)):
            return
        seen = sum(each.usage.input_tokens or 0 for each in self._unsummed.pop(session, {}).values())
        added = min(filter(None, (seen, own.input_tokens)), default=0)
        # Whether a resumed session counts on, or from 0, depends on the release.
        before = self._runs[self._latest[session]][0] if session in self._latest else None
        if before and (count(entry, "result_index") or _input(models) >= _input(before) + added):
            self._runs[self._latest[session]] = models, cost
        else:
            self._latest[session] = len(self._runs)
            self._runs.append((models, cost))

    def reported(self) -> Reported | None:
        if not self._runs:
            return None
        later = [each for session in self._unsummed.values() for each in session.values()]
        models = defaultdict[str | None, Usage](Usage)
        for each in (*(Charge(*part) for run, _ in self._runs for part in run.items()), *later):
            models[each.model] += each.usage
        return Reported(
            sum(models.values(), NO_USAGE),
            sum(cost or 0 for _, cost in self._runs) or None,
            "partial sum" if later else "sum",
            () if None in models else tuple(Charge(*each) for each in models.items()),
        )


def _input(models: _ByModel) -> int:
    return sum(each.input_tokens or 0 for each in models.values())


def _by_model(stated: Json) -> _ByModel:
    models = defaultdict[str | None, Usage](Usage)
    for name, each in stated.items():
        fresh, read, written, made, thought = (
            count(each, f"{part}Tokens")
            for part in ("input", "cacheReadInput", "cacheCreationInput", "output", "thinking")
        )
        prompt = None if fresh is None else fresh + (read or 0) + (written or 0)
        models[name.removesuffix("[1m]")] += Usage(prompt, read, written, made, thought)
    return dict(models)
