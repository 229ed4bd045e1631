"""What one line of a transcript means."""

from typing import Any

import msgspec
from msgspec.structs import replace

from ..._model.entities import Charge, Usage
from ..._model.json_text import json_text, parse_json
from ..._model.payload import Failure
from ..._model.text import preview
from ..core.messages import Block, Compaction, Message, Response, text_of
from ..values import at, count, string
from . import entries, texts
from .entries import CALLS, Entry, Segment, Tokens, is_local, milliseconds, object_of


def messages_of(entry: Entry, line: bytes, is_full: bool = False) -> list[Message]:
    """All have the line's uuid."""
    time, said = milliseconds(entry.timestamp), entry.message
    if said is None or entry.type not in ("assistant", "user"):
        return [_notice(entry, line, time)]
    whole = object_of(line) if is_full else None
    raw = whole and whole.get("message")
    blocks, results = _content(said.content, at(raw, "content") if raw else None)
    for result in results:
        result.id, result.time, result.meta = entry.uuid, time, whole and whole.get("toolUseResult")
    if entry.type == "user":
        return (
            [*results, _said(entry, blocks, time, raw, bool(results))] if blocks or not results else results
        )
    reply = Message("assistant", entry.uuid, time, blocks, raw=raw)
    if is_local(entry):
        reply.is_sent = False
        if entry.is_api_error_message:
            reply.status, reply.failure = (
                "error",
                Failure(string(at(whole, "error")), text_of(blocks) or None),
            )
        return [reply]
    usage, billing = _usage(said.usage)
    if entry.cost is not None:
        billing["recorded_cost_usd"] = entry.cost
    stop = said.stop_reason
    reply.response = Response(
        said.id, said.id or entry.uuid, said.model, usage, not stop, stop, billing=billing
    )
    for result in results:
        result.response = Response()
    return [reply, *results]


def _content(content: Any, originals: Any) -> tuple[list[Block], list[Message]]:
    """The blocks, and apart from them the results."""
    if not isinstance(content, list):
        return [] if content is None else [
            Block("text", content if type(content) is str else json_text(content))
        ], []
    blocks, results = [], []
    are_known = isinstance(originals, list) and len(originals) == len(content)
    for number, each in enumerate(content):
        original = originals[number] if are_known else None
        if each.type == "tool_result" or each.tool_use_id:
            inner, _ = _content(each.content, at(original, "content"))
            result = Message("tool", blocks=inner, call_id=each.tool_use_id or "", raw=original)
            result.status = "error" if each.is_error else "ok"
            results.append(result)
            # A reply's blocks keep their places, after which calls without an id are named.
            blocks += [Block("other")] * (each.type != "tool_result")
        else:
            blocks.append(_block(each, original))
    return blocks, results


def _block(block: entries.Block, original: Any) -> Block:
    kind = block.type
    if kind == "text":
        return Block("text", block.text or "")
    if kind in CALLS:
        return Block("call", _arguments(block), block.name, block.id)
    if kind == "thinking":
        return Block("reasoning", block.thinking or "")
    if kind == "image":
        data, media_type = (string(at(original, "source", name)) for name in ("data", "media_type"))
        return Block("image", data or "", media_type, value=original)
    return Block("other", name=kind, value=original)


def _arguments(block: entries.Block) -> str:
    """The same text, however the file spaces and escapes it."""
    text = msgspec.json.format(block.input, indent=-1).decode(errors="replace") if block.input else ""
    if "\\u" in text and (value := parse_json(text)) is not text:
        return json_text(value)
    return text


def _said(entry: Entry, blocks: list[Block], time: float | None, raw: Any, follows_results: bool) -> Message:
    text = text_of(blocks)
    if entry.is_compact_summary and not follows_results:
        return Message("summary", entry.uuid, time, blocks, raw=raw)
    producer = texts.producer_of(entry, text) or ("harness" if follows_results else None)
    if producer is None:
        typed = texts.as_typed(text) or None
        return Message(
            "user", entry.uuid, time, blocks, preview=typed, is_command=texts.is_command(text), raw=raw
        )
    message = Message("context", entry.uuid, time, blocks, producer, raw=raw)
    message.ends_turn = ("cancelled", producer) if producer == texts.INTERRUPTED else None
    return message


