"""Writes an export whole or not at all, and says what it wrote."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from .._analysis.words import counted, say
from .._errors import OptionError, TrajledgerError
from .._storage.paths import PathLike, expanded, is_path, resolved
from .._store.annotations.file import holds_annotations
from .._store.snapshot import Snapshot
from .access import copy_access


@dataclass(frozen=True)
class Export:
    """A file that was written. It can be used as a path."""

    path: Path
    # How many different values were masked. None where redaction was off.
    masked: int | None
    # Said of a report, whose filters may have left fewer than its sender thinks.
    _records: int | None = None

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        count = self._records
        held = "" if count is None else f" with {counted(count, 'record')}"
        return f"Wrote {self.path}{held}. {redaction_note(self.masked)}"


def redaction_note(masked: int | None) -> str:
    if masked is None:
        return say("Redaction was off, so it may hold secrets.")
    return say("Masked {}; free text may still be sensitive.", counted(masked, "value"))


@contextmanager
def replacing(
    path: PathLike, *snapshots: Snapshot, like: Path | None = None
) -> Iterator[tuple[Path, BinaryIO]]:
    """A draft that never takes the name of one of the sessions' logs."""
    if not is_path(path):
        raise OptionError(f"Pass the path of the file to write, not {path!r:.80}.")
    named, target = Path(expanded(path)), resolved(path)
    for snapshot in snapshots:
        _refuse_sources(target, snapshot)
    if holds_annotations(target):
        raise TrajledgerError(f"{named} holds annotations. Choose another path.")
    if target.exists() and not target.is_file():
        raise TrajledgerError(f"{named} is not a regular file. Pass the path of the file to write.")
    try:
        with drafting(target, like) as file:
            yield named, file
    except TrajledgerError:
        raise
    except OSError as error:
        raise TrajledgerError(f"{named} cannot be written: {error.strerror}. Choose another path.") from None


@contextmanager
def drafting(target: Path, like: Path | None = None) -> Iterator[BinaryIO]:
    """The file takes its name only once it is complete.

    It has the readers of the file that it replaces, or else of `like` if that exists.
    """
    old = next((each for each in (target, like) if each and each.is_file()), None)
    draft, mode = target.with_name(f".{uuid.uuid4().hex}.part"), 0o600 if old else 0o666
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
        if old:
            copy_access(old, draft)
        draft.replace(target)
    finally:
        with suppress(OSError):
            draft.unlink()


def _refuse_sources(target: Path, snapshot: Snapshot) -> None:
    files = {snapshot.log.name, *(agent.file for agent in snapshot.agents)}
    if target.exists() and (snapshot.log.holds(target) or any(_covers(Path(name), target) for name in files)):
        raise TrajledgerError(f"{target} is part of the session's own log. Choose another path.")


def _covers(log: Path, target: Path) -> bool:
    """A ZIP member is named below its archive, and a data folder stands for all that it holds."""
    source = next((each for each in (log, *log.parents) if each.exists()), None)
    return source is not None and (source.samefile(target) or (source == log and source in target.parents))
