"""Which lines were in the model's context at any point of one run of pages."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable

_LARGEST_PRIME = 2**53 - 111


def number_of(position: int) -> int:
    """A line's `message_seq`. Positions in a zstd file can be too large for a browser."""
    return position if position < _LARGEST_PRIME else position % _LARGEST_PRIME


class History:
    """It only grows, so other threads can read it. A place is an index into `positions`."""

    def __init__(self, from_top: bool) -> None:
        self.from_top = from_top
        # Of the lines that hold a message, in file order.
        self.positions: list[int] = []
        # The places of lines that the model got again after a compaction, by the place of its summary.
        self.preserved: dict[int, list[int]] = {}
        # The keys that do not follow from a line's ids, by position.
        self.keys: dict[int, str] = {}
        # The places where old tool output was cleared, and where a line was first lost.
        self.cleared: list[int] = []
        self.first_loss: int | None = None
        # A response's failed attempts, and its lines beyond those that a record holds, by its request's key.
        self.more_lines: dict[str, list[int]] = {}
        # Each jump takes a place of its own, and goes on from an earlier one, or from nothing.
        self._jumps: list[int] = []
        self._resumes: list[int | None] = []

    def restart(self, position: int, after: int | None = None) -> None:
        """From `position` on, the context goes on from the line at `after`, or is empty."""
        self._resumes.append(None if after is None else bisect_right(self.positions, after))
        self._jumps.append(len(self.positions))
        self.positions.append(position)

    def places_between(self, first: int, last: int) -> list[int]:
        places = range(bisect_left(self.positions, first), bisect_right(self.positions, last))
        return [place for place in places if not self._is_jump(place)]

    def before(self, place: int) -> list[int] | None:
        """The places in the context of `place`. None if it begins in an earlier page."""
        runs: list[range] = []
        stop: int | None = place
        while stop is not None and (at := bisect_left(self._jumps, stop) - 1) >= 0:
            runs.append(range(self._jumps[at] + 1, stop))
            stop = self._resumes[at]
        if stop is not None:
            if not self.from_top:
                return None
            runs.append(range(stop))
        return self._with_preserved(reversed(runs))

    def added(self, since: int, place: int) -> list[int] | None:
        """What the context of `place` adds to that of `since`. None unless it only adds."""
        if place < since or bisect_left(self._jumps, since) != bisect_left(self._jumps, place):
            return None
        return self._with_preserved([range(since, place)])

    def _with_preserved(self, runs: Iterable[range]) -> list[int]:
        return [each for run in runs for own in run for each in (own, *self.preserved.get(own, ()))]

    def _is_jump(self, place: int) -> bool:
        return bisect_left(self._jumps, place) != bisect_right(self._jumps, place)
