"""Where the history that a fork or a sub-agent copied ends, and its own work begins."""

from collections.abc import Callable, Container
from typing import Any

from ..._storage.lines import Lines
from .content import prompt_in
from .decoding import payload_on
from .header import Header, time_in
from .shapes import Line, Message, SessionMeta, Settings, TaskStarted

GUESSED = "the thread that this one copied is not at hand, so the end of the copy was found from times"
# Copied lines follow each other at once, and a person takes longer than this.
_PAUSE_MS = 1000


class TurnsOf:
    """The ids of a rollout's turns, and its prompts. It reads no further than it must."""

    def __init__(self, lines: Lines) -> None:
        self._lines = lines
        self._position = 0
        self._found: set[int] = set()

    def __contains__(self, wanted: object) -> bool:
        if hash(wanted) in self._found:
            return True
        for position, data in self._lines.read(self._position):
            self._position = position
            if b'_started"' in data or b'"user_message"' in data:
                payload = payload_on(data)
                self._found.add(
                    hash(payload.turn_id if isinstance(payload, TaskStarted) else prompt_in(payload))
                )
                if hash(wanted) in self._found:
                    return True
        return False


class Inheritance:
    """Follows a rollout from its top until it is settled."""

    def __init__(self, header: Header, turns_of: Callable[[str], Container[str] | None]) -> None:
        self._header, self._turns_of = header, turns_of
        self._source = header.forked_from or header.parent
        self.is_settled = header.base is not None and header.own_from_ordinal is None
        self.is_copy = self.is_guessed = self._has_tasks = False
        self._lines_seen = 0
        self._last_copied: float | None = None

    def see(self, line: Line, written: float | None) -> None:
        payload, first = line.payload, self._header.own_from_ordinal
        self._lines_seen += 1
        if self._lines_seen == 1:
            return
        if first is not None and line.ordinal is not None:
            self.is_copy = line.ordinal < first
            self.is_settled = not self.is_copy
        elif isinstance(payload, SessionMeta):
            if not self.is_copy and payload.id and payload.id != self._header.id:
                self._source, self.is_copy = payload.id, True
                self.is_guessed = self._turns() is None
        elif isinstance(payload, TaskStarted):
            self._has_tasks = True
            self._decide(self._is_copied_turn(payload.turn_id, written))
        elif not self._has_tasks and (prompt := prompt_in(payload)) is not None:
            turns = self._turns() if self.is_copy else None
            self._decide(self.is_copy and not self._paused(written) and (turns is None or prompt in turns))
        elif not self.is_copy and self._source is None:
            self.is_settled = True
        if not _may_lead_a_prompt(payload):
            self._last_copied = written

    def _decide(self, is_copy: bool) -> None:
        self.is_copy, self.is_settled = is_copy, not is_copy

    def _turns(self) -> Container[str] | None:
        return self._turns_of(self._source) if self._source else None

    def _is_copied_turn(self, turn_id: str | None, written: float | None) -> bool:
        began, created = time_in(turn_id), time_in(self._header.id)
        is_older = None if began is None or created is None else began < created
        if not self.is_copy and is_older is False:
            return False
        if turn_id and (turns := self._turns()) is not None:
            return turn_id in turns
        return self.is_copy and (not self._paused(written) if is_older is None else is_older)

    def _paused(self, written: float | None) -> bool:
        return written is not None and written - (self._last_copied or written) > _PAUSE_MS


def _may_lead_a_prompt(payload: Any) -> bool:
    return isinstance(payload, Settings) or (isinstance(payload, Message) and payload.role != "assistant")
