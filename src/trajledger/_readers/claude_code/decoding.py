"""What one line of a transcript means."""

from typing import Any

import msgspec
from msgspec.structs import replace

from ..._model.json_text import json_text, parse_json
from ..._model.payload import Failure
from ..._model.text import preview
from ..core.harnesses import INTERRUPTED, RESULT_TAGS, as_typed, is_command, untagged
from ..core.messages import Block, Compaction, Message, Response, text_of
from ..values import at, count, items, string
from ..work.people import ANSWERED, feedback_in
from . import entries, texts
from .entries import CALLS, SYNTHETIC, Entry, Segment, is_local, milliseconds, object_of
from .results import status_of_error, typed_answers
from .sent import shape_of, snapshot_of
from .usage import usage_of

_NOTICES = (*RESULT_TAGS, *ANSWERED)


def plain_message(entry: Entry, said: entries.Message) -> Message | None:
    """Nearly all lines hold one block of a reply or one plain result, and take this short way."""
    match said.content:
        case [only] if only.tool_use_id:
            text = only.content
            if (
                entry.type == "user"
                and type(text) is str
                and not (only.is_error or text.startswith(_NOTICES))
            ):
                time, blocks = milliseconds(entry.timestamp), [Block("text", text)]
                return Message("tool", entry.uuid, time, blocks, None, None, None, only.tool_use_id)
        case [only] if entry.type == "assistant" and said.id and only.type != "tool_result":
            if said.model != SYNTHETIC and not entry.is_api_error_message:
                return _reply(entry, said, [_block(only, None)])
    return None


def messages_of(entry: Entry, line: bytes, is_full: bool = False) -> list[Message]:
    """All have the line's uuid, but for what a person typed into a result."""
    if not is_full and entry.message and (plain := plain_message(entry, entry.message)):
        return [plain]
    time, said, kind = milliseconds(entry.timestamp), entry.message, entry.type
    if said is None or (kind != "assistant" and kind != "user"):
        held = _in_blob(entry, line) if is_full and said and kind == "api-request-blob" else ()
        return [_notice(entry, line, time), *held]
    whole = object_of(line) if is_full else None
    raw = whole and whole.get("message")
    blocks, results = _content(said.content, raw and at(raw, "content"))
    for result in results:
        result.id, result.time, result.meta = entry.uuid, time, whole and whole.get("toolUseResult")
        result.response = None if kind == "user" else Response()
    if kind == "user":
        return _user_line(entry, line, blocks, results, time, raw)
    if is_local(entry):
        local = Message("assistant", entry.uuid, time, blocks, is_sent=False, raw=raw)
        if entry.is_api_error_message:
            local.status, local.failure = (
                "error",
                Failure(string(at(whole, "error")), text_of(blocks) or None),
            )
        return [local]
    (reply := _reply(entry, said, blocks)).raw = raw
    return [reply, *results]


def _reply(entry: Entry, said: entries.Message, blocks: list[Block]) -> Message:
    stop = said.stop_reason
    response = Response(said.id, said.id or entry.uuid, said.model, None, not stop, stop)
    if said.usage:
        usage, response.billing = usage_of(said.usage)
        # Some providers stream zeros, and the true counts only at the end.
        response.usage = usage if usage.input_tokens or usage.output_tokens else None
    if entry.cost is not None:
        response.billing = (response.billing or {}) | {"recorded_cost_usd": entry.cost}
    return Message("assistant", entry.uuid, milliseconds(entry.timestamp), blocks, None, None, response)


def _in_blob(entry: Entry, line: bytes) -> list[Message]:
    """Only a model's input needs them."""
    is_reply = at(object_of(line), "message", "role") == "assistant"
    return messages_of(replace(entry, type="assistant" if is_reply else "user"), line, is_full=True)


def _content(content: Any, originals: Any) -> tuple[list[Block], list[Message]]:
    """The blocks, and apart from them the results."""
    if type(content) is not list:
        text = content if type(content) is str or content is None else json_text(content)
        return [] if text is None else [Block("text", text)], []
    blocks, results = [], []
    are_known = type(originals) is list and len(originals) == len(content)
    for number, each in enumerate(content):
        original = originals[number] if are_known else None
        if each.type == "tool_result" or each.tool_use_id:
            results.append(_result(each, original))
            if each.type != "tool_result":
                # A reply's blocks keep their places, after which calls without an id are named.
                blocks.append(Block("other"))
        else:
            blocks.append(_block(each, original))
    return blocks, results


def _result(block: entries.Block, original: Any) -> Message:
    content = block.content
    inner = (
        [Block("text", content)] if type(content) is str else _content(content, at(original, "content"))[0]
    )
    result, text = Message("tool", None, None, inner), inner[0].text if inner else ""
    result.call_id, result.raw = block.tool_use_id or "", original
    if block.is_error:
        result.status = status_of_error(text)
    if text.startswith(RESULT_TAGS):
        result.preview = untagged(text)
    return result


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


