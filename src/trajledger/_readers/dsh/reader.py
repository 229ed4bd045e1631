"""Opens a session, and finds its sub-agents."""

import os
from contextlib import suppress
from pathlib import Path

from ..._errors import TrajledgerError
from ..._model.entities import MAIN_AGENT, Problem
from ..._storage.archive import Archive
from ..._storage.files import open_lines
from ..._storage.lines import Lines
from ..._storage.paths import expanded
from ..base import Listing, Reader, Stream
from ..choice import Choice, choose
from ..head import head_of
from .folders import Export, Found, Generations, Surroundings, is_home, log_in, session_path
from .header import SessionHeader, read_header, stand_in_header
from .stream import DshStream


class DshLog:
    def __init__(self, found: Found, place: Surroundings | Export, location: tuple[Path, str | None]) -> None:
        self.main: Stream = DshStream(found.opened(), found.header, MAIN_AGENT, None)
        self.id, self.name, self.image = found.header.id, self.main.lines.name, place.image
        self.location, self.holds = location, place.holds
        self._place, self._own = place, Generations(found.path)
        # A file that was named is read even if it is old.
        self._watched = [] if location[0] == found.path else [self._own]
        self._streams: dict[str, Stream] = {self.id: self.main}
        self._sessions_seen = 0

    def children(self) -> list[Stream]:
        sessions = self._place.sessions()
        if len(sessions) != self._sessions_seen:
            self._adopt(sessions)
            self._sessions_seen = len(sessions)
        return list(self._streams.values())[1:]

    def superseded(self) -> bool:
        return any(generations.newer() for generations in self._watched)

    def problems(self) -> list[Problem]:
        newer = self._own.newer()
        return (
            [Problem(self.name, None, f"the session continues in {newer.name}; open that")] if newer else []
        )

    def _adopt(self, sessions: list[Found]) -> None:
        by_parent: dict[str | None, list[Found]] = {}
        for found in sessions:
            by_parent.setdefault(found.header.parent, []).append(found)
        parents = list(self._streams)
        for parent in parents:
            for child in by_parent.get(parent, ()):
                name = child.header.id
                if name not in self._streams and name != MAIN_AGENT:
                    with suppress(TrajledgerError):
                        self._streams[name] = DshStream(
                            child.opened(), child.header, name, self._streams[parent].agent
                        )
                        self._watched.append(Generations(child.path))
                        parents.append(name)


class DshReader(Reader):
    format = "dsh"
    name = "DeepSeek Harness (formats 0 to 4)"

    def usual_folders(self) -> list[Path]:
        return [Path(expanded(os.environ.get("DSH_HOME") or "~/.dsh")) / "sessions"]

    def log_folders(self, folder: Path) -> list[Path]:
        return [folder / "sessions"] if is_home(folder) else []

    def list_file(self, path: Path, head: list[bytes]) -> list[Listing] | None:
        if (header := _header(path, head)) is None:
            return None
        cwd, place = header.cwd if isinstance(header.cwd, str) else None, session_path(path)
        if place is None:
            return []
        return [Listing(path=place, id=header.id, parent=header.parent, created=header.created_at, cwd=cwd)]

    def open_file(self, path: Path, lines: Lines, head: list[bytes], session: str | None) -> DshLog | None:
        header = _header(path, head)
        return _on_disk(Found(header, path, lines), session, path) if header else None

    def open_folder(self, path: Path, session: str | None) -> DshLog | None:
        if own := log_in(path):
            lines = open_lines(own)
            if (header := _header(own, head := head_of(lines))) is None:
                cause = "holds no DeepSeek Harness event" if head else "is empty"
                raise TrajledgerError(f"{own}, the folder's newest log, {cause}. Pass another log's file.")
            return _on_disk(Found(header, own, lines), session, path)
        return None

    def open_archive(self, archive: Archive, session: str | None) -> DshLog | None:
        export = Export(archive)
        if not export.sessions():
            return None
        return DshLog(_choose(export.sessions(), session, archive.path), export, (archive.path, session))


def _header(path: Path, head: list[bytes]) -> SessionHeader | None:
    return (read_header(head[0]) or stand_in_header(head, path.name)) if head else None


def _on_disk(found: Found, session: str | None, path: Path) -> DshLog:
    place = Surroundings(found.path, found.header.created_at)
    return DshLog(_choose([found], session, path), place, (path, None))


def _choose(sessions: list[Found], wanted: str | None, path: Path) -> Found:
    choices = [Choice(f, f.header.id, str(f.path), f.header.created_at, f.header.parent) for f in sessions]
    return choose(choices, wanted, path)
