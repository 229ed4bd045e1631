"""Writes trajectories of both versions, and tallies what a reader should find in them."""

import json
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

Json = dict[str, Any]

TOKENS = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens", "reasoning_tokens")
MODEL = "claude-sonnet-4-5"
_START = datetime(2026, 10, 1, 9, tzinfo=UTC)


def at(seconds: float) -> str:
    return (_START + timedelta(seconds=seconds)).isoformat().replace("+00:00", "Z")


def present(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def json_lines(rows: list[Json]) -> bytes:
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()


@dataclass
class Tally:
    """Figures in trajledger's terms, whatever the log's."""

    counts: Counter[str] = field(default_factory=Counter)
    agents: set[str] = field(default_factory=set)

    def request(self, agent: str, *tokens: int | None) -> Json:
        """`tokens` are in the order of `TOKENS`. Gives them as v2 metrics."""
        usage = present(**dict(zip(TOKENS, tokens, strict=False)))
        self.counts.update(usage | {"requests": 1, "requests_without_usage": int(not usage)})
        self.agents.add(agent)
        return usage

    def call(self, failed: bool | None) -> None:
        self.counts.update({"tool_calls": 1} | present(tool_errors=None if failed is None else int(failed)))

    def case(self, name: str, path: str, why: str, problems: int = 0, **more: Any) -> Json:
        totals = {part: self.counts.get(part) for part in ("requests", *TOKENS, "tool_errors")}
        totals |= {part: self.counts[part] for part in ("tool_calls", "requests_without_usage")}
        head = {"name": name, "open": path, "why": why, "totals": totals | {"agents": len(self.agents)}}
        return head | {"problems": problems, "complete": True} | more


@dataclass
class Tool:
    name: str
    arguments: Any
    result: Any
    failed: bool | None = None
    # More fields of its result.
    more: Json = field(default_factory=dict)


class Document:
    """A v1 trajectory."""

    def __init__(
        self, tally: Tally, name: str, minor: int = 7, start: float | None = None, **root: Any
    ) -> None:
        self.tally, self.name, self.minor, self.clock = tally, name, minor, start
        self.steps: list[Json] = []
        agent = {"name": name, "version": "1.0", "model_name": MODEL} | root.pop("agent", {})
        self.root: Json = {"schema_version": f"ATIF-v1.{minor}", **root, "agent": agent, "steps": self.steps}

    def step(self, source: str, message: Any, wait: float = 1, **more: Any) -> Json:
        self.clock = None if self.clock is None else self.clock + wait
        time = None if self.clock is None else at(self.clock)
        self.steps.append(
            present(step_id=len(self.steps) + 1, timestamp=time, source=source, message=message, **more)
        )
        return self.steps[-1]

    def reply(self, message: str, tokens: tuple[int | None, ...], *tools: Tool, **more: Any) -> Json:
        usage = self.tally.request(more.get("extra", {}).get("agent_id", self.name), *tokens)
        prompt, cached = usage.get("input_tokens"), usage.get("cache_read_tokens")
        extra = present(
            cache_creation_input_tokens=usage.get("cache_write_tokens"),
            reasoning_tokens=usage.get("reasoning_tokens"),
        )
        metrics = present(
            prompt_tokens=prompt - cached if prompt and cached and self.minor < 2 else prompt,
            completion_tokens=usage.get("output_tokens"),
            cached_tokens=cached,
            cost_usd=more.pop("cost", None),
            extra=extra or None,
        )
        return self.step("agent", message, metrics=metrics or None, **self.calls(*tools), **more)

    def calls(self, *tools: Tool) -> Json:
        calls, results = [], []
        for number, tool in enumerate(tools, 1):
            self.tally.call(tool.failed)
            calls.append(
                {"tool_call_id": f"call_{number}", "function_name": tool.name, "arguments": tool.arguments}
            )
            marks = None if tool.failed is None else {"is_error": tool.failed}
            result = {"source_call_id": f"call_{number}", "content": tool.result, "extra": marks}
            results.append(present(**result | tool.more))
        return {"tool_calls": calls, "observation": {"results": results}} if tools else {}

    def copy(self, steps: list[Json]) -> None:
        for step in steps:
            self.steps.append(step | {"step_id": len(self.steps) + 1, "is_copied_context": True})

    def content(self, indent: int | None = 1, sort_keys: bool = False) -> bytes:
        return json.dumps(self.root, indent=indent, sort_keys=sort_keys, ensure_ascii=False).encode() + b"\n"
