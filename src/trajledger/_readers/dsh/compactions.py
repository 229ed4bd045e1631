"""Compactions, which are requests, and prunings, which rewrite a tool result without one."""

from msgspec.structs import replace

from ..._model.entities import Request
from ..._model.text import preview
from ..core.messages import text_of
from .cursor import Cursor
from .decoding import blocks_of, failure_of, message_of, usage_of
from .events import CompactionData, Event
from .inputs import RequestNote


class Compactions:
    def __init__(self, cursor: Cursor) -> None:
        self._cursor, self._builder = cursor, cursor.builder
        self.open: Request | None = None
        self._pruning: str | None = None

    def abandon(self) -> None:
        self.open = self._pruning = None

    def read(self, event: Event) -> None:
        cursor, stage = self._cursor, event.kind.removeprefix("compaction/")
        if stage == "prune":
            self._pruning = cursor.add("context", name="prune").key
            return
        if self.open is None and stage != "start":
            self._builder.problem(f"{event.type} has no start before it")
        request = self._start() if self.open is None or stage == "start" else self.open
        data: CompactionData = event.data
        key = request.result or ""
        if stage == "summary":
            lines = cursor.extend(key, preview=preview(text_of(blocks_of(data.summary)))).lines
            usage = usage_of(data.usage)
            request = replace(request, provider=data.provider, model=data.model, usage=usage, lines=lines)
        elif stage == "end":
            end = self._builder.checked_end(request.start, event.time) if self.open else None
            record, error = cursor.extend(key, end=end, status="ok"), None
            if failure := failure_of(data.error):
                error = preview(str(failure))
                record = cursor.extend(key, status="error", preview=error, preview_of="failure")
            request = replace(request, end=end, status=record.status, error=error, lines=record.lines)
        self._builder.put_request(request)
        self.open = None if stage == "end" else request

    def pruned_result(self, event: Event) -> str:
        """The shortened copy of an earlier result. It is no new call, and has no time of its own."""
        key, self._pruning = self._pruning or self._cursor.add("context", name="prune").key, None
        self._cursor.extend(key, preview=preview(text_of(message_of(event).blocks)), message_seq=event.seq)
        return key

    def _start(self) -> Request:
        cursor = self._cursor
        key, options = cursor.key("request/"), cursor.in_force.get("options", {})
        self._builder.reserve_request(key)
        record = cursor.add("compaction", request=key, status="unfinished", end=None, note=cursor.in_force)
        return Request(
            key=key,
            agent=record.agent,
            purpose="compaction",
            turn=cursor.turn,
            step=cursor.step,
            seq=cursor.seq,
            provider=options.get("provider"),
            model=options.get("model"),
            start=cursor.time,
            inherited=cursor.inherited,
            result=record.key,
            lines=record.lines,
            note=RequestNote(cursor.in_force, (cursor.sent(),)),
        )
