"""Joins the sessions' rows into tables that do not depend on how the work was shared out."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .._analysis.findings.finding import Finding, without
from .._analysis.pricing import Priced, bills_of, priced
from .._analysis.rates import Prices
from .._analysis.run_sums import Spending, spending_of
from .._errors import TrajledgerError
from .._model import columns
from .._model.block import Ints
from .._model.entities import Problem, Record, Request
from .._model.late import pd
from .._readers.base import Log
from .._readers.origins import origin_of
from .._readers.registry import open_listed
from .._readers.survey import Listed
from .._storage.paths import common_path
from .._storage.scratch import ScratchFolder
from .._store.frames import STRING, frame_of
from .._store.tables import requests_frame
from .copies import Copies, call_copies, request_copies
from .fingerprints import is_file_name, is_row
from .listed_costs import joined_costs
from .reading import Facts, Job, Read, encodable
from .scratch import Scratch
from .traits import OF_CALLS, OF_REQUESTS, Traits


class Member(NamedTuple):
    facts: Facts
    path: Path
    # Its place, where `path` is an archive.
    inside: Path | None
    job: Job
    # Its unpacked archive or copied content, which goes once nothing holds it.
    scratch: ScratchFolder | None
    # The keys of its requests and calls that an earlier session has too, and keeps.
    copied: frozenset[str] = frozenset()

    def open(self, open_session: Callable[[Listed], Log] = open_listed) -> Log:
        if self.inside is not None and not self.facts.listed.listing.path.exists():
            raise TrajledgerError(f"The temporary copy of {self.path} was removed. Scan it again.")
        origin_of(log := open_session(self.facts.listed)).scratch += [self.scratch] if self.scratch else []
        return log


class Kept(NamedTuple):
    """The requests or the calls that stay."""

    copies: Copies
    # For each: its session's place among the members, and the traits of its best copy.
    sessions: Ints
    traits: Traits


@dataclass
class Merged:
    # By their `session`, earliest first.
    members: dict[str, Member]
    problems: pd.DataFrame
    # Of every log, also one that only repeats a member, and the place here of each member.
    reads: list[Read]
    places: list[int]
    kept_requests: Kept
    kept_calls: Kept
    # For each request: its number in its session, its agent there, and its place in `models`.
    numbers: Ints
    agents: Ints
    model_places: Ints
    models: list[str | None]
    # Those that were given as content, and have no path to show.
    spooled: set[str]

    def priced(self, prices: Prices | None) -> Priced:
        """A request with no time has today's price, which may not be the one that was kept."""
        if prices is None and self.kept_requests.traits["is_timed"].all():
            return joined_costs([each.costs for each in self.reads], self.kept_requests.copies.best)
        return priced(bills_of(self._request_rows), prices)

    def spending(self, prices: Prices | None, requests: pd.DataFrame | None = None) -> Spending:
        """`requests` is that table with fewer columns."""
        rests = [(name, rest) for name, each in self.members.items() for rest in each.facts.rests]
        names = pd.Series([name for name, _ in rests], dtype=STRING)
        table = self.requests if requests is None else requests
        return spending_of(table, self.priced(prices), [rest for _, rest in rests], prices, names)

    def names(self, sessions: Ints) -> pd.Series[str]:
        return pd.Series(pd.array(list(self.members), dtype=STRING).take(sessions), name="session")

    def findings(self) -> dict[str, list[Finding]]:
        pairs = zip(self.members.items(), self.places, strict=True)
        return {name: _own_findings(self.reads[at], member) for (name, member), at in pairs}

    def finding_counts(self) -> list[int]:
        pairs = zip(self.members.values(), map(self.reads.__getitem__, self.places), strict=True)
        return [len(_own_findings(read, it)) if it.copied else read.finding_count for it, read in pairs]

    @cached_property
    def requests(self) -> pd.DataFrame:
        table = requests_frame(self._request_rows, self.numbers)
        return pd.concat([self.names(self.kept_requests.sessions), table], axis=1)

    @cached_property
    def tools(self) -> pd.DataFrame:
        rows = self.kept_calls.copies.rows([call for read in self.reads for call in read.call_rows()])
        return pd.concat([self.names(self.kept_calls.sessions), frame_of(columns.TOOLS, rows)], axis=1)

    @cached_property
    def _request_rows(self) -> list[Request]:
        return self.kept_requests.copies.rows([each for read in self.reads for each in read.request_rows()])


def merged(sessions: list[tuple[Read, Job]], problems: list[Problem], scratch: Scratch) -> Merged:
    members = [_member(read.facts, job, scratch) for read, job in sessions]
    order = _precedence(members)
    # From here on a session is its place in that order.
    members, reads = [members[at] for at in order], [sessions[at][0] for at in order]
    request_traits, of_request = _joined([each.request_traits for each in reads], OF_REQUESTS)
    call_traits, of_call = _joined([each.call_traits for each in reads], OF_CALLS)
    requests = request_copies(request_traits, _marks([each.request_marks for each in reads]))
    first_request = of_request.searchsorted(np.arange(len(reads)))
    call_marks = _marks([each.call_marks for each in reads])
    calls = call_copies(call_traits, call_marks, first_request[of_call], requests)
    owners = np.concatenate([of_request, of_call])
    keepers = np.concatenate([of_request[requests.keeper], of_call[calls.keeper]])
    standing = _standing(members, owners, keepers)
    names = _names(members, standing)
    copied = [set[str]() for _ in members]
    _note_copied(copied, of_request, requests, lambda at: reads[at].request_rows())
    _note_copied(copied, of_call, calls, lambda at: reads[at].call_rows())
    own = [at for at in range(len(members)) if standing[at] == at]
    place = np.searchsorted(own, standing)
    first_model = np.cumsum([0, *(len(each.models) for each in reads)])
    return Merged(
        {names[at]: members[at]._replace(copied=frozenset(copied[at])) for at in own},
        _problems(members, names, set(own), problems, scratch),
        reads,
        own,
        Kept(requests, place[of_request[requests.kept]], request_traits[requests.best]),
        Kept(calls, place[of_call[calls.kept]], call_traits[calls.best]),
        requests.kept - first_request[of_request[requests.kept]] + 1,
        request_traits["agent"][requests.kept],
        (first_model[of_request] + request_traits["model"])[requests.best],
        [model for each in reads for model in each.models],
        {names[at] for at in own if scratch.content_at(members[at].path)},
    )


