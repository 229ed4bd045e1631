"""Writes a small Claude Code transcript whose tokens and times a test chooses."""

import json

import trajledger as tl
from tests.support import at

SONNET = "claude-sonnet-4-5"
# Dollars per token, as PRICES gives them.
FRESH, READ, WRITE, OUTPUT = 10e-6, 1e-6, 12e-6, 50e-6
PRICES = {SONNET: {"input": 10, "cache_read": 1, "cache_write": 12, "output": 50}}


class Transcript:
    """By default each prompt is the last one, read from the cache, and what came since."""

    def __init__(self, folder, start=0):
        self.path, self.rows, self.now, self.last = folder / "log.jsonl", [], start, None
        self.cached, self.new = 0, 20_000
        self.prompt("Go.")

    def line(self, kind, **fields):
        stamp = at(self.now).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        envelope = {"parentUuid": self.last, "sessionId": "s", "version": "2.1.30", "timestamp": stamp}
        self.last = f"u{len(self.rows)}"
        self.rows.append({"type": kind, "uuid": self.last, "isSidechain": False, **envelope, **fields})
        return self.last

    def wait(self, milliseconds):
        self.now += milliseconds

    def prompt(self, text, **fields):
        return self.line("user", message={"role": "user", "content": text}, **fields)

    def reply(self, *blocks, takes=1000, read=None, model=SONNET, output=100, hour=False):
        self.wait(takes)
        prompt, read = self.cached + self.new, self.cached if read is None else read
        usage = {
            "input_tokens": 0,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": prompt - read,
            "cache_creation": {"ephemeral_1h_input_tokens": prompt - read if hour else 0},
            "output_tokens": output,
        }
        message = {"id": f"msg_{len(self.rows)}", "role": "assistant", "model": model, "usage": usage}
        content = list(blocks) or [{"type": "text", "text": "Done."}]
        self.cached, self.new = prompt, output
        stop = "tool_use" if blocks else "end_turn"
        return self.line("assistant", message=message | {"content": content, "stop_reason": stop})

    def call(self, command, result="ok", *, fails=False, runs=500, tokens=None, name="Bash", **arguments):
        """A `result` of None never comes."""
        call_id = f"call_{len(self.rows)}"
        arguments = arguments if command is None else {"command": command, **arguments}
        self.reply({"type": "tool_use", "id": call_id, "name": name, "input": arguments})
        if result is not None:
            self.wait(runs)
            self.new += len(result) // 4 if tokens is None else tokens
            block = {"type": "tool_result", "tool_use_id": call_id, "content": result, "is_error": fails}
            self.line("user", message={"role": "user", "content": [block]})

    def hang(self, milliseconds=120_000):
        """The last call is still running that much later."""
        self.wait(milliseconds)
        self.line("progress", data={"type": "bash_progress"})

    def retry(self, delay):
        self.line("system", subtype="api_error", error={"status": 529}, retryInMs=delay, retryAttempt=1)
        self.wait(delay)

    def compact(self, takes=0):
        self.wait(takes)
        before, self.last = self.last, None
        metadata = {"trigger": "auto", "preTokens": self.cached}
        self.line("system", subtype="compact_boundary", logicalParentUuid=before, compactMetadata=metadata)
        self.line("user", isCompactSummary=True, message={"role": "user", "content": "So far…"})
        self.cached, self.new = 20_000, 2_000

    def opened(self):
        self.path.write_text("".join(json.dumps(row) + "\n" for row in self.rows))
        session = tl.open(self.path)
        assert session.problems.empty
        return session
