"""Writes a rollout as each generation of Codex does, and tallies what it wrote."""

import json
import zlib
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

from ..writer import Json

T0 = 1_790_845_200_000
FIELDS = (
    "input_tokens", "cached_input_tokens", "cache_write_input_tokens", "output_tokens",
    "reasoning_output_tokens",
)  # fmt: skip

# By where a response's usage is: nowhere, before its items, before its outputs, after them, and twice.
Style = Literal["bare", "early", "legacy", "paginated", "recorded"]
VERSIONS = {"early": "0.39.0", "legacy": "0.130.0", "paginated": "0.147.0", "recorded": "0.153.4"}


@dataclass
class Tally:
    usages: list[Json] = field(default_factory=list)
    calls: int = 0
    errors: int = 0
    subtools: int = 0
    turns: int = 0


def uuid7(time: int, seed: str) -> str:
    digits = f"{time:012x}7{zlib.crc32(seed.encode()):08x}{zlib.adler32(seed.encode()):08x}000"
    return "-".join((digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]))


def iso(time: int) -> str:
    return datetime.fromtimestamp(time / 1000, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


def message(role: str, text: str, *more: Json) -> Json:
    kind = "output_text" if role == "assistant" else "input_text"
    return {"type": "message", "role": role, "content": [*more, {"type": kind, "text": text}]}


class Rollout:
    def __init__(self, name: str, style: Style = "legacy", start: int = T0, **meta: Any) -> None:
        self.style, self.time, self.created = style, start, start
        self.id: str = meta.pop("id", None) or uuid7(start, name)
        self.rollout_id: str | None = None
        self.rows: list[Json] = []
        self.tally = Tally()
        self.ordinal: int = meta.get("history_base", {}).get("end_ordinal_exclusive", 0)
        self.total: Json = {}
        self.last: Json = {}
        if style == "bare":
            self.rows.append({"id": self.id, "timestamp": iso(start), "instructions": None})
            return
        own = {"id": self.id, "timestamp": iso(start), "cwd": "/srv/teashop", "cli_version": VERSIONS[style]}
        if style != "early":
            own |= {"model_provider": "openai", "source": "cli"}
            meta.setdefault("base_instructions", {"text": "You are a coding agent. Check your work."})
        self.line("session_meta", own | meta)

    @property
    def is_paginated(self) -> bool:
        return self.style in ("paginated", "recorded")

    @property
    def path(self) -> str:
        stamp, suffix = iso(self.created)[:19], f"_{self.rollout_id}" if self.rollout_id else ""
        day = stamp[:10].replace("-", "/")
        return f"sessions/{day}/rollout-{stamp.replace(':', '-')}-{self.id}{suffix}.jsonl"

    def content(self) -> bytes:
        return "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in self.rows).encode()

    def line(self, kind: str, payload: Json, after: int = 2) -> None:
        self.time += after
        if self.style != "bare":
            ordinal = {"ordinal": self.ordinal} if self.is_paginated else {}
            self.rows.append({"timestamp": iso(self.time), **ordinal, "type": kind, "payload": payload})
            self.ordinal += 1
        elif kind == "response_item":
            self.rows.append(payload)

    def item(self, item: Json, after: int = 2) -> None:
        self.line("response_item", item, after)

    def event(self, kind: str, after: int = 2, **fields: Any) -> None:
        self.line("event_msg", {"type": kind, **fields}, after)

    def completed(self, item: Json, took: int = 0) -> None:
        span = {"started_at_ms": self.time, "completed_at_ms": self.time + took}
        self.event("item_completed", after=took, thread_id=self.id, item=item, **span)

    def tokens(self, prompt: int, cached: int, output: int, reasoning: int = 0) -> Json:
        """Those of one request, which is tallied."""
        written = prompt - cached if self.style == "recorded" else 0
        usage = dict(zip(FIELDS, (prompt, cached, written, output, reasoning), strict=True))
        if not self.is_paginated:
            del usage["cache_write_input_tokens"]
        usage["total_tokens"] = prompt + output
        if self.style != "bare":
            self.tally.usages.append(usage)
        return usage

    def record(self, usage: Json, after: int = 2) -> str:
        response = f"resp_{zlib.crc32(f'{self.id}{self.time}'.encode()):08x}"
        self.line(
            "token_usage_record", {"thread_id": self.id, "response_id": response, "usage": usage}, after
        )
        return response

    def count(self, usage: Json | None = None, after: int = 2) -> None:
        """Adds to the running sum. With no usage it repeats the last event, as a rate-limit update does."""
        if usage:
            self.total, self.last = {name: self.total.get(name, 0) + usage[name] for name in usage}, usage
        info = {"total_token_usage": self.total, "last_token_usage": self.last} if self.total else None
        self.event("token_count", after, info=info, rate_limits={"primary": {"used_percent": 4.0}})

    def copy_from(self, parent: "Rollout", *, with_counts: bool = True) -> None:
        """The parent's lines so far, with new times."""
        for row in parent.rows:
            if with_counts or row["payload"].get("type") != "token_count":
                self.line(row["type"], row["payload"], after=int(len(self.rows) % 4 == 0))
        self.total, self.last = parent.total, parent.last
