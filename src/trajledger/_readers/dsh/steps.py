"""One step is one request, whatever the number of attempts, and at most one reply."""

from collections.abc import Sequence
from sys import intern

from ..._model.entities import PreviewOf, Record, Request, Status
from ..._model.payload import Failure
from ..._model.text import PREVIEW_CHARS, preview
from ..core.messages import Block, Message, Response, count_images, text_of
from .attempts import Attempts
from .cursor import Cursor
from .decoding import failure_in, message_of, preview_of
from .events import Event, Reason
from .inputs import RequestNote, Sent

_NO_RESPONSE = Response()


class Step:
    def __init__(self, cursor: Cursor, start: float | None) -> None:
        self._cursor, self._builder = cursor, cursor.builder
        self.key, self.reply_key = cursor.key("request/"), cursor.key("reply/")
        self.turn, self.number, self._seq, self._start = cursor.turn, cursor.step, cursor.seq, start
        self._first_line = self._last_line = cursor.builder.position
        self._inherited, self._in_force = cursor.inherited, cursor.in_force
        self._attempts = Attempts(start, keep_chars=2 * PREVIEW_CHARS)
        self.reply: Message | None = None
        self._status: Status = "unfinished"
        self._failure: Failure | None = None
        self._end: float | None = None
        self._closed_at: float | None = None
        self._reply_seq: int | None = None
        self._has_row, self._changed = False, True
        # The state of the log at each attempt's first output. `_unsent` is for a last one that has none.
        self._sent: list[Sent] = []
        self._unsent = cursor.sent()
        self._builder.reserve_request(self.key)

    def touch(self) -> None:
        """The current line is part of the request, which has no reply yet."""
        self._last_line, self._in_force, self._changed = self._builder.position, self._cursor.in_force, True

    def input_changed(self, is_own_line: bool) -> None:
        self._unsent, self._changed = self._cursor.sent(), True
        if is_own_line:
            self.touch()

    def output(self, event: Event) -> None:
        attempts = self._attempts
        self.touch()
        attempts.read(event)
        while len(self._sent) < len(attempts.all) - (event.kind == "llm/retry-started"):
            self._sent.append(self._cursor.sent())
        if event.kind == "assistant/message":
            self.reply = message_of(event)
            self._finish(attempts.last.status, event.time)
        elif not self._has_row and attempts.has_token and event.kind == "assistant/chunk":
            self._show_reply()

    def end(self, time: float | None) -> None:
        self._closed_at, last = time, self._attempts.last
        # With a retry announced, the step was cancelled or crashed: the turn's end will say which.
        if self._status == "unfinished" and last.status == "error" and last.retry_delay_ms is None:
            self.touch()
            self._finish("error", last.end, last.failure or Failure())

    def end_turn(self, reason: Reason, time: float | None) -> None:
        if self._status == "unfinished" and reason.kind in ("error", "aborted", "disposed"):
            failure = failure_in(reason) if reason.kind == "error" else None
            end = time if self._closed_at is None else self._closed_at
            self.touch()
            self._finish("error" if failure else "cancelled", end, failure)

    def inherit(self) -> None:
        self._inherited = self._changed = True

    def flush(self) -> None:
        if not self._changed:
            return
        self._changed, attempts = False, self._attempts
        sent = (*self._sent, self._unsent)[: len(attempts.all)]
        served = (self.reply and self.reply.response) or _NO_RESPONSE
        asked = self._in_force.get("options", {})
        request = Request(
            key=self.key,
            agent=self._builder.agent,
            turn=self.turn,
            step=self.number,
            seq=self._seq,
            provider=(provider := served.provider or asked.get("provider")) and intern(provider),
            model=(model := served.model or asked.get("model")) and intern(model),
            status=self._status,
            stop_reason=attempts.stop_reason and intern(attempts.stop_reason),
            hit_token_limit=attempts.stop_reason == "max-tokens",
            error=None if self._failure is None else preview(str(self._failure)) or None,
            attempts=len(attempts.all),
            start=self._start,
            end=self._end,
            first_token=attempts.first_token,
            usage=attempts.usage,
            inherited=self._inherited,
            result=self.reply_key if self._has_row else None,
            lines=(self._first_line, self._last_line),
            note=RequestNote(self._in_force, sent, confirmed=len(sent) == len(self._sent)),
        )
        self._builder.put_request(request)
        if self._has_row:
            self._builder.add(self._row(request))

    def _finish(self, status: Status, end: float | None, failure: Failure | None = None) -> None:
        self._status, self._failure, self._end = status, failure, self._builder.checked_end(self._start, end)
        if failure or self.reply:
            self._show_reply()

    def _show_reply(self) -> None:
        """Flushing now gives the reply its place in event order."""
        self._has_row, self._reply_seq = True, self._cursor.seq
        self.flush()

    def _row(self, request: Request) -> Record:
        blocks = self.reply.blocks if self.reply else self._attempts.streamed()
        shown, shown_of = _preview(request, blocks)
        start, token, end = self._start, request.first_token, self._end
        is_timed = start is not None and token is not None and end is not None and start <= token <= end
        return Record(
            key=self.reply_key,
            agent=request.agent,
            kind="assistant",
            turn=self.turn,
            step=self.number,
            seq=self._reply_seq,
            request=self.key,
            preview=shown,
            preview_of=shown_of,
            images=count_images(blocks),
            status=self._status,
            start=end if start is None else start,
            end=None if start is None else end,
            first_token=token if is_timed and self._status == "ok" else None,
            inherited=self._inherited,
            message_seq=self._reply_seq if self.reply else None,
            lines=request.lines,
            note=request.note,
        )


def _preview(request: Request, blocks: Sequence[Block]) -> tuple[str, PreviewOf | None]:
    if request.status == "error":
        return request.error or "", "failure"
    if (text := text_of(blocks)) and (text := preview(text)):
        return text, None
    if (reasoning := text_of(blocks, "reasoning")) and (reasoning := preview(reasoning)):
        return reasoning, "reasoning"
    if calls := [block.name or "" for block in blocks if block.type == "call"]:
        return preview(", ".join(calls)), "calls"
    return preview_of(blocks), None
