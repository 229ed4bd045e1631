"""What a session is made of. Times are epoch milliseconds, and None means "not recorded"."""

from collections.abc import Callable
from typing import Any, Literal, get_args

from msgspec import Struct
from msgspec.structs import astuple

Kind = Literal[
    "system", "user", "context", "input", "thinking", "assistant", "tool", "mcp",
    "subtool", "compaction", "event",
]  # fmt: skip
Status = Literal["ok", "error", "cancelled", "unfinished"]
Purpose = Literal["generate", "compaction"]
Timing = Literal["recorded", "estimated"]
PreviewOf = Literal["reasoning", "calls", "failure"]
SumKind = Literal["sum", "partial sum", "estimate"]
Count = Literal["requests", "tool_calls", "tool_errors"]
Action = Literal["shell", "read", "edit", "search", "web", "agent", "plan", "ask", "wait", "finish", "other"]
InterventionKind = Literal["rejection", "interrupt", "steer", "answer"]

KINDS: tuple[Kind, ...] = get_args(Kind)
VISIBLE_KINDS: tuple[Kind, ...] = tuple(kind for kind in KINDS if kind != "event")
CALL_KINDS: tuple[Kind, ...] = ("tool", "mcp", "subtool")
ACTIONS: tuple[Action, ...] = get_args(Action)
MAIN_AGENT = "main"
BYTES_PER_OUTPUT_TOKEN = 3.0


class Usage(Struct, frozen=True, gc=False):
    """Input is the whole prompt, cache included. Output includes reasoning."""

    input_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    output_tokens: int | None = None
    reasoning_tokens: int | None = None

    def __add__(self, other: "Usage") -> "Usage":
        pairs = ((getattr(self, name), getattr(other, name)) for name in TOKEN_FIELDS)
        return Usage(*(a if b is None else b + (a or 0) for a, b in pairs))


TOKEN_FIELDS = Usage.__struct_fields__
NO_USAGE = Usage()


class Charge(Struct, frozen=True, gc=False):
    """The part of a request's usage that another model served."""

    model: str | None
    usage: Usage


class Reported(Struct, frozen=True, gc=False):
    """The log's own sums over the whole session, sub-agents included."""

    usage: Usage = NO_USAGE
    cost_usd: float | None = None
    # Where requests hold only a part of the usage, which makes these the totals. Work followed a "partial
    # sum", and the tokens of an "estimate" are the agent's guess. Without it they only fill what none has.
    kind: SumKind | None = None
    # All of `usage`, by the names that requests have.
    by_model: tuple[Charge, ...] = ()

    def beyond(self, own: Usage) -> Usage:
        """What these sums add to the totals of requests that used `own`."""
        pairs = zip(astuple(self.usage), astuple(own), strict=True)
        return Usage(*(a if b is None else a - b if self.kind and a and a > b else None for a, b in pairs))

    def kind_beyond(self, own: Usage) -> SumKind | None:
        """None where they add no token."""
        return None if self.beyond(own) == NO_USAGE else self.kind or "sum"


class Metadata(Struct, frozen=True, gc=False):
    """What a log says of an agent's run as it begins."""

    cwd: str | None = None
    repo: str | None = None
    git_branch: str | None = None
    agent_name: str | None = None
    agent_version: str | None = None
    # Of an evaluation: the problem, which all runs of it share, and each scorer's verdict. A reader gives a
    # verdict as a number where it can, with 1 for correct and 0 for incorrect.
    task: str | None = None
    scores: dict[str, Any] | None = None
    # Of a row of a dataset: its other columns.
    columns: dict[str, Any] | None = None


class Record(Struct, frozen=True, gc=False, array_like=True):
    """One ledger entry. It holds previews only: the payload stays in the log, at `lines`.

    Readers give the first fields by place: past 15 keywords Python passes a dict, which is slow.
    """

    key: str
    agent: str
    kind: Kind
    # Negative in a page that cannot know its number. Such a one only tells turns apart, and is not shown.
    turn: int | None = None
    seq: int | None = None
    inherited: bool = False
    lines: tuple[int, ...] = ()
    request: str | None = None
    name: str | None = None
    preview: str = ""
    status: Status = "ok"
    start: float | None = None
    end: float | None = None
    estimated: bool = False
    # The event that put this record into the model's context, which is how compactions name it.
    message_seq: int | None = None
    # Whatever else its reader needs to build the payload.
    note: Any = None
    # Of a call, and of the words with which a person answered or rejected one.
    call_id: str | None = None
    action: Action | None = None
    # The command, path, pattern or URL.
    target: str | None = None
    exit_code: int | None = None
    result_preview: str | None = None
    result_chars: int | None = None
    images: int = 0
    preview_of: PreviewOf | None = None
    first_token: float | None = None
    run: str | None = None
    # Set by the builder. None on the live path.
    branch: str | None = None
    step: int | None = None
    parent: str | None = None
    depth: int = 0
    # Of a call: how long it waited for a person's approval, before `start`.
    wait_ms: float | None = None
    # Where the log says, apart from the text of its result, that a person rejected it.
    rejected: bool = False
    # Of a call in a log that has no clock: how long it took.
    took_ms: float | None = None
    # Of one plain replacement, where its reader notes it: by how many characters it lengthens its file.
    growth: int | None = None

    @property
    def timing(self) -> Timing | None:
        return None if self.start is None else "estimated" if self.estimated else "recorded"

    @property
    def shown_status(self) -> Status:
        """Agents differ on whether an exit code other than 0 is an error. People are shown it as one."""
        return "error" if self.exit_code and self.status == "ok" else self.status


