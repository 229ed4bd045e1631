"""The rows that a scan keeps of each session. Nothing else of a log leaves its worker."""

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import product
from typing import NamedTuple, TypeVar, cast

import zstandard
from msgspec import Struct, msgpack
from msgspec.structs import replace

from .._analysis.analysis import Analysis
from .._analysis.findings.finding import Finding
from .._analysis.pricing import bills_of, priced
from .._model.collector import collector_paused
from .._model.entities import NO_USAGE, Count, Metadata, Problem, Record, Reported, Request, SumKind, Usage
from .._model.text import preview
from .._readers.base import Log
from .._readers.built_in import is_built_in
from .._readers.registry import opener
from .._readers.survey import Listed
from .._storage.dependencies import Dependencies, not_noting, noting
from .._storage.folder_filter import FolderFilter, filtering_folders
from .._store.cache.database import Cache
from .._store.cache.results import Outcome, packed
from .._store.store import Store
from .._store.tables import Tables
from .batches import failure_of
from .fingerprints import Fingerprints
from .listed_costs import ListedCosts, listed_costs
from .relatives import Crowds
from .traits import call_traits, request_traits

Row = TypeVar("Row")

_REQUESTS, _CALLS = msgpack.Decoder(list[Request]), msgpack.Decoder(list[Record])
_FINDINGS = msgpack.Decoder(list[Finding])
_RECORDS_HELD, _RECORDS_A_SESSION = 2000, 20


class Job(NamedTuple):
    """The sessions of one path."""

    sessions: list[Listed]
    # The files that their reader has to see in a crowded folder.
    relatives: set[str]
    cache: Cache | None
    # Of its one session, where that stands for the file.
    checksum: int | None = None
    # Whether its reader's state is worth keeping.
    may_grow: bool = False

    def store_of(self, log: Log | Callable[[], Log]) -> Store:
        return Store(log, cache=self.cache if self.may_grow else None)


class Facts(Struct, array_like=True):
    listed: Listed
    id: str
    title: str | None
    start: float | None
    end: float | None
    complete: bool
    unknown: frozenset[Count]
    reported: Reported
    # What those sums add to its requests: in tokens, of what kind, and as rows to price.
    beyond: Usage
    sum_kind: SumKind | None
    rests: list[Request]
    metadata: Metadata
    # Agents at work whose requests the log does not show.
    silent_agents: int
    files: list[str]
    problems: tuple[Problem, ...]
    # Of its requests and calls, copies included.
    rows: int


class Read(Struct, array_like=True):
    facts: Facts
    # The table of sessions needs only their traits, so they stay compressed.
    requests: bytes
    calls: bytes
    findings: bytes
    finding_count: int
    models: list[str | None]
    request_traits: bytes
    call_traits: bytes
    # Three for each row, of eight bytes.
    request_marks: bytes
    call_marks: bytes
    costs: ListedCosts

    def request_rows(self) -> list[Request]:
        return _decoded(self.requests, _REQUESTS)

    def call_rows(self) -> list[Record]:
        return _decoded(self.calls, _CALLS)

    def finding_rows(self) -> list[Finding]:
        return _decoded(self.findings, _FINDINGS)


JobRows = tuple[list[Read], list[Problem]]


def encodable(text: str) -> str:
    """A file's name need not be UTF-8, and Arrow's strings must."""
    return text.encode(errors="backslashreplace").decode()


def read_jobs(crowds: Crowds, jobs: Sequence[Job]) -> list[Outcome]:
    """Each is of `JobRows`."""
    readings = [_Reading(job, crowds.showing(job.relatives)) for job in jobs]
    loaded = (each for reading in readings for each in reading.loaded())
    with collector_paused():
        while _read_some(loaded):
            # Now all that they were read into is garbage, and young.
            gc.collect(0)
    return [packed((each.sessions, each.problems), each.dependencies) for each in readings]


