"""One side of a comparison: each agent's own calls, and which agent of the other side it answers to."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from ..._model.entities import CALL_KINDS, Record
from ..._store.snapshot import AgentLog, Snapshot
from ..._store.spawns import spawning_call
from .calls import Call, Folders, call_of


@dataclass
class Run:
    """An agent's live path."""

    calls: list[Call] = field(default_factory=list)
    label: str | None = None
    task: str | None = None
    start: float | None = None
    # The key of the parent's call that it follows.
    after: str | None = None
    children: list["Run"] = field(default_factory=list)


def run_of(snapshot: Snapshot, folders: Folders) -> Run:
    """The main agent, with the others below it. One that an abandoned call started is left out."""
    runs: dict[str, Run] = {}
    for agent in snapshot.agents:
        run = runs[agent.id] = _own_run(agent, folders)
        if agent is snapshot.main:
            continue
        owner = snapshot.by_id.get(agent.parent or "", snapshot.main)
        parent, spawn = runs[owner.id], owner.record(spawning_call(snapshot, agent))
        if spawn is None or spawn.branch is None:
            run.after = spawn.key if spawn else _last_call_before(parent, run.start)
            parent.children.append(run)
    for run in runs.values():
        place: dict[str | None, int] = {call.record.key: at for at, call in enumerate(run.calls)}
        run.children.sort(key=lambda child: (place.get(child.after, len(place)), child.start or 0))
    return runs[snapshot.main.id]


_LIKENESSES: tuple[Callable[[Run], Hashable | None], ...] = (
    lambda run: (run.label, run.task, *((call.tool, call.arguments) for call in run.calls)),
    lambda run: run.task and (run.label, run.task),
    lambda run: run.label,
    lambda run: run.task,
    lambda run: tuple((call.tool, call.arguments) for call in run.calls),
    lambda _: True,
)


def paired(left: list[Run], right: list[Run]) -> list[tuple[Run, Run]]:
    """The most alike first, and the rest in order. An empty run stands in for a missing one."""
    partners: dict[int, int] = {}
    free = dict(enumerate(right))
    for likeness in _LIKENESSES:
        waiting = defaultdict[Hashable, deque[int]](deque)
        for at, run in free.items():
            waiting[likeness(run)].append(at)
        for at, run in enumerate(left):
            if at not in partners and (mark := likeness(run)) and waiting[mark]:
                partners[at] = waiting[mark].popleft()
                del free[partners[at]]
    pairs = [(run, right[partners[at]] if at in partners else Run()) for at, run in enumerate(left)]
    return pairs + [(Run(), run) for run in free.values()]


def own_records(agent: AgentLog) -> list[Record]:
    """On its live path, without what it inherited."""
    return [r for r in agent.records() if not r.inherited and r.branch is None and r.kind != "event"]


def _own_run(agent: AgentLog, folders: Folders) -> Run:
    agent.require_intact()
    records = own_records(agent)
    return Run(
        [call_of(agent, record, folders) for record in records if record.kind in CALL_KINDS],
        agent.label,
        next((record.preview for record in records if record.kind == "user"), None),
        next((record.start for record in records if record.start is not None), None),
    )


def _last_call_before(parent: Run, start: float | None) -> str | None:
    if start is None:
        return None
    records = (call.record for call in reversed(parent.calls))
    return next((r.key for r in records if r.start is not None and r.start <= start), None)
