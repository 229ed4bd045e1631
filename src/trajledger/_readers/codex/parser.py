"""Names each line of a thread, and gives it to the part that follows its kind of work."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from ..._model.builder import Builder
from ..._model.entities import Record
from ..._model.json_text import TOO_DEEP, UnreadableJson, as_text, json_text, parse_json
from ..._model.text import preview
from ..._model.times import iso_milliseconds
from ..core.context import EMPTY, Context
from ..core.messages import Message, Place, SetupChange, text_of
from ..values import Json, fields, string, text
from ..work.asked import questions_in
from ..work.people import NONE_PICKED
from . import decoding
from .calls import PIECE
from .decoding import ITEM, USAGES, Line, line_or_none, messages_of, number_in, read_line
from .inheritance import GUESSED, Inheritance
from .meter import Meter
from .outcomes import answers_in
from .turns import TurnParser

ELSEWHERE = "the history that is kept in another rollout"


class RolloutParser(TurnParser):
    def __init__(
        self, builder: Builder, context: Context, numbers: Iterator[int], prompts: set[str], copy: Inheritance
    ) -> None:
        super().__init__(builder, context, numbers, prompts)
        header, self._copy, self._is_first = copy.header, copy, context.from_top
        self._options: Json | None = None
        # The arguments of those that are not answered yet, by call id.
        self._questions: dict[str | None, str] = {}
        self._meter = Meter(continues=header.continues or not context.from_top)
        # Whether the lines from here on are the thread's own.
        self._is_own, self._prefix, self._latest, self._uses = False, "", 0.0, dict[int, int]()
        self._timestamp: object = None
        self._written: float | None = None
        self.replies.provider, builder.label = header.provider, header.label
        self.replies.git_branch = header.metadata.git_branch
        builder.unknown.add("requests")
        if header.base and context.from_top:
            context.add_gap(0, ELSEWHERE)

    def follow_copy(self, lines: Iterable[bytes]) -> None:
        """Learns from the lines above the page whether it starts within a copy."""
        for line in filter(None, map(line_or_none, lines)):
            self._copy.see(line, iso_milliseconds(line.timestamp))
            if self._copy.is_settled:
                break

    def recall(self, data: bytes) -> None:
        """Takes the running sum and the settings from a line just before the page."""
        if (line := line_or_none(data)) is None:
            return
        if line.name in USAGES:
            with suppress(msgspec.ValidationError):
                self._meter.read(line.name, line.payload, is_awaited=False)
        elif line.name in ("thread_settings_applied", "turn_context"):
            self._settings(line)

    def enter_file(self, number: int) -> None:
        """A thread's later files use its ordinals again."""
        self._prefix, self._uses = f"{number}/" if number else "", {}

    def feed(self, line: bytes) -> None:
        """Lines are named by ordinal or else by time, so that a page names them as a whole read does."""
        try:
            read = read_line(line)
            if read.timestamp != self._timestamp or not self._written:
                self._timestamp = read.timestamp
                self._written = self.line.time = iso_milliseconds(read.timestamp)
                if self._written:
                    self._latest = self._written
                elif read.timestamp is not None:
                    self.builder.problem("the line's timestamp is no valid time")
            self.cursor.seq = name = read.ordinal
            if name is None:
                name = int(self._latest)
            if name in self._uses:
                self._uses[name] += 1
                self.cursor.id = f"{self._prefix}{name}.{self._uses[name]}"
            else:
                self._uses[name] = 0
                self.cursor.id = f"{self._prefix}{name}"
            if (self._is_own and read.name != "session_meta") or self._read_opening(read):
                (_ITEMS if read.type == ITEM else _EVENTS).get(read.name, _READ_MESSAGES)(self, read)
        except UnreadableJson as error:
            self.lose(f"the line is {error}")
            self._is_first = False
        except RecursionError:
            self.lose(f"the line is {TOO_DEEP}")

    def _read_opening(self, line: Line) -> bool:
        """A header, or a line that may be a copy. Whether it is still to be read as any other."""
        written, is_first, self._is_first = self._written, self._is_first, False
        is_header = line.name == "session_meta"
        is_joined = is_header and self._copy.is_settled and not is_first and self._join(line)
        if not (copy := self._copy).is_settled:
            was_guessed = copy.is_guessed
            copy.see(line, written)
            if copy.is_guessed and not was_guessed:
                self.builder.problem(GUESSED)
        # A copied line was stamped when it was copied.
        self.line.time = None if copy.is_copy else written
        self._is_own, self.line.inherited = copy.is_settled, copy.is_copy
        if is_first and not copy.header.is_stand_in:
            header = self._stamped(messages_of(line)[0])
            header.name, header.preview = "session_meta", copy.header.id
            header.setup = header.setup or SetupChange()
            self.system(header)
            return False
        if is_first:
            self.lose("the rollout's first line is missing or damaged")
        # A header that is copied or written again leaves the first one's instructions in force.
        if is_header and line.type != ITEM and not is_joined:
            self._keep(line.name, line.payload.get("id"))
            return False
        return True

    def _join(self, line: Line) -> bool:
        """Whether another rollout starts here, as in files that were joined."""
        if (copy := self._copy.of_next(line, self.builder.position, self._written)) is None:
            return False
        self._copy, self._meter = copy, Meter(copy.header.continues)
        self.leave_thread()
        self.context.move(self.builder.position, EMPTY)
        self.replies.git_branch = copy.header.metadata.git_branch
        self.replies.provider, self.replies.model, self.replies.tier = copy.header.provider, None, None
        return True

    def _keep(self, name: str | None, shown: object = None) -> None:
        shown = shown if shown is None or type(shown) is str else json_text(shown)
        self.cursor.event(self.line, name, preview(shown) if shown else "")

    def _malformed(self, name: str | None, fault: str, shown: object) -> None:
        self.lose(f"{name or 'the line'} is malformed ({preview(fault)}); it is kept as an event")
        self._keep(name, shown)

    def _stamped(self, message: Message) -> Message:
        message.time, message.inherited = self.line.time, self.line.inherited
        return message

    def _read_messages(self, line: Line) -> None:
        """A line whose name does not tell what it is."""
        role = (message := self._stamped((messages := messages_of(line))[0])).role
        if role == "user":
            self.prompt(message)
        elif role == "subtool":
            self._operation(message, line)
        elif role == "compaction":
            self._compacted(message, line, messages)
        elif role == "system":
            self.system(message)
        elif message.failure:
            self.failed(message)
        elif line.name is None:
            fault = "it has no type" if message.name is None else "it has no fields"
            self._malformed(message.name, fault, message.preview)
        else:
            if message.blocks:
                self.context.add(self.builder.position, self.cursor.key)
            self._keep(message.name, message.preview)

    # What the model received or produced

    def _message(self, line: Line) -> None:
        if line.payload.get("role") == "assistant":
            content = line.payload.get("content")
            self.answer(None if content in (None, []) else decoding.text_in(content))
        elif (item := self._stamped(decoding.input_in(line.name, line.payload))).role == "system":
            self.system(item)
        else:
            self._input(item, line)

    def _input(self, item: Message, line: Line) -> None:
        is_user = line.payload.get("role") == "user" and not item.is_command
        is_task = line.name == "agent_message" and self._copy.header.parent is not None and self.awaits_prompt
        self.given(item, may_be_prompt=is_user or is_task)
        is_bare = is_user and self._written is None and self._copy.header.is_bare
        if is_task or decoding.sets_goal(item) or (is_bare and item.name not in decoding.HARNESS):
            self.prompt(replace(item, preview=decoding.asked_in(decoding.typed_text(item))))

    def _reasoning(self, line: Line) -> None:
        reply = self.answer()
        reply.reasoning = reply.reasoning or decoding.reasoning_in(line.payload)

    def _call(self, line: Line) -> None:
        if self.calls.is_repeat(block := decoding.call_in(line.name, line.payload)):
            self.builder.problem("the call is repeated, and counts once")
            return
        if block.name == "request_user_input":
            self._questions[block.id] = block.text
        reply = self.answer(None, block.name or "")
        request = reply.request.key if reply.request else None
        reply.calls.append(self.calls.issue(block, self.line, line.name, line.payload, request))

    def _output(self, line: Line) -> None:
        result, reply = decoding.result_in(line.payload), self.replies.current
        result.time = time = self.line.time
        if (call := self.calls.output(result, reply is not None and reply.is_batch)) is None:
            # Codex gives the model some text of its own as the output of a named tool, with no call.
            name = None if result.call_id else preview(text(line.payload, "name") or "")
            result.role, result.name, result.status = "context", name or "output", "ok"
            self.said(self._stamped(replace(result, preview=text_of(result.blocks))))
            # Otherwise its call may lie in history that is not read.
            if self.context.from_top and not (name or self._copy.header.base or self.line.inherited):
                self.builder.problem("an output has no call before it, and is kept as context")
            return
        if call.call_id in self._questions:
            self._answered(call, result)
        if reply is None or not reply.is_batch:
            self.replies.close("ok")
        elif call.start and (reply.start or call.start) < call.start < (reply.end or 0):
            reply.end = call.start
        self.cursor.ready = time

    def _answered(self, call: Record, result: Message) -> None:
        """What a person wrote, and did not pick from the model's own options."""
        questions = questions_in(parse_json(self._questions.pop(call.call_id)))
        offered = {NONE_PICKED, *(option.text for each in questions for option in each.options)}
        if typed := "\n".join(each for each in answers_in(text_of(result.blocks)) if each not in offered):
            record = self.cursor.instant(self.line, "user", preview=preview(typed), call_id=call.call_id)
            self.builder.put(replace(record, note=1))

    def _compacted(self, message: Message, line: Line, messages: list[Message]) -> None:
        cursor, context, position, body = self.cursor, self.context, self.builder.position, line.payload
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

    def _completed(self, line: Line) -> None:
        kind = item.get("type") if type(item := line.payload.get("item")) is dict else None
        if kind in decoding.ECHOES:
            self.cursor.event(self.line, line.name, kind)
        elif kind == "ExitedReviewMode":
            self._review_ended(line)
        else:
            self._read_messages(line)

    def _echo(self, line: Line) -> None:
        self.cursor.event(self.line, line.name, "")

    def _operation(self, message: Message, line: Line) -> None:
        record, reply = self.calls.operation(message, line.payload), self.replies.current
        if record is None:
            self._keep(message.name, message.raw if message.preview is None else message.preview)
        elif record.depth and reply and reply.request is None and record.parent in reply.calls:
            reply.calls.append(record.key)

    def _usage(self, line: Line) -> None:
        name, body, reply = line.name, line.payload, self.replies.current
        try:
            usage = self._meter.read(name, body, reply is not None and reply.request is None)
        except msgspec.ValidationError as error:
            self._malformed(name, str(error), body.get("response_id"))
            return
        if usage is None:
            self._keep(name, body.get("response_id"))
        else:
            self.builder.unknown.discard("requests")
            self.replies.usage(self.line, usage, body, name == "token_count")

    def _task_started(self, line: Line) -> None:
        self.started(string(turn_id := line.payload.get("turn_id")))
        self._keep(line.name, turn_id)

    def _task_ended(self, line: Line) -> None:
        body, aborted_for = line.payload, None
        self._keep(line.name, reason := body.get("reason"))
        if error := body.get("error"):
            self.failed(decoding.failure_of(error))
        if line.name == "turn_aborted":
            aborted_for = preview(as_text(reason) or "") or "aborted"
        took, first_token_ms = map(number_in, map(body.get, ("duration_ms", "time_to_first_token_ms")))
        self.ended(string(body.get("turn_id")), aborted_for, took, first_token_ms)

    def _review_ended(self, line: Line) -> None:
        self.leave_review()
        self._read_messages(line)

    def _rolled_back(self, line: Line) -> None:
        self.roll_back(number_in(turns := line.payload.get("num_turns")) or 0)
        self._keep(line.name, turns)

    def _thread_changed(self, line: Line) -> None:
        if line.name == "thread_name_updated":
            self.builder.title = preview(text(line.payload, "thread_name") or "") or self.builder.title
        else:
            self._settings(line)
        self._read_messages(line)

    def _turn_context(self, line: Line) -> None:
        self._settings(line)
        self.replies.close("unfinished")
        self.settings_name(line.payload.get("turn_id"))
        if (options := decoding.options_in(line.payload)) == self._options:
            self._keep(line.name, string(options.get("model")))
        else:
            self._options = options
            self._read_messages(line)

    def _settings(self, line: Line) -> None:
        replies, settings = self.replies, line.payload
        if line.name == "thread_settings_applied":
            settings = fields(settings, "thread_settings") or settings
            # They name no tier for the standard one.
            replies.provider, replies.tier = text(settings, "model_provider_id") or replies.provider, None
        replies.model = string(settings.get("model")) or replies.model
        replies.tier = string(settings.get("service_tier")) or replies.tier
        if "approval_policy" in settings:
            self.calls.may_ask = settings["approval_policy"] != "never"


# By name. Most lines need no message, and their name tells what they are.
_Readers = dict[str, Callable[[RolloutParser, Line], None]]
_READ_MESSAGES = RolloutParser._read_messages
_ITEMS: _Readers = {
    **dict.fromkeys(decoding.MESSAGES, RolloutParser._message),
    "reasoning": RolloutParser._reasoning,
    **dict.fromkeys(decoding.CALLS, RolloutParser._call),
    **dict.fromkeys(decoding.OUTPUTS, RolloutParser._output),
}
_EVENTS: _Readers = {
    **dict.fromkeys(USAGES, RolloutParser._usage),
    **dict.fromkeys(("agent_message", "agent_reasoning"), RolloutParser._echo),
    **dict.fromkeys(("task_complete", "turn_aborted"), RolloutParser._task_ended),
    "task_started": RolloutParser._task_started,
    "item_completed": RolloutParser._completed,
    "turn_context": RolloutParser._turn_context,
    "exited_review_mode": RolloutParser._review_ended,
    "thread_rolled_back": RolloutParser._rolled_back,
    **dict.fromkeys(("thread_settings_applied", "thread_name_updated"), RolloutParser._thread_changed),
}
