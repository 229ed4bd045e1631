"""Runs work in batches: in this process, in processes of our own, or on the user's executor."""

import math
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, as_completed
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Generic, TypeVar

from .._errors import OptionError, TrajledgerError
from .._model.text import preview
from .._readers.registry import reader_of
from .._readers.survey import Listed
from .._store.track import OnShare
from .processes import Processes, usable_cores

Item = TypeVar("Item")
Result = TypeVar("Result")

# Work is weighed in bytes of plain log. A process takes about as long to start as this takes to read.
_WORTH_A_PROCESS = 32 * 2**20
_SMALLEST_BATCH, _LARGEST_BATCH = 4 * 2**20, 32 * 2**20
# An executor does not say how many workers it has.
_ASSUMED_WORKERS = 32
# Of one file, which each worker may have to hold in memory.
_MOST_SHARES = 8


@dataclass(frozen=True)
class Failure:
    cause: str


class Crash(Failure):
    """Of the worker, which says nothing of the log."""


def failure_of(error: Exception) -> Failure:
    if isinstance(error, TrajledgerError):
        return Failure(str(error))
    return Failure(f"it could not be read: {type(error).__name__}: {preview(str(error))}")


# Gives a result for each item. If it raises, they are given to it again one by one.
Batched = Callable[[Sequence[Item]], Sequence[Result | Failure]]


def one_by_one(work: Callable[[Item], Result]) -> Batched[Item, Result]:
    return partial(_each, work)


def _each(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result | Failure]:
    return [_attempt(work, item) for item in items]


def _attempt(work: Callable[[Item], Result], item: Item) -> Result | Failure:
    try:
        return work(item)
    except Exception as error:
        return failure_of(error)


@dataclass(frozen=True, eq=False)
class _Task(Generic[Item, Result]):
    work: Batched[Item, Result]
    items: Sequence[Item]
    # Dask takes equal tasks to have equal results, but a log may have grown.
    nonce: uuid.UUID = field(default_factory=uuid.uuid4)

    def __call__(self) -> Sequence[Result | Failure] | Failure:
        return _attempt(self.work, self.items)


class Runner:
    """Its own processes last until `cleanup` ends."""

    def __init__(self, executor: Executor | None, cleanup: ExitStack, is_local: bool = False) -> None:
        self._executor, self._cleanup, self._workers = executor, cleanup, 1
        self._cores = 1 if is_local else usable_cores()

    def expect(self, weight: int) -> None:
        """So much work is to come, which may be worth starting processes for."""
        self._workers = max(self._workers, min(self._cores, weight // _WORTH_A_PROCESS))

    def run(
        self, work: Batched[Item, Result], items: Sequence[tuple[Item, int]], on_share: OnShare
    ) -> Iterator[list[tuple[int, Result | Failure]]]:
        """Items come with weights. Gives each batch as it is done: its items' places, and their results.

        A batch whose worker fails is run again item by item.
        """
        self.expect(total := sum(weight for _, weight in items))
        pending, done = self._batches([weight for _, weight in items]), 0
        while pending:
            batches, pending, executor = pending, [], self._executor
            for number, outcome in self._outcomes([_Task(work, [items[at][0] for at in b]) for b in batches]):
                batch = batches[number]
                if isinstance(outcome, Failure) and (len(batch) > 1 or self._executor is not executor):
                    pending += [[at] for at in batch]
                    continue
                yield list(zip(batch, [outcome] if isinstance(outcome, Failure) else outcome, strict=True))
                done += sum(items[at][1] for at in batch)
                on_share(done / total)

    def _batches(self, weights: Sequence[int]) -> list[list[int]]:
        """The heaviest first and ever smaller, so that the workers finish together."""
        shares = 2 * (_ASSUMED_WORKERS if self._executor else self._workers)
        batches: list[list[int]] = []
        left, room = sum(weights), 0
        for at, weight in sorted(enumerate(weights), key=lambda each: -each[1]):
            if weight > room or not batches:
                batches.append([])
                room = min(max(left // shares, _SMALLEST_BATCH), _LARGEST_BATCH)
            batches[-1].append(at)
            left, room = left - weight, room - weight
        return batches

    def _outcomes(
        self, tasks: list[_Task[Item, Result]]
    ) -> Iterator[tuple[int, Sequence[Result | Failure] | Failure]]:
        if (executor := self._executor) is None and self._workers == 1:
            yield from enumerate(task() for task in tasks)
            return
        futures: dict[Future[Sequence[Result | Failure] | Failure], int] = {}
        self._cleanup.callback(lambda: [future.cancel() for future in futures])
        for at, task in enumerate(tasks):
            futures[_submitted(executor, task) if executor else self._processes.submit(task)] = at
        for future in as_completed(futures):
            yield futures.pop(future), self._outcome(future)

    def _outcome(self, future: Future[Result]) -> Result | Failure:
        try:
            return future.result()
        except Exception as error:
            if isinstance(error, BrokenExecutor):
                # One crash ends a whole ProcessPoolExecutor. Our own processes can tell which log it was.
                self._executor, self._workers = None, max(2, self._workers)
            return Crash(f"the worker that read it failed: {preview(str(error) or type(error).__name__)}")

    @cached_property
    def _processes(self) -> Processes:
        processes = Processes(self._workers)
        self._cleanup.callback(processes.close)
        return processes


def shares_of(sessions: Sequence[Item], weight: int, first: Listed) -> list[Sequence[Item]]:
    """The sessions of one file, in a run of neighbours for each worker. Each opens the file once."""
    if len(sessions) == 1 or (reader := reader_of(first)) is None or reader.opens_files_whole:
        return [sessions]
    size = math.ceil(len(sessions) / max(1, min(usable_cores(), _MOST_SHARES, weight // _WORTH_A_PROCESS)))
    return [sessions[at : at + size] for at in range(0, len(sessions), size)]


def check_executor(executor: object) -> None:
    if executor is not None and not isinstance(executor, Executor):
        raise OptionError(
            f"executor must be a concurrent.futures executor, not {executor!r:.80}. "
            "For Dask, pass client.get_executor()."
        )


def if_running(executor: Executor | None) -> Executor | None:
    try:
        if executor:
            _submitted(executor, _Task(one_by_one(int), list[int]()))
    except OptionError:
        return None
    return executor


def _submitted(executor: Executor, task: _Task[Item, Result]) -> Future[Any]:
    try:
        return executor.submit(_Task.__call__, task)
    except BrokenExecutor as error:
        failed: Future[Any] = Future()
        failed.set_exception(error)
        return failed
    except Exception as error:  # Dask has an error of its own for a closed client.
        cause = str(error).removesuffix(".")
        raise OptionError(f"The executor takes no work: {cause}. Pass one that is running.") from None
