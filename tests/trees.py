"""Random sessions with rewinds, each beside the plain tree that it should amount to."""

import random

from tests.handmade import Agent
from tests.support import T0


class Grown(Agent):
    """Every record points at the one before it, and a rewind only moves the head."""

    def __init__(self, seed, steps, **names):
        super().__init__(**names)
        self.parents, self.hidden, self.reply_of, self.head = {}, set(), {}, None
        self._dice, self._turn = random.Random(seed), 0
        self.grow(steps)

    def grow(self, steps):
        dice = self._dice
        for _ in range(steps):
            self.builder.checkpoint()
            move, start = dice.choice("uurrreeb"), T0 + 700 * len(self.parents)
            if move == "b":
                self.head = dice.choice([None, *self.parents, *list(self.parents)[-4:] * 3])
                self.builder.rewind(self.head)
                continue
            if move == "r":
                doubts = {name: dice.random() < 0.3 for name in ("estimated", "output_is_lower_bound")}
                request, key = self.reply(
                    "the reply", dice.randrange(99), start=start, end=start + 500, **doubts
                )
                self.reply_of[request] = key
            elif move == "u":
                self._turn += 1
                key = self.add("user", f"the prompt {self._turn}", turn=self._turn, start=start)
            else:
                self.hidden.add(key := self.add("event", start=start))
            self.parents[key], self.head = self.head, key

    def path(self, key):
        """The visible records from the start to `key`."""
        keys = []
        while key is not None:
            keys += [key] * (key not in self.hidden)
            key = self.parents[key]
        return keys[::-1]
