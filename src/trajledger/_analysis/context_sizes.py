"""How large each message is.

A prompt's growth is known exactly, and is shared among the messages that were added. Their own sizes
are only guesses, which set the shares and tell when the growth cannot be theirs.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from math import inf

from .context import Call, Context
from .context_items import RESULT, UNREAD, Item, text_tokens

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

    def __init__(self, context: Context) -> None:
        self.context, self._calls = context, context.calls
        self._density, self._are_results_cut = self._habits(context.prompts)

    def measured(self, items: list[Item], growth: int | None = None) -> list[int]:
        """The sizes of `items`, which add up to `growth` if it can be theirs."""
        sizes, counted, guessed, least, most = [], 0, 0, 0.0, float(_SLACK_TOKENS)
        for item in items:
            if (tokens := item.tokens) == UNREAD:
                tokens = self._read(item)
            if item.is_counted:
                counted += (size := int(tokens))
            elif item.source == RESULT:
                guessed += (size := round(tokens * self._density) + _RESULT_WRAPPER_TOKENS)
                # There is no least, since a harness may shorten a result before the model sees it.
                is_open = self._are_results_cut or item.record.result_chars is None
                most += inf if is_open else _MOST_TIMES_OF_RESULT * size
            else:
                guessed += (size := round(tokens) + _LEAST_WRAPPER_TOKENS)
                least, most = least + _LEAST_SHARE * size, most + _MOST_TIMES * size
            sizes.append(size)
        if growth is None:
            return sizes
        if (room := growth - counted) < _LEAST_SHARE * guessed:
            # Many providers leave a reply's reasoning out of the next prompt.
            for at, item in enumerate(items):
                if item.is_counted and item.reasoning:
                    reasoning = min(item.reasoning, sizes[at])
                    sizes[at], room = sizes[at] - reasoning, room + reasoning
        if least < room <= most:
            reached = given = 0
            for at, item in enumerate(items):
                if not item.is_counted:
                    reached += sizes[at]
                    sizes[at] = room * reached // guessed - given
                    given += sizes[at]
        return sizes

    def added_by(self, call: Call) -> list[int] | None:
        """None where its growth is known only with what the earlier prompts are made of."""
        if call.parent is None or call.kept is not None or call.is_forked:
            return None
        before = self._calls[call.parent]
        own, last = call.request, before.request
        is_plain = own.attempts == own.summed_calls == last.attempts == last.summed_calls == 1
        if not (is_plain or (self._is_one_call(call) and self._is_one_call(before))):
            return None
        return self.measured(call.added, None if call.has_new_setup else call.prompt - before.prompt)

    def _is_one_call(self, call: Call) -> bool:
        """For certain. The count of a request with several attempts may be their sum."""
        if call.request.attempts == 1 or call.request.summed_calls > 1 or call.parent is None:
            return call.request.summed_calls <= 1
        before = self._calls[call.parent]
        is_plain = call.kept is None and before.request.attempts == before.request.summed_calls == 1
        return is_plain and 2 * call.prompt < 3 * before.prompt

    def _read(self, item: Item) -> float:
        item.tokens = text_tokens(item.record, item.source, self.context.payload(item.record))
        return item.tokens

    def _habits(self, prompts: list[Call]) -> tuple[float, bool]:
        """The tokens that results took for each that was guessed, and whether its log cuts them."""
        taken = guessed = steps = outgrown = 0.0
        for call in prompts:
            guess = others = 0.0
            for item in call.added:
                if item.source == RESULT:
                    guess += item.tokens
            if not guess or call.parent is None or call.kept is not None:
                continue
            for item in call.added:
                if item.source != RESULT:
                    others += self._read(item) if item.tokens == UNREAD else item.tokens
            growth, steps = call.prompt - self._calls[call.parent].prompt - others, steps + 1
            if growth > _MOST_TIMES_OF_RESULT * (guess if guess > _SLACK_TOKENS else _SLACK_TOKENS):
                outgrown += 1
            elif guess >= _LEAST_TELLING_TOKENS and growth > _LEAST_SHARE * guess:
                taken, guessed = taken + growth, guessed + guess
        return taken / guessed if guessed else 1, outgrown >= max(_FEWEST_CUT, _LEAST_CUT_SHARE * steps)


def shared(total: int, weights: Sequence[int]) -> list[int]:
    """Whole numbers in proportion to `weights`, which add up to `total` unless those are all 0."""
    whole = sum(weights) or 1
    edges = [total * each // whole for each in accumulate(weights, initial=0)]
    return [high - low for low, high in pairwise(edges)]
