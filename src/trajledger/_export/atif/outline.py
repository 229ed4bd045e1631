"""Which of an agent's records make one step, and in what order the steps come."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ..._model.entities import CALL_KINDS, NO_USAGE, Record, Request
from ..._model.payload import Setup
from ..._store.snapshot import AgentLog

_OUTPUT_KINDS = ("thinking", "assistant", *CALL_KINDS)


@dataclass(eq=False)
class Reply:
    """An agent step: one model call with its reasoning, its text and its calls. Any of them may be absent."""

    request: Request | None
    records: list[Record] = field(default_factory=list)
    # How many requests before it are only calls that its usage sums. They get no step of their own.
    implied: int = 0

    def of_kind(self, *kinds: str) -> list[Record]:
        return [record for record in self.records if record.kind in kinds]


# A setup stands for a system prompt that is no record of its own.
Source = Record | Reply | Setup


def outline(agent: AgentLog) -> list[Source]:
    records, requests = list(agent.records()), list(agent.placed_requests())
    placed: list[tuple[float, Source]] = [*_prompts(agent, records, requests)]
    placed += _grouped(records, {request.key: request for _, request in requests})
    answered = {each.request.key for _, each in placed if isinstance(each, Reply) and each.request}
    places = {record.key: at for at, record in enumerate(records)}
    inputs = {record.request: at + 1 for at, record in enumerate(records) if record.kind != "event"}
    for opened, request in requests:
        if request.key not in answered:
            # Before the compaction that it made, or else after its input.
            before = places.get(request.result or "", inputs.get(request.key, opened))
            placed.append((before - 0.5, Reply(request)))
    return _without_implied([source for _, source in sorted(placed, key=lambda each: each[0])])


def _without_implied(sources: list[Source]) -> list[Source]:
    """`llm_call_count` already counts them."""
    kept: list[Source] = []
    for source in sources:
        if isinstance(source, Reply) and source.request:
            while source.implied < source.request.summed_calls - 1 and kept and _is_blank(kept[-1]):
                kept.pop()
                source.implied += 1
        kept.append(source)
    return kept


def _is_blank(source: Source) -> bool:
    request = source.request if isinstance(source, Reply) and not source.records else None
    if request is None or request.result or request.status != "ok":
        return False
    return (request.usage, request.recorded_cost_usd, request.summed_calls) == (NO_USAGE, None, 1)


def _grouped(records: list[Record], requests: dict[str, Request]) -> Iterator[tuple[int, Record | Reply]]:
    """A late result or call joins the step of its request, which is the only place where ATIF allows it."""
    by_request: dict[tuple[str | None, bool], Reply] = {}
    by_call: dict[str | None, Reply] = {}
    # The latest step that has no request, while other records may still join it.
    loose: Reply | None = None
    for at, record in enumerate(records):
        if record.kind not in _OUTPUT_KINDS:
            if record.kind != "event":
                loose = None
                yield at, record
            continue
        reply = by_call.get(record.parent) or by_request.get((record.request, record.inherited))
        if reply is None and loose and record.request is None and _continues(loose, record):
            reply = loose
        if reply is None or reply.records[0].inherited != record.inherited:
            reply = Reply(None if record.inherited else requests.get(record.request or ""))
            loose = None if record.request else reply
            if record.request:
                reply = by_request.setdefault((record.request, record.inherited), reply)
            if not reply.records:
                yield at, reply
        reply.records.append(record)
        if record.kind in CALL_KINDS:
            by_call[record.key] = reply


def _continues(reply: Reply, record: Record) -> bool:
    """With no request to tie them, reasoning, a reply and calls belong together in that order."""
    first, last = reply.records[0], reply.records[-1]
    follows = first.kind not in CALL_KINDS if record.kind in CALL_KINDS else last.kind == "thinking"
    return follows and (first.branch, first.run, first.turn) == (record.branch, record.run, record.turn)


def _prompts(
    agent: AgentLog, records: list[Record], requests: list[tuple[int, Request]]
) -> Iterator[tuple[float, Setup]]:
    if any(record.kind == "system" for record in records):
        return
    last = Setup()
    for opened, request in requests:
        setup = agent.source.payload(request).setup if request.purpose == "generate" else last
        if (setup.system or setup.tools) and (setup.system, setup.tools) != (last.system, last.tools):
            yield (opened if last != Setup() else 0) - 0.5, setup
            last = setup
