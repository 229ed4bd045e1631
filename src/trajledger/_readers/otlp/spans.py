"""What the tables need of one span. The span itself is kept packed, for the inspector."""

import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from ..._model.entities import NO_USAGE, Usage
from ..._model.payload import Failure
from ..._model.text import preview
from ..._model.times import LATEST_MS
from ..values import Json, first, word
from .content import Content
from .pieces import Piece, Pieces, call_piece, digest
from .wire import WireSpan, identifier, integer

SpanKind = Literal["call", "tool", "agent", "other"]
Report = Callable[[str], None]

# A sub-agent of Pydantic AI has a conversation of its own, and names its parent's.
SESSION_KEYS = ("pydantic_ai.root_conversation_id", "gen_ai.conversation.id", "session.id")
_KIND_KEYS = ("gen_ai.operation.name", "openinference.span.kind", "llm.request.type", "traceloop.span.kind")
_KINDS: dict[str, SpanKind] = {
    **dict.fromkeys(("chat", "generate_content", "text_completion", "completion", "llm"), "call"),
    **dict.fromkeys(("execute_tool", "tool"), "tool"),
    **dict.fromkeys(("invoke_agent", "agent"), "agent"),
    **dict.fromkeys(("invoke_workflow", "create_agent", "embeddings", "embedding", "retrieval"), "other"),
    **dict.fromkeys(("chain", "retriever", "reranker", "rerank", "guardrail", "evaluator"), "other"),
    **dict.fromkeys(("prompt", "workflow", "task"), "other"),
}
_GEN_AI, _OPEN = "gen_ai.usage.", "llm.token_count."
# In the order of the fields of `Usage`.
_USAGE_KEYS = (
    (f"{_GEN_AI}input_tokens", f"{_GEN_AI}prompt_tokens", f"{_OPEN}prompt"),
    (
        f"{_GEN_AI}cache_read.input_tokens",
        f"{_GEN_AI}cache_read_input_tokens",
        f"{_OPEN}prompt_details.cache_read",
    ),
    (
        f"{_GEN_AI}cache_write.input_tokens",
        f"{_GEN_AI}cache_creation.input_tokens",
        f"{_GEN_AI}cache_creation_input_tokens",
        f"{_OPEN}prompt_details.cache_write",
    ),
    (f"{_GEN_AI}output_tokens", f"{_GEN_AI}completion_tokens", f"{_OPEN}completion"),
    (
        f"{_GEN_AI}reasoning.output_tokens",
        "llm.usage.reasoning_tokens",
        f"{_OPEN}completion_details.reasoning",
    ),
)
_LARGEST_COUNT = 2**40
_PROVIDERS_ID = re.compile(r'\s*\{\s*"id"\s*:\s*"([^"\\]+)"')


@dataclass(frozen=True, slots=True)
class Sent:
    pieces: tuple[Piece, ...]
    is_whole: bool


@dataclass(frozen=True, slots=True)
class Mark:
    """Tells whether a prompt or a list of tools has changed."""

    digest: bytes
    preview: str


@dataclass(eq=False, slots=True)
class Span:
    trace: str
    id: str
    parent: str
    name: str
    kind: SpanKind
    start: float | None
    end: float | None
    failure: Failure | None
    session: str | None
    agent_name: str | None
    # The instrumentation that wrote it, and where.
    scope: str = ""
    file: str = ""
    line: int | None = None
    # The span, then its log records.
    packed: list[bytes] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    usage: Usage = NO_USAGE
    cost: float | None = None
    model: str | None = None
    provider: str | None = None
    response_id: str | None = None
    stop_reason: str | None = None
    first_token: float | None = None
    compacted: bool = False
    system: Mark | None = None
    tools: Mark | None = None
    sent: Sent | None = None
    reply: tuple[Piece, ...] | None = None

    call: Piece | None = None
    result: Piece | None = None
    is_mcp: bool = False

    @property
    def key(self) -> str:
        return f"{zlib.crc32(self.trace.encode()):08x}-{self.id}"

    @property
    def clock(self) -> float:
        """For sorting. What has no time comes last."""
        return self.start or self.end or LATEST_MS


