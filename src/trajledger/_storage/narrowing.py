"""Hides the entries of crowded folders that are known to be other sessions'.

A reader looks at every neighbour of a log for its sub-agents. Over a whole folder that is quadratic.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

# None for a folder that is to be listed as it is.
Narrowed = Callable[[Path], list[os.DirEntry[str]] | None]

NARROWED: ContextVar[Narrowed | None] = ContextVar("narrowed", default=None)


@contextmanager
def narrowing(entries: Narrowed | None) -> Iterator[None]:
    token = NARROWED.set(entries)
    try:
        yield
    finally:
        NARROWED.reset(token)
