"""From a trajectory's entries to the model, whichever source they came from."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from ..._model.builder import Builder
from ..._model.entities import MAIN_AGENT, Problem, Spawn
from ..._model.text import preview
from ..._model.times import iso_milliseconds
from ..base import AgentSource, Reading
from .calls import Call
from .content import RUN_ENDINGS, Item
from .entries import Agent
from .ledger import Ledger
from .payloads import Payloads
from .runs import session_run_of
from .trajectory import Trajectory

_RUN_NOTICES = ("run.started", *RUN_ENDINGS)


def assemble(trajectory: Trajectory) -> Reading:
    agents = _agents(trajectory)
    main_id = next(iter(agents))
    builders = {name: Builder(_agent_id(name, main_id), trajectory.name) for name in agents}
    main = builders[main_id]
    warnings = [Problem(trajectory.name, None, warning) for warning in trajectory.index.warnings]
    for problem in (*trajectory.problems, *warnings):
        main.problems[-1 - len(main.problems), problem.cause] = problem

    items: defaultdict[str, list[Item]] = defaultdict(list)
    notices: defaultdict[str, list[Item]] = defaultdict(list)
    for item in _items(trajectory, agents):
        entry = item.entry
        items[entry.agent_id].append(item)
        if item.time is None and entry.timestamp is not None:
            main.problem(f"the time of {preview(entry.id)} cannot be read")
        if item.child or entry.type in _RUN_NOTICES:
            notices[item.child or entry.agent_id].append(item)

    sources: list[tuple[AgentSource, Builder]] = []
    calls: list[Call] = []
    for name, builder in builders.items():
        ledger = Ledger(trajectory, builder, items[name])
        ledger.fill(notices[name])
        builder.label = preview(agents[name].label or "") or None
        calls = ledger.calls if builder is main else calls
        sources.append((Payloads(trajectory, builder, None if builder is main else MAIN_AGENT), builder))
    children = {
        builders[name].agent: notices[name][0] for name in agents if name != main_id and notices[name]
    }
    main.spawns = _spawns(calls, children)
    prompts = (turn.prompt for block in main.blocks() for turn in block.turns if turn.prompt)
    main.title = preview(trajectory.title or next(prompts, trajectory.index.session))
    return Reading(sources, trajectory.cut_short)


def _agents(trajectory: Trajectory) -> dict[str, Agent]:
    """The main agent first. One that has entries and is not listed is added."""
    index = trajectory.index
    agents = {agent.id: agent for agent in index.agents}
    for entry in index.entries.values():
        if entry.agent_id not in agents:
            agents[entry.agent_id] = Agent(entry.agent_id)
    main = f"main:{index.session}"
    main = main if main in agents else next((name for name in agents if name.startswith("main:")), main)
    return {main: agents.get(main, Agent(main))} | agents


def _items(trajectory: Trajectory, agents: dict[str, Agent]) -> Iterator[Item]:
    entries = trajectory.index.entries.values()
    owners = {it.context_id: it.agent_id for it in entries if it.context_id and it.has_agent_run}
    for position, entry in enumerate(entries):
        item = trajectory.items.pop(entry.id, None) or Item(entry, entry.phase)
        item.position, item.time = position, iso_milliseconds(entry.timestamp)
        item.session_run = session_run_of(entry, agents[entry.agent_id])
        # The server links old events by their bare call id, which can give one another agent's request.
        if not entry.has_agent_run and owners.get(entry.context_id or "", entry.agent_id) != entry.agent_id:
            item.entry = replace(entry, context_id=None)
        yield item


def _agent_id(name: str, main: str) -> str:
    return MAIN_AGENT if name == main else name if name.startswith("subagent:") else f"agent:{name}"


def _spawns(calls: list[Call], children: dict[str, Item]) -> dict[str, Spawn]:
    """No field links the two, so a call must be the only running one that asked for a child's very task."""
    asking: defaultdict[object, list[Call]] = defaultdict(list)
    for call in calls:
        if task := next((item.task for item in call.items if item.task), None):
            asking[call.items[0].session_run, task].append(call)
    claims: defaultdict[str, list[str]] = defaultdict(list)
    for child, notice in children.items():
        running = [
            call
            for call in asking.get((notice.session_run, notice.task), ())
            if call.items[0].position < notice.position
            and not (call.end and call.end.position < notice.position)
        ]
        if len(running) == 1:
            claims[f"{MAIN_AGENT}/{running[0].items[0].entry.id}"].append(child)
    return {key: Spawn(call=key, child=named[0]) for key, named in claims.items() if len(named) == 1}
