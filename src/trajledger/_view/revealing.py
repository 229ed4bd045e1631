"""The least change of state that brings an entity into sight."""

from msgspec.structs import replace

from .._store.snapshot import Located
from .branches import is_on
from .filtered import Filtered
from .folding import FOLD_LEVELS
from .layout import Layout
from .state import ALL_AGENTS, LIVE_BRANCH, Filters, Folds
from .windows import folds_over


def with_agent_and_branch(filters: Filters, found: Located) -> Filters:
    return replace(
        filters,
        agent=ALL_AGENTS if filters.agent == ALL_AGENTS else found.agent.id,
        branch=filters.branch if is_on(filters.branch, [found]) else found.entity.branch or LIVE_BRANCH,
    )


def without_hiding_filters(layout: Layout, found: Located) -> Filters:
    """Lift each filter that, on its own, would hide a record or a request."""
    filters, block, key = layout.filters, found.block, found.entity.key
    # No filter hides an event, and none shows it.
    if key in block.index and not block.columns.visible[block.index[key]]:
        return filters
    hits = layout.search.hits(found.agent, block)
    blocks = [each for agent in layout.snapshot.agents for each in agent.blocks]
    marks_before = sum(len(each.columns.marks) for each in blocks[: blocks.index(block)])
    for name in Filters.__struct_fields__:
        kept = Filtered(block, Filters(**{name: getattr(filters, name)}), hits, marks_before)
        if not (
            block.index[key] in kept.records
            if key in block.index
            else block.request_index[key] in kept.requests
        ):
            filters = replace(filters, **{name: getattr(Filters(), name)})
    return filters


def showing_all_hits(layout: Layout) -> Filters:
    filters = layout.filters
    has_others = any(layout.search.count(each) for each in layout.snapshot.agents if each.id != filters.agent)
    agent = ALL_AGENTS if has_others else filters.agent
    return Filters(agent=agent, branch=filters.branch, query=filters.query, regex=filters.regex)


def one_fold_less(layout: Layout, found: Located) -> Folds | None:
    """Open the outermost fold over an entity. None if it is in none."""
    number, slot, is_kept = layout.place(found) or (0, 0, False)
    if not is_kept or slot >= len((part := layout.parts[number]).folding.level):
        return None
    level = FOLD_LEVELS.get(int(part.folding.level[slot]))
    folds = folds_over(part, int(part.folding.kept.records[slot]))
    return next((layout.folds.with_fold(fold) for fold in folds if fold.level == level), None)
