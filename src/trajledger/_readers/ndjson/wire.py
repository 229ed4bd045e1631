"""The lines of an export, as docs/formats/ndjson.md describes them.

Files outlive releases: a field may be added with a default, and any other change needs a new VERSION.
"""

from typing import Annotated, Any, Literal, TypeVar

from msgspec import Meta, Struct, field

FORMAT, VERSION = "trajledger", 1

T = TypeVar("T")

# Epoch milliseconds, within the years 1 to 9999.
Time = Annotated[float, Meta(ge=-62_135_596_800_000, le=253_402_300_799_000)]
Number = Annotated[int, Meta(ge=-(2**53), le=2**53)]
Count = Annotated[int, Meta(ge=0, le=2**53)]
Status = Literal["ok", "error", "cancelled", "unfinished"]
Availability = Literal["recorded", "unavailable", "not_loaded"]
Kind = Literal[
    "system", "user", "context", "input", "thinking", "assistant", "tool", "mcp",
    "subtool", "compaction", "event",
]  # fmt: skip
Action = Literal["shell", "read", "edit", "search", "web", "agent", "plan", "ask", "wait", "finish", "other"]
Part = Literal[
    "system", "user", "context", "reply", "calls", "result",
    "skill", "artifact", "delegation", "memory", "review", "attachment",
]  # fmt: skip
# The first and last of a run of message numbers, or the number of a shared list.
# Plain ints: msgspec 0.23 crashes on a union of a fixed tuple and a constrained int.
MessageList = list[tuple[int, int] | int]


class _Object(Struct, omit_defaults=True):
    pass


class Usage(_Object):
    input_tokens: Number | None = None
    cache_read_tokens: Number | None = None
    cache_write_tokens: Number | None = None
    output_tokens: Number | None = None
    reasoning_tokens: Number | None = None


class Charge(_Object):
    usage: Usage
    model: str | None = None


class Reported(_Object):
    usage: Usage = field(default_factory=Usage)
    cost_usd: float | None = None
    kind: Literal["sum", "partial sum", "estimate"] | None = None
    by_model: list[Charge] = []


class Request(_Object, kw_only=True):
    key: str
    # How many of its agent's records came before it.
    position: Count
    purpose: Literal["generate", "compaction"]
    status: Status
    run: str | None = None
    branch: str | None = None
    response_id: str | None = None
    turn: Number | None = None
    step: Number | None = None
    seq: Number | None = None
    provider: str | None = None
    model: str | None = None
    stop_reason: str | None = None
    hit_token_limit: bool = False
    error: str | None = None
    attempts: Annotated[int, Meta(ge=1, le=100_000)] = 1
    start: Time | None = None
    end: Time | None = None
    first_token: Time | None = None
    estimated: bool = False
    usage: Usage = field(default_factory=Usage)
    output_is_lower_bound: bool = False
    output_bytes: Count | None = None
    cache_write_1h_tokens: Number | None = None
    speed: str | None = None
    service_tier: str | None = None
    region: str | None = None
    web_searches: Count | None = None
    git_branch: str | None = None
    summed_calls: Count = 1
    charges: list[Charge] = []
    recorded_cost_usd: float | None = None
    is_from_result: bool = False
    result: str | None = None


class Turn(_Object):
    number: Number
    status: Status
    run: str | None = None
    prompt: str | None = None
    outcome: str | None = None
    start: Time | None = None
    end: Time | None = None
    inherited: bool = False


class Branch(_Object):
    id: str
    after: str | None = None


class Metadata(_Object):
    cwd: str | None = None
    repo: str | None = None
    git_branch: str | None = None
    agent_name: str | None = None
    agent_version: str | None = None
    task: str | None = None
    scores: dict[str, Any] | None = None
    columns: dict[str, Any] | None = None


class Agent(_Object):
    id: str
    parent: str | None = None
    title: str | None = None
    label: str | None = None
    created: float | None = None
    spawned_by: str | None = None
    turns: list[Turn] = []
    requests: list[Request] = []
    branches: list[Branch] = []
    # Names of counts. A later release may know more of them.
    unknown: list[str] = []
    reported: Reported | None = None
    metadata: Metadata | None = None


class Problem(_Object):
    file: str
    position: Count | None
    cause: str


class Listed(_Object):
    key: str
    kind: Kind
    start: Time | None = None


class Annotation(_Object):
    id: str
    time: Time
    keys: tuple[str, ...] = ()
    until: str | None = None
    label: str | None = None
    note: str | None = None
    author: str | None = None
    gone: bool = False


class Header(_Object, tag="trajectory"):
    format: str
    version: int
    session: str
    redacted: bool
    source_complete: bool
    entries: list[Listed]
    untimed_entries: list[Listed]
    agents: list[Agent]
    problems: list[Problem]
    annotations: list[Annotation] = []


