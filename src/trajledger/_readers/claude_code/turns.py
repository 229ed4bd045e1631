"""Turns, which the log does not mark, and the rewinds between them."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from ..._model.entities import Status, Turn
from ..._model.text import preview
from .content import as_typed, count_images, is_command, is_compact_command, kinds_of
from .cursor import Cursor
from .entries import Block, Entry


class _Prompt(NamedTuple):
    key: str | None
    turn: int | None


class Turns:
    def __init__(self, cursor: Cursor, seen: dict[str, int], numbers: Iterator[int]) -> None:
        self._cursor, self._builder, self._seen, self._numbers = cursor, cursor.builder, seen, numbers
        # How the current turn would end if nothing followed.
        self.status: Status = "unfinished"
        self.outcome: str | None = None
        self.end: float | None = None
        # Whether the turn is a command that the model has not answered, and whether that is `/compact`.
        self.is_local = self.is_compacting = False
        # A later page may start inside a turn.
        cursor.turn = None if cursor.history.from_top else next(numbers)
        # The file in stretches, each of which descends from one prompt.
        self._starts, self._prompts = [-1], [_Prompt(None, cursor.turn)]
        # For a notice that hangs from a line of an earlier turn, the position of that line.
        self._detours: dict[str, int] = {}
        # Each prompt's preview, and the number of compactions before it, by its time.
        self._said: dict[float | None, tuple[str, int]] = {}
        self.compactions = 0
        # The sessions whose first prompt has no parent, and whether replies name their parents at all.
        self._roots: set[str | None] = set()
        self.is_linked = self.has_branches = False

    def prompt(self, entry: Entry, blocks: list[Block], text: str) -> None:
        cursor, time = self._cursor, self._cursor.time
        shown = preview(as_typed(text) or kinds_of(blocks))
        earlier = None if time is None else self._said.get(time)
        # A compaction may write the messages that it keeps again, with new ids and their old times.
        is_kept = earlier is not None and earlier[0] == shown and earlier[1] < self.compactions
        if not is_kept:
            self.flush()
            if earlier is None:
                self._rewind_for(entry)
            self._said[time], cursor.turn = (shown, self.compactions), next(self._numbers)
        record = cursor.instant(
            entry,
            "user",
            preview=shown,
            images=count_images(blocks),
            message_seq=cursor.heard(),
            inherited=is_kept,
        )
        if not is_kept:
            self._enter(_Prompt(record.key, cursor.turn))
            self.is_local, self.is_compacting = is_command(text), is_compact_command(text)
            self.status, self.outcome, self.end = "ok" if self.is_local else "unfinished", None, time
            if cursor.turn is not None and not record.inherited:
                self._builder.put_turn(Turn(number=cursor.turn, start=time))

    def pause(self) -> None:
        """What follows is in no turn, until a prompt or a reply."""
        self.flush()
        self._cursor.turn = None

    def answered(self) -> None:
        self._cursor.turn, self.is_local, self.is_compacting = self._prompts[-1].turn, False, False

    def command_printed(self) -> None:
        if self.is_local:
            self.end = self._cursor.time or self.end

    def go_back_to(self, parent: object) -> None:
        """Rewinds if the user's next step hangs from a line of an earlier turn."""
        at = self._position_of(parent)
        if at is not None and (prompt := self._prompt_at(at)) != self._prompts[-1]:
            self.pause()
            self._rewind(at)
            self._enter(prompt)

    def note_parent(self, entry: Entry) -> None:
        """A notice is no branch, but the next prompt may hang from it."""
        at = self._position_of(entry.parent_uuid)
        if entry.uuid and at is not None and at < self._starts[-1]:
            self._detours[entry.uuid] = at

    def follow(self, entry: Entry) -> None:
        """Two terminals can take turns in one file, and then a reply goes on with an abandoned prompt."""
        at = self._position_of(entry.parent_uuid)
        if at is not None and (prompt := self._prompt_at(at)).key in self._builder.lineage.branch_of:
            self.flush()
            self._rewind(at)
            self._enter(prompt)

    def flush(self) -> None:
        if turn := self._builder.turn(self._cursor.turn):
            end = None if self.status == "unfinished" or self.end is None else max(self.end, turn.start or 0)
            self._builder.put_turn(replace(turn, status=self.status, outcome=self.outcome, end=end))

    def _rewind_for(self, entry: Entry) -> None:
        """Parallel calls, hooks and retries fan out too. Only a second prompt from one point is a branch."""
        if entry.parent_uuid is None and self._cursor.history.from_top:
            if entry.session_id in self._roots and self.is_linked:
                self._rewind(-1)
            elif self._cursor.turn is None:
                self._roots.add(entry.session_id)
        else:
            self.go_back_to(entry.parent_uuid)

    def _rewind(self, position: int) -> None:
        builder, keys = self._builder, self._cursor.keys
        kept = bisect_right(keys, position, key=lambda key: builder.get(key).lines[0])
        builder.rewind(keys[kept - 1] if kept else None)
        self._cursor.history.restart(builder.position, position)
        self.has_branches = True

    def _enter(self, prompt: _Prompt) -> None:
        self._starts.append(self._builder.position)
        self._prompts.append(prompt)

    def _prompt_at(self, position: int) -> _Prompt:
        return self._prompts[bisect_right(self._starts, position) - 1]

    def _position_of(self, parent: object) -> int | None:
        return self._detours.get(parent, self._seen.get(parent)) if isinstance(parent, str) else None
