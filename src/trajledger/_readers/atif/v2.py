"""Turns the trajectories of a v2 session into agents: a rewind, a retry or a continuation is no new one."""

from collections import defaultdict, deque
from itertools import dropwhile

from ..._model.entities import TOKEN_FIELDS, Reported, Usage
from .content import Content, metadata_of, setup_of
from .fields import Fields
from .files import Files
from .steps import Agent, Call, Part, Run, Step, header_step
from .v2_events import Draft
from .v2_rows import Rows, Trajectory
from .v2_steps import read_step

_ABANDONED = ("rewind", "retry")
_DEEPEST_BRANCH = 200


class V2Reading:
    def __init__(self, files: Files, rows: Rows, session: str) -> None:
        self._rows, self._content = rows, Content(files, files.path)
        main, *others = sorted(rows.sessions[session], key=lambda each: each.reason not in (None, "fork"))
        header = Fields(rows.session_headers[main.session], files.reporter(files.path))
        final = header.object("final_metrics") or main.header.object("final_metrics")
        usage = Usage(*(final.count(f"total_{name}") or None for name in TOKEN_FIELDS))
        stated = Reported(usage, final.number("total_cost_usd") or None)
        self.run = Run(files.path, session)
        self.run.marks_errors, self.run.cut_short = True, rows.is_torn
        self.run.main.builder.title = header.label("title") or main.header.label("title")
        main.rows[:0] = [row for name in dict.fromkeys([None, main.session]) for row in rows.loose[name]]
        self._agents: dict[Trajectory, Agent] = {}
        self._steps: dict[Trajectory, list[Step]] = {}
        self._numbered: dict[Trajectory, dict[int | None, Step]] = {}
        self._responses: defaultdict[Agent, set[str]] = defaultdict(set)
        self._branches: defaultdict[Step | None, list[Trajectory]] = defaultdict(list)
        pending = deque([main, *others])
        while pending:
            self._read(trajectory := pending.popleft())
            pending += trajectory.children
        for agent in self.run.agents:
            agent.steps = self._with_branches(agent.steps)
        self._link()
        if header.get("final_metrics") or not any(step.inherited for step in self._steps[main]):
            self.run.main.builder.reported = stated

    def _read(self, trajectory: Trajectory) -> None:
        header, parent, folding = trajectory.header, trajectory.parent, trajectory.folding
        about, reason = header.object("agent"), trajectory.reason
        is_branch = parent is not None and reason in _ABANDONED
        is_same_agent = is_branch or (parent is not None and reason == "continuation")
        agent = self._agents[parent] if parent and is_same_agent else self._new_agent(trajectory, about)
        self._agents[trajectory] = agent
        known = self._rows.session_headers[trajectory.session] | header.value
        agent.builder.metadata = agent.builder.metadata or metadata_of(known)
        prefix = f"{trajectory.id}." if is_same_agent else ""
        first = header_step(f"{prefix}header", *trajectory.rows or [{"trajectory_id": trajectory.id}])
        if self._content.restore(about):
            first.lacks = "the rest of a prompt that was truncated"
        model = about.object("model") or (
            parent.header.free("agent").free("model") if parent and is_same_agent else about.free("")
        )
        steps: dict[Draft | None, Step] = {None: first}
        for draft in folding.drafts:
            step = steps[draft] = read_step(draft.fields(), model, self._content)
            step.id, step.after, step.raws = prefix + draft.name, steps[draft.after], draft.rows
            step.raw = draft.rows[0] if len(draft.rows) == 1 else draft.rows or step.raw
        if folding.head and folding.head.is_open and header.get("status") in (None, "running"):
            steps[folding.head].status, steps[folding.head].response.is_partial = "unfinished", True
        self._check_count(trajectory)
        own, excluded = list(steps.values()), header.flag("parent_steps_excluded")
        if parent and is_branch:
            own = self._as_branch(trajectory, parent, own)
        else:
            if not (excluded and is_same_agent):
                first.setup = setup_of(about, "tools")
                first.lacks = "the parent's steps" if excluded else first.lacks
            first.after, agent.head = agent.head, steps[folding.head]
            agent.steps += own
            agent.outcome, agent.error = header.label("status"), header.text("error")
        self._responses[agent].update(filter(None, (step.response.id for step in own)))
        self._steps[trajectory], self._numbered[trajectory] = own, {step.number: step for step in own}

    def _new_agent(self, trajectory: Trajectory, about: Fields) -> Agent:
        agent, reason = self.run.main, trajectory.reason
        label = trajectory.header.label("title") or about.label("name")
        if self._agents:
            parent = self._agents[trajectory.parent] if trajectory.parent else self.run.main
            agent = self.run.add_agent(trajectory.id, parent)
            if reason in ("fork", "candidate"):
                label = f"{label} ({reason})" if label else reason
        agent.label, agent.summarises = label, reason == "compaction"
        return agent

    def _check_count(self, trajectory: Trajectory) -> None:
        promised, read = trajectory.header.count("step_count"), len(trajectory.folding.drafts)
        if promised is not None and read < promised:
            self.run.cut_short = True
            trajectory.header.report(f"{trajectory.id} has {read} of its {promised} steps")

    def _as_branch(self, trajectory: Trajectory, parent: Trajectory, steps: list[Step]) -> list[Step]:
        """Without its copy of the path that it shares with its parent."""
        (first, *own), header = steps, trajectory.header
        for step in own:
            step.inherited |= step.response.id in self._responses[self._agents[parent]]
        if not header.flag("parent_steps_excluded"):
            own = list(dropwhile(lambda step: step.inherited, own))
        kept = set(own)
        for step in own:
            step.after = step.after if step.after in kept else first
        named = parent.folding.heads.get(header.label("parent_event_id") or "")
        first.after = self._step_at(parent, named.depth if named else (own[0].number or 1) - 1 if own else 0)
        self._branches[first.after].append(trajectory)
        return [first, *own]

    def _step_at(self, trajectory: Trajectory, number: int) -> Step:
        """A branch of a branch can start from a step that only an ancestor holds."""
        for _ in range(_DEEPEST_BRANCH):
            if number in self._numbered[trajectory]:
                return self._numbered[trajectory][number]
            if trajectory.parent is None or trajectory.reason not in _ABANDONED:
                break
            trajectory = trajectory.parent
        return self._steps[trajectory][0]

    def _with_branches(self, steps: list[Step]) -> list[Step]:
        """An abandoned path came before the one that replaced it."""
        ordered, pending = [], steps[::-1]
        while pending:
            ordered.append(pending.pop())
            for branch in reversed(self._branches.get(ordered[-1], ())):
                pending += self._steps[branch][::-1]
        return ordered

    def _link(self) -> None:
        for trajectory, steps in self._steps.items():
            holders = [part for step in steps if not step.inherited for part in step.parts]
            calls = {call.call_id: call for call in holders if isinstance(call, Call) and call.call_id}
            named: list[tuple[Trajectory, Part | None]] = [
                (c, calls.get(c.header.label("parent_action_id") or "")) for c in trajectory.children
            ]
            for holder, link in ((each, link) for each in holders for link in each.links):
                if child := self._rows.trajectories.get(link.id or ""):
                    named.append((child, holder))
                else:
                    trajectory.header.report(f"the sub-agent {link.id} is not in this file")
            for child, by in named:
                agent = self._agents.get(child)
                if agent and agent.parent is self._agents[trajectory]:
                    agent.spawned_by = agent.spawned_by or by
