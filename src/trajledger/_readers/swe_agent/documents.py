"""A JSON object whose values are parsed on demand. Most of a run's file is inputs that no table needs."""

import codecs
from typing import Any

import msgspec
from msgspec import Raw

from ..._model.json_text import UnreadableJson, decode, parse_json
from ..._storage.lines import Lines

Document = dict[str, Raw]

_DOCUMENT = msgspec.json.Decoder(Document)
_LIST: msgspec.json.Decoder[list[Any]] = msgspec.json.Decoder(
    list[Document | list[Any] | str | float | bool | None]
)


def document_in(lines: Lines) -> Document | None:
    content = b"".join(piece[1] for piece in lines.pieces(0) if isinstance(piece, tuple))
    try:
        return decode(content.removeprefix(codecs.BOM_UTF8), _DOCUMENT)
    except (UnreadableJson, msgspec.ValidationError):
        return None


def value_of(document: Document, name: str) -> Any:
    value = parse_json(bytes(document[name])) if name in document else None
    return None if isinstance(value, bytes) else value


def documents_in(document: Document, name: str) -> list[Document]:
    """An item that is no object is an empty one."""
    try:
        found = _LIST.decode(document[name]) if name in document else []
    except (msgspec.MsgspecError, ValueError, RecursionError):
        return []
    return [each if isinstance(each, dict) else {} for each in found]
