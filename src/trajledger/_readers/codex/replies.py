"""A reply is a request only once its usage is logged, which may be before or after its items."""

from dataclasses import dataclass, field

from msgspec.structs import replace

from ..._model.entities import PreviewOf, Record, Request, Status, Usage
from ..._model.text import PREVIEW_CHARS, preview
from ..core.calls import Calls
from ..core.cursor import Cursor
from ..core.messages import Message, seq_of, text_of
from ..core.replies import Replies
from ..core.turns import Turns
from ..values import Json, string


@dataclass(slots=True)
class Reply:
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
    calls: list[str] = field(default_factory=list)
    names: str = ""
    first_text: str = ""
    last_text: str = ""
    reasoning: str = ""
    first_token: float | None = None
    is_closed: bool = False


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

    @property
    def awaits_usage(self) -> bool:
        return self.current is not None and self.current.request is None

    def add(self, item: Message) -> Reply:
        reply, position, time = self.current, self._builder.position, item.time
        if reply is None or reply.is_closed:
            reply = self._open(item)
        self._cursor.context.add(position, reply.record.key)
        reply.lines += (position,)
        if not reply.is_batch:
            reply.end = reply.start and self._builder.checked_end(reply.start, time)
            reply.start = reply.start or time
        if not (blocks := item.blocks):
            return reply
        if blocks[0].type == "reasoning":
            reply.reasoning = reply.reasoning or blocks[0].text
        elif blocks[0].type != "call":
            reply.last_text = text_of(blocks)
            reply.first_text = reply.first_text or reply.last_text.strip()
        elif len(reply.names) <= 2 * PREVIEW_CHARS:
            reply.names += f", {blocks[0].name or ''}"
        return reply

    def close(self, status: Status) -> None:
        """The next item belongs to another reply. This one may still get its usage."""
        self._may_be_answered = False
        if reply := self.current:
            reply.is_closed = True
            reply.status = status if reply.status == "unfinished" else reply.status

    def flush(self) -> None:
        if self.current:
            self.publish(self.current)

    def leave(self) -> None:
        if self.current:
            self.publish(self.current)
        self.current = self._unanswered = None

    def usage(self, line: Message, usage: Usage, body: Json) -> None:
        cursor, builder, reply = self._cursor, self._builder, self.current
        reply = None if reply is None or reply.request else reply
        request = Request(
            key=cursor.key_of("request", cursor.id),
            agent=cursor.agent,
            response_id=string(body.get("response_id")),
            turn=cursor.turn,
            seq=cursor.seq,
            provider=self.provider,
            model=string(body.get("model")) or self.model,
            service_tier=self.tier,
            git_branch=self.git_branch,
            status="ok",
            start=cursor.ready,
            end=None if reply else builder.checked_end(cursor.ready, line.time),
            usage=usage,
            estimated=True,
            inherited=line.inherited,
            lines=(builder.position,),
        )
        may_lead = reply is None and line.name == "token_count" and not self.in_task and cursor.seq is None
        if reply:
            reply.request, reply.is_closed, reply.status = request, True, "ok"
            for key in reply.calls:
                call = replace(builder.get(key), request=request.key)
                (builder.put if call.depth else self._calls.update)(call)
        else:
            self.leave()
            builder.checkpoint()
            self._unanswered, self._may_be_answered = request, may_lead
        builder.put_request(request)
        cursor.ready = cursor.ready if may_lead else line.time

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
        shown_of: PreviewOf | None = "reasoning" if reply.reasoning else "calls" if reply.names else None
        request, start, end, first_token = reply.request, reply.start, reply.end, reply.first_token
        record = replace(
            reply.record,
            request=request.key if request else None,
            preview=preview(reply.first_text or reply.reasoning or reply.names[2:]),
            preview_of=None if reply.first_text else shown_of,
            status=reply.status,
            start=start,
            end=None if reply.status == "unfinished" else end,
            first_token=first_token,
            lines=reply.lines,
        )
        self._builder.put(record)
        if request:
            result, lines = request.result or record.key, tuple(sorted(reply.lines + request.lines))
            put = self._builder.put_request if reply is self.current else self._builder.amend_request
            put(replace(request, start=start, end=end, first_token=first_token, result=result, lines=lines))

    def _open(self, item: Message) -> Reply:
        cursor, request = self._cursor, self._unanswered if self._may_be_answered else None
        self.leave()
        if request is None:
            self._builder.checkpoint()
        record = Record(
            key=cursor.key_of("reply", cursor.id),
            agent=cursor.agent,
            kind="assistant",
            turn=cursor.turn,
            seq=cursor.seq,
            estimated=True,
            inherited=item.inherited,
            message_seq=seq_of(self._builder.position),
        )
        cursor.add(record)
        start, end = (request.start, request.end) if request else (cursor.ready, None)
        status: Status = "unfinished" if self.in_task else "ok"
        self.current = Reply(record, status, start or end, start and end, request, request is not None)
        return self.current
