"""What a user said of a session."""

from msgspec import Struct

# Its keys, and the end of the range that starts at the first.
Target = tuple[tuple[str, ...], str | None]


class Annotation(Struct, frozen=True, kw_only=True):
    # An edit has a new one.
    id: str
    # Empty for the whole session.
    keys: tuple[str, ...] = ()
    until: str | None = None
    label: str | None = None
    note: str | None = None
    author: str | None = None
    time: float

    @property
    def target(self) -> Target:
        return self.keys, self.until
