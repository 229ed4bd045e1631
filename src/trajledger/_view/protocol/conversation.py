"""The passages of the Conversation."""

from typing import Literal

from msgspec import Struct

from ..._model.entities import (
    Action,
    InterventionKind,
)
from .detail import Text
from .ledger import Row
from .totals import Cost

# A "person" is a call that one may have rejected or answered. Their words, or an interrupt, are its "sequel".
Voice = Literal["work", "message", "person", "sequel", "inherited"]


class Tally(Struct):
    action: Action
    calls: int
    # How many different files they read or changed.
    files: int


class LineSum(Struct, frozen=True):
    lines: int
    # How many of its terms the log lacks.
    unknown: int


class ChangedFile(Struct):
    file: str
    # Of its last edit.
    key: str
    added: LineSum
    removed: LineSum


class Work(Struct):
    """Of a stretch of calls, or of a turn."""

    # In the order of each action's first call.
    tallies: list[Tally]
    failed: int
    cancelled: int
    unfinished: int
    # The first of them.
    changed: list[ChangedFile]
    start: float | None
    end: float | None


class TurnEnd(Struct):
    """Of what the filters leave of a turn."""

    work: Work
    # Null until the prices are loaded.
    cost: Cost | None
    is_interrupted: bool
    is_partly_loaded: bool


class SteppedIn(Struct):
    kind: InterventionKind
    # Of a rejection or an answer.
    words: str | None


class Passage(Struct):
    """One message, or a stretch of other records."""

    # These are of its first record.
    voice: Voice
    row: Row
    start: float | None
    text: Text | None
    reasoning: Text | None
    interventions: list[SteppedIn]
    records: int
    # Of all its records, unless it is folded history.
    keys: list[str]
    work: Work | None
    # Some of its records, unless it is a message or folded history.
    lines: list[Row]
    first_line: int
    # Set on a turn's last passage.
    end: TurnEnd | None


class Passages(Struct):
    revision: int
    total: int
    start: int
    passages: list[Passage]
    # As asked for, and the index of its passage.
    anchor: str | None
    at: int
    # The key of the last record that the filters leave.
    last: str | None


class Lines(Struct):
    """Which records to give of the stretch that starts with `key`."""

    key: str
    first: int
    count: int


class PassagesCall(Struct):
    """Asks for the passages around an entity, or else around an index, which is -1 for the last."""

    anchor: str | None
    index: int
    count: int
    lines: list[Lines]
