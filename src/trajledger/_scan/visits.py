"""Reads a scan's sessions again, for what its tables do not hold."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from .._errors import TrajledgerError
from .._readers.registry import opener
from .._storage.folder_filter import filtering_folders
from .._store.cache.database import Cache
from .._store.cache.results import Results
from .._store.progress import progress_bar
from .._store.store import Store
from .._store.track import OnShare
from .batches import Crash, Failure, Runner, if_running, one_by_one
from .merge import Member
from .relatives import Crowds
from .steps import Work, outcomes_of, results_of

T = TypeVar("T")
Visit = Callable[[Member, Store], T]
_Group = dict[str, Member]

# About how many bytes of a log stand behind a row of its tables.
_ROW_BYTES, _LONG_WORK = 10_000, 16 * 2**20


@dataclass(frozen=True)
class Visits:
    members: Mapping[str, Member]
    crowds: Crowds
    executor: Executor | None
    cache: Cache | None
    is_local: bool = False

    def each(
        self, visit: Visit[T], progress: str | OnShare, names: Iterable[str] | None = None
    ) -> Generator[tuple[str, T | Failure]]:
        """As they come. `progress` is a bar's title, or takes its place. Closing this ends the workers."""
        groups = self._groups(names)
        items = [(group, _weight(group)) for group in groups]
        with ExitStack() as cleanup:
            runner, on_share = self._start(groups, progress, cleanup)
            for batch in runner.run(one_by_one(partial(_visit, self.crowds, visit)), items, on_share):
                for at, outcome in batch:
                    yield from _by_name(groups[at], outcome)

    def kept(self, visit: Visit[T], title: str, name: str, shape: Any) -> Iterator[tuple[str, T | Failure]]:
        """The same for a result of plain values, which the cache keeps under `name`."""
        groups, results = self._groups(None), Results[list[T]](self.cache, list[shape])
        works = [
            Work(group, _weight(group), _first(group).path, self._name_of(group, name)) for group in groups
        ]
        with ExitStack() as cleanup:
            runner, on_share = self._start(groups, title, cleanup)
            for group, outcome in results_of(
                outcomes_of(partial(_visit, self.crowds, visit)), works, results, runner, on_share
            ):
                yield from _by_name(group, outcome)

    def in_order(self, outcomes: Iterable[tuple[str, T | Failure]], what: str) -> dict[str, T]:
        """Raises where a session could not be read again."""
        found: dict[str, T] = {}
        for name, outcome in outcomes:
            if isinstance(outcome, Failure):
                raise lost(what, name, outcome)
            found[name] = outcome
        return {name: found[name] for name in self.members if name in found}

    def _groups(self, names: Iterable[str] | None) -> list[_Group]:
        """The sessions that were read together are opened together again."""
        groups: dict[int, _Group] = {}
        for name in self.members if names is None else names:
            member = self.members[name]
            groups.setdefault(id(member.job), {})[name] = member
        return [_in_file_order(group) if len(group) > 1 else group for group in groups.values()]

    def _start(
        self, groups: list[_Group], progress: str | OnShare, cleanup: ExitStack
    ) -> tuple[Runner, OnShare]:
        if isinstance(progress, str):
            progress = cleanup.enter_context(progress_bar(progress, sum(map(_weight, groups)) >= _LONG_WORK))
        return Runner(if_running(self.executor), cleanup, self.is_local), progress

    def _name_of(self, group: _Group, name: str) -> str | None:
        listed, job = [each.facts.listed for each in group.values()], _first(group).job
        copied = [sorted(each.copied) for each in group.values()]
        return (
            f"{name} of {self.crowds.name_of(listed, job.relatives)} without {copied}" if job.cache else None
        )


def lost(what: str, session: str, failure: Failure) -> TrajledgerError:
    start, cause = f"The {what} of session {session!r:.80} cannot be found", failure.cause.removesuffix(".")
    if isinstance(failure, Crash):
        return TrajledgerError(f"{start}: {cause}.")
    advice = "" if cause.endswith("again") else " Or scan again."
    return TrajledgerError(f"{start} without its log. {cause}.{advice}")


def _in_file_order(group: _Group) -> _Group:
    places = {each.listing.id: at for at, each in enumerate(_first(group).job.sessions)}
    return dict(sorted(group.items(), key=lambda each: places.get(each[1].facts.listed.listing.id, 0)))


def _first(group: _Group) -> Member:
    return next(iter(group.values()))


def _weight(group: _Group) -> int:
    return sum(_ROW_BYTES * (10 + member.facts.rows) for member in group.values())


def _by_name(group: _Group, outcome: list[T] | Failure) -> Iterator[tuple[str, T | Failure]]:
    return zip(group, [outcome] * len(group) if isinstance(outcome, Failure) else outcome, strict=True)


def _visit(crowds: Crowds, visit: Visit[T], group: _Group) -> list[T]:
    members = list(group.values())
    with filtering_folders(crowds.showing({file for each in members for file in each.job.relatives})):
        open_session = opener([each.facts.listed for each in members])
        # A visit may do without its log.
        return [visit(each, each.job.store_of(partial(each.open, open_session))) for each in members]
