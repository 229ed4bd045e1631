"""Links between a reply, its calls, their sub-calls, the request and sub-agents."""

from collections.abc import Callable
from itertools import islice

from .._model.block import KIND_CODES, turn_code
from .._model.entities import CALL_KINDS, Record, Request
from .._store.snapshot import Located, Snapshot
from .._store.spawns import spawned_by_call, spawning_record
from .._store.summaries import summary_of
from .protocol.detail import Link, Links

# Injected context can come before a sub-agent's task.
_MOST_BEFORE_A_TASK = 20


def record_link(record: Record, snapshot: Snapshot | None = None) -> Link:
    """Given a snapshot, it reads a call's payload for its summary."""
    summary = summary_of(snapshot, record) if snapshot else None
    return Link(record.key, record.kind, None, record.name, record.preview, record.shown_status, summary)


def request_link(snapshot: Snapshot, found: Located) -> Link:
    index = found.block.request_index[found.entity.key]
    request, number = (
        found.block.requests[index],
        snapshot.request_number(found.agent, found.block_number, index),
    )
    return Link(request.key, "request", number, request.model, "", request.status)


def links_of(snapshot: Snapshot, found: Located, link: Callable[[Record], Link] = record_link) -> Links:
    def optional(record: Record | None) -> Link | None:
        return link(record) if record else None

    block, entity = found.block, found.entity
    request_key = entity.key if isinstance(entity, Request) else entity.request
    siblings = block.by_request.get(request_key or "", [])
    calls = [record for record in siblings if record.kind in CALL_KINDS and record.depth == 0]
    reply = next((record for record in siblings if record.kind == "assistant"), None)
    links = Links([], spawned_by=optional(spawning_record(snapshot, found.agent)))
    if isinstance(entity, Request):
        links.children = [link(call) for call in calls]
        links.result = optional(next((r for r in siblings if r.key == entity.result), None))
        links.prompt_change = optional(next((r for r in reversed(siblings) if r.kind == "system"), None))
        return links
    if (index := block.request_index.get(request_key or "")) is not None:
        links.request = request_link(snapshot, found._replace(entity=block.requests[index]))
    if entity.kind == "assistant":
        links.children = [link(call) for call in calls]
    elif entity.kind in CALL_KINDS:
        links.parent = optional(_caller(found, entity.parent) if entity.parent else reply)
        links.children = [link(record) for record in block.by_parent.get(entity.key, ())]
        if entity.action in ("read", "edit") and entity.turn is not None:
            links.prompt = optional(_prompt(found, turn_code(entity)))
        if child := spawned_by_call(snapshot, entity.key):
            own = (r for r in child.records() if r.kind not in ("event", "system") and not r.inherited)
            first = list(islice(own, _MOST_BEFORE_A_TASK))
            links.spawned = optional(min(first, key=lambda record: record.kind == "context", default=None))
    return links


def _prompt(found: Located, turn: int) -> Record | None:
    prompt = None
    for number in range(found.block_number, -1, -1):
        block = found.agent.blocks[number]
        if not (is_own := block.columns.turn == turn).any():
            break
        said = (is_own & (block.columns.kind == KIND_CODES["user"])).nonzero()[0]
        prompt = block.records[said[0]] if len(said) else prompt
    return prompt


def _caller(found: Located, key: str) -> Record | None:
    block = found.block
    return block.records[block.index[key]] if key in block.index else found.agent.record(key)
