"""Names each line of a thread, and gives it to the part that follows its kind of work."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from ..._model.builder import Builder
from ..._model.json_text import TOO_DEEP, UnreadableJson, as_text
from ..._model.text import preview
from ..._model.times import iso_milliseconds
from ..core.context import EMPTY, Context
from ..core.messages import Message, Place, SetupChange, text_of
from ..values import Json, fields, text
from .calls import PIECE
from .decoding import (
    CALLS,
    HARNESS,
    USAGES,
    Line,
    asked_in,
    line_or_none,
    messages_of,
    number_in,
    read_line,
    typed_text,
)
from .inheritance import GUESSED, Inheritance
from .meter import Meter
from .turns import TurnParser

ELSEWHERE = "the history that is kept in another rollout"


class RolloutParser(TurnParser):
    def __init__(
        self, builder: Builder, context: Context, numbers: Iterator[int], prompts: set[str], copy: Inheritance
    ) -> None:
        super().__init__(builder, context, numbers, prompts)
        self._header = header = copy.header
        self._copy, self._is_first = copy, context.from_top
        self._options: Json | None = None
        self._meter = Meter(continues=header.continues or not context.from_top)
        # Whether the lines from here on are the thread's own.
        self._is_own, self._prefix, self._stamp, self._uses = False, "", 0, dict[int, int]()
        self._timestamp: object = None
        self._written: float | None = None
        self._readers: dict[str, Callable[[list[Message], Line], None]] = {
            "event": self._event,
            "assistant": self._reply,
            "tool": self._output,
            "system": self._setup,
            "compaction": self._compacted,
            "context": self._item,
            "user": self._item,
            "subtool": self._operation,
        }
        self._observers: dict[str, Callable[[Message, Json], bool | None]] = {
            **dict.fromkeys(USAGES, self._usage),
            "task_started": self._task_started,
            "thread_rolled_back": self._rolled_back,
            "thread_settings_applied": self._thread_settings,
            "thread_name_updated": self._renamed,
        }
        self.replies.provider, builder.label = header.provider, header.label
        self.replies.git_branch = header.metadata.git_branch
        builder.unknown.add("requests")
        if header.base and context.from_top:
            context.add_gap(0, ELSEWHERE)

    def follow_copy(self, lines: Iterable[bytes]) -> None:
        """Learns from the lines above the page whether it starts within a copy."""
        for line in filter(None, map(line_or_none, lines)):
            self._copy.see(line, messages_of(line)[0], iso_milliseconds(line.timestamp))
            if self._copy.is_settled:
                break

    def recall(self, data: bytes) -> None:
        """Takes the running sum and the settings from a line just before the page."""
        if (line := line_or_none(data)) and type(body := line.payload) is dict:
            if line.name in USAGES:
                with suppress(msgspec.ValidationError):
                    self._meter.read(line.name, body, is_awaited=False)
            elif line.name == "thread_settings_applied":
                self._thread_settings(Message("event"), body)
            elif line.name == "turn_context":
                self._settings(body)

    def enter_file(self, number: int) -> None:
        """A thread's later files use its ordinals again."""
        self._prefix, self._uses = f"{number}/" if number else "", {}

    def feed(self, line: bytes) -> None:
        """Lines are named by ordinal or else by time, so that a page names them as a whole read does."""
        try:
            read = read_line(line)
            if read.timestamp != self._timestamp:
                self._timestamp, self._written = read.timestamp, iso_milliseconds(read.timestamp)
                self._stamp = int(self._written or self._stamp)
            if self._written is None and read.timestamp is not None:
                self.builder.problem("the line's timestamp is no valid time")
            name = self._stamp if read.ordinal is None else read.ordinal
            uses = self._uses[name] = self._uses.get(name, -1) + 1
            self.cursor.id = f"{self._prefix}{name}.{uses}" if uses else f"{self._prefix}{name}"
            self.cursor.seq, messages = read.ordinal, messages_of(read)
            if self._is_own and read.name != "session_meta":
                messages[0].time = self._written
                self._readers[messages[0].role](messages, read)
            else:
                self._read_opening(read, messages)
        except UnreadableJson as error:
            self.lose(f"the line is {error}")
            self._is_first = False
        except RecursionError:
            self.lose(f"the line is {TOO_DEEP}")

    def _read_opening(self, line: Line, messages: list[Message]) -> None:
        """A header, or a line that may be a copy."""
        message, written, is_first, self._is_first = messages[0], self._written, self._is_first, False
        is_joined = (
            line.name == "session_meta" and self._copy.is_settled and not is_first and self._join(line)
        )
        if not (copy := self._copy).is_settled:
            was_guessed = copy.is_guessed
            copy.see(line, message, written)
            if copy.is_guessed and not was_guessed:
                self.builder.problem(GUESSED)
        self._is_own, message.inherited = copy.is_settled, copy.is_copy
        # A copied line was stamped when it was copied.
        message.time = None if copy.is_copy else written
        if is_first and self._read_header(message):
            return
        # A header that is copied or written again leaves the first one's instructions in force.
        if line.name == "session_meta" and message.role == "system" and not is_joined:
            self._keep(message)
        else:
            self._readers[message.role](messages, line)

    def _read_header(self, message: Message) -> bool:
        if self._header.is_stand_in:
            self.lose("the rollout's first line is missing or damaged")
            return False
        message.name, message.preview = "session_meta", self._header.id
        message.setup = message.setup or SetupChange()
        self.system(message)
        return True

    def _join(self, line: Line) -> bool:
        """Whether another rollout starts here, as in files that were joined."""
        if (copy := self._copy.of_next(line, self.builder.position, self._written)) is None:
            return False
        self._copy, self._header, self._meter = copy, copy.header, Meter(copy.header.continues)
        self.leave_thread()
        self.context.move(self.builder.position, EMPTY)
        self.replies.git_branch = copy.header.metadata.git_branch
        self.replies.provider, self.replies.model, self.replies.tier = copy.header.provider, None, None
        return True

    def _malformed(self, event: Message, fault: str) -> None:
        self.lose(f"{event.name or 'the line'} is malformed ({preview(fault)}); it is kept as an event")
        self._keep(event)

    def _keep(self, message: Message) -> None:
        self.cursor.event(message, message.name, preview(message.preview) if message.preview else "")

    # What the model received or produced

    def _item(self, messages: list[Message], line: Line) -> None:
        if not (item := messages[0]).is_sent:
            self.prompt(item)
            return
        is_user = line.payload.get("role") == "user" and not item.is_command
        is_task = line.name == "agent_message" and self._header.parent is not None and self.awaits_prompt
        self.given(item, may_be_prompt=is_user or is_task)
        is_bare = self._header.is_bare and self._written is None
        if is_task or (is_bare and is_user and item.name not in HARNESS):
            self.prompt(replace(item, preview=asked_in(typed_text(item))))

    def _reply(self, messages: list[Message], line: Line) -> None:
        if messages[0].failure:
            self.failed(messages[0])
        elif line.name not in CALLS:
            self.answer(messages[0])
        elif self.calls.is_repeat(messages[0]):
            self.builder.problem("the call is repeated, and counts once")
        else:
            reply = self.answer(messages[0])
            call = self.calls.issue(messages, line.name, reply.request.key if reply.request else None)
            reply.calls.append(call.key)

    def _output(self, messages: list[Message], _: Line) -> None:
        result, reply, time = messages[0], self.replies.current, messages[0].time
        if (call := self.calls.output(result, is_batch=reply is not None and reply.is_batch)) is None:
            result.role, result.name, result.status = "context", "output", "ok"
            self.said(replace(result, preview=text_of(result.blocks), time=time))
            # Otherwise its call may lie in history that is not read.
            if self.context.from_top and not (self._header.base or result.inherited):
                self.builder.problem("an output has no call before it, and is kept as context")
            return
        if reply is None or not reply.is_batch:
            self.replies.close("ok")
        elif call.start and (reply.start or call.start) < call.start < (reply.end or 0):
            reply.end = call.start
        self.cursor.ready = time

    def _compacted(self, messages: list[Message], line: Line) -> None:
        body = line.payload
        cursor, context, position, message = self.cursor, self.context, self.builder.position, messages[0]
        key, summary = cursor.key, text_of(message.blocks)
        request = self.replies.compaction_request(key, summary, body.get("compaction_response_id"))
        start = request.start if request else cursor.ready
        record = self.compaction(replace(message, blocks=()))
        has_history, piece = isinstance(body.get("replacement_history"), list), 0
        for number, kept in enumerate(messages[1:], 1):
            piece = piece if kept.role == messages[number - 1].role == "assistant" else number
            context.add(position, f"{key}{PIECE}{piece}", Place(position, number))
        if not has_history:
            context.add(position, key)
            context.add_gap(position, "what a compaction kept beside its summary")
        self.builder.put(
            replace(
                record,
                request=request.key if request else None,
                start=start or message.time,
                end=self.builder.checked_end(start, message.time),
                estimated=start is not None,
                message_seq=Place(position, int(has_history)).seq,
            )
        )

    # What the program observed

    def _event(self, messages: list[Message], line: Line) -> None:
        event, name, body = messages[0], line.name, line.payload
        if name is None or type(body) is not dict:
            self._malformed(event, "it has no type" if name is None else "it has no fields")
            return
        if event.blocks:
            self.context.add(self.builder.position, self.cursor.key)
        if name in self._observers and self._observers[name](event, body):
            return
        self.cursor.event(event, event.name, preview(event.preview) if event.preview else "")
        if name in ("task_complete", "turn_aborted") and not event.blocks:
            for error in messages[1:]:
                self.failed(replace(error, time=event.time, inherited=event.inherited))
            self.ended(event, text(body, "turn_id"), number_in(body.get("time_to_first_token_ms")))

    def _operation(self, messages: list[Message], line: Line) -> None:
        message, reply = messages[0], self.replies.current
        record = self.calls.operation(message, line.payload)
        if record is None:
            self._keep(replace(message, preview=as_text(message.raw)) if message.preview is None else message)
        elif record.depth and reply and reply.request is None and record.parent in reply.calls:
            reply.calls.append(record.key)

    def _usage(self, event: Message, body: Json) -> bool:
        try:
            usage = self._meter.read(event.name, body, self.replies.awaits_usage)
        except msgspec.ValidationError as error:
            self._malformed(event, str(error))
            return True
        if usage is not None:
            self.builder.unknown.discard("requests")
            self.replies.usage(event, usage, body)
        return usage is not None

    def _setup(self, messages: list[Message], line: Line) -> None:
        message, body = messages[0], line.payload
        if message.name == "turn_context":
            self._settings(body)
            self.replies.close("unfinished")
            self.settings_name(text(body, "turn_id"))
        options = message.setup.options if message.setup else None
        if options is not None and options == self._options:
            self._keep(message)
        else:
            self._options = self._options if options is None else options
            self.system(message)

    def _settings(self, settings: Json) -> None:
        replies = self.replies
        replies.model = text(settings, "model") or replies.model
        replies.tier = text(settings, "service_tier") or replies.tier
        if "approval_policy" in settings:
            self.calls.may_ask = settings["approval_policy"] != "never"

    def _thread_settings(self, _: Message, body: Json) -> None:
        """They name no tier for the standard one."""
        settings = fields(body, "thread_settings") or body
        self.replies.provider = text(settings, "model_provider_id") or self.replies.provider
        self.replies.tier = None
        self._settings(settings)

    def _task_started(self, event: Message, body: Json) -> None:
        self.started(event, text(body, "turn_id"))

    def _rolled_back(self, _: Message, body: Json) -> None:
        self.roll_back(number_in(body.get("num_turns")) or 0)

    def _renamed(self, _: Message, body: Json) -> None:
        self.builder.title = preview(text(body, "thread_name") or "") or self.builder.title
