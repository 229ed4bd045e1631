"""What the Changes mode is made of. The browser builds the tree of files from these."""

from typing import Literal

from msgspec import Struct

# A "write" is of a whole file, where the log does not say whether that was there before.
TouchKind = Literal["read", "create", "modify", "delete", "write"]


class Touch(Struct, frozen=True, gc=False):
    """One file, read or changed by one call that succeeded."""

    key: str
    # From the session's working folder, where it lies inside that.
    file: str
    kind: TouchKind
    # Its place among the call's changes.
    nth: int
    added: int | None
    removed: int | None
    tool: str | None
    agent: str
    turn: int | None
    start: float | None


class TouchGroup(Struct):
    """Some of one agent's touches, in order. An id always stands for the same touches."""

    id: str
    touches: list[Touch]


class KeptTouches(Struct):
    id: str
    # Indexes into the group's touches. Null for all.
    kept: list[int] | None


class TouchesCall(Struct):
    # The ids of the groups that the browser has.
    held: list[str]


class Touches(Struct):
    groups: list[TouchGroup]
    # What the filters leave, agent by agent. Null while groups are still to come: ask again.
    kept: list[KeptTouches] | None
    share: float
    # How many calls that changed files only the choice of agent hides.
    hidden_edits: int
