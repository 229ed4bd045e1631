"""The annotations of one session: which lines are its own and still stand, and how a change is written."""

import getpass
import os
import uuid
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from types import EllipsisType
from typing import NamedTuple

from ..._model.annotations import Annotation, Target
from ..._readers.origins import origin_of
from ..snapshot import Snapshot
from .file import AnnotationFile, annotations_path, file_at
from .identity import Digests, Recogniser
from .targets import canonical, covered
from .wire import TYPE, VERSION, Line

Text = str | EllipsisType | None


class Placed(NamedTuple):
    annotation: Annotation
    # Of the records that it is about, those that the session has.
    keys: Sequence[str]
    # False where its records are gone, or not loaded.
    found: bool


class Change(NamedTuple):
    """`...` leaves a text as it is."""

    target: Target
    label: Text
    note: Text
    author: str | None
    # The ids of what it takes the place of. By default, all that the author has said of the target.
    replaces: Collection[str] | None = None


def login_name() -> str | None:
    with suppress(OSError, KeyError, ImportError):
        return getpass.getuser()
    return None


def default_author() -> str | None:
    return os.environ.get("TRAJLEDGER_AUTHOR", "").strip() or login_name()


class Book:
    def __init__(self) -> None:
        # None for the user's own file.
        self.path: Path | None = None
        self._digests = Digests()
        self._latest: Recogniser | None = None
        self._placed: tuple[Recogniser, int, list[Placed]] | None = None

    @cached_property
    def file(self) -> AnnotationFile:
        return file_at(self.path or annotations_path(None))

    def placed(self, snapshot: Snapshot) -> list[Placed]:
        """Those on the whole session, then in the order of their records, then those that are not found."""
        with self.file.lock:
            self.file.read()
            state = self.recogniser(snapshot), self.file.revision
            if self._placed is None or self._placed[:2] != state:
                placed = [_place(snapshot, *each) for each in self._standing(snapshot)]
                order = {agent.id: at for at, agent in enumerate(snapshot.agents)}
                placed.sort(key=lambda each: (not each.found, _position(snapshot, order, each)))
                self._placed = *state, placed
            return self._placed[2]

    def write(self, snapshot: Snapshot, changes: Iterable[Change]) -> None:
        self.file.append(self.lines(snapshot, changes))

    def edit(self, snapshot: Snapshot, change: Change) -> str | None:
        """Gives the id of what then stands. Made twice, because an answer was lost, it adds nothing."""
        with self.file.lock:
            self.file.read()
            said = _tidy(change.author), _label(str(change.label)), _tidy(str(change.note))
            same = [a.id for a in self._on(snapshot, change.target) if (a.author, a.label, a.note) == said]
            lines = self.lines(snapshot, [change._replace(replaces=[*(change.replaces or ()), *same])])
        self.file.append(lines)
        return next((each.id if each.label or each.note else None for each in lines), next(iter(same), None))

    def lines(self, snapshot: Snapshot, changes: Iterable[Change]) -> list[Line]:
        """The snapshot is a whole one. Of several changes to one annotation, the last holds."""
        with self.file.lock:
            self.file.read()
            by_target = {(each.target, each.author): each for each in self._checked(snapshot, changes)}
            return list(filter(None, (self._line(snapshot, each) for each in by_target.values())))

    def _checked(self, snapshot: Snapshot, changes: Iterable[Change]) -> Iterable[Change]:
        for each in changes:
            # One whose record is gone can still be changed and removed.
            is_known = each.replaces or self._on(snapshot, each.target)
            yield each if is_known else each._replace(target=canonical(snapshot, each.target))

    def _line(self, snapshot: Snapshot, change: Change) -> Line | None:
        old = [
            each
            for each in self._on(snapshot, change.target)
            if (each.author == change.author if change.replaces is None else each.id in change.replaces)
        ]
        labels, notes = ([getattr(each, name) for each in old] for name in ("label", "note"))
        label = next(filter(None, reversed(labels)), None) if change.label is ... else change.label
        note = "\n\n".join(dict.fromkeys(filter(None, notes))) if change.note is ... else change.note
        label, note = _label(label), _tidy(note)
        if [(each.label, each.note) for each in old] == ([(label, note)] if label or note else []):
            return None
        (keys, until), recogniser = change.target, self.recogniser(snapshot)
        return Line(
            type=TYPE,
            version=VERSION,
            label=label,
            note=note,
            author=_tidy(change.author),
            time=datetime.now(UTC),
            keys=keys,
            until=until,
            id=uuid.uuid4().hex[-16:],
            replaces=tuple(each.id for each in old),
            session=recogniser.identity,
            sample=recogniser.sample(keys[0]) if keys else None,
        )

    def _on(self, snapshot: Snapshot, target: Target) -> list[Annotation]:
        return [each for each, _ in self._standing(snapshot, target) if each.target == target]

    def _standing(self, snapshot: Snapshot, target: Target | None = None) -> list[tuple[Annotation, bool]]:
        """Oldest first, each with whether its record is still the one that it was written about."""
        recogniser = self.recogniser(snapshot)
        groups: list[Iterable[Line]] = []
        for name in self.file.lines.keys() & recogniser.names if self.file.lines else ():
            by_key = self.file.lines[name]
            groups += [by_key.get(next(iter(target[0]), None), {})] if target else by_key.values()
        lines = {line for group in groups for line in group if recogniser.owns(line)}
        replaced, stored = {each for line in lines for each in line.replaces}, {line.id for line in lines}
        standing = [
            (line.annotation, _is_intact(recogniser, line))
            for line in lines
            if line.id not in replaced and (line.label or line.note)
        ]
        carried = origin_of(snapshot.log).annotations
        standing += [each for each in carried if each[0].id not in stored and each[0].id not in replaced]
        return sorted(standing, key=lambda each: (each[0].time, each[0].id, each[0].note or ""))

    def recogniser(self, snapshot: Snapshot) -> Recogniser:
        if self._latest is None or self._latest.held() is not snapshot:
            if self._latest and self._latest.log is not snapshot.log:
                self._digests = Digests()
            self._latest = Recogniser(snapshot, self._digests)
        return self._latest


def _is_intact(recogniser: Recogniser, line: Line) -> bool:
    if recogniser.match(line.session) == "rewritten" and not recogniser.is_same_run(line.session):
        # It may be another trial in the same file.
        return False
    return line.sample is None or recogniser.has(line.sample) is not False


def _place(snapshot: Snapshot, annotation: Annotation, is_intact: bool) -> Placed:
    keys = covered(snapshot, annotation.target) if is_intact else []
    return Placed(annotation, keys, is_intact and bool(keys or not annotation.keys))


def _position(snapshot: Snapshot, agents: dict[str, int], placed: Placed) -> tuple[int, ...]:
    if not placed.keys:
        return ()
    found = snapshot.locate(key := placed.keys[0])
    block = found.block
    at = block.index[key] if key in block.index else block.opened_at[block.request_index[key]]
    return agents[found.agent.id], found.block_number, at


def _label(text: str | None) -> str | None:
    return _tidy(" ".join((text or "").split()))


def _tidy(text: str | None) -> str | None:
    return text.encode(errors="replace").decode() if text and not text.isspace() else None
