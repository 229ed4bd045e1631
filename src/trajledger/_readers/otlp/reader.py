"""Opens one session of a file of traces, and reads the file again as it grows."""

import base64
from pathlib import Path

from ..._model.collector import collector_paused
from ..._model.entities import Problem
from ..._storage.files import open_lines
from ..._storage.lines import Lines, Stamp, stamp_of
from ..base import Listing, Log, Reader, Reading
from ..choice import Choice, choose
from ..origins import origin_of
from .collector import Collector
from .files import is_otlp, refuse_length_prefixes, rotated_from
from .records import assemble
from .sessions import Traces, sessions_in


class OtlpReader(Reader):
    format = "otlp"
    opens_files_whole = True
    name = "OTLP/JSON (GenAI, OpenInference)"

    def list_file(self, path: Path, head: list[bytes]) -> list[Listing] | None:
        """Any line may start a session, so the whole file is read."""
        if not is_otlp(head):
            return None
        collector, includes = Collector(path, open_lines(path)), tuple(rotated_from(path))
        if collector.is_unreadable:
            return None
        return [
            Listing(path=path, id=it.id, session=it.id, includes=includes, created=it.created, title=it.title)
            for it in sessions_in(collector.spans.values())
        ]

    def open_file(self, path: Path, lines: Lines, head: list[bytes], session: str | None) -> Log | None:
        if not is_otlp(head):
            refuse_length_prefixes(lines)
            return None
        stamp, collector = stamp_of(path), Collector(path, lines)
        sessions = sessions_in(collector.spans.values())
        return None if collector.is_unreadable else TraceLog(path, stamp, collector, session, sessions)

    def open_every(self, path: Path) -> dict[str, Log]:
        collector = Collector(path, open_lines(path))
        sessions = sessions_in(collector.spans.values())
        return {it.id: TraceLog(path, None, collector, it.id, [it]) for it in sessions}


class TraceLog:
    poll_seconds = 0.25

    def __init__(
        self, path: Path, stamp: Stamp | None, collector: Collector, session: str | None, found: list[Traces]
    ) -> None:
        """Without a stamp it is read once, and does not look for changes."""
        self.name, self._path, self._wanted = str(path), path, session
        self._stamp, self._follows, self._collector = stamp, stamp is not None, collector
        choices = [Choice(each, each.id, each.title or "", each.created) for each in found]
        # A session's name may come with its last span, so it is held by one of its traces.
        self.id, self._trace = path.name, ""
        if choices or session is not None:
            self._hold(choose(choices, session, path))
        self._unread: list[Traces] | None = found

    @collector_paused()
    def read(self) -> Reading | None:
        stamp, sessions = stamp_of(self._path), self._unread
        if self._follows and stamp != self._stamp:
            # After an interrupt or an error, only reading again is safe.
            before, self._stamp, lines = self._stamp, None, open_lines(self._path)
            has_grown = before and before.inode == stamp.inode and before.size < stamp.size
            if not (has_grown and self._collector.read_appended(lines)):
                self._collector = Collector(self._path, lines)
            sessions = sessions_in(self._collector.spans.values())
        if sessions is None:
            return None
        torn, own = self._collector.torn, self._own(sessions)
        notes = [Problem(self.name, None, cause) for cause in self._notes(sessions, own)]
        problems = [*self._collector.problems, *([torn] if torn else []), *notes]
        agents = list(assemble(own or Traces(self.id), self.name, problems, self._collector.packer))
        self._stamp, self._unread = stamp, None
        return Reading(agents, cut_short=torn is not None)

    def image(self, image_id: str) -> bytes | None:
        try:
            return base64.b64decode(self._collector.pieces.images[image_id], altchars=b"-_")
        except (KeyError, ValueError):
            return None

    def holds(self, path: Path) -> bool:
        return any(path.samefile(rotated) for rotated in rotated_from(self._path))

    def _own(self, sessions: list[Traces]) -> Traces | None:
        held = next((it for it in sessions if any(span.trace == self._trace for span in it.spans)), None)
        named = next((it for it in sessions if it.id == self.id), None)
        own = held or named or (sessions[0] if sessions and self._wanted is None else None)
        if own:
            self._hold(own)
        return own

    def _hold(self, session: Traces) -> None:
        first = session.calls[0].placed if session.calls else session.spans[0]
        self.id, self._trace = session.id, first.trace
        origin_of(self).aliases = list(dict.fromkeys(span.trace for span in (first, *session.spans)))

    def _notes(self, sessions: list[Traces], own: Traces | None) -> list[str]:
        if own is None and (self._collector.spans or self._collector.logs):
            return ["no span of a model call or a tool has been written for this session"]
        if len(sessions) > 1 and self._wanted is None:
            return [f"the file now holds {len(sessions)} sessions: open it with session= to see another"]
        return []
