"""Prompt tokens that need not have been paid for."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from ..._model.entities import Record
from ..._model.text import preview
from ..._store.files import absolute, relative
from ..arguments import arguments_of
from ..cache import Miss
from ..causes import miss_cost
from ..context_items import CHARS_PER_TOKEN
from .evidence import Evidence, command_of, file_read
from .finding import Finding, finding_of
from .loops import near_runs

OVERSIZED_TOKENS = 10_000
# What a filter, or a range of lines, would have given.
_NEEDED_TOKENS = 2000
_LEAST_SAME_READS, _LEAST_READS, _MOST_CALLS_BETWEEN_READS = 4, 20, 150
_FILLING_TOKENS = 120_000
_MOST_OPENING_MESSAGES = 5
# Instructions, plans and changes to review are meant to be read whole, unless they are very long.
_READ_WHOLE, _LONG_DOCUMENT_TOKENS = (".md", ".tex", ".diff", ".patch"), 25_000
_DOCUMENTS = (".md", ".txt", ".rst", ".pdf")
_NUMBER = re.compile(r"(?:[:\[] ?|-n ['\"+]?)(\d{1,9})\b")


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
    if all(each.tokens < half for each in context.results) and max(growths, default=0) < OVERSIZED_TOKENS:
        return
    costs, prompts = evidence.results(), dict[str, dict[object, list[Record]]]()
    for at, (result, tokens) in enumerate(zip(context.results, costs.tokens, strict=True)):
        call = result.record
        if tokens < OVERSIZED_TOKENS:
            tokens = (call.result_chars or 0) // CHARS_PER_TOKEN
        # Nothing filters what an edit answers.
        if tokens < OVERSIZED_TOKENS or call.action == "edit":
            continue
        if call.action == "read" and (
            (tokens < _LONG_DOCUMENT_TOKENS and (call.target or "").endswith(_READ_WHOLE))
            or _was_handed_over(evidence, call, prompts)
        ):
            continue
        own = dict.fromkeys(("topic", "reason"), call.action) if call.action in ("read", "agent") else {}
        rereads, first_read, reread = costs.of(at)
        yield finding_of(
            "oversized_result",
            [call],
            avoidable=1 - _NEEDED_TOKENS / tokens,
            cost_usd=first_read + reread,
            weight=tokens * (1 + rereads),
            rereads=rereads,
            tokens=tokens,
            **evidence.named([call], **(own)),
        )


def _was_handed_over(
    evidence: Evidence, read: Record, prompts: dict[str, dict[object, list[Record]]]
) -> bool:
    """A document that the turn's prompt or a skill names, such as a plan, is meant to be read whole."""
    name = re.split(r"[/\\]", read.target or "")[-1]
    if not name.endswith(_DOCUMENTS):
        return False
    if read.agent not in prompts:
        prompts[read.agent] = defaultdict(list)
        for each in evidence.snapshot.by_id[read.agent].records():
            if each.kind in ("user", "context"):
                prompts[read.agent][each.run, each.turn].append(each)
    said = prompts[read.agent][read.run, read.turn][:_MOST_OPENING_MESSAGES]
    return any(name in (evidence.payload(each).text or "") for each in said)


def reread_files(evidence: Evidence) -> Iterator[Finding]:
    for agent, _, done, _ in evidence.work:
        paths = {c.key: path for _, c in done if (path := c.target if c.action == "edit" else file_read(c))}
        used = [each for each in done if each[1].key in paths]
        asked = [call.preview for _, call in used if call.action != "edit"]
        if len(asked) < _LEAST_READS and len(asked) - len(set(asked)) < _LEAST_SAME_READS - 1:
            continue
        cwd = evidence.snapshot.cwd_of(agent.id)
        whole = {path: absolute(path, cwd) for path in set(paths.values())}
        paths = {key: whole[path] for key, path in paths.items()}
        for run in near_runs(used, lambda call: paths[call.key], _MOST_CALLS_BETWEEN_READS):  # noqa: B023
            touches = [call for _, call in run]
            reads = [call for call in touches if call.action != "edit"]
            if len(reads) < _LEAST_SAME_READS:
                continue
            if len(reads) >= _LEAST_READS and not _pages_through(evidence, reads):
                # A look at what an edit made is needed.
                needless = [b for a, b in pairwise(touches) if "edit" not in (a.action, b.action)]
            else:
                needless = _known_already(evidence, touches)
            if len(needless) >= _LEAST_SAME_READS - 1:
                path = relative(paths[reads[0].key], cwd)
                facts = evidence.named(reads, topic=path, subject=preview(path)) | evidence.spent_on(needless)
                yield finding_of("reread_file", reads, **facts)


def _known_already(evidence: Evidence, calls: list[Record]) -> list[Record]:
    """The reads that gave what one before them did, with no edit between."""
    needless, seen = [], dict[object, Record]()
    for call in calls:
        if call.action == "edit":
            seen.clear()
            continue
        # A harness puts a command's time before its output.
        same = call.target if call.action == "shell" else call.result_preview
        first = seen.setdefault((call.result_chars, call.preview, same), call)
        if first is not call and evidence.fingerprint(first) == evidence.fingerprint(call):
            needless.append(call)
    return needless


def _pages_through(evidence: Evidence, reads: list[Record]) -> bool:
    """Each read starts further on."""
    agent = evidence.snapshot.by_id[reads[0].agent]
    asked = (command_of(call) or arguments_of(agent, call) or "" for call in reads)
    places = [sum(map(int, _NUMBER.findall(each))) for each in asked]
    return all(before < after for before, after in pairwise(places))
