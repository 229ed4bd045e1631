"""Annotations."""

from typing import Literal

from msgspec import Struct

from ..._model.entities import (
    Kind,
)
from .overview import MarkRef


class NoteTarget(Struct):
    # Empty for the whole session. With `until`, the first record of a range.
    keys: list[str]
    until: str | None
    # The records and requests that bear its mark.
    rows: list[str]


class Note(Struct):
    """An annotation."""

    id: str
    target: NoteTarget
    label: str | None
    # Markdown.
    note: str | None
    author: str | None
    time: float
    # False where its records are gone, or not loaded.
    found: bool
    # Of its first record.
    kind: Kind | Literal["request"] | None
    about: str | None
    # Of its records, or of the ends of its range. A report works them out itself.
    marks: list[MarkRef]


class Writing(Struct):
    author: str | None
    # Of all sessions in the file, the most used first.
    labels: list[str]
    file: str
    # Names the session where the browser keeps what is not saved yet.
    session: str


class Notes(Struct):
    notes: list[Note]
    # Null in a report.
    writing: Writing | None


class TargetCall(Struct):
    # The ends of a range. Null for all that the filters leave.
    ends: list[str] | None


class AnnotateCall(Struct):
    """With no label and no note, it removes the one that it replaces."""

    keys: list[str]
    until: str | None
    label: str
    note: str
    replaces: str | None
