"""A bar chart as a PNG."""

import struct
import zlib
from collections.abc import Sequence

_PAPER, _GRID, _HIGH, _LOW = range(4)
_PALETTE = bytes.fromhex("ffffff d5d9e0 e0694f 2f9e77")


def bar_chart(values: Sequence[int], *, limit: int, bar: int = 16, height: int = 160) -> bytes:
    """Bars above `limit` are red and the others green. `bar` is a bar's pitch, a multiple of 4 pixels."""
    heights = [value * (height - 8) // max(values) for value in values]
    rows = bytearray()
    for level in reversed(range(height)):
        ground = _GRID if level % (height // 4) == 0 else _PAPER
        pixels = [ground] * bar
        for value, top in zip(values, heights, strict=True):
            colour = ground if level > top else _HIGH if value > limit else _LOW
            pixels += [colour] * (bar * 3 // 4) + [ground] * (bar // 4)
        pixels += [ground] * bar
        rows.append(0)
        rows += bytes(
            sum(p << 6 - 2 * i for i, p in enumerate(pixels[x : x + 4])) for x in range(0, len(pixels), 4)
        )
    head = struct.pack(">IIBBBBB", bar * (len(values) + 2), height, 2, 3, 0, 0, 0)
    chunks = (b"IHDR", head), (b"PLTE", _PALETTE), (b"IDAT", _stored(bytes(rows))), (b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        for kind, data in chunks
    )


def _stored(data: bytes) -> bytes:
    # Not compressed: logs name a picture by its hash, which must not depend on the zlib at hand.
    block = struct.pack("<BHH", 1, len(data), len(data) ^ 0xFFFF) + data
    return b"\x78\x01" + block + struct.pack(">I", zlib.adler32(data))
