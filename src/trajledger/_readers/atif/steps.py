"""What every version of the format is read into."""

from dataclasses import dataclass, field
from typing import Any, Literal

from ..._model.entities import NO_USAGE, Charge, Kind, Reported, Status, Usage
from ..._model.payload import Setup

# In the shape of `InputMessage.blocks`.
Block = dict[str, Any]
# A header is a trajectory's own fields. An unknown step is kept for its JSON alone.
Source = Literal["system", "user", "agent", "header", "unknown"]

MOST_RETRIES = 1000


@dataclass(slots=True)
class Metrics:
    usage: Usage = NO_USAGE
    model: str | None = None
    provider: str | None = None
    options: dict[str, Any] | None = None
    cost: float | None = None
    # Other fields of `Request` that its price rests on.
    billing: dict[str, Any] = field(default_factory=dict)
    charges: tuple[Charge, ...] = ()
    response_id: str | None = None
    retries: int = 0
    ttft: float | None = None
    is_lower_bound: bool = False

    @property
    def is_spent(self) -> bool:
        return self.usage != NO_USAGE or self.cost is not None


@dataclass(slots=True, frozen=True)
class Link:
    """Names a sub-agent."""

    id: str | None
    path: str | None = None


@dataclass(slots=True, frozen=True)
class Compaction:
    boundary: str | None
    summary: list[Block]
    # The numbers of the first and last step that it replaced. None for all before it.
    span: tuple[int, int] | None = None
    tokens_before: int | None = None


@dataclass(slots=True, eq=False, repr=False)
class Call:
    """A call with its results or, as a `context`, something observed that answers no call."""

    kind: Kind
    raw: list[Any]
    id: str | None = None
    name: str | None = None
    arguments: str | None = None
    output: list[Block] | None = None
    status: Status = "unfinished"
    # Whether the log says if it failed.
    is_judged: bool = False
    start: float | None = None
    end: float | None = None
    estimated: bool = True
    wait: float | None = None
    parent_id: str | None = None
    # A model call of the tool's own.
    metrics: Metrics | None = None
    meta: Any = None
    links: list[Link] = field(default_factory=list)
    key: str = ""
    message_seq: int = 0


@dataclass(slots=True, eq=False, repr=False)
class Step:
    source: Source
    raw: list[Any]
    # Its key is made from this.
    name: str
    number: int | None = None
    # The step before it on its path, which after a rewind is not the one before it in the file.
    after: "Step | None" = None
    content: list[Block] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    requests: int = 0
    # A reply, in a log that cannot say how many requests it took.
    is_uncounted: bool = False
    summarises: bool = False
    # A system step that replaces the system prompt.
    is_prompt: bool = False
    metrics: Metrics = field(default_factory=Metrics)
    status: Status = "ok"
    error: str | None = None
    stop_reason: str | None = None
    producer: str | None = None
    # The span of the message or the model call, without its tools.
    start: float | None = None
    end: float | None = None
    estimated: bool = False
    copied: bool = False
    compaction: Compaction | None = None
    # Text that the program put in, whatever its role.
    injected: bool = False
    links: list[Link] = field(default_factory=list)
    # A header's prompt and tools, from which the context starts anew. The ledger passes them on.
    setup: Setup | None = None
    # What the model saw by now, and the log lacks.
    lacks: str | None = None
    # Set by the ledger.
    kind: Kind | None = None
    key: str = ""
    message_seq: int = 0

    @property
    def parts(self) -> "list[Step | Call]":
        return [self, *self.calls]


@dataclass(eq=False, repr=False)
class Agent:
    name: str
    label: str | None = None
    parent: "Agent | None" = None
    spawned_by: Call | Step | None = None
    # In event order, with abandoned paths.
    steps: list[Step] = field(default_factory=list)
    # The end of the live path.
    head: Step | None = None
    summarises: bool = False
    lacks_requests: bool = False
    outcome: str | None = None
    error: str | None = None

    def append(self, step: Step) -> None:
        step.after, self.head = self.head, step
        self.steps.append(step)


@dataclass
class Run:
    """One session."""

    id: str
    # The main agent first, and each other after its parent.
    agents: list[Agent]
    title: str | None = None
    # What `final_metrics` claims.
    stated: Reported | None = None
    marks_errors: bool = False
    cut_short: bool = False


def text_of(blocks: list[Block] | None, kind: str = "text") -> str:
    return "\n".join([block["text"] for block in blocks or () if block["type"] == kind])
