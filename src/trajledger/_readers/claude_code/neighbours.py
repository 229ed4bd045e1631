"""Finds the files of a session's sub-agents: in its folder at any depth, or beside it as in release 2.0."""

import time
from collections.abc import Iterator
from pathlib import Path

from ..._errors import TrajledgerError
from ..._model.entities import MAIN_AGENT, Problem
from ..._model.text import digest, preview
from ..._storage.dependencies import note_file
from ..._storage.files import PACKED, entries_of, is_inside, open_lines, peek_lines, plain_name, read_text
from ..._storage.lines import Stamp, stamp_of
from ..head import head_of
from ..values import string
from .entries import object_of
from .folders import (
    SUBAGENTS,
    UUID,
    agent_name,
    is_side_file,
    session_name,
    stem_of,
)
from .members import Family, Member
from .opening import Opening, opening_of
from .saved_output import SAVED_FOLDER

_LARGEST_META = 2**16
# A folder's time may not change for a file that is added this soon after the last.
_CLOCK_TICK_NS = 2 * 10**9


class Neighbours:
    def __init__(self, path: Path, opening: Opening, folders: list[Path], family: Family) -> None:
        self._path, self._family, self._session = path, family, session_name(path, opening)
        self.folders = folders
        self._settled = {path}
        # The files that were not yet readable, and the sub-agents whose metadata has not been seen.
        self._unreadable: dict[Path, Stamp] = {}
        self._without_meta: dict[Path, Member] = {}
        self._listed: tuple[int, list[Path]] = -1, []

    def search(self) -> None:
        for folder in self.folders:
            for path in _files_below(folder / SUBAGENTS):
                if self._without_meta and _plain(path) in self._without_meta:
                    self._read_meta(path, folder.parent)
                elif path not in self._settled:
                    self._consider(path, folder.parent, is_own=True)
        for path in self._flat_files():
            self._consider(path, self._path.parent, is_own=False)

    def problems(self) -> list[Problem]:
        """A file beside the session may be another's, and so is no problem of this one."""
        return [
            Problem(str(path), None, "a sub-agent's log has no readable line, so its usage is missing")
            for path, stamp in self._unreadable.items()
            if stamp.size and path.parent != self._path.parent and path.name.startswith("agent-")
        ]

    def holds(self, path: Path) -> bool:
        is_log = plain_name(path.name).endswith(".jsonl")
        is_sibling = is_log and path.exists() and is_inside(path, self._path.parent)
        own = (folder / name for folder in self.folders for name in (SUBAGENTS, SAVED_FOLDER))
        is_own = any(is_inside(path, each) for each in (self._path, *own))
        return is_own or (is_sibling and opening_of(path, head_of(peek_lines(path))) is not None)

    def _flat_files(self) -> list[Path]:
        """A project may hold thousands of files, so it is listed only when it has changed."""
        try:
            changed = stamp_of(self._path.parent).modified
        except TrajledgerError:
            return []
        if changed != self._listed[0]:
            named = (each for each in entries_of(self._path.parent) if each.name.startswith("agent-"))
            is_settled = time.time_ns() - changed > _CLOCK_TICK_NS
            self._listed = changed if is_settled else -1, [Path(each) for each in named if each.is_file()]
        self._listed = self._listed[0], [path for path in self._listed[1] if path not in self._settled]
        return self._listed[1]

    def _consider(self, path: Path, store: Path, is_own: bool) -> None:
        if is_side_file(path) or not is_inside(path, store):
            self._settled.add(path)
            return
        stamp = Stamp(0, 1, 0)
        try:
            if self._unreadable.get(path) == (stamp := stamp_of(path)):
                return
            opening = opening_of(path, head_of(peek_lines(path)))
            if opening and opening.has_talk:
                if is_own or opening.session == self._session:
                    self._admit(path, opening, store)
                self._settled.add(path)
                self._unreadable.pop(path, None)
                return
        except TrajledgerError:
            pass
        self._unreadable[path] = stamp

    def _admit(self, path: Path, opening: Opening, store: Path) -> None:
        family, name = self._family, agent_name(path, opening)
        if name in family.filed or name in family.inline or name == MAIN_AGENT:
            name = f"{name}~{len(family.filed) + 1}"
        prompt = None if opening.prompt is None else digest(opening.prompt)
        family.filed[name] = Member(family, name, open_lines(path), opening.created, prompt)
        meta = path.with_name(f"{stem_of(path)}.meta.json")
        self._without_meta[meta] = family.filed[name]
        self._read_meta(meta, store)

    def _read_meta(self, path: Path, store: Path) -> None:
        note_file(path)
        try:
            data = read_text(path, _LARGEST_META) if is_inside(path, store) and path.is_file() else b""
        except (OSError, TrajledgerError):
            return
        if meta := object_of(data.decode(errors="replace").encode()):
            member = self._without_meta.pop(_plain(path))
            member.label = (
                preview(string(meta.get("description")) or string(meta.get("agentType")) or "") or None
            )
            member.call_id = string(meta.get("toolUseId"))
            if member.call_id:
                self._family.child_of_call[member.call_id] = member.name


def files_of(path: Path, session: str) -> list[Path]:
    """A main log, and whatever may be a sub-agent or a saved output of its session."""
    beside = [Path(it) for it in entries_of(path.parent) if it.name.startswith("agent-") and it.is_file()]
    names = {stem_of(path), *filter(UUID.fullmatch, [session])}
    roots = [path.parent / name / kind for name in names for kind in (SUBAGENTS, SAVED_FOLDER)]
    return [path, *beside, *(file for root in roots for file in _files_below(root))]


def _plain(path: Path) -> Path:
    return path.with_name(plain_name(path.name)) if path.name.endswith(PACKED) else path


def _files_below(root: Path) -> Iterator[Path]:
    pending = [root]
    while pending:
        for entry in entries_of(pending.pop()):
            if entry.is_dir(follow_symlinks=False):
                pending.append(Path(entry))
            elif entry.is_file():
                yield Path(entry)
