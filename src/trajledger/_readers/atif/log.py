"""A session that is read whole, and again whenever one of its files changes."""

from collections.abc import Callable
from pathlib import Path

from ..._model.collector import collector_paused
from ..._model.entities import MAIN_AGENT, Spawn
from ..._storage.files import open_lines
from ..._storage.lines import Lines, stamp_of
from ..base import Reading
from .agent import StepAgent
from .files import Files
from .steps import Agent, Run, bill

Load = Callable[[Files, Lines], Run]

# A count in the log makes these, so their number is not bounded by its size.
_MOST_IMPLIED_REQUESTS = 100_000


class AtifLog:
    poll_seconds = 1.0

    def __init__(self, files: Files, lines: Lines, load: Load) -> None:
        self.name, self._files, self._load = lines.name, files, load
        with collector_paused():
            self._unread: Run | None = load(files, lines)
        self.id = self._unread.id

    @collector_paused()
    def read(self) -> Reading | None:
        run, self._unread = self._unread, None
        path = self._files.path
        # A writer empties the file before it writes the document anew.
        if self._files.have_changed() and (run is None or path.exists()) and stamp_of(path).size:
            files = Files(path)
            run = self._load(files, open_lines(path))
            self._files, self.id = files, run.id
        return None if run is None else _assemble(run, self._files)

    def image(self, image_id: str) -> bytes | None:
        return self._files.image(image_id)

    def holds(self, path: Path) -> bool:
        return path in self._files.stamps


def _assemble(run: Run, files: Files) -> Reading:
    _limit_requests(run, files)
    sources = [(StepAgent(agent, files.pictures), agent.builder) for agent in run.agents]
    calls = (call for agent in run.agents for step in agent.steps for call in step.calls)
    marks_errors = run.marks_errors or any(call.is_judged for call in calls)
    for agent in run.agents:
        builder = agent.builder
        builder.label = agent.label if agent.parent else None
        if not marks_errors:
            builder.unknown.add("tool_errors")
        if agent.parent and agent.spawned_by:
            call = f"{agent.parent.builder.agent}/{agent.spawned_by.id}"
            agent.parent.builder.spawns[builder.agent] = Spawn(call=call, child=builder.agent)
    main = run.main.builder
    main.title = main.title or _first_prompt(run.main) or run.main.label
    main.problems = {(i, each.cause): each for i, each in enumerate(dict.fromkeys(files.problems))}
    return Reading(sources, run.cut_short)


def _first_prompt(agent: Agent) -> str | None:
    """A command counts only where nothing else was asked."""
    builder, prompts = agent.builder, (step for step in agent.steps if step.kind == "user")
    keys = (f"{MAIN_AGENT}/{step.id}" for step in sorted(prompts, key=lambda step: step.is_command))
    shown = (builder.get(key).preview for key in keys if key not in builder.lineage.branch_of)
    return next(filter(None, shown), None)


def _limit_requests(run: Run, files: Files) -> None:
    report, implied = files.reporter(files.path), 0
    for step in (step for agent in run.agents for step in agent.steps if not step.inherited):
        if implied + step.requests - 1 > _MOST_IMPLIED_REQUESTS:
            report(f"llm_call_count adds over {_MOST_IMPLIED_REQUESTS:,} requests, so a step counts as one")
            step.requests = 1
            bill(step.response, summed_calls=1)
        implied += max(0, step.requests - 1)
