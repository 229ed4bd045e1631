"""From a trajectory's entries to the model, whichever source they came from."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from ..._model.builder import Builder
from ..._model.entities import MAIN_AGENT, Problem, Spawn
from ..._model.text import preview
from ..base import AgentSource, Reading
from .calls import Call
from .entries import Agent, Entry, Index
from .facts import NO_FACTS, Trajectory
from .ledger import Ledger
from .payloads import Payloads
from .runs import Item, item_of

_RUN_NOTICES = ("run.started", "run.failed", "run.cancelled")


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
    for position, entry in enumerate(_with_own_contexts(trajectory.index)):
        item = item_of(entry, trajectory.facts.get(entry.id, NO_FACTS), position, agents[entry.agent_id])
        items[entry.agent_id].append(item)
        if item.time is None and entry.timestamp is not None:
            main.problem(f"the time of {preview(entry.id)} cannot be read")
        if item.facts.child or entry.type in _RUN_NOTICES:
            notices[item.facts.child or entry.agent_id].append(item)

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


def _with_own_contexts(index: Index) -> Iterator[Entry]:
    """The server links old events by their bare call id, which can give one another agent's request."""
    entries = index.entries.values()
    owners = {
        entry.context_id: entry.agent_id for entry in entries if entry.context_id and entry.has_agent_run
    }
    for entry in entries:
        is_own = entry.has_agent_run or owners.get(entry.context_id or "", entry.agent_id) == entry.agent_id
        yield entry if is_own else replace(entry, context_id=None)


def _agent_id(name: str, main: str) -> str:
    if name == main:
        return MAIN_AGENT
    return name if name.startswith("subagent:") else f"agent:{name}"


def _spawns(calls: list[Call], children: dict[str, Item]) -> dict[str, Spawn]:
    """No field links the two, so a call must be the only running one that asked for a child's very task."""
    asking: defaultdict[object, list[Call]] = defaultdict(list)
    for call in calls:
        if task := next((item.facts.task for item in call.items if item.facts.task), None):
            asking[call.items[0].session_run, task].append(call)
    claims: defaultdict[str, list[str]] = defaultdict(list)
    for child, notice in children.items():
        running = [
            call
            for call in asking.get((notice.session_run, notice.facts.task), ())
            if call.items[0].position < notice.position
            and not (call.end and call.end.position < notice.position)
        ]
        if len(running) == 1:
            claims[f"{MAIN_AGENT}/{running[0].items[0].entry.id}"].append(child)
    return {key: Spawn(call=key, child=named[0]) for key, named in claims.items() if len(named) == 1}
