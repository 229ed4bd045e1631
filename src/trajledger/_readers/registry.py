"""Finds the reader for a path."""

import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import cache
from importlib import import_module
from itertools import islice
from pathlib import Path

from .._errors import MissingLogError, TrajledgerError
from .._storage.archive import Archive
from .._storage.files import is_zip, open_lines
from .._storage.lines import stamp_of
from .._storage.paths import is_pattern
from .base import Address, Log, Reader
from .choice import Choice, SeveralSessionsError, choose
from .head import head_of, why_unknown
from .survey import Listed, survey
from .walk import walk

MOST_FILES_SEARCHED = 50_000

# Our export comes before ScienceDiscovery's, whose first line has the same type.
_CLASSES = {
    "ndjson": "NdjsonReader",
    "sciencediscovery": "ScienceDiscoveryReader",
    "dsh": "DshReader",
    "claude_code": "ClaudeCodeReader",
    "codex": "CodexReader",
    "otlp": "OtlpReader",
    "atif": "AtifReader",
}


class _Readers:
    """A reader is imported, or looked for, only once those before it have not answered."""

    def __init__(self, with_installed: bool) -> None:
        self._with_installed = with_installed

    def __iter__(self) -> Iterator[Reader]:
        yield from map(_built_in, _CLASSES)
        if self._with_installed:
            from .plugins import installed_readers

            yield from installed_readers()


BUILT_IN, READERS = _Readers(with_installed=False), _Readers(with_installed=True)


@cache
def _built_in(package: str) -> Reader:
    reader: Reader = getattr(import_module(f".{package}.reader", __package__), _CLASSES[package])()
    return reader


def open_address(address: Address) -> Log:
    log = _first(lambda reader: reader.open_address(address))
    if log is None:
        raise TrajledgerError(
            "That URL is not a ScienceDiscovery trajectory (http://host/api/sessions/<id>/trajectory). "
            "Download any other log, and pass its path."
        )
    return log


def open_log(path: Path, session: str | None) -> Log:
    if is_pattern(str(path)):
        raise MissingLogError(f"{path} does not exist. Pass one log, or read all that match with tl.scan.")
    stamp_of(path)
    if path.is_dir():
        log, cause = _open_folder(path, session, path), "is a folder with no session log in it"
    elif not path.is_file():
        log, cause = None, "is not a regular file"
    elif is_zip(path):
        log, cause = _open_archive(Archive(path), session), "is a ZIP file with no session log in it"
    else:
        lines = open_lines(path)
        head = head_of(lines)
        log = _first(lambda reader: reader.open_file(path, lines, head, session))
        cause = "" if log else why_unknown(lines, head)
    if log is None:
        raise TrajledgerError(f"{path} {cause}. {_what_we_read()}")
    return log


def opener(sessions: Sequence[Listed]) -> Callable[[Listed], Log]:
    """For one reading of several sessions of one path. A file of traces is parsed once for them all."""
    first = sessions[0]
    reader = next((each for each in BUILT_IN if each.format == first.format), None) if sessions[1:] else None
    ready = reader.open_every(first.listing.path) if reader else {}
    return lambda each: ready.get(each.listing.id) or open_log(each.listing.path, each.listing.session)


def open_member(archive: Archive, member: Path, session: str | None) -> Log:
    with ExitStack() as cleanup:
        scratch, folder = archive.unpack()
        cleanup.callback(scratch.cleanup)
        log = open_log(folder / member, session)
        weakref.finalize(log, cleanup.pop_all().close)
    return log


def _open_folder(folder: Path, session: str | None, shown: Path) -> Log | None:
    if log := next((log for reader in BUILT_IN if (log := reader.open_folder(folder, session))), None):
        return log
    sources = list(islice(walk(folder, BUILT_IN), MOST_FILES_SEARCHED + 1))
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
    choices = [
        Choice(it, it.id, str(shown / it.path.relative_to(folder)), it.created, it.parent)
        for it in (each.listing for each in found.sessions)
    ]
    chosen = choose(choices, session, shown)
    return open_log(chosen.path, chosen.session)


def _open_archive(archive: Archive, session: str | None) -> Log | None:
    if log := _first(lambda reader: reader.open_archive(archive, session)):
        return log
    scratch, folder = archive.unpack()
    with ExitStack() as cleanup:
        cleanup.callback(scratch.cleanup)
        if log := _open_folder(folder, session, archive.path):
            weakref.finalize(log, cleanup.pop_all().close)
    return log


def _first(attempt: Callable[[Reader], Log | None]) -> Log | None:
    return next((log for reader in READERS if (log := attempt(reader))), None)


def _what_we_read() -> str:
    return f"Pass a log of a format that trajledger reads: {', '.join(reader.name for reader in READERS)}."
