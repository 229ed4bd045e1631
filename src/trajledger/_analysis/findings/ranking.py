"""All of a session's findings, worst first."""

import numpy as np

from ..cache import Miss
from .delays import retry_storms, stalls, unfinished_calls
from .evidence import Evidence
from .finding import Finding, busy_ms
from .loops import failed_subtools, loops
from .waste import cache_misses, oversized_results


def findings_of(evidence: Evidence, misses: list[Miss]) -> list[Finding]:
    found = [*loops(evidence), *retry_storms(evidence)]
    explained = {key for finding in found for key in finding.keys}
    found += [*failed_subtools(evidence, explained), *stalls(evidence, explained)]
    found += [*cache_misses(evidence, misses), *oversized_results(evidence), *unfinished_calls(evidence)]
    if len(found) < 2:
        return found
    calls = (call for calls in evidence.calls_by_agent for call in calls if call.action != "ask")
    working = busy_ms([*evidence.requests, *calls])
    cost = float(np.nansum(evidence.priced.cost))
    tokens = sum(request.usage.input_tokens or 0 for request in evidence.requests)

    def share_at_stake(finding: Finding) -> float:
        money = finding.weight / (tokens or 1) if finding.cost_usd is None else finding.cost_usd / (cost or 1)
        return money + (finding.time_ms or 0) / (working or 1)

    # A loop of failures is where a run went wrong, whatever it cost.
    return sorted(found, key=lambda each: (each.kind != "repeated_failure", -share_at_stake(each)))
