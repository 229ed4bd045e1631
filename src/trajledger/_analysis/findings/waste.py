"""Prompt tokens that need not have been paid for."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ..._model.entities import Record
from ..._store.files import relative
from ..arguments import arguments_of
from ..cache import Miss
from ..causes import miss_cost
from ..context_items import CHARS_PER_TOKEN
from .evidence import Evidence
from .finding import Finding, finding_of
from .loops import near_runs

OVERSIZED_TOKENS = 10_000
# What a filter, or a range of lines, would have given.
_NEEDED_TOKENS = 2000
_LEAST_SAME_READS, _LEAST_READS, _MOST_CALLS_BETWEEN_READS = 4, 15, 150
_FILLING_TOKENS = 120_000
_DOCUMENTS = (".md", ".txt", ".rst", ".pdf")
_NUMBER = re.compile(r"[:\[] ?(\d{1,9})\b")


def cache_misses(evidence: Evidence, misses: list[Miss]) -> Iterator[Finding]:
    for miss in misses:
        # Compacting sooner would not have spared it.
        if miss.reason == "history_trimmed" and miss.previous.prompt < _FILLING_TOKENS:
            continue
        yield finding_of(
            "cache_miss",
            [miss.call.request],
            topic=miss.reason,
            cost_usd=miss_cost(miss, evidence.priced),
            weight=miss.lost_tokens,
            tokens=miss.lost_tokens,
            reason=miss.reason,
            idle_ms=miss.idle_ms if miss.reason == "idle" else None,
        )


def oversized_results(evidence: Evidence) -> Iterator[Finding]:
    context = evidence.context
    calls, half = context.calls, OVERSIZED_TOKENS // 2
    growths = (each.prompt - calls[each.previous].prompt for each in calls if each.previous is not None)
    sizes = (each.tokens for each in context.items if each.result is not None)
    if not context.results or (max(growths, default=0) < OVERSIZED_TOKENS and max(sizes) < half):
        return
    costs, prompts = evidence.results, dict[str, dict[object, Record]]()
    for at, (result, tokens) in enumerate(zip(evidence.context.results, costs.tokens.tolist(), strict=True)):
        call = result.record
        if (
            tokens < OVERSIZED_TOKENS
            and (tokens := (call.result_chars or 0) // CHARS_PER_TOKEN) < OVERSIZED_TOKENS
        ):
            continue
        if call.action == "read" and _was_handed_over(evidence, call, prompts):
            continue
        yield finding_of(
            "oversized_result",
            [call],
            avoidable=1 - _NEEDED_TOKENS / tokens,
            cost_usd=costs.first_read[at] + costs.reread[at],
            weight=tokens * (1 + int(costs.rereads[at])),
            rereads=int(costs.rereads[at]),
            tokens=tokens,
            **evidence.named(
                [call], **({"topic": "read", "reason": "read"} if call.action == "read" else {})
            ),
        )


def _was_handed_over(evidence: Evidence, read: Record, prompts: dict[str, dict[object, Record]]) -> bool:
    """A document that the turn's prompt names, such as a plan, is meant to be read whole."""
    name = re.split(r"[/\\]", read.target or "")[-1]
    if not name.endswith(_DOCUMENTS):
        return False
    if read.agent not in prompts:
        said = [each for each in evidence.snapshot.by_id[read.agent].records() if each.kind == "user"]
        prompts[read.agent] = {(each.run, each.turn): each for each in reversed(said)}
    prompt = prompts[read.agent].get((read.run, read.turn))
    return prompt is not None and name in (evidence.payload(prompt).text or "")


def reread_files(evidence: Evidence) -> Iterator[Finding]:
    for calls in evidence.calls_by_agent:
        used = [
            (at, call)
            for at, call in enumerate(calls)
            if call.action in ("read", "edit") and call.target and call.shown_status == "ok"
        ]
        for run in near_runs(used, lambda call: call.target, _MOST_CALLS_BETWEEN_READS):
            reads = [call for _, call in run if call.action == "read"]
            if len(reads) < _LEAST_SAME_READS:
                continue
            is_piecemeal = len(reads) >= _LEAST_READS and not _pages_through(evidence, reads)
            needless = reads[1:] if is_piecemeal else _known_already(evidence, [call for _, call in run])
            if len(needless) >= _LEAST_SAME_READS - 1:
                path = relative(reads[0].target or "", evidence.snapshot.cwd_of(reads[0].agent))
                facts = evidence.named(reads, topic=path) | evidence.spent_on(needless)
                yield finding_of("reread_file", reads, **facts)


def _known_already(evidence: Evidence, calls: list[Record]) -> list[Record]:
    """The reads that gave what one before them did, with no edit between."""
    needless, seen = [], set[object]()
    for call in calls:
        if call.action == "edit":
            seen.clear()
        elif (same := (call.result_chars, call.result_preview, evidence.fingerprint(call))) in seen:
            needless.append(call)
        else:
            seen.add(same)
    return needless


def _pages_through(evidence: Evidence, reads: list[Record]) -> bool:
    """Each read starts further on."""
    agent = evidence.snapshot.by_id[reads[0].agent]
    places = [sum(map(int, _NUMBER.findall(arguments_of(agent, call) or ""))) for call in reads]
    return all(before < after for before, after in pairwise(places))
