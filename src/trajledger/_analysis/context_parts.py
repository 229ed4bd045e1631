"""What each prompt is made of."""

from functools import cached_property
from operator import itemgetter

import numpy as np

from .._model.block import Floats
from .context import Call
from .context_items import INJECTED, REPLY, RESULT, SOURCES, SUMMARY, SYSTEM, UNATTRIBUTED, USER, Item
from .context_sizes import Sizes, shared

_MOST_LISTED = 8
_LARGEST_CACHED_SETUP, _SLACK_OF_CACHE = 50_000, 1024


class ContextParts:
    def __init__(self, measure: Sizes) -> None:
        self._context, self._measure = (context := measure.context), measure
        # A message's size is settled by the first request that goes on from it, which no compaction's does.
        self.sizes, self._unsettled = dict[Item, int](), dict[int, dict[Item, int]]()
        # By row, and then by source, for one call of the model.
        self._parts: dict[int, list[int]] = {}
        for call in context.prompts:
            before = None if call.parent is None else self._parts[context.calls[call.parent].row]
            self._parts[call.row] = self._parts_of(call, before)

    @cached_property
    def tokens(self) -> Floats:
        """A row for each request, of NaN where its size is unknown."""
        totals = np.array([each.usage.input_tokens for each in self._context.requests], dtype=np.float64)
        tokens: Floats = np.outer(totals * 0, np.zeros(len(SOURCES)))
        for call in self._context.prompts:
            parts = self._parts[call.row]
            tokens[call.row] = parts if sum(parts) == call.prompt else shared(call.prompt, parts)
        # What other models were sent.
        tokens[:, UNATTRIBUTED] += totals - tokens.sum(axis=1)
        return tokens

    def largest(self, row: int) -> list[tuple[Item, int]]:
        """The largest messages of a request's prompt, with their tokens."""
        left, found = list(self._parts.get(row, ())), []
        # A harness may drop messages without a word, and then their source has no room for them.
        for item, tokens in self._largest.get(row, ()):
            if size := min(tokens, left[item.source]):
                left[item.source] -= size
                found.append((item, size))
        return sorted(found, key=lambda pair: -pair[1])

    @cached_property
    def _largest(self) -> dict[int, list[tuple[Item, int]]]:
        """By row. Of equal ones, the latest comes first."""
        found: dict[int, list[tuple[Item, int]]] = {}
        for call in self._context.prompts:
            own, items = self._unsettled.get(call.row, {}), (call.kept or []) + call.added
            sizes = [(item, own[item] if item in own else self.sizes[item]) for item in reversed(items)]
            if call.parent is not None and call.kept is None:
                sizes += found[self._context.calls[call.parent].row]
            found[call.row] = sorted(sizes, key=itemgetter(1), reverse=True)[:_MOST_LISTED]
        return found

    def _parts_of(self, call: Call, before: list[int] | None) -> list[int]:
        old, new, measured = self._left_of(before, call), call.added, self._measure.measured
        parts = old[:]
        if call.is_forked:
            new = [item for item in new if item not in self.sizes]
            for item in call.added:
                parts[item.source] += self.sizes.get(item, 0)
        known, total = sum(parts), call.prompt
        if call.request.attempts > 1 or call.request.summed_calls > 1:
            total = _one_call(call, known + sum(measured(new)) if before else None)
        sizes = measured(new, total - known if before and not call.has_new_setup else None)
        if before is None:
            # Nothing measures them, but they must fit.
            sizes = shared(min(sum(sizes), max(0, total - known)), sizes)
        settled = (
            self.sizes if call.request.purpose == "generate" else self._unsettled.setdefault(call.row, {})
        )
        for item, size in zip(new, sizes, strict=True):
            settled[item] = size
            parts[item.source] += size
        if (rest := total - sum(parts)) > 0:
            parts[SYSTEM if self._shows_setup(call, parts, total) else UNATTRIBUTED] += rest
        elif rest < 0:
            likeliest = REPLY if any(item.source == USER for item in call.added) else RESULT
            _shrink(parts, old[:], -rest, SYSTEM if self._shows_setup(call, parts, total) else likeliest)
        return parts

    def _shows_setup(self, call: Call, parts: list[int], total: int) -> bool:
        """Whether the system prompt and tools explain what `parts` leave, and not history that is missing."""
        if parts[SYSTEM]:
            return call.has_new_setup
        if call.parent is not None:
            return call.kept == [] and parts[SUMMARY] > 0
        if not (is_whole := self._context.snapshot.by_id[call.request.agent].whole) or call.has_new_setup:
            return is_whole
        # A log that begins in mid-session finds a long history in the cache, right up to its first message.
        cached = call.request.usage.cache_read_tokens or 0
        goes_on = cached > _LARGEST_CACHED_SETUP and total - cached < sum(parts) + _SLACK_OF_CACHE
        return not goes_on and parts[USER] + parts[INJECTED] + parts[SUMMARY] > 0

    def _left_of(self, before: list[int] | None, call: Call) -> list[int]:
        if before is None or call.kept is None:
            return before or [0] * len(SOURCES)
        parts = [0] * len(SOURCES)
        for item in call.kept:
            parts[item.source] += self.sizes[item]
        parts = [before[SYSTEM], *map(min, parts[1:], before[1:])]
        if call.kept and not any(item.source == SUMMARY for item in call.added):
            parts[UNATTRIBUTED] = before[UNATTRIBUTED]
        return parts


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
