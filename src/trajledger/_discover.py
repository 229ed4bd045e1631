"""Lists the sessions that this user's agents have left in their usual folders."""

import os
from contextlib import suppress
from pathlib import Path

import pandas as pd

from ._model import columns
from ._model.text import preview
from ._readers.registry import BUILT_IN
from ._readers.survey import survey
from ._readers.walk import walk
from ._storage.files import entries_of
from ._store.frames import frame_of


def discover() -> pd.DataFrame:
    """One row per session in the usual folders of the agents that have one, newest first.

    Only the start of each log is read. Pass a row's `path` to `open`.
    """
    folders = dict.fromkeys(folder.resolve() for reader in BUILT_IN for folder in reader.usual_folders())
    found = survey((source for folder in folders for source in walk(folder, BUILT_IN)), BUILT_IN).roots()
    listings = [each.listing for each in found]
    stamps = [_size_and_time(listing.path) for listing in listings]
    frame = frame_of(
        columns.DISCOVERED,
        listings,
        format=[each.format for each in found],
        session=[listing.id for listing in listings],
        title=[listing.title and preview(listing.title) for listing in listings],
        start=[listing.created for listing in listings],
        modified=[modified for _, modified in stamps],
        size_bytes=[size for size, _ in stamps],
        path=[str(listing.path) for listing in listings],
    )
    return frame.sort_values(["modified", "start"], ascending=False, ignore_index=True)


def _size_and_time(path: Path) -> tuple[int | None, float | None]:
    """Of a log, or of the newest file in a session's folder."""
    files: list[Path] | list[os.DirEntry[str]] = entries_of(path) or [path]
    with suppress(OSError):
        status = max((file.stat() for file in files), key=lambda each: (each.st_size > 0, each.st_mtime))
        return status.st_size, status.st_mtime * 1000
    return None, None
