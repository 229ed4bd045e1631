"""How large each message is.

A prompt's growth is known exactly, and is shared among the messages that were added. Their own sizes
are only guesses, which set the shares and tell when the growth cannot be theirs.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from math import inf

import numpy as np

from .._model.block import Ints
from .._store.snapshot import Snapshot
from .context import Context, Prompt
from .context_items import RESULT, UNREAD, Item, text_item

# What a message takes besides its text.
_RESULT_WRAPPER_TOKENS, _LEAST_WRAPPER_TOKENS = 25, 5
# How many times its guess a message can be. Results are guessed by characters, which may be Chinese.
_MOST_TIMES, _MOST_TIMES_OF_RESULT, _SLACK_TOKENS = 2, 8, 100
_LEAST_SHARE = 0.4
# A step tells how dense the session's text is once it adds this much.
_LEAST_TELLING_TOKENS = 250
# Where this many steps outgrow their results, the log holds only the start of each.
_FEWEST_CUT, _LEAST_CUT_SHARE = 3, 0.15


class Sizes:
    """A message's text is read from the log only once its size is asked for."""

    def __init__(self, context: Context, snapshot: Snapshot) -> None:
        self._items, self._prompts, self._snapshot = context.items, context.prompts, snapshot
        has_result = [item.source == RESULT for item in context.items].__getitem__
        self._steps = [
            (prompt, self.items(prompt.added))
            for prompt in context.prompts
            if any(map(has_result, prompt.added))
        ]
        self._density, self._are_results_cut = self._habits()

    def items(self, places: Sequence[int]) -> list[Item]:
        items = self._items
        for at in places:
            if (item := items[at]).tokens == UNREAD:
                payload = self._snapshot.by_id[item.record.agent].source.payload(item.record)
                items[at] = text_item(item.record, item.source, payload)
        return [items[at] for at in places]

    def guess(self, item: Item) -> int:
        if item.is_counted:
            return int(item.tokens)
        if item.source == RESULT:
            return round(item.tokens * self._density) + _RESULT_WRAPPER_TOKENS
        return round(item.tokens) + _LEAST_WRAPPER_TOKENS

    def measured(self, items: list[Item], growth: int) -> list[int]:
        """The sizes of `items`, which add up to `growth` if it can be theirs."""
        sizes, loose, guesses = [], [], []
        counted, least, most = 0, 0.0, float(_SLACK_TOKENS)
        for at, item in enumerate(items):
            sizes.append(guess := self.guess(item))
            if item.is_counted:
                counted += guess
                continue
            loose.append(at)
            guesses.append(guess)
            if item.source != RESULT:
                least, most = least + _LEAST_SHARE * guess, most + _MOST_TIMES * guess
            else:
                # There is no least, since a harness may shorten a result before the model sees it.
                is_open = self._are_results_cut or item.record.result_chars is None
                most += inf if is_open else _MOST_TIMES_OF_RESULT * guess
        if growth - counted < _LEAST_SHARE * sum(guesses):
            # Many providers leave a reply's reasoning out of the next prompt.
            for at, item in enumerate(items):
                if item.is_counted and sizes[at]:
                    sizes[at], counted = sizes[at] - item.reasoning, counted - item.reasoning
        if least < (room := growth - counted) <= most:
            for at, size in zip(loose, [room] if len(loose) == 1 else shared(room, guesses), strict=True):
                sizes[at] = size
        return sizes

    def of_results(self) -> Ints | None:
        """For each of `Context.results`. None if one rests on what the earlier prompts are made of."""
        sizes = [round(item.tokens) for item in self._items if item.result is not None]
        steps = [step for step in self._steps if step[0].request.purpose == "generate"]
        added = [
            at for prompt in self._prompts if prompt.request.purpose == "generate" for at in prompt.added
        ]
        if len(set(added)) < len(added):
            return None
        for prompt, items in steps:
            if prompt.previous is None or prompt.kept is not None:
                return None
            before = self._prompts[prompt.previous]
            if not (self._is_one_call(prompt) and self._is_one_call(before)):
                return None
            growth = prompt.tokens - before.tokens
            found = map(self.guess, items) if prompt.has_new_setup else self.measured(items, growth)
            for item, size in zip(items, found, strict=True):
                if item.result is not None:
                    sizes[item.result] = size
        return np.array(sizes, dtype=np.int64)

    def _is_one_call(self, prompt: Prompt) -> bool:
        """For certain. The count of a request with several attempts may be their sum."""
        if prompt.request.summed_calls > 1 or prompt.request.attempts == 1 or prompt.previous is None:
            return prompt.request.summed_calls <= 1
        before = self._prompts[prompt.previous]
        is_plain = prompt.kept is None and before.request.attempts == before.request.summed_calls == 1
        return is_plain and 2 * prompt.tokens < 3 * before.tokens

    def _habits(self) -> tuple[float, bool]:
        """The tokens that results took for each that was guessed, and whether its log cuts them."""
        taken = guessed = steps = outgrown = 0.0
        for prompt, added in self._steps:
            guess = others = 0.0
            for item in added:
                if item.source == RESULT:
                    guess += item.tokens
                else:
                    others += item.tokens
            if prompt.previous is None or prompt.kept is not None or not guess:
                continue
            growth, steps = prompt.tokens - self._prompts[prompt.previous].tokens - others, steps + 1
            if growth > _MOST_TIMES_OF_RESULT * max(guess, _SLACK_TOKENS):
                outgrown += 1
            elif guess >= _LEAST_TELLING_TOKENS and growth > _LEAST_SHARE * guess:
                taken, guessed = taken + growth, guessed + guess
        return taken / guessed if guessed else 1, outgrown >= max(_FEWEST_CUT, _LEAST_CUT_SHARE * steps)


def shared(total: int, weights: Sequence[int]) -> list[int]:
    """Whole numbers in proportion to `weights`, which add up to `total` unless those are all 0."""
    whole = sum(weights) or 1
    edges = [total * each // whole for each in accumulate(weights, initial=0)]
    return [high - low for low, high in pairwise(edges)]
