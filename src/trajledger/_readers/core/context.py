"""Which messages were in the model's context at any point of one run of pages."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from .messages import Place, seq_of
from .setups import Setups

# What comes before an entry: nothing, or whatever an earlier page ends with.
EMPTY, EARLIER_PAGE = -1, -2


class Context:
    """A tree of entries, each of which follows an earlier one. It only grows, so any thread can read it."""

    def __init__(self, from_top: bool) -> None:
        self.from_top = from_top
        # The position of the last unit that was read, and of the first that could not be.
        self.read_to = -1
        self.first_loss: int | None = None
        self.setups = Setups(from_top)
        # By position: the head before each compaction, and the entries that it kept.
        self.compactions: dict[int, tuple[int, list[int]]] = {}
        # By entry: what the log fails to say of the context from there on.
        self.gaps: dict[int, str] = {}
        # By request: its failed attempts, and its units beyond those that a record holds.
        self.more_lines: dict[str, list[int]] = {}
        # For each entry: where it was added, and the key of its record. One with no key holds no message.
        self._added_at: list[int] = []
        self._keys: list[str | None] = []
        # What each entry follows, where that is not the one before it.
        self._jumps = {0: EMPTY if from_top else EARLIER_PAGE}
        # Of the entries whose message is not the first of the unit where they were added.
        self._places: dict[int, Place] = {}
        # For a message that stands in for another, the position of that one.
        self._targets: dict[Place, int] = {}
        # By position: the head that a unit went back to, before its own messages.
        self._rewound: dict[int, int] = {}

    @property
    def head(self) -> int:
        return self._head_of(len(self._keys))

    def add(self, position: int, key: str | None, place: Place | None = None) -> None:
        if place:
            self._places[len(self._keys)] = place
        self._keys.append(key)
        self._added_at.append(position)

    def move(self, position: int, head: int) -> None:
        self._jumps[len(self._keys)] = head
        self.add(position, None)

    def rewind(self, position: int, to: int) -> None:
        self.move(position, self.head_after(to))
        self._rewound[position] = self.head

    def add_again(self, position: int, entries: Iterable[int]) -> None:
        for entry in entries:
            self.add(position, self._keys[entry], self.place(entry))

    def add_gap(self, position: int, what: str) -> None:
        self.gaps[len(self._keys)] = what
        self.add(position, None)

    def replace(self, position: int, target: int, replacement: Place | None) -> None:
        """Takes the last message of the unit at `target` out of the context, or gives it other blocks."""
        later, entry = [], self.head
        while entry >= 0 and not (self._keys[entry] and self.place(entry).position == target):
            later.append(entry)
            entry = self._previous(entry)
        if entry >= 0:
            self._targets |= {replacement: target} if replacement else {}
            self.move(position, entry if replacement else self._previous(entry))
            self.add(position, self._keys[entry] if replacement else None, replacement)
            self.add_again(position, reversed(later))

    def key(self, entry: int) -> str | None:
        return self._keys[entry]

    def place(self, entry: int) -> Place:
        return self._places.get(entry) or Place(self._added_at[entry], 0)

    def seq(self, entry: int) -> int:
        return self._places[entry].seq if entry in self._places else seq_of(self._added_at[entry])

    def head_before(self, position: int) -> int:
        return self._rewound.get(position, self._head_of(bisect_left(self._added_at, position)))

    def head_after(self, position: int) -> int:
        return self._head_of(bisect_right(self._added_at, position))

    def path(self, head: int, since: int = EMPTY) -> list[int] | None:
        """The entries after `since` that lead to `head`. None if the way to `head` does not pass `since`."""
        found, jumps = [], self._jumps
        while head > since:
            found.append(head)
            head = jumps.get(head, head - 1)
        return found[::-1] if head == since else None

    def between(self, first: int, last: int) -> list[int]:
        """The entries of the present context whose units lie from one position to another."""
        found, entry = [], self.head
        while entry >= 0 and self._added_at[entry] >= first:
            place = self.place(entry)
            if self._keys[entry] and first <= self._targets.get(place, place.position) <= last:
                found.append(entry)
            entry = self._previous(entry)
        return found[::-1]

    def _previous(self, entry: int) -> int:
        return self._jumps.get(entry, entry - 1)

    def _head_of(self, entries: int) -> int:
        return entries - 1 if entries or self.from_top else EARLIER_PAGE
