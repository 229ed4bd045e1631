"""A session's files, with its sub-agents in any of the three layouts."""

import json
import random
import zlib
from collections.abc import Callable
from typing import Literal

from ..writer import Files
from .transcript import HAIKU, Call, Style, Transcript

Layout = Literal["inline", "flat", "nested"]
Script = Callable[[Transcript], str]


class Session:
    def __init__(self, name: str, style: Style | None = None) -> None:
        self.lines: list[bytes] = []
        self.main = Transcript(
            random.Random(zlib.crc32(name.encode())), self.lines.append, "", style or Style()
        )
        self.id = self.main.session = self.main.new_id()
        # By their paths from the project's folder.
        self.others: Files = {}

    def files(self) -> Files:
        return {f"{self.id}.jsonl": b"".join(self.lines), **self.others}

    def child(
        self, parent: Transcript, layout: Layout, folder: str = ""
    ) -> tuple[Transcript, str, list[bytes]]:
        """A sub-agent that starts now, the path of its file without a suffix, and its lines."""
        name, lines = f"a{parent.rng.getrandbits(64):016x}", self.lines if layout == "inline" else []
        marks = {"isSidechain": True} | ({} if layout == "inline" else {"agentId": name})
        child = Transcript(
            parent.rng, lines.append, self.id, parent.style, HAIKU, marks, parent.tally, parent.now
        )
        return (
            child,
            f"{self.id}/subagents/{folder}agent-{name}" if layout == "nested" else f"agent-{name}",
            lines,
        )

    def task(
        self,
        parent: Transcript,
        label: str,
        prompt: str,
        script: Script,
        layout: Layout = "nested",
        link: Literal["result", "note", "meta", "prompt"] = "result",
    ) -> Call:
        """A call that runs `script` as a sub-agent. `link` is what alone ties the two together."""

        def work(call: Call) -> None:
            child, path, lines = self.child(parent, layout)
            child.prompt(prompt, after_ms=30)
            answer = script(child)
            child.step(say=answer)
            name = child.marks.get("agentId")
            call.ms = child.now - parent.now + 20
            call.result = [{"type": "text", "text": answer}]
            if link == "result":
                usage = {"input_tokens": 5, "output_tokens": 70}
                call.detail = {"status": "completed", "agentId": name, "totalTokens": 75, "usage": usage}
            elif link == "note":
                call.result.append({"type": "text", "text": f"agentId: {name} (to go on with this agent)"})
            elif link == "meta":
                meta = {"agentType": "Explore", "toolUseId": call.id}
                self.others[f"{path}.meta.json"] = json.dumps(meta).encode()
            if layout != "inline":
                self.others[f"{path}.jsonl"] = b"".join(lines)

        asked = {"description": label, "subagent_type": "Explore", "prompt": prompt}
        return Call("Agent" if layout == "nested" else "Task", asked, work=work)
