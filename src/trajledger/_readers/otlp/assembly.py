"""Turns one session's traces into agents with their records."""

from collections.abc import Iterable

from ..._model.builder import Builder
from ..._model.entities import Problem
from ..base import AgentSource
from .calls import uncached_libraries
from .payloads import Payloads
from .records import Writer
from .sessions import Traces
from .spans import Span
from .steps import Step, Steps


def assemble(traces: Traces, file: str, problems: list[Problem]) -> list[tuple[AgentSource, Builder]]:
    steps, places = Steps(traces), traces.tree.places
    everything = [step for turns in steps.turns.values() for turn in turns for step in turn]
    children, is_blind = _children(traces, steps), _cannot_see_errors(everything)
    uncached = uncached_libraries(traces.calls)
    agents: list[tuple[AgentSource, Builder]] = []
    for agent in steps.agents.all:
        writer, turns = Writer(Builder(agent.id, file), places, children, uncached), steps.turns[agent]
        for number, turn in enumerate(turns, 1):
            writer.add_turn(number, turn)
        builder = writer.builder
        builder.label = agent.label
        if is_blind or _cannot_see_errors([step for turn in turns for step in turn if step.uses]):
            builder.unknown.add("tool_errors")
        if agent is steps.agents.main:
            # Their own agent's span may be written much later, and a key must not change.
            for span in steps.events:
                writer.add_event(span)
            builder.title = traces.title
            builder.problems = {(i, it.cause): it for i, it in enumerate([*problems, *_faults(traces)])}
        agents.append((Payloads(agent, writer.origins), builder))
    return agents


def _children(traces: Traces, steps: Steps) -> dict[Span, str]:
    """The agent that each tool's span started. One that is started again keeps its first link."""
    found: dict[str, Span] = {}
    for call in traces.calls:
        run, agent = traces.tree.places[call.placed].invocation, steps.agents.of_call[call]
        if run and run.started_by and agent.parent:
            found.setdefault(agent.id, run.started_by)
    return {span: agent for agent, span in reversed(found.items())}


def _cannot_see_errors(steps: list[Step]) -> bool:
    """Only a tool's span tells of its failure."""
    uses = [use for step in steps for use in step.uses]
    if uses:
        return not any(use.spans for use in uses)
    return any(step.call and not step.call.reply and not step.call.span.failure for step in steps)


def _faults(traces: Traces) -> Iterable[Problem]:
    in_cycles = set(traces.tree.in_cycles)
    for span in traces.spans:
        cycle = ["the parents form a cycle, so it counts as a root"] if span in in_cycles else []
        for cause in (*span.faults, *cycle):
            yield Problem(span.file, span.line, f"in the span {span.name!r:.80}, {cause}")
