"""An export: a file of lines that is read whole, and a line at a time for payloads."""

import zlib
from abc import ABC, abstractmethod
from pathlib import Path

from ..._errors import TrajledgerError
from ..._model.collector import collector_paused
from ..._storage.files import open_lines
from ..._storage.lines import Lines, stamp_of
from ..base import Reading


class ExportedLog(ABC):
    poll_seconds = 1.0

    def __init__(self, path: Path, lines: Lines, session: str) -> None:
        self.id, self.name = session, lines.name
        self._path, self._stamp = path, stamp_of(path)
        self._unread: Lines | None = lines

    @abstractmethod
    def reading_of(self, lines: Lines) -> Reading: ...

    @collector_paused()
    def read(self) -> Reading | None:
        stamp = stamp_of(self._path)
        lines = self._unread if stamp == self._stamp else open_lines(self._path)
        reading = None if lines is None else self.reading_of(lines)
        self._stamp, self._unread = stamp, None
        return reading

    def image(self, image_id: str) -> bytes | None:
        return None

    def holds(self, path: Path) -> bool:
        return False


def unchanged(lines: Lines, line: bytes, checksum: int) -> bytes:
    if zlib.crc32(line) != checksum:
        raise TrajledgerError(f"{lines.name} was rewritten after it was read. Refresh the session.")
    return line
