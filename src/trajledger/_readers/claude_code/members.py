"""The agents of one session, and what each one's lines tell of the others."""

from dataclasses import dataclass, field

from ..._model.entities import MAIN_AGENT
from ..._storage.lines import Lines
from .model_calls import ModelCalls


@dataclass
class Task:
    """A call that asks for a sub-agent."""

    agent: str
    label: str
    prompt: int
    start: float | None
    end: float | None = None
    child: str | None = None

    def runs_at(self, time: float | None) -> bool:
        return time is None or (self.start or time) <= time <= (self.end or time)


@dataclass(eq=False)
class Member:
    family: "Family"
    name: str
    lines: Lines
    created: float | None = None
    # The hash of its first prompt.
    prompt: int | None = None
    # From the file of metadata beside its log.
    call_id: str | None = None
    label: str | None = None
    # It has only what its parent's lines quote.
    is_quoted: bool = False
    # False where those are only the results of the calls that ran it.
    has_steps: bool = True
    # Another agent's lines have changed what its own mean.
    is_outdated: bool = False
    # The positions of the results whose whole output was saved to a file.
    saved: set[int] = field(default_factory=set)
    # When its last response ended, and the size of that prompt if the turn is unfinished.
    ending: tuple[float, int] = 0, 0

    @property
    def ends_early(self) -> bool:
        """Whether its parent heard of a later request than any that it has."""
        (time, size), (heard, last_size) = self.ending, self.family.closings.get(self.name, (0, 0))
        return time < heard and 0 < size < last_size

    @property
    def rank(self) -> tuple[bool, float, str]:
        return self.name != MAIN_AGENT, self.created or 0, self.name

    def claim(self, name: str | None) -> bool:
        """Whether a response or a line is its own. The main agent comes first, and then the oldest."""
        if not name:
            return True
        owners = self.family.owners
        owner = owners.setdefault(name, self)
        if owner is not self:
            if owner.name != self.name and (owner.is_quoted, owner.rank) < (self.is_quoted, self.rank):
                return False
            owner.is_outdated, owners[name] = True, self
        return True


@dataclass(eq=False)
class Family:
    model_calls: ModelCalls
    # The session's id, if it is a fork.
    fork: str | None = None
    # The sub-agents with a file of their own, those in the main file, and those that a parent quotes.
    filed: dict[str, Member] = field(default_factory=dict)
    inline: dict[str, Member] = field(default_factory=dict)
    quoted: dict[str, Member] = field(default_factory=dict)
    owners: dict[str, Member] = field(default_factory=dict)
    # Of the lines that `ChainLines` hold in memory.
    held_bytes: int = 0
    # When each last finished its work, as its parent heard.
    completed: dict[str, float] = field(default_factory=dict)
    # When the parent heard of each one's closing reply, and the size of that prompt.
    closings: dict[str, tuple[float, int]] = field(default_factory=dict)
    # By call id.
    tasks: dict[str, Task] = field(default_factory=dict)
    child_of_call: dict[str, str] = field(default_factory=dict)

    def complete(self, child: str | None, time: float | None) -> None:
        if child and time and time > self.completed.get(child, 0):
            self.completed[child] = time
            if member := self.filed.get(child) or self.inline.get(child) or self.quoted.get(child):
                member.is_outdated = True

    def origins(self) -> dict[Member, Task | None]:
        """Each sub-agent, oldest first, with the call that started it where the log leaves no doubt."""
        members = self.quoted | self.inline | self.filed
        # Later calls resume it, and their pages may have been read first.
        in_order = sorted(self.tasks.values(), key=lambda task: task.start or 0)
        by_child = {task.child: task for task in reversed(in_order)}
        by_prompt: dict[int | None, list[Task]] = {}
        for task in self.tasks.values():
            if task.child is None:
                by_prompt.setdefault(task.prompt, []).append(task)
        return {
            member: self.tasks.get(member.call_id or "")
            or by_child.get(member.name)
            or _only([task for task in by_prompt.get(member.prompt, ()) if task.runs_at(member.created)])
            for member in sorted(members.values(), key=lambda each: each.rank)
        }


def _only(tasks: list[Task]) -> Task | None:
    return tasks[0] if len({(task.agent, task.label) for task in tasks}) == 1 else None
