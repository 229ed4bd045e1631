"""Opens a session, and keeps the tree of its sub-agents up to date."""

import os
import re
from pathlib import Path

from ..._model.entities import MAIN_AGENT, Metadata, Problem
from ..._model.text import preview
from ..._storage.files import as_stored, is_inside, open_lines
from ..._storage.lines import Lines
from ..._storage.paths import expanded
from ..base import Listing, Reader, Stream
from ..choice import Choice, choose
from ..core.pictures import Pictures
from ..head import head_of
from . import folders
from .members import Family, Member
from .model_calls import CALLS_FILE, ModelCalls
from .neighbours import Neighbours, files_of
from .opening import Opening, opening_of
from .saved_output import SAVED_FOLDER
from .stream import TranscriptStream

# All that decoding adds to the texts of a log.
_OWN_WORDS = "http 000, image, null"
_ONLY_LAST = "the log of sub-agent {} is missing, and this one has only its last request"
_ENDS_EARLY = "the log of sub-agent {} ends before its last request, which is not counted"


class ClaudeCodeLog:
    def __init__(self, path: Path, lines: Lines, opening: Opening) -> None:
        self.id, self.name = _listing(path, opening).id, lines.name
        self.location: tuple[Path, str | None] = path, None
        self._is_agent = folders.is_agent_file(path, opening)
        own = folders.session_folders(path.absolute(), opening)
        self._family = Family(ModelCalls([each.joinpath(folders.SUBAGENTS, CALLS_FILE) for each in own]))
        self._family.fork = folders.session_name(path, opening) if opening.is_fork else None
        self._neighbours = Neighbours(path.absolute(), opening, own, self._family)
        # The metadata of sub-agents names their calls, and so is read before the calls are.
        self._neighbours.search()
        self._pictures = Pictures()
        self.image, self.holds = self._pictures.bytes_of, self._neighbours.holds
        member = Member(self._family, MAIN_AGENT, lines, opening.created)
        main = TranscriptStream(
            member,
            self._pictures,
            self._neighbours.folders,
            has_sidechains=not self._is_agent,
            title=opening.title,
        )
        main.metadata = Metadata(opening.cwd, None, opening.git_branch, "Claude Code", opening.version)
        self.main: Stream = main
        self._streams: dict[Member, TranscriptStream] = {}

    def children(self) -> list[TranscriptStream]:
        """Only the lines of others tell who started a sub-agent and what it copied, so both can change."""
        self._neighbours.search()
        below: dict[str | None, list[tuple[Member, str | None]]] = {}
        origins = self._family.origins()
        for member, task in origins.items():
            below.setdefault(task.agent if task else None, []).append(
                (member, task.label if task else member.label)
            )
        # The files beside a sub-agent that was opened alone are its own only if it started them.
        strays = below.pop(None, [])
        if not self._is_agent:
            below[MAIN_AGENT] = sorted([*below.get(MAIN_AGENT, ()), *strays], key=lambda each: each[0].rank)
        streams: dict[Member, TranscriptStream] = {}
        parents = [MAIN_AGENT]
        for parent in parents:
            for member, label in below.pop(parent, ()):
                streams[member] = self._stream_of(member, parent, label)
                parents.append(member.name)
            if parent == parents[-1] and below and not self._is_agent:
                # What is left hangs from a cycle.
                below[MAIN_AGENT] = below.pop(next(iter(below)))
                parents.append(MAIN_AGENT)
        self._streams = streams
        return list(streams.values())

    def superseded(self) -> bool:
        return self._family.model_calls.came_late()

    def problems(self) -> list[Problem]:
        partial = [(each, _ONLY_LAST) for each in self._streams if not each.has_steps]
        partial += [(each, _ENDS_EARLY) for each in self._streams if each.ends_early]
        return [
            *self._neighbours.problems(),
            *self._family.model_calls.problems(),
            *(Problem(each.lines.name, None, cause.format(preview(each.name))) for each, cause in partial),
        ]

    def _stream_of(self, member: Member, parent: str, label: str | None) -> TranscriptStream:
        stream = self._streams.get(member)
        if stream is None or member.is_outdated or (stream.parent, stream.label) != (parent, label):
            stream = TranscriptStream(member, self._pictures, self._neighbours.folders, parent, label)
            member.is_outdated = False
        return stream


class ClaudeCodeReader(Reader):
    format = "claude-code"
    name = "Claude Code"

    def usual_folders(self) -> list[Path]:
        given = os.environ.get("CLAUDE_CONFIG_DIR")
        homes = [given] if given else ["~/.claude", "~/.config/claude"]
        return [Path(expanded(home)) / "projects" for home in homes]

    def log_folders(self, folder: Path) -> list[Path]:
        return [folder / "projects"] if folders.is_home(folder) else []

    def list_file(self, path: Path, head: list[bytes]) -> list[Listing] | None:
        if folders.is_side_file(path):
            return []
        if (opening := opening_of(path, head)) is None:
            return None
        return [_listing(path, opening)] if opening.has_talk else []

    def files_to_search(self, listing: Listing, word: str) -> list[Path] | None:
        if listing.parent or re.sub(r"\d", "0", word) in _OWN_WORDS:
            return None
        return files_of(listing.path, listing.id)

    def open_file(
        self, path: Path, lines: Lines, head: list[bytes], session: str | None
    ) -> ClaudeCodeLog | None:
        if (opening := opening_of(path, head)) is None:
            return None
        log = ClaudeCodeLog(path, lines, opening)
        return choose([Choice(log, log.id, str(path))], session, path)

    def open_folder(self, path: Path, session: str | None) -> ClaudeCodeLog | None:
        """A session's own folder holds only its sub-agents and saved output. Its log lies beside it."""
        if not any((path / name).is_dir() for name in (folders.SUBAGENTS, SAVED_FOLDER)):
            return None
        folder = path.resolve()
        file = as_stored(folder.parent / f"{folder.name}.jsonl")
        if not (file.is_file() and is_inside(file, folder.parent)):
            return None
        return self.open_file(file, lines := open_lines(file), head_of(lines), session)


def _listing(path: Path, opening: Opening) -> Listing:
    session, is_agent = folders.session_name(path, opening), folders.is_agent_file(path, opening)
    return Listing(
        path=path,
        id=folders.agent_name(path, opening) if is_agent else session,
        parent=session if is_agent else None,
        created=opening.created,
        title=opening.title,
        cwd=opening.cwd,
    )
