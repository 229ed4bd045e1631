"""What the tables need of one span. The span itself is kept packed, for the inspector."""

import re
import zlib
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal

from msgspec import Struct

from ..._model.entities import NO_USAGE, Status, Usage
from ..._model.payload import Failure
from ..._model.text import preview
from ..._model.times import LATEST_MS
from ..core.harnesses import was_called_off
from ..core.messages import text_of
from ..values import Json, amount, word
from .content import RAW_REQUEST, Content
from .packing import Packed
from .pieces import Mark, Piece, Pieces
from .usage import MODELS, billing_in, cache_is_outside, usage_in
from .wire import Event, WireSpan, identifier, integer

SpanKind = Literal["call", "tool", "agent", "other"]

# A sub-agent of Pydantic AI has a conversation of its own, and names its parent's.
SESSION_KEYS = (
    "pydantic_ai.root_conversation_id",
    "gen_ai.conversation.id",
    "session.id",
    "ai.telemetry.metadata.sessionId",
)
_KIND_KEYS = ("gen_ai.operation.name", "openinference.span.kind", "llm.request.type", "traceloop.span.kind")
_KINDS: dict[str, SpanKind] = {
    **dict.fromkeys(("chat", "generate_content", "text_completion", "completion", "llm"), "call"),
    **dict.fromkeys(("execute_tool", "tool"), "tool"),
    **dict.fromkeys(("invoke_agent", "agent"), "agent"),
    **dict.fromkeys(("invoke_workflow", "create_agent", "embeddings", "embedding", "retrieval"), "other"),
    **dict.fromkeys(("chain", "retriever", "reranker", "rerank", "guardrail", "evaluator"), "other"),
    **dict.fromkeys(("prompt", "workflow", "task"), "other"),
}
# Vercel AI SDK 6 tells by the last part of `ai.operationId`.
_VERCEL_KINDS: dict[str, SpanKind] = {
    **dict.fromkeys(("doGenerate", "doStream"), "call"),
    **dict.fromkeys(("generateText", "streamText", "generateObject", "streamObject"), "agent"),
    "toolCall": "tool",
}
# What languages and frameworks raise when a person stops the work, or is asked first.
_STOPPED = re.compile(
    r"(^|\.)(cancell?ed(Error|Exception)?|CancellationException|(Task|Operation)CanceledException|AbortError"
    r"|APIUserAbortError|KeyboardInterrupt|GeneratorExit|(Graph|Node)Interrupt|ApprovalRequired|ToolDenied)$",
    re.IGNORECASE,
)
_FIRST_CHUNK_MS = {
    "gen_ai.response.time_to_first_chunk": 1000,
    "gen_ai.client.operation.time_to_first_chunk": 1000,
    "ai.response.msToFirstChunk": 1,
}
_PROVIDERS = ("gen_ai.provider.name", "gen_ai.system", "llm.provider", "llm.system", "ai.model.provider")
_FAILED = (2, "2", "STATUS_CODE_ERROR", "ERROR")
_PROVIDERS_ID = re.compile(r'\s*\{\s*"id"\s*:\s*"([^"\\]+)"')


class Place(Struct, frozen=True, eq=False):
    """What a span's ancestors, and the span itself, say of it."""

    # The first ancestor that the file lacks.
    missing: str = ""
    depth: int = 0
    parent: "Span | None" = None
    session: str | None = None
    # Its agent's name, and how many namesakes started that in turn.
    identity: tuple[str, int] | None = None
    # The span of the agent's run, the tool's span that started it, and its place in the run around it.
    run: "Span | None" = None
    started_by: "Span | None" = None
    above: "Place | None" = None
    # The nearest tool's span within the run.
    tool: "Span | None" = None
    # The nearest model call's span, with no tool or agent between.
    wrapper: "Span | None" = None


_ROOT = Place()


