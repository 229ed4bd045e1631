"""The files that a session read and changed. Only the payloads of edits are read."""

import posixpath
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from .._model.entities import Record
from .._model.payload import ChangeKind, FileChange
from .._readers.base import AgentSource
from .._readers.work.changes import changes_of, hands_in_patch
from .snapshot import AgentLog, Snapshot

_COUNTED: WeakKeyDictionary[AgentSource, dict[str, tuple[Record, list[FileChange]]]] = WeakKeyDictionary()


class Edit(NamedTuple):
    call: Record
    path: str
    change: ChangeKind
    added: int | None
    removed: int | None


@dataclass
class File:
    path: str
    reads: list[Record] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)
    # Of the calls that read or changed it, in order.
    keys: list[str] = field(default_factory=list)

    @property
    def added(self) -> int | None:
        return _total(edit.added for edit in self.edits)

    @property
    def removed(self) -> int | None:
        return _total(edit.removed for edit in self.edits)


class FileWork:
    """A file that is named both from the working folder and in full keeps the name that came first."""

    def __init__(self, snapshot: Snapshot, calls: Iterable[Record]) -> None:
        self._snapshot, self._files = snapshot, dict[str, File]()
        self.edits: list[Edit] = []
        for call in calls:
            if path := path_read(call):
                self._file(call, path).reads.append(call)
            elif has_edited(call):
                for change in counted_changes(snapshot.by_id[call.agent], call):
                    self._add(call, change)
        self.files = list(self._files.values())

    def _add(self, call: Record, change: FileChange) -> None:
        file = self._file(call, change.path)
        was_there = file.edits[-1].change != "delete" if file.edits else bool(file.reads)
        kind = change.kind or ("modify" if was_there else "create")
        file.edits.append(edit := Edit(call, file.path, kind, change.added, change.removed))
        self.edits.append(edit)

    def _file(self, call: Record, path: str) -> File:
        whole = absolute(path, self._snapshot.cwd_of(call.agent))
        file = self._files.get(whole) or self._files.setdefault(whole, File(path))
        if file.keys[-1:] != [call.key]:
            file.keys.append(call.key)
        return file


def path_read(call: Record) -> str | None:
    return call.target if call.action == "read" and call.status == "ok" else None


def has_edited(call: Record) -> bool:
    return (call.action == "edit" or hands_in_patch(call)) and call.shown_status == "ok"


def counted_changes(agent: AgentLog, call: Record) -> list[FileChange]:
    """Without their hunks, and so small enough to be remembered."""
    known = _COUNTED.setdefault(agent.source, {})
    if call.key not in known or known[call.key][0] != call:
        agent.require_intact()
        changes = changes_of(call, agent.source.payload(call))
        known[call.key] = call, [replace(change, hunks=None) for change in changes]
    return known[call.key][1]


def absolute(path: str, cwd: str | None) -> str:
    """With forward slashes, whichever system wrote the log."""
    path, cwd = path.replace("\\", "/"), (cwd or "").replace("\\", "/")
    return posixpath.normpath(path if path[1:3] == ":/" or path[:1] == "~" else posixpath.join(cwd, path))


def relative(path: str, cwd: str | None) -> str:
    """From the working folder, where it lies inside that."""
    whole, root = absolute(path, cwd), absolute("", cwd).rstrip("/")
    return "." if whole == root else whole.removeprefix(f"{root}/") if root else whole


def _total(counts: Iterable[int | None]) -> int | None:
    """Null where the log cannot say for any edit. A file that was only read has 0."""
    listed = list(counts)
    known = [count for count in listed if count is not None]
    return sum(known) if known or not listed else None
