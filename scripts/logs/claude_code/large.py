"""Write a large Claude Code transcript with known totals and planted faults, in bounded memory.

python -m scripts.logs.claude_code.large FOLDER --megabytes 100
"""

import argparse
import json
import random
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ..filler import Filler
from ..large import CALLS_PER_STEP, COMPACT_AT_TOKENS, LONG_TURN, NEEDLE
from .transcript import CACHE_LIFE_MS, CWD, Call, Transcript

LOOP_COMMAND = "make migrate"
_LOOP_AT, _LOOP_LENGTH = 0.3, 6
_EXPIRY_EVERY_TURNS = 8
# The median characters and milliseconds of a result.
_TOOLS = {
    "Bash": (600, 1500),
    "Read": (3000, 40),
    "Edit": (4000, 60),
    "Grep": (600, 120),
    "mcp__docs__search": (2000, 900),
}
_TOOL_MIX = ("Bash",) * 7 + ("Read",) * 6 + ("Edit",) * 4 + ("Grep",) * 2 + ("mcp__docs__search",)


@dataclass
class Loop:
    """One command that fails again and again. It runs from the first call to the last result."""

    command: str = LOOP_COMMAND
    call_ids: list[str] = field(default_factory=list)
    start: str = ""
    end: str = ""


@dataclass
class Expiry:
    """The first request after an idle gap, which writes all that the cache held again."""

    response_id: str
    start: str
    idle_ms: int
    lost_tokens: int


@dataclass
class ExpectedLarge:
    path: Path
    totals: dict[str, int | None]
    turns: int
    compactions: int
    loop: Loop
    # These are all: no other gap outlasts the cache.
    cache_expiries: list[Expiry]
    # It occurs once, some 5,000 characters into the first tool result.
    needle: str = NEEDLE


def write_large(folder: str | Path, megabytes: float, seed: int = 1) -> ExpectedLarge:
    """Write one session into `folder`. It ends with the first whole turn past `megabytes` of 10**6 bytes."""
    if not megabytes > 0:
        raise ValueError("Pass megabytes as a positive number.")
    Path(folder).mkdir(parents=True, exist_ok=True)
    log = Transcript(random.Random(seed), len, "")
    log.session = log.new_id()
    path, script = Path(folder) / f"{log.session}.jsonl", _Script(log, megabytes * 1e6)
    with path.open("wb") as file:
        log.write = file.write
        script.write()
    tally = log.tally
    return ExpectedLarge(
        path, log.totals(), tally["turns"], tally["compactions"], script.loop, script.expiries
    )


class _Script:
    def __init__(self, log: Transcript, size: float) -> None:
        self.log, self.size, self.rng, self.filler = log, size, log.rng, Filler(log.rng)
        self.loop = Loop()
        self.expiries: list[Expiry] = []

    def write(self) -> None:
        log = self.log
        log.prompt("Find the odd word in the notes. 请先阅读代码。")
        log.state("ai-title", aiTitle="Synthetic large session")
        notes = f"{self.filler.code(5000)}\n# {NEEDLE}\n{self.filler.code(1000)}"
        log.step(Call("Read", {"file_path": f"{CWD}/notes.txt"}, notes))
        log.step(say="I have read them.")
        while self._progress() < 1 or not self.loop.call_ids:
            self._begin_turn()
            if not self.loop.call_ids and self._progress() >= _LOOP_AT:
                self._fail_repeatedly()
            left = self.rng.randint(2, 24)
            while (left := left - 1) >= 0 or LONG_TURN[0] <= self._progress() < LONG_TURN[1]:
                self._step()
            log.step(say=self._prose(700))
            log.end_turn()

    def _progress(self) -> float:
        return self.log.tally["bytes"] / self.size

    def _begin_turn(self) -> None:
        log, is_away = self.log, self.log.tally["turns"] % _EXPIRY_EVERY_TURNS == 1
        idle = (
            CACHE_LIFE_MS + 60_000 + self._around(1_800_000, 43_200_000)
            if is_away
            else self._around(30_000, 100_000)
        )
        prompt = log.prompt(self._prose(160), idle)
        log.raw(
            {"type": "file-history-snapshot", "messageId": prompt, "snapshot": {"trackedFileBackups": {}}}
        )
        start, held = log.stamp(), log.cached
        log.step(self._call(), say=self._prose(120))
        if is_away:
            self.expiries.append(Expiry(log.last_response, start, idle, held))

    def _fail_repeatedly(self) -> None:
        def note_start(call: Call) -> None:
            self.loop.start = self.loop.start or self.log.stamp()

        for _ in range(_LOOP_LENGTH):
            output = (
                f"Exit code 2\nOperationalError: could not lock the table orders\n{self.filler.code(12_000)}"
            )
            call = Call(
                "Bash", {"command": LOOP_COMMAND}, output, 16_000, True, f"Error: {output}", note_start
            )
            self.log.step(call, say="I'll run the migration.")
            self.loop.call_ids.append(call.id)
        self.loop.end = self.log.stamp()

    def _step(self) -> None:
        log, chance = self.log, self.rng.random
        if log.cached + log.fresh > COMPACT_AT_TOKENS:
            log.compact(self._prose(6000))
        if chance() < 0.005:
            log.overloaded()
        log.step(
            *(self._call() for _ in range(self.rng.choice(CALLS_PER_STEP))),
            think=self._prose(300) if chance() < 0.45 else "",
            say=self._prose(120) if chance() < 0.5 else "",
        )

    def _call(self) -> Call:
        tool, name = self.rng.choice(_TOOL_MIX), f"{self.filler.name()}_{self.rng.getrandbits(24):x}"
        text, ms = (
            self.filler.code(self._around(_TOOLS[tool][0], 60_000)),
            self._around(_TOOLS[tool][1], 90_000),
        )
        path = f"{CWD}/src/{name}.py"
        if tool == "Read":
            numbered = "\n".join(f"{at:6}→{line}" for at, line in enumerate(text.split("\n"), 1))
            call = Call(tool, {"file_path": path}, numbered, ms, detail={"file": {"content": text}})
        elif tool == "Edit":
            change = {
                "file_path": path,
                "old_string": self.filler.code(200),
                "new_string": self.filler.code(300),
            }
            call = Call(tool, change, f"The file {path} has been updated.", ms, detail={"originalFile": text})
        else:
            asked = {"command": f"pytest -k {name}"} if tool == "Bash" else {"pattern": name}
            call = Call(tool, asked, text, ms, detail={"stdout": text})
        if self.rng.random() < 0.05:
            call.result = call.detail = f"Error: {name} failed"
            call.failed = True
        return call

    def _prose(self, median: int) -> str:
        return self.filler.prose(self._around(median, 8000))

    def _around(self, median: int, most: int) -> int:
        return max(1, min(most, int(median * self.rng.lognormvariate(0, 1.3))))


def main() -> None:
    parser = argparse.ArgumentParser(description="Write a large Claude Code log, and print what it holds.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--megabytes", type=float, required=True)
    parser.add_argument("--seed", type=int, default=1)
    try:
        expected = write_large(**vars(parser.parse_args()))
    except ValueError as error:
        parser.error(str(error))
    print(json.dumps(asdict(expected), indent=2, default=str))


if __name__ == "__main__":
    main()