class Span(Struct, eq=False):
    trace: str
    id: str
    key: str
    parent: str
    name: str
    kind: SpanKind
    start: float | None
    end: float | None
    failure: Failure | None
    session: str | None
    agent_name: str | None
    # For sorting. What has no time comes last.
    clock: float
    # The instrumentation that wrote it, and where.
    scope: str = ""
    file: str = ""
    line: int = 0
    # The span, then its log records.
    packed: Sequence[Packed] = ()
    faults: Sequence[str] = ()
    # Found anew on each reading, since its ancestors are written after it.
    place: Place = _ROOT
    in_cycle: bool = False
    # Of the kind "other", and yet it may be all that tells of a model call.
    is_unmarked: bool = False

    usage: Usage = NO_USAGE
    cache_is_outside: bool = False
    # The fields of `Request` that it records.
    facts: Json = {}
    response_id: str | None = None
    first_token: float | None = None
    compacted: bool = False
    # Logfire closes a request's span when its stream starts, and logs the response when that ends.
    ends_stream: bool = False
    system: Mark | None = None
    tools: Mark | None = None
    sent: tuple[Piece, ...] | None = None
    # Where keys count the messages of an input, and not its pieces: the number for each piece.
    numbers: tuple[int, ...] = ()
    # Whether the input is recorded whole.
    sent_all: bool = False
    reply: tuple[Piece, ...] | None = None

    call: Piece | None = None
    result: Piece | None = None
    is_mcp: bool = False


def status_of(failure: Failure | None, result: Piece | None = None) -> Status:
    if result and was_called_off(result.preview):
        return "cancelled"
    if failure is None:
        return "ok"
    said = failure.message or ""
    # The Python SDK describes an error as "Type: message".
    types = failure.code or "", said.partition(":")[0]
    return "cancelled" if any(map(_STOPPED.search, types)) or was_called_off(said) else "error"


def span_of(
    trace: str, span_id: str, wire: WireSpan, logs: list[Event], pieces: Pieces, parent: Span | None = None
) -> Span:
    """`parent` is given where it was written first."""
    content = Content(wire, logs)
    attributes = content.attributes
    faults: list[str] = []
    start, end = _time(wire.start_time_unix_nano, faults), _time(wire.end_time_unix_nano, faults)
    if start and end and end < start:
        faults.append(f"the clock went back by {start - end:.0f} ms, so a duration is unknown")
        end = None
    usage = usage_in(attributes, faults.append)
    span = Span(
        trace=trace,
        id=span_id,
        key=_key_start(trace) + span_id,
        parent=identifier(wire.parent_span_id),
        name=preview(wire.name or ""),
        kind=_kind(attributes, usage),
        start=start,
        end=end,
        failure=_failure(wire, content),
        session=word(attributes, *SESSION_KEYS),
        agent_name=word(attributes, "gen_ai.agent.name", "agent.name"),
        clock=start or end or LATEST_MS,
    )
    if span.kind == "agent":
        # Vercel names a run after the function that made it, which tells no agent from another.
        name = word(attributes, "traceloop.entity.name", "ai.telemetry.functionId")
        unnamed = "agent" if "ai.operationId" in attributes else span.name
        span.agent_name = span.agent_name or name or unnamed
    if span.kind == "tool":
        _fill_tool(span, content, pieces)
    elif span.kind == "call" or (span.kind == "agent" and usage):
        span.usage = usage or NO_USAGE
        _fill_call(span, content, pieces, faults)
    elif span.name == RAW_REQUEST:
        # It is slow to parse, and LiteLLM's own span for the request, which starts with it, tells the same.
        if not (parent and parent.start == start):
            _fill_call(span, content, pieces, faults)
            span.usage = usage_in(content.attributes, faults.append) or NO_USAGE
            span.is_unmarked = span.sent is not None
    elif span.failure and "gen_ai.is_streaming" in attributes and not word(attributes, *_KIND_KEYS):
        span.is_unmarked = True
        _fill_call(span, content, pieces, faults)
    span.faults = tuple(faults)
    return span


@lru_cache(maxsize=64)
def _key_start(trace: str) -> str:
    return f"{zlib.crc32(trace.encode()):08x}-"


def _kind(attributes: Json, usage: Usage | None) -> SpanKind:
    # Google ADK sums up parallel calls in one more tool span.
    if attributes.get("gen_ai.tool.name") == "(merged tools)":
        return "other"
    for key in _KIND_KEYS:
        if key in attributes and (kind := _KINDS.get(str(attributes[key]).lower())):
            return kind
    if operation := word(attributes, "ai.operationId"):
        return _VERCEL_KINDS.get(operation.rpartition(".")[2], "other")
    if "gen_ai.tool.name" in attributes:
        return "tool"
    names_a_model = "gen_ai.request.model" in attributes and "gen_ai.system" in attributes
    return "call" if usage or (names_a_model and not word(attributes, *_KIND_KEYS)) else "other"


