"""Reads some tables of another program's SQLite database, in place and without changing its folder.

An ordinary client, even a read-only one, creates files beside a database or folds its write-ahead log in.
"""

import os
import sqlite3
import struct
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from functools import lru_cache
from pathlib import Path, PurePath
from urllib.parse import quote

from .dependencies import note_file
from .lines import Stamp, open_bytes, stamp_of

_NO_LOCKS = "win32-none" if os.name == "nt" else "unix-none"
_WAL_HEADER, _FRAME_HEADER = 32, 24


@contextmanager
def tables_of(path: Path, names: Collection[str]) -> Iterator[tuple[sqlite3.Connection, set[str]]]:
    """One transaction that can read no other table, and those of `names` that exist.

    Raises `sqlite3.Error`. Where no program has the database open, nothing is locked.
    """

    def authorize(action: int, table: str | None, *_: str | None) -> int:
        is_read = action == sqlite3.SQLITE_READ and table in names
        return sqlite3.SQLITE_OK if is_read or action == sqlite3.SQLITE_SELECT else sqlite3.SQLITE_DENY

    with closing(_connect(path.resolve())) as connection:
        connection.text_factory = lambda text: text.decode(errors="replace")
        connection.execute("BEGIN")
        # A view of the same name could never end.
        found = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        connection.set_authorizer(authorize)
        yield connection, {name for (name,) in found if name in names}


def keep_only(copy: Path, names: Collection[str]) -> None:
    """Of a private copy. Its other tables go, and what is left of them in free pages and its log."""
    with suppress(sqlite3.Error), closing(sqlite3.connect(copy, isolation_level=None)) as connection:
        connection.executescript(
            "PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF; PRAGMA secure_delete = ON"
        )
        for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            # SQLite's own tables cannot be dropped.
            with suppress(sqlite3.OperationalError):
                if name not in names:
                    connection.execute('DROP TABLE "{}"'.format(name.replace('"', '""')))
        connection.execute("VACUUM")


def side_files(path: Path) -> tuple[Path, Path]:
    """Its write-ahead log, and the index of that."""
    return Path(f"{path.resolve()}-wal"), Path(f"{path.resolve()}-shm")


def uri_of(path: PurePath) -> str:
    """SQLite takes no host, so that of a network drive or of WSL goes into the path."""
    return f"file://{'/' * path.drive.endswith(':')}{quote(os.fsencode(path.as_posix()))}"


def _connect(path: Path) -> sqlite3.Connection:
    (wal, index), address = side_files(path), f"{uri_of(path)}?mode=ro"
    note_file(wal)
    # SQLite deletes the log of an empty database.
    has_log = stamp_of(path).size > 1 and wal.is_file() and not wal.is_symlink()
    if has_log and index.is_file():
        return sqlite3.connect(f"{address}&readonly_shm=1", uri=True)
    if not (has_log and _holds_a_commit(wal, stamp_of(wal))):
        return sqlite3.connect(f"{address}&immutable=1", uri=True)
    # A copy that lacks the index. In this mode SQLite builds one in memory. On closing it tries to fold the
    # log in, which fails on a read-only database and so keeps the log, unless there is nothing to fold.
    connection = sqlite3.connect(f"{address}&vfs={_NO_LOCKS}", uri=True)
    connection.execute("PRAGMA locking_mode = EXCLUSIVE")
    return connection


@lru_cache(maxsize=8)
def _holds_a_commit(wal: Path, version: Stamp) -> bool:
    """By SQLite's own test: the frames up to the first commit have the header's salt, and their checksums."""
    with open_bytes(wal) as file:
        header = file.read(_WAL_HEADER)
        order, size = "<>"[int.from_bytes(header[:4]) % 2], _FRAME_HEADER + int.from_bytes(header[8:12])
        if header[:4] not in (b"7\x7f\x06\x82", b"7\x7f\x06\x83") or size % 8 or size > version.size:
            return False
        summed, stored, is_commit, a, b = header[:24], header[24:], False, 0, 0
        while True:
            for first, second in struct.iter_unpack(f"{order}II", summed):
                a = (a + first + b) & 0xFFFFFFFF
                b = (b + second + a) & 0xFFFFFFFF
            if (is_whole := struct.pack(">II", a, b) == stored) and is_commit:
                return True
            if not is_whole or len(frame := file.read(size)) < size or frame[8:16] != header[16:24]:
                return False
            summed, stored, is_commit = frame[:8] + frame[_FRAME_HEADER:], frame[16:24], any(frame[4:8])
