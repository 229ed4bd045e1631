"""Reads the full content of a record or a request back from its lines."""

import math
from collections.abc import Iterable, Iterator

from ..._model.entities import Record, Request
from ..._model.json_text import argument_texts, as_text
from ..._model.payload import DeclaredCall, Payload
from ..core.messages import Message, text_of
from .attempts import OUTPUT_KINDS, Attempts
from .decoding import add_logged, blocks_of, failure_in, failure_of, message_of, read_event
from .events import CallData, CompactionData, MessageData, NoticeData, Said, TurnData

_MOST_REPLACED = 1_000_000


def raw_text(line: bytes) -> str:
    return line.decode(errors="replace").strip()


def step_payload(entity: Record | Request, lines: Iterable[bytes]) -> Payload:
    """`lines` span the step from its start to its reply, and so hold other records' events too."""
    payload, attempts = Payload(producer="model"), Attempts(entity.start, keep_chars=math.inf)
    has_reply = False
    for line in lines:
        if (event := read_event(line)) is None:
            continue
        if event.kind in OUTPUT_KINDS:
            attempts.read(event)
        elif isinstance(event.data, TurnData):
            if event.data.reason and event.data.reason.kind == "error":
                payload.failure = failure_in(event.data.reason)
        elif not (isinstance(entity, Request) and event.kind.startswith("request/")):
            continue
        if event.kind == "assistant/message":
            has_reply = True
            _fill(payload, message_of(event), line)
        payload.raw.append(raw_text(line))
    if not has_reply:
        _fill(payload, Message("assistant", blocks=attempts.streamed()), b"")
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
        if (event := read_event(line)) is None:
            continue
        if isinstance(data := event.data, CallData):
            payload.arguments = as_text(data.arguments) or payload.arguments
        if isinstance(data, MessageData) or event.kind == "tool/ptc-dispatch":
            _fill(payload, message_of(event), line)
        elif isinstance(data, CompactionData):
            _fill_compaction(payload, data, event.kind)
        elif isinstance(data, NoticeData):
            payload.process_start = data.started_at or payload.process_start
            payload.process_end = data.finished_at
    return payload


def texts_of(line: bytes) -> Iterator[str]:
    """A quick way to `Payload.searched`, for the lines of a call, or of a message that went well."""
    if (event := read_event(line)) and isinstance(data := event.data, Said):
        if isinstance(data, CallData):
            yield from argument_texts(as_text(data.arguments) or "")
        if event.kind != "tool/call":
            message = message_of(event)
            yield from (text_of(message.blocks), text_of(message.blocks, "reasoning"))
            if message.failure:
                yield str(message.failure)


def _fill(payload: Payload, message: Message, line: bytes) -> None:
    blocks, is_result = message.blocks, message.role == "tool"
    if is_result or any(block.type == "other" for block in blocks):
        add_logged(message, line)
    payload.text, payload.reasoning = text_of(blocks) or None, text_of(blocks, "reasoning") or None
    payload.calls = [
        DeclaredCall(block.id, block.name, block.text) for block in blocks if block.type == "call"
    ]
    payload.images = [block.image for block in blocks if block.image]
    payload.other = [block.value for block in blocks if block.type == "other" and block.value is not None]
    if is_result:
        payload.result, payload.text = payload.text or "", None
        payload.failure, payload.meta = message.failure, message.meta
    elif served := message.response:
        payload.producer, payload.provider, payload.model = message.name, served.provider, served.model


def _fill_compaction(payload: Payload, data: CompactionData, kind: str) -> None:
    payload.failure = failure_of(data.error)
    if kind in ("compaction/summary", "compaction/prune"):
        payload.text = text_of(blocks_of(data.summary)) or None
        payload.reasoning = text_of(blocks_of(data.raw_output), "reasoning") or None
        payload.provider, payload.model = data.provider, data.model
        payload.replaced, payload.replaced_tokens = [], data.shadowed_token_count
        for seq in data.shadowed_seqs or ():
            first, last = seq if isinstance(seq, tuple) else (seq, seq)
            payload.replaced += range(first, last + 1)[: _MOST_REPLACED - len(payload.replaced)]
