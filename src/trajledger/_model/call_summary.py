"""A call as a person would tell it: in one line, and as the pieces that it is about."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

Word = Literal[
    "lines", "added", "removed", "created", "deleted", "more", "exit", "failed", "passed", "tests_failed",
    "tests_passed", "matches", "files", "results", "items", "done", "pending", "in_progress", "completed",
    "approved", "rejected", "interrupted", "skipped", "background", "empty",
]  # fmt: skip
ItemState = Literal["open", "active", "done", "dropped"]
# "arguments" and "result" stand for the call's own, as they are.
PieceRole = Literal[
    "command", "output", "diff", "code", "plan", "task", "report", "checklist", "question", "answer",
    "feedback", "arguments", "result",
]  # fmt: skip


class Phrase(Struct, frozen=True):
    """Whoever shows it puts it in words, in their language."""

    word: Word
    number: int = 0
    # The last line of a range, or the whole that `number` is a part of.
    of: int = 0
    is_lower_bound: bool = False


class CallSummary(Struct):
    """It reads: subject, path, extent → outcome, result."""

    # Log text, such as a command, a pattern in quotes or a question.
    subject: str
    # From the working folder. After a subject, it is where the call looked.
    path: str | None
    extent: list[Phrase]
    outcome: list[Phrase]
    # Log text.
    result: str
    # How long it waited for a person's approval.
    wait_ms: float | None
    # Its subject and result are likely to be Markdown.
    is_prose: bool = False


class ListItem(Struct, frozen=True):
    """A step of a plan, or an option of a question, which is "done" if it was chosen."""

    text: str
    state: ItemState
    note: str | None = None


class Piece(NamedTuple):
    role: PieceRole
    text: str | None = None
    # A file's path, what a command is for, or a question's heading.
    label: str | None = None
    # A file's name or a language's.
    language: str = ""
    first_line: int | None = None
    items: Sequence[ListItem] = ()