class Record(_Object):
    key: str
    agent: str
    kind: Kind
    status: Status
    run: str | None = None
    branch: str | None = None
    turn: Number | None = None
    step: Number | None = None
    seq: Number | None = None
    request: str | None = None
    parent: str | None = None
    depth: Count = 0
    name: str | None = None
    preview: str = ""
    preview_of: Literal["reasoning", "calls", "failure"] | None = None
    images: Count = 0
    start: Time | None = None
    end: Time | None = None
    first_token: Time | None = None
    estimated: bool = False
    inherited: bool = False
    wait_ms: Annotated[float, Meta(ge=0, le=2**48)] | None = None
    took_ms: Annotated[float, Meta(ge=0, le=2**48)] | None = None
    call_id: str | None = None
    action: Action | None = None
    target: str | None = None
    exit_code: Number | None = None
    rejected: bool = False
    result_preview: str | None = None
    result_chars: Count | None = None
    message_seq: Number | None = None


class Failure(_Object):
    code: str | None = None
    message: str | None = None
    http_status: int | None = None


class Call(_Object):
    call_id: str | None = None
    name: str | None = None
    arguments: str | None = None


class Image(_Object):
    id: str
    name: str | None = None
    media_type: str | None = None
    width: int | None = None
    height: int | None = None


class Attempt(_Object):
    status: Status
    start: Time | None = None
    end: Time | None = None
    first_token: Time | None = None
    failure: Failure | None = None
    retry_delay_ms: float | None = None
    discarded: str | None = None


class Detail(_Object):
    text: str | None = None
    reasoning: str | None = None
    producer: str | None = None
    provider: str | None = None
    model: str | None = None
    calls: list[Call] = []
    images: list[Image] = []
    other: list[Any] = []
    failure: Failure | None = None
    arguments: str | None = None
    result: str | None = None
    progress: str | None = None
    meta: Any = None
    process_start: Time | None = None
    process_end: Time | None = None
    attempts: list[Attempt] = []
    replaced: list[int] | None = None
    replaced_tokens: int | None = None
    # Numbers of shared items.
    setup: Count | None = None
    previous_setup: Count | None = None
    state: Count | None = None


class Input(_Object):
    fidelity: Literal["recorded", "rebuilt", "partial"]
    messages: MessageList
    missing: list[str] = []
    attempt: Count = 1
    distinct_attempts: tuple[Count, ...] = (1,)
    # Numbers of shared items.
    prompt: Count | None = None
    sections: Count | None = None
    tools: Count | None = None


class RequestDetail(_Object):
    key: str
    detail: Detail
    # A number stands for that item of the entry's own `raw`.
    raw: list[str | Count]
    inputs: list[Input]


class Setup(_Object):
    prompt_state: Availability
    tools_state: Availability
    options_state: Availability
    prompt: Count | None = None
    tools: Count | None = None
    options: dict[str, Any] | None = None


class Tool(_Object):
    name: str
    description: str | None = None
    parameters: Any = None


class Section(_Object):
    text: str
    source: str | None = None
    slot: str | None = None


class Message(_Object):
    role: Literal["user", "assistant", "tool", "system"]
    part: Part
    blocks: list[dict[str, Any]]
    # Only where it is not `text_of(blocks)`.
    text: str | None = None
    key: str | None = None
    name: str | None = None
    raw: Any = None


class Shared(_Object):
    """What many lines use, in the first that does. Each kind is numbered on its own."""

    setups: dict[int, Setup] = {}
    prompts: dict[int, str] = {}
    sections: dict[int, list[Section]] = {}
    tools: dict[int, list[Tool]] = {}
    messages: dict[int, Message] = {}
    lists: dict[int, MessageList] = {}
    states: dict[int, Any] = {}
    # By their own ids.
    images: dict[str, bytes] = {}


class Entry(_Object, tag="entry"):
    # Among its agent's records.
    position: Count
    record: Record
    detail: Detail
    raw: list[str]
    requests: list[RequestDetail] = []
    shared: Shared | None = None


class Complete(_Object, tag="complete"):
    entries: int
    masked: int | None
    # Those of agents that have no record.
    requests: list[RequestDetail] = []
    shared: Shared | None = None


def text_of(blocks: list[dict[str, Any]]) -> str:
    texts = (block.get("text") for block in blocks if block.get("type") == "text")
    return "\n".join(text for text in texts if isinstance(text, str) and text)


def to_wire(shape: type[T], source: object, **given: Any) -> T:
    """Takes each field that is not given from its namesake in the model."""
    names = (name for name in shape.__struct_fields__ if name not in given)  # type: ignore[attr-defined]
    return shape(**{name: getattr(source, name) for name in names}, **given)


def from_wire(shape: type[T], source: Struct, *skipped: str, **given: Any) -> T:
    names = (name for name in source.__struct_fields__ if name not in given and name not in skipped)
    return shape(**{name: getattr(source, name) for name in names}, **given)
