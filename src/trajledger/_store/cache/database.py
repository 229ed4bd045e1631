"""Bytes by key, in one private SQLite file. Whatever goes wrong with it costs only time."""

import hashlib
import os
import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import platformdirs

from ..._errors import OptionError, TrajledgerError
from ..._readers.entry_points import declared_readers
from ..._storage.paths import PathLike, expanded, is_path

CacheOption = bool | PathLike
MOST_BYTES = 2**30

_FILE = "trajledger-cache.sqlite"
_BUSY_SECONDS = 10
_KEYS_AT_ONCE = 500
# Marking an entry as used is a write, so it is done no more often than this.
_USE_SECONDS = 3600
_NEW_FILE = "PRAGMA page_size = 16384; PRAGMA auto_vacuum = FULL;"
# Deleted text is overwritten, since it may hold secrets. Checksums stand in for waiting on the disk.
_SETUP = """
PRAGMA secure_delete = ON; PRAGMA synchronous = OFF; PRAGMA foreign_keys = ON;
CREATE TABLE IF NOT EXISTS entries (
    key BLOB PRIMARY KEY, log BLOB, bytes INT, parts INT, used INT
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS parts (
    key BLOB REFERENCES entries ON DELETE CASCADE, number INT, checksum INT, data BLOB,
    PRIMARY KEY (key, number)
);
"""
# By this process.
_TIDIED = set["Cache"]()


class Entry(NamedTuple):
    name: str
    # It is kept for as long as this exists.
    log: Path
    parts: Iterable[bytes]


def cache_for(option: CacheOption) -> "Cache | None":
    if option is False:
        return None
    if option is True:
        default = os.environ.get("TRAJLEDGER_CACHE") or platformdirs.user_cache_dir(
            "trajledger", appauthor=False
        )
        return Cache(Path(expanded(default)).absolute())
    if not is_path(option):
        raise OptionError(f"cache must be True, False or a folder, not {option!r:.80}.")
    return Cache(Path(expanded(option)).absolute())


