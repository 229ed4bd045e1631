"""Seeded logs with known totals. They are written once into a folder, and kept there."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import orjson
import zstandard

from scripts.logs import large as dsh
from scripts.logs.claude_code import large as claude_code

CLAUDE_CODE, DSH, DSH_ZSTD = KINDS = ("Claude Code", "dsh", "dsh zstd")
NEEDLE = dsh.NEEDLE
Totals = Mapping[str, int | None]


@dataclass(frozen=True)
class Log:
    path: Path
    megabytes: float
    totals: Totals

    def check(self, totals: Totals) -> None:
        if totals != self.totals:
            raise AssertionError(f"The totals of {self.path} are {totals}, and should be {self.totals}.")

    def lines(self) -> Iterator[bytes]:
        with self.path.open("rb", buffering=2**20) as file:
            if self.path.suffix != ".zstd":
                yield from file
                return
            unpacked = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
            rest = b""
            while piece := unpacked.read(2**20):
                *lines, rest = (rest + piece).split(b"\n")
                yield from lines

    def parse_floor(self) -> None:
        for line in self.lines():
            orjson.loads(line)


@dataclass(frozen=True)
class Logs:
    """Of one kind. At a scale of 1 they have 10 MB, 100 MB and 1 GB."""

    kind: str
    folder: Path
    scale: float

    @property
    def small(self) -> Log:
        return self._log("sizes", 10)

    @property
    def medium(self) -> Log:
        return self._log("sizes", 100 * self.scale)

    @property
    def large(self) -> Log:
        return self._log("sizes", 1000 * self.scale)

    def many(self, count: int = 1000, megabytes: float = 0.5) -> tuple[Path, list[Log]]:
        count = round(count * self.scale)
        logs = [self._log(f"many-{count}-{megabytes:g}", megabytes, seed) for seed in range(1, count + 1)]
        return logs[0].path.parents[1], logs

    def _log(self, group: str, megabytes: float, seed: int = 1) -> Log:
        kind, name = self.folder / self.kind.replace(" ", "-"), f"{megabytes:g}-{seed}"
        # Apart from the logs, where a scan would come across it.
        note, folder = kind / "expected" / f"{group}-{name}.json", kind / group / name
        if not note.exists():
            note.parent.mkdir(parents=True, exist_ok=True)
            note.write_text(json.dumps(self._write(folder, megabytes, seed)))
        file, totals = json.loads(note.read_text())
        return Log(folder / file, megabytes, totals)

    def _write(self, folder: Path, megabytes: float, seed: int) -> tuple[str, Totals]:
        if self.kind == CLAUDE_CODE:
            expected = claude_code.write_large(folder, megabytes, seed)
            return expected.path.name, expected.totals
        compress = self.kind == DSH_ZSTD
        path = folder / ("session.v4.jsonl" + ".zstd" * compress)
        return path.name, dsh.write_large(path, megabytes=megabytes, seed=seed, compress=compress).totals
