"""What an entry's value says, in each of the shapes that it has had."""

from typing import Any, Literal, NamedTuple

from ..._model.entities import Status, Usage
from ..._model.json_text import as_text
from ..._model.payload import DeclaredCall, Failure
from ..values import at, count, fields, items, text
from .entries import Entry
from .messages import calls_of, reasoning_of, text_of

Phase = Literal["start", "end", "output", "audit"]

_PHASES: dict[str, Phase] = {
    "tool.started": "start",
    "tool_execution_start": "start",
    "tool.completed": "end",
    "tool_execution_end": "end",
    "tool.output": "output",
    "mcp.invocation": "audit",
}
_CALL_ENDINGS: dict[str | None, Status] = {"failed": "error", "cancelled": "cancelled"}
_TOKENS = ("inputTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens", "reasoningTokens")


class CallPart(NamedTuple):
    call_id: str | None
    name: str | None = None
    arguments: str | None = None
    result: str | None = None
    status: Status = "ok"
    progress: str | None = None
    details: Any = None


class Reply(NamedTuple):
    text: str
    reasoning: str
    calls: list[DeclaredCall]


def phase_of(entry: Entry) -> Phase | None:
    """Which part of a call an entry is, if any."""
    if entry.origin == "action" and entry.kind in ("tool", "mcp"):
        return "end"
    return _PHASES.get(entry.type)


def is_response(entry: Entry) -> bool:
    return entry.type == "model.completed"


def call_part(phase: Phase, value: Any) -> CallPart:
    if phase == "output":
        pieces = [(at(each, "progress") is True, text(each, "chunk") or "") for each in _packets(value)]
        final, live = ([chunk for progress, chunk in pieces if progress is which] for which in (False, True))
        return CallPart(
            text(value, "toolCallId"), result="".join(final) if final else None, progress="".join(live)
        )
    if phase == "audit":
        return CallPart(
            text(value, "toolCallId"),
            text(value, "toolId"),
            as_text(at(value, "payloads", "request", "input")),
            status=_CALL_ENDINGS.get(text(value, "status"), "ok"),
        )
    if call := fields(value, "call"):
        outcome = fields(value, "result") or value
        return CallPart(
            text(call, "id"),
            text(call, "name"),
            as_text(call.get("args")),
            as_text(outcome.get("content")),
            "error" if outcome.get("isError") is True else "ok",
            details=outcome.get("details"),
        )
    step = fields(value, "step")
    source = step or fields(value, "trace")
    arguments = source.get("args")
    return CallPart(
        text(step, "toolCallId") or text(source, "id"),
        text(source, "toolName" if step else "name"),
        as_text(source.get("input") if arguments is None else arguments),
        # A running step's content is a summary of its arguments.
        as_text(source.get("content" if step else "output")) if phase == "end" else None,
        _CALL_ENDINGS.get(text(source, "status"), "ok"),
        details=source.get("details"),
    )


def streamed_text(entry: Entry, value: Any) -> str:
    if step := fields(value, "step"):
        return text(step, "content") or ""
    if entry.origin == "segment":
        return text(value, "delta") or ""
    return "".join(text(each, "delta") or "" for each in _packets(value))


def response_in(value: Any) -> Any:
    return value if at(value, "assistantMessage") or at(value, "usage") else fields(value, "result") or value


def reply_of(response: Any) -> Reply:
    message = at(response, "assistantMessage")
    calls = [
        DeclaredCall(text(call, "id"), text(call, "name"), as_text(at(call, "args")))
        for call in items(response, "toolCalls")
    ]
    sent = calls_of(message)
    # Arguments that did not parse survive only as the text that the model sent.
    unparsed = any(at(call, "argsParseError") for call in items(response, "toolCalls"))
    return Reply(
        text_of(at(message, "content")),
        reasoning_of(message),
        sent if sent and (unparsed or not calls) else calls,
    )


def usage_of(response: Any) -> Usage:
    """The server copies each provider's numbers as they are, and Anthropic's input leaves out the cache."""
    given, read, written, output, reasoning = (count(response, "usage", name) for name in _TOKENS)
    cached = (read or 0) + (written or 0)
    is_anthropic = at(response, "assistantMessage", "anthropic_content") is not None
    if given is not None and (is_anthropic or cached > given):
        given += cached
    return Usage(given, read, written, output, reasoning)


def has_bad_usage(response: Any) -> bool:
    usage = at(response, "usage")
    if not isinstance(usage, dict):
        return usage is not None
    return any(usage.get(name) is not None and count(usage, name) is None for name in _TOKENS)


def failure_of(value: Any) -> Failure | None:
    """Of a run, a sub-agent or an audit row."""
    code = text(value, "errorCode") or text(value, "error", "code")
    message = text(value, "error") or text(value, "error", "message")
    return Failure(code, message) if code or message else None


def _packets(value: Any) -> list[Any]:
    """The events that were folded into an entry. Those of segments and journals have no wrapper."""
    return [at(packet, "event") or packet for packet in items(value, "packets")] or [value]
