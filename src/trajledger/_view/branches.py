"""Which branch a view shows, and what the browser is told of the others."""

from collections.abc import Container, Iterable

from msgspec.structs import replace

from .._store.snapshot import AgentLog, Located, Snapshot
from .._store.tree import Path, Tree, Way
from .protocol.frame import BranchInfo
from .protocol.ledger import Fork, Side
from .state import ALL_AGENTS, ALL_BRANCHES, LIVE_BRANCH, Filters

# Every frame lists them. The others are reached by their marks, bars and keys.
_MOST_LISTED = 200
_PREVIEW_CHARS = 80


def path_of(agent: AgentLog, choice: str) -> Path | None:
    """None where nothing is left out."""
    return agent.tree.path(choice) if choice != ALL_BRANCHES and agent.tree.limbs else None


def is_on(choice: str, entities: Iterable[Located]) -> bool:
    paths: dict[AgentLog, Path | None] = {}
    for agent, number, entity in entities:
        if agent not in paths:
            paths[agent] = path_of(agent, choice)
        if (path := paths[agent]) and not agent.tree.holds(path, number, entity):
            return False
    return True


def fitted(filters: Filters, snapshot: Snapshot, switches_agent: bool = False) -> Filters:
    """A branch is one agent's, and a later rewind may join it to another or make it live again."""
    if filters.branch in (LIVE_BRANCH, ALL_BRANCHES):
        return filters
    head = snapshot.find(filters.branch)
    if head and switches_agent and filters.agent != ALL_AGENTS:
        filters = replace(filters, agent=head.agent.id)
    branch = head.entity.branch if head and filters.agent in (ALL_AGENTS, head.agent.id) else None
    return replace(filters, branch=branch or LIVE_BRANCH)


def branch_info(agent: AgentLog, branch: str, preview: str | None = None) -> BranchInfo:
    limb = agent.tree.limbs[branch]
    head = agent.tree.record(limb.head)
    text = head.preview if preview is None else preview
    return BranchInfo(branch, agent.id, limb.number, head.turn, text[:_PREVIEW_CHARS])


def listed_branches(snapshot: Snapshot, filters: Filters) -> list[BranchInfo]:
    """The latest of the agents shown, and the chosen one."""
    agents = (agent for agent in snapshot.agents if filters.agent in (ALL_AGENTS, agent.id))
    branches = [(agent, branch) for agent in agents for branch in agent.tree.limbs]
    return [
        branch_info(agent, branch)
        for i, (agent, branch) in enumerate(branches, -len(branches))
        if i >= -_MOST_LISTED or branch == filters.branch
    ]


def fork_at(tree: Tree, key: str, among: Container[str] | None = None) -> Fork | None:
    """`among` holds the keys that it may lead to."""
    ways = [way for way in tree.forks.get(key, ()) if among is None or way.key in among]
    if len(ways) < 2:
        return None
    at = next(i for i, way in enumerate(ways) if way.key == key)

    def side(way: Way) -> Side:
        return Side(way.branch or LIVE_BRANCH, tree.number(way.branch), way.key)

    previous, following = ways[at - 1], ways[(at + 1) % len(ways)]
    return Fork(side(ways[at]), at + 1, len(ways), side(previous), side(following), ways[at].ends)
