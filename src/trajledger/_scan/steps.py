"""One step of a scan: the cache answers what it can, and workers do the rest."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from msgspec import ValidationError

from .._store.cache.results import Outcome, Results, outcome_of
from .._store.track import OnShare
from .batches import Batched, Failure, Runner, failure_of, one_by_one

Item = TypeVar("Item")
T = TypeVar("T")


class Work(NamedTuple, Generic[Item]):
    item: Item
    # In bytes of plain log that take as long to read.
    weight: int
    log: Path
    # All that its result depends on, apart from files. None for one that is not to be kept.
    name: str | None


def results_of(
    function: Batched[Item, Outcome],
    works: Sequence[Work[Item]],
    results: Results[T],
    runner: Runner,
    on_share: OnShare,
    is_worth_keeping: Callable[[T], bool] = lambda _: True,
    on_unknown: Callable[[list[Work[Item]]], None] = lambda _: None,
) -> Iterator[tuple[Item, T | Failure]]:
    """In any order. Each batch is kept as it comes, so an interrupt loses only those under way."""
    known = results.known(each.name for each in works if each.name)
    on_unknown(unknown := [each for each in works if each.name not in known])
    yield from ((each.item, known[each.name]) for each in works if each.name in known)
    del known
    for batch in runner.run(function, [(each.item, each.weight) for each in unknown], on_share):
        values, kept = list[tuple[Item, T | Failure]](), dict[str, tuple[Path, Outcome]]()
        for at, outcome in batch:
            work, value = unknown[at], _value(results, outcome)
            values.append((work.item, value))
            is_sound = not isinstance(value, Failure) and is_worth_keeping(value)
            if work.name and is_sound and not isinstance(outcome, Failure):
                kept[work.name] = work.log, outcome
        results.keep(kept)
        yield from values


def _value(results: Results[T], outcome: Outcome | Failure) -> T | Failure:
    try:
        return outcome if isinstance(outcome, Failure) else results.value_of(outcome)
    except ValidationError as error:  # A plugin's reader can give a value of any type.
        return failure_of(error)


def outcomes_of(function: Callable[[Item], object]) -> Batched[Item, Outcome]:
    return one_by_one(partial(_outcome, function))


def _outcome(function: Callable[[Item], Any], item: Item) -> Outcome:
    return outcome_of(partial(function, item))