def _user_line(
    entry: Entry, line: bytes, blocks: list[Block], results: list[Message], time: float | None, raw: Any
) -> list[Message]:
    if entry.is_compact_summary and not results:
        return [Message("summary", entry.uuid, time, blocks, raw=raw)]
    messages = list(results)
    if blocks or not results:
        producer = "summary" if entry.is_compact_summary else None
        messages.append(said := _said(entry, blocks, time, entry.origin, entry.is_meta, producer))
        # Beside a result is what the person wrote as they approved the call.
        said.raw, said.starts_turn = raw, not results
    for result in results:
        text = result.blocks[0].text if result.blocks else ""
        if result.status == "cancelled":
            typed = feedback_in(text)
        else:
            typed = typed_answers(line) if text.startswith(ANSWERED) else ""
        if typed:
            words = Message("user", None, time, [Block("text", typed)], call_id=result.call_id)
            # The model got them as a part of the result.
            messages.append(replace(words, starts_turn=False, is_sent=False))
    return messages


def _said(
    entry: Entry,
    blocks: list[Block],
    time: float | None,
    origin: Any = None,
    is_meta: Any = False,
    producer: str | None = None,
) -> Message:
    """Text in the role of the user, whoever wrote it."""
    text = text_of(blocks)
    producer = producer or texts.producer_of(text, origin, is_meta)
    # What an IDE adds to a picture leaves the picture the person's.
    has_picture = len(blocks) > 1 and "image" in [block.type for block in blocks]
    if producer is None or (has_picture and producer.startswith(("ide_", "system-reminder"))):
        typed = as_typed(block.text for block in blocks if block.type == "text")
        shown = typed if typed.strip() else "image" if has_picture else None
        return Message("user", entry.uuid, time, blocks, preview=shown, is_command=is_command(text))
    message = Message("context", entry.uuid, time, blocks, producer, untagged(text))
    message.ends_turn = ("cancelled", producer) if producer == INTERRUPTED else None
    return message


def _notice(entry: Entry, line: bytes, time: float | None) -> Message:
    kind = entry.subtype if entry.type == "system" else entry.type
    if message := _more_than_an_event(kind, entry, line, time):
        return message
    event = Message("event", entry.uuid, time, (), entry.subtype or entry.type, texts.event_preview(line))
    if kind == "api_error":
        event.failure, event.retry_delay_ms = _failed_attempt(object_of(line))
    elif kind == "turn_duration":
        event.ends_turn = "ok", None
    return event


def _more_than_an_event(kind: str | None, entry: Entry, line: bytes, time: float | None) -> Message | None:
    if kind == "attachment" and entry.attachment:
        return _attachment(entry, entry.attachment, time)
    if kind == "compact_boundary":
        return _boundary(entry, line, time)
    if kind == "microcompact_boundary":
        shown = texts.notice_text(line) or texts.event_preview(line)
        return Message("context", entry.uuid, time, (), "microcompact", shown, is_sent=False)
    if kind == "api-request-shape":
        return Message("system", entry.uuid, time, (), kind, setup=shape_of(object_of(line)))
    if kind in ("local_command", "queue-operation") and (content := object_of(line).get("content")):
        said = _said(entry, _blocks_in(content), time)
        is_local_command = kind == "local_command" or text_of(said.blocks).startswith("/")
        return replace(said, starts_turn=False, is_sent=not is_local_command, ends_turn=None)
    return None


def _attachment(entry: Entry, attachment: dict[str, Any], time: float | None) -> Message:
    kind = preview(string(attachment.get("type")) or "attachment")
    if kind == "prompt_snapshot":
        return Message("system", entry.uuid, time, (), kind, setup=snapshot_of(attachment))
    if kind == "queued_command":
        blocks, origin = _blocks_in(texts.attachment_content(attachment)), attachment.get("origin")
        producer = "task-notification" if attachment.get("commandMode") == "task-notification" else None
        is_meta = entry.is_meta or attachment.get("isMeta")
        message = _said(entry, blocks, time, origin or entry.origin, is_meta, producer)
    else:
        rendered = items(entry.rendered or attachment.get("rendered"))
        blocks = [block for each in rendered for block in _blocks_in(at(each, "content"))]
        blocks = blocks or _blocks_in(texts.attachment_content(attachment))
        text = text_of(blocks)
        gist = texts.gist_of(attachment) if text.startswith("{") and not rendered else text
        shown = (untagged(gist) or gist) if text else None
        message = Message("context", entry.uuid, time, blocks, kind, shown)
    message.raw, message.starts_turn = attachment, False
    return message


def _blocks_in(content: Any) -> list[Block]:
    originals = [{"type": "text", "text": content}] if isinstance(content, str) else items(content)
    parts = (entries.Block(string(at(each, "type")), string(at(each, "text"))) for each in originals)
    return list(map(_block, parts, originals))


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
