"""What one event means. Its message has the whole event for its `raw`."""

from typing import Any

from ..._model.entities import Status, Usage
from ..._model.payload import Failure
from ..._model.text import preview
from ..._model.times import iso_milliseconds
from ..core.dialects import blocks_of, call_of
from ..core.harnesses import INTERRUPTED, was_called_off
from ..core.messages import Block, Compaction, Message, Response
from ..values import Json, count, fields, first, items, milliseconds, text, word
from ..work.outputs import without_tags

_SHOWN = ("message", "toolName", "newModel", "chosenModel", "agentDisplayName", "newMode", "title", "content")


def message_of(event: Json) -> Message:
    kind, data = text(event, "type") or "unknown", fields(event, "data")
    time = iso_milliseconds(event.get("timestamp"))
    if (decoder := _DECODERS.get(kind)) is None or (message := decoder(data)) is None:
        message = Message("event", name=preview(kind), preview=word(data, *_SHOWN) or "")
    if kind == "session.usage_record":
        message.response = _response(fields(data, "usage"), time)
    elif kind == "session.compaction_complete" and (used := fields(data, "compactionTokensUsed")):
        message.response = _response(used, time)
    elif kind == "session.title_changed":
        message.title = preview(text(data, "title") or "")
    elif message.name == "agent" and (event.get("agentId") or data.get("parentToolCallId")):
        # A sub-agent's task.
        message.role, message.name = "user", None
    message.id, message.time, message.raw = word(event, "id"), time, event
    return message


def usage_of(used: Any) -> Usage:
    """Early releases have shorter names in a compaction."""
    names = (
        ("inputTokens", "input"), ("cacheReadTokens", "cachedInput"), ("cacheWriteTokens",),
        ("outputTokens", "output"), ("reasoningTokens",),
    )  # fmt: skip
    return Usage(*(count(first(fields(used), *each)) for each in names))


def _response(used: Json, end: float | None) -> Response:
    took, wait = milliseconds(used, "duration"), milliseconds(used, "timeToFirstTokenMs")
    start = None if end is None or took is None else end - took
    return Response(
        id=word(used, "apiCallId"),
        model=text(used, "model"),
        usage=usage_of(used),
        stop_reason=text(used, "finishReason"),
        status="ok",
        start=start,
        first_token=start + wait if start and wait and wait <= (took or 0) else None,
    )


def _user(data: Json) -> Message:
    typed, source = text(data, "content"), text(data, "source") or "user"
    blocks = [Block("text", typed or text(data, "transformedContent") or "")]
    blocks += map(_attachment, items(data, "attachments"))
    # Early releases do not mark the nudge, but nobody typed or attached anything.
    is_nudge = data.get("agentMode") == "autopilot" and source == "user" and not (typed or blocks[1:])
    if is_nudge or data.get("isAutopilotContinuation"):
        return Message("context", blocks=blocks, name="autopilot", preview=without_tags(blocks[0].text))
    if source != "user":
        return Message("context", blocks=blocks, name=preview(source.partition("-")[0]))
    return Message("user", blocks=blocks, starts_turn=data.get("delivery") != "steering")


def _attachment(given: Any) -> Block:
    kind, content = text(given, "mimeType") or "", text(given, "data")
    if content and kind.startswith("image/"):
        return Block("image", content, kind)
    return Block("other", name=text(given, "type") or "attachment", value=given)


def _reply(data: Json) -> Message:
    thought = text(data, "reasoningText")
    blocks = [*[Block("reasoning", thought or "")] * bool(thought), *blocks_of(data.get("content") or None)]
    for asked in items(data, "toolRequests"):
        blocks.append(call := call_of(asked))
        call.id, call.kind = text(asked, "toolCallId"), "mcp" if text(asked, "mcpServerName") else None
    output = count(data, "outputTokens")
    usage = None if output is None else Usage(output_tokens=output)
    response = Response(None, word(data, "apiCallId", "messageId"), text(data, "model"), usage, status="ok")
    return Message("assistant", blocks=blocks, response=response)


def _result(data: Json) -> Message:
    said = text(data, "result", "content") or text(data, "error", "message") or text(data, "error") or ""
    blocks = [Block("text", said), *map(_attachment, items(data, "result", "binaryResultsForLlm"))]
    if data.get("isUserRequested"):
        return Message("context", blocks=blocks, name="command output")
    shown = text(data, "result", "detailedContent")
    meta = {"detailedContent": shown} if shown and shown != said else None
    result = Message("tool", blocks=blocks, call_id=word(data, "toolCallId"), meta=meta)
    if data.get("success") is False:
        result.status = "cancelled" if was_called_off(said) else "error"
    return result


def _own_command(data: Json) -> Message:
    typed = f"!{text(data, 'arguments', 'command') or text(data, 'toolName') or ''}"
    return Message("user", blocks=[Block("text", typed)], starts_turn=False)


def _compaction(data: Json) -> Message | None:
    if data.get("success") is False:
        return None
    facts, summary = Compaction(count(data, "preCompactionTokens")), blocks_of(data.get("summaryContent"))
    return Message("compaction", blocks=summary, name=text(data, "trigger"), compaction=facts)


def _failure(data: Json) -> Message:
    said = word(data, "message", "error") or "error"
    failure = Failure(text(data, "errorType"), said)
    return Message("assistant", blocks=[Block("text", said)], status="error", failure=failure, is_sent=False)


def _abort(data: Json) -> Message:
    reason = preview(text(data, "reason") or "user")
    name = INTERRUPTED if "user" in reason.lower() else "abort"
    ending: tuple[Status, str] = ("cancelled", INTERRUPTED) if name == INTERRUPTED else ("error", reason)
    return Message("context", name=name, preview=reason.replace("_", " "), is_sent=False, ends_turn=ending)


def _system(data: Json) -> Message:
    return Message("system", blocks=blocks_of(data.get("content")), name="system.message")


def _notification(data: Json) -> Message:
    said = text(data, "content") or ""
    shown = without_tags(said, "system_notification")
    return Message("context", blocks=[Block("text", said)], name="notification", preview=shown)


_DECODERS = {
    "user.message": _user, "assistant.message": _reply, "tool.execution_complete": _result,
    "tool.user_requested": _own_command, "session.compaction_complete": _compaction, "abort": _abort,
    "session.error": _failure, "subagent.failed": _failure, "system.message": _system,
    "system.notification": _notification,
}  # fmt: skip
