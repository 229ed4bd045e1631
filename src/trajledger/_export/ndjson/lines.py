"""The header, a line for each record, and the end marker."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import BinaryIO

import msgspec

from ..._errors import TrajledgerError
from ..._model.entities import Record, Request
from ..._model.payload import Attempt, Failure, Payload, Setup
from ..._readers.ndjson import wire
from ..._readers.ndjson.wire import to_wire
from ..._storage.lines import MAX_LINE_BYTES
from ..._store.snapshot import AgentLog, Snapshot
from ..._store.track import OnShare
from ..redaction import Redactor
from .header import header_of
from .shared import SharedItems

_NO_SETUP = Setup()
# Raw in JSON, but line breaks to `str.splitlines` and to some editors.
_SEPARATORS = {char.encode(): rb"\u%04x" % ord(char) for char in "\x85\u2028\u2029"}


def write_ndjson(snapshot: Snapshot, file: BinaryIO, redactor: Redactor, on_share: OnShare) -> None:
    on_share(0)
    for agent in snapshot.agents:
        agent.require_intact()
    header, lines = header_of(snapshot, redactor), _Lines(snapshot, redactor)
    total = len(header.entries) + len(header.untimed_entries)
    _write(file, header, "The index")
    entries = (entry for agent in snapshot.agents for entry in lines.entries(agent))
    for done, entry in enumerate(entries):
        on_share(done / total)
        _write(file, entry, f"Record {entry.record.key!r}")
    _write(file, lines.end(total), "The end marker")
    on_share(1)


def _write(file: BinaryIO, line: msgspec.Struct, name: str) -> None:
    data = msgspec.json.encode(line)
    if not data.isascii():
        for separator, escape in _SEPARATORS.items():
            data = data.replace(separator, escape)
    if len(data) > MAX_LINE_BYTES:
        raise TrajledgerError(
            f"{name} needs a line of {len(data) / 2**20:.0f} MiB, and one over {MAX_LINE_BYTES // 2**20} MiB "
            "could not be read back. Share the log itself, or a report."
        )
    file.write(data + b"\n")


class _Lines:
    def __init__(self, snapshot: Snapshot, redactor: Redactor) -> None:
        self._redactor, self._shared = redactor, SharedItems(snapshot.log, redactor)
        # The requests of agents that have no record.
        self._homeless: list[tuple[AgentLog, Request]] = []

    def entries(self, agent: AgentLog) -> Iterator[wire.Entry]:
        """A request rides with its result, or else with the record at its place."""
        records = list(agent.records())
        positions = {record.key: position for position, record in enumerate(records)}
        riders: defaultdict[int, list[Request]] = defaultdict(list)
        for position, request in agent.placed_requests():
            riders[positions.get(request.result or "", min(position, len(records) - 1))].append(request)
        self._homeless += [(agent, request) for request in riders[-1]]
        for position, record in enumerate(records):
            yield self._entry(agent, position, record, riders.get(position, []))
        # Lines read from a file that was replaced meanwhile would belong to other records.
        agent.require_intact()

    def end(self, entries: int) -> wire.Complete:
        requests = [self._request(agent, request, []) for agent, request in self._homeless]
        return wire.Complete(entries, self._redactor.masked, requests, self._shared.take_new())

    def _entry(self, agent: AgentLog, position: int, record: Record, riders: list[Request]) -> wire.Entry:
        payload = agent.source.payload(record)
        detail, raw = self._detail(payload)
        return wire.Entry(
            position,
            to_wire(wire.Record, self._redactor.record(record, payload)),
            detail,
            raw,
            [self._request(agent, request, raw) for request in riders],
            self._shared.take_new(),
        )

    def _request(self, agent: AgentLog, request: Request, beside: list[str]) -> wire.RequestDetail:
        detail, raw = self._detail(agent.source.payload(request))
        places = {event: i for i, event in enumerate(beside)}
        inputs = (agent.source.model_input(request, attempt + 1) for attempt in range(request.attempts))
        return wire.RequestDetail(
            request.key,
            detail,
            [places.get(event, event) for event in raw],
            [self._shared.input(given) for given in inputs if given],
        )

    def _detail(self, original: Payload) -> tuple[wire.Detail, list[str]]:
        # What is shared is redacted once, where it is first written.
        own = self._redactor.payload(replace(original, setup=_NO_SETUP, previous_setup=None, state=None))
        shared = self._shared
        for image in own.images:
            shared.image(image.id)
        detail = to_wire(
            wire.Detail,
            own,
            calls=[to_wire(wire.Call, call) for call in own.calls],
            images=[to_wire(wire.Image, image) for image in own.images],
            failure=_failure(own.failure),
            attempts=[_attempt(each) for each in own.attempts],
            setup=None if original.setup == _NO_SETUP else shared.setup(original.setup),
            previous_setup=original.previous_setup and shared.setup(original.previous_setup),
            state=shared.state(original.state),
        )
        return detail, own.raw


def _attempt(attempt: Attempt) -> wire.Attempt:
    # A log may give a whole number, which is read back as a float.
    delay = None if attempt.retry_delay_ms is None else float(attempt.retry_delay_ms)
    return to_wire(wire.Attempt, attempt, failure=_failure(attempt.failure), retry_delay_ms=delay)


def _failure(failure: Failure | None) -> wire.Failure | None:
    return None if failure is None else to_wire(wire.Failure, failure)
