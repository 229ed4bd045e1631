"""What each prompt is made of."""

from typing import NamedTuple

import numpy as np

from .._model.block import Floats, Ints
from .._model.entities import Request
from .context import Context, Prompt
from .context_items import INJECTED, REPLY, RESULT, SOURCES, SUMMARY, SYSTEM, UNATTRIBUTED, USER, Item
from .context_sizes import Sizes, shared

_MOST_LISTED = 8
_LARGEST_CACHED_SETUP, _SLACK_OF_CACHE = 50_000, 1024


class _Made(NamedTuple):
    # By source, for one call of the model.
    parts: list[int]
    # The largest items, each as its tokens and its index.
    largest: list[tuple[int, int]]


class ContextParts:
    def __init__(self, context: Context, requests: list[Request], sizes: Sizes) -> None:
        self._items, self._measure = context.items, sizes
        # An item's size is settled by the first request that goes on from it.
        self._sizes: dict[int, int] = {}
        made: list[_Made] = []
        for prompt in context.prompts:
            made.append(self._made(prompt, None if prompt.previous is None else made[prompt.previous]))
        self._by_row = {prompt.row: each for prompt, each in zip(context.prompts, made, strict=True)}

        totals = np.array([request.usage.input_tokens for request in requests], dtype=np.float64)
        # A row for each request, of NaN where its size is unknown.
        self.tokens: Floats = np.outer(totals * 0, np.zeros(len(SOURCES)))
        for prompt, (parts, _) in zip(context.prompts, made, strict=True):
            self.tokens[prompt.row] = parts if sum(parts) == prompt.tokens else shared(prompt.tokens, parts)
        # What other models were sent.
        self.tokens[:, UNATTRIBUTED] += totals - self.tokens.sum(axis=1)

    @property
    def result_tokens(self) -> Ints:
        """For each of `Context.results`."""
        own = ((at, item) for at, item in enumerate(self._items) if item.result is not None)
        return np.array([self._sizes.get(at, round(item.tokens)) for at, item in own], dtype=np.int64)

    def largest(self, row: int) -> list[tuple[Item, int]]:
        """The largest messages of a request's prompt, with their tokens."""
        parts, largest = self._by_row.get(row) or _Made([], [])
        left, found = list(parts), []
        # A harness may drop messages without a word, and then their source has no room for them.
        for tokens, at in largest:
            item = self._items[at]
            if size := min(tokens, left[item.source]):
                left[item.source] -= size
                found.append((item, size))
        return sorted(found, key=lambda pair: -pair[1])

    def _made(self, prompt: Prompt, before: _Made | None) -> _Made:
        items, (parts, largest) = self._items, self._left_of(before, prompt)
        sizes = {at: self._sizes[at] for at in prompt.added if at in self._sizes}
        new = [at for at in prompt.added if at not in sizes]
        known = sum(parts) + sum(sizes.values())
        messages = self._measure.items(new)
        guesses = list(map(self._measure.guess, messages))
        total = _one_call(prompt, known + sum(guesses) if before else None)
        if before is None:
            # Nothing measures them, but they must fit.
            guesses = shared(min(sum(guesses), max(0, total - known)), guesses)
        elif not prompt.has_new_setup:
            guesses = self._measure.measured(messages, total - known)
        sizes.update(zip(new, guesses, strict=True))
        if prompt.request.purpose == "generate":
            self._sizes.update(sizes)

        old = list(parts)
        for at, size in sizes.items():
            parts[items[at].source] += size
        is_setup = self._shows_setup(prompt, parts, total)
        if (rest := total - sum(parts)) >= 0:
            parts[SYSTEM if is_setup else UNATTRIBUTED] += rest
        else:
            is_new_turn = any(items[at].source == USER for at in prompt.added)
            _shrink(parts, old, -rest, SYSTEM if is_setup else REPLY if is_new_turn else RESULT)
        largest = sorted([*largest, *((size, at) for at, size in sizes.items())], reverse=True)
        return _Made(parts, largest[:_MOST_LISTED])

    def _shows_setup(self, prompt: Prompt, parts: list[int], total: int) -> bool:
        """Whether the system prompt and tools explain what `parts` leave, and not history that is missing."""
        if parts[SYSTEM]:
            return prompt.has_new_setup
        if prompt.previous is not None:
            return prompt.kept == () and parts[SUMMARY] > 0
        if not prompt.is_whole or prompt.has_new_setup:
            return prompt.is_whole
        # A log that begins in mid-session finds a long history in the cache, right up to its first message.
        cached = prompt.request.usage.cache_read_tokens or 0
        goes_on = cached > _LARGEST_CACHED_SETUP and total - cached < sum(parts) + _SLACK_OF_CACHE
        return not goes_on and parts[USER] + parts[INJECTED] + parts[SUMMARY] > 0

    def _left_of(self, before: _Made | None, prompt: Prompt) -> _Made:
        if before is None:
            return _Made([0] * len(SOURCES), [])
        if prompt.kept is None:
            return _Made(list(before.parts), before.largest)
        parts, kept = [0] * len(SOURCES), [(self._sizes[at], at) for at in prompt.kept]
        for size, at in kept:
            parts[self._items[at].source] += size
        parts = list(map(min, parts, before.parts))
        parts[SYSTEM] = before.parts[SYSTEM]
        if kept and not any(self._items[at].source == SUMMARY for at in prompt.added):
            parts[UNATTRIBUTED] = before.parts[UNATTRIBUTED]
        return _Made(parts, kept)


def _one_call(prompt: Prompt, expected: int | None) -> int:
    """A request's count may be the sum over several calls, or over some of its attempts."""
    calls = max(1, prompt.request.summed_calls)
    if calls == 1 and expected:
        calls = max(1, min(prompt.request.attempts, round(prompt.tokens / expected)))
    return max(1, prompt.tokens // calls)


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
