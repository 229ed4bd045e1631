"""What each prompt is made of."""

from operator import itemgetter
from typing import NamedTuple

import numpy as np

from .._model.block import Floats
from .._model.entities import Request
from .._store.snapshot import Snapshot
from .context import Call, Context
from .context_items import INJECTED, REPLY, RESULT, SOURCES, SUMMARY, SYSTEM, UNATTRIBUTED, USER, Item
from .context_sizes import Sizes, shared

_MOST_LISTED = 8
_LARGEST_CACHED_SETUP, _SLACK_OF_CACHE = 50_000, 1024


class _Made(NamedTuple):
    # By source, for one call of the model.
    parts: list[int]
    # The largest messages with their tokens, and of equal ones the latest first.
    largest: list[tuple[Item, int]]


class ContextParts:
    def __init__(self, context: Context, requests: list[Request], measure: Sizes, snapshot: Snapshot) -> None:
        self._measure, self._agents = measure, snapshot.by_id
        # A message's size is settled by the first request that goes on from it.
        self.sizes: dict[Item, int] = {}
        self._by_row: dict[int, _Made] = {}
        for call in context.prompts:
            before = None if call.parent is None else self._by_row[context.calls[call.parent].row]
            self._by_row[call.row] = self._made(call, before)

        totals = np.array([request.usage.input_tokens for request in requests], dtype=np.float64)
        # A row for each request, of NaN where its size is unknown.
        self.tokens: Floats = np.outer(totals * 0, np.zeros(len(SOURCES)))
        for call in context.prompts:
            parts = self._by_row[call.row].parts
            self.tokens[call.row] = parts if sum(parts) == call.prompt else shared(call.prompt, parts)
        # What other models were sent.
        self.tokens[:, UNATTRIBUTED] += totals - self.tokens.sum(axis=1)

    def largest(self, row: int) -> list[tuple[Item, int]]:
        """The largest messages of a request's prompt, with their tokens."""
        parts, largest = self._by_row.get(row) or _Made([], [])
        left, found = list(parts), []
        # A harness may drop messages without a word, and then their source has no room for them.
        for item, tokens in largest:
            if size := min(tokens, left[item.source]):
                left[item.source] -= size
                found.append((item, size))
        return sorted(found, key=lambda pair: -pair[1])

    def _made(self, call: Call, before: _Made | None) -> _Made:
        parts, largest = self._left_of(before, call)
        sizes = {item: self.sizes[item] for item in call.added if item in self.sizes}
        new = [item for item in call.added if item not in sizes]
        known, guesses = sum(parts) + sum(sizes.values()), self._measure.measured(new)
        total = _one_call(call, known + sum(guesses) if before else None)
        if before is None:
            # Nothing measures them, but they must fit.
            guesses = shared(min(sum(guesses), max(0, total - known)), guesses)
        elif not call.has_new_setup:
            guesses = self._measure.measured(new, total - known)
        sizes.update(zip(new, guesses, strict=True))
        if call.request.purpose == "generate":
            self.sizes.update(sizes)

        old = list(parts)
        for item, size in sizes.items():
            parts[item.source] += size
        is_setup = self._shows_setup(call, parts, total)
        if (rest := total - sum(parts)) >= 0:
            parts[SYSTEM if is_setup else UNATTRIBUTED] += rest
        else:
            is_new_turn = any(item.source == USER for item in call.added)
            _shrink(parts, old, -rest, SYSTEM if is_setup else REPLY if is_new_turn else RESULT)
        latest = [(item, sizes[item]) for item in reversed(call.added)]
        return _Made(parts, sorted(latest + largest, key=itemgetter(1), reverse=True)[:_MOST_LISTED])

    def _shows_setup(self, call: Call, parts: list[int], total: int) -> bool:
        """Whether the system prompt and tools explain what `parts` leave, and not history that is missing."""
        if parts[SYSTEM]:
            return call.has_new_setup
        if call.parent is not None:
            return call.kept == [] and parts[SUMMARY] > 0
        if not (is_whole := self._agents[call.request.agent].whole) or call.has_new_setup:
            return is_whole
        # A log that begins in mid-session finds a long history in the cache, right up to its first message.
        cached = call.request.usage.cache_read_tokens or 0
        goes_on = cached > _LARGEST_CACHED_SETUP and total - cached < sum(parts) + _SLACK_OF_CACHE
        return not goes_on and parts[USER] + parts[INJECTED] + parts[SUMMARY] > 0

    def _left_of(self, before: _Made | None, call: Call) -> _Made:
        if before is None:
            return _Made([0] * len(SOURCES), [])
        if call.kept is None:
            return _Made(list(before.parts), before.largest)
        parts, kept = [0] * len(SOURCES), [(item, self.sizes[item]) for item in reversed(call.kept)]
        for item, size in kept:
            parts[item.source] += size
        parts = list(map(min, parts, before.parts))
        parts[SYSTEM] = before.parts[SYSTEM]
        if kept and not any(item.source == SUMMARY for item in call.added):
            parts[UNATTRIBUTED] = before.parts[UNATTRIBUTED]
        return _Made(parts, kept)


def _one_call(call: Call, expected: int | None) -> int:
    """A request's count may be the sum over several calls, or over some of its attempts."""
    calls = max(1, call.request.summed_calls)
    if calls == 1 and expected:
        calls = max(1, min(call.request.attempts, round(call.prompt / expected)))
    return max(1, call.prompt // calls)


def _shrink(parts: list[int], old: list[int], excess: int, likeliest: int) -> None:
    """Takes out of the `old` tokens what a harness dropped without a word: reasoning, results or tools."""
    for source in (likeliest, UNATTRIBUTED, RESULT):
        # Replies lose only their reasoning, so they do not explain a larger loss.
        taken = 0 if source == REPLY and excess > old[REPLY] else min(excess, old[source])
        parts[source], old[source], excess = parts[source] - taken, old[source] - taken, excess - taken
    if excess:
        # The system prompt is the one part that is sent whatever happens, unless nothing else would be left.
        total, system = sum(parts) - excess, parts[SYSTEM]
        if system >= total:
            system = max(0, total - (sum(parts) - sum(old)))
        parts[:] = [system, *shared(total - system, parts[1:])]
