"""The messages that a prompt is made of, each with a first guess at its size."""

from typing import Literal, get_args

from msgspec import Struct

from .._model.entities import Record, Request
from .._model.payload import Payload

Source = Literal["system", "user", "injected", "reply", "result", "summary", "unattributed"]
SOURCES: tuple[Source, ...] = get_args(Source)
SYSTEM, USER, INJECTED, REPLY, RESULT, SUMMARY, UNATTRIBUTED = range(len(SOURCES))

CHARS_PER_TOKEN = 4
_IMAGE_TOKENS = 1500
# In place of the size of a message whose text has not been read.
UNREAD = -1


class Item(Struct, frozen=True, gc=False):
    record: Record
    # An index into `SOURCES`.
    source: int
    tokens: float
    # The log gives its size, of which `reasoning` may not be sent back to the model.
    is_counted: bool = False
    reasoning: int = 0
    # Its place in `Context.results`, if it is a result of the agent's own.
    result: int | None = None


def result_item(record: Record, place: int | None) -> Item:
    tokens = (record.result_chars or 0) / CHARS_PER_TOKEN + record.images * _IMAGE_TOKENS
    return Item(record, RESULT, tokens, result=place)


def reply_item(record: Record, request: Request) -> Item | None:
    """None where the log has no count of its output."""
    if (tokens := request.output_tokens_estimate) is None:
        return None
    is_counted = not request.output_is_lower_bound and not request.charges and request.attempts == 1
    return Item(record, REPLY, tokens, is_counted, min(tokens, request.usage.reasoning_tokens or 0))


def text_item(record: Record, source: int, payload: Payload) -> Item:
    """Goes by bytes, since a Chinese character is worth about three Latin ones."""
    texts = (
        payload.text,
        payload.reasoning if source == REPLY else None,
        *(c.arguments for c in payload.calls),
    )
    size = sum(len(text.encode(errors="replace")) for text in texts if text)
    return Item(record, source, size / CHARS_PER_TOKEN + record.images * _IMAGE_TOKENS)
