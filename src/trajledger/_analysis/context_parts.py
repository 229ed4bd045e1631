"""What each prompt is made of.

A prompt's growth is known exactly, and is shared among the messages that were added. Their own sizes
are only guesses, which set the shares and tell when the growth cannot be theirs.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from math import inf
from typing import NamedTuple

import numpy as np

from .._model.block import Floats, Ints
from .._model.entities import Request
from .context import Context, Prompt
from .context_items import INJECTED, REPLY, RESULT, SOURCES, SUMMARY, SYSTEM, UNATTRIBUTED, USER, Item

_MOST_LISTED = 8
# What a message takes besides its text.
_WRAPPER_TOKENS = {RESULT: 25}
_LEAST_WRAPPER_TOKENS = 5
# How many times its guess a message can be. Results are guessed by characters, which may be Chinese.
_MOST_TIMES, _MOST_TIMES_OF_RESULT, _SLACK_TOKENS = 2, 8, 100
_LEAST_SHARE = 0.4
# A step tells how dense the session's text is once it adds this much.
_LEAST_TELLING_TOKENS = 250
# Where this many steps outgrow their results, the log holds only the start of each.
_FEWEST_CUT, _LEAST_CUT_SHARE = 3, 0.15
_LARGEST_CACHED_SETUP, _SLACK_OF_CACHE = 50_000, 1024


class _Made(NamedTuple):
    # By source, for one call of the model.
    parts: list[int]
    # The largest items, each as its tokens and its index.
    largest: list[tuple[int, int]]


class ContextParts:
    def __init__(self, context: Context, requests: list[Request]) -> None:
        self._items, (self._density, self._are_results_cut) = context.items, _result_sizes(context)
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
            self.tokens[prompt.row] = parts if sum(parts) == prompt.tokens else _shared(prompt.tokens, parts)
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
        guesses = [self._guess(items[at]) for at in new]
        total = _one_call(prompt, known + sum(guesses) if before else None)
        if before is None:
            # Nothing measures them, but they must fit.
            guesses = _shared(min(sum(guesses), max(0, total - known)), guesses)
        elif not prompt.has_new_setup:
            guesses = _measured([items[at] for at in new], guesses, total - known, self._are_results_cut)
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

    def _guess(self, item: Item) -> int:
        if item.is_counted:
            return int(item.tokens)
        wrapper = _WRAPPER_TOKENS.get(item.source, _LEAST_WRAPPER_TOKENS)
        return round(item.tokens * (self._density if item.source == RESULT else 1)) + wrapper


def _result_sizes(context: Context) -> tuple[float, bool]:
    """The tokens that a session's results took for each that was guessed, and whether its log cuts them."""
    taken = guessed = steps = outgrown = 0.0
    for prompt in context.prompts:
        added = [context.items[at] for at in prompt.added]
        guess = sum(item.tokens for item in added if item.source == RESULT)
        if prompt.previous is None or prompt.kept is not None or not guess:
            continue
        others = sum(item.tokens for item in added) - guess
        growth, steps = prompt.tokens - context.prompts[prompt.previous].tokens - others, steps + 1
        if growth > _MOST_TIMES_OF_RESULT * max(guess, _SLACK_TOKENS):
            outgrown += 1
        elif guess >= _LEAST_TELLING_TOKENS and growth > _LEAST_SHARE * guess:
            taken, guessed = taken + growth, guessed + guess
    return taken / guessed if guessed else 1, outgrown >= max(_FEWEST_CUT, _LEAST_CUT_SHARE * steps)


def _one_call(prompt: Prompt, expected: int | None) -> int:
    """A request's count may be the sum over several calls, or over some of its attempts."""
    calls = max(1, prompt.request.summed_calls)
    if calls == 1 and expected:
        calls = max(1, min(prompt.request.attempts, round(prompt.tokens / expected)))
    return max(1, prompt.tokens // calls)


def _measured(items: list[Item], guesses: list[int], growth: int, are_results_cut: bool) -> list[int]:
    """The sizes of `items`, which add up to `growth` if it can be theirs."""
    counted = [guess if item.is_counted else 0 for item, guess in zip(items, guesses, strict=True)]
    loose = [guess - count for guess, count in zip(guesses, counted, strict=True)]
    if growth - sum(counted) < _LEAST_SHARE * sum(loose):
        # Many providers leave a reply's reasoning out of the next prompt.
        counted = [count and count - item.reasoning for item, count in zip(items, counted, strict=True)]
    room, least, most = growth - sum(counted), 0.0, float(_SLACK_TOKENS)
    for item, guess in zip(items, loose, strict=True):
        if item.source != RESULT:
            least, most = least + _LEAST_SHARE * guess, most + _MOST_TIMES * guess
        else:
            # There is no least, since a harness may shorten a result before the model sees it.
            is_open = are_results_cut or item.record.result_chars is None
            most += inf if is_open else _MOST_TIMES_OF_RESULT * guess
    if least < room <= most and any(loose):
        loose = _shared(room, loose)
    return [count + size for count, size in zip(counted, loose, strict=True)]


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
        parts[:] = [system, *_shared(total - system, parts[1:])]


def _shared(total: int, weights: Sequence[int]) -> list[int]:
    """Whole numbers in proportion to `weights`, which add up to `total` unless those are all 0."""
    whole = sum(weights) or 1
    edges = [total * each // whole for each in accumulate(weights, initial=0)]
    return [high - low for low, high in pairwise(edges)]
