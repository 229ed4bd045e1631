"""Keeps the main tables of a large file, so that they need no reading at all while it stays as it is."""

from __future__ import annotations

from collections import defaultdict
from contextlib import AbstractContextManager, nullcontext, suppress
from itertools import chain, count
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np

from ..._model import columns
from ..._model.late import pd
from ..._storage.dependencies import Dependencies, noting
from ..frames import typed
from .database import Cache, Entry
from .readings import is_worth_keeping

TableName = Literal["records", "requests", "tools"]
_COLUMNS = {"records": columns.RECORDS, "requests": columns.REQUESTS, "tools": columns.TOOLS}
_TEXTS = msgspec.msgpack.Decoder(tuple[list[str | None], bytes])
_SAMPLE = 256


class KeptTables:
    def __init__(self, cache: Cache, path: Path, session: str | None) -> None:
        self._cache, self._path, self._session = cache, path.absolute(), session
        # Of opening and reading the log.
        self.dependencies = Dependencies()
        self._restored: dict[str, pd.DataFrame] = {}
        self._packed: dict[str, list[bytes]] = {}
        self._stored = set[str]()

    def is_current(self) -> bool:
        """Whether the log opened before, as it is now."""
        return bool(self._current(["opening"]))

    def get(self, table: TableName) -> pd.DataFrame | None:
        # All at once, so that they are of one moment.
        self._packed = self._packed if self._stored else self._current(list(_COLUMNS))
        self._stored.update(self._packed)
        if parts := self._packed.pop(table, None):
            kinds = _COLUMNS[table]
            unpacked = dict(zip(kinds, map(_unpacked, parts, kinds.values()), strict=True))
            self._restored[table] = pd.DataFrame(unpacked, copy=False)
        return self._restored.get(table)

    def put(self, table: TableName, frame: pd.DataFrame) -> None:
        self._restored, self._packed = {}, {}
        if table in self._stored:
            return
        self._stored.add(table)
        basis = [msgspec.msgpack.encode(self.dependencies)]
        parts = chain(basis, (_packed(frame[name], kind) for name, kind in _COLUMNS[table].items()))
        entries = [
            Entry(self._name("opening"), self._path, basis),
            Entry(self._name(table), self._path, parts),
        ]
        if self.dependencies.are_unchanged():
            # An agent can be named after a file, whose name need not be UTF-8.
            with suppress(UnicodeError):
                self._cache.put(entries)

    def _current(self, wanted: list[str]) -> dict[str, list[bytes]]:
        named = {self._name(each): each for each in wanted}
        found = self._cache.get(list(named))
        bases = {parts[0] for parts in found.values()}
        current = {each for each in bases if msgspec.msgpack.decode(each, type=Dependencies).are_unchanged()}
        return {named[name]: parts[1:] for name, parts in found.items() if parts[0] in current}

    def _name(self, table: str) -> str:
        return f"{table} of {self._path!r} {self._session!r}"


def kept_tables(cache: Cache | None, path: Path, session: str | None) -> KeptTables | None:
    """A session's own folder goes by its largest file."""
    with suppress(OSError, ValueError):
        files = path.iterdir() if path.is_dir() else [path]
        if cache and is_worth_keeping(max(each.stat().st_size for each in files if each.is_file())):
            return KeptTables(cache, path, session)
    return None


def noting_for(kept: KeptTables | None) -> AbstractContextManager[object]:
    return noting(kept.dependencies) if kept else nullcontext()


def _packed(column: pd.Series[Any], kind: str) -> bytes:
    if kind == columns.TIME:
        return column.to_numpy("datetime64[us]").tobytes()
    if kind != columns.TEXT:
        return column.to_numpy(np.float64, na_value=np.nan).tobytes()
    texts: list[str | None] = column.to_numpy(object, na_value=None).tolist()  # type: ignore[call-overload]
    if len(set(texts[:: 1 + len(texts) // _SAMPLE])) > min(len(texts), _SAMPLE) // 8:
        return msgspec.msgpack.encode((texts, b""))
    # They repeat. `pd.factorize` takes a text to end at its first NUL.
    codes = defaultdict[str | None, int](count().__next__)
    numbers = np.fromiter(map(codes.__getitem__, texts), np.int32, len(texts))
    return msgspec.msgpack.encode((list(codes), numbers.tobytes()))


def _unpacked(data: bytes, kind: str) -> Any:
    if kind == columns.TIME:
        return pd.DatetimeIndex(np.frombuffer(data, "datetime64[us]").copy(), tz="UTC").array
    if kind != columns.TEXT:
        return typed(np.frombuffer(data).copy(), kind)
    texts, numbers = _TEXTS.decode(data)
    values = typed(np.fromiter(texts, object, len(texts)), kind)
    return values.take(np.frombuffer(numbers, np.int32)) if numbers else values
