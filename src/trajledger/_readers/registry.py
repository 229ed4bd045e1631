"""Finds the reader for a path."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TypeVar

from .._errors import MissingLogError, TrajledgerError
from .._storage.archive import Archive, unpack
from .._storage.files import CREDENTIALS, SQLITE, archive_kind, content_start, is_zip, open_lines, peek_lines
from .._storage.lines import Lines, stamp_of
from .._storage.paths import is_pattern
from .._storage.plain import PlainLines
from .._storage.scratch import ScratchFolder
from .._storage.spooled import Spooled
from .base import Address, Listing, Log, Reader, is_one_page
from .built_in import BUILT_IN, READERS, reader_named
from .choice import Choice, SeveralSessionsError, choose
from .head import head_of, why_unknown
from .origins import origin_of
from .slices import gathered, groups_of, joined_lines, sessions_in
from .survey import Listed, archive_in, survey
from .walk import walk

T = TypeVar("T")

MOST_FILES_SEARCHED = 50_000


def usual_folders() -> list[Path]:
    """Where this user's agents keep their logs. They need not exist."""
    return list(dict.fromkeys(folder.resolve() for reader in BUILT_IN for folder in reader.usual_folders()))


def open_address(address: Address) -> Log:
    log = _first(lambda reader: reader.open_address(address))
    if log is None:
        raise TrajledgerError(
            "That URL is not a ScienceDiscovery trajectory (http://host/api/sessions/<id>/trajectory). "
            "Download any other log, and pass its path."
        )
    origin_of(log).again = partial(open_address, address)
    return log


def open_log(path: Path, session: str | None, known: Reader | None = None) -> Log:
    """`known` is the reader that listed it, which spares asking the others."""
    if known and path.is_file() and (log := _open_file_with([known], path, open_lines(path), session)):
        return _remembered(log, path, session)
    if is_pattern(str(path)):
        raise MissingLogError(f"{path} does not exist. Pass one log, or read all that match with tl.scan.")
    stamp_of(path)
    if path.is_dir():
        log, cause = _open_folder(path, session, path), "is a folder with no session log in it"
    elif not path.is_file():
        log, cause = None, "is not a regular file"
    elif kind := archive_kind_of(path):
        log, cause = _open_archive(path, session), no_log_in(kind)
    else:
        log = _open_file(path, open_lines(path), session)
    if log is None:
        raise TrajledgerError(f"{path} {cause}. {_what_we_read()}")
    return _remembered(log, path, session)


def _remembered(log: Log, path: Path, session: str | None) -> Log:
    if (origin := origin_of(log)).again is None:
        # A paged log knows a path that leads to this very session, whatever appears beside it.
        origin.again = partial(open_log, *((path, session) if is_one_page(log) else log.location))
    return log


def open_spooled(spooled: Spooled, session: str | None) -> Log:
    with spooled.named_in_errors():
        log = open_log(spooled.path, session)
    origin_of(log).scratch.append(spooled.folder)
    return log


def spooled_frame(given: object, session: str | None = None) -> Spooled | None:
    """A DataFrame of conversations, or a row of one, as a file. With `session`, that row alone."""
    from .chat import frames

    return frames.spooled_frame(given, session)


def open_again(log: Log) -> Log:
    """The same session with nothing read."""
    origin = origin_of(log)
    assert origin.again, "only what the registry opened is read more than once"
    origin_of(new := origin.again()).scratch += origin.scratch
    return new


def archive_kind_of(path: Path) -> str | None:
    kind = archive_kind(content_start(path))
    if kind == "ZIP" and not is_zip(path):
        raise TrajledgerError(f"{path} is a ZIP file that was compressed again. Unpack it once.")
    return kind and archive_in(path, head_of(peek_lines(path)), BUILT_IN)


def no_log_in(kind: str) -> str:
    return f"is a {kind} file with no session log in it (links in an archive are not followed)"


def unpacked(archive: Path) -> ScratchFolder:
    """Without the credentials of any home in it, since a kernel that is killed leaves the folder behind."""
    folder = unpack(archive)
    for path in [Path(top, name) for top, _, names in os.walk(folder.path) for name in names]:
        if path.name in CREDENTIALS and any(reader.log_folders(path.parent) for reader in BUILT_IN):
            # Its name still tells a home.
            path.write_bytes(b"")
        elif path.is_file() and PlainLines(path).start().startswith(SQLITE):
            for reader in BUILT_IN:
                reader.remove_secrets(path)
    return folder


