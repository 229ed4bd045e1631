"""What the inspector shows of a record or a request."""

from typing import Literal

from msgspec import Struct

from ..._analysis.context_items import Source
from ..._model.call_summary import CallSummary, ListItem, PieceRole
from ..._model.entities import (
    Count,
    Kind,
    Purpose,
    Status,
    Timing,
    Usage,
)
from ..._model.payload import Availability, Failure, Image
from .totals import RequestCost


class AgentInfo(Struct):
    id: str
    # Null for the main agent, and for a child that the log gives no name.
    label: str | None
    parent: str | None
    depth: int
    # The counts that its log cannot give.
    unknown: list[Count]


class Text(Struct):
    """A payload, or its start. The `text` call fetches the whole by `path`."""

    text: str
    chars: int
    clipped: bool
    path: str


class Link(Struct):
    key: str
    kind: Kind | Literal["request"]
    # A request's number.
    number: int | None
    name: str | None
    preview: str
    status: Status
    # Of a call.
    summary: CallSummary | None = None


class ContextItem(Struct):
    link: Link
    source: Source
    tokens: int


class PromptContext(Struct):
    # As in `Sources`.
    parts: list[int] | None
    largest: list[ContextItem]
    # False while the agent's earlier history is unloaded, and so is unattributed.
    is_whole: bool


class ToolSchema(Struct):
    name: str
    description: Text | None
    # JSON.
    parameters: Text | None


class DeclaredCall(Struct):
    name: str | None
    arguments: Text | None
    # Null for a call that was declared and never run.
    link: Link | None
    # Of such a call. Any other's is in its link.
    summary: CallSummary | None


class Message(Struct):
    text: Text | None
    reasoning: Text | None
    producer: str | None
    provider: str | None
    model: str | None
    stop_reason: str | None
    calls: list[DeclaredCall]


class Piece(Struct):
    """A part of what a call is about."""

    role: PieceRole
    text: Text | None
    # A file's path, what a command is for, or a question's heading.
    label: str | None
    # A file's name or a language's.
    language: str
    first_line: int | None
    items: list[ListItem]


class Call(Struct):
    call_id: str | None
    # As the model wrote them: usually JSON, but maybe not valid.
    arguments: Text | None
    result: Text | None
    # Live output that was no part of the result.
    progress: Text | None
    # JSON that was kept about the call, for display or audit. The model never saw it.
    meta: Text | None
    pieces: list[Piece]
    exit_code: int | None
    schema: ToolSchema | None
    schema_state: Availability
    # The times of the process itself, where the log has them.
    process_start: float | None
    process_end: float | None
    # How long it waited for a person's approval, before it started.
    wait_ms: float | None


class Attempt(Struct):
    start: float | None
    end: float | None
    first_token: float | None
    status: Status
    failure: Failure | None
    # The wait announced before the next attempt.
    retry_delay_ms: float | None
    # What a failed attempt streamed before it was thrown away.
    discarded: Text | None


class RequestFacts(Struct):
    number: int
    purpose: Purpose
    provider: str | None
    model: str | None
    stop_reason: str | None
    ttft_ms: float | None
    decode_ms: float | None
    usage: Usage
    # Null unless the output is a lower bound: the log never wrote the closing count.
    output_estimate: int | None
    # Of this agent's loaded requests on all branches, up to and including this one.
    cumulative: Usage
    cumulative_output_estimate: int | None
    cost: RequestCost
    attempts: list[Attempt]
    # JSON.
    options: Text | None
    options_state: Availability


class Prompt(Struct):
    system: Text | None
    system_state: Availability
    tools: list[ToolSchema]
    tools_state: Availability
    # "unavailable" for the first prompt, which has nothing before it.
    previous_state: Availability
    # Unified diffs, null where nothing changed.
    system_diff: Text | None
    tools_diff: Text | None
    tools_added: list[str]
    tools_removed: list[str]
    tools_changed: list[str]


class Replaced(Struct):
    # Messages taken out of the context, and the log's estimate of their size.
    count: int
    tokens: int | None
    # Their records, as far as they are loaded.
    links: list[Link]


class Links(Struct):
    # A reply's calls, or a call's sub-calls.
    children: list[Link]
    request: Link | None = None
    # The reply that declared a call, or the call that made a sub-call.
    parent: Link | None = None
    # Of a request: its reply or compaction, and the prompt change that it introduced.
    result: Link | None = None
    prompt_change: Link | None = None
    # From a spawning call to its sub-agent's first record, and from that agent's records back.
    spawned: Link | None = None
    spawned_by: Link | None = None
    # Of a read or an edit: the prompt of its turn.
    prompt: Link | None = None


class Detail(Struct):
    key: str
    kind: Kind | Literal["request"]
    name: str | None
    status: Status
    agent: AgentInfo
    run: str | None
    turn: int | None
    step: int | None
    seq: int | None
    inherited: bool
    # As in `Row`.
    branch: int | None
    start: float | None
    end: float | None
    # Of a call in a log that has no clock.
    took_ms: float | None
    timing: Timing | None
    failure: Failure | None
    # Of user, context, assistant and compaction records. A compaction's text is its summary.
    message: Message | None
    call: Call | None
    # Of a request, and of its reply or compaction.
    request: RequestFacts | None
    prompt: Prompt | None
    # Of a compaction, and of a context record that rewrote history.
    replaced: Replaced | None
    images: list[Image]
    # JSON of content that has no known structure.
    other: Text | None
    # JSON of the agent's state, where that was recorded.
    state: Text | None
    links: Links
    # JSON list of the source events. Null in a report that leaves them out.
    raw: Text | None


class DetailCall(Struct):
    key: str


class TextCall(Struct):
    key: str
    path: str


class ImageCall(Struct):
    key: str
    id: str
