"""Gathers a session's events, in the server's order: streams by run, catalog steps, then the MCP audit."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

from ...values import Json, count, fields, items, text
from ..entries import Entry
from .events import Event, event_of
from .files import Files, is_safe
from .projection import Load, held

_TORN = "the last line is only half written"


class Collector:
    def __init__(self, files: Files, session: str, subagents: dict[str, Json]) -> None:
        self._files, self._session, self._subagents = files, session, subagents
        self._main = f"main:{session}"

    def events(self, imported_runs: Collection[str]) -> list[Event]:
        events = [event for run in self._runs() if run not in imported_runs for event in self._run(run)]
        streamed = {(event.entry.agent_id, event.step_id) for event in events if event.step_id}
        others = [
            *(e for e in self._steps() if (e.entry.agent_id, e.step_id) not in streamed),
            *self._audit(),
        ]
        return events + [event for event in others if event.session_run not in imported_runs]

    def _runs(self) -> list[str]:
        name = f"session-runs/{self._session}.json"
        rows = [row for row in self._files.rows(name) if self._files.allows(row.get("id"), name)]
        rows.sort(key=lambda row: (count(row, "queueOrder") or 0, text(row, "createdAt") or ""))
        runs = dict.fromkeys(row["id"] for row in rows)
        folder = f"run-events/{self._session}"
        for run in (found.removesuffix(".json") for found in self._files.names_in(folder)):
            if is_safe(run) and run not in runs:
                # Where the list is a link, that is the cause.
                if not (self._files.root / name).is_symlink():
                    self._files.report(name, f"run {run} has events and is not listed, so it is put last")
                runs[run] = None
        return list(runs)

    def _run(self, run: str) -> Iterator[Event]:
        events = self._stream(run, "main", self._main)
        present = self._files.names_in(f"run-events/{self._session}/{run}")
        # A sub-agent that the catalog has lost still has its stream.
        streamed = [
            name[9:-6] for name in present if name.startswith("subagent-") and name.endswith(".jsonl")
        ]
        order = {name: i for i, name in enumerate(self._subagents)}
        for child in sorted(filter(is_safe, streamed), key=lambda name: order.get(name, len(order))):
            events += self._stream(run, f"subagent-{child}", f"subagent:{child}")
        yield from events
        owners = {event.call_id: event.entry.agent_id for event in events if event.call_id}
        names = set(present)
        for call_id, owner in owners.items():
            if is_safe(call_id) and f"tool-{call_id}.jsonl" in names:
                yield from self._stream(run, f"tool-{call_id}", owner)

    def _stream(self, run: str, stream: str, agent: str) -> list[Event]:
        folder = f"run-events/{self._session}/{run}"
        name = f"{folder}/{stream}.jsonl"
        found = [
            self._event(run, stream, agent, line, row, name, number)
            for number, line, row in self._files.lines(name, _TORN)
        ]
        if stream == "main":
            old = f"{folder}.json"
            found += [
                self._event(run, stream, agent, line, held(line), old) for line in self._files.rows(old)
            ]
        unique = {event.entry.sequence: event for event in reversed(found) if event}
        if len(unique) < sum(event is not None for event in found):
            self._files.report(name, "a sequence number repeats, and only its first line is read")
        return sorted(unique.values(), key=lambda event: event.entry.sequence or 0)

    def _event(
        self, run: str, stream: str, agent: str, line: Any, row: Load, name: str, number: int | None = None
    ) -> Event | None:
        sequence, created, event = count(line, "sequence"), text(line, "createdAt"), fields(line, "event")
        if sequence is None or created is None or not event:
            self._files.report(name, "a line lacks its sequence number, its time or its event", number)
            return None
        entry = Entry(f"event:{run}:{stream}:{sequence}", agent, "", stream_id=stream, sequence=sequence)
        return event_of(event, row, entry, run, created)

    def _steps(self) -> Iterator[Event]:
        for name, child in self._subagents.items():
            for step in items(child, "steps"):
                event = {"type": "subagent.step", "subagentId": name, "step": step}
                run, created = text(child, "parentTurnId"), text(step, "createdAt")
                own = f"subagent-step:{name}:{text(step, 'id')}"
                yield _loose(event, own, f"subagent:{name}", run, created)

    def _audit(self) -> Iterator[Event]:
        callers: defaultdict[tuple[str | None, str | None], set[str]] = defaultdict(set)
        for name, child in self._subagents.items():
            for call_id in filter(None, (text(step, "toolCallId") for step in items(child, "steps"))):
                callers[text(child, "parentTurnId"), call_id].add(name)
        for row in self._files.rows(f"mcp-invocations/{self._session}.json"):
            run, agent = text(row, "turnId"), self._main
            owners = {run} if run in self._subagents else callers[run, text(row, "toolCallId")]
            if len(owners) == 1:
                (owner,) = owners
                run, agent = text(self._subagents[owner], "parentTurnId"), f"subagent:{owner}"
            event = {"type": "mcp.invocation"} | row
            yield _loose(event, f"mcp:{text(row, 'id')}", agent, run, text(row, "startedAt"))


def _loose(event: Json, name: str, agent: str, run: str | None, created: str | None) -> Event:
    entry = Entry(f"event:{name}", agent, "", stream_id="events")
    return event_of(event, held({"event": event}), entry, run, created)
