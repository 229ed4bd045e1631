"""What the model sees, as seqs and token counts, and how much of it the provider has cached."""

from dataclasses import dataclass, field
from typing import NamedTuple

CACHE_BLOCK = 64
CACHE_LIFE_MS = 3_600_000


class Entry(NamedTuple):
    seq: int
    role: str
    tokens: int
    call_id: str = ""
    place: tuple[int, int] = (0, 0)  # turn and step


@dataclass
class Surface:
    entries: list[Entry] = field(default_factory=list)
    fixed: int = 0  # tokens that the request header puts before the messages
    messages: int = 0
    cached: int = 0
    cached_at: int = 0

    @property
    def tokens(self) -> int:
        return self.fixed + self.messages

    def append(self, entry: Entry) -> None:
        self.entries.append(entry)
        self.messages += entry.tokens

    def replace(self, first: int, last: int, entry: Entry) -> None:
        """Replace the entries at these positions. The cache survives only up to the first."""
        self.cached = min(self.cached, self.fixed + sum(e.tokens for e in self.entries[:first]))
        self.entries[first : last + 1] = [entry]
        self.messages = sum(e.tokens for e in self.entries)

    def cache_read(self, size: int, now: int) -> int:
        if now - self.cached_at > CACHE_LIFE_MS:
            return 0
        return min(self.cached, size - 1) // CACHE_BLOCK * CACHE_BLOCK
