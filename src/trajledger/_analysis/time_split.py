"""Divides a session's wall time, so that each moment is in exactly one part."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .._model import columns
from .._model.block import Ints
from .._model.entities import CALL_KINDS, Record, Request
from .._model.late import pd
from .._store.frames import frame_of
from .._store.snapshot import Snapshot
from .._store.spawns import spawning_call

PARTS = ("model", "tools", "compaction", "retries", "waiting")
# Where work overlaps, the first of these gets the time. So a call that runs a sub-agent or other calls
# gives way to their work, and to their waits for approval.
_PRECEDENCE = ("compaction", "model", "retries", "tools", "approvals", "outer_tools")
_LEAST_WAIT_WITH_A_KEY_US = 1_000_000


class Span(NamedTuple):
    key: str
    start: float
    end: float


def retrying_until(request: Request, snapshot: Snapshot) -> float | None:
    """When the attempt began that did not fail. None if no time is known to be lost."""
    if request.status == "error":
        return request.end
    if request.attempts == 1:
        return None
    attempts = snapshot.by_id[request.agent].source.payload(request).attempts
    if len(attempts) < 2:
        return None
    return attempts[-2].end if attempts[-1].start is None else attempts[-1].start


def spawning_calls(snapshot: Snapshot) -> set[str | None]:
    """The keys of the calls that ran a sub-agent."""
    agents = snapshot.agents
    named = {spawn.call for agent in agents for spawn in agent.spawns if spawn.child in snapshot.by_id}
    return {spawning_call(snapshot, agent) for agent in agents} | named


def time_split(records: Sequence[Record], requests: Sequence[Request], snapshot: Snapshot) -> pd.DataFrame:
    work = [record for record in records if record.kind != "event" and not record.inherited]
    spans: dict[str, list[Span]] = {part: [] for part in _PRECEDENCE}
    occurring: set[str] = set()
    outer = {record.parent for record in work} | spawning_calls(snapshot)
    for part, key, start, end in _spans(work, requests, snapshot):
        occurring.add(part)
        if start is not None and end is not None and end > start:
            spans[part].append(Span(key, start, end))
    keys = {part: [span.key for span in spans[part]] for part in _PRECEDENCE}
    timed = {part for part in _PRECEDENCE if spans[part]}
    spans["outer_tools"] = [span for span in spans["tools"] if span.key in outer]
    spans["tools"] = [span for span in spans["tools"] if span.key not in outer]
    everything: list[Record | Request] = [*work, *requests]
    # Whole microseconds add up exactly.
    edges = np.unique(
        _microseconds([t for each in everything for t in (each.start, each.end) if t is not None])
    )
    bounds = {part: _microseconds([t for _, *ends in spans[part] for t in ends]) for part in _PRECEDENCE}
    edges = np.unique(np.concatenate([edges, *bounds.values()]))
    lengths, is_free = np.diff(edges), np.ones(max(len(edges) - 1, 0), dtype=np.bool_)
    totals = {}
    for part in _PRECEDENCE:
        places = edges.searchsorted(bounds[part])
        depth = np.bincount(places[::2], minlength=len(edges)) - np.bincount(
            places[1::2], minlength=len(edges)
        )
        is_busy = np.cumsum(depth)[:-1] > 0
        totals[part] = int(lengths[is_busy & is_free].sum())
        is_free &= ~is_busy
    totals["tools"] += totals.pop("outer_tools")
    totals["waiting"] = totals.pop("approvals") + int(lengths[is_free].sum())
    waits_end = set(edges[1:][is_free & (lengths >= _LEAST_WAIT_WITH_A_KEY_US)].tolist())
    keys["waiting"] = [
        r.key
        for r in work
        if _is_question(r) or r.wait_ms or (r.start is not None and round(r.start * 1000) in waits_end)
    ]
    wall = sum(totals.values())
    # Work that the log gives no length did not take 0.
    known = [len(edges) and (part not in occurring or part in timed) for part in PARTS]
    times = [totals[part] if is_known else np.nan for part, is_known in zip(PARTS, known, strict=True)]
    return frame_of(
        columns.TIME_SPLIT,
        PARTS,
        part=PARTS,
        duration_ms=[time / 1000 for time in times],
        share=[time / wall if wall else None for time in times],
        keys=[keys[part] for part in PARTS],
    )


def _spans(
    records: Sequence[Record], requests: Sequence[Request], snapshot: Snapshot
) -> Iterator[tuple[str, str, float | None, float | None]]:
    for record in records:
        if record.wait_ms and record.start is not None:
            yield "approvals", record.key, record.start - record.wait_ms, record.start
        if record.kind in CALL_KINDS and not _is_question(record):
            yield "tools", record.key, record.start, record.end
        elif record.kind == "compaction" and record.request is None:
            yield "compaction", record.key, record.start, record.end
        elif record.kind in ("assistant", "thinking") and record.request is None:
            yield "retries" if record.status == "error" else "model", record.key, record.start, record.end
    for request in requests:
        start, end = request.start, request.end
        if request.purpose == "compaction":
            yield "compaction", request.key, start, end
            continue
        if start is not None and (until := retrying_until(request, snapshot)) is not None:
            until = max(start, until if end is None else min(until, end))
            yield "retries", request.key, start, until
            start = until
        yield "model", request.key, start, end


def _is_question(record: Record) -> bool:
    return record.action == "ask"


def _microseconds(times: list[float]) -> Ints:
    return np.rint(np.array(times, dtype=np.float64) * 1000).astype(np.int64)
