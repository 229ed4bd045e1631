"""A session on a running server. Every call rebuilds its whole index, so one export stands in for details."""

import hashlib
import os
import re
import tempfile
import weakref
from pathlib import Path
from urllib.parse import unquote, urlsplit

import msgspec

from ..._errors import TrajledgerError
from ..._model.entities import Problem
from ..._model.json_text import UnreadableJson
from ..._storage.lines import MAX_LINE_BYTES
from ..._storage.plain import PlainLines
from ..base import Address, Reading
from .assembly import assemble
from .client import Client, Dropped
from .entries import Index, read_index
from .export import Export
from .trajectory import Trajectory, TrajectoryLog

# The API's URL, its export's, or the one in the browser while the server's own viewer is open.
_PATH = re.compile(r"(.*?)/(?:api|projects/[^/]+)/sessions/([^/]+)/trajectory(?:/export)?/?")


def open_server(address: Address) -> "ServerLog | None":
    client = Client(address.url.strip(), address.token)
    found = _PATH.fullmatch(urlsplit(address.url.strip()).path)
    return found and ServerLog(client, found[1], found[2])


class ServerLog(TrajectoryLog):
    poll_seconds = 10.0

    def __init__(self, client: Client, prefix: str, session: str) -> None:
        self._client, self._path = client, f"{prefix}/api/sessions/{session}/trajectory"
        self.id, self.name = unquote(session), client.origin + self._path
        # Of the last whole export.
        self._digest: bytes | None = None
        client.get(self._path, None)

    def read(self) -> Reading | None:
        if self._digest and self._digest == self._current_digest():
            return None
        trajectory = self._download()
        reading = assemble(trajectory)
        self._digest = None if trajectory.cut_short else _digest_of(trajectory.index)
        return reading

    def _current_digest(self) -> bytes | None:
        body = bytearray()
        self._client.get(self._path, lambda data: body.extend(data[: MAX_LINE_BYTES - len(body)]))
        try:
            return _digest_of(read_index(bytes(body), lambda cause: None))
        except UnreadableJson:
            return None

    def _download(self) -> Trajectory:
        """One lost blob ends every export at its entry, so a part is shown unless there is a whole one."""
        descriptor, scratch = tempfile.mkstemp(prefix="trajledger-")
        lines = PlainLines(Path(scratch), self.name)
        remove = weakref.finalize(lines, lines.path.unlink, missing_ok=True)
        dropped = None
        try:
            with os.fdopen(descriptor, "wb") as file:
                try:
                    self._client.get(f"{self._path}/export", file.write)
                except Dropped as error:
                    dropped = str(error)
            return self._checked(lines, dropped)
        except BaseException:
            remove()
            raise

    def _checked(self, lines: PlainLines, dropped: str | None) -> Trajectory:
        try:
            trajectory = Export(lines)
        except TrajledgerError as error:
            raise TrajledgerError(dropped or str(error)) from None
        if trajectory.cut_short:
            cause = dropped or f"{self.name} was dropped before the download ended. Try again."
            if self._digest:
                raise TrajledgerError(f"{cause} What was read before is kept.")
            trajectory.problems.insert(0, Problem(self.name, None, cause))
        return trajectory


def _digest_of(index: Index) -> bytes:
    return hashlib.sha256(msgspec.json.encode([index.agents, index.entries, index.warnings])).digest()
