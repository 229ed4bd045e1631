"""Counts the requests and input tokens of the Claude Code transcripts below a folder.

It shares no code with the package, and so is a check on `tl.scan(folder).totals()`:

    python scripts/tally_claude_code.py FOLDER
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PARTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


def entries(path: Path) -> Iterator[dict[str, Any]]:
    """A line may hold several."""
    decoder = json.JSONDecoder()
    with path.open(encoding="utf-8-sig", errors="replace", newline="\n") as file:
        for rest in map(str.strip, file):
            while rest.startswith("{"):
                try:
                    entry, end = decoder.raw_decode(rest)
                except ValueError:
                    break
                yield entry
                rest = rest[end:].lstrip()


def prompt_size(usage: dict[str, Any]) -> int:
    return sum(usage.get(part) or 0 for part in PARTS)


def tally(folder: Path) -> dict[str, list[int]]:
    """The input tokens of each request, by what tells of it."""
    # By the response's id and prompt size, since a relay may repeat one id.
    own: dict[tuple[str, int], int] = {}
    quoted: dict[tuple[str, int], int] = {}
    # A sub-agent's closing reply has no id, and is known by the agent and its prompt size.
    closing, replied, filed = set[tuple[str, int]](), set[tuple[str, int]](), set[str]()
    compactions: dict[str, int] = {}
    for path in [*folder.rglob("*.jsonl"), *folder.rglob("calls.jsonl.record")]:
        for entry in entries(path):
            found, agent, told = own, entry.get("agentId", ""), entry.get("toolUseResult")
            filed.add(agent)
            if isinstance(told, dict) and "agentId" in told and "usage" in told:
                closing.add((told["agentId"], prompt_size(told["usage"])))
            if (call := entry.get("attachment", {})).get("source") == "compact" and "came" in call:
                compactions[entry["uuid"]] = prompt_size(call["came"].get("usage", {}))
            if entry.get("data", {}).get("type") == "agent_progress":
                found, agent, entry = quoted, entry["data"]["agentId"], entry["data"]["message"]
            message = entry.get("message")
            if entry.get("type") == "assistant" and message and message.get("model") != "<synthetic>":
                usage = message.get("usage") or {}
                extra = [
                    it
                    for it in usage.get("iterations") or ()
                    if it["type"] in ("advisor_message", "compaction")
                ]
                name = message.get("id") or entry["uuid"], prompt_size(usage)
                found[name] = max(found.get(name, 0), sum(map(prompt_size, [usage, *extra])))
                replied.add((agent, name[1]))
    return {
        "assistant lines": list(own.values()),
        "progress lines": [size for name, size in quoted.items() if name not in own],
        "closing replies": [size for agent, size in closing - replied if agent not in filed],
        "compactions": list(compactions.values()),
    }


if __name__ == "__main__":
    parts = tally(Path(sys.argv[1]))
    parts["total"] = [size for sizes in parts.values() for size in sizes]
    for source, sizes in parts.items():
        print(f"{source:16}{len(sizes):10,} requests{sum(sizes):18,} input tokens")
