"""Runs work in batches: in this process, in processes of our own, or on the user's executor."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, as_completed
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, TypeVar

from .._errors import OptionError, TrajledgerError
from .._model.text import preview
from .._store.track import OnShare
from .processes import Processes, usable_cores

Item = TypeVar("Item")
Result = TypeVar("Result")

# Work is weighed in bytes of plain log. A process takes about as long to start as this takes to read.
_WORTH_A_PROCESS = 32 * 2**20
_SMALLEST_BATCH, _LARGEST_BATCH = 4 * 2**20, 32 * 2**20
# An executor does not say how many workers it has.
_ASSUMED_WORKERS = 32


@dataclass(frozen=True)
class Failure:
    cause: str


def failure_of(error: Exception) -> Failure:
    if isinstance(error, TrajledgerError):
        return Failure(str(error))
    return Failure(f"it could not be read: {type(error).__name__}: {preview(str(error))}")


@dataclass(frozen=True, eq=False)
class _Task(Generic[Item, Result]):
    work: Callable[[Sequence[Item]], Result]
    items: Sequence[Item]
    # Dask takes equal tasks to have equal results, but a log may have grown.
    nonce: uuid.UUID = field(default_factory=uuid.uuid4)

    def __call__(self) -> Result | Failure:
        try:
            return self.work(self.items)
        except Exception as error:
            return failure_of(error)


class Runner:
    """Its own processes last until `cleanup` ends."""

    def __init__(self, executor: Executor | None, weight: int, cleanup: ExitStack) -> None:
        self._executor, self._cleanup = executor, cleanup
        self._workers = max(1, min(usable_cores(), weight // _WORTH_A_PROCESS))
        self._is_local = executor is None and self._workers == 1

    def run(
        self, work: Callable[[Sequence[Item]], Result], items: Sequence[tuple[Item, int]], on_share: OnShare
    ) -> tuple[list[Result], list[tuple[Item, Failure]]]:
        """Items come with weights, and results in any order. A batch that fails is run again item by item."""
        results, failures = list[Result](), list[tuple[Item, Failure]]()
        pending, done, total = self._batches(items), 0, sum(weight for _, weight in items)
        while pending:
            batches, pending = pending, []
            executor = self._executor
            for at, outcome in self._outcomes([_Task(work, [item for item, _ in each]) for each in batches]):
                batch = batches[at]
                if not isinstance(outcome, Failure):
                    results.append(outcome)
                elif len(batch) > 1 or self._executor is not executor:
                    pending += [[each] for each in batch]
                    continue
                else:
                    failures.append((batch[0][0], outcome))
                done += sum(weight for _, weight in batch)
                on_share(done / total)
        return results, failures

    def _batches(self, items: Sequence[tuple[Item, int]]) -> list[list[tuple[Item, int]]]:
        """The heaviest first and ever smaller, so that the workers finish together."""
        shares = 2 * (_ASSUMED_WORKERS if self._executor else self._workers)
        batches: list[list[tuple[Item, int]]] = []
        left, room = sum(weight for _, weight in items), 0
        for item, weight in sorted(items, key=lambda each: -each[1]):
            if weight > room:
                batches.append([])
                room = min(max(left // shares, _SMALLEST_BATCH), _LARGEST_BATCH)
            batches[-1].append((item, weight))
            left, room = left - weight, room - weight
        return batches

    def _outcomes(self, tasks: list[_Task[Item, Result]]) -> Iterator[tuple[int, Result | Failure]]:
        if self._is_local:
            yield from enumerate(task() for task in tasks)
            return
        futures: dict[Future[Result | Failure], int] = {}
        self._cleanup.callback(lambda: [future.cancel() for future in futures])
        executor = self._executor
        for at, task in enumerate(tasks):
            futures[_submitted(executor, task) if executor else self._processes.submit(task)] = at
        for future in as_completed(futures):
            yield futures.pop(future), self._outcome(future)

    def _outcome(self, future: Future[Result | Failure]) -> Result | Failure:
        try:
            return future.result()
        except Exception as error:
            if isinstance(error, BrokenExecutor):
                # One crash ends a whole ProcessPoolExecutor. Our own processes can tell which log it was.
                self._executor = None
            return Failure(f"the worker that read it failed: {preview(str(error) or type(error).__name__)}")

    @cached_property
    def _processes(self) -> Processes:
        processes = Processes(self._workers)
        self._cleanup.callback(processes.close)
        return processes


def _submitted(executor: Executor, task: _Task[Item, Result]) -> Future[Result | Failure]:
    try:
        return executor.submit(_Task.__call__, task)
    except BrokenExecutor as error:
        failed: Future[Result | Failure] = Future()
        failed.set_exception(error)
        return failed
    except Exception as error:  # Dask has an error of its own for a closed client.
        cause = str(error).removesuffix(".")
        raise OptionError(f"The executor takes no work: {cause}. Pass one that is running.") from None
