"""Where the history that a fork or a sub-agent copied ends, and its own work begins."""

from collections.abc import Callable, Container

from ..._model.text import digest
from ..._storage.lines import Lines
from ..core.messages import text_of
from ..values import count, text
from .decoding import ITEM, MESSAGES, Line, line_or_none, messages_of
from .header import Header, header_of, time_in

GUESSED = "the thread that this one copied is not at hand, so the end of the copy was found from times"
# Copied lines follow each other at once, and a person or a model takes longer than this.
_PAUSE_MS = 1000


class History:
    """The ids of a rollout's turns, its prompts and its running sums. It reads no further than it must."""

    def __init__(self, lines: Lines, last: int | None = None) -> None:
        self._lines, self._position, self._last = lines, 0, last
        self._found: set[int] = set()

    def __contains__(self, wanted: object) -> bool:
        if digest(repr(wanted)) in self._found:
            return True
        for position, data in self._lines.read(self._position, self._last):
            is_mark = b'_started"' in data or b'"user_message"' in data or b'"token_count"' in data
            if is_mark and (line := line_or_none(data)):
                self._found.add(digest(repr(_mark_of(line))))
            self._position = position
            if digest(repr(wanted)) in self._found:
                return True
        return False


class Inheritance:
    """Follows a rollout from its header until it is settled."""

    def __init__(self, header: Header, lines: Lines, find: Callable[[str], Container[object] | None]) -> None:
        self.header, self._lines, self._find = header, lines, find
        self._source = header.forked_from or header.parent
        self.is_settled = header.base is not None and header.own_from_ordinal is None
        self.is_copy = self.is_guessed = self._has_tasks = self._has_prompts = self._has_header = False
        self._last_copied: float | None = None
        # Of the rollouts before it in the file: when each header was written, and what they hold.
        self._earlier: dict[str, float | None] = {}
        self._before: History | None = None

    def of_next(self, line: Line, position: int, written: float | None) -> "Inheritance | None":
        """That of the rollout whose header this is. None for the same thread, resumed or reverted."""
        header = header_of(line.payload, written)
        if header is None or (header.id == self.header.id and written != self.header.written):
            return None
        known = self._earlier | {self.header.id: self.header.written}
        following = Inheritance(header, self._lines, self._find)
        following._earlier, following._before = known, History(self._lines, position)
        if header.id in known and known[header.id] == written:
            # The same rollout again, which may have grown since.
            following._source, following.is_settled = header.id, False
            following.is_copy = following._has_header = True
        return following

    def see(self, line: Line, written: float | None) -> None:
        first, mark = self.header.own_from_ordinal, _mark_of(line)
        if not self._has_header:
            self._has_header, self._last_copied = True, written
            return
        if first is not None and line.ordinal is not None and self._source != self.header.id:
            self._decide(line.ordinal < first)
        elif line.name == "session_meta":
            if not self.is_copy and (source := text(line.payload, "id")) and source != self.header.id:
                self._source, self.is_copy = source, True
                self.is_guessed = self._history() is None
        elif line.name == "task_started":
            self._has_tasks = True
            self._decide(self._is_copied_turn(text(line.payload, "turn_id"), written))
        elif not self._has_tasks and isinstance(mark, str):
            self._has_prompts = True
            self._decide(self._is_copied_prompt(mark, written))
        elif not self.is_copy and self._source is None:
            self.is_settled = True
        elif (
            mark and not (self._has_tasks or self._has_prompts) and (self.is_copy or self.header.forked_from)
        ):
            # A copy of nothing but counters.
            history = self._history()
            self._decide(not self._paused(written) if history is None else mark in history)
            self.is_guessed |= history is None and self.is_copy
        # These may lead the first prompt of its own.
        is_message = line.type == ITEM and line.name in MESSAGES
        if line.name != "turn_context" and not (is_message and messages_of(line)[0].role == "context"):
            self._last_copied = written

    def _decide(self, is_copy: bool) -> None:
        self.is_copy, self.is_settled = is_copy, not is_copy

    def _history(self) -> Container[object] | None:
        if self._source in self._earlier:
            return self._before
        return self._find(self._source) if self._source else None

    def _is_copied_turn(self, turn_id: str | None, written: float | None) -> bool:
        began, created = time_in(turn_id), time_in(self.header.id)
        is_older = None if began is None or created is None else began < created
        if not self.is_copy and is_older is False:
            return False
        if turn_id and (history := self._history()) is not None:
            return turn_id in history
        return self.is_copy and (not self._paused(written) if is_older is None else is_older)

    def _is_copied_prompt(self, prompt: str, written: float | None) -> bool:
        if self._source == self.header.id:
            return prompt in (self._history() or ())
        history = self._history() if self.is_copy or self.header.forked_from else None
        return not self._paused(written) and (self.is_copy if history is None else prompt in history)

    def _paused(self, written: float | None) -> bool:
        return written is not None and written - (self._last_copied or written) > _PAUSE_MS


def _mark_of(line: Line) -> object:
    """What a copy of the line shares with it. None where that tells nothing."""
    if line.name == "task_started":
        return text(line.payload, "turn_id")
    if line.name == "token_count":
        sums = [count(line.payload, "info", "total_token_usage", f"{n}_tokens") for n in ("input", "output")]
        return (sums[0] or 0, sums[1] or 0) if any(sums) else None
    if line.name != "user_message" and text(line.payload, "item", "type") != "UserMessage":
        return None
    return text_of(message.blocks) if (message := messages_of(line)[0]).role == "user" else None
