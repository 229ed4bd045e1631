"""Legacy journals: one file of loop events for each agent run."""

from base64 import urlsafe_b64encode
from collections.abc import Collection, Hashable, Iterator
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

from ...._model.times import iso_milliseconds
from ...values import Json, at, count, fields, text
from ..entries import Agent, Entry, turn_in
from ..trajectory import OnDisk
from .blobs import Blobs, ref_of
from .files import Files, is_safe
from .projection import Projection, kind_of

_TORN = "the last line of a journal is only half written"


class Journal(NamedTuple):
    agent: Agent
    run: str
    lines: list[tuple[Json, OnDisk]]

    def session_run(self, line: Json) -> str | None:
        return self.agent.parent_run_id or text(line, "requestExecutionId")


def journals_of(files: Files, agents: list[Agent], streamed: Collection[Hashable]) -> Iterator[Journal]:
    """`streamed` holds the pairs of agent and agent run that have evidence, which makes a journal moot."""
    for agent in agents:
        folder = f"trajectories/{_encoded(agent.id)}"
        for name in files.names_in(folder):
            if name.endswith(".jsonl") and is_safe(stem := name.removesuffix(".jsonl")):
                lines = list(_lines(files, f"{folder}/{name}", agent.id, stem))
                if lines and (agent.id, run := lines[0][0]["runId"]) not in streamed:
                    yield Journal(agent, run, lines)


def add_journal(projection: Projection, journal: Journal) -> None:
    agent = journal.agent.id
    ends = {_call(line): line for line, _ in reversed(journal.lines) if line["type"] == "tool_execution_end"}
    for _, group in groupby(enumerate(journal.lines), lambda pair: _fold(pair[0], pair[1][0])):
        pieces = [piece for _, piece in group]
        line, name = pieces[0][0], pieces[0][0]["type"]
        end = ends.get(_call(line)) if name == "tool_execution_start" else None
        entry = Entry(
            id=f"journal:{agent}:{journal.run}:{count(line, 'sequence')}",
            agent_id=agent,
            kind=kind_of(name, line),
            label=name,
            timestamp=text(line, "recordedAt"),
            end_time=text(pieces[-1][0] if pieces[1:] else end, "recordedAt"),
            event_type=name,
            context_id=projection.link(ref_of(line.get("contextRef"))),
            run_id=journal.run,
            turn=turn_in(line),
            request_execution_id=text(line, "requestExecutionId"),
            stream_id="journal",
            sequence=count(line, "sequence"),
        )
        load = partial(_value, projection.blobs, [row for _, row in pieces])
        projection.add(entry, load, ref_of(line.get("stateRef")))
        if entry.context_id and (call_id := text(line, "callId")):
            projection.note_call((agent, journal.session_run(line), call_id), entry.context_id)


def _lines(files: Files, name: str, agent: str, encoded_run: str) -> Iterator[tuple[Json, OnDisk]]:
    previous, clock = 0, 0.0
    for number, line, row in files.lines(name, _TORN, needs_newline=True):
        sequence, recorded_at = count(line, "sequence") or 0, text(line, "recordedAt")
        is_own = at(line, "agentId") == agent and _encoded(text(line, "runId") or "") == encoded_run
        if not is_own or not recorded_at or not text(line, "type") or sequence <= previous:
            files.report(name, "the line is malformed, out of order or of another run", number)
            continue
        if sequence > previous + 1:
            files.report(name, "lines are missing before this one", number)
        time = iso_milliseconds(recorded_at) or clock
        if time < clock:
            files.report(name, "the clock went back", number)
        previous, clock = sequence, time
        yield line, row


def _encoded(name: str) -> str:
    return urlsafe_b64encode(name.encode()).decode().rstrip("=")


def _call(line: Json) -> Hashable:
    return text(line, "callId"), text(line, "contextRef", "digest")


def _fold(index: int, line: Json) -> Any:
    if line["type"] != "model_delta":
        return index
    return line["sequence"] - index, line.get("kind"), line.get("responseId"), _call(line)


def _value(blobs: Blobs, rows: list[OnDisk]) -> Json:
    lines = [row() for row in rows]
    payloads = [blobs.value(ref_of(line.get("payloadRef")), "TrajectoryEventPayload") for line in lines]
    return {**fields(payloads[0]), **lines[0], **({"packets": payloads} if payloads[1:] else {})}
