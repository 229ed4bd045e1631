"""Lists the sessions that this user's agents have left in their usual folders."""

import os
import warnings
from contextlib import suppress
from functools import cache as cached
from functools import partial
from pathlib import Path

import pandas as pd

from ._model import columns
from ._model.text import preview
from ._readers.listing import Contents, contents_of, name_of_listing, with_given_name
from ._readers.registry import usual_folders
from ._readers.survey import Listed, Survey, current
from ._readers.walk import walk
from ._storage.files import entries_of
from ._store.cache.database import CacheOption, cache_for
from ._store.cache.results import Results, outcome_of
from ._store.frames import frame_of


def discover(*, cache: CacheOption = True) -> pd.DataFrame:
    """One row per session in the usual folders of the agents that have one, newest first.

    Only the start of each log is read. Pass a row's `path` to `open`. If there is none, a warning says
    where it looked.
    """
    folders = usual_folders()
    found = Survey(current(_listed_in(folders, cache))).roots()
    if not found:
        places = "".join(f"\n  {folder}" for folder in folders)
        advice = "For logs elsewhere, use tl.scan(folder) or tl.open(path). tl.demo() opens an example."
        warnings.warn(f"No session is in the usual folders:{places}\n{advice}", stacklevel=2)
    return _table(found).sort_values(["modified", "start"], ascending=False, ignore_index=True)


def _listed_in(folders: list[Path], cache: CacheOption) -> list[Listed]:
    """It opens only the files that the cache does not know as they are."""
    sources = [source for folder in folders for source in walk(folder)]
    files = {name_of_listing(path): path for path in sources if isinstance(path, Path)}
    results = Results[Contents](cache_for(cache), Contents)
    known = results.known(files)
    new = {
        name: (path, outcome_of(partial(contents_of, path)))
        for name, path in files.items()
        if name not in known
    }
    known |= {name: results.value_of(outcome) for name, (_, outcome) in new.items()}
    results.keep({name: each for name, each in new.items() if known[name].may_be_kept()})
    listed = [each for each in sources if isinstance(each, Listed)]
    return listed + [with_given_name(each) for name in files for each in known[name].sessions]


def _table(found: list[Listed]) -> pd.DataFrame:
    listings = [each.listing for each in found]
    of_file = cached(_size_and_time)
    stamps = [(None, each.modified) if each.modified else of_file(each.path) for each in listings]
    return frame_of(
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


def _size_and_time(path: Path) -> tuple[int | None, float | None]:
    """Of a log, or of the newest file in a session's folder."""
    files: list[Path] | list[os.DirEntry[str]] = entries_of(path) or [path]
    with suppress(OSError):
        status = max((file.stat() for file in files), key=lambda each: (each.st_size > 0, each.st_mtime))
        return status.st_size, status.st_mtime * 1000
    return None, None
