"""Large JSON, of which only the parts that are needed get parsed."""

from typing import Any, TypeVar

from msgspec import Raw, ValidationError
from msgspec.json import Decoder

from .._model.json_text import UnreadableJson, decode

T = TypeVar("T")
Document = dict[str, Raw]

_OBJECT, _LIST, _ANY = Decoder(Document), Decoder(list[Raw]), Decoder()


def decoded(data: Raw | bytes | None, decoder: Decoder[T]) -> T | None:
    """None for what is absent, damaged or of another shape."""
    try:
        return decode(bytes(data), decoder) if data else None
    except (UnreadableJson, ValidationError):
        return None


def document_in(data: Raw | bytes | None) -> Document | None:
    return decoded(data, _OBJECT)


def documents_in(data: Raw | None) -> list[Document]:
    """Of a list. An item that is no object is an empty one."""
    return [document_in(each) or {} for each in raws(data)]


def raws(data: Raw | None) -> list[Raw]:
    return decoded(data, _LIST) or []


def value_of(data: Raw | bytes | None) -> Any:
    return decoded(data, _ANY)
