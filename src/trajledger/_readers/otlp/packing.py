"""Keeps the JSON of spans in memory, since an exporter may rotate its file at any time."""

from collections.abc import Sequence
from functools import lru_cache

import zstandard

# Neighbours repeat each other's history, so together they are packed faster and smaller than one by one.
_BLOCK_BYTES = 2**19
# A block, and where a text starts and ends in it.
Packed = tuple[int, int, int]


class Packer:
    """One thread adds texts, and any thread may get them."""

    def __init__(self) -> None:
        self._compress = zstandard.ZstdCompressor(level=-1).compress
        # The last one is still being filled.
        self._blocks: list[bytes | bytearray] = [bytearray()]
        self._unpacked = lru_cache(maxsize=4)(zstandard.decompress)

    def add(self, data: bytes) -> Packed:
        block = self._blocks[-1]
        if len(block) >= _BLOCK_BYTES:
            # The compressor's result keeps room for the worst case, and its copy does not.
            self._blocks[-1:] = bytes(memoryview(self._compress(block))), (block := bytearray())
        block += data
        return len(self._blocks) - 1, len(block) - len(data), len(block)

    def get(self, places: Sequence[Packed]) -> list[bytes]:
        return [bytes(self._content(number)[start:end]) for number, start, end in places]

    def _content(self, number: int) -> bytes | bytearray:
        block = self._blocks[number]
        return self._unpacked(block) if isinstance(block, bytes) else block