def span_of(wire: WireSpan, content: Content, pieces: Pieces) -> Span:
    attributes, faults = content.attributes, list[str]()
    start, end = (_time(it, faults.append) for it in (wire.start_time_unix_nano, wire.end_time_unix_nano))
    if start and end and end < start:
        faults.append(f"the clock went back by {start - end:.0f} ms, so a duration is unknown")
        end = None
    usage = Usage(*(_count(attributes, names, faults.append) for names in _USAGE_KEYS))
    span = Span(
        trace=identifier(wire.trace_id),
        id=identifier(wire.span_id),
        parent=identifier(wire.parent_span_id),
        name=preview(wire.name or ""),
        kind=_kind(attributes, usage),
        start=start,
        end=end,
        failure=_failure(wire, content),
        session=word(attributes, *SESSION_KEYS),
        agent_name=word(attributes, "gen_ai.agent.name", "agent.name"),
        faults=faults,
    )
    if span.kind == "agent":
        span.agent_name = span.agent_name or word(attributes, "traceloop.entity.name") or span.name
    if span.kind == "tool":
        _fill_tool(span, content, pieces)
    elif span.kind == "call" or (span.kind == "agent" and usage != NO_USAGE):
        span.usage = usage
        _fill_call(span, content, pieces)
    return span


def _kind(attributes: Json, usage: Usage) -> SpanKind:
    # Google ADK sums up parallel calls in one more tool span.
    if attributes.get("gen_ai.tool.name") == "(merged tools)":
        return "other"
    for key in _KIND_KEYS:
        if kind := _KINDS.get((word(attributes, key) or "").lower()):
            return kind
    if "gen_ai.tool.name" in attributes:
        return "tool"
    names_a_model = "gen_ai.request.model" in attributes and "gen_ai.system" in attributes
    return "call" if usage != NO_USAGE or (names_a_model and not word(attributes, *_KIND_KEYS)) else "other"


def _fill_call(span: Span, content: Content, pieces: Pieces) -> None:
    attributes = content.attributes
    span.model = word(attributes, "gen_ai.response.model", "llm.model_name", "gen_ai.request.model")
    span.provider = word(attributes, "gen_ai.provider.name", "gen_ai.system", "llm.provider", "llm.system")
    in_payload = _PROVIDERS_ID.match(word(attributes, "output.value") or "")
    span.response_id = word(attributes, "gen_ai.response.id") or (in_payload[1] if in_payload else None)
    span.cost = _amount(first(attributes, "llm.cost.total", "gen_ai.usage.cost"))
    span.stop_reason = content.stop_reason
    span.compacted = attributes.get("gen_ai.conversation.compacted") is True
    span.first_token = _first_token(span, content)
    if content.system is not None:
        span.system = Mark(digest(content.system), preview(content.system))
    if content.tools is not None:
        span.tools = Mark(digest(content.tools), preview(" ".join(tool.name for tool in content.tools)))
    if content.inputs is not None:
        span.sent = Sent(pieces.of(content.inputs), not content.missing)
    span.reply = pieces.of(content.outputs or []) or None


def _fill_tool(span: Span, content: Content, pieces: Pieces) -> None:
    attributes, result = content.attributes, content.result
    name = word(attributes, "gen_ai.tool.name", "tool.name", "traceloop.entity.name")
    call_id = word(attributes, "gen_ai.tool.call.id", "tool.id", "tool_call.id")
    span.call = call_piece(call_id, name or span.name.removeprefix("execute_tool "), content.arguments)
    span.result = pieces.of([result])[0] if result else None
    span.is_mcp = (
        "mcp.method.name" in attributes or "mcp" in (word(attributes, "gen_ai.tool.type") or "").lower()
    )


def _first_token(span: Span, content: Content) -> float | None:
    seconds = _amount(content.attributes.get("gen_ai.response.time_to_first_chunk"))
    events = (
        _time(it.time, lambda _: None) for it in content.events if it.name == "First Token Stream Event"
    )
    return span.start + seconds * 1000 if span.start and seconds is not None else next(events, None)


def _failure(wire: WireSpan, content: Content) -> Failure | None:
    code = word(content.attributes, "error.type")
    if code is None and not (wire.status and wire.status.code in (2, "2", "STATUS_CODE_ERROR")):
        return None
    raised = next((it.attributes for it in reversed(content.events) if it.name == "exception"), {})
    message = (wire.status and wire.status.message) or word(raised, "exception.message")
    return Failure(code or word(raised, "exception.type"), message or None)


def _time(value: Any, report: Report) -> float | None:
    nanoseconds = integer(value)
    if type(nanoseconds) is int and 0 < nanoseconds < LATEST_MS * 10**6:
        return nanoseconds // 1000 / 1000
    if nanoseconds not in (None, 0):
        report("a time is not a number of nanoseconds since 1970")
    return None


def _count(attributes: Json, names: tuple[str, ...], report: Report) -> int | None:
    for name in names:
        if name in attributes:
            count = integer(attributes[name])
            if type(count) is int and 0 <= count < _LARGEST_COUNT:
                return count
            report(f"{name} is not a count")
    return None


def _amount(value: Any) -> float | None:
    return float(value) if type(value) in (int, float) and 0 <= value < _LARGEST_COUNT else None