def _joined(parts: list[bytes], kind: np.dtype[np.void]) -> tuple[Traits, Ints]:
    """With the part that each row is from."""
    sizes = [len(each) // kind.itemsize for each in parts]
    return np.frombuffer(b"".join(parts), kind), np.repeat(np.arange(len(parts)), sizes)


def _note_copied(
    copied: list[set[str]], owners: Ints, copies: Copies, rows_of: Callable[[int], Sequence[Request | Record]]
) -> None:
    is_copy = owners != owners[copies.keeper]
    for at in np.unique(owners[is_copy]).tolist():
        copied[at].update(row.key for row in compress(rows_of(at), is_copy[owners.searchsorted(at) :]))


def _marks(parts: list[bytes]) -> Ints:
    return np.frombuffer(b"".join(parts), "<i8").reshape(-1, 3)


def _member(facts: Facts, job: Job, scratch: Scratch) -> Member:
    path, inside = scratch.origin(facts.listed.listing.path)
    slices = facts.listed.slices if inside is None else ()
    shown = Path(common_path(slices) or path) if slices else path
    return Member(facts, shown, inside, job, scratch.folder_of(facts.listed.listing.path))


def _precedence(members: Sequence[Member]) -> list[int]:
    """A fork may start when its parent does, and then ends later. Of one log's copies, the fullest leads."""
    ends: dict[tuple[str, float], float] = {}
    begun = [(each.facts.id, round(each.facts.start or 2**62)) for each in members]
    for name, (facts, *_) in zip(begun, members, strict=True):
        ends[name] = min(ends.get(name, math.inf), facts.end or math.inf)

    def key(at: int) -> tuple[object, ...]:
        facts, path, inside, *_ = members[at]
        listed, (name, start) = facts.listed, begun[at]
        when = listed.listing.parent is not None, start, ends[name, start]
        lack = -facts.rows, not facts.complete, listed.is_export, not listed.listing.cwd
        if is_row(name):
            # A dataset keeps its order.
            return (
                *when,
                1,
                listed.is_export,
                inside is not None,
                str(path),
                listed.listing.path,
                len(name),
                name,
            )
        return *when, *lack, inside is not None, len(str(path)), str(path), str(inside), name

    return sorted(range(len(members)), key=key)


def _standing(members: Sequence[Member], owners: Ints, keepers: Ints) -> list[int]:
    """For each session itself, or the one that it only repeats. A fork that did nothing stays."""
    has_rows = set(np.flatnonzero(np.bincount(keepers)).tolist())
    repeats = np.unique(np.column_stack([owners, keepers])[owners != keepers], axis=0).tolist()
    standing = list(range(len(members)))
    for at, keeper in repeats:
        facts = members[at].facts
        is_same = facts.id == members[keeper].facts.id or is_file_name(facts.id)
        if at not in has_rows and (is_same or facts.listed.listing.parent is not None):
            standing[at] = keeper
    first: dict[tuple[str, float | None], int] = {}
    for at, (facts, *_) in enumerate(members):
        earlier = first.setdefault((facts.id, facts.start), standing[at])
        # A log with only a header repeats any session of its id.
        first.setdefault((facts.id, None), earlier)
        if at not in has_rows and standing[at] == at:
            standing[at] = earlier
    return standing


def _names(members: Sequence[Member], standing: list[int]) -> list[str]:
    names, uses, ids = list[str](), Counter[str](), {each.facts.id for each in members}
    for at, (facts, *_) in enumerate(members):
        name = facts.id if standing[at] == at else names[standing[at]]
        if standing[at] == at:
            uses[name] += 1
            while uses[facts.id] > 1 and (name := f"{facts.id}~{uses[facts.id]}") in ids:
                uses[facts.id] += 1
        names.append(name)
    return names


def _own_findings(read: Read, member: Member) -> list[Finding]:
    found, copied = read.finding_rows(), member.copied
    return without(found, lambda each: copied.issuperset(each.keys)) if copied else found


def _problems(
    members: Sequence[Member], names: list[str], own: set[int], loose: list[Problem], scratch: Scratch
) -> pd.DataFrame:
    session_of: dict[Problem, str | None] = {}
    for at, (facts, *_) in enumerate(members):
        for problem in facts.problems:
            # What a mere copy lacks as a whole, such as a sub-agent's log, the session may have.
            if at in own or problem.position is not None or problem.file not in facts.files:
                session_of.setdefault(problem, names[at])
    for problem in sorted(loose, key=lambda each: attrgetter("file", "cause")(scratch.shown(each))):
        session_of.setdefault(problem, None)
    rows = list(map(scratch.shown, session_of))
    return frame_of(
        {"session": columns.TEXT, **columns.PROBLEMS},
        rows,
        session=list(session_of.values()),
        file=[encodable(row.file) for row in rows],
        cause=[encodable(row.cause) for row in rows],
    )
