"""What one line means. Telemetry is an event, with the program's own account for its `meta`."""

from typing import Any

from msgspec.structs import replace

from ..._model.payload import Failure
from ..._model.text import preview
from ..._model.times import iso_milliseconds
from ..core.dialects import blocks_of, call_of, function_result, gemini_usage
from ..core.harnesses import blocks_added_by
from ..core.messages import Block, Compaction, Message, Response, text_of
from ..values import Json, at, count, fields, items, milliseconds, string, text, word
from ..work.gemini import status_of
from ..work.outputs import unwrapped

RESPONSE, ERROR, CALL = "api_response", "api_error", "tool_call"

_COUNTS = [
    f"{name}_token_count" for name in ("input", "tool", "cached_content", "output", "thoughts", "total")
]
_ABORTS = ("APIUserAbortError", "AbortError")


def messages_of(entry: Json) -> list[Message]:
    kind, subtype, parts = entry.get("type"), text(entry, "subtype"), items(entry, "message", "parts")
    if kind == "assistant":
        messages = [_reply(entry, parts)]
    elif kind == "user":
        messages = [_said(entry, subtype, blocks_of(parts))]
    elif kind == "tool_result" and (results := _results(parts, fields(entry, "toolCallResult"))):
        messages = results
    else:
        messages = _system(subtype or string(kind) or "unknown", fields(entry, "systemPayload"))
    first, time = messages[0], iso_milliseconds(entry.get("timestamp"))
    first.id = word(entry, "uuid")
    if subtype == "rewind" or (kind == "user" and not subtype and "parentUuid" in entry):
        first.parent = word(entry, "parentUuid")
    if first.response:
        first.response.billing = {"git_branch": text(entry, "gitBranch") or None}
    for message in messages:
        message.time, message.inherited = message.time or time, bool(entry.get("forkedFrom"))
        message.raw = message.raw or entry.get("message")
    return messages


def _reply(entry: Json, parts: list[Any]) -> Message:
    blocks = blocks_of([_unwrapped(part) for part in parts])
    for number, block in enumerate(blocks):
        # Some providers number their calls anew in each reply.
        block.key = f"{word(entry, 'uuid')}.{number}" if block.type == "call" and "uuid" in entry else None
    usage = gemini_usage(entry.get("usageMetadata"), adds_thoughts=False)
    response = Response(model=text(entry, "model"), usage=usage, status="ok")
    reply = Message("assistant", blocks=blocks, meta=count(entry, "agentRound"))
    # The program writes the calls of the skills that a person invokes.
    reply.response = None if entry.get("clientInitiatedSkills") else response
    return reply


def _unwrapped(part: Any) -> Any:
    """A tool that the model found by searching is called through another."""
    inner = at(part, "functionCall", "args")
    if at(part, "functionCall", "name") != CALL or not text(inner, "name"):
        return part
    return {"functionCall": part["functionCall"] | {"name": inner["name"], "args": inner.get("arguments")}}


def _said(entry: Json, subtype: str | None, blocks: list[Block]) -> Message:
    typed, source = text(entry, "systemPayload", "displayText") or None, text(entry, "provenance")
    if subtype == "mid_turn_user_message":
        return Message("user", blocks=blocks, preview=typed, starts_turn=False)
    if producer := subtype or (source if source == "mod_prompt" else blocks_added_by(blocks)):
        return Message("context", blocks=blocks, preview=typed, name=preview(producer))
    return Message("user", blocks=blocks, preview=typed)


def _results(parts: list[Any], told: Json) -> list[Message]:
    answers = [part for part in parts if fields(part, "functionResponse")]
    results = list(map(function_result, answers))
    for result in results[-1:]:
        result.blocks = [*result.blocks, *blocks_of([p for p in parts if not fields(p, "functionResponse")])]
    for result in results if len(results) == 1 else ():
        result.call_id = result.call_id or word(told, "callId")
        result.preview = unwrapped(text_of(result.blocks))
        result.status = status_of(result, text(answers[0], "functionResponse", "name"), told)
        result.duration_ms = milliseconds(told, "durationMs")
        result.meta = fields(told, "resultDisplay") or None
    return results


def _system(name: str, payload: Json) -> list[Message]:
    if event := fields(payload, "uiEvent"):
        told = _telemetry(event)
        if told.name != CALL or owner_of(event) or not text(event, "error"):
            return [told]
        # Under an editor, this is all that is logged of a call that was rejected or could not run.
        return [told, replace(_result_in(told), is_part=True)]
    if name == "chat_compression" and (history := items(payload, "compressedHistory")):
        summary, *kept = (message for content in history for message in _content(content))
        summary.role, summary.name = "compaction", text(payload, "info", "triggerReason")
        summary.compaction = Compaction(count(payload, "info", "originalTokenCount"))
        summary.response = Response()
        return [summary, *kept]
    command, title = text(payload, "rawCommand"), preview(text(payload, "customTitle") or "")
    if command and payload.get("phase") == "invocation" and not payload.get("hiddenInvocation"):
        return [Message("user", blocks=[Block("text", command)], starts_turn=False, is_sent=False)]
    return [Message("event", name=preview(name), preview=title or command or "", title=title)]


def _content(content: Any) -> list[Message]:
    parts, is_reply = items(content, "parts"), text(content, "role") == "model"
    said = Message("assistant" if is_reply else "user", blocks=blocks_of(parts), raw=content)
    return _results(parts, {}) or [said]


def _telemetry(event: Json) -> Message:
    name = preview((text(event, "event.name") or "telemetry").removeprefix("qwen-code."))
    end, took = iso_milliseconds(event.get("event.timestamp")), milliseconds(event, "duration_ms")
    shown = word(event, "function_name", "error_message", "model") or ""
    message = Message("event", time=end, name=name, preview=shown, duration_ms=took, meta=event)
    if name in (RESPONSE, ERROR):
        start, wait = None if end is None or took is None else end - took, milliseconds(event, "ttft_ms")
        usage = gemini_usage(event, _COUNTS, adds_thoughts=False)
        message.response = response = Response(None, word(event, "response_id"), text(event, "model"), usage)
        response.start, response.status = start, "ok"
        response.first_token = start + wait if start and wait and wait <= (took or 0) else None
        if name == ERROR:
            kind = text(event, "error_type")
            response.status = "cancelled" if kind in _ABORTS else "error"
            message.failure = None if kind in _ABORTS else Failure(kind, shown)
            message.role, message.preview = "assistant", None
    return message


def owner_of(event: Json) -> str | None:
    """The sub-agent that some telemetry is about."""
    match (text(event, "prompt_id") or "").split("#"):
        case [_, agent, _] if agent:
            return agent
    return None


def told_by(event: Message) -> list[Message]:
    """Telemetry as the messages of a sub-agent that left no file. Of a result it has only an error."""
    told = fields(event.meta)
    if event.name == RESPONSE:
        event.role, event.preview, event.blocks = "assistant", None, blocks_of(told.get("response_text"))
    elif event.name == CALL:
        call = call_of({"name": told.get("function_name"), "args": told.get("function_args")})
        call.id, call.key = word(told, "call_id") or event.id, event.id
        result = _result_in(event)
        result.call_id, result.duration_ms = call.id, event.duration_ms
        start = event.time and event.time - (event.duration_ms or 0)
        reply = Message("assistant", event.id, blocks=[call], response=Response(status="ok"), start=start)
        return [reply, result]
    return [event]


def _result_in(event: Message) -> Message:
    error = text(event.meta, "error")
    result = Message("tool" if error else "event", time=event.time, blocks=blocks_of(error))
    result.status = status_of(result, None, event.meta)
    return result
