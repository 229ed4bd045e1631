"""Joins the batches into tables that do not depend on how the work was shared out."""

import math
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._model import columns
from .._model.block import Ints
from .._model.entities import Problem
from .._readers.base import Log
from .._readers.registry import open_listed, open_member
from .._store.frames import frame_of
from .copies import Copies, call_copies, request_copies
from .fingerprints import is_file_name
from .reading import Batch, Facts, encodable, read_jobs
from .sources import Sources


class Member(NamedTuple):
    facts: Facts
    path: Path
    # Its place, where `path` is an archive.
    inside: Path | None

    def open(self) -> Log:
        listed = self.facts.listed
        return open_listed(listed) if self.inside is None else open_member(self.path, self.inside, listed)


@dataclass
class Merged:
    # By their `session`, earliest first.
    members: dict[str, Member]
    requests: pd.DataFrame
    bills: pd.DataFrame
    tools: pd.DataFrame
    problems: pd.DataFrame


def merged(batches: list[Batch], problems: list[Problem], sources: Sources) -> Merged:
    """Empties `batches`, so that the rows are not held once more."""
    whole = _joined(batches or [read_jobs({}, [])])
    batches.clear()
    members = [_member(each, sources) for each in whole.sessions]
    order = _precedence(members)
    rank = np.argsort(np.array(order, dtype=np.int64))
    # From here on a session is its place in that order.
    of_request = np.repeat(rank, [each.requests for each in whole.sessions])
    of_call = np.repeat(rank, [each.calls for each in whole.sessions])
    members = [members[at] for at in order]
    requests = request_copies(whole.requests, whole.request_marks, np.argsort(of_request, kind="stable"))
    by_session = np.argsort(of_call, kind="stable")
    calls = call_copies(whole.tools, whole.call_marks, whole.call_requests, requests, by_session)
    owners = np.concatenate([of_request, of_call])
    keepers = np.concatenate([of_request[requests.keeper], of_call[calls.keeper]])
    standing = _standing(members, owners, keepers)
    names = _names(members, standing)

    named = frame_of({"session": columns.TEXT}, (), session=names)["session"]

    def table(rows: pd.DataFrame, copies: Copies, session: Ints) -> pd.DataFrame:
        kept = copies.table(rows)
        kept.insert(0, "session", named.take(session[copies.kept]).reset_index(drop=True))
        return kept

    return Merged(
        {names[at]: member for at, member in enumerate(members) if standing[at] == at},
        table(whole.requests, requests, of_request),
        _bills(whole.bills, requests.best, len(whole.requests)),
        table(whole.tools, calls, of_call),
        _problems(members, names, problems, sources),
    )


def _member(facts: Facts, sources: Sources) -> Member:
    path, inside = sources.origin(facts.listed.listing.path)
    slices = facts.listed.slices if inside is None else ()
    return Member(facts, Path(os.path.commonpath(slices)) if slices else path, inside)


def _joined(batches: list[Batch]) -> Batch:
    starts = list(zip(batches, accumulate((len(each.requests) for each in batches), initial=0), strict=False))
    bills = [
        (each.bills.assign(request=each.bills["request"] + at), len(each.requests)) for each, at in starts
    ]
    return Batch(
        [facts for each in batches for facts in each.sessions],
        [],
        pd.concat([each.requests for each in batches], ignore_index=True),
        _stacked([*(each[:own] for each, own in bills), *(each[own:] for each, own in bills)]),
        pd.concat([each.tools for each in batches], ignore_index=True),
        np.concatenate([each.request_marks for each in batches]),
        np.concatenate([each.call_marks for each in batches]),
        np.concatenate(
            [np.where(each.call_requests < 0, -1, each.call_requests + at) for each, at in starts]
        ),
    )


def _stacked(frames: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([each for each in frames if len(each)] or frames[:1], ignore_index=True)


def _precedence(members: Sequence[Member]) -> list[int]:
    """A fork may start when its parent does, and then ends later. Of one log's copies, the fullest leads."""
    ends: dict[tuple[str, float], float] = {}
    begun = [(each.facts.id, round(each.facts.start or 2**62)) for each in members]
    for name, (facts, *_) in zip(begun, members, strict=True):
        ends[name] = min(ends.get(name, math.inf), facts.end or math.inf)

    def key(at: int) -> tuple[object, ...]:
        facts, path, inside = members[at]
        listed, (name, start) = facts.listed, begun[at]
        when = listed.listing.parent is not None, start, ends[name, start]
        lack = -facts.requests - facts.calls, not facts.complete, listed.is_export, not listed.listing.cwd
        return *when, *lack, inside is not None, len(str(path)), str(path), str(inside), name

    return sorted(range(len(members)), key=key)


def _standing(members: Sequence[Member], owners: Ints, keepers: Ints) -> list[int]:
    """For each session itself, or the one that it only repeats. A fork that did nothing stays."""
    has_rows = set(np.unique(keepers).tolist())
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


def _bills(bills: pd.DataFrame, best: Ints, count: int) -> pd.DataFrame:
    place = np.full(count, -1)
    place[best] = np.arange(len(best))
    places = place[bills["request"].to_numpy()]
    charges = count + np.flatnonzero(places[count:] >= 0)
    return bills.assign(request=places).take(np.concatenate([best, charges])).reset_index(drop=True)


def _problems(
    members: Sequence[Member], names: list[str], loose: list[Problem], sources: Sources
) -> pd.DataFrame:
    session_of: dict[Problem, str | None] = {}
    for name, member in zip(names, members, strict=True):
        for problem in member.facts.problems:
            session_of.setdefault(sources.shown(problem), name)
    for problem in sorted(map(sources.shown, loose), key=lambda each: (each.file, each.cause)):
        session_of.setdefault(problem, None)
    rows = list(session_of)
    return frame_of(
        {"session": columns.TEXT, **columns.PROBLEMS},
        rows,
        session=list(session_of.values()),
        file=[encodable(row.file) for row in rows],
        cause=[encodable(row.cause) for row in rows],
    )
