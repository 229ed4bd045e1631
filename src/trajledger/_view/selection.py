"""Between sets of keys and what a view shows."""

from .._store.snapshot import Snapshot
from .layout import Layout
from .state import ALL_AGENTS


def kept_keys(layout: Layout) -> list[str]:
    """Of the records and the requests that the filters leave."""
    keys: list[str] = []
    for part in layout.parts:
        kept = part.folding.kept
        keys += [kept.block.records[i].key for i in kept.records.tolist()]
        keys += [kept.block.requests[i].key for i in kept.requests.tolist()]
    return keys


def agent_showing(snapshot: Snapshot, keys: frozenset[str], current: str) -> str:
    """The choice of agent that leaves none of `keys` out."""
    owners = [
        agent.id
        for agent in snapshot.agents
        if any(not keys.isdisjoint(b.index) or not keys.isdisjoint(b.request_index) for b in agent.blocks)
    ]
    return current if current == ALL_AGENTS or not owners else owners[0] if len(owners) == 1 else ALL_AGENTS
