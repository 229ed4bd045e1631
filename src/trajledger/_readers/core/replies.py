"""Gathers the messages of one response into one request and one reply."""

from collections.abc import Callable
from sys import intern

from msgspec.structs import replace

from ..._model.entities import NO_USAGE, Purpose, Record, Request, Status, Usage
from ..._model.text import preview
from .calls import Calls
from .cursor import Cursor
from .messages import Message, Place, Response, preview_of, seq_of
from .reply import Reply
from .turns import Turns

_MOST_LINES = 256
_GOES_ON = ("tool_use", "pause_turn", "toolUse", "tool_calls", "tool-calls")


class Replies:
    def __init__(self, cursor: Cursor, calls: Calls, turns: Turns) -> None:
        self._cursor, self._builder, self._calls, self._turns = cursor, cursor.builder, calls, turns
        # Of all but the newest response.
        self._requests: dict[str, Request] = {}
        self._newest: Reply | None = None
        self._name = ""
        # Called with the first piece of each response, before anything is made of it.
        self.on_start: Callable[[Message, Response], None] | None = None
        # The newest response's last piece, while nothing has followed it.
        self._last_piece: Message | None = None
        # Some logs have no stop reasons at all, and there the lack of one says nothing.
        self.expects_stop = False
        # The units of the failed attempts since the last response.
        self.failures: list[int] = []
        self.git_branch: str | None = None
        self.purpose: Purpose = "generate"
        # When the agent had finished its work, where another log says so.
        self.ended_by: float | None = None

    @property
    def last(self) -> Request | None:
        return self._newest.request if self._newest else None

    def read_from_result(self, message: Message, response: Response) -> None:
        """A sub-agent's closing reply, from its parent's log. With the same input, it is the newest again."""
        newest, cursor = self._newest, self._cursor
        response.model = (newest and newest.request.model) or response.model
        if newest and response.usage and response.usage.input_tokens == newest.usage.input_tokens:
            response.name = self._name
        else:
            response.billing = (response.billing or {}) | {"is_from_result": True}
        if cursor.ready is None:
            # Its one known time gives it a place, and no duration.
            response.start, response.is_estimated, message.time = message.time, True, None
        self.read(message, response)
        # The agent is idle until it is called again.
        cursor.ready = None

    def read(self, message: Message, response: Response) -> None:
        cursor, position, name = self._cursor, self._builder.position, response.name or self._cursor.id
        if name == self._name:
            reply = self._newest
            if not self._last_piece and reply and _is_another(response, reply.usage):
                reply = None
        else:
            reply = self._resumed(self._requests[name], response) if name in self._requests else None
        if reply is None:
            reply = self._start(message, response, name)
        else:
            if len(reply.lines) >= _MOST_LINES:
                cursor.context.more_lines.setdefault(reply.request.key, []).append(position)
            elif position not in reply.lines:
                reply.lines += (position,)
            if (usage := response.usage) and usage is not reply.usage and _is_later(usage, reply.usage):
                reply.usage, reply.billing = usage, response.billing or reply.billing
            # An end that is unknown beside a start stays so: the clock went back.
            if (time := message.time) and (time >= reply.end if reply.end else not reply.request.start):
                reply.end = time
                if time > (cursor.ready or 0):
                    cursor.ready = time
        cursor.context.add(
            position, reply.record.key, Place(position, cursor.number) if cursor.number else None
        )
        if not response.is_partial:
            reply.is_partial = False
        if response.stop_reason:
            reply.stop = response.stop_reason
        number = 0
        for block in message.blocks:
            reply.blocks.append(block)
            if block.type == "call":
                reply.has_calls, message.inherited = True, reply.request.inherited
                if self._calls.call(block, number, message, reply.request.key):
                    reply.calls.append(block.name or "call")
            number += 1  # noqa: SIM113
        if reply is self._newest:
            self._last_piece = message
        else:
            self._amend(name, reply)

    def local_reply(self, message: Message) -> None:
        """The harness wrote it, so it is no request."""
        cursor, failed, time = self._cursor, message.status == "error", message.time
        self.close("error" if failed and self.expects_stop else "ok")
        # An error comes after the last of its retries.
        start = min(cursor.ready, time) if failed and cursor.ready and time else None
        cursor.instant(
            message,
            "assistant",
            preview=preview_of(message),
            preview_of="failure" if failed else None,
            status=message.status,
            start=start or time,
            estimated=start is not None,
            message_seq=cursor.to_context(cursor.key, time) if message.is_sent else None,
        )
        for number, block in enumerate(message.blocks):
            if block.type == "call":
                self._calls.call(block, number, message, None)
        cursor.ready = time
        # Canned text may be written days later, when the session is resumed.
        if failed:
            self._turns.status, self._turns.outcome, self._turns.end = "error", "error", time
            self.failures = []

    def request(
        self, message: Message, response: Response, name: str, purpose: Purpose, result: str | None = None
    ) -> Request:
        """Starts a request that ends no sooner than `message`."""
        cursor, end = self._cursor, message.time
        start = response.start or cursor.ready
        if start and end and start > end and cursor.checked_end(start, end) is None:
            start, end = end, None
        cursor.ready = message.time
        # Python passes more than 15 keywords in a dict, which takes three times as long.
        request = Request(
            key=cursor.key_of("request", name),
            agent=cursor.agent,
            response_id=response.id,
            turn=cursor.turn,
            provider=response.provider,
            git_branch=self.git_branch,
            model=response.model and intern(response.model),
            status=response.status or "ok",
            start=start,
            end=end,
            first_token=response.first_token,
            estimated=response.start is None or response.is_estimated,
            inherited=message.inherited,
            result=result,
        )
        if self.failures or message.failure or purpose != "generate":
            error = preview(str(message.failure)) if message.failure else None
            request = replace(request, purpose=purpose, error=error, attempts=len(self.failures) + 1)
        if self.failures:
            cursor.context.more_lines[request.key], self.failures = self.failures, []
        return request

    def without_reply(self, message: Message, response: Response, result: str | None) -> Request:
        """A compaction's request, or a paid call that left no message."""
        purpose: Purpose = "compaction" if result else "generate"
        request = replace(
            self.request(message, response, response.name or self._cursor.id, purpose),
            usage=response.usage or NO_USAGE,
            stop_reason=response.stop_reason,
            result=result,
            lines=(self._builder.position,),
            **(response.billing or {}),
        )
        self._builder.put_request(request)
        return request

    def close(self, status: Status) -> None:
        """Something else follows the newest response, which so has ended even without a stop reason."""
        if self._last_piece:
            self._publish(self._last_piece, status)
            self._last_piece = None

    def flush(self) -> None:
        if self._last_piece and self._newest:
            is_thinking = any(block.type == "reasoning" for block in self._last_piece.blocks[-1:])
            has_ended = self.ended_by is not None and (self._newest.end or 0) <= self.ended_by
            goes_on = (self.expects_stop or is_thinking) and not has_ended
            self._publish(self._last_piece, "unfinished" if goes_on else "ok")

    def _publish(self, last: Message, status_without_stop: Status) -> None:
        reply, turns = self._newest, self._turns
        assert reply is not None
        stop, told = reply.stop, last.response.status if last.response else None
        reply.settle(status := told or ("ok" if stop else status_without_stop))
        self._builder.put_request(reply.request)
        self._builder.put(reply.record)
        if told in ("error", "cancelled"):
            turns.status, turns.outcome = status, stop
        elif stop in _GOES_ON if stop else reply.has_calls or status != "ok":
            turns.status, turns.outcome = "unfinished", None
        else:
            turns.status, turns.outcome = "ok", stop
        turns.end = reply.end or reply.request.start

    def _resumed(self, request: Request, response: Response) -> Reply | None:
        if _is_another(response, request.usage):
            return None
        return Reply.resumed(request, self._builder.get(request.result or ""))

    def _amend(self, name: str, reply: Reply) -> None:
        """A piece has come after a later response began."""
        reply.settle(reply.request.status)
        self._requests[name] = reply.request
        if not reply.request.inherited:
            self._builder.amend_request(reply.request)
        self._builder.put(reply.record)

    def _start(self, message: Message, response: Response, name: str) -> Reply:
        cursor, builder, before = self._cursor, self._builder, self._newest
        if self.on_start:
            self.on_start(message, response)
        if before:
            if self._last_piece:
                self.close("ok")
            self._requests[self._name], self.expects_stop = before.request, before.stop is not None
        self._turns.resume()
        builder.checkpoint()
        own_name = name
        if name in self._requests:
            own_name, response = f"{name}~{cursor.id}", replace(response, id=cursor.id)
        key = cursor.key_of("reply", own_name)
        request = self.request(message, response, own_name, self.purpose, key)
        record = Record(
            key,
            cursor.agent,
            "assistant",
            cursor.turn,
            inherited=message.inherited,
            request=request.key,
            start=request.start,
            estimated=request.estimated,
            message_seq=seq_of(builder.position + cursor.number),
            first_token=request.first_token,
        )
        # Its place among the records is that of its first piece, however late the two are published.
        builder.reserve_request(request.key)
        builder.add(record)
        self._name, usage = name, response.usage or NO_USAGE
        self._newest = Reply(request, record, (builder.position,), request.end, usage, response.billing)
        return self._newest


def _is_later(usage: Usage, known: Usage) -> bool:
    """Each piece has the usage so far, so the one with the largest output holds."""
    now, before = usage.output_tokens, known.output_tokens
    if now == before:
        return (usage.input_tokens or 0) >= (known.input_tokens or 0)
    return before is None or (now is not None and now > before)


def _is_another(response: Response, usage: Usage) -> bool:
    """A relay can give every response the same id. Pieces of one never differ in their input."""
    known, now = usage.input_tokens, (response.usage or NO_USAGE).input_tokens
    # What other models add is counted only at the end.
    return bool(known and now and known != now) and not (response.billing or {}).get("charges")
