"""A session as it is written: each event goes to the folder, and its entry to the export."""

import random
import uuid
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from ..writer import Files, Json
from .store import Store, catalog, dumps, json_lines

MODEL = {"id": "profile-1", "model": "orchard-large", "name": "Orchard Large"}
UNTIMED = "some records have no recorded time, so they are listed and not drawn"
_TOKENS = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens", "reasoning_tokens")
_FOLDED = ("assistant.delta", "assistant.thinking.delta", "tool.output")


def iso(time: int) -> str:
    moment = datetime(2026, 10, 1, 9, tzinfo=UTC) + timedelta(milliseconds=time)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


@dataclass
class Written:
    """Neighbouring lines of one stream, and the entry that they make. No entry if the server drops them."""

    run: str
    stream: str
    events: list[tuple[int, Json]]
    entry: Json | None
    value: Any = None
    context: Json | None = None


@dataclass
class Tally:
    usages: list[tuple[int | None, ...] | None] = field(default_factory=list)
    failures: list[bool] = field(default_factory=list)
    agents: set[str] = field(default_factory=set)

    def totals(self) -> Json:
        columns = [[u[i] for u in self.usages if u] for i in range(len(_TOKENS))]
        known = [[n for n in column if n is not None] for column in columns]
        return {
            "requests": len(self.usages),
            **{name: sum(values) if values else None for name, values in zip(_TOKENS, known, strict=True)},
            "tool_calls": len(self.failures),
            "tool_errors": sum(self.failures),
            "agents": len(self.agents),
            "requests_without_usage": self.usages.count(None),
        }


class Session:
    def __init__(self, seed: int, title: str) -> None:
        self._random = random.Random(seed)
        self.id, self.title = self.new_id(), title
        self.main = f"main:{self.id}"
        self.store, self.tally = Store(), Tally()
        self.runs: list[Json] = []
        self.subagents: list[Json] = []
        self.audit: list[Json] = []
        self.written: list[Written] = []
        # Export lines of the entries that come from no stream.
        self.others: list[Json] = []
        self.warnings: list[str] = []
        self.array_runs: set[str] = set()

    def new_id(self) -> str:
        return str(uuid.UUID(int=self._random.getrandbits(128), version=4))

    def begin(self, prompt: str, time: int, *, journaled: bool = False) -> str:
        run = self.new_id()
        self.runs.append({"id": run, "prompt": prompt, "queueOrder": len(self.runs), "createdAt": iso(time)})
        started = {"type": "run.started", "runId": run, "model": MODEL}
        self.plain(run, time, started, None if journaled else "lifecycle")
        return run

    def plain(
        self, run: str, time: int, event: Json, kind: str | None = "lifecycle", **entry: Any
    ) -> Written:
        """An event of the main stream that has no evidence."""
        name = event["type"]
        fields = {"agentId": self.main, "kind": kind, "eventType": name, "label": name, "runId": run} | entry
        self.written.append(Written(run, "main", [(time, event)], fields if kind else None))
        return self.written[-1]

    def other(self, entry: Json, value: Any, context: Json | None = None) -> None:
        line = {"type": "entry", "entry": {"timestamp": None} | entry, "value": value}
        self.others.append(line | ({"context": context} if context else {}))

    def folder(self) -> Files:
        listed = [{"id": self.id, "title": self.title, "createdAt": iso(0)}]
        files = self.store.files | {
            "catalog.sqlite": catalog({"sessions": listed, "subagents": self.subagents}),
            "versioning/refs.sqlite": self.store.refs(),
            f"session-runs/{self.id}.json": dumps(self.runs),
            f"mcp-invocations/{self.id}.json": dumps(self.audit),
        }
        for (run, stream), rows in self._numbered()[0].items():
            if run in self.array_runs and stream == "main":
                files[f"run-events/{self.id}/{run}.json"] = dumps(rows)
            else:
                files[f"run-events/{self.id}/{run}/{stream}.jsonl"] = json_lines(rows)
        return files

    def export(self) -> bytes:
        lines = [*self._numbered()[1], *self.others]
        timed = sorted((x for x in lines if x["entry"]["timestamp"]), key=lambda x: x["entry"]["timestamp"])
        untimed = [line for line in lines if not line["entry"]["timestamp"]]
        children = [
            {"id": f"subagent:{child['id']}", "label": child["input"]["description"], "parentId": self.main}
            | {"parentRunId": child["parentTurnId"]}
            for child in self.subagents
        ]
        header = {
            "type": "trajectory",
            "schemaVersion": 1,
            "sessionId": self.id,
            "capturedAt": iso(10**8),
            "agents": [{"id": self.main, "label": "Main Agent"}, *children],
            "entries": [line["entry"] for line in timed],
            "untimedEntries": [line["entry"] for line in untimed],
            "warnings": self.warnings + [UNTIMED] * bool(untimed),
        }
        marker = {"type": "complete", "entries": len(lines), "capturedAt": iso(10**8)}
        return json_lines([header, *timed, *untimed, marker])

    def _numbered(self) -> tuple[dict[tuple[str, str], list[Json]], list[Json]]:
        streams: defaultdict[tuple[str, str], list[Json]] = defaultdict(list)
        lines = []
        for each in sorted(self.written, key=lambda each: each.events[0][0]):
            rows, first = streams[each.run, each.stream], len(streams[each.run, each.stream])
            for time, event in each.events:
                rows.append({"createdAt": iso(time), "sequence": len(rows) + 1, "event": event})
            if each.entry is not None:
                lines.append(_line(each, each.entry, rows[first:]))
        return streams, lines


def _line(written: Written, fields: Json, rows: list[Json]) -> Json:
    run, stream, first = written.run, written.stream, rows[0]
    place = {"timestamp": first["createdAt"], "streamId": stream, "sequence": first["sequence"]}
    entry = {"id": f"event:{run}:{stream}:{first['sequence']}"} | fields | place
    value = written.value or first["event"]
    if entry["eventType"] in _FOLDED:
        owner = {"agentId": entry["agentId"], "streamId": stream, "runId": run}
        value = value | {"packets": [{"id": f"{run}:{stream}:{r['sequence']}"} | owner | r for r in rows]}
        entry["endTime"] = rows[-1]["createdAt"]
    line = {"type": "entry", "entry": entry, "value": value}
    return line | ({"context": written.context} if written.context else {})
