"""Reads SQLite without leaving side files, and without missing what a live server has in its WAL."""

import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from ...stamps import stamp_or_none
from .files import Files

Query = Callable[..., list[Any]]

_COPY_TRIES = 3
_TABLES = "SELECT name FROM sqlite_master WHERE type = 'table'"


@contextmanager
def database(files: Files, name: str, *tables: str) -> Iterator[Query]:
    """A missing database has no rows. A broken one has none either, and is reported."""
    with ExitStack() as stack:
        connection: sqlite3.Connection | None = None

        def query(sql: str, *parameters: object) -> list[Any]:
            try:
                return connection.execute(sql, parameters).fetchall() if connection else []
            except (sqlite3.Error, UnicodeError) as error:
                files.report(name, f"the database cannot be read: {error}")
                return []

        if path := files.find(name):
            try:
                connection = stack.enter_context(closing(_connect(path, files.find(f"{name}-wal"), stack)))
            except (OSError, sqlite3.Error) as error:
                files.report(name, f"the database cannot be read: {error}")
        # A view of the same name could read other tables, or never end.
        if connection and not {(t,) for t in tables} <= set(query(_TABLES)):
            files.report(name, f"the database has no table {' or '.join(tables)}")
            connection = None
        yield query


def _connect(path: Path, wal: Path | None, stack: ExitStack) -> sqlite3.Connection:
    if wal is None or not wal.stat().st_size:
        return sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro&immutable=1", uri=True)
    scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="trajledger-")))
    for _ in range(_COPY_TRIES):
        before = stamp_or_none(path)
        shutil.copyfile(path, scratch / "copy")
        shutil.copyfile(wal, scratch / "copy-wal")
        # A checkpoint between the two copies would make them disagree.
        if stamp_or_none(path) == before:
            break
    return sqlite3.connect(scratch / "copy")
