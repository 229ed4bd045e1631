"""Reads a whole session by going on from where an earlier reading ended."""

import os
import zlib
from contextlib import suppress
from itertools import chain
from pathlib import Path

import msgspec
from msgspec import Struct

from ..._errors import TrajledgerError
from ..._readers.base import PagedLog, is_one_page
from ..._readers.core.lines import LineAgent
from ..._readers.origins import origin_of
from ..._readers.registry import open_again
from ..._storage.dependencies import Dependencies, note_file, note_folder, noting
from ..._storage.lines import open_bytes
from ..._storage.plain import PlainLines
from ..paged import PagedLoader
from ..track import OnShare
from .database import Cache, Entry
from .state import UnstorableError, parts_of, state_in

# Keeping the state of a smaller log costs more time than it saves.
LEAST_BYTES = 2**19
# Storing or restoring a state nearly doubles the peak of memory, which matters past this.
_MOST_BYTES = 2**29
# What was read of a log that has grown is compared whole up to this size, and past it in so many pieces.
_PIECES, _PIECE_BYTES = 64, 2**14


class _Basis(Struct, array_like=True):
    dependencies: Dependencies
    # For each file of an agent.
    checksums: dict[bytes, int]


def is_worth_keeping(size: int) -> bool:
    return LEAST_BYTES <= size <= _MOST_BYTES


def is_worth_caching(loader: PagedLoader) -> bool:
    """The state of a DeepSeek Harness reader takes as long to restore as its log takes to read."""
    main = loader.log.main
    if not isinstance(main, LineAgent) or not isinstance(main.lines, PlainLines):
        return False
    fits = is_worth_keeping(loader.unloaded_bytes())
    return fits and main.lines.appendable and not origin_of(loader.log).scratch


def whole_loader(old: PagedLoader, cache: Cache, on_share: OnShare) -> PagedLoader | None:
    """A new loader of the same session, with everything read. None if the log is no longer a paged one."""
    path, session = old.log.location
    name = f"reading {path.absolute()!r} {path!r} {session!r}"
    with noting() as dependencies:
        loader, before = _restored(cache.get([name]).get(name), old.log) or (None, None)
        if loader and before and not dependencies.changed_since(before) <= set(map(bytes, loader.paths())):
            # A reader follows its agents' logs. What it took from any other file, it read only once.
            loader = None
        if loader is None:
            if is_one_page(log := open_again(old.log)):
                return None
            loader = PagedLoader(log, old.page_bytes)
        loader.read_all(on_share)
    if dependencies != before:
        with suppress(UnstorableError, TrajledgerError):
            sizes = {file: version[1] for file, version in dependencies.files.items() if version[1:]}
            own = filter(sizes.__contains__, map(bytes, loader.paths()))
            basis = _Basis(dependencies, {file: _checksum(file, sizes[file]) for file in own})
            cache.put(
                [Entry(name, path.absolute(), chain([msgspec.msgpack.encode(basis)], parts_of(loader)))]
            )
    return loader


def _restored(parts: list[bytes] | None, like: PagedLog) -> tuple[PagedLoader, Dependencies] | None:
    """With what was appended since."""
    if parts is None:
        return None
    basis = msgspec.msgpack.decode(parts.pop(0), type=_Basis)
    before = basis.dependencies
    for file in before.files:
        note_file(file)
    for folder in before.folders:
        note_folder(folder)
    if (grown := before.grown()) is None or any(
        _checksum(file, before.files[file][1]) != basis.checksums[file]
        for file in grown & basis.checksums.keys()
    ):
        return None
    loader: PagedLoader = state_in(parts)
    origin, known = origin_of(loader.log), origin_of(like)
    origin.format, origin.again = known.format, known.again
    if loader.is_stale():
        return None
    loader.read_appended(whole=True)
    return loader, before


def _checksum(path: bytes, size: int) -> int:
    step, checksum = max(_PIECE_BYTES, size // _PIECES), 0
    with open_bytes(Path(os.fsdecode(path))) as file:
        for at in range(0, size, step):
            file.seek(at)
            checksum = zlib.crc32(file.read(min(_PIECE_BYTES, size - at)), checksum)
    return checksum
