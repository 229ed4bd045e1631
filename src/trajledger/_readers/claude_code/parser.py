"""What depends on earlier lines: repeats, copies, commands, rewinds, titles and sub-agents."""

import zlib
from collections.abc import Iterator

import msgspec
from msgspec.structs import astuple, replace

from ..._model.builder import Builder
from ..._model.entities import MAIN_AGENT, Record
from ..._model.json_text import TOO_DEEP
from ..core.calls import LEAST_WAIT_MS
from ..core.context import EMPTY, Context
from ..core.messages import Message, Place, Response, SetupChange, preview_of, text_of
from ..core.parser import MessageParser
from ..values import Json, fields, string, text
from . import texts
from .decoding import messages_of, plain_message
from .entries import DECODER, FAILURES, Entry, Tokens, is_copy, milliseconds, object_of, read_entry, repaired
from .members import Member
from .queue import Queue
from .quoted import QUOTING, unquoted
from .rewinds import Rewinds
from .saved_output import SAVED_MARK
from .sent import Sent
from .sidechains import ChainLines, Sidechains
from .tasks import Tasks
from .titles import NAMES, Titles
from .usage import OwnTotals
from .waits import Waits

# Some releases have a summary written by a sub-agent, which copies the conversation.
_COMPACTOR, _SUM_UP = "acompact-", "Your task is to create a detailed summary of the"