class _Reading:
    """Of one job. Its steps take turns with those of others."""

    def __init__(self, job: Job, entries: FolderFilter) -> None:
        self._job, self._entries, self.dependencies = job, entries, Dependencies()
        self.sessions, self.problems = list[Read](), list[Problem]()

    def loaded(self) -> Iterator[tuple["_Reading", Listed, Tables]]:
        job, ready = self._job, list[Callable[[Listed], Log]]()
        with self.step(job.sessions[0]):
            ready.append(opener(job.sessions))
        for open_session, listed in product(ready, job.sessions):
            found = []
            with self.step(listed):
                found.append(Tables(job.store_of(open_session(listed)).whole()))
            # Outside the step, whose context would hold for the caller too.
            if found:
                yield self, listed, found.pop()

    @contextmanager
    def step(self, listed: Listed) -> Iterator[None]:
        """An error in it is a problem of that log."""
        files = noting(self.dependencies) if self._job.checksum is None else not_noting()
        try:
            with filtering_folders(self._entries), files:
                yield
        except Exception as error:
            self.problems.append(Problem(str(listed.listing.path), None, failure_of(error).cause))


def _read_some(pending: Iterator[tuple[_Reading, Listed, Tables]]) -> bool:
    """Pricing a small session takes as long as pricing a hundred, so a few are taken together."""
    loaded, held, start = [], 0, 0
    while held < _RECORDS_HELD and (each := next(pending, None)):
        loaded.append(each)
        held += _RECORDS_A_SESSION + len(each[2].record_rows)
    if not loaded:
        return False
    costs = priced(bills_of([row for *_, tables in loaded for row in tables.request_rows]))
    packer = zstandard.ZstdCompressor(1)
    for reading, listed, tables in loaded:
        analysis = Analysis(tables, is_fresh=True)
        analysis.priced = costs.between(start, start := start + len(tables.request_rows))
        with reading.step(listed):
            reading.sessions.append(_read(listed, tables, analysis, packer))
    return True


def _read(listed: Listed, tables: Tables, analysis: Analysis, packer: zstandard.ZstdCompressor) -> Read:
    facts = _facts_of(listed, tables, analysis.rests)
    marks = Fingerprints(tables, facts.id)
    models = list(dict.fromkeys(request.model for request in tables.request_rows))
    read = Read(
        facts,
        _encoded([replace(request, lines=(), note=None) for request in tables.request_rows], packer),
        _encoded([replace(call, lines=(), note=None) for call in tables.call_rows], packer),
        _encoded(analysis.findings, packer),
        len(analysis.findings),
        models,
        request_traits(tables.request_rows, models, facts.id).tobytes(),
        call_traits(tables.call_rows, tables.request_rows).tobytes(),
        marks.of_requests(),
        marks.of_calls(),
        listed_costs(analysis.priced),
    )
    if not is_built_in(listed.format):
        # It can give a value of any type, which is to be its log's problem.
        read.request_rows(), read.call_rows(), read.finding_rows()
    return read


def _encoded(rows: list[Row], packer: zstandard.ZstdCompressor) -> bytes:
    """They stay a list where a text is no UTF-8, as a file's name need not be."""
    try:
        return packer.compress(msgpack.encode(rows)) if rows else b""
    except (UnicodeError, OverflowError):
        return cast(bytes, rows)


def _decoded(rows: bytes, decoder: msgpack.Decoder[list[Row]]) -> list[Row]:
    if not isinstance(rows, bytes):
        return rows
    return decoder.decode(zstandard.decompress(rows)) if rows else []


def _facts_of(listed: Listed, tables: Tables, rests: list[Request]) -> Facts:
    snapshot, (start, end) = tables.snapshot, tables.span()
    prompts = (it.preview for it in snapshot.main.records() if it.kind == "user" and not it.inherited)
    title = snapshot.main.title or snapshot.main.label or listed.listing.title or next(prompts, None)
    silent = {agent.id for agent in snapshot.agents if "requests" in agent.unknown}
    return Facts(
        listed=listed,
        id=encodable(snapshot.log.id),
        title=preview(title) if title else None,
        start=start,
        end=end,
        complete=not snapshot.cut_short,
        unknown=snapshot.unknown,
        reported=snapshot.reported or Reported(),
        beyond=snapshot.reported.beyond(snapshot.usage) if snapshot.reported else NO_USAGE,
        sum_kind=snapshot.sum_kind,
        rests=rests,
        metadata=snapshot.main.metadata,
        silent_agents=len(silent and silent - {request.agent for request in tables.request_rows}),
        files=[agent.file for agent in snapshot.agents],
        problems=snapshot.problems,
        rows=len(tables.request_rows) + len(tables.call_rows),
    )
