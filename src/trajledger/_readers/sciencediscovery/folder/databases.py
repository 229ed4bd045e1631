"""The databases of a data folder."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from ...._errors import TrajledgerError
from ...._storage.files import PACKED
from ...._storage.sqlite import tables_of
from .files import Files

Query = Callable[..., list[Any]]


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

        if (path := files.find(name)) and path.suffix in PACKED:
            files.report(name, "the database is compressed, and is read only once it is unpacked")
        elif path:
            files.find(f"{name}-wal")
            try:
                connection, found = stack.enter_context(tables_of(path, tables))
                if found != set(tables):
                    files.report(name, f"the database has no table {' or '.join(tables)}")
                    connection = None
            except (TrajledgerError, sqlite3.Error) as error:
                files.report(name, f"the database cannot be read: {error}")
        yield query
