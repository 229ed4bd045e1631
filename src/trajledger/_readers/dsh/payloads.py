"""Reads the full content of a record or a request back from its lines."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

from ..._model.entities import Record, Request
from ..._model.json_text import argument_texts, as_text
from ..._model.payload import DeclaredCall, Payload
from . import content
from .attempts import Attempts
from .decoding import data_of, read_event
from .events import (
    Block,
    CallEvent,
    ChunkEvent,
    CompactionEvent,
    Event,
    MessageEvent,
    NoticeEvent,
    PlaceEvent,
    RetryEvent,
)

_KNOWN_BLOCKS = ("text", "reasoning", "tool-call", "image")
_MOST_REPLACED = 1_000_000


def raw_text(line: bytes) -> str:
    return line.decode(errors="replace").strip()


def step_payload(entity: Record | Request, lines: Iterable[bytes]) -> Payload:
    """`lines` span the step from its start to its reply, and so hold other records' events too."""
    payload, attempts = Payload(producer="model"), Attempts(entity.start, keep_chars=math.inf)
    blocks: list[Block] | None = None
    for line in lines:
        event = read_event(line)
        if isinstance(event, ChunkEvent):
            attempts.chunk(event)
        elif isinstance(event, RetryEvent):
            attempts.retry(event)
        elif isinstance(event, MessageEvent) and event.type == "assistant/attempt":
            attempts.attempt(event.data, event.time)
        elif isinstance(event, MessageEvent) and event.type == "assistant/message":
            attempts.message(event.data, event.time)
            blocks = _fill_message(payload, event, line)
        elif isinstance(event, PlaceEvent):
            if event.data.reason and event.data.reason.kind == "error":
                payload.failure = content.failure_in(event.data.reason)
        elif not (isinstance(entity, Request) and event and event.type.startswith("request/")):
            continue
        payload.raw.append(raw_text(line))
    if blocks is None:
        _fill_blocks(payload, attempts.streamed(), b"")
        if entity.status == "error":
            payload.failure = payload.failure or attempts.last.failure
        if attempts.last.status == "unfinished":
            attempts.last.status, attempts.last.end = entity.status, entity.end
    payload.attempts = attempts.all
    return payload


def record_payload(lines: Iterable[bytes]) -> Payload:
    payload = Payload()
    for line in lines:
        payload.raw.append(raw_text(line))
        event = read_event(line)
        if isinstance(event, CallEvent):
            payload.arguments = as_text(event.data.arguments) or payload.arguments
            if event.type.endswith("dispatch"):
                _fill_result(payload, event, line)
        elif isinstance(event, MessageEvent) and event.type == "tool/result":
            _fill_result(payload, event, line)
        elif isinstance(event, MessageEvent):
            _fill_message(payload, event, line)
        elif isinstance(event, CompactionEvent):
            _fill_compaction(payload, event)
        elif isinstance(event, NoticeEvent):
            payload.process_start = event.data.started_at or payload.process_start
            payload.process_end = event.data.finished_at
    return payload


def texts_of(event: Event | None) -> Iterator[str]:
    """A quick way to `Payload.searched`, for the events of a call, or of a message that went well."""
    blocks: list[Block] = []
    if isinstance(event, CallEvent):
        yield from argument_texts(as_text(event.data.arguments) or "")
        blocks = content.blocks_in(event.data.content)
    elif isinstance(event, MessageEvent):
        is_result = event.type == "tool/result"
        blocks = content.result_of(event.data)[1] if is_result else content.blocks_of(event.data)
    yield content.text_of(blocks)
    yield content.text_of(blocks, "reasoning")
    if isinstance(event, CallEvent | MessageEvent) and event.data.error:
        yield str(content.failure_of(event.data.error))


def _fill_message(payload: Payload, event: MessageEvent, line: bytes) -> list[Block]:
    source, blocks = content.source_of(event.data), content.blocks_of(event.data)
    payload.producer = content.producer_of(source)
    payload.provider, payload.model = source.provider, source.model
    _fill_blocks(payload, blocks, line)
    return blocks


def _fill_blocks(payload: Payload, blocks: list[Block], line: bytes) -> None:
    payload.text = content.text_of(blocks) or None
    payload.reasoning = content.text_of(blocks, "reasoning") or None
    payload.calls = [
        DeclaredCall(block.id, block.name, as_text(block.arguments))
        for block in blocks
        if block.type == "tool-call"
    ]
    payload.images = content.images_of(blocks)
    unknown = [
        i
        for i, b in enumerate(blocks)
        if b.type not in _KNOWN_BLOCKS or (b.type == "image" and not b.attachment)
    ]
    if unknown and (originals := original_blocks(data_of(line))):
        payload.other = [originals[i] for i in unknown if i < len(originals)]


def _fill_result(payload: Payload, event: MessageEvent | CallEvent, line: bytes) -> None:
    _fill_blocks(payload, content.result_of(event.data)[1], line)
    payload.result, payload.text = payload.text or "", None
    payload.failure = content.failure_of(event.data.error)
    payload.meta = data_of(line).get("meta")


def _fill_compaction(payload: Payload, event: CompactionEvent) -> None:
    data = event.data
    payload.failure = content.failure_of(data.error)
    if event.type.endswith(("summary", "prune")):
        payload.text = content.text_of(content.blocks_in(data.summary)) or None
        payload.reasoning = content.text_of(content.blocks_in(data.raw_output), "reasoning") or None
        payload.provider, payload.model = data.provider, data.model
        payload.replaced, payload.replaced_tokens = [], data.shadowed_token_count
        for entry in data.shadowed_seqs or ():
            first, last = entry if isinstance(entry, tuple) else (entry, entry)
            payload.replaced += range(first, last + 1)[: _MOST_REPLACED - len(payload.replaced)]


def original_blocks(data: dict[str, Any]) -> list[Any]:
    match (data.get("message") or data).get("content"):
        case [{"type": "tool-result", "content": list(blocks)}, *_] | list(blocks):
            return blocks
    return []
