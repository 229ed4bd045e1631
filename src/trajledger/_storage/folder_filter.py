"""Hides the entries of crowded folders that are known to be other sessions'.

A reader looks at every neighbour of a log for its sub-agents. Over a whole folder that is quadratic.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

# None for a folder that is to be listed as it is.
FolderFilter = Callable[[Path], list[os.DirEntry[str]] | None]

FOLDER_FILTER: ContextVar[FolderFilter | None] = ContextVar("folder_filter", default=None)


@contextmanager
def filtering_folders(entries: FolderFilter | None) -> Iterator[None]:
    token = FOLDER_FILTER.set(entries)
    try:
        yield
    finally:
        FOLDER_FILTER.reset(token)
