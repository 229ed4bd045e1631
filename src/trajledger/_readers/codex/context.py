"""The lines that make up the model's context, as a tree: a rollback only moves its head."""

from msgspec import Struct

START = -1


class Context:
    def __init__(self, offset: int) -> None:
        # Where its page starts. Added to an entry's number, it makes that unique in the stream.
        self.offset = offset
        self.head = START
        # Each has a position, a record's key, and the entry before it.
        self.entries: list[tuple[int, str, int]] = []
        # The keys of the entries that a person wrote.
        self.prompts: set[str] = set()
        self._compactions: set[int] = set()

    def add(self, position: int, key: str) -> int:
        """Returns the record's `message_seq`."""
        self.entries.append((position, key, self.head))
        self.head = len(self.entries) - 1
        return self.offset + self.head

    def restart(self, position: int, key: str) -> int:
        """Adds a compaction, whose line holds all that the context keeps."""
        self._compactions.add(len(self.entries))
        self.head = START
        return self.add(position, key)

    def is_compacted(self, head: int) -> bool:
        return not self._compactions.isdisjoint(self.path(head)[:1])

    def path(self, head: int, after: int = START) -> list[int]:
        """The entries that lead to `head`, of those that were added after `after`."""
        found = []
        while head > after:
            found.append(head)
            head = self.entries[head][2]
        return found[::-1]

    def added(self, since: int, head: int) -> list[int] | None:
        """What the path to `head` adds to the path to `since`. None unless it only adds."""
        path = self.path(head, since)
        return path if since != START and (self.entries[path[0]][2] if path else head) == since else None

    def message_seqs(self, head: int) -> list[int]:
        """One for each record on a path."""
        firsts = {self.entries[entry][1]: entry for entry in reversed(self.path(head))}
        return [self.offset + entry for entry in sorted(firsts.values())]


class Sent(Struct, frozen=True, gc=False):
    """The state of the log when a request was made."""

    context: Context
    head: int
    # The position of the latest `turn_context`.
    settings: int | None
    after_loss: bool
