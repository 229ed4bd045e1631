"""The one way in which readers fill the model."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from operator import attrgetter

from msgspec.structs import replace

from .block import Block
from .entities import Count, Metadata, Problem, Record, Reported, Request, Spawn, Turn
from .lineage import Lineage

BLOCK_RECORDS = 1024

_serials = itertools.count(1)
_RESERVED = Request(key="", agent="")
_TurnId = tuple[str | None, int | None]


class Builder:
    """Collects one run of pages of one agent. Putting a key again replaces that entity, in its place."""

    def __init__(self, agent: str, file: str) -> None:
        self.agent = agent
        self.title: str | None = None
        self.label: str | None = None
        self.metadata: Metadata | None = None
        self.reported: Reported | None = None
        self.spawns: dict[str, Spawn] = {}
        # Sub-agents that the log says it started, and whether each should have a log of its own.
        self.children: dict[str, bool] = {}
        self.problems: dict[tuple[int, str], Problem] = {}
        self.losses = 0
        # The log lacks the end that its format has.
        self.is_cut_short = False
        # What this log cannot say. Such a count is null, not 0.
        self.unknown: set[Count] = set()
        self._keys, self._closed_keys = list[str](), 0
        # It learns of records only at a rewind.
        self.lineage, self._keys_in_lineage = Lineage(), 0
        # The line being read: its position in the file, and its number where that is known.
        self.position = 0
        self.line_number: int | None = None
        self.file = file
        self._open = _Draft()
        self._drafts, self._records = [self._open], self._open.records
        self._turn_holders: dict[_TurnId, _Draft] = {}

    @property
    def keys(self) -> list[str]:
        """Of all records, in the log's order."""
        self._keys[self._closed_keys :] = self._records
        return self._keys

    def add(self, record: Record) -> None:
        self._records[record.key] = record

    def put(self, record: Record) -> None:
        if record.key in self._records:
            self._records[record.key] = record
        else:
            draft = self._holder(record.key)
            draft.records[record.key], draft.changed = record, True

    def get(self, key: str) -> Record:
        return self._records.get(key) or self._holder(key).records[key]

    def records(self) -> Iterator[Record]:
        return (record for draft in self._drafts for record in draft.records.values())

    def requests(self) -> Iterator[Request]:
        return (request for draft in self._drafts for request in draft.requests.values())

    def rewind(self, after: str | None) -> None:
        """The agent goes on from the record `after`, or from the start. What followed it becomes a branch."""
        self.lineage.live += self.keys[self._keys_in_lineage :]
        self._keys_in_lineage = len(self.keys)
        for key in self.lineage.rewind(after, lambda key: self.get(key).kind != "event"):
            self._holder(key).changed = True

    def reserve_request(self, key: str) -> None:
        """Give a request its place. It must be put before the next checkpoint or publication."""
        draft = self._open
        draft.opened_at.setdefault(key, len(draft.records))
        draft.requests.setdefault(key, _RESERVED)

    def put_request(self, request: Request) -> None:
        draft = self._open
        draft.opened_at.setdefault(request.key, len(draft.records))
        draft.requests[request.key] = request

    def amend_request(self, request: Request) -> None:
        """Replace a request that may lie before a checkpoint."""
        draft = next(draft for draft in reversed(self._drafts) if request.key in draft.requests)
        draft.requests[request.key] = request
        draft.changed = True

    def drop_request(self, key: str) -> None:
        """Take back one that has no record."""
        for draft in reversed(self._drafts):
            if draft.requests.pop(key, None):
                del draft.opened_at[key]
                draft.changed = True
                return

    def turn(self, number: int | None, run: str | None = None) -> Turn | None:
        draft = self._turn_holders.get((run, number))
        return draft.turns[run, number] if draft else None

    def put_turn(self, turn: Turn) -> None:
        draft = self._turn_holders.setdefault((turn.run, turn.number), self._open)
        draft.turns[turn.run, turn.number] = turn
        draft.changed = True

    def problem(self, cause: str) -> None:
        self.problems[self.position, cause] = Problem(self.file, self.line_number, cause)

    def lose(self, cause: str) -> None:
        """A problem after which a model's input can no longer be rebuilt exactly."""
        self.problem(cause)
        self.losses += 1

    def checked_end(self, start: float | None, end: float | None) -> float | None:
        """`end`, unless the clock went backwards: such a span has no honest length."""
        if start is not None and end is not None and end < start:
            self.problem(f"the clock went back by {start - end:.0f} ms, so a duration is unknown")
            return None
        return end

    def checkpoint(self) -> None:
        """Tell the builder that no request so far will change or get another record."""
        if len(self._records) >= BLOCK_RECORDS:
            self._closed_keys, self._open.changed = len(self.keys), True
            self._open = _Draft()
            self._records = self._open.records
            self._drafts.append(self._open)

    def inherit_all(self) -> None:
        """Everything so far turns out to be history copied from a parent."""
        for draft in reversed(self._drafts):
            if draft.all_inherited:
                break
            draft.records.update({key: replace(r, inherited=True) for key, r in draft.records.items()})
            draft.requests.clear()
            draft.turns.clear()
            draft.changed, draft.all_inherited = True, draft is not self._open
        self.label = None
        self._turn_holders.clear()
        self.spawns.clear()
        self.children.clear()

    def blocks(self) -> tuple[Block, ...]:
        # Nearly every change is to this one, so none is noted.
        self._open.changed = True
        return tuple(draft.freeze(self.lineage.branch_of) for draft in self._drafts)

    def _holder(self, key: str) -> "_Draft":
        return next(draft for draft in reversed(self._drafts) if key in draft.records)


