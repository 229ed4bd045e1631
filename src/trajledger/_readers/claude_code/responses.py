"""Gathers the lines that share a message id into one request and one reply."""

from sys import intern

from ..._model.entities import Record, Request, Status
from ..._model.text import PREVIEW_CHARS, preview
from .calls import Calls
from .content import blocks_in, kinds_of, text_of
from .cursor import Cursor
from .entries import CALLS, Entry, Message
from .history import number_of
from .response import Response
from .turns import Turns

_MOST_LINES = 256
_GOES_ON = ("tool_use", "pause_turn")


class Responses:
    def __init__(self, cursor: Cursor, calls: Calls, turns: Turns) -> None:
        self._cursor, self._builder, self._calls, self._turns = cursor, cursor.builder, calls, turns
        self._positions = cursor.history.positions
        # Of all but the newest response.
        self._requests: dict[str, Request] = {}
        self._newest: Response | None = None
        self._id = ""
        # Whether nothing has followed the newest response, and what it holds so far.
        self._is_open = self._has_calls = self._is_thinking = False
        # Some releases write no stop reason at all, and there its absence says nothing.
        self._expects_stop = False
        # The lines of the failed attempts since the last response.
        self.failures: list[int] = []

    def read(self, entry: Entry, message: Message) -> None:
        cursor, name, response = self._cursor, message.id or self._cursor.id, self._newest
        if response is None or name != self._id:
            request = self._requests.get(name)
            response = self._resume(request) if request else self._start(entry, message, name)
        position, time, request = self._builder.position, cursor.time, response.request
        self._positions.append(position)
        if len(response.lines) + len(request.lines) < _MOST_LINES:
            response.lines += (position,)
        else:
            cursor.history.more_lines.setdefault(request.key, []).append(position)
        if message.usage and message.usage != response.tokens:
            response.count(message.usage)
        if message.stop_reason:
            response.stop = message.stop_reason
        if time and time >= (response.end or request.start or 0):
            response.end = time
            cursor.ready = max(time, cursor.ready or 0)
        kind, has_calls = None, False
        for place, block in enumerate(blocks_in(message.content)):
            if (kind := block.type) in CALLS:
                has_calls = True
                is_new = self._calls.call(block, place, request.key, request.inherited)
                if is_new and len(response.calls) <= PREVIEW_CHARS:
                    response.calls += f", {block.name or kind}"
            elif kind == "text":
                response.text = response.text or (block.text or "").lstrip()
            elif block.thinking:
                response.reasoning = response.reasoning or block.thinking.lstrip()
            elif block.tool_use_id:
                self._calls.result(entry, block, number_of(position))
        if response is self._newest:
            self._is_open, self._is_thinking = True, kind == "thinking"
            self._has_calls |= has_calls
        else:
            response.settle(request.status)
            self._requests[name] = response.request
            self._builder.amend_request(response.request)
            self._builder.put(response.reply)

    def local_reply(self, entry: Entry, message: Message) -> None:
        """The harness wrote it, so it is no request."""
        blocks, failed = blocks_in(message.content), entry.is_api_error_message
        self.close("error" if failed and self._expects_stop else "ok")
        # An error comes after the last of its retries.
        start = self._cursor.since_ready() if failed else None
        record = self._cursor.instant(
            entry,
            "assistant",
            preview=preview(text_of(blocks) or kinds_of(blocks)),
            preview_of="failure" if failed else None,
            status="error" if failed else "ok",
            start=start or self._cursor.time,
            estimated=start is not None,
        )
        for place, block in enumerate(blocks):
            if block.type in CALLS:
                self._calls.call(block, place, None, record.inherited)
        self._cursor.ready = record.end
        # Canned text may be written days later, when the session is resumed.
        if failed:
            self._turns.end = record.end
            self._turns.status, self._turns.outcome, self.failures = "error", "error", []

    def close(self, status: Status) -> None:
        """Something else follows the newest response, which so has ended even without a stop reason."""
        if self._is_open:
            self._publish(status)
            self._is_open = False

    def flush(self) -> None:
        if self._is_open:
            self._publish("unfinished" if self._expects_stop or self._is_thinking else "ok")

    def _publish(self, status_without_stop: Status) -> None:
        response, turns = self._newest, self._turns
        assert response is not None
        stop = response.stop
        response.settle(status := "ok" if stop else status_without_stop)
        self._builder.put_request(response.request)
        self._builder.put(response.reply)
        goes_on = stop in _GOES_ON if stop else self._has_calls or status != "ok"
        turns.status, turns.outcome = ("unfinished", None) if goes_on else ("ok", stop)
        turns.end = response.end

    def _resume(self, request: Request) -> Response:
        return Response(request, self._builder.get(request.result or ""))

    def _start(self, entry: Entry, message: Message, name: str) -> Response:
        cursor, builder, turns, before = self._cursor, self._builder, self._turns, self._newest
        if before:
            self.close("ok")
            self._requests[self._id], self._expects_stop = before.request, before.stop is not None
        if turns.has_branches:
            turns.follow(entry)
        turns.answered()
        if entry.parent_uuid:
            turns.is_linked = True
        builder.checkpoint()
        agent, start, end, history = cursor.agent, cursor.ready, cursor.time, cursor.history
        if start and end and end < start:
            cursor.went_back(start, end)
            start = end
        cursor.ready = end
        response_id, key, reply_key = (
            message.id or entry.uuid,
            f"{agent}/request/{name}",
            f"{agent}/reply/{name}",
        )
        inherited = cursor.is_copy(entry, response_id)
        request = Request(
            key=key,
            agent=agent,
            response_id=response_id,
            turn=cursor.turn,
            model=message.model and intern(message.model),
            attempts=len(self.failures) + 1,
            start=start,
            estimated=True,
            recorded_cost_usd=entry.cost,
            inherited=inherited,
            result=reply_key,
            note=history,
        )
        reply = Record(
            key=reply_key,
            agent=agent,
            kind="assistant",
            turn=cursor.turn,
            request=key,
            start=start,
            estimated=True,
            inherited=inherited,
            message_seq=number_of(builder.position),
            note=history,
        )
        if self.failures:
            history.more_lines[key], self.failures = self.failures, []
        # Its place among the records is that of its first line, however late the two are published.
        builder.put_request(request)
        cursor.add(reply)
        self._id, self._has_calls, self._newest = name, False, Response(request, reply)
        return self._newest
