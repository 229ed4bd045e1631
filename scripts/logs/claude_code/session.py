"""A session's files, with those of its sub-agents."""

import random
import zlib
from collections.abc import Callable

from ..writer import Files
from .transcript import HAIKU, Call, Transcript


class Session:
    def __init__(self, name: str) -> None:
        self.lines: list[bytes] = []
        self.main = Transcript(random.Random(zlib.crc32(name.encode())), self.lines.append, "")
        self.id = self.main.session = self.main.new_id()
        # By their paths from the project's folder.
        self.others: Files = {}

    def files(self) -> Files:
        return {f"{self.id}.jsonl": b"".join(self.lines), **self.others}

    def task(self, parent: Transcript, label: str, prompt: str, script: Callable[[Transcript], str]) -> Call:
        """A call that runs `script` as a sub-agent."""

        def work(call: Call) -> None:
            name, lines = f"a{parent.rng.getrandbits(64):016x}", list[bytes]()
            marks = {"isSidechain": True, "agentId": name}
            child = Transcript(parent.rng, lines.append, self.id, HAIKU, marks, parent.tally, parent.now)
            child.prompt(prompt, after_ms=30)
            answer = script(child)
            child.step(say=answer)
            call.ms = child.now - parent.now + 20
            call.result = [{"type": "text", "text": answer}]
            usage = {"input_tokens": 5, "output_tokens": 70}
            call.detail = {"status": "completed", "agentId": name, "totalTokens": 75, "usage": usage}
            self.others[f"{self.id}/subagents/agent-{name}.jsonl"] = b"".join(lines)

        return Call("Agent", {"description": label, "subagent_type": "Explore", "prompt": prompt}, work=work)
