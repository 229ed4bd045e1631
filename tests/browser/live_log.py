"""Goes on writing a finished log, as an agent would."""

import json
from pathlib import Path

from scripts.logs.writer import Call, Log


class LiveLog:
    def __init__(self, path: Path, version: int) -> None:
        self.path = path
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - 1000))
            turn_end = json.loads(file.read().splitlines()[-1])
        log = self.log = Log(version, seed=turn_end["seq"])
        log.seq, log.now = turn_end["seq"] + 1, turn_end["time"]
        log.place = {"turn": turn_end["data"]["turn"], "step": 0}
        log.header_due = log.system_due = None

    def flush(self) -> None:
        self.log.flush()
        with self.path.open("ab") as file:
            file.write(b"".join(self.log.flushed))
        self.log.flushed.clear()

    def turn(self, word: str, steps: int = 1) -> None:
        """Append `2 * steps + 2` records that all hold `word`. The last reads "<word> done"."""
        with self.log.turn(word):
            for step in range(steps):
                self.log.step(Call("bash", {"command": f"echo {word}"}, word), say=f"{word} {step}")
            self.log.step(say=f"{word} done")
        self.flush()

    def chunk(self, **chunk: object) -> None:
        """Append one streamed chunk of formats 0 and 1."""
        self.log.wait(20)
        self.log.event("assistant/chunk", {**self.log.place, "chunk": {"index": 0, **chunk}})
        self.flush()
