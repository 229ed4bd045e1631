"""Reads the full content of a record or a request back from its lines."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ..._model.entities import CALL_KINDS, Record, Request
from ..._model.json_text import argument_texts, without_half_pairs
from ..._model.payload import Attempt, DeclaredCall, Failure, Image, Payload
from ..values import string
from . import content
from .entries import CALLS, Block, Entry, is_local, milliseconds, object_of
from .history import number_of

# Gives the picture of an image block, or None where its bytes are not in the log.
ImageOf = Callable[[int, Any], Image | None]


class Source(NamedTuple):
    position: int
    line: bytes
    entry: Entry


class Part(NamedTuple):
    """A block, with all that the log has of it."""

    position: int
    block: Block
    original: Any


def parts_of(source: Source) -> list[Part]:
    entry = source.entry
    if entry.type == "attachment" and entry.attachment:
        blocks = content.attachment_blocks(entry.attachment)
        return _paired(source.position, blocks, content.attachment_content(entry.attachment))
    message = object_of(source.line).get("message")
    originals = message.get("content") if isinstance(message, dict) else None
    return _paired(source.position, content.blocks_of(entry), originals)


def parts_in(result: Part) -> list[Part]:
    originals = result.original.get("content") if isinstance(result.original, dict) else None
    return _paired(result.position, content.blocks_in(result.block.content), originals)


def _paired(position: int, blocks: list[Block], originals: Any) -> list[Part]:
    if not isinstance(originals, list) or len(originals) != len(blocks):
        originals = [None] * len(blocks)
    return [Part(position, *pair) for pair in zip(blocks, originals, strict=True)]


def without_repeats(parts: list[Part]) -> list[Part]:
    """A response's lines may be written twice."""
    first: dict[object, int] = {}
    return [
        part
        for part in parts
        if first.setdefault(
            (part.block.type, part.block.id, part.block.text, part.block.thinking), part.position
        )
        == part.position
        or not (part.block.id or part.block.text or part.block.thinking)
    ]


def payload_of(entity: Record | Request, sources: list[Source], image_of: ImageOf) -> Payload:
    payload = Payload(
        raw=[without_half_pairs(source.line).decode(errors="replace").strip() for source in sources]
    )
    if not sources:
        return payload
    if isinstance(entity, Request) or entity.kind == "assistant":
        _fill_reply(payload, entity, sources, image_of)
    elif entity.kind in CALL_KINDS:
        _fill_call(payload, entity, sources, image_of)
    elif entity.kind != "event":
        _fill_message(payload, entity, sources, image_of)
    return payload


def quick_texts(record: Record, entries: list[Entry]) -> Iterator[str]:
    """`Payload.searched` for a call, or a reply that went well."""
    if record.kind == "assistant":
        blocks = [block for entry in entries for block in content.blocks_of(entry)]
        yield content.text_of(blocks)
        yield content.reasoning_of(blocks)
        return
    for block in content.blocks_of(entries[0])[record.note : record.note + 1]:
        yield from argument_texts(content.arguments_of(block))
    for entry in entries[1:]:
        for block in content.blocks_of(entry):
            if block.tool_use_id == record.call_id:
                result = block.content
                yield result if isinstance(result, str) else content.text_of(content.blocks_in(result))


def _fill_parts(payload: Payload, parts: list[Part], image_of: ImageOf) -> str:
    for position, block, original in parts:
        if block.type == "image" and (image := image_of(position, original)):
            payload.images.append(image)
        elif (
            block.type not in ("text", "thinking", *CALLS) and not block.tool_use_id and original is not None
        ):
            payload.other.append(original)
    return content.text_of([part.block for part in parts])


def _fill_reply(payload: Payload, entity: Record | Request, sources: list[Source], image_of: ImageOf) -> None:
    said = [source for source in sources if source.entry.type == "assistant"]
    parts = without_repeats([part for source in said for part in parts_of(source)])
    blocks = [part.block for part in parts]
    payload.text = _fill_parts(payload, parts, image_of) or None
    payload.reasoning = content.reasoning_of(blocks) or None
    payload.calls = [
        DeclaredCall(b.id, b.name, content.arguments_of(b) or None) for b in blocks if b.type in CALLS
    ]
    model = next((source.entry.message.model for source in said if source.entry.message), None)
    if said and is_local(said[0].entry):
        payload.producer = "harness"
        if entity.status == "error":
            code = string(object_of(sources[0].line).get("error"))
            payload.failure, payload.text = Failure(code, payload.text), None
        return
    payload.producer, payload.model, start = "model", model, entity.start
    for source in sources:
        if source.entry.subtype == "api_error" and source.entry.type == "system":
            payload.attempts.append(failed := _failed_attempt(source, start))
            start = failed.end and failed.end + (failed.retry_delay_ms or 0)
    payload.attempts.append(Attempt(_no_later(start, entity.end), entity.end, None, entity.status))


def _failed_attempt(source: Source, start: float | None) -> Attempt:
    fields, end = object_of(source.line), milliseconds(source.entry.timestamp)
    error, delay = fields.get("error"), fields.get("retryInMs")
    status = error.get("status") if isinstance(error, dict) else None
    # The API's answer lies at some depth, in one `error` inside another.
    while isinstance(error, dict) and isinstance(error.get("error"), dict):
        error = error["error"]
    told = error if isinstance(error, dict) else {"message": error}
    status = status if isinstance(status, int) and 100 <= status < 600 else None
    code = string(told.get("type")) or (f"HTTP {status}" if status else None)
    failure = Failure(code, string(told.get("message")), status)
    delay = delay if isinstance(delay, int | float) and 0 <= delay < 2**32 else None
    return Attempt(_no_later(start, end), end, None, "error", failure, delay)


def _no_later(start: float | None, end: float | None) -> float | None:
    return start if start is None or end is None else min(start, end)


def _fill_call(payload: Payload, record: Record, sources: list[Source], image_of: ImageOf) -> None:
    for block in content.blocks_of(sources[0].entry)[record.note : record.note + 1]:
        payload.arguments = content.arguments_of(block) or None
    if record.status != "unfinished":
        payload.result = _fill_result(payload, sources[-1], record.call_id, image_of)
        payload.meta = object_of(sources[-1].line).get("toolUseResult")


def _fill_result(payload: Payload, source: Source, call_id: str | None, image_of: ImageOf) -> str:
    results = (part for part in parts_of(source) if part.block.content is not None)
    result = next((part for part in results if (part.block.tool_use_id or "") == call_id), None)
    return _fill_parts(payload, parts_in(result), image_of) if result else ""


def _fill_message(payload: Payload, record: Record, sources: list[Source], image_of: ImageOf) -> None:
    source = sources[-1]
    if isinstance(record.note, str):
        text = _fill_result(payload, source, record.note, image_of)
    elif source.entry.type == "system":
        text = content.notice_text(source.line)
    else:
        text = _fill_parts(payload, parts_of(source), image_of)
    payload.text = text or None
    payload.producer = (
        "user" if record.kind == "user" else record.name if record.kind == "context" else "model"
    )
    if record.kind == "compaction":
        history, place, preserved = record.note
        facts, kept = sources[0].entry.compact_metadata, set(preserved)
        payload.replaced_tokens = facts.pre_tokens if facts else None
        if (places := history.before(place)) is not None:
            payload.replaced = [number_of(history.positions[each]) for each in places if each not in kept]
