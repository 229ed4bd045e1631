"""The full content of a record or a request, from the messages of the units that it points to."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ..._model.entities import CALL_KINDS, Record, Request
from ..._model.json_text import argument_texts
from ..._model.payload import Attempt, DeclaredCall, Image, Payload
from .messages import Block, Message, Place, text_of

ImageOf = Callable[[int, Block], Image | None]


class Unit(NamedTuple):
    position: int
    # Its JSON text.
    raw: str
    messages: Sequence[Message]


def payload_of(entity: Record | Request, units: list[Unit], image_of: ImageOf) -> Payload:
    payload = Payload(raw=[unit.raw for unit in units])
    units = [unit for unit in units if unit.messages]
    if not units:
        return payload
    if isinstance(entity, Request) or entity.kind == "assistant":
        _fill_reply(payload, entity, units, image_of)
    elif entity.kind == "subtool":
        call, *result_blocks = (message := _own(entity, units)).blocks
        payload.arguments, payload.meta, payload.failure = call.text or None, message.meta, message.failure
        payload.result = _fill(payload, units[-1].position, result_blocks, image_of)
    elif entity.kind in CALL_KINDS:
        payload.arguments = arguments_in(entity, units) or None
        _fill_results(payload, results_in(entity, units), image_of)
    elif entity.kind not in ("event", "system"):
        # A compaction's summary comes after it, and any other record's later units only confirm the first.
        own = units if entity.kind == "compaction" else units[:1]
        message = _own(entity, own)
        payload.text = _fill(payload, own[-1].position, message.blocks, image_of) or message.preview or None
        payload.producer = {"user": "user", "compaction": "model"}.get(entity.kind, entity.name)
        payload.failure = message.failure
        if facts := next((each.compaction for each in units[0].messages if each.compaction), None):
            payload.replaced_tokens = facts.tokens_before
    return payload


def quick_texts(record: Record, units: list[Unit]) -> Iterator[str]:
    """`Payload.searched` for a call, or a reply that went well."""
    if record.kind == "assistant":
        blocks = [
            block
            for unit in units
            for each in unit.messages
            if each.role == "assistant"
            for block in each.blocks
        ]
        yield from (text_of(blocks), text_of(blocks, "reasoning"))
    else:
        yield from argument_texts(arguments_in(record, units))
        yield from (text_of(each.blocks) for _, each in results_in(record, units) if each.role == "tool")


def reply_blocks(pieces: Sequence[tuple[int, Message]]) -> list[tuple[int, Block]]:
    """Each with its unit's position. A response's units may be written twice."""
    first: dict[object, int] = {}
    return [
        (position, block)
        for position, message in pieces
        for block in message.blocks
        if block.type in ("image", "other")
        or not (block.id or block.text)
        or first.setdefault((block.type, block.key or block.id or block.text), position) == position
    ]


def _own(record: Record, units: list[Unit]) -> Message:
    messages = units[-1].messages
    return messages[record.note if len(units) == 1 and record.note < len(messages) else 0]


def arguments_in(call: Record, units: list[Unit]) -> str:
    blocks = next((each.blocks for each in units[0].messages if each.role == "assistant"), ())
    return blocks[call.note].text if call.note < len(blocks) else ""


def results_in(call: Record, units: list[Unit]) -> list[tuple[int, Message]]:
    """One, unless it comes in parts."""
    position, _, messages = units[-1]
    if messages and messages[-1].is_part:
        return [(unit.position, each) for unit in units for each in unit.messages if each.role != "assistant"]
    own = (each for number, each in enumerate(messages) if Place(position, number).seq == call.message_seq)
    return [(position, each) for each in own if each.role == "tool"]


def _fill_results(payload: Payload, results: list[tuple[int, Message]], image_of: ImageOf) -> None:
    """A part that is not a "tool" message only tells how the call ended."""
    for position, result in results:
        payload.failure = result.failure or (None if result.status == "cancelled" else payload.failure)
        if result.role == "tool":
            text = _fill(payload, position, result.blocks, image_of)
            payload.result, payload.meta = "\n\n".join(filter(None, (payload.result, text))), result.meta


def _fill(payload: Payload, position: int, blocks: Sequence[Block], image_of: ImageOf) -> str:
    for block in blocks:
        if image := image_of(position, block):
            payload.images.append(image)
        elif block.value is not None:
            payload.other.append(block.value)
    return text_of(blocks)


def _fill_reply(payload: Payload, entity: Record | Request, units: list[Unit], image_of: ImageOf) -> None:
    messages = [(unit.position, message) for unit in units for message in unit.messages]
    # A compaction's unit may also hold the replies that it keeps.
    pieces = [each for each in messages if each[1].role == "compaction"]
    pieces = pieces or [each for each in messages if each[1].role == "assistant"]
    placed = reply_blocks(pieces)
    for position, block in placed:
        _fill(payload, position, [block], image_of)
    blocks = [block for _, block in placed]
    between = "\n\n" if pieces and pieces[0][1].is_part else "\n"
    payload.text = text_of(blocks, "text", between) or None
    payload.reasoning = text_of(blocks, "reasoning", between) or None
    payload.calls = [
        DeclaredCall(each.id, each.name, each.text or None) for each in blocks if each.type == "call"
    ]
    payload.failure = next((message.failure for _, message in pieces if message.failure), None)
    response = next((message.response for _, message in messages if message.response), None)
    if response is None:
        payload.producer, payload.text = "harness", None if payload.failure else payload.text
        return
    payload.producer, payload.provider, payload.model = "model", response.provider, response.model
    start = entity.start
    for _, message in messages:
        if message.role == "event" and message.failure:
            end, delay = message.time, message.retry_delay_ms
            payload.attempts.append(
                Attempt(_no_later(start, end), end, None, "error", message.failure, delay)
            )
            start = end and end + (delay or 0)
    last = Attempt(
        _no_later(start, entity.end), entity.end, entity.first_token, entity.status, payload.failure
    )
    payload.attempts.append(last)


def _no_later(start: float | None, end: float | None) -> float | None:
    return start if start is None or end is None else min(start, end)
