"""What one message, or one edit of the list of messages, means."""

import re
from typing import Any

from ..._model.entities import Status
from ..._model.text import preview
from ..._model.times import iso_milliseconds
from ..core.dialects import blocks_of, call_of, function_result, gemini_usage
from ..core.harnesses import INTERRUPTED, as_typed, blocks_added_by, untagged
from ..core.messages import Block, Message, Response, text_of
from ..values import Json, at, fields, items, string, text, word
from ..work.gemini import STATUSES, api_error, status_of
from ..work.outputs import unwrapped

UNKNOWN = "unknown message"
# By the type of their replies.
PROGRAMS = {"gemini": "Gemini CLI", "qwen": "Qwen Code"}

_COUNTS = ("input", "tool", "cached", "output", "thoughts", "total")
_INTERRUPTS = ("Request cancelled.", "User cancelled the request.")
# Nudges, a sub-agent's last warning, and a result with a picture, which early releases write as text.
_FROM_HARNESS = re.compile(
    r"(?:System: )?Please continue\.$|You have [^.]+\. You have one final chance to complete the task"
    r"|\[Function Response: "
)
_SHELL_ESCAPE = re.compile(r"I ran the following shell command:\n```sh\n(.*?)\n```", re.DOTALL)


def messages_of(entry: Json) -> list[Message]:
    """An edit is an event, with the line for its `meta`."""
    if (name := word(entry, "id")) is None:
        return _edit(entry)
    kind, content = string(entry.get("type")), entry.get("content")
    parts = content if isinstance(content, list) else [content] if content else []
    if kind in PROGRAMS:
        messages = _reply(entry, parts, name)
    elif kind == "user":
        messages = _from_user(entry, parts)
    else:
        messages = [_notice(kind, blocks_of(parts))]
    time, messages[0].id = iso_milliseconds(entry.get("timestamp")), name
    for message in messages:
        message.time, message.raw = message.time or time, message.raw or entry
    return messages


def _edit(entry: Json) -> list[Message]:
    changed = fields(entry, "$set")
    if len(entry) == len(changed) == 1 and "lastUpdated" in changed:
        return []
    name = "header" if "sessionId" in entry else preview(next(iter(entry), ""))
    title = preview(text(changed or entry, "summary") or "")
    shown = ", ".join(changed or fields(entry, "$patch"))
    time = iso_milliseconds(changed.get("lastUpdated") or entry.get("startTime"))
    return [Message("event", time=time, name=name, preview=title or shown, title=title, meta=entry)]


def _reply(entry: Json, parts: list[Any], name: str) -> list[Message]:
    calls = [each for each in items(entry, "toolCalls") if isinstance(each, dict)]
    blocks = [Block("reasoning", _thought(each)) for each in items(entry, "thoughts")]
    # Content in the API's form repeats the thoughts and the calls.
    repeated = ("reasoning" if blocks else None, "call" if calls else None)
    blocks += [block for block in blocks_of(parts) if block.type not in repeated]
    reply, results = Message("assistant", blocks=blocks), []
    for number, call in enumerate(calls):
        blocks.append(block := call_of(call))
        block.id = block.id or f"{name}.{number}"
        block.kind = "mcp" if (block.name or "").startswith("mcp_") else None
        if text(call, "status") in STATUSES:
            results.append(_result(call, block.id))
    tokens, model = fields(entry, "tokens"), text(entry, "model")
    if model or tokens:
        reply.response = Response(name, name, model, gemini_usage(tokens, _COUNTS), status="ok")
    return [reply, *results]


def _thought(thought: Any) -> str:
    subject, words = text(thought, "subject"), text(thought, "description") or ""
    return f"{subject}: {words}" if subject and words else subject or words or string(thought) or ""


def _result(call: Json, call_id: str) -> Message:
    given, shown = call.get("result"), call.get("resultDisplay")
    parts: list[Any] = given if isinstance(given, list) else [given or string(shown) or ""]
    answers = [part for part in parts if fields(part, "functionResponse")]
    own = next((part for part in answers if at(part, "functionResponse", "id") == call_id), None)
    result = function_result(own or answers[0]) if answers else Message("tool")
    result.blocks = [*result.blocks, *blocks_of([p for p in parts if not fields(p, "functionResponse")])]
    result.call_id, result.time = call_id, iso_milliseconds(call.get("timestamp"))
    result.status = status_of(result, text(call, "name"), call)
    result.preview = unwrapped(text_of(result.blocks))
    # The call of a sub-agent is logged as a success however that ended.
    if result.status == "ok" and (reason := text(shown, "terminateReason")) not in (None, "GOAL"):
        result.status = "cancelled" if reason == "ABORTED" else "error"
    # The sub-agent that it ran.
    result.name, result.meta = word(call, "agentId"), shown if isinstance(shown, dict) else None
    if call.get("name") == "complete_task" and result.status == "ok":
        result.ends_turn = "ok", None
    return result


def _from_user(entry: Json, parts: list[Any]) -> list[Message]:
    if answers := [function_result(part) for part in parts if fields(part, "functionResponse")]:
        added = blocks_of([part for part in parts if text(part, "text")])
        return [*answers, *[Message("context", blocks=added, name="harness")] * bool(added)]
    blocks = blocks_of(parts)
    words = text_of(blocks).strip()
    if words.endswith("</state_snapshot>") or words.startswith("<state_snapshot>"):
        return [Message("compaction", blocks=blocks)]
    if producer := "harness" if _FROM_HARNESS.match(as_typed([words])) else blocks_added_by(blocks):
        return [Message("context", blocks=blocks, name=producer, preview=untagged(words))]
    if escape := _SHELL_ESCAPE.match(words):
        return [Message("user", blocks=blocks, preview=f"!{escape[1]}", starts_turn=False)]
    # Files that a prompt names with "@", and notes on it, are further parts.
    typed = text_of(blocks_of(entry.get("displayContent"))) or as_typed([text_of(blocks[:1])])
    return [Message("user", blocks=blocks, preview=typed or None)]


def _notice(kind: str | None, blocks: list[Block]) -> Message:
    """The model never sees one."""
    words = text_of(blocks)
    if words in _INTERRUPTS:
        stop: tuple[Status, str] = "cancelled", INTERRUPTED
        return Message("context", blocks=blocks, name=INTERRUPTED, is_sent=False, ends_turn=stop)
    if kind == "error" and words.startswith("[API Error"):
        return api_error(words)
    if kind in ("error", "warning") and words:
        return Message("context", blocks=blocks, name=kind, is_sent=False)
    return Message("event", name=kind if kind in ("info", "error", "warning") else UNKNOWN, preview=words)
