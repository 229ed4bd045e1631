"""The lines of a rollout, with only the fields that are read."""

from typing import Annotated, Any

from msgspec import Meta, Struct

# Bounded, so that a sum of them fits a column.
Count = Annotated[int, Meta(ge=0, le=10**12)]


class Tokens(Struct, frozen=True, gc=False):
    input_tokens: Count | None = None
    cached_input_tokens: Count | None = None
    cache_write_input_tokens: Count | None = None
    output_tokens: Count | None = None
    reasoning_output_tokens: Count | None = None
    total_tokens: Count | None = None


class Part(Struct, gc=False):
    type: str | None = None
    text: Any = None


Content = list[Part] | str | None


class Body(Struct, tag_field="type", gc=False):
    pass


# What the model received or produced


class Message(Body, tag="message"):
    role: str | None = None
    content: Content = None


class Mail(Body, tag="agent_message"):
    """From another agent."""

    author: str | None = None
    content: Content = None


class Reasoning(Body, tag="reasoning"):
    summary: Content = None
    content: Content = None


class Call(Body, tag="function_call"):
    call_id: str | None = None
    name: str | None = None
    namespace: str | None = None
    arguments: Any = None
    input: Any = None
    action: Any = None
    revised_prompt: Any = None


class CustomCall(Call, tag="custom_tool_call"):
    pass


class ToolSearch(Call, tag="tool_search_call"):
    name: str | None = "tool_search"


class LocalShell(Call, tag="local_shell_call"):
    name: str | None = "local_shell"


class WebSearch(Call, tag="web_search_call"):
    name: str | None = "web_search"


class Drawing(Call, tag="image_generation_call"):
    name: str | None = "image_generation"
    result: str | None = None


class Wrapped(Struct, gc=False):
    content: Content = None


class Output(Body, tag="function_call_output"):
    call_id: str | None = None
    output: Content | Wrapped = None
    tools: Any = None


class CustomOutput(Output, tag="custom_tool_call_output"):
    pass


class ToolSearchOutput(Output, tag="tool_search_output"):
    pass


Item = (
    Message | Mail | Reasoning | Call | CustomCall | ToolSearch | LocalShell | WebSearch | Drawing
    | Output | CustomOutput | ToolSearchOutput
)  # fmt: skip

# What the program observed


class TaskStarted(Body, tag="task_started"):
    turn_id: str | None = None


class TurnStarted(TaskStarted, tag="turn_started"):
    pass


class TaskComplete(Body, tag="task_complete"):
    turn_id: str | None = None
    reason: Any = None
    error: Any = None


class TurnComplete(TaskComplete, tag="turn_complete"):
    pass


class TurnAborted(TaskComplete, tag="turn_aborted"):
    pass


class Error(Body, tag="error"):
    message: str | None = None


class Prompt(Body, tag="user_message"):
    message: str | None = None


class Echo(Body, tag="agent_message"):
    """What a model item says too."""

    message: str | None = None
    text: str | None = None


class ReasoningEcho(Echo, tag="agent_reasoning"):
    pass


class Counters(Struct, gc=False):
    total_token_usage: Tokens | None = None
    last_token_usage: Tokens | None = None


class TokenCount(Body, tag="token_count"):
    info: Counters | None = None


class RolledBack(Body, tag="thread_rolled_back"):
    num_turns: Count = 0


class Operation(Struct, gc=False):
    """Finished work: an `item_completed` event's item, or an older end event. Its fields vary by version."""

    type: str = ""
    id: Any = None
    call_id: Any = None
    event_id: Any = None
    content: Any = None
    status: Any = None
    exit_code: Any = None
    success: Any = None
    error: Any = None
    result: Any = None
    source: Any = None
    new_thread_id: Any = None
    agent_thread_id: Any = None


class Completed(Body, tag="item_completed"):
    item: Operation
    started_at_ms: float | None = None
    completed_at_ms: float | None = None


Event = (
    TaskStarted | TurnStarted | TaskComplete | TurnComplete | TurnAborted | Error | Prompt | Echo
    | ReasoningEcho | TokenCount | RolledBack | Completed
)  # fmt: skip

# The other payloads


class HistoryBase(Struct, frozen=True):
    thread_id: str | None = None
    end_ordinal_exclusive: Count = 0


class SessionMeta(Struct, gc=False):
    id: str | None = None
    history_base: HistoryBase | None = None


class Settings(Struct, gc=False):
    turn_id: str | None = None
    model: str | None = None


class UsageRecord(Struct, gc=False):
    response_id: str | None = None
    usage: Tokens | None = None


class Compacted(Struct, gc=False):
    message: str | None = None
    compaction_response_id: str | None = None


class Line(Struct, tag_field="type", kw_only=True, gc=False):
    payload: Any
    timestamp: Any = None
    ordinal: Count | None = None


class ItemLine(Line, tag="response_item"):
    payload: Item


class EventLine(Line, tag="event_msg"):
    payload: Event


class MetaLine(Line, tag="session_meta"):
    payload: SessionMeta


class SettingsLine(Line, tag="turn_context"):
    payload: Settings


class UsageLine(Line, tag="token_usage_record"):
    payload: UsageRecord


class CompactedLine(Line, tag="compacted"):
    payload: Compacted


class Other(Struct, gc=False):
    """A payload of a type that has no struct, or that does not fit its struct."""

    name: str | None
    value: Any
    # Whether the model saw it.
    is_item: bool = False
    fault: str | None = None
