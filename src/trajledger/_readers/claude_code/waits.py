"""Parts a call's own time from the wait for approval before it, which most releases do not record."""

import re

from msgspec.structs import replace

from ..._model.entities import Record
from ..._storage.lines import Lines
from ..core.calls import LEAST_WAIT_MS
from ..core.messages import Message, text_of
from ..values import at
from ..work.commands import is_instant
from ..work.endings import was_moved, was_stopped
from ..work.people import is_rejection
from .entries import Entry, Progress, object_of

# These only touch a file, so a longer time than this is not theirs.
_INSTANT = frozenset(("Read", "Edit", "MultiEdit", "Write", "NotebookEdit"))
_LONGEST_INSTANT_MS = 10_000
_TIMED = {"WebFetch": ("durationMs", 1), "Glob": ("durationMs", 1), "WebSearch": ("durationSeconds", 1000)}
# A question's own time is the wait for its answer, and a sub-agent runs until it is stopped.
_NEVER_WAIT = frozenset(("AskUserQuestion", "ExitPlanMode", "Task", "Agent"))
_NOT_RUN = ("[Tool call skipped", "[Tool call not run")
# A command is stopped, or sent to the background, at its timeout. A user's settings can raise the default.
_TIMEOUT = re.compile(rb'"timeout"(?<!\\"timeout")\s*:\s*"?(\d{1,12})')
_DEFAULT_TIMEOUT_MS, _RAISED_TIMEOUT_MS, _STOPPING_MS = 120_000, 1_800_000, 30_000


class Waits:
    def __init__(self, lines: Lines) -> None:
        self._lines = lines
        # By call id: when it began to run, and when the work before it had ended.
        self._began: dict[str | None, tuple[float, float]] = {}
        # The same from `call-started` lines, which may be written before the results that they follow.
        self.started: dict[str | None, float | None] = {}
        # The release that was last seen to report on every command that runs for two seconds.
        self._reporting: str | None = None

    def progress(self, entry: Entry, data: Progress, time: float, ready: float | None) -> None:
        if (call := entry.parent_tool_use_id) in self._began:
            return
        if data.elapsed_time_seconds is not None:
            self._began[call] = time - 1000 * data.elapsed_time_seconds, ready or 0
            self._reporting = entry.version
        elif data.type == "mcp_progress" and data.status == "started":
            self._began[call] = time, ready or 0

    def span_before(
        self, call: Record, result: Message, entry: Entry, line: bytes, ready: float | None
    ) -> tuple[float, float] | None:
        """From when it could have run, which is after the calls before it, to when it did. None if soon."""
        began, ready = self._began.pop(call.call_id, (None, ready))
        if call.status != "unfinished" or not call.start:
            return None
        free, end = max(call.start, ready or 0), result.time or 0
        if call.name not in _NEVER_WAIT and (began := self.started.pop(call.call_id, began)) is None:
            took = self._own_time(call, result, entry, line, end - free)
            began = None if took is None else end - took
        if began is None or not call.start + LEAST_WAIT_MS <= began <= end:
            return None
        return min(free, began), began

    def _own_time(
        self, call: Record, result: Message, entry: Entry, line: bytes, span: float
    ) -> float | None:
        if result.status == "cancelled":
            return 0 if is_rejection(said := text_of(result.blocks)) or said.startswith(_NOT_RUN) else None
        if call.name in _TIMED:
            name, unit = _TIMED[call.name]
            took = at(object_of(line), "toolUseResult", name)
            return took * unit if type(took) in (int, float) and 0 <= took < 2**40 else None
        # It may have stood in line behind other calls, and their time is not its own.
        if (result.time or 0) - (call.start or 0) <= _LONGEST_INSTANT_MS:
            return None
        is_reported = entry.version and entry.version == self._reporting
        is_brief = call.name == "Bash" and (is_reported or is_instant(call.target or ""))
        if is_brief or call.name in _INSTANT:
            return 0 if span > _LONGEST_INSTANT_MS else span
        return (
            self._within_timeout(call, result, span) if call.name == "Bash" and span > _STOPPING_MS else None
        )

    def _within_timeout(self, call: Record, result: Message, span: float) -> float | None:
        """None unless the command seems to have outlasted it."""
        given = max(map(int, _TIMEOUT.findall(self._lines.line_at(call.lines[0]))), default=0)
        if span <= (given or _RAISED_TIMEOUT_MS) + _STOPPING_MS:
            return None
        ended = replace(call, status=result.status, result_preview=(said := text_of(result.blocks)))
        return (given or _DEFAULT_TIMEOUT_MS) if was_stopped(ended, said) or was_moved(ended) else 0
