"""One step is one request, whatever the number of attempts, and at most one reply."""

from sys import intern

from ..._model.entities import PreviewOf, Record, Request, Status
from ..._model.payload import Failure
from ..._model.text import PREVIEW_CHARS, preview
from .attempts import Attempts
from .content import NO_SOURCE, blocks_of, count_images, failure_in, reply_preview, source_of
from .cursor import Cursor
from .events import Block, ChunkEvent, MessageEvent, Reason, RetryEvent
from .inputs import RequestNote, Sent, sent_now
from .prompts import Prompts


class Step:
    def __init__(self, cursor: Cursor, prompts: Prompts, start: float | None) -> None:
        self.turn, self.number = cursor.turn, cursor.step
        self.key = cursor.key("request/")
        self.inherited = cursor.inherited
        self.blocks: list[Block] | None = None
        self._cursor, self._builder, self._prompts = cursor, cursor.builder, prompts
        self.reply_key = cursor.key("reply/")
        self._seq, self._start = cursor.seq, start
        self._first_line = self._last_line = cursor.builder.position
        self._attempts = Attempts(start, keep_chars=2 * PREVIEW_CHARS)
        self._status: Status = "unfinished"
        self._failure: Failure | None = None
        self._end: float | None = None
        self._closed_at: float | None = None
        self._source = NO_SOURCE
        self._reply_seq: int | None = None
        self._has_reply = False
        self._in_force, self._route = prompts.in_force, prompts.route
        # By attempt, from 1: the state of the log at its first output. `_unsent` is for one that has none.
        self._sent: dict[int, Sent] = {}
        self._unsent = sent_now(cursor, prompts)
        self._changed = True
        self._builder.reserve_request(self.key)

    def touch(self) -> None:
        """The current line is part of the request."""
        if self.blocks is None:
            self._last_line, self._changed = self._builder.position, True
            self._in_force, self._route = self._prompts.in_force, self._prompts.route

    def input_changed(self) -> None:
        if self.blocks is None:
            self._unsent, self._changed = sent_now(self._cursor, self._prompts), True

    def chunk(self, event: ChunkEvent) -> None:
        self.touch()
        self._attempts.chunk(event)
        self._note_sent()
        if self._attempts.has_token and not self._has_reply:
            self._show_reply()

    def attempt(self, event: MessageEvent) -> None:
        self.touch()
        self._attempts.attempt(event.data, event.time)
        self._note_sent()

    def retry(self, event: RetryEvent) -> None:
        self.touch()
        self._attempts.retry(event)
        if event.type == "llm/retry":
            self._note_sent()

    def message(self, event: MessageEvent) -> None:
        self.touch()
        self._attempts.message(event.data, event.time)
        self._note_sent()
        self.blocks, self._source = blocks_of(event.data), source_of(event.data)
        self._finish(self._attempts.last.status, event.time, None)
        self._show_reply()

    def end(self, time: float | None) -> None:
        self._closed_at, last = time, self._attempts.last
        # With a retry announced, the step was cancelled or crashed: the turn's end will say which.
        if self._status == "unfinished" and last.status == "error" and last.retry_delay_ms is None:
            self.touch()
            self._finish("error", last.end, last.failure or Failure())
            self._show_reply()

    def end_turn(self, reason: Reason, time: float | None) -> None:
        if self._status != "unfinished" or reason.kind not in ("error", "aborted", "disposed"):
            return
        self.touch()
        end = time if self._closed_at is None else self._closed_at
        if reason.kind == "error":
            self._finish("error", end, failure_in(reason))
            self._show_reply()
        else:
            self._finish("cancelled", end, None)

    def inherit(self) -> None:
        self.inherited = self._changed = True

    def flush(self) -> None:
        if not self._changed:
            return
        self._changed, attempts = False, self._attempts
        sent = tuple([self._sent.get(number, self._unsent) for number in range(1, len(attempts.all) + 1)])
        request = Request(
            key=self.key,
            agent=self._builder.agent,
            turn=self.turn,
            step=self.number,
            seq=self._seq,
            provider=(provider := self._source.provider or self._route.provider) and intern(provider),
            model=(model := self._source.model or self._route.model) and intern(model),
            status=self._status,
            stop_reason=attempts.stop_reason and intern(attempts.stop_reason),
            hit_token_limit=attempts.stop_reason == "max-tokens",
            error=None if self._failure is None else preview(str(self._failure)) or None,
            attempts=len(attempts.all),
            start=self._start,
            end=self._end,
            first_token=attempts.first_token,
            usage=attempts.usage,
            inherited=self.inherited,
            result=self.reply_key if self._has_reply else None,
            lines=(self._first_line, self._last_line),
            note=RequestNote(self._in_force, sent, confirmed=len(sent) in self._sent),
        )
        self._builder.put_request(request)
        if self._has_reply:
            self._builder.add(self._reply(request))

    def _note_sent(self) -> None:
        if (number := len(self._attempts.all)) not in self._sent:
            self._sent[number] = sent_now(self._cursor, self._prompts)

    def _finish(self, status: Status, end: float | None, failure: Failure | None) -> None:
        self._status, self._failure = status, failure
        self._end = self._builder.checked_end(self._start, end)

    def _show_reply(self) -> None:
        """Flushing now gives the reply its place in event order."""
        self._has_reply, self._reply_seq, self._changed = True, self._cursor.seq, True
        self.flush()

    def _reply(self, request: Request) -> Record:
        blocks = self._attempts.streamed() if self.blocks is None else self.blocks
        preview_of: PreviewOf | None
        text, preview_of = (request.error or "", "failure") if self._failure else reply_preview(blocks)
        can_split = request.status == "ok" and None not in (request.ttft_ms, request.decode_ms)
        return Record(
            key=self.reply_key,
            agent=request.agent,
            kind="assistant",
            turn=self.turn,
            step=self.number,
            seq=self._reply_seq,
            request=self.key,
            preview=text,
            preview_of=preview_of,
            images=count_images(blocks),
            status=self._status,
            start=self._start if self._start is not None else self._end,
            end=self._end if self._start is not None else None,
            first_token=request.first_token if can_split else None,
            inherited=self.inherited,
            message_seq=None if self.blocks is None else self._reply_seq,
            lines=request.lines,
            note=request.note,
        )
