"""A Parquet file with a conversation in each row."""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from ..._errors import NoLogError, TrajledgerError
from ..._model.json_text import parse_json
from ..._storage.lines import Lines, open_bytes
from ..base import Listing, Reader
from .log import ChatLog, Load, listings_of, no_such_row, row_named
from .rows import HALVES, LISTS, conversation_in, row_json

_MAGIC = b"PAR1"
_BATCH_ROWS, _BUFFER_BYTES = 32, 2**20


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise TrajledgerError(
            f"{path} is a Parquet file, which needs PyArrow. "
            "Install it with: pip install 'trajledger[parquet]'"
        ) from None
    with open_bytes(path) as file:
        try:
            # With a buffer, a large row group is read a page at a time.
            yield pyarrow.parquet.ParquetFile(file, buffer_size=_BUFFER_BYTES, pre_buffer=False)
        except (pyarrow.ArrowException, OSError) as error:
            raise TrajledgerError(f"{path} is a Parquet file that cannot be read: {error}") from None


def _batches(path: Path, row: int) -> Generator[tuple[int, Any], None, None]:
    """Those of the row group that holds `row`, each with the number of its first row."""
    with _opened(path) as file:
        start, names = 0, [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
        for group in range(file.num_row_groups):
            if start + (size := file.metadata.row_group(group).num_rows) > row:
                for batch in file.iter_batches(_BATCH_ROWS, [group], names, use_threads=False):
                    yield start, batch
                    start += len(batch)
                return
            start += size


def _value(batch: Any, at: int) -> Any:
    return parse_json(row_json(batch.slice(at, 1).to_pylist()[0]))


def _row_of(path: Path, row: int) -> Load | None:
    with closing(_batches(path, row)) as batches:
        return next((partial(_value, each, row - at) for at, each in batches if row < at + len(each)), None)


class _Cursor:
    """Goes through the file once, if the rows are asked for in order."""

    def __init__(self, path: Path) -> None:
        self._path, self._start = path, 0
        self._batch: Any = ()
        self._batches: Iterator[tuple[int, Any]] = iter(())

    def value(self, row: int) -> Any:
        if row < self._start or not self._reaches(row):
            self._batches, self._batch = _batches(self._path, row), ()
            if not self._reaches(row):
                return None
        return _value(self._batch, row - self._start)

    def _reaches(self, row: int) -> bool:
        while not 0 <= row - self._start < len(self._batch):
            if (found := next(self._batches, None)) is None:
                return False
            self._start, self._batch = found
        return True


def _count(path: Path, head: list[bytes]) -> int | None:
    """Of its rows, which the footer tells. None for any other kind of file."""
    if not head or not head[0].startswith(_MAGIC):
        return None
    with _opened(path) as file:
        count, names = int(file.metadata.num_rows), file.schema_arrow.names
    if {*LISTS, *HALVES}.isdisjoint(names) or not count:
        raise _no_conversations(path)
    return count


def _no_conversations(path: Path) -> NoLogError:
    return NoLogError(
        f"{path} is a Parquet file with no conversations. They are looked for in the columns "
        f"{', '.join(LISTS)}, or {' and '.join(HALVES)}. Rename another in a DataFrame, and pass that."
    )


class ParquetReader(Reader):
    format = "parquet"
    name = "Parquet datasets"

    def list_file(self, path: Path, head: list[bytes]) -> list[Listing] | None:
        if (count := _count(path, head)) is None:
            return None
        with closing(_batches(path, 0)) as batches:
            _, batch = next(batches)
        if not any(conversation_in(_value(batch, at)) for at in range(len(batch))):
            raise _no_conversations(path)
        return listings_of(path, count)

    def open_every(self, path: Path) -> dict[str, ChatLog]:
        cursor, rows = _Cursor(path), range(_count(path, [_MAGIC]) or 0)
        return {(log := ChatLog(path, row, partial(cursor.value, row), _row_of)).id: log for row in rows}

    def open_file(self, path: Path, lines: Lines, head: list[bytes], session: str | None) -> ChatLog | None:
        if (count := _count(path, head)) is None:
            return None
        row = 0 if session is None and count == 1 else row_named(session or "", path.name)
        if row is None or (load := _row_of(path, row)) is None:
            raise no_such_row(path, session, count)
        return ChatLog(path, row, load, _row_of).loaded()
