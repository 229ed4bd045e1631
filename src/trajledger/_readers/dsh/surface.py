"""The list of messages that the model sees, as the log's operations build it.

Only the operations are stored, so memory is linear in the log. A request's list is replayed from the
nearest saved copy, and copies are spaced by their own length, which keeps them linear too.
"""

import threading
from bisect import bisect_right

from msgspec import Struct
from msgspec.structs import replace

from .events import Event, NoticeData, Replace

_LEAST_SPACING = 64


class Entry(Struct, frozen=True, gc=False):
    position: int
    seq: int | None
    key: str | None
    # The sequence numbers of the first and last entries that this one stands in for.
    replaces: tuple[int | None, int | None] | None = None
    offloaded_images: tuple[int, ...] = ()
    # It should have replaced entries that are not in the list.
    misplaced: bool = False


# By sequence number, which images of a message the model no longer sees.
_Offload = dict[int, tuple[int, ...]]


class Surface:
    def __init__(self) -> None:
        self._operations: list[Entry | _Offload] = []
        self._copy_at = [0]
        self._copies: list[tuple[Entry, ...]] = [()]
        self._lock = threading.Lock()

    @property
    def version(self) -> int:
        return len(self._operations)

    def add(self, event: Event, position: int, key: str | None) -> None:
        span = event.surface_op.span if type(event.surface_op) is Replace else None
        self._operations.append(Entry(position, event.seq, key, span))

    def offload(self, data: NoticeData) -> None:
        self._operations.append({target.seq: tuple(target.image_indexes) for target in data.targets or ()})

    def added(self, since: int, version: int) -> list[Entry] | None:
        """What `version` adds to the list of `since`. None unless it only adds."""
        operations = self._operations[since:version]
        entries = [each for each in operations if isinstance(each, Entry) and each.replaces is None]
        return entries if len(entries) == version - since else None

    def at(self, version: int) -> list[Entry]:
        with self._lock:
            nearest = bisect_right(self._copy_at, version) - 1
            entries = list(self._copies[nearest])
            for done in range(self._copy_at[nearest], version):
                _apply(self._operations[done], entries)
                if done + 1 - self._copy_at[-1] >= max(_LEAST_SPACING, len(entries)):
                    self._copy_at.append(done + 1)
                    self._copies.append(tuple(entries))
        return entries


def _apply(operation: Entry | _Offload, entries: list[Entry]) -> None:
    if isinstance(operation, dict):
        for i, entry in enumerate(entries):
            if entry.seq is not None and (images := operation.get(entry.seq)):
                entries[i] = replace(entry, offloaded_images=entry.offloaded_images + images)
    elif operation.replaces is None:
        entries.append(operation)
    else:
        # By place in the list, not by number: after a compaction the first number can exceed the last.
        first, last = (_index(entries, seq) for seq in operation.replaces)
        if first is None or last is None or last < first:
            entries.append(replace(operation, misplaced=True))
        else:
            entries[first : last + 1] = [operation]


def _index(entries: list[Entry], seq: int | None) -> int | None:
    found = (i for i in reversed(range(len(entries))) if entries[i].seq == seq)
    return None if seq is None else next(found, None)