class Request(Struct, frozen=True, gc=False, array_like=True):
    """One model call, with all its attempts."""

    key: str
    agent: str
    purpose: Purpose = "generate"
    run: str | None = None
    branch: str | None = None
    # The provider's id for the response, which is the same in every log that holds a copy of it.
    response_id: str | None = None
    turn: int | None = None
    step: int | None = None
    seq: int | None = None
    provider: str | None = None
    model: str | None = None
    status: Status = "unfinished"
    stop_reason: str | None = None
    hit_token_limit: bool = False
    error: str | None = None
    attempts: int = 1
    start: float | None = None
    end: float | None = None
    first_token: float | None = None
    # Its span is derived from the times of other events.
    estimated: bool = False
    usage: Usage = NO_USAGE
    # The log never wrote the closing count.
    output_is_lower_bound: bool = False
    # Of a reply with such a count: the size of its text, reasoning and calls.
    output_bytes: int | None = None
    # The part of the cache write that is kept for an hour, which has a price of its own.
    cache_write_1h_tokens: int | None = None
    # What else its price rests on, in the provider's words: "fast", "priority", "us".
    speed: str | None = None
    service_tier: str | None = None
    region: str | None = None
    web_searches: int | None = None
    git_branch: str | None = None
    # How many calls `usage` is the sum of, where the log has no finer grain.
    summed_calls: int = 1
    # Already included in `usage`.
    charges: tuple[Charge, ...] = ()
    recorded_cost_usd: float | None = None
    inherited: bool = False
    # Only a call's result tells of this last request of a sub-agent, so it lacks the id of its response.
    is_from_result: bool = False
    # The key of its reply or compaction record.
    result: str | None = None
    lines: tuple[int, ...] = ()
    note: Any = None

    @property
    def timing(self) -> Timing | None:
        return None if self.start is None else "estimated" if self.estimated else "recorded"

    @property
    def output_tokens_estimate(self) -> int | None:
        counted = self.usage.output_tokens
        if counted is None or not self.output_is_lower_bound:
            return counted
        return max(counted, round((self.output_bytes or 0) / BYTES_PER_OUTPUT_TOKEN))

    @property
    def uncounted_output(self) -> int:
        """What the estimate adds to the count."""
        return (self.output_tokens_estimate or 0) - (self.usage.output_tokens or 0)

    @property
    def ttft_ms(self) -> float | None:
        return elapsed(self.start, self.first_token)

    @property
    def decode_ms(self) -> float | None:
        return None if self.status == "error" else elapsed(self.first_token, self.end)


class Turn(Struct, frozen=True, gc=False, kw_only=True):
    number: int
    # Where a format has runs, each counts its turns anew.
    run: str | None = None
    # Its preview, where the prompt is no record of its own.
    prompt: str | None = None
    status: Status = "unfinished"
    outcome: str | None = None
    start: float | None = None
    end: float | None = None
    inherited: bool = False


class Branch(Struct, frozen=True, gc=False):
    """Records that a rewind left behind. It inherits the path up to the visible record `after`."""

    # The key of its first visible record.
    id: str
    after: str | None


class Spawn(Struct, frozen=True, gc=False, kw_only=True):
    """A call that may have started a sub-agent: by the id it returned, or else by what it asked for."""

    call: str
    child: str | None = None
    label: str | None = None
    task: str | None = None
    # The call shows that a sub-agent ran, so there should be a log with its label.
    has_log: bool = False


class Problem(Struct, frozen=True, gc=False):
    file: str
    # A line number. Unknown until the file is read from its start.
    position: int | None
    cause: str

    def reworded(self, change: Callable[[str], str]) -> "Problem":
        return Problem(change(self.file), self.position, change(self.cause))


def elapsed(start: float | None, end: float | None) -> float | None:
    return None if start is None or end is None or end < start else end - start
