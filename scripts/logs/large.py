"""Write a large dsh log with known totals, in bounded memory.

python -m scripts.logs.large OUT --megabytes 100
python -m scripts.logs.large OUT --records 50000 --compress
"""

import argparse
import json
from dataclasses import asdict, dataclass
from pathlib import Path

from .filler import Filler
from .writer import Attempt, Call, Expected, Log, compact
from .writer.journal import frame

NEEDLE = "zanzibarquokka"  # occurs once, some 5,000 characters into the first tool result
COMPACT_AT_TOKENS = 160_000
LONG_TURN = (0.4, 0.5)  # one turn lasts from and to these shares of the log
# The argument, and the median characters and milliseconds of a result.
TOOLS = {
    "bash": ("command", 1500, 1500),
    "read": ("file_path", 6000, 40),
    "grep": ("pattern", 1200, 120),
    "mcp__docs__search": ("query", 3000, 900),
}
TOOL_MIX = ("bash",) * 7 + ("read",) * 9 + ("grep",) * 3 + ("mcp__docs__search",)
CALLS_PER_STEP = (1,) * 14 + (2, 2, 2, 3, 3, 4)


@dataclass(frozen=True)
class ExpectedLarge(Expected):
    needle: str = NEEDLE


def write_large(
    path: str | Path,
    *,
    megabytes: float | None = None,
    records: int | None = None,
    seed: int = 1,
    version: int = 4,
    compress: bool = False,
) -> ExpectedLarge:
    """Write one session of `megabytes` (plain, 10**6 bytes each) or of `records` with tiny payloads.

    The log ends with the first whole step past that size, and a closing reply.
    """
    size = records if megabytes is None else megabytes
    if size is None or size <= 0 or (megabytes is not None and records is not None):
        raise ValueError("Pass either megabytes or records, as a positive number.")
    if version not in range(5):
        raise ValueError(f"There is no dsh format {version}. Pass a version from 0 to 4.")
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with Path(path).open("wb") as file:
        log = Log(version, seed=seed, sink=lambda batch: file.write(frame(batch) if compress else batch))
        _Script(log, size, tiny=megabytes is None).write()
    return ExpectedLarge(**asdict(log.expected()))


class _Script:
    def __init__(self, log: Log, size: float, *, tiny: bool) -> None:
        self.log, self.size, self.tiny = log, size, tiny
        self.rng = log.rng
        self.filler = Filler(log.rng)
        log.piece = 200

    def write(self) -> None:
        log = self.log
        with log.turn("Find the odd word in the notes. 请先阅读代码。"):
            log.title("Synthetic large session")
            notes = f"{self.filler.code(5000)}\n# {NEEDLE}\n{self.filler.code(1000)}"
            log.step(Call("read", {"file_path": "notes.txt"}, notes))
            log.step(say="I have read them.")
        while self._progress() < 1:
            away = self.rng.random() < 0.1
            log.wait(self._around(2_400_000, 43_200_000) if away else self._around(40_000, 280_000))
            with log.turn(self._prose(160)):
                self._steps()

    def _progress(self) -> float:
        tally = self.log.tally
        done = tally["prompts"] + tally["replies"] + tally["tool_calls"] if self.tiny else self.log.size / 1e6
        return done / self.size

    def _steps(self) -> None:
        left = self.rng.randint(2, 24)
        while (progress := self._progress()) < 1 and (left > 0 or LONG_TURN[0] <= progress < LONG_TURN[1]):
            left -= 1
            if self.log.surface.tokens > COMPACT_AT_TOKENS:
                compact(self.log, self._prose(4000))
            self.log.step(
                *(self._call() for _ in range(self.rng.choice(CALLS_PER_STEP))),
                think=self._prose(300) if not self.tiny and self.rng.random() < 0.4 else "",
                say=self._prose(120) if self.rng.random() < 0.4 else "",
                retries=[Attempt("RATE_LIMIT", "Too many requests", 429)] if self.rng.random() < 0.01 else (),
            )
        if self.rng.random() < 0.03:
            self.log.cancelled_step(say=self._prose(120))
        else:
            self.log.step(say=self._prose(700))

    def _call(self) -> Call:
        tool = self.rng.choice(TOOL_MIX)
        argument, chars, ms = TOOLS[tool]
        name = self.filler.name()
        arguments = {argument: {"bash": f"pytest -k {name}", "read": f"src/{name}.py"}.get(tool, name)}
        ms = self._around(ms, 600_000)
        if self.rng.random() < 0.05:
            return Call(tool, arguments, f"Error: {name} failed", ms, "TOOL_FAILED")
        return Call(tool, arguments, self.filler.code(1 if self.tiny else self._around(chars, 90_000)), ms)

    def _prose(self, median: int) -> str:
        return self.filler.prose(1 if self.tiny else self._around(median, 8000))

    def _around(self, median: int, most: int) -> int:
        return max(1, min(most, int(median * self.rng.lognormvariate(0, 1.3))))


def main() -> None:
    parser = argparse.ArgumentParser(description="Write a large dsh log, and print its true totals.")
    parser.add_argument("path", type=Path)
    size = parser.add_mutually_exclusive_group(required=True)
    size.add_argument("--megabytes", type=float, help="plain size, with results of realistic sizes")
    size.add_argument("--records", type=int, help="prompts, replies and tool calls, with tiny payloads")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--version", type=int, choices=range(5), default=4, help="dsh format")
    parser.add_argument("--compress", action="store_true", help="one zstd frame per batch")
    try:
        expected = write_large(**vars(parser.parse_args()))
    except ValueError as error:
        parser.error(str(error))
    print(json.dumps(asdict(expected), indent=2))


if __name__ == "__main__":
    main()
