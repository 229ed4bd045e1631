"""One step is one request, whatever the number of attempts, and at most one reply."""

from collections.abc import Sequence
from sys import intern

from msgspec.structs import replace

from ..._model.entities import PreviewOf, Record, Request, Status
from ..._model.payload import Failure
from ..._model.text import PREVIEW_CHARS, preview
from ..core.messages import Block, count_images, text_of
from .attempts import Attempts
from .cursor import Cursor
from .decoding import blocks_of, failure_in, preview_of, source_of
from .events import Event, MessageData, Reason
from .inputs import RequestNote, Sent

_KEPT_CHARS = 2 * PREVIEW_CHARS


class Step:
    def __init__(self, cursor: Cursor, start: float | None) -> None:
        self._cursor = cursor
        self._builder = builder = cursor.builder
        self.key = f"{builder.agent}/request/{cursor.id}"
        self.reply_key = f"{builder.agent}/reply/{cursor.id}"
        self.turn, self.number, self._seq = cursor.turn, cursor.step, cursor.seq
        self._first_line = self._last_line = builder.position
        self._start, self._inherited, self._in_force = start, cursor.inherited, cursor.in_force
        self._attempts = Attempts(start, _KEPT_CHARS)
        self.reply: MessageData | None = None
        self._status: Status = "unfinished"
        self._failure: Failure | None = None
        self._end: float | None = None
        self._closed_at: float | None = None
        self._reply_seq: int | None = None
        self._has_row, self.is_changed = False, True
        # The state of the log at each attempt's first output. `_unsent` is for a last one that has none.
        self._sent: tuple[Sent, ...] = ()
        self._unsent = cursor.sent()
        builder.reserve_request(self.key)

    def touch(self) -> None:
        """The current line is part of the request, which has no reply yet."""
        self._last_line, self._in_force, self.is_changed = self._builder.position, self._cursor.in_force, True

    def input_changed(self, is_own_line: bool) -> None:
        self._unsent, self.is_changed = self._cursor.sent(), True
        if is_own_line:
            self.touch()

    def output(self, event: Event) -> None:
        attempts = self._attempts
        self.touch()
        attempts.read(event)
        while len(self._sent) < len(attempts.all) - (event.kind == "llm/retry-started"):
            self._sent += (self._cursor.sent(),)
        if event.kind == "assistant/message":
            self.reply = event.data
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
        self._inherited = self.is_changed = True

    def flush(self) -> None:
        self.is_changed, attempts, sent = False, self._attempts, self._sent
        is_confirmed, stop = len(sent) == len(attempts.all), attempts.stop_reason
        served = source_of(self.reply) if self.reply else None
        provider, model = (served.provider, served.model) if served else (None, None)
        if not (provider and model):
            asked = self._in_force.get("options", {})
            provider, model = provider or asked.get("provider"), model or asked.get("model")
        request = Request(
            self.key,
            self._builder.agent,
            turn=self.turn,
            step=self.number,
            seq=self._seq,
            provider=provider and intern(provider),
            model=model and intern(model),
            status=self._status,
            stop_reason=stop and intern(stop),
            start=self._start,
            end=self._end,
            first_token=attempts.first_token,
            usage=attempts.usage(),
            result=self.reply_key if self._has_row else None,
            lines=(self._first_line, self._last_line),
            note=RequestNote(self._in_force, sent if is_confirmed else (*sent, self._unsent), is_confirmed),
        )
        # Python passes any more keywords in a dict, which is slow.
        if self._failure is not None or self._inherited or len(attempts.all) > 1 or stop == "max-tokens":
            error = None if self._failure is None else preview(str(self._failure)) or None
            request = replace(request, hit_token_limit=stop == "max-tokens", error=error)
            request = replace(request, attempts=len(attempts.all), inherited=self._inherited)
        self._builder.put_request(request)
        if self._has_row:
            self._builder.add(self._row(request))

    def blocks(self) -> list[Block]:
        reply = self.reply
        return blocks_of((reply.message or reply).content) if reply else self._attempts.streamed()

    def _finish(self, status: Status, end: float | None, failure: Failure | None = None) -> None:
        self._status, self._failure, self._end = status, failure, self._builder.checked_end(self._start, end)
        if failure or self.reply:
            self._show_reply()

    def _show_reply(self) -> None:
        """Flushing now gives the reply its place in event order."""
        self._has_row, self._reply_seq = True, self._cursor.seq
        self.flush()

    def _row(self, request: Request) -> Record:
        blocks, status = self.blocks(), self._status
        shown, shown_of = _preview(request, blocks)
        start, token, end = self._start, request.first_token, self._end
        is_timed = start is not None and token is not None and end is not None and start <= token <= end
        return Record(
            self.reply_key,
            request.agent,
            "assistant",
            self.turn,
            self._reply_seq,
            self._inherited,
            request.lines,
            self.key,
            preview=shown,
            status=status,
            start=end if start is None else start,
            end=None if start is None else end,
            message_seq=self._reply_seq if self.reply else None,
            note=request.note,
            images=count_images(blocks),
            preview_of=shown_of,
            first_token=token if is_timed and status == "ok" else None,
            step=self.number,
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
