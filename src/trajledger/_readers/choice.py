"""Picks the session that `session=` names, or lists those to choose from."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from .._errors import TrajledgerError
from .._model.text import preview
from .base import Log

T = TypeVar("T")
L = TypeVar("L", bound=Log)

_MOST_LISTED = 20


class SeveralSessionsError(TrajledgerError):
    """The path needs a choice of session, or a scan."""


@dataclass(frozen=True)
class Choice(Generic[T]):
    value: T
    id: str
    # What helps to tell it from the others: its file, or its title.
    hint: str = ""
    created: float | None = None
    parent: str | None = None


def only(log: L, wanted: str | None, path: Path) -> L:
    """The one session of a file, unless another is wanted."""
    return choose([Choice(log, log.id, str(path))], wanted, path)


def choose(sessions: Sequence[Choice[T]], wanted: str | None, path: Path, by_name: bool = False) -> T:
    """With `by_name` they are the parts of one file, and only a whole name matches."""
    ids = {each.id for each in sessions}
    roots = [each for each in sessions if each.parent not in ids] or list(sessions)
    if wanted is None:
        if len(roots) == 1:
            return roots[0].value
        cause = f"holds {len(roots):,} sessions"
    else:
        start = wanted.removeprefix("session-")
        matches = [each for each in sessions if each.id == wanted] or [
            each for each in sessions if wanted and each.id.removeprefix("session-").startswith(start)
        ]
        matches = [each for each in matches if each.id == wanted] if by_name else matches
        if len(matches) == 1:
            return matches[0].value
        cause = (
            f"holds {len(matches)} sessions that match {wanted!r}"
            if matches
            else f"holds no session {wanted!r}"
        )
        roots = matches or roots
    roots.sort(key=lambda each: -(each.created or 0))
    listed = [f"  {preview(each.id)}  {each.hint}" for each in roots[:_MOST_LISTED]]
    rest = len(roots) - _MOST_LISTED
    more = [f"  … and {rest:,} {'more' if by_name else 'older ones'}"] * (rest > 0)
    advice = f"Pass session= with one of these ids{'' if by_name else ', or open its file'}:"
    if wanted is None:
        raise SeveralSessionsError(
            "\n".join([f"{path} {cause}, which tl.scan reads together. {advice}", *listed, *more])
        )
    raise TrajledgerError("\n".join([f"{path} {cause}. {advice}", *listed, *more]))