@dataclass(frozen=True)
class Cache:
    """It holds no connection, so it can be sent to a worker."""

    folder: Path

    @property
    def path(self) -> Path:
        return self.folder / _FILE

    def get(self, names: Sequence[str]) -> dict[str, list[bytes]]:
        """The parts of those entries that are there, whole and sound."""
        found, rows, now = dict[str, list[bytes]](), dict[bytes, list[bytes]](), int(time.time())
        with self._connection(create=False) as db:
            if db is None:
                return found
            keys, unused = list(named := {_key(name): name for name in names}), []
            for at in range(0, len(keys), _KEYS_AT_ONCE):
                some = keys[at : at + _KEYS_AT_ONCE]
                query = (
                    "SELECT key, parts, used, checksum, data FROM entries JOIN parts USING (key) "
                    f"WHERE key IN ({','.join('?' * len(some))}) ORDER BY key, number"
                )
                for key, count, used, checksum, data in db.execute(query, some):
                    if isinstance(data, bytes) and checksum == zlib.crc32(data, zlib.crc32(key)):
                        rows.setdefault(key, []).append(data)
                        if len(rows[key]) == count:
                            found[named[key]] = rows[key]
                            unused += [(now, key)] * (used < now - _USE_SECONDS)
            if unused:
                db.executemany("UPDATE entries SET used = ? WHERE key = ?", unused)
        return found

    def put(self, entries: Iterable[Entry]) -> None:
        """All or none. An entry that alone would fill half the cache is left out."""
        with self._connection(create=True) as db:
            for name, log, parts in entries if db else ():
                assert db
                key, size, count = _key(name), 0, 0
                db.execute("DELETE FROM entries WHERE key = ?", [key])
                db.execute("INSERT INTO entries VALUES (?, ?, 0, 0, ?)", [key, bytes(log), int(time.time())])
                for count, data in enumerate(parts, 1):
                    if (size := size + len(data)) > MOST_BYTES // 2:
                        db.execute("DELETE FROM entries WHERE key = ?", [key])
                        break
                    checksum = zlib.crc32(data, zlib.crc32(key))
                    db.execute("INSERT INTO parts VALUES (?, ?, ?, ?)", [key, count, checksum, data])
                db.execute("UPDATE entries SET bytes = ?, parts = ? WHERE key = ?", [size, count, key])
        with self._surviving():
            if self not in _TIDIED or self.path.stat().st_size > MOST_BYTES:
                self.tidy()

    def tidy(self, present: Iterable[Path] = ()) -> None:
        """Drops the entries of logs that are gone, and then those unused the longest, down to the limit."""
        _TIDIED.add(self)
        with self._connection(create=False) as db:
            if db is None:
                return
            logs = {log for (log,) in db.execute("SELECT DISTINCT log FROM entries")}
            gone = {log for log in logs.difference(map(bytes, present)) if not os.path.exists(log)}  # noqa: PTH110
            if gone:
                entries = db.execute("SELECT key, log FROM entries")
                _drop(db, [key for key, log in entries if log in gone])
            # SQLite's own share of the file grows as entries get smaller, so only the file can tell.
            while (size := self.path.stat().st_size) > MOST_BYTES and _drop(db, _past(db, MOST_BYTES / size)):
                pass

    def clear(self) -> None:
        try:
            self._remove()
        except OSError as error:
            raise TrajledgerError(f"{self.path} cannot be removed: {error.strerror}.") from None

    def _remove(self) -> None:
        for name in (_FILE, f"{_FILE}-journal"):
            (self.folder / name).unlink(missing_ok=True)

    @contextmanager
    def _connection(self, create: bool) -> Iterator[sqlite3.Connection | None]:
        """None where there is no cache to be had. A failure ends the block, and undoes its changes."""
        db = None
        with self._surviving():
            if create:
                self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                self.path.touch(mode=0o600)
            if self.path.is_file():
                opened = sqlite3.connect(self.path, timeout=_BUSY_SECONDS, isolation_level="IMMEDIATE")
                try:
                    opened.executescript(_SETUP if self.path.stat().st_size else _NEW_FILE + _SETUP)
                except BaseException:
                    opened.close()
                    raise
                db = opened
        if db is None:
            yield None
            return
        with self._surviving(), closing(db), db:
            yield db

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            code = (getattr(error, "sqlite_errorcode", None) or 0) & 0xFF
            # It is no database, or not ours.
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
                with suppress(OSError):
                    self._remove()


def _past(db: sqlite3.Connection, share: float) -> list[bytes]:
    """The entries that were unused the longest, and must go for the rest to fit well into that share."""
    entries = db.execute("SELECT key, bytes + 1 FROM entries ORDER BY used DESC, bytes").fetchall()
    sums = list(accumulate(size for _, size in entries))
    return [key for (key, _), size in zip(entries, sums, strict=True) if size > 0.8 * share * sums[-1]]


def _drop(db: sqlite3.Connection, keys: list[bytes]) -> bool:
    db.executemany("DELETE FROM entries WHERE key = ?", zip(keys))
    db.commit()
    return bool(keys)


def _key(name: str) -> bytes:
    return hashlib.blake2b(name.encode(errors="surrogatepass"), digest_size=16, key=_release()).digest()


@cache
def _release() -> bytes:
    """Changes with our code, also in a checkout, with the price list, and with the installed readers."""
    facts: list[object] = [metadata.version(name) for name in ("trajledger", "genai-prices")]
    facts += [each.value for each in declared_readers()]
    # Without it, a Parquet file is only a problem.
    facts.append(find_spec("pyarrow") is None)
    for folder, _, names in sorted(os.walk(Path(__file__).parents[2])):
        statuses = (os.stat(f"{folder}/{name}") for name in sorted(names) if name.endswith(".py"))  # noqa: PTH116
        facts += [(each.st_size, each.st_mtime_ns) for each in statuses]
    return hashlib.blake2b(repr(facts).encode(), digest_size=16).digest()