class TranscriptParser(MessageParser):
    def __init__(
        self, builder: Builder, context: Context, numbers: Iterator[int], member: Member, has_sidechains: bool
    ) -> None:
        super().__init__(builder, context, numbers)
        self._member, self._rewinds, self._queue = member, Rewinds(self), Queue(self.cursor)
        self._sidechains = Sidechains(builder, member, context.from_top) if has_sidechains else None
        self._tasks, self._waits = Tasks(builder, member, context.from_top), Waits(member.lines)
        self.sent, self._titles, self._totals = Sent(), Titles(builder.title), OwnTotals()
        self._is_inline = isinstance(member.lines, ChainLines)
        self.replies.on_start, self.calls.on_agent = self._begin, self._tasks.call
        self._entry, self._line = Entry(), b""
        self._session: str | None = None
        # Of the lines whose uuid came again.
        self._digests: dict[str, int] = {}
        # Each prompt's preview, and the number of compactions before it, by its time.
        self._prompts: dict[float | None, tuple[str, int]] = {}
        # Whether the turn is a `/compact` that has not run, and the compaction whose start is still unknown.
        self._is_compacting = False
        self._untimed: str | None = None
        self._model_calls: set[str | None] = set()
        # How many records are known to be a fork's copies. None once a response is its own.
        self._copied: int | None = 0

    def feed(self, line: bytes) -> None:
        if self._is_inline:
            # It counts only this agent's lines.
            self.builder.line_number = None
            line = unquoted(line) if self._member.is_quoted else line
        try:
            entry = DECODER.decode(line)
        except FAILURES:
            if (mended := self._repaired(line)) is None:
                return
            entry = mended
        if entry.is_sidechain and self._sidechains:
            self._sidechains.take(entry, line)
            return
        self._entry, self._line, name = entry, line, entry.uuid
        try:
            if (
                not name
                or name in self.positions
                or entry.session_id != self._session
                or entry.forked_from
                or entry.request_session_id
            ):
                self._read_unusual(entry, name)
            elif entry.message and (message := plain_message(entry, entry.message)):
                self.give_name(name)
                if message.response:
                    self.replies.read(message, message.response)
                else:
                    self.result(message)
            elif entry.type == "progress":
                self._progress(entry, name)
            else:
                self.read(messages_of(entry, line))
        except RecursionError:
            self.lose(f"the line is {TOO_DEEP}")

    def flush(self) -> None:
        builder, titles = self.builder, self._titles
        self.replies.ended_by = self._member.family.completed.get(self._member.name)
        super().flush()
        if (last := self.replies.last) and last.end and last.end >= self._member.ending[0]:
            is_open = self.turns.status == "unfinished"
            self._member.ending = last.end, (last.usage.input_tokens or 0) if is_open else 0
        self._entry, self._line = Entry(), b""
        if builder.agent == MAIN_AGENT:
            title = titles.best(self.positions) if self.context.from_top else titles.named(self.positions)
            builder.title = title or titles.listed

    def take(self, message: Message) -> None:
        entry, response = self._entry, message.response
        if message.role == "assistant" and response:
            if response.name is None and self._member.is_quoted:
                self.replies.read_from_result(message, response)
                return
        elif message.role != "tool":
            message.inherited |= not self._member.claim(entry.uuid)
        if entry.type != "queue-operation":
            super().take(message)
        elif not self._queue.operate(entry.operation, message):
            self.event(
                Message("event", message.id, message.time, (), entry.type, texts.event_preview(self._line))
            )

    def result(self, message: Message) -> Record | None:
        call = self.calls.by_id.get(message.call_id)
        if call and call.start and message.time and message.time - call.start >= LEAST_WAIT_MS:
            self._part_wait(call, message)
        if message.preview and message.blocks[0].text.startswith(SAVED_MARK):
            self._member.saved.add(self.builder.position)
        if call is None and not message.inherited:
            self._tasks.result_without_call(message.call_id, self._line, message.time)
        call = super().result(message)
        if call and call.action == "agent" and call.key in self.builder.spawns:
            self._tasks.result(call, self._line, text_of(message.blocks), message.time)
        return call

    def said(self, message: Message) -> Record:
        if self._member.name.startswith(_COMPACTOR) and _SUM_UP in text_of(message.blocks):
            message.role, message.name, self.replies.purpose = "context", "harness", "compaction"
        is_prompt = message.role == "user" and message.starts_turn
        if self._entry.type == "user":
            self.replies.close(message.ends_turn[0] if message.ends_turn else "ok")
        if message.call_id and (call := self.calls.by_id.get(message.call_id)):
            message.inherited |= call.inherited
        self._queue.logged(message, is_prompt)
        if is_prompt:
            self._prompt(message)
        elif message.name == "microcompact":
            self.context.add_gap(self.builder.position, "the text that stood in for cleared tool output")
        else:
            if message.name == texts.CAVEAT:
                # It comes just before a command, and so is on that command's branch.
                self._rewinds.go_back_to(self._entry.parent_uuid)
            elif message.name in texts.COMMAND_OUTPUTS and self.turns.is_command:
                self.turns.end = message.time or self.turns.end
            self._rewinds.notice(self._entry)
            self._titles.context(message)
        if message.name in texts.NOTIFICATIONS:
            self._tasks.notification(text_of(message.blocks), message.time)
        return super().said(message)

    def event(self, message: Message) -> None:
        builder, kind = self.builder, self._entry.type
        self._rewinds.notice(self._entry)
        if message.failure and not self.replies.failures:
            self.sent.first_failed = self.sent.latest
        elif kind in NAMES:
            self._titles.name(kind, self._line)
        elif kind == "api-request":
            self._attempt(object_of(self._line), message.time)
        elif kind == "call-started":
            self._waits.started[text(object_of(self._line), "toolUseId")] = message.time
        elif kind == "api-request-blob":
            self.sent.blobs[text(object_of(self._line), "hash")] = builder.position
        elif kind == "pr-link" and builder.metadata and not builder.metadata.repo:
            builder.metadata = replace(builder.metadata, repo=text(object_of(self._line), "prRepository"))
        elif kind == "cost-state":
            builder.reported = self._totals.read(self._entry.session_id, object_of(self._line))
        elif kind in ("user", "assistant"):
            self.lose(f"a line of type {kind} has no message; it is kept as an event")
        super().event(message)

    def system(self, message: Message) -> None:
        """A snapshot of the prompt says less than the shape that was sent."""
        is_shape = self._entry.type == "api-request-shape"
        self._rewinds.notice(self._entry)
        super().system(message if is_shape or not self.sent.shapes else replace(message, setup=SetupChange()))
        if is_shape:
            setup = self.context.setups.at(Place(self.builder.position, 0))
            self.sent.shapes[text(object_of(self._line), "shapeHash")] = setup

    def compaction(self, message: Message) -> Record:
        """Some releases write `/compact` before its compaction, and later ones after it."""
        if message.role == "summary":
            return super().compaction(message)
        self.replies.close("ok")
        if message.name == "manual" and not self._is_compacting:
            self._rewinds.compaction(self._entry)
            self.turns.pause()
        # Unless it ran at once after the line before it, the gap may be the user's.
        ready, ran_at_once = self.cursor.ready, message.name == "auto" or self._is_compacting
        message.start = min(ready, message.time) if ran_at_once and ready and message.time else None
        message.response = None if message.inherited else self._summary_request(message)
        record, self._is_compacting = super().compaction(message), False
        self._untimed = record.key if record.end is None else None
        return record

    def _read_unusual(self, entry: Entry, name: str | None) -> None:
        """A line that has no uuid or a known one, that is a fork's, or that is the first of a session."""
        if name and name in self.positions and not (name := self._other_use(entry, name)):
            self._rewinds.repeated = entry.uuid
            return
        fork = self._member.family.fork
        if fork and entry.is_sidechain and entry.session_id not in (None, fork):
            # A fork takes the files of its parent's sub-agents as they are.
            entry.forked_from = entry.session_id
        elif name and entry.session_id != self._session:
            self._enter_session(entry)
        if name and entry.type == "progress":
            self._progress(entry, name)
            return
        messages = messages_of(entry, self._line)
        if name is not entry.uuid or entry.forked_from or entry.request_session_id:
            for message in messages:
                message.id, message.inherited = message.id and name, is_copy(entry)
        self.read(messages)

    def _attempt(self, asked: Json, time: float | None) -> None:
        """Where no `api_error` is logged, only the same messages sent again tell of a failure."""
        position, last, failures = self.builder.position, self.sent.latest, self.replies.failures
        self.context.setups.change(Place(position, 0), SetupChange(options=fields(asked, "params")))
        is_again = self.sent.attempt(asked, time, position)
        is_unanswered = last and (last.time or 0) >= (self.cursor.ready or 0)
        if last and is_again and is_unanswered and max(failures, default=-1) < last.position:
            self.sent.first_failed = self.sent.first_failed if failures else last
            failures.append(last.position)

    def _part_wait(self, call: Record, result: Message) -> None:
        if wait := self._waits.span_before(call, result, self._entry, self._line, self.cursor.ready):
            self.calls.by_id[result.call_id] = replace(call, start=wait[0])
            result.start, result.waited = wait[1], True

    def _summary_request(self, message: Message) -> Response | None:
        """Any calls for a summary before the last were paid for too."""
        found = self._member.family.model_calls.before(message.time or 0, self.positions)
        calls = [call for call in found if call.response.name not in self._model_calls]
        self._model_calls.update(call.response.name for call in calls)
        for call in calls[:-1]:
            self.replies.without_reply(replace(message, time=call.end), call.response, self.cursor.key)
        return calls[-1].response if calls else None

    def _begin(self, message: Message, response: Response) -> None:
        entry, is_copied = self._entry, message.inherited
        # A relay may give the responses of all agents one id.
        size = response.usage.input_tokens if response.usage else None
        message.inherited |= not self._member.claim(response.id and f"{response.id} {size}")
        if entry.git_branch != self.replies.git_branch:
            self.replies.git_branch = string(entry.git_branch) or None
        self._rewinds.reply(entry)
        self._queue.send(message.time)
        self._titles.reply()
        self._is_compacting = False
        if entry.request_ref and (attempt := self.sent.attempts.get(entry.request_ref)):
            self.sent.answered[self.builder.position] = attempt
            response.start = ((self.sent.first_failed if self.replies.failures else None) or attempt).time
        if is_copied:
            self._inherit()
        else:
            self._copied = None

    def _inherit(self) -> None:
        """Only the replies in a fork's copied history are marked."""
        builder, keys, label = self.builder, self.builder.keys, self.builder.label
        self._totals.forks.add(self._entry.session_id)
        if self._copied is not None:
            if not all(builder.get(key).inherited for key in keys[self._copied :]):
                self.replies.close("ok")
                builder.inherit_all()
            self._copied, builder.label = len(keys), label

    def _progress(self, entry: Entry, name: str) -> None:
        """In some releases these outnumber all other lines, so they take the shortest way."""
        cursor, time, data = self.cursor, milliseconds(entry.timestamp), entry.data
        event = Message("event", name, time)
        self.give_name(name)
        event.inherited = bool(entry.forked_from)
        if data and data.type in QUOTING:
            call = self.calls.by_id.get(entry.parent_tool_use_id or "")
            if data.agent_id and not (event.inherited or (call and call.inherited)):
                self._tasks.progress(data.agent_id, entry.parent_tool_use_id, call, self._line, time)
        elif data and time and data.type != "hook_progress":
            self._waits.progress(entry, data, time, cursor.ready)
        self._rewinds.notice(entry)
        cursor.event(event, "progress", texts.progress_preview(self._line))

    def _enter_session(self, entry: Entry) -> None:
        """Files that were joined have several, and neither context nor clock goes on from one to the next."""
        if self._session and entry.session_id and entry.parent_uuid is None and not entry.logical_parent_uuid:
            self.replies.close("ok")
            self.context.move(self.builder.position, EMPTY)
            self.cursor.ready, self.replies.failures = None, []
        self._session = entry.session_id or self._session

    def _prompt(self, message: Message) -> None:
        time, shown, compactions = message.time, preview_of(message), len(self.context.compactions)
        earlier = None if time is None else self._prompts.get(time)
        is_compact = message.is_command and texts.is_compact_command(text_of(message.blocks))
        if is_compact and self._untimed and time:
            # It has the time when it was typed.
            record = self.builder.get(self._untimed)
            if record.start and time <= record.start:
                self.builder.put(replace(record, start=time, end=record.start))
                self._untimed = None
        if earlier and earlier[0] == shown and earlier[1] < compactions:
            # A compaction may write the messages that it keeps again, with new ids and their old times.
            message.starts_turn, message.inherited = False, True
            return
        if earlier is None:
            self._rewinds.prompt(self._entry)
        self._titles.prompt(message)
        self._prompts[time], self._is_compacting = (shown, compactions), is_compact

    def _repaired(self, line: bytes) -> Entry | None:
        entry, fault = repaired(line)
        if fault and entry is None:
            self.lose(fault)
        elif fault and not self._is_inline:
            self.builder.problem(fault)
        return entry

    def _other_use(self, entry: Entry, uuid: str) -> str | None:
        """A name for a line whose uuid was used before. None if it only repeats that line."""
        if uuid not in self._digests:
            first = self._member.lines.line_at(self.positions[uuid])
            self._digests[uuid] = _digest(read_entry(unquoted(first) if self._member.is_quoted else first))
        digest = _digest(entry)
        name = f"{uuid}~{digest:08x}"
        return None if digest == self._digests[uuid] or name in self.positions else name


def _digest(entry: Entry | None) -> int:
    """It is part of keys, and so covers only what it always has."""
    if entry is None:
        return zlib.crc32(b"null")
    said = entry.message
    if said and said.usage:
        said = replace(said, usage=Tokens(*astuple(said.usage)[: len(Tokens.__struct_fields__)]))
    parts = entry.type, entry.subtype, entry.timestamp, said, entry.attachment
    return zlib.crc32(msgspec.json.encode(parts))
