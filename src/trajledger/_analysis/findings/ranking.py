"""A session's findings that matter: one for each cause, worst first."""

from collections import defaultdict
from functools import cached_property
from math import isnan

from ..._model.entities import elapsed
from ..cache import Miss
from .broken import broken_tools
from .corrections import same_corrections
from .delays import retry_storms, unfinished_calls
from .evidence import Evidence
from .failures import failures
from .finding import Finding, summed
from .loops import failed_subtools, loops
from .red_tests import failed_tests
from .stalls import slow_calls, slow_requests
from .undoing import undone_edits
from .waste import cache_misses, oversized_results, reread_files

# After loops of failures, these are where a run went wrong, whatever they cost.
_FAULTS = ("broken_tool", "failing_tests", "hidden_test_failure", "same_correction")
# Failures of calls that differ, which a broken tool explains better.
_VARIED = ("job", "error")
# These matter only for what they waste.
_WASTE = ("cache_miss", "oversized_result", "stall", "repeated_call", "reread_file")
# These are no fault of the work, so a large share of a few cents is not worth a look.
_PRICE_ONLY = ("cache_miss", "oversized_result")
# Little can be done about these misses, unless they are a habit that takes much of the cost.
_OBSCURE, _HABIT = ("unknown", "reasoning_dropped", "rerouted", "mode_changed"), 5
_LEAST_TIMED = {"repeated_call": _HABIT, "undone_edit": 2}
# A saving matters if it reaches both the dollars and the share of the session's cost in one of these.
_SAVINGS = ((2.0, 0.0), (1.0, 0.05), (0.5, 0.1))
_LARGE_SHARE, _FAIR_SHARE, _FAIR_MS, _SMALL_SESSION_USD, _MANY_UNDONE = 0.2, 0.1, 60_000, 1.0, 3
# With a model that is cheap or has no price, a fair sum is this many prompt tokens.
_FAIR_TOKENS, _CHEAP_RATE = 30_000, 1e-6
# Or this many of a result, since reading it again from the cache costs a tenth.
_FAIR_REREAD_TOKENS = 300_000


def findings_of(evidence: Evidence, misses: list[Miss]) -> list[Finding]:
    if not (found := _all(evidence, misses)):
        return []
    scale = _Scale(evidence)
    causes = defaultdict[str, list[Finding]](list)
    for finding in sorted(found, key=scale.share, reverse=True):
        causes[finding.cause].append(finding)
    kept = filter(scale.matters, map(summed, causes.values()))
    return sorted(
        kept, key=lambda each: (each.kind != "repeated_failure", each.kind not in _FAULTS, -scale.share(each))
    )


def _all(evidence: Evidence, misses: list[Miss]) -> list[Finding]:
    """What one finding explains is left out of the later ones."""
    failed = list(failures(evidence))
    found = [
        *(each for each in failed if each.reason not in _VARIED),
        *loops(evidence),
        *retry_storms(evidence),
    ]
    looped = _keys_of(found)
    rereads = [each for each in reread_files(evidence) if not looped.issuperset(each.keys)]
    reread = _keys_of(rereads)
    found = [*(each for each in found if not reread.issuperset(each.keys)), *rereads]
    found += (broken := list(broken_tools(evidence, looped)))
    found += (each for each in failed if each.reason in _VARIED and _keys_of(broken).isdisjoint(each.keys))
    explained = _keys_of(found)
    for detect in (failed_subtools, failed_tests, slow_calls, slow_requests):
        found += detect(evidence, explained)
    for find in (oversized_results, unfinished_calls, undone_edits, same_corrections):
        found += find(evidence)
    return [*found, *cache_misses(evidence, misses)]


def _keys_of(findings: list[Finding]) -> set[str]:
    return {key for finding in findings for key in finding.keys}


def _is_waste(finding: Finding) -> bool:
    """It matters only for the time and the money that it took."""
    match finding.kind:
        case "undone_edit":
            return finding.count < _MANY_UNDONE
        case "hidden_test_failure" | "repeated_failure":
            is_slip = all(each.reason in ("rerun", "slip", "job") for each in finding.occasions)
            return is_slip and finding.count < _HABIT
        case kind:
            return kind in _WASTE


class _Scale:
    """The whole session's time and money."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        costs = [cost for cost in evidence.priced.cost.tolist() if not isnan(cost)]
        self._cost, self._is_free = sum(costs) or 1, bool(costs) and not any(costs)
        self._is_dear = any(rate > _CHEAP_RATE for rate in evidence.priced.unread_rate.tolist())

    @cached_property
    def _tokens(self) -> int:
        return sum(request.usage.input_tokens or 0 for request in self._evidence.requests) or 1

    def share(self, finding: Finding) -> float:
        time = finding.time_ms
        return self._money_share(finding) + (time / self._evidence.working_ms if time else 0)

    def matters(self, finding: Finding) -> bool:
        if finding.kind == "retry_storm":
            # The time of one that never got through, or of which the log times nothing, says nothing.
            spans = [each.time_ms or elapsed(each.start, each.end) for each in finding.occasions]
            is_brief = any(spans) and sum(filter(None, spans)) < _FAIR_MS
            return not is_brief or any(each.reason for each in finding.occasions)
        if not _is_waste(finding):
            return True
        time, usd, share = finding.saving_ms or 0, finding.saving_usd or 0, self._money_share(finding)
        # The requests around a few calls take their time for other work too.
        is_few = finding.count < _LEAST_TIMED.get(finding.kind, 0)
        if (time >= _FAIR_MS and not is_few) or (time and time >= _LARGE_SHARE * self._evidence.working_ms):
            return True
        if finding.reason in _OBSCURE:
            is_habit = finding.count >= _HABIT and share >= _LARGE_SHARE
            return is_habit and (finding.cost_usd is None or usd >= _SMALL_SESSION_USD)
        if finding.kind in _PRICE_ONLY and self._is_free:
            return False
        if not (self._is_dear and usd):
            if finding.kind == "oversized_result" and finding.weight < _FAIR_REREAD_TOKENS:
                return False
            return share >= (_FAIR_SHARE if finding.weight >= _FAIR_TOKENS else _LARGE_SHARE)
        if self._cost < _SMALL_SESSION_USD and finding.kind not in _PRICE_ONLY:
            return share >= _LARGE_SHARE
        return any(usd >= least and usd >= part * self._cost for least, part in _SAVINGS)

    def _money_share(self, finding: Finding) -> float:
        return finding.weight / self._tokens if finding.cost_usd is None else finding.cost_usd / self._cost
