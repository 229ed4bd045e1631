"""Which sessions some files hold, found from their first lines."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from .._errors import TrajledgerError
from .._model.entities import Problem
from .._storage.files import archive_kind, is_zip, peek_lines
from .._storage.lines import Lines
from .base import Listing, Reader
from .head import head_of, why_unknown
from .ndjson.reader import NdjsonReader

EXPORT_FORMAT = NdjsonReader.format

_LOG_NAME = re.compile(r"(?:.\.(?:jsonl?|ndjson|eval|parquet|traj)|^opencode[\w.-]*\.db)(?:\.|$)")
_ATIF_ARCHIVE = re.compile(rb"(?:^|\0)(?:\./)?atif\.jsonl\0")


@dataclass(frozen=True)
class Listed:
    format: str
    listing: Listing
    # The file that was listed, where the listing's own path may be its folder.
    file: Path | None = None
    # Where the session is spread over several files: those, in order.
    slices: tuple[Path, ...] = ()

    @property
    def is_export(self) -> bool:
        """Whether it is our own copy of a log, which may be masked."""
        return self.format == EXPORT_FORMAT


@dataclass
class Survey:
    # With their sub-agents.
    sessions: list[Listed] = field(default_factory=list)
    # The files that are named like a log, and are none.
    problems: list[Problem] = field(default_factory=list)

    def roots(self) -> list[Listed]:
        """Without the sub-agents of those listed. A cycle of parents has no root, so all of it stays."""
        below: dict[tuple[str, str | None], list[Listed]] = {}
        ids = {(each.format, each.listing.id) for each in self.sessions}
        for each in self.sessions:
            below.setdefault((each.format, each.listing.parent), []).append(each)
        pending = [each for each in self.sessions if (each.format, each.listing.parent) not in ids]
        children: set[Listed] = set()
        while pending:
            parent = pending.pop()
            pending += (found := below.pop((parent.format, parent.listing.id), []))
            children.update(found)
        return [each for each in self.sessions if each not in children]


def survey(sources: Iterable[Path | Listed], readers: Iterable[Reader]) -> Survey:
    found = Survey()
    for source in sources:
        try:
            found.sessions += [source] if isinstance(source, Listed) else list_file(source, readers)
        except TrajledgerError as error:
            assert isinstance(source, Path)
            if is_named_like_a_log(source):
                found.problems.append(Problem(str(source), None, str(error)))
    found.sessions = current(found.sessions)
    return found


def current(sessions: list[Listed]) -> list[Listed]:
    """Without older forms of a session, and the files that another includes."""
    return without_parts(_latest(without_abridged(sessions)))


def without_abridged(sessions: list[Listed]) -> list[Listed]:
    """A job may save both what an agent printed and its own log."""
    full = {each.listing.id for each in sessions if not (each.listing.is_abridged or each.is_export)}
    return [each for each in sessions if not (each.listing.is_abridged and each.listing.id in full)]


def is_named_like_a_log(path: PurePath) -> bool:
    return _LOG_NAME.search(path.name) is not None


def archive_in(path: Path, head: list[bytes], readers: Iterable[Reader]) -> str | None:
    """The kind of archive that a file with this head is, unless it is itself a log."""
    kind = archive_kind(head[0]) if head else None
    if kind == "ZIP" and is_zip(path) and any(reader.owns_zip(path) for reader in readers):
        return None
    return None if kind == "tar" and _ATIF_ARCHIVE.search(b"\n".join(head)) else kind


def list_file(path: Path, readers: Iterable[Reader]) -> Sequence[Listed]:
    lines = peek_lines(path)
    return list_head(path, lines, head_of(lines), readers)


def list_head(path: Path, lines: Lines, head: list[bytes], readers: Iterable[Reader]) -> Sequence[Listed]:
    if kind := archive_in(path, head, readers):
        raise TrajledgerError(f"{path} is a {kind} file. Pass it by itself.")
    for reader in readers:
        if (listings := reader.list_file(path, head)) is not None:
            return [Listed(reader.format, listing, path) for listing in listings]
    raise TrajledgerError(f"{path} {why_unknown(lines, head)}")


def _latest(sessions: list[Listed]) -> list[Listed]:
    best: dict[tuple[str, str, str | None], tuple[int, ...]] = {}
    names = [(each.format, each.listing.id, each.listing.part) for each in sessions]
    for name, each in zip(names, sessions, strict=True):
        best[name] = max(best.get(name, ()), each.listing.rank)
    return [each for name, each in zip(names, sessions, strict=True) if each.listing.rank == best[name]]


def without_parts(current: list[Listed]) -> list[Listed]:
    """Drops the files that another includes. Of a cycle, the first file stays."""
    named = {path.resolve() for each in current for path in each.listing.includes}
    if not named:
        return current
    paths = {each: each.listing.path.resolve() for each in current}
    includes = {paths[each]: each.listing.includes for each in current}
    kept, covered = set[Path](), set[Path]()
    for path in sorted(includes, key=named.__contains__):
        pending = [] if path in covered else [path]
        kept.update(pending)
        while pending:
            if (part := pending.pop().resolve()) not in covered:
                covered.add(part)
                pending += includes.get(part, ())
    return [each for each in current if paths[each] in kept]
