"""The first line of a log, and how to tell a log of this format without one."""

from collections.abc import Iterable
from typing import Any, Literal

import msgspec

from ..._model.json_text import decode, parse_json
from .events import CLASSES, Count, Shape, Time

LATEST_VERSION = 4


class SessionHeader(Shape, kw_only=True):
    type: Literal["session"]
    version: int
    id: str
    created_at: Time | None
    parent_session: str | None = None
    cwd: Any = None
    origin: str | None = None
    seed_length: Count | None = None
    is_seeded: bool | None = None
    damaged: bool = False

    @property
    def parent(self) -> str | None:
        """A user's fork names a parent too, but is a session of its own."""
        return self.parent_session if self.origin == "subagent" else None


_HEADER = msgspec.json.Decoder(SessionHeader, strict=False)


def read_header(line: bytes) -> SessionHeader | None:
    try:
        return decode(line, _HEADER)
    except (ValueError, msgspec.ValidationError):
        return None


def stand_in_header(head: Iterable[bytes], name: str) -> SessionHeader | None:
    """For a log whose first line is broken or was cut off."""
    for line in head:
        match parse_json(line) if b'"data"' in line else None:
            case {"type": str(kind), "data": dict()} if kind in CLASSES:
                return SessionHeader(type="session", version=0, id=name, created_at=None, damaged=True)
    return None
