"""The file of one session: a clock, numbered events, and the batches they are appended in."""

import random
from collections.abc import Callable

import msgspec
import zstandard

from .parts import Json

START_MS = 1_790_845_200_000  # 2026-10-01T09:00:00Z

_encode = msgspec.json.Encoder().encode
_compressor = zstandard.ZstdCompressor(write_checksum=True, write_content_size=False)


def line(row: Json) -> bytes:
    return _encode(row) + b"\n"


def frame(batch: bytes) -> bytes:
    """One zstd frame as dsh writes it: with a checksum and without a content size."""
    return _compressor.compress(batch)


class Journal:
    """Batches stay in memory, unless a `sink` takes each one as it is flushed."""

    def __init__(
        self, version: int, seed: int | str, cwd: str, sink: Callable[[bytes], object] | None
    ) -> None:
        self.version = version
        self.rng = random.Random(seed)
        self.now = START_MS
        self.seq = 0
        self.size = 0  # plain bytes flushed, the header aside
        self.header: Json = {
            "type": "session",
            "version": version,
            "id": f"session-{self.uuid()}",
            "createdAt": self.now,
            "cwd": cwd,
            **({"isSeeded": False} if version >= 2 else {}),
            "delegationDepth": 0,
            "agentPreset": "standard",
        }
        self.flushed: list[bytes] = []
        self._rows: list[bytes] = []
        self._sink = sink or self.flushed.append
        if sink:
            sink(line(self.header))

    @property
    def id(self) -> str:
        return str(self.header["id"])

    def uuid(self) -> str:
        digits = f"{self.rng.getrandbits(120):030x}"
        return f"{digits[:8]}-{digits[8:12]}-4{digits[12:15]}-a{digits[15:18]}-{digits[18:]}"

    def between(self, low: int, high: int) -> int:
        # Of the generator's methods, only random() is promised to be the same in every Python.
        return low + int(self.rng.random() * (high - low + 1))

    def wait(self, ms: int = 0, *, seconds: int = 0, minutes: int = 0) -> None:
        self.now += ms + 1000 * seconds + 60_000 * minutes

    def event(self, kind: str, data: Json, **envelope: object) -> int:
        """Write any event at the present time, and return its seq."""
        self._rows.append(line({"type": kind, "seq": self.seq, "time": self.now, "data": data, **envelope}))
        self.seq += 1
        return self.seq - 1

    def packed(self, kind: str, time0: int, data: Json) -> None:
        """Write a row of formats 0 and 1 that stands for several chunk events."""
        self._rows.append(line({"type": kind, "seq0": self.seq, "time0": time0, "data": data}))
        self.seq += len(data["dt"]) + 1

    def flush(self) -> None:
        if self._rows:
            batch = b"".join(self._rows)
            self._rows.clear()
            self.size += len(batch)
            self._sink(batch)

    def batches(self, *, compress: bool = False) -> list[bytes]:
        """The file so far, append by append. The first holds the header alone."""
        self.flush()
        plain = [line(self.header), *self.flushed]
        return [frame(batch) for batch in plain] if compress else plain

    def content(self, *, compress: bool = False) -> bytes:
        return b"".join(self.batches(compress=compress))