def opener(sessions: Sequence[Listed]) -> Callable[[Listed], Log]:
    """For one reading of several sessions of one path. A file of traces is parsed once for them all."""
    reader = reader_of(sessions[0]) if sessions[1:] else None
    ready = dict(reader.open_every(sessions[0].listing.path)) if reader else {}

    def open_session(listed: Listed) -> Log:
        # A log may hold on to what it has read.
        if (log := ready.pop(listed.listing.id, None)) is None:
            return open_listed(listed)
        origin_of(log).format = listed.format
        return log

    return open_session


def reader_of(listed: Listed) -> Reader | None:
    """None for a plugin."""
    return reader_named(listed.format)


def open_listed(listed: Listed) -> Log:
    if not listed.slices:
        return open_log(listed.listing.path, listed.listing.session, reader_of(listed))
    path, lines = listed.slices[-1], joined_lines(listed.slices, listed.listing.is_abridged)
    beside = [
        _sub_agent_files(open_log(each, None, reader_of(listed)), each.parent) for each in listed.slices
    ]
    if any(files - beside[-1] for files in beside):
        folder = gathered(listed.slices, beside, lines)
        origin_of(log := _open_file(folder.path / path.name, lines, None)).scratch.append(folder)
    else:
        log = _open_file(path, lines, None)
    origin_of(log).again, holds = partial(open_listed, listed), log.holds
    # So that no export is written over a slice.
    log.holds = lambda path: holds(path) or path.resolve() in listed.slices  # type: ignore[method-assign]
    return log


def _sub_agent_files(log: Log, folder: Path) -> set[Path]:
    """From `folder`. Not those that lie in the main file."""
    if is_one_page(log):
        return set()
    files = {Path(child.lines.name) for child in log.children() if child.lines.name != log.main.lines.name}
    return {file.relative_to(folder) for file in files if file.is_relative_to(folder)}


def _open_file(path: Path, lines: Lines, session: str | None) -> Log:
    if log := _open_file_with(READERS, path, lines, session):
        return log
    raise TrajledgerError(f"{path} {why_unknown(lines, head_of(lines))}. {_what_we_read()}")


def _open_file_with(readers: Iterable[Reader], path: Path, lines: Lines, session: str | None) -> Log | None:
    head = head_of(lines)
    return _first(lambda reader: reader.open_file(path, lines, head, session), readers)


def _open_folder(folder: Path, session: str | None, shown: Path) -> Log | None:
    if log := _first(lambda reader: reader.open_folder(folder, session), BUILT_IN):
        return log
    sources = list(islice(walk(folder), MOST_FILES_SEARCHED + 1))
    if len(sources) > MOST_FILES_SEARCHED:
        raise SeveralSessionsError(
            f"{shown} holds more than {MOST_FILES_SEARCHED:,} files, which is over the limit. "
            "Pass a log, or a folder nearer to it, or read them all with tl.scan."
        )
    found = survey(sources, READERS)
    if not found.sessions and found.problems:
        cause = found.problems[0].cause.removesuffix(".").replace(str(folder), str(shown))
        raise TrajledgerError(f"{shown} has no readable session log in it: {cause}. {_what_we_read()}")
    if not found.sessions:
        return None

    def chosen(groups: Iterable[tuple[T, Listing]]) -> T:
        choices = [
            Choice(group, it.id, str(it.path).replace(str(folder), str(shown), 1), it.created, it.parent)
            for group, it in groups
        ]
        return choose(choices, session, shown)

    # Only the files of the chosen id are compared, since that reads them.
    group = chosen((each, each.sessions[0].listing) for each in groups_of(found.sessions))
    copies = chosen((each, each[0].listing) for each in sessions_in(group))
    if len(copies) == 1:
        return open_listed(copies[0])
    return max(map(open_listed, copies), key=lambda log: len(_sub_agent_files(log, folder)))


def _open_archive(path: Path, session: str | None) -> Log | None:
    if is_zip(path):
        archive = Archive(path)
        if log := _first(lambda reader: reader.open_archive(archive, session)):
            return log
    folder, log = unpacked(path), None
    try:
        return (log := _open_folder(folder.path, session, path))
    finally:
        if log:
            origin_of(log).scratch.append(folder)
        else:
            folder.remove()


def _first(attempt: Callable[[Reader], Log | None], readers: Iterable[Reader] = READERS) -> Log | None:
    for reader in readers:
        if log := attempt(reader):
            origin_of(log).format = reader.format
            return log
    return None


def _what_we_read() -> str:
    return f"Pass a log of a format that trajledger reads: {', '.join(reader.name for reader in READERS)}."