def _notice(entry: Entry, line: bytes, time: float | None) -> Message:
    kind = entry.subtype if entry.type == "system" else entry.type
    if kind == "attachment" and entry.attachment:
        return _attachment(entry, entry.attachment, time)
    if kind == "compact_boundary":
        return _boundary(entry, line, time)
    if kind == "microcompact_boundary":
        shown = texts.notice_text(line) or texts.event_preview(line)
        return Message("context", entry.uuid, time, (), "microcompact", shown, is_sent=False)
    event = Message("event", entry.uuid, time, (), entry.subtype or entry.type, texts.event_preview(line))
    if kind == "api_error":
        event.failure, event.retry_delay_ms = _failed_attempt(object_of(line))
    elif kind == "turn_duration":
        event.ends_turn = "ok", None
    return event


def _attachment(entry: Entry, attachment: dict[str, Any], time: float | None) -> Message:
    content = texts.attachment_content(attachment)
    originals = content if isinstance(content, list) else [{"type": "text", "text": content}]
    parts = (entries.Block(string(at(each, "type")), string(at(each, "text"))) for each in originals)
    blocks = list(map(_block, parts, originals))
    producer: str | None = preview(string(attachment.get("type")) or "attachment")
    if producer == "queued_command":
        producer = texts.producer_of(entry, text_of(blocks))
    message = Message("context" if producer else "user", entry.uuid, time, blocks, producer, raw=attachment)
    message.starts_turn = False
    message.ends_turn = ("cancelled", producer) if producer == texts.INTERRUPTED else None
    return message


def _boundary(entry: Entry, line: bytes, time: float | None) -> Message:
    facts = entry.compact_metadata or entries.Compaction()
    named, segment = facts.preserved_messages, facts.preserved_segment or Segment()
    uuids = (named.uuids if isinstance(named, Segment) else named) or ()
    kept = [(uuid, uuid) for uuid in uuids] or [(segment.head_uuid or "", segment.tail_uuid or "")]
    trigger = facts.trigger and preview(facts.trigger)
    message = Message("compaction", entry.uuid, time, (), trigger, texts.notice_text(line))
    message.duration_ms, message.compaction = facts.duration_ms, Compaction(facts.pre_tokens, kept)
    return message


def _failed_attempt(fields: dict[str, Any]) -> tuple[Failure, float | None]:
    """With the delay before the next."""
    error, delay, status = fields.get("error"), fields.get("retryInMs"), count(fields, "error", "status")
    # The API's answer lies at some depth, in one `error` inside another.
    while isinstance(at(error, "error"), dict):
        error = at(error, "error")
    told = error if isinstance(error, dict) else {"message": error}
    status = status if status and 100 <= status < 600 else None
    code = string(told.get("type")) or (f"HTTP {status}" if status else None)
    delay = delay if isinstance(delay, int | float) and 0 <= delay < 2**32 else None
    return Failure(code, string(told.get("message")), status), delay


def _usage(tokens: Tokens | None) -> tuple[Usage | None, dict[str, Any]]:
    """With what else the request's price rests on."""
    if tokens is None:
        return None, {}
    fresh, read, written = (
        tokens.input_tokens,
        tokens.cache_read_input_tokens,
        tokens.cache_creation_input_tokens,
    )
    details, split = tokens.output_tokens_details, tokens.cache_creation
    # The log's `input_tokens` leaves out the cache; ours is the whole prompt.
    prompt = None if fresh is None else fresh + (read or 0) + (written or 0)
    usage = Usage(prompt, read, written, tokens.output_tokens, details.thinking_tokens if details else None)
    billing: dict[str, Any] = {"cache_write_1h_tokens": split.ephemeral_1h_input_tokens if split else None}
    if tokens.iterations:
        # The other iterations are in the figures above already, or were not billed.
        advisors = (
            replace(each, iterations=None) for each in tokens.iterations if each.type == "advisor_message"
        )
        billing["charges"] = charges = tuple(
            Charge(each.model, _usage(each)[0] or Usage()) for each in advisors
        )
        usage = sum((charge.usage for charge in charges), usage)
    return usage, billing
