"""Numbers the turns, says how each ended, and leaves behind what a rewind abandons."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from ..._model.entities import Status, Turn
from .cursor import Cursor


class Prompt(NamedTuple):
    key: str | None
    turn: int | None


class Turns:
    def __init__(self, cursor: Cursor, numbers: Iterator[int]) -> None:
        self._cursor, self._builder, self._numbers = cursor, cursor.builder, numbers
        # How the current turn would end if nothing followed.
        self.status: Status = "unfinished"
        self.outcome: str | None = None
        self.end: float | None = None
        # Whether the turn is a command that the model has not answered.
        self.is_command = False
        # A later page may start inside a turn.
        cursor.turn = None if cursor.context.from_top else next(numbers)
        # The log in stretches, each of which descends from one prompt.
        self._starts, self._prompts = [-1], [Prompt(None, cursor.turn)]

    @property
    def prompt(self) -> Prompt:
        return self._prompts[-1]

    def prompt_at(self, position: int) -> Prompt:
        return self._prompts[bisect_right(self._starts, position) - 1]

    def is_in_last_stretch(self, position: int) -> bool:
        return position >= self._starts[-1]

    def start(self, time: float | None, is_command: bool, inherited: bool) -> None:
        """The message being read is its prompt."""
        self.flush()
        self._cursor.turn = number = next(self._numbers)
        self._enter(Prompt(self._cursor.key, number))
        self.status, self.outcome, self.end = "ok" if is_command else "unfinished", None, time
        self.is_command = is_command
        if not inherited:
            self._builder.put_turn(Turn(number=number, start=time))

    def pause(self) -> None:
        """What follows is in no turn, until a prompt or a reply."""
        self.flush()
        self._cursor.turn = None

    def resume(self) -> None:
        self._cursor.turn, self.is_command = self._prompts[-1].turn, False

    def rewind(self, position: int) -> None:
        """The conversation goes on from the unit at `position`, or from its start if that is -1."""
        builder, cursor = self._builder, self._cursor
        self.flush()
        kept = bisect_right(keys := builder.keys, position, key=lambda key: builder.get(key).lines[0])
        builder.rewind(keys[kept - 1] if kept else None)
        cursor.context.rewind(builder.position, position)
        self._enter(self.prompt_at(position))
        cursor.turn = None

    def flush(self) -> None:
        if turn := self._builder.turn(self._cursor.turn):
            end = None if self.status == "unfinished" or self.end is None else max(self.end, turn.start or 0)
            self._builder.put_turn(replace(turn, status=self.status, outcome=self.outcome, end=end))

    def _enter(self, prompt: Prompt) -> None:
        self._starts.append(self._builder.position)
        self._prompts.append(prompt)
