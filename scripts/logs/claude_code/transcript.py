"""Writes one agent's lines as Claude Code does, and tallies what they hold."""

import json
import random
import uuid
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

START_MS = 1_790_845_200_000
CWD = "/home/dev/teashop"
SONNET, HAIKU = "claude-sonnet-4-5-20250929", "claude-haiku-4-5-20251001"
CACHE_LIFE_MS = 300_000
_SETUP_TOKENS = 14_000
_TOTALS = ("requests", "input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")

Json = dict[str, Any]


@dataclass
class Call:
    name: str
    input: Json
    result: str | list[Json] = ""
    ms: int = 80
    failed: bool = False
    # The copy of the result for the program's own display.
    detail: Any = None
    # Runs the sub-agent, given the call, and may fill in its result.
    work: Callable[["Call"], None] | None = None
    id: str = ""


@dataclass
class Transcript:
    rng: random.Random
    write: Callable[[bytes], object]
    session: str
    model: str = SONNET
    # Fields that every line of the chain has.
    marks: Json = field(default_factory=dict)
    tally: Counter[str] = field(default_factory=Counter)
    now: int = START_MS
    parent: str | None = None
    # The prompt in tokens: what the cache holds, and what came since.
    cached: int = 0
    fresh: int = _SETUP_TOKENS
    cached_at: int = START_MS
    last_response: str = ""
    cwd: str = CWD
    branch: str = "main"

    def new_id(self, prefix: str = "") -> str:
        bits = self.rng.getrandbits(128)
        return f"{prefix}_01{bits >> 40:022x}" if prefix else str(uuid.UUID(int=bits, version=4))

    def stamp(self) -> str:
        time = datetime.fromtimestamp(self.now // 1000, UTC)
        return f"{time:%Y-%m-%dT%H:%M:%S}.{self.now % 1000:03}Z"

    def raw(self, entry: Json) -> None:
        text = json.dumps(entry, ensure_ascii=False, separators=(",", ":"))
        # Half a surrogate pair becomes an escape, as in JavaScript.
        line = text.encode(errors="backslashreplace") + b"\n"
        self.tally["bytes"] += len(line)
        self.write(line)

    def state(self, kind: str, **fields: Any) -> None:
        self.raw({"type": kind, **fields, "sessionId": self.session})

    def line(self, kind: str, **fields: Any) -> str:
        name = self.new_id()
        place = {
            "cwd": self.cwd,
            "sessionId": self.session,
            "version": "2.1.119",
            "gitBranch": self.branch,
        }
        own = {"type": kind, **fields, "uuid": name, "timestamp": self.stamp()}
        self.raw({"parentUuid": self.parent, "isSidechain": False, **self.marks, **own, **place})
        self.parent = name
        return name

    def user(self, content: str | list[Json], **fields: Any) -> str:
        self.fresh += _tokens(content)
        return self.line("user", message={"role": "user", "content": content}, **fields)

    def prompt(self, content: str | list[Json], after_ms: int = 20_000) -> str:
        self.now += after_ms
        self.tally["turns"] += 1
        return self.user(content)

    def end_turn(self) -> None:
        self.line("system", subtype="turn_duration", isMeta=False)

    def overloaded(self, attempt: int = 1) -> None:
        self.now += 700
        answer = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
        error = {"status": 529, "error": answer}
        self.line("system", subtype="api_error", error=error, retryInMs=2000 * attempt, retryAttempt=attempt)
        self.now += 2000 * attempt

    def compact(self, summary: str, trigger: str = "auto", **facts: Any) -> None:
        self.now += 24_000
        before, self.parent = self.parent, None
        facts |= {"trigger": trigger, "preTokens": self.cached + self.fresh, "durationMs": 24_000}
        self.line(
            "system",
            subtype="compact_boundary",
            content="Conversation compacted",
            logicalParentUuid=before,
            compactMetadata=facts,
        )
        self.cached, self.fresh = _SETUP_TOKENS, 0
        self.tally["compactions"] += 1
        self.user(summary, isCompactSummary=True)

    def step(self, *calls: Call, think: str = "", say: str = "") -> None:
        """One response, a line for each block, and the results of its calls in the order that they end."""
        for call in calls:
            call.id = self.new_id("toolu")
        blocks: list[Json] = [
            *([{"type": "thinking", "thinking": think, "signature": self.new_id("sig")}] if think else []),
            *([{"type": "text", "text": say}] if say else []),
            *({"type": "tool_use", "id": call.id, "name": call.name, "input": call.input} for call in calls),
        ]
        sizes = [12 + _tokens([block]) for block in blocks]
        usage, sources = self._usage(sum(sizes)), dict[str, str]()
        self.last_response, request_id = self.new_id("msg"), self.new_id("req")
        self.now += 900 + usage["cache_creation_input_tokens"] // 25
        for at, block in enumerate(blocks, 1):
            self.now += 16 * sizes[at - 1]
            is_final = at == len(blocks)
            message = {
                "model": self.model,
                "id": self.last_response,
                "role": "assistant",
                "content": [block],
                "stop_reason": ("tool_use" if calls else "end_turn") if is_final else None,
                "usage": usage | {"output_tokens": sum(sizes) if is_final else at},
            }
            sources[block.get("id", "")] = self.line("assistant", message=message, requestId=request_id)
        self.tally["output_tokens"] += sum(sizes)
        self._results(calls, sources)

    def totals(self) -> dict[str, int | None]:
        counted = {name: self.tally[name] for name in (*_TOTALS, "tool_calls", "tool_errors")}
        return {
            **counted,
            "reasoning_tokens": None,
            "agents": self.tally["agents"],
            "requests_without_usage": 0,
        }

    def _usage(self, output: int) -> Json:
        if self.now - self.cached_at > CACHE_LIFE_MS:
            self.cached, self.fresh = 0, self.cached + self.fresh
        plain, read, written = self.rng.randint(1, 9), self.cached, self.fresh
        self.tally.update(
            requests=1,
            agents=not self.last_response,
            input_tokens=plain + read + written,
            cache_read_tokens=read,
            cache_write_tokens=written,
        )
        self.cached, self.fresh, self.cached_at = read + written, output, self.now
        return {
            "input_tokens": plain,
            "cache_creation_input_tokens": written,
            "cache_read_input_tokens": read,
            "cache_creation": {"ephemeral_5m_input_tokens": written, "ephemeral_1h_input_tokens": 0},
            "service_tier": "standard",
        }

    def _results(self, calls: Sequence[Call], sources: dict[str, str]) -> None:
        began = self.now
        for call in calls:
            if call.work:
                call.work(call)
        for call in sorted(calls, key=lambda call: call.ms):
            self.now, self.parent = began + call.ms, sources[call.id]
            self.tally.update(tool_calls=1, tool_errors=call.failed)
            block = {"tool_use_id": call.id, "type": "tool_result", "content": call.result}
            detail = {} if call.detail is None else {"toolUseResult": call.detail}
            self.user([block | {"is_error": True} if call.failed else block], **detail)


def _tokens(content: str | list[Json]) -> int:
    if isinstance(content, str):
        return len(content) // 4
    texts = (block.get("text") or block.get("thinking") or block.get("input") or "" for block in content)
    return sum(len(str(text)) // 4 for text in texts) + sum(_tokens(b.get("content", "")) for b in content)