class _Draft:
    def __init__(self) -> None:
        self.records: dict[str, Record] = {}
        self.requests: dict[str, Request] = {}
        self.opened_at: dict[str, int] = {}
        self.turns: dict[_TurnId, Turn] = {}
        self.changed = self.all_inherited = False
        self._block = Block(next(_serials), 0, (), (), (), ())

    def __getstate__(self) -> object:
        return {name: value for name, value in vars(self).items() if name != "_block"}

    def __setstate__(self, state: dict[str, object]) -> None:
        """A block's number must be unique in this process."""
        vars(self).update(state, changed=True, _block=Block(next(_serials), 0, (), (), (), ()))

    def freeze(self, branch_of: dict[str, str]) -> Block:
        if self.changed:
            old, records = self._block, _under_parents(self.records)
            requests = tuple(r for r in self.requests.values() if not r.inherited)
            opened_at = tuple(self.opened_at[r.key] for r in requests)
            if branch_of:
                records, requests = _on_branches(records, requests, opened_at, branch_of)
            turns = tuple(self.turns.values())
            if (records, requests, opened_at, turns) != (old.records, old.requests, old.opened_at, old.turns):
                is_same = _same_marks(old.records, records) and _same_prompts(old.requests, requests)
                version = old.version if is_same else next(_serials)
                self._block = Block(old.id, version, records, requests, opened_at, turns)
            self.changed = False
        return self._block


def _under_parents(records: dict[str, Record]) -> tuple[Record, ...]:
    """Event order, except that sub-calls follow their parent: those of parallel calls interleave."""
    if not any(map(attrgetter("parent"), records.values())):
        return tuple(records.values())
    below: defaultdict[str | None, list[Record]] = defaultdict(list)
    for record in records.values():
        below[record.parent if record.parent in records else None].append(record)
    ordered, pending = [], below[None][::-1]
    while pending:
        ordered.append(record := pending.pop())
        pending += below.get(record.key, [])[::-1]
    return tuple(ordered)


def _on_branches(
    records: tuple[Record, ...],
    requests: tuple[Request, ...],
    opened_at: tuple[int, ...],
    branch_of: dict[str, str],
) -> tuple[tuple[Record, ...], tuple[Request, ...]]:
    """A request is on the branch of its last record, or else of the record before it."""
    records = tuple(replace(r, branch=branch_of[r.key]) if r.key in branch_of else r for r in records)
    owned = {record.request: record.branch for record in records}
    before = [records[at - 1].branch if at else None for at in opened_at]
    return records, tuple(
        replace(r, branch=owned.get(r.key, branch)) for r, branch in zip(requests, before, strict=True)
    )


def _same_prompts(old: tuple[Request, ...], new: tuple[Request, ...]) -> bool:
    def prompt(r: Request) -> object:
        sizes = r.usage.input_tokens, r.usage.cache_read_tokens, r.usage.cache_write_tokens
        return sizes, r.start, r.result, r.purpose, r.branch

    return len(old) == len(new) and all(
        a is b or prompt(a) == prompt(b) for a, b in zip(old, new, strict=True)
    )


def _same_marks(old: tuple[Record, ...], new: tuple[Record, ...]) -> bool:
    def mark(r: Record) -> object:
        return (
            r.kind,
            r.name,
            r.shown_status,
            r.start,
            r.end,
            r.first_token,
            r.inherited,
            r.branch,
            r.estimated,
        )

    return len(old) == len(new) and all(a is b or mark(a) == mark(b) for a, b in zip(old, new, strict=True))
