"""Between sets of keys and what a view shows."""

from .._store.snapshot import Located, Snapshot
from .branches import is_on
from .layout import Layout
from .state import ALL_AGENTS, ALL_BRANCHES, LIVE_BRANCH


def kept_keys(layout: Layout) -> list[str]:
    """Of the records and the requests that the filters leave."""
    keys: list[str] = []
    for part in layout.parts:
        kept = part.folding.kept
        keys += [kept.block.records[i].key for i in kept.records.tolist()]
        keys += [kept.block.requests[i].key for i in kept.requests.tolist()]
    return keys


def owners_of(snapshot: Snapshot, keys: frozenset[str]) -> list[str]:
    """The agents that have any of `keys`."""
    return [
        agent.id
        for agent in snapshot.agents
        if any(not keys.isdisjoint(b.index) or not keys.isdisjoint(b.request_index) for b in agent.blocks)
    ]


def agent_showing(owners: list[str], current: str) -> str:
    """The choice of agent that leaves none of `owners` out."""
    return current if current == ALL_AGENTS or not owners else owners[0] if len(owners) == 1 else ALL_AGENTS


def branch_showing(snapshot: Snapshot, keys: frozenset[str], current: str) -> str:
    """The choice of branch that leaves none of `keys` out."""
    found = [
        Located(agent, number, entity)
        for agent in snapshot.agents
        for number, block in enumerate(agent.blocks if agent.tree.limbs else ())
        for entities in (block.requests, block.records)
        for entity in entities
        if entity.key in keys
    ]
    latest = next((each.entity.branch for each in reversed(found) if each.entity.branch), LIVE_BRANCH)
    return next(choice for choice in (current, LIVE_BRANCH, latest, ALL_BRANCHES) if is_on(choice, found))
