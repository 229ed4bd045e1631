"""A reply is a request only once its usage is logged, which may be before or after its items."""

from msgspec import Struct
from msgspec.structs import replace

from ..._model.entities import Record, Request, Status, Usage
from ..core.calls import Calls
from ..core.cursor import Cursor
from ..core.messages import Message, seq_of
from ..core.recorded import reply_preview
from ..core.replies import Replies
from ..core.turns import Turns
from ..values import Json, string


class Reply(Struct, gc=False):
    # Its record's fields that never change.
    record: Record
    status: Status
    start: float | None
    end: float | None
    request: Request | None
    # The oldest versions write the usage first, then the items and their outputs all at once.
    is_batch: bool
    lines: tuple[int, ...] = ()
    # The keys of its calls and their operations, and the names of the calls.
    calls: list[str] = []
    names: list[str] = []
    first_text: str = ""
    last_text: str = ""
    reasoning: str = ""
    first_token: float | None = None
    is_closed: bool = False
    # Its usage followed it, so the builder has it as it stays.
    is_final: bool = False


class MeteredReplies(Replies):
    def __init__(self, cursor: Cursor, calls: Calls, turns: Turns) -> None:
        super().__init__(cursor, calls, turns)
        # What the latest settings say of each request.
        self.provider: str | None = None
        self.model: str | None = None
        self.tier: str | None = None
        # Whether the turn has events for its start and end, which older versions do not write.
        self.in_task = False
        self.current: Reply | None = None
        # The latest request, for as long as no reply has taken it.
        self._unanswered: Request | None = None
        self._may_be_answered = False

    def add(self, line: Message) -> Reply:
        """The reply that the item on this line belongs to."""
        reply, cursor, position, time = self.current, self._cursor, self._builder.position, line.time
        if reply is None or reply.is_closed:
            request = self._unanswered if self._may_be_answered else None
            self.leave()
            if request is None:
                self._builder.checkpoint()
            key, agent = f"{cursor.agent}/{cursor.id}/reply", cursor.agent
            record = Record(
                key,
                agent,
                "assistant",
                cursor.turn,
                cursor.seq,
                line.inherited,
                estimated=True,
                message_seq=seq_of(position),
            )
            cursor.add(record)
            start, end = (request.start, request.end) if request else (cursor.ready, None)
            status: Status = "unfinished" if self.in_task else "ok"
            self.current = reply = Reply(record, status, start or end, start and end, request, bool(request))
        cursor.context.add(position, reply.record.key)
        reply.lines += (position,)
        if reply.is_batch:
            return reply
        if start := reply.start:
            reply.end = time if time and start <= time else self._builder.checked_end(start, time)
        else:
            reply.start = time
        return reply

    def close(self, status: Status) -> None:
        """The next item belongs to another reply. This one may still get its usage."""
        self._may_be_answered = False
        if reply := self.current:
            reply.is_closed = True
            reply.status = status if reply.status == "unfinished" else reply.status

    def flush(self) -> None:
        if self.current and not self.current.is_final:
            self.publish(self.current)

    def leave(self) -> None:
        self.flush()
        self.current = self._unanswered = None

    def usage(self, line: Message, usage: Usage, body: Json, is_counter: bool) -> None:
        cursor, builder, reply = self._cursor, self._builder, self.current
        lines: tuple[int, ...] = (builder.position,)
        if reply is None or reply.request:
            reply, start, end = None, cursor.ready, builder.checked_end(cursor.ready, line.time)
        else:
            start, end, lines = reply.start, reply.end, reply.lines + lines
        request = Request(
            f"{cursor.agent}/{cursor.id}/request",
            cursor.agent,
            response_id=string(body["response_id"]) if "response_id" in body else None,
            turn=cursor.turn,
            seq=cursor.seq,
            provider=self.provider,
            model=("model" in body and string(body["model"])) or self.model,
            status="ok",
            start=start,
            end=end,
            estimated=True,
            usage=usage,
            service_tier=self.tier,
            git_branch=self.git_branch,
            result=reply.record.key if reply else None,
            lines=lines,
        )
        # Python passes any more keywords in a dict, which is slow.
        request = replace(request, inherited=True) if line.inherited else request
        if reply:
            reply.request, reply.status, cursor.ready = request, "ok", line.time
            reply.is_closed = reply.is_final = True
            for key in reply.calls:
                call = replace(builder.get(key), request=request.key)
                (builder.put if call.depth else self._calls.update)(call)
            self._put_record(reply)
        else:
            self.leave()
            builder.checkpoint()
            self._unanswered = request
            self._may_be_answered = is_counter and not self.in_task and cursor.seq is None
            cursor.ready = cursor.ready if self._may_be_answered else line.time
        builder.put_request(request)

    def compaction_request(self, key: str, summary: str, response_id: object) -> Request | None:
        """The latest request, if it made this compaction. A local one logs its summary as a reply first."""
        request, reply = self._unanswered, self.current
        self.leave()
        is_own = False
        if request is None and reply and reply.request and not reply.calls:
            is_summary = reply.last_text and summary.endswith(reply.last_text)
            is_own = bool(is_summary or (response_id and response_id == reply.request.response_id))
            request = reply.request if is_own else None
        if request is None:
            return None
        lines = (*request.lines, self._builder.position)
        request = replace(request, purpose="compaction", result=key, lines=lines)
        if reply and is_own:
            reply.request = request
            self.publish(reply)
            return replace(request, start=reply.start)
        self._builder.amend_request(request)
        return request

    def publish(self, reply: Reply) -> None:
        self._put_record(reply)
        if request := reply.request:
            lines = tuple(sorted({*reply.lines, *request.lines}))
            start, end, first_token = reply.start, reply.end, reply.first_token
            result = request.result or reply.record.key
            put = self._builder.put_request if reply is self.current else self._builder.amend_request
            put(replace(request, start=start, end=end, first_token=first_token, result=result, lines=lines))

    def _put_record(self, reply: Reply) -> None:
        shown, shown_of = reply_preview(reply.first_text, reply.reasoning, reply.names)
        record = replace(
            reply.record,
            request=reply.request.key if reply.request else None,
            preview=shown,
            preview_of=shown_of,
            status=reply.status,
            start=reply.start,
            end=None if reply.status == "unfinished" else reply.end,
            first_token=reply.first_token,
            lines=reply.lines,
        )
        self._builder.put(record)
