"""Writes Inspect AI logs."""

import hashlib
import json
import struct
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import zstandard

Json = dict[str, Any]

MODEL = "anthropic/claude-sonnet-4-5"
SYSTEM = (
    "You mend the code of a small shop. Look before you change anything, keep each change small, and test it."
)
_START = datetime(2026, 10, 1, 9, tzinfo=UTC)
_USAGE = {"input_tokens": 100, "output_tokens": 20, "total_tokens": 170, "input_tokens_cache_read": 50}
_TOOLS: list[Json] = [
    {"name": name, "description": f"Runs {name}.", "parameters": {}} for name in ("bash", "submit")
]


def header(task: str = "shop", model: str = MODEL, status: str = "success") -> Json:
    run = {"task": task, "model": model, "created": _START.isoformat(), "packages": {"inspect_ai": "0.3.299"}}
    return {"version": 2, "status": status, "eval": run}


class Run:
    """One sample as it happens. Each event takes a second. An old one has no spans, pool or message ids."""

    def __init__(self, name: str | int = 1, epoch: int = 1, ask: str = "Mend the total.", old: bool = False):
        self.facts: Json = {"id": name, "epoch": epoch, "input": ask, "target": "42"}
        self.events: list[Json] = []
        self.talk: list[Json] = []
        self._old, self._ticks, self._span = old, 0, ""
        self._pool: list[Json] = []
        self._attachments: dict[str, str] = {}
        self.say(SYSTEM, "system")
        self.say(ask, source="input")

    def event(self, kind: str, **fields: Any) -> Json:
        self._ticks += 1
        event = {"event": kind, "timestamp": self._time(0), "span_id": self._span or None, **fields}
        self.events.append(event)
        return event

    def say(self, content: Any, role: str = "user", **fields: Any) -> Json:
        self._ticks += 1
        named = {} if self._old else {"id": f"m{self._ticks}"}
        self.talk.append({**named, "role": role, "content": self._attached(content), **fields})
        return self.talk[-1]

    def reply(self, content: Any = "", *calls: tuple[str, Json], usage: Any = _USAGE, **fields: Any) -> Json:
        given: Json = {"input": list(self.talk)}
        if not self._old:
            self._pool += [each for each in self.talk if each not in self._pool]
            given = {"input": [], "input_refs": [[at, at + 1] for at in map(self._pool.index, self.talk)]}
        listed = [
            {"id": f"c{self._ticks}.{n}", "function": a, "arguments": b} for n, (a, b) in enumerate(calls)
        ]
        message = self.say(content, "assistant", tool_calls=listed)
        output = {"choices": [{"message": message, "stop_reason": "tool_calls" if calls else "stop"}]}
        facts = {"model": MODEL, "tools": _TOOLS, "config": {}, "output": output | {"usage": usage}}
        return self.event("model", completed=self._time(1.5), **facts | given | fields)

    @contextmanager
    def calling(self, tool: str, arguments: Json, result: Any = "done", **fields: Any) -> Iterator[None]:
        """A reply with one call, and inside it what the call does."""
        self.reply("", (tool, arguments))
        call, outer, talk = self.talk[-1]["tool_calls"][0], self.events, list(self.talk)
        with self.span("tool", tool) as caller:
            event = self.event("tool", **call, result=self._attached(result), span_id=caller, **fields)
            self.events = event.setdefault("events", []) if self._old else outer
            yield
            event["completed"], self.events, self.talk = self._time(0.25), outer, talk
        self.say(result, "tool", tool_call_id=call["id"], function=tool, error=fields.get("error"))

    def call(self, tool: str, arguments: Json, result: Any = "done", **fields: Any) -> None:
        with self.calling(tool, arguments, result, **fields):
            pass

    @contextmanager
    def span(self, kind: str, name: str) -> Iterator[str | None]:
        outer = self._span
        if not self._old:
            self._span = f"s{self._ticks}"
            self.event("span_begin", id=self._span, parent_id=outer or None, type=kind, name=name)
        elif kind == "scorer":
            self.event("step", action="begin", type=kind, name=name)
        yield outer or None
        if not self._old:
            self.event("span_end", id=self._span)
        elif kind == "scorer":
            self.event("step", action="end", type=kind, name=name)
        self._span = outer

    def sample(self, score: Any = None, **facts: Any) -> Json:
        scores = {} if score is None else {"scores": {"match": {"value": score, "answer": "42"}}}
        pool = {} if self._old else {"events_data": {"messages": self._pool}}
        return self.facts | scores | pool | {"events": self.events, "attachments": self._attachments} | facts

    def _time(self, later: float) -> str:
        return (_START + timedelta(seconds=self._ticks + later)).isoformat()

    def _attached(self, content: Any) -> Any:
        if not isinstance(content, str) or len(content) <= 100:
            return content
        self._attachments[name := hashlib.sha256(content.encode()).hexdigest()[:32]] = content
        return f"attachment://{name}"


def write_json(path: Path, samples: Iterable[Json], head: Json | None = None) -> Path:
    path.write_bytes(json.dumps((head or header()) | {"samples": list(samples)}, indent=2).encode())
    return path


def write_eval(path: Path, samples: Iterable[Json], head: Json | None = None) -> Path:
    """With zstd members, which zipfile cannot write. A run that is under way has no header yet."""
    head = head or header()
    members = [("_journal/start.json", {"version": 2, "eval": head["eval"]})]
    members += [(f"samples/{each['id']}_epoch_{each['epoch']}.json", each) for each in samples]
    members += [("header.json", head)] * (head["status"] != "started")
    body, index, compress = bytearray(), bytearray(), zstandard.ZstdCompressor().compress
    for text, value in members:
        name, packed = text.encode(), compress(content := json.dumps(value).encode())
        sizes = zlib.crc32(content), len(packed), len(content), len(name), 0
        facts = struct.pack("<5H3I2H", 63, 0x800, 93, 0, 33, *sizes)
        index += b"PK\1\2\x3f\0" + facts + struct.pack("<10xI", len(body)) + name
        body += b"PK\3\4" + facts + name + packed
    end = struct.pack("<4x2H2I2x", len(members), len(members), len(index), len(body))
    path.write_bytes(body + index + b"PK\5\6" + end)
    return path


def with_agents(old: bool = False) -> Json:
    """A command that fails, an edit, a handoff, and a model as the scorer."""
    run = Run("total", old=old)
    with run.span("agent", "react"):
        with run.calling("bash", {"command": "pytest"}, "1 failed in 0.1s\n" + "assert 41 == 42\n" * 8):
            run.event("sandbox", action="exec", cmd="pytest", result=1)
        run.call("text_editor", {"command": "str_replace", "path": "a.py", "old_str": "41", "new_str": "42"})
        with run.calling("transfer_to_checker", {}, agent="checker"), run.span("agent", "checker"):
            run.call("bash", {"command": "sleep 99"}, "", error={"type": "timeout", "message": "Timed out."})
            run.reply("It looks right.")
        run.call("submit", {"answer": "42"}, "42")
    with run.span("scorer", "match"):
        run.talk = []
        run.say("Is 42 the total?")
        run.reply("GRADE: C", tools=[])
    return run.sample("C")
