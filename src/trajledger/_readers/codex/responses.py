"""Groups the model's items into replies, and pairs each with its usage, which may come before or after."""

from msgspec import Struct
from msgspec.structs import replace

from ..._model.entities import PreviewOf, Record, Request, Status, Usage
from ..._model.text import preview
from .cursor import Cursor
from .shapes import Compacted

# What a reply's row shows, from the least wanted to the most.
_SHOWN: dict[PreviewOf | None, int] = {"calls": 1, "reasoning": 2, None: 3}


class _Response(Struct):
    reply: Record
    calls: list[str]
    request: Request | None = None
    # The oldest versions write the usage first, then the items and their outputs all at once.
    is_batch: bool = False
    is_closed: bool = False
    text: str = ""


class Responses:
    def __init__(self, cursor: Cursor, provider: str | None) -> None:
        self._cursor, self._builder, self._provider = cursor, cursor.builder, provider
        self._current: _Response | None = None
        # The latest request, for as long as no reply has taken it.
        self._unanswered: Request | None = None
        self._may_be_answered = False

    @property
    def awaits_usage(self) -> bool:
        return self._current is not None and self._current.request is None

    @property
    def is_batch(self) -> bool:
        return self._current is not None and self._current.is_batch

    @property
    def final_reply(self) -> Record | None:
        current = self._current
        return current.reply if current and current.text and not current.calls else None

    def item(self, text: str, preview_of: PreviewOf | None) -> Record:
        """Adds the current line to the reply, and returns that."""
        cursor, current = self._cursor, self._current
        if current is None or current.is_closed:
            current = self._current = self._open()
        reply = current.reply
        shown, shown_of = reply.preview, reply.preview_of
        if text and (not shown or _SHOWN[preview_of] > _SHOWN[shown_of]):
            shown, shown_of = preview(text), preview_of
        elif preview_of == shown_of == "calls":
            shown = preview(f"{shown}, {text}")
        if preview_of is None:
            current.text = text
        cursor.to_context(reply.key)
        end = reply.end if current.is_batch else cursor.time
        lines = (*reply.lines, self._builder.position)
        current.reply = replace(reply, preview=shown, preview_of=shown_of, end=end, lines=lines)
        self._publish(current)
        return current.reply

    def adopt(self, call: str) -> None:
        if self._current:
            self._current.calls.append(call)

    def close(self, status: Status | None = None) -> None:
        """The next item belongs to another reply. This one may still get its usage."""
        self._may_be_answered = False
        if current := self._current:
            current.is_closed = True
            if status and current.reply.status == "unfinished":
                current.reply = replace(current.reply, status=status)
                self._publish(current)

    def output(self, call_start: float | None) -> None:
        current = self._current
        if current is None or not current.is_batch:
            self.close("ok")
        elif call_start and (current.reply.start or call_start) < call_start < (current.reply.end or 0):
            current.reply = replace(current.reply, end=call_start)
            self._publish(current)

    def leave(self) -> None:
        self._current = self._unanswered = None

    def usage(self, usage: Usage, response_id: str | None, may_lead: bool) -> None:
        cursor, current = self._cursor, self._current
        is_awaited = current is not None and current.request is None
        if not is_awaited:
            self._builder.checkpoint()
        request = Request(
            key=f"{cursor.key}/request",
            agent=self._builder.agent,
            response_id=response_id,
            turn=cursor.turn,
            seq=cursor.ordinal,
            provider=self._provider,
            model=cursor.model,
            status="ok",
            usage=usage,
            estimated=True,
            inherited=cursor.inherited,
            lines=(self._builder.position,),
        )
        if current and is_awaited:
            current.request, current.is_closed = request, True
            current.reply = replace(current.reply, status="ok", request=request.key)
            for key in current.calls:
                self._builder.put(replace(self._builder.get(key), request=request.key))
            self._publish(current)
        else:
            end = self._builder.checked_end(cursor.ready, cursor.time)
            self._unanswered = replace(request, start=cursor.ready, end=end, note=cursor.sent())
            self._builder.put_request(self._unanswered)
            self._current, self._may_be_answered = None, may_lead
        if not may_lead or is_awaited:
            cursor.ready = cursor.time

    def compaction(self, compacted: Compacted) -> None:
        cursor, current, summary = self._cursor, self._current, compacted.message or ""
        request, sent = self._unanswered, cursor.sent()
        if request is None and current and current.request and not current.calls:
            named = compacted.compaction_response_id
            # A summary that is made locally is logged as a reply first.
            is_summary = current.text and summary.endswith(current.text)
            if is_summary or (named and named == current.request.response_id):
                request = self._answered(current, current.request)
        start = request.start if request else cursor.ready
        seq = cursor.context.restart(self._builder.position, cursor.key)
        record = cursor.record("compaction", None, preview(summary), seq)
        end = self._builder.checked_end(start, cursor.time)
        if start is not None:
            record = replace(record, start=start, end=end, estimated=True)
        self._builder.add(replace(record, request=request.key if request else None, note=sent))
        if request:
            lines = (*request.lines, self._builder.position)
            self._builder.put_request(replace(request, purpose="compaction", result=record.key, lines=lines))
        cursor.ready = cursor.time
        self.leave()

    def _open(self) -> _Response:
        cursor = self._cursor
        request = self._unanswered if self._may_be_answered else None
        self._unanswered = None
        if request is None:
            self._builder.checkpoint()
        reply = Record(
            key=f"{cursor.key}/reply",
            agent=self._builder.agent,
            kind="assistant",
            turn=cursor.turn,
            seq=cursor.ordinal,
            request=request.key if request else None,
            status="unfinished" if cursor.in_task else "ok",
            start=request.start if request else cursor.ready,
            end=request.end if request else None,
            estimated=True,
            inherited=cursor.inherited,
            message_seq=cursor.context.offset + len(cursor.context.entries),
            note=cursor.sent(),
        )
        self._builder.add(reply)
        return _Response(reply, [], request, is_batch=request is not None)

    def _publish(self, response: _Response) -> None:
        reply = response.reply
        if reply.end is not None and (reply.start is None or reply.end < reply.start):
            self._builder.checked_end(reply.start, reply.end)
            reply = response.reply = replace(reply, start=reply.start or reply.end, end=None)
        self._builder.put(replace(reply, end=None) if reply.status == "unfinished" else reply)
        if response.request:
            self._builder.put_request(self._answered(response, response.request))

    def _answered(self, response: _Response, request: Request) -> Request:
        reply = response.reply
        lines = tuple(sorted(reply.lines + request.lines))
        return replace(
            request, start=reply.start, end=reply.end, result=reply.key, lines=lines, note=reply.note
        )
