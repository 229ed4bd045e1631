"""The Overview's marks. Each block is one strip, which the browser keeps until its version changes."""

from .._model.block import Block
from .._model.entities import Record, elapsed
from .._store.snapshot import Located, Snapshot
from .protocol.overview import MarkRef, Prompts, Strip, StripInfo


def strip_infos(snapshot: Snapshot) -> list[StripInfo]:
    return [
        StripInfo(block.id, block.version, agent.id, len(block.columns.marks), block.columns.has_prompts)
        for agent in snapshot.agents
        for block in agent.blocks
    ]


def strips(snapshot: Snapshot, ids: set[int]) -> list[Strip]:
    return [_strip(block) for agent in snapshot.agents for block in agent.blocks if block.id in ids]


def mark_of(found: Located) -> MarkRef | None:
    """A request is marked by its result."""
    block, entity = found.block, found.entity
    index = block.index.get(entity.key if isinstance(entity, Record) else entity.result or "")
    if index is None or not block.columns.visible[index]:
        return None
    return MarkRef(block.id, int(block.columns.marks.searchsorted(index)))


def key_of(snapshot: Snapshot, mark: MarkRef) -> str | None:
    block = _block(snapshot, mark.strip)
    if block and 0 <= mark.index < len(block.columns.marks):
        return block.records[int(block.columns.marks[mark.index])].key
    return None


def prompt_of(found: Located) -> MarkRef | None:
    """A result is marked by its request."""
    block, entity = found.block, found.entity
    request = block.request_answered_by(entity) if isinstance(entity, Record) else entity
    return None if request is None else MarkRef(block.id, block.request_index[request.key])


def request_key_of(snapshot: Snapshot, prompt: MarkRef) -> str | None:
    block = _block(snapshot, prompt.strip)
    return block.requests[prompt.index].key if block and 0 <= prompt.index < len(block.requests) else None


def _block(snapshot: Snapshot, strip: int) -> Block | None:
    return next((block for agent in snapshot.agents for block in agent.blocks if block.id == strip), None)


def _strip(block: Block) -> Strip:
    records = [record for record in block.records if record.kind != "event"]
    return Strip(
        id=block.id,
        version=block.version,
        kind=[r.kind for r in records],
        name=[r.name for r in records],
        status=[r.shown_status for r in records],
        turn=[r.turn for r in records],
        start=[r.start for r in records],
        end=[r.end for r in records],
        ttft=[elapsed(r.start, r.first_token) for r in records],
        inherited=[i for i, r in enumerate(records) if r.inherited],
        abandoned=[i for i, r in enumerate(records) if r.branch],
        estimated=[i for i, r in enumerate(records) if r.timing == "estimated"],
        prompts=_prompts(block),
    )


def _prompts(block: Block) -> Prompts:
    requests, marks = block.requests, block.columns.marks
    return Prompts(
        mark=marks.searchsorted(block.columns.anchor).clip(max=len(marks) - 1).tolist(),
        start=[r.start for r in requests],
        tokens=[r.usage.input_tokens for r in requests],
        cache_read=[r.usage.cache_read_tokens for r in requests],
        cache_write=[r.usage.cache_write_tokens for r in requests],
        compactions=[i for i, r in enumerate(requests) if r.purpose == "compaction"],
        abandoned=[i for i, r in enumerate(requests) if r.branch],
    )
