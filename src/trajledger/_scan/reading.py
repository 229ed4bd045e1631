"""The second pass: a batch of sessions as columns. Nothing else of a log leaves its worker."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._analysis.pricing import bills_of
from .._model import columns
from .._model.block import Ints
from .._model.entities import TOKEN_FIELDS, Count, Problem, Record, Reported, Request
from .._model.text import preview
from .._readers.registry import opener
from .._readers.survey import Listed
from .._storage.folder_filter import filtering_folders
from .._store.frames import frame_of
from .._store.store import Store
from .._store.tables import Tables
from .batches import failure_of
from .fingerprints import Fingerprints
from .relatives import Crowds


class Job(NamedTuple):
    """The sessions of one path."""

    sessions: list[Listed]
    relatives: set[str]


class Facts(NamedTuple):
    listed: Listed
    id: str
    title: str | None
    start: float | None
    end: float | None
    complete: bool
    unknown: frozenset[Count]
    reported: Reported
    # Agents at work whose requests the log does not show.
    silent_agents: int
    files: list[str]
    # The files that its reader has to see in a crowded folder.
    relatives: set[str]
    problems: tuple[Problem, ...]
    requests: int
    calls: int


@dataclass
class Batch:
    """The rows of each session follow those of the one before."""

    sessions: list[Facts]
    problems: list[Problem]
    requests: pd.DataFrame
    bills: pd.DataFrame
    tools: pd.DataFrame
    request_marks: Ints
    call_marks: Ints
    # For each call, the row of its request, or -1.
    call_requests: Ints


def encodable(text: str) -> str:
    """A file's name need not be UTF-8, and Arrow's strings must."""
    return text.encode(errors="backslashreplace").decode()


def read_jobs(crowded: Mapping[str, Sequence[str]], jobs: Sequence[Job]) -> Batch:
    rows, crowds = _Rows(), Crowds(crowded)
    for job in jobs:
        with filtering_folders(crowds.showing(job.relatives) if crowded else None):
            open_session = opener(job.sessions)
            for listed in job.sessions:
                try:
                    rows.add(listed, job.relatives, Tables(Store(open_session(listed)).whole()))
                except Exception as error:
                    rows.problems.append(Problem(str(listed.listing.path), None, failure_of(error).cause))
    return rows.batch()


class _Rows:
    def __init__(self) -> None:
        self.problems: list[Problem] = []
        self._sessions: list[Facts] = []
        self._requests: list[Request] = []
        self._calls: list[Record] = []
        self._call_requests: list[int] = []
        self._request_marks, self._call_marks = bytearray(), bytearray()

    def add(self, listed: Listed, relatives: set[str], tables: Tables) -> None:
        facts = _facts_of(listed, relatives, tables)
        marks = Fingerprints(tables, facts.id)
        of_requests, of_calls = b"".join(marks.of_requests()), b"".join(marks.of_calls())
        row_of = {request.key: row for row, request in enumerate(tables.request_rows, len(self._requests))}
        self._call_requests += [row_of.get(call.request or "", -1) for call in tables.call_rows]
        self._sessions.append(facts)
        self._requests += tables.request_rows
        self._calls += tables.call_rows
        self._request_marks += of_requests
        self._call_marks += of_calls

    def batch(self) -> Batch:
        requests = self._requests
        numbers = [number for each in self._sessions for number in range(1, each.requests + 1)]
        tokens = {name: [getattr(request.usage, name) for request in requests] for name in TOKEN_FIELDS}
        return Batch(
            self._sessions,
            self.problems,
            frame_of(columns.REQUESTS, requests, number=numbers, **tokens),
            bills_of(requests),
            frame_of(columns.TOOLS, self._calls),
            np.frombuffer(self._request_marks, "<i8").reshape(-1, 3),
            np.frombuffer(self._call_marks, "<i8").reshape(-1, 3),
            np.array(self._call_requests, dtype=np.int64),
        )


def _facts_of(listed: Listed, relatives: set[str], tables: Tables) -> Facts:
    snapshot = tables.snapshot
    own = [record for record in tables.record_rows if record.kind != "event" and not record.inherited]
    times = [time for record in own for time in (record.start, record.end) if time]
    prompt = next((record.preview for record in own if record.kind == "user"), None)
    title = snapshot.main.title or snapshot.main.label or listed.listing.title or prompt
    silent = {agent.id for agent in snapshot.agents if "requests" in agent.unknown}
    return Facts(
        listed=listed,
        id=encodable(snapshot.log.id),
        title=preview(title) if title else None,
        start=min(times, default=None),
        end=max(times, default=None),
        complete=not snapshot.cut_short,
        unknown=snapshot.unknown,
        reported=snapshot.reported or Reported(),
        silent_agents=len(silent and silent - {request.agent for request in tables.request_rows}),
        files=[agent.file for agent in snapshot.agents],
        relatives=relatives,
        problems=snapshot.problems,
        requests=len(tables.request_rows),
        calls=len(tables.call_rows),
    )
