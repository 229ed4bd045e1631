"""Packs a report's content into compressed pieces that the browser unpacks on demand."""

import base64
import gzip
import hashlib
from collections.abc import Container
from typing import IO, Any

import msgspec
from msgspec import Struct

from ..._view.protocol.detail import Link, Text, ToolSchema
from ..._view.texts import Texts

_CHUNK_BYTES = 2**18


def write_element(file: IO[bytes], name: str, content: bytes) -> None:
    """Base64 cannot close its element, whatever the log holds."""
    packed = base64.b64encode(gzip.compress(content, compresslevel=6, mtime=0))
    file.write(b'<script type="application/gzip" id="%s">%s</script>\n' % (name.encode(), packed))


class Chunks:
    def __init__(self, file: IO[bytes], keys: Container[str], prefix: str = "") -> None:
        self.shared: list[int] = []
        self._file, self._keys, self._prefix = file, keys, prefix
        self._numbers: dict[bytes, int] = {}
        self._open: dict[str, msgspec.Raw] = {}
        self._open_number, self._size, self._count = 0, 0, 1

    def add(self, key: str, value: Any) -> int:
        """Returns the number of its chunk."""
        return self._add(key, msgspec.json.encode(value))

    def add_alone(self, value: Any) -> int:
        write_element(self._file, f"{self._prefix}chunk-{self._count}", msgspec.json.encode(value))
        self._count += 1
        return self._count - 1

    def share(self, value: Any) -> int:
        """Equal values are stored once."""
        content = msgspec.json.encode(value)
        digest = hashlib.blake2b(content, digest_size=16).digest()
        if digest not in self._numbers:
            self._numbers[digest] = len(self.shared)
            self.shared.append(self._add(f"#{len(self.shared)}", content))
        return self._numbers[digest]

    def packed(self, value: Any, texts: Texts) -> Any:
        """A protocol value with whole texts, and with only the links that lead somewhere in the report."""
        if isinstance(value, list):
            return [each for item in value if (each := self.packed(item, texts)) is not None]
        if not isinstance(value, Struct):
            return value
        if isinstance(value, Text):
            return {"$": texts.whole[value.path]}
        if isinstance(value, Link):
            return {"@": value.key} if value.key in self._keys else None
        fields = {name: self.packed(getattr(value, name), texts) for name in value.__struct_fields__}
        return {"#": self.share(fields)} if isinstance(value, ToolSchema) else fields

    def flush(self) -> None:
        write_element(self._file, f"{self._prefix}chunk-{self._open_number}", msgspec.json.encode(self._open))
        self._open, self._size, self._open_number = {}, 0, self._count
        self._count += 1

    def _add(self, key: str, content: bytes) -> int:
        if self._open and self._size + len(content) > _CHUNK_BYTES:
            self.flush()
        self._open[key] = msgspec.Raw(content)
        self._size += len(content)
        return self._open_number
