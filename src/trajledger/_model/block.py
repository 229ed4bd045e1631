"""Blocks are the immutable units that a session is published in, so an append replaces only the last."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate

import numpy as np
from msgspec.structs import astuple
from numpy.typing import NDArray

from .entities import CALL_KINDS, KINDS, NO_USAGE, TOKEN_FIELDS, Action, Record, Request, Turn, Usage

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]

NO_TURN = NO_RUN = -1
KIND_CODES = {kind: code for code, kind in enumerate(KINDS)}


def floats(values: Iterable[float | None]) -> Floats:
    return np.array(list(values), dtype=np.float64)


def run_code(run: str | None) -> int:
    return NO_RUN if run is None else zlib.crc32(run.encode())


def turn_code(record: Record) -> int:
    """Tells a turn from its namesakes in other runs."""
    if record.turn is None:
        return NO_TURN
    return record.turn if record.run is None else record.turn + (run_code(record.run) << 30)


def kind_mask(codes: Ints, kinds: Iterable[str]) -> Mask:
    return _is_among(frozenset(kinds)).take(codes)


@cache
def _is_among(kinds: frozenset[str]) -> Mask:
    return np.array([kind in kinds for kind in KINDS])


@dataclass(frozen=True, eq=False)
class Block:
    """Consecutive records of one agent, and the requests that they belong to."""

    id: int
    # Changes with everything but text, so the Overview can ignore a streaming reply.
    version: int
    records: tuple[Record, ...]
    # Without inherited ones.
    requests: tuple[Request, ...]
    # For each request, how many of the records came before it.
    opened_at: tuple[int, ...]
    # The agent's own turns that start here.
    turns: tuple[Turn, ...]

    @cached_property
    def index(self) -> dict[str, int]:
        return {record.key: i for i, record in enumerate(self.records)}

    @cached_property
    def request_index(self) -> dict[str, int]:
        return {request.key: i for i, request in enumerate(self.requests)}

    @cached_property
    def actions(self) -> frozenset[Action]:
        return frozenset(record.action for record in self.records if record.action)

    @cached_property
    def by_request(self) -> dict[str, list[Record]]:
        return _grouped((record.request, record) for record in self.records)

    @cached_property
    def by_parent(self) -> dict[str, list[Record]]:
        return _grouped((record.parent, record) for record in self.records)

    @cached_property
    def by_message_seq(self) -> dict[int, Record]:
        return {record.message_seq: record for record in self.records if record.message_seq is not None}

    @cached_property
    def running_usage(self) -> list[Usage]:
        """Of no request, of the first, of the first two, and so on."""
        return list(accumulate((request.usage for request in self.requests), initial=NO_USAGE))

    def entities(self) -> tuple[Record | Request, ...]:
        return (*self.records, *self.requests)

    def request_answered_by(self, record: Record) -> Request | None:
        index = self.request_index.get(record.request or "")
        return (
            self.requests[index] if index is not None and self.requests[index].result == record.key else None
        )

    @cached_property
    def columns(self) -> "Columns":
        return Columns(self)


def _grouped(named: Iterable[tuple[str | None, Record]]) -> dict[str, list[Record]]:
    groups: dict[str, list[Record]] = {}
    for name, record in named:
        if name:
            groups.setdefault(name, []).append(record)
    return groups


class Columns:
    """A block as arrays, for filtering. NaN and -1 stand for None."""

    def __init__(self, block: Block) -> None:
        records, requests, request_index = block.records, block.requests, block.request_index
        self.kind = np.array([KIND_CODES[r.kind] for r in records], dtype=np.int64)
        self.kinds = frozenset(KINDS[code] for code in np.unique(self.kind))
        self.visible: Mask = self.kind != KIND_CODES["event"]
        self.marks: Ints = np.flatnonzero(self.visible)
        self.is_call = kind_mask(self.kind, CALL_KINDS)
        self.failed = np.array([r.shown_status == "error" for r in records], dtype=np.bool_)
        self.inherited = np.array([r.inherited for r in records], dtype=np.bool_)
        self.has_inherited = bool((self.inherited & self.visible).any())
        self.is_own_tool: Mask = kind_mask(self.kind, ("tool", "mcp")) & ~self.inherited
        self.turn = np.array([turn_code(r) for r in records], dtype=np.int64)
        self.run = np.array([run_code(r.run) for r in records], dtype=np.int64)
        self.has_runs = bool((self.run != NO_RUN).any())
        self.start = floats([r.start for r in records])
        self.end = floats([r.end for r in records])
        self.has_times = bool((self.visible & ~np.isnan(self.start)).any())
        self.estimated = np.array([r.estimated for r in records], dtype=np.bool_)
        self.clock = clock(self.start)
        self.request = np.array([request_index.get(r.request or "", -1) for r in records], dtype=np.int64)

        replies = {r.request: i for i, r in enumerate(records) if r.kind == "assistant" and r.request}
        # For a call, the reply that declared it.
        self.reply: Ints = np.where(self.is_call, [replies.get(r.request or "", -1) for r in records], -1)

        self.request_start = floats([r.start for r in requests])
        self.request_end = floats([r.end for r in requests])
        self.tokens = np.array([astuple(r.usage) for r in requests], dtype=np.float64).reshape(
            -1, len(TOKEN_FIELDS)
        )
        self.has_prompts = any(r.usage.input_tokens is not None for r in requests)
        self.request_estimated = np.array([r.estimated for r in requests], dtype=np.bool_)
        self.is_lower_bound = np.array([r.output_is_lower_bound for r in requests], dtype=np.bool_)
        self.uncounted_output = np.array([r.uncounted_output for r in requests], dtype=np.int64)
        self.anchor = self._anchors(block)

        codes: dict[str | None, int] = {}
        self.branch = np.array([codes.setdefault(r.branch, len(codes)) for r in records], dtype=np.int64)
        self.request_branch = np.array([codes.setdefault(r.branch, len(codes)) for r in requests], np.int64)
        self.branches = tuple(codes)
        self._opened_at = block.opened_at

    @cached_property
    def marks_by_branch(self) -> dict[str | None, list[int]]:
        marks: dict[str | None, list[int]] = {}
        for index, code in zip(self.marks.tolist(), self.branch[self.marks].tolist(), strict=True):
            marks.setdefault(self.branches[code], []).append(index)
        return marks

    @cached_property
    def request_place(self) -> Ints:
        """The visible record that a request stays with in a rewind: its last, or else the one before it."""
        place: Ints = np.concatenate([[0], self.marks])[self.marks.searchsorted(self._opened_at)]
        owned = self.marks[self.request[self.marks] >= 0]
        np.maximum.at(place, self.request[owned], owned)
        return place

    def _anchors(self, block: Block) -> Ints:
        """The record that each request's point sits above: its result, or the one after its inputs."""
        anchor = np.array(block.opened_at, dtype=np.int64)
        owned = np.flatnonzero(self.request >= 0)
        np.maximum.at(anchor, self.request[owned], owned + 1)
        for i, request in enumerate(block.requests):
            if request.result in block.index:
                anchor[i] = block.index[request.result]
        return anchor


def clock(starts: Floats) -> Floats:
    """The latest start so far. Sorting by it merges streams by their heads and keeps each one's order."""
    return np.maximum.accumulate(np.where(np.isnan(starts), -np.inf, starts))


def merge_order(streams: list[Floats]) -> Ints:
    """Indexes into the concatenation of `streams`, each a list of start times, in merged order."""
    return np.argsort(np.concatenate([clock(starts) for starts in streams]), kind="stable")
