"""JSON lines that are read once for the index, and again when somebody looks at them."""

import zlib
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from ...._errors import TrajledgerError
from ...._model.json_text import UnreadableJson
from ...._storage.lines import Damage, Unterminated
from ...._storage.plain import PlainLines
from ...values import parsed
from .blobs import value_in
from .files import Files


class OnDisk(Struct, frozen=True, gc=False):
    lines: PlainLines
    position: int
    checksum: int

    def read(self) -> Any:
        data = self.lines.line_at(self.position)
        if zlib.crc32(data) != self.checksum:
            raise TrajledgerError(f"{self.lines.name} was rewritten after it was read. Refresh the session.")
        return value_in(data)


class Held(Struct, frozen=True, gc=False):
    """A row of a document that the server rewrites whole, so that no position lasts."""

    data: bytes

    def read(self) -> Any:
        return value_in(self.data)


Row = OnDisk | Held


def held(value: Any) -> Held:
    return Held(msgspec.json.encode(value))


def rows_in(
    files: Files, name: str, torn: str, needs_newline: bool = False
) -> Iterator[tuple[int, Any, OnDisk]]:
    """Each line's number, value and place. `torn` is what to report of a half-written last line."""
    path = files.find(name)
    if path is None:
        return
    lines, number = PlainLines(path), 0
    try:
        for batch in lines.batches(0):
            if isinstance(batch, Damage):
                files.report(name, batch.cause, number + 1)
                continue
            is_last = isinstance(batch, Unterminated)
            for position, data in [batch] if isinstance(batch, Unterminated) else batch:
                number += 1
                if not data or data.isspace():
                    continue
                if is_last and needs_newline:
                    files.report(name, torn, number)
                    continue
                try:
                    yield number, parsed(data), OnDisk(lines, position, zlib.crc32(data))
                except UnreadableJson as error:
                    files.report(name, torn if is_last else f"the line is {error}", number)
    except TrajledgerError as error:
        files.report(name, str(error))
