"""Opens a session, and finds its sub-agents."""

from pathlib import Path

from ..._model.entities import MAIN_AGENT
from ..._storage.archive import Archive
from ..._storage.lines import Lines
from ..base import Reader, Stream
from ..choice import Choice, choose
from .header import read_header, stand_in_header
from .places import Export, Found, Place, Surroundings, log_in, logs_below
from .stream import DshStream


class DshLog:
    def __init__(self, found: Found, place: Place, by_folder: bool = False) -> None:
        self.id, self.name = found.header.id, found.lines.name
        self.main: Stream = DshStream(found.lines, found.header, MAIN_AGENT, None)
        self.image = place.image
        self._path, self._place, self._by_folder = found.path, place, by_folder
        self._streams: dict[str, Stream] = {self.id: self.main}
        self._sessions_seen = 0

    def children(self) -> list[Stream]:
        sessions = self._place.sessions()
        if len(sessions) != self._sessions_seen:
            self._sessions_seen = len(sessions)
            self._adopt(sessions)
        return list(self._streams.values())[1:]

    def superseded(self) -> bool:
        return self._by_folder and log_in(self._path.parent) not in (None, self._path)

    def _adopt(self, sessions: list[Found]) -> None:
        by_parent: dict[str | None, list[Found]] = {}
        for found in sessions:
            by_parent.setdefault(found.header.parent, []).append(found)
        parents = list(self._streams)
        for parent in parents:
            for child in by_parent.get(parent, ()):
                name = child.header.id
                if name not in self._streams and name != MAIN_AGENT:
                    self._streams[name] = DshStream(
                        child.lines, child.header, name, self._streams[parent].agent
                    )
                    parents.append(name)


class DshReader(Reader):
    name = "DeepSeek Harness (formats 0 to 4)"

    def open_file(self, path: Path, lines: Lines, head: list[bytes], session: str | None) -> DshLog | None:
        header = (read_header(head[0]) or stand_in_header(head, path.name)) if head else None
        if header is None:
            return None
        return DshLog(_choose([Found(lines, header, path)], session, path), Surroundings(path))

    def open_folder(self, path: Path, session: str | None) -> DshLog | None:
        sessions = logs_below(path)
        if not sessions:
            return None
        found = _choose(sessions, session, path)
        return DshLog(found, Surroundings(found.path), by_folder=log_in(found.path.parent) == found.path)

    def open_archive(self, archive: Archive, session: str | None) -> DshLog | None:
        export = Export(archive)
        return (
            DshLog(_choose(export.sessions(), session, archive.path), export) if export.sessions() else None
        )


def _choose(sessions: list[Found], wanted: str | None, path: Path) -> Found:
    choices = [Choice(f, f.header.id, f.lines.name, f.header.created_at, f.header.parent) for f in sessions]
    return choose(choices, wanted, path)