def _fill_call(span: Span, content: Content, pieces: Pieces, faults: list[str]) -> None:
    attributes = content.with_messages(pieces.messages_in).attributes
    model = word(attributes, *MODELS) or word(content.options or {}, "model")
    names = model, word(attributes, *_PROVIDERS), content.stop_reason()
    span.facts = _facts(*names, *billing_in(attributes, faults.append).items())
    span.response_id = word(attributes, "gen_ai.response.id")
    if span.response_id is None and (found := _PROVIDERS_ID.match(word(attributes, "output.value") or "")):
        span.response_id = found[1]
    span.cache_is_outside = cache_is_outside(attributes, span.usage)
    # A streaming span stays open while its tools run.
    if span.start and span.end and (took := amount(attributes.get("ai.response.msToFinish"))):
        span.end = min(span.end, span.start + took)
    span.compacted = attributes.get("gen_ai.conversation.compacted") is True
    span.ends_stream = attributes.get("logfire.span_type") == "log"
    span.first_token = _first_token(span, content)
    span.system, span.tools = pieces.setup_of(content)
    if content.inputs is not None:
        span.sent, span.sent_all = pieces.of(content.inputs), not content.missing()
        span.numbers = content.message_numbers()
    span.reply = pieces.of(content.outputs or []) or None


@lru_cache(maxsize=64)
def _facts(model: str | None, provider: str | None, stop: str | None, *billing: tuple[str, Any]) -> Json:
    """Most calls share them."""
    given = ("model", model), ("provider", provider), ("stop_reason", stop), *billing
    return {name: preview(it) if isinstance(it, str) else it for name, it in given if it is not None}


def _fill_tool(span: Span, content: Content, pieces: Pieces) -> None:
    attributes, result = content.attributes, content.result
    name = word(attributes, "gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name")
    call_id = word(attributes, "gen_ai.tool.call.id", "tool.id", "tool_call.id", "ai.toolCall.id")
    call_id = call_id or (result.call_id if result else None)
    if result and result.failed:
        span.failure = span.failure or Failure(None, text_of(result.blocks) or None)
    if name is None and span.name.startswith("handoff to "):
        # OpenInference's name for the run of the tool that the OpenAI Agents SDK names so.
        name = "transfer_to_" + re.sub(r"[^a-zA-Z0-9]", "_", span.name.removeprefix("handoff to ")).lower()
    span.call = pieces.of_call(call_id, name or span.name.removeprefix("execute_tool "), content.arguments)
    span.result = pieces.of_result(result) if result else None
    kind = attributes.get("gen_ai.tool.type")
    span.is_mcp = "mcp.method.name" in attributes or (type(kind) is str and "mcp" in kind.lower())


def _first_token(span: Span, content: Content) -> float | None:
    for name, scale in _FIRST_CHUNK_MS.items():
        if span.start and (took := amount(content.attributes.get(name))) is not None:
            return span.start + took * scale
    times = (it.time for it in content.events if it.name == "First Token Stream Event")
    return _time(next(times, None), [])


def _failure(wire: WireSpan, content: Content) -> Failure | None:
    code, status = word(content.attributes, "error.type"), wire.status
    if code is None and not (status and (status.code or status.status_code) in _FAILED):
        return None
    raised: Json = next((it.attributes for it in reversed(content.events) if it.name == "exception"), {})
    message = (status and (status.message or status.description)) or word(raised, "exception.message")
    return Failure(code or word(raised, "exception.type"), message or None)


def _time(value: Any, faults: list[str]) -> float | None:
    nanoseconds = integer(value)
    if type(nanoseconds) is int and 0 < nanoseconds < LATEST_MS * 10**6:
        return nanoseconds // 1000 / 1000
    if nanoseconds not in (None, 0):
        faults.append("a time is not a number of nanoseconds since 1970")
    return None
