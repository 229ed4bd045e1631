"""Everything that the browser needs to draw a view, apart from marks and payloads."""

from .._model.entities import ACTIONS, VISIBLE_KINDS
from .._model.text import preview
from .._store.snapshot import AgentLog, Snapshot
from .branches import listed_branches
from .evaluation import evaluation_of
from .layout import Layout
from .protocol.detail import AgentInfo
from .protocol.frame import Frame, History, Reveal
from .protocol.ledger import Window
from .protocol.totals import Cost
from .state import ViewState
from .strips import mark_of, prompt_of, strip_infos


def frame_of(
    layout: Layout,
    state: ViewState,
    window: Window,
    reveal: Reveal | None,
    cost: Cost | None,
    error: str | None,
    can_go_back: bool,
) -> Frame:
    snapshot = layout.snapshot
    kinds = set().union(*(block.columns.kinds for agent in snapshot.agents for block in agent.blocks))
    actions = set().union(*(block.actions for agent in snapshot.agents for block in agent.blocks))
    selected = snapshot.find(state.selected) if state.selected else None
    rank = layout.searched().rank_of(selected) if selected and state.filters.query else None
    return Frame(
        revision=window.revision,
        title=preview(snapshot.title),
        controls=state.controls(),
        look=state.look,
        agents=[agent_info(snapshot, agent) for agent in snapshot.agents],
        branches=listed_branches(snapshot, state.filters),
        kinds=[kind for kind in VISIBLE_KINDS if kind in kinds],
        actions=[action for action in ACTIONS if action in actions],
        has_inherited=any(part.folding.kept.block.columns.has_inherited for part in layout.parts),
        has_times=snapshot.has_times,
        totals=layout.totals,
        cost=cost,
        elsewhere=layout.elsewhere,
        problems=len(snapshot.problems),
        history=History(
            snapshot.whole, min(agent.loaded_share for agent in snapshot.agents), snapshot.cut_short
        ),
        window=window,
        reveal=reveal,
        strips=strip_infos(snapshot),
        selected_mark=mark_of(selected) if selected else None,
        selected_prompt=prompt_of(selected) if selected else None,
        selected_hit=None if rank is None else rank + 1,
        hidden_hits=layout.hidden_hits,
        can_go_back=can_go_back,
        report=None,
        error=error,
        evaluation=evaluation_of(snapshot.main.metadata),
    )


def agent_info(snapshot: Snapshot, agent: AgentLog) -> AgentInfo:
    label = preview(agent.label) if agent.parent and agent.label else None
    return AgentInfo(agent.id, label, agent.parent, snapshot.depth(agent), sorted(agent.unknown))
