"""Compactions, which are requests, and prunings, which rewrite a tool result without one."""

from msgspec.structs import replace

from ..._model.entities import Record, Request
from ..._model.text import preview
from .content import blocks_in, failure_of, result_of, text_of, usage_of
from .cursor import Cursor
from .events import CompactionEvent, MessageEvent
from .inputs import RequestNote, sent_now
from .prompts import Prompts


class Compactions:
    def __init__(self, cursor: Cursor, prompts: Prompts) -> None:
        self._cursor, self._builder, self._prompts = cursor, cursor.builder, prompts
        self._open: Request | None = None
        self._pruning: str | None = None

    @property
    def request(self) -> str | None:
        return self._open.key if self._open else None

    def abandon(self) -> None:
        self._open = self._pruning = None

    def start(self, event: CompactionEvent) -> None:
        cursor, route = self._cursor, self._prompts.route
        record = cursor.record("compaction", status="unfinished", end=None, note=self._prompts.in_force)
        self._open = Request(
            key=cursor.key("request/"),
            agent=record.agent,
            purpose="compaction",
            turn=cursor.turn,
            step=cursor.step,
            seq=event.seq,
            provider=route.provider,
            model=route.model,
            start=event.time,
            inherited=cursor.inherited,
            result=record.key,
            lines=record.lines,
            note=RequestNote(self._prompts.in_force, (sent_now(cursor, self._prompts),)),
        )
        self._builder.put_request(self._open)
        self._builder.add(replace(record, request=self._open.key))

    def summary(self, event: CompactionEvent) -> None:
        data, (request, record) = event.data, self._current(event)
        self._open = replace(
            request, provider=data.provider, model=data.model, usage=usage_of(data.usage), lines=record.lines
        )
        self._builder.put_request(self._open)
        self._prompts.shadow(data.shadowed_seqs or [])
        self._builder.put(replace(record, preview=preview(text_of(blocks_in(data.summary)))))

    def end(self, event: CompactionEvent) -> None:
        (request, record), failure = self._current(event), failure_of(event.data.error)
        end = self._builder.checked_end(request.start, event.time) if len(record.lines) > 1 else None
        record = replace(record, end=end, status="ok")
        if failure is not None:
            record = replace(record, status="error", preview=preview(str(failure)), preview_of="failure")
        error = None if failure is None else record.preview
        self._builder.put_request(
            replace(request, end=end, status=record.status, error=error, lines=record.lines)
        )
        self._builder.put(record)
        self._open = None

    def prune(self, event: CompactionEvent) -> None:
        record = self._cursor.record("context", name="prune")
        self._builder.add(record)
        self._pruning = record.key

    def pruned_result(self, event: MessageEvent) -> str:
        """The shortened copy of an earlier result. It is no new call, and has no time of its own."""
        if self._pruning is None:
            record = self._cursor.record("context", name="prune")
            self._builder.add(record)
        else:
            record = self._builder.get(self._pruning)
            record = replace(record, lines=(*record.lines, self._builder.position))
        text = preview(text_of(result_of(event.data)[1]))
        self._builder.put(replace(record, preview=text, message_seq=event.seq))
        self._pruning = None
        return record.key

    def _current(self, event: CompactionEvent) -> tuple[Request, Record]:
        """The open compaction, with the current line added. One whose start is lost begins here."""
        started = self._open is not None
        if not started:
            self._builder.problem(f"{event.type} has no start before it")
            self.start(event)
        assert self._open is not None
        record = self._builder.get(self._open.result or "")
        return self._open, replace(
            record, lines=(*record.lines, self._builder.position)
        ) if started else record
