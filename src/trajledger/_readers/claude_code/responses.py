"""Gathers the lines of each response, which share a message id, into one request and one reply."""

from msgspec.structs import replace

from ..._model.entities import PreviewOf, Record, Request, Status
from ..._model.text import preview
from .calls import Calls
from .content import blocks_in, kinds_of, text_of, usage_of
from .cursor import Cursor
from .entries import CALLS, Block, Entry, Message, Tokens
from .turns import Turns

_MOST_LINES = 256
_TOKEN_LIMITS = ("max_tokens", "model_context_window_exceeded")
_GOES_ON = ("tool_use", "pause_turn")


class Responses:
    def __init__(self, cursor: Cursor, calls: Calls, turns: Turns) -> None:
        self._cursor, self._builder, self._calls, self._turns = cursor, cursor.builder, calls, turns
        self._requests: dict[str, Request] = {}
        # Of the newest response.
        self._id: str | None = None
        self._reply: Record | None = None
        self._tokens: Tokens | None = None
        self._has_calls = False
        # Whether the newest response has no stop reason and nothing after it.
        self.is_open = False
        # Some releases write no stop reason at all, and there its absence says nothing.
        self._expects_stop = False
        # The lines of the failed attempts since the last response.
        self.failures: list[int] = []

    def read(self, entry: Entry, message: Message) -> None:
        cursor, name = self._cursor, message.id or self._cursor.id
        blocks = message.content if isinstance(message.content, list) else blocks_in(message.content)
        request = self._requests.get(name)
        if request is None:
            request, reply = self._start(entry, message, name, blocks)
        else:
            request, reply = self._extend(request, message, name, blocks)
        positions = cursor.history.positions
        positions.append(self._builder.position)
        for place, block in enumerate(blocks):
            if block.type in CALLS:
                if self._calls.call(block, place, request.key, request.inherited):
                    self._has_calls = True
            elif block.tool_use_id:
                self._calls.result(entry, block, len(positions) - 1)
        if name == self._id:
            stop, turns = request.stop_reason, self._turns
            self._reply, self.is_open = reply, stop is None
            goes_on = stop in _GOES_ON if stop else self._has_calls or request.status != "ok"
            turns.status, turns.outcome = ("unfinished", None) if goes_on else ("ok", stop)
            turns.end = cursor.ready = request.end

    def local_reply(self, entry: Entry, message: Message) -> None:
        """The harness wrote it, so it is no request."""
        blocks, failed = blocks_in(message.content), entry.is_api_error_message
        self.close("ok")
        record = self._cursor.instant(
            entry,
            "assistant",
            preview=preview(text_of(blocks) or kinds_of(blocks)),
            preview_of="failure" if failed else None,
            status="error" if failed else "ok",
        )
        for place, block in enumerate(blocks):
            if block.type in CALLS:
                self._calls.call(block, place, None, record.inherited)
        self._cursor.ready, self._turns.end = record.end, record.end
        if failed:
            self._turns.status, self._turns.outcome, self.failures = "error", "error", []

    def close(self, status: Status) -> None:
        """Something else follows the newest response, which so has ended even without a stop reason."""
        if self.is_open and self._reply and self._id and self._reply.status != status:
            self._requests[self._id] = replace(self._requests[self._id], status=status)
            self._reply = replace(self._reply, status=status)
            self._builder.put_request(self._requests[self._id])
            self._builder.put(self._reply)
            if status == "ok" and not self._has_calls:
                self._turns.status = "ok"
        self.is_open = False

    def _start(
        self, entry: Entry, message: Message, name: str, blocks: list[Block]
    ) -> tuple[Request, Record]:
        cursor, builder, turns = self._cursor, self._builder, self._turns
        if self._id is not None:
            self._expects_stop = self._requests[self._id].stop_reason is not None
            if self.is_open:
                self.close("ok")
        if turns.has_branches:
            turns.follow(entry)
        if entry.parent_uuid:
            turns.is_linked = True
        builder.checkpoint()
        agent, start, end, stop = cursor.agent, cursor.ready, cursor.time, message.stop_reason
        if start is not None and end is not None and end < start:
            cursor.went_back(start, end)
            start = end
        response_id, lines = message.id or entry.uuid, (builder.position,)
        usage, charges, hour_long = usage_of(message.usage)
        shown, shown_of = _preview(blocks, "", None)
        request = Request(
            key=f"{agent}/request/{name}",
            agent=agent,
            response_id=response_id,
            turn=cursor.turn,
            model=message.model,
            status="ok" if stop else self._status_so_far(blocks),
            stop_reason=stop,
            hit_token_limit=stop in _TOKEN_LIMITS,
            start=start,
            end=end,
            estimated=True,
            usage=usage,
            output_is_lower_bound=not stop and usage.output_tokens is not None,
            cache_write_1h_tokens=hour_long,
            charges=charges,
            recorded_cost_usd=entry.cost,
            inherited=cursor.is_copy(entry, response_id),
            result=f"{agent}/reply/{name}",
            lines=lines,
            note=cursor.history,
        )
        if self.failures:
            # The reply's first line stays first, since records are found by it.
            request = replace(request, attempts=len(self.failures) + 1, lines=(*lines, *self.failures))
            self.failures = []
        reply = Record(
            key=request.result or "",
            agent=agent,
            kind="assistant",
            turn=request.turn,
            request=request.key,
            preview=shown,
            preview_of=shown_of,
            status=request.status,
            start=start,
            end=end,
            estimated=True,
            inherited=request.inherited,
            message_seq=len(cursor.history.positions),
            lines=request.lines,
            note=cursor.history,
        )
        self._id, self._tokens, self._has_calls, self._requests[name] = name, message.usage, False, request
        builder.put_request(request)
        cursor.add(reply)
        return request, reply

    def _extend(
        self, request: Request, message: Message, name: str, blocks: list[Block]
    ) -> tuple[Request, Record]:
        builder, time, is_newest = self._builder, self._cursor.time, name == self._id
        reply = self._reply if is_newest and self._reply else builder.get(request.result or "")
        if not is_newest or message.usage != self._tokens:
            request = _with_largest_usage(request, message.usage)
        lines, end, stop = request.lines, request.end, message.stop_reason or request.stop_reason
        shown, shown_of = reply.preview, reply.preview_of
        if len(lines) < _MOST_LINES:
            lines += (builder.position,)
        else:
            self._cursor.history.more_lines.setdefault(request.key, []).append(builder.position)
        if time is not None and time >= (end or request.start or 0):
            end = time
        # A copy that a compaction wrote again would name its calls twice.
        if (shown_of or not shown) and (
            shown_of != "calls" or (is_newest and self.is_open) or end != request.end
        ):
            shown, shown_of = _preview(blocks, shown, shown_of)
        status = self._status_so_far(blocks) if is_newest and not stop else "ok"
        self._requests[name] = request = replace(
            request,
            status=status,
            stop_reason=stop,
            hit_token_limit=stop in _TOKEN_LIMITS,
            end=end,
            output_is_lower_bound=not stop and request.usage.output_tokens is not None,
            lines=lines,
        )
        reply = replace(reply, preview=shown, preview_of=shown_of, status=status, end=end, lines=lines)
        (builder.put_request if is_newest else builder.amend_request)(request)
        builder.put(reply)
        return request, reply

    def _status_so_far(self, blocks: list[Block]) -> Status:
        """Of a response without a stop reason. None ends with its reasoning."""
        return "unfinished" if self._expects_stop or (blocks and blocks[-1].type == "thinking") else "ok"


def _with_largest_usage(request: Request, tokens: Tokens | None) -> Request:
    """Each line has the usage so far."""
    (new, charges, hour_long), old = usage_of(tokens), request.usage
    sizes = [(-1 if u.output_tokens is None else u.output_tokens, u.input_tokens or 0) for u in (new, old)]
    if tokens is None or sizes[0] < sizes[1]:
        return request
    return replace(request, usage=new, charges=charges, cache_write_1h_tokens=hour_long)


def _preview(blocks: list[Block], shown: str, shown_of: PreviewOf | None) -> tuple[str, PreviewOf | None]:
    """The first text, or else the first reasoning, or else the names of the calls."""
    for block in blocks:
        if block.text and block.type == "text" and (text := preview(block.text)):
            return text, None
        if shown_of == "reasoning":
            continue
        if block.thinking and (text := preview(block.thinking)):
            shown, shown_of = text, "reasoning"
        elif block.name and block.type in CALLS:
            shown, shown_of = preview(f"{shown}, {block.name}" if shown else block.name), "calls"
    return shown, shown_of
