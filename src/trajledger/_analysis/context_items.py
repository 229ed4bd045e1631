"""The messages that a prompt is made of, each with a first guess at its size."""

from typing import Literal, get_args

from msgspec import Struct

from .._model.entities import Record
from .._model.payload import Payload

Source = Literal["system", "user", "injected", "reply", "result", "summary", "unattributed"]
SOURCES: tuple[Source, ...] = get_args(Source)
SYSTEM, USER, INJECTED, REPLY, RESULT, SUMMARY, UNATTRIBUTED = range(len(SOURCES))

CHARS_PER_TOKEN = 4
_IMAGE_TOKENS = 1500
# In place of the size of a message whose text has not been read.
UNREAD = -1


class Item(Struct, eq=False, gc=False):
    record: Record
    # An index into `SOURCES`.
    source: int
    tokens: float
    # Its place in `Context.results`, if it is a result of the agent's own.
    result: int | None = None
    # The log gives its size, of which `reasoning` may not be sent back to the model.
    is_counted: bool = False
    reasoning: int | None = None


def result_tokens(record: Record) -> float:
    return (record.result_chars or 0) / CHARS_PER_TOKEN + record.images * _IMAGE_TOKENS


def text_tokens(record: Record, source: int, payload: Payload) -> float:
    """Goes by bytes, since a Chinese character is worth about three Latin ones."""
    texts = (
        payload.text,
        payload.reasoning if source == REPLY else None,
        *(c.arguments for c in payload.calls),
    )
    size = sum(len(text.encode(errors="replace")) for text in texts if text)
    return size / CHARS_PER_TOKEN + record.images * _IMAGE_TOKENS
