"""What every version of the format is read into: messages, each with what only ATIF says of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

from ..._model.builder import Builder
from ..._model.entities import MAIN_AGENT, NO_USAGE, Kind
from ..._model.times import LATEST_MS
from ..core.messages import Block, Message, Response
from .fields import Fields

# A header is a trajectory's own fields. An unknown step is kept for its JSON alone.
Source = Literal["system", "user", "agent", "header", "unknown"]

MOST_ATTEMPTS = 1001


class Link(NamedTuple):
    """Names a sub-agent."""

    id: str | None
    path: str | None = None


class Cut(NamedTuple):
    """What a compaction does to the context."""

    boundary: str | None
    summary: list[Block]
    # The numbers of the first and last step that it replaced. None for all before it.
    span: tuple[int, int] | None = None


class Part(Message, kw_only=True, eq=False, gc=True):
    """A step or one of its calls. It lasts from `start` to `time`."""

    id: str = ""
    blocks: list[Block] = []  # noqa: RUF012 - msgspec copies it.
    # Its JSON as details show it, where that is more than `raw`.
    raws: Sequence[Any] = ()
    estimated: bool = False
    links: tuple[Link, ...] = ()
    # Of its request.
    options: dict[str, Any] | None = None

    def __repr__(self) -> str:
        return f"<{self.role} {self.id}>"


class Call(Part, kw_only=True, gc=False):
    """The result of `call` or, as "context", something observed that answers no call.

    It `is_sent` if it has an output. Its `response` is a model call of the tool's own.
    """

    call: Block
    raws: list[Any] = []  # noqa: RUF012
    is_sent: bool = False
    estimated: bool = True
    parent_id: str | None = None
    wait_ms: float | None = None
    took_ms: float | None = None
    rejected: bool = False
    # Whether the log says if it failed.
    is_judged: bool = False


class Step(Part, kw_only=True):
    source: Source
    # Known once all steps are. A step that is only its calls has none.
    kind: Kind | None = None
    number: int | None = None
    # The step before it on its path, which after a rewind is not the one before it in the file.
    after: "Step | None" = None
    calls: list[Call] = []  # noqa: RUF012 - msgspec copies it.
    response: Response = msgspec.field(default_factory=Response)
    requests: int = 0
    # A reply, in a log that cannot say how many requests it took.
    is_uncounted: bool = False
    summarises: bool = False
    # A system step that replaces the system prompt.
    is_prompt: bool = False
    cut: Cut | None = None
    # Text that the program put in, whatever its role.
    injected: bool = False
    # What the model saw by now, and the log lacks.
    lacks: str | None = None

    @property
    def parts(self) -> list[Part]:
        return [self, *self.calls]

    def set_first_token(self, after_ms: float | None) -> None:
        if self.start and after_ms is not None and self.start + after_ms <= (self.time or LATEST_MS):
            self.response.first_token = self.start + after_ms

    def set_response(self, response: Response, stated_calls: int | None) -> None:
        calls = int(self.source == "agent") if stated_calls is None else stated_calls
        self.response, self.requests = response, calls or int(is_spent(response))
        if self.requests > 1:
            bill(response, summed_calls=self.requests)


@dataclass(eq=False, repr=False)
class Agent:
    builder: Builder
    label: str | None = None
    parent: "Agent | None" = None
    spawned_by: Part | None = None
    # In event order, with abandoned paths.
    steps: list[Step] = field(default_factory=list)
    # The end of the live path.
    head: Step | None = None
    summarises: bool = False
    outcome: str | None = None
    error: str | None = None

    def append(self, step: Step) -> None:
        step.after, self.head = self.head, step
        self.steps.append(step)


class Names:
    """Makes short names that differ, and hold neither of the signs that keys are joined with."""

    def __init__(self) -> None:
        self._uses: dict[str, int] = {}

    def next(self, wanted: str) -> str:
        name = wanted.replace("/", "_").replace("~", "_")
        self._uses[name] = uses = self._uses.get(name, 0) + 1
        return name if uses == 1 else f"{name}~{uses}"


class Run:
    """One session. Its title and its stated totals are those of the main agent's builder."""

    def __init__(self, path: Path, session: str = "") -> None:
        self.id, self.main, self._names = session, Agent(Builder(MAIN_AGENT, str(path))), Names()
        # Each comes after its parent.
        self.agents = [self.main]
        self.marks_errors = self.cut_short = False

    def add_agent(self, name: str, parent: Agent) -> Agent:
        builder = Builder(f"agent:{self._names.next(name)}", parent.builder.file)
        self.agents.append(Agent(builder, parent=parent))
        return self.agents[-1]


def header_step(name: str, *raws: Any) -> Step:
    """With a `setup`, the context starts anew from it."""
    return Step("event", id=name, source="header", raws=raws)


def new_step(fields: Fields, calls_field: str, shown_apart: str) -> Step:
    """What the versions have in common."""
    source: Any = fields.value.get("source")
    if source not in ("system", "user", "agent"):
        fields.report("source is not system, user or agent")
        source = "agent" if fields.get("metrics") or fields.get(calls_field) else "unknown"
    return Step("event", source=source, number=fields.count("step_id"), raw=fields.without(shown_apart))


def bill(response: Response, **fields: Any) -> None:
    response.billing = (response.billing or {}) | fields


def is_spent(response: Response) -> bool:
    cost = (response.billing or {}).get("recorded_cost_usd")
    return (response.usage or NO_USAGE) != NO_USAGE or cost is not None
