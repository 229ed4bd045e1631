"""Reads the lines of one thread in order, and hands each to the part that follows its kind of work."""

from collections.abc import Callable
from typing import Any

from ..._model.builder import Builder
from ..._model.json_text import TOO_DEEP, UnreadableJson
from ..._model.text import preview
from ..values import at
from . import shapes
from .calls import Calls
from .content import content_of, prompt_in, reasoning_of, text_of, text_or_empty, typed_text
from .cursor import Cursor
from .decoding import as_operation, decode_line, payload_on
from .header import Header, instructions_in
from .inheritance import GUESSED, Inheritance
from .meter import Meter
from .responses import Responses
from .turns import Turns


class CodexParser:
    def __init__(self, builder: Builder, header: Header, inheritance: Inheritance, offset: int) -> None:
        self._builder, self._header, self._inheritance = builder, header, inheritance
        self.cursor = cursor = Cursor(builder, offset)
        self._responses = Responses(cursor, header.provider)
        self._calls = Calls(cursor, self._responses)
        self.turns = Turns(cursor, self._responses, self._calls)
        self._meter = Meter(
            continues=bool(offset or header.base or header.forked_from or header.own_from_ordinal)
        )
        self._is_first = not offset
        self._data = b""
        self._handlers = self._handlers_by_type()
        cursor.inherited, builder.label = inheritance.is_copy, header.label
        builder.unknown.add("requests")

    def _handlers_by_type(self) -> dict[type, Callable[[Any], None]]:
        handlers: dict[type, Callable[[Any], None]] = {
            shapes.Message: self._message,
            shapes.Mail: self._mail,
            shapes.Reasoning: self._reasoning,
            shapes.Call: self._call,
            shapes.Output: self._output,
            shapes.TaskStarted: self._task_started,
            shapes.TaskComplete: self._task_complete,
            shapes.Error: lambda error: self.turns.failed(error.message or ""),
            shapes.Prompt: lambda prompt: self.turns.prompt(prompt.message or ""),
            shapes.Echo: self._echo,
            shapes.TokenCount: self._token_count,
            shapes.RolledBack: self._rolled_back,
            shapes.Completed: self._completed,
            shapes.SessionMeta: self._session_meta,
            shapes.Settings: self._settings,
            shapes.UsageRecord: self._usage_record,
            shapes.Compacted: self._responses.compaction,
            shapes.Other: self._other,
        }
        return {each: handlers[base] for base in handlers for each in (base, *base.__subclasses__())}

    def recall(self, line: bytes) -> None:
        """Takes the running sum and the model from a line just before the page."""
        match payload_on(line):
            case shapes.TokenCount(info=shapes.Counters() as counters):
                self._meter.count(counters, is_awaited=False)
            case shapes.UsageRecord() as record:
                self._meter.record(record)
            case shapes.Settings(model=model):
                self.cursor.model = model

    def feed(self, line: bytes) -> None:
        cursor, inheritance, self._data = self.cursor, self._inheritance, line
        try:
            decoded = decode_line(line)
            cursor.advance(decoded)
            if not inheritance.is_settled:
                self._follow_copy(decoded)
            if not self._is_first or not self._read_header():
                self._handlers[type(decoded.payload)](decoded.payload)
        except UnreadableJson as error:
            self._builder.lose(f"the line is {error}")
        except RecursionError:
            self._builder.lose(f"the line is {TOO_DEEP}")
        self._is_first = False

    def flush(self) -> None:
        """Every line is put into the builder as it is read."""

    def _follow_copy(self, line: shapes.Line) -> None:
        cursor, inheritance = self.cursor, self._inheritance
        was_guessed = inheritance.is_guessed
        inheritance.see(line, cursor.written)
        if inheritance.is_guessed and not was_guessed:
            self._builder.problem(GUESSED)
        cursor.inherited = inheritance.is_copy
        cursor.time = None if cursor.inherited else cursor.written

    def _read_header(self) -> bool:
        if self._header.is_stand_in:
            self._builder.lose("the rollout's first line is missing or damaged")
            return False
        instructions = instructions_in(self._data)
        if instructions:
            self._builder.add(self.cursor.record("system", None, preview(instructions)))
        else:
            self._keep("session_meta", self._header.id)
        return True

    def _keep(self, name: str | None, shown: Any = None) -> None:
        self._builder.add(self.cursor.record("event", name, preview(text_or_empty(shown))))

    # What the model received or produced

    def _message(self, item: shapes.Message) -> None:
        if item.role == "assistant":
            self._responses.item(text_of(item.content), None)
            self.turns.answered()
            return
        self.turns.message(item, may_be_prompt=item.role == "user")
        if (
            self._header.is_bare
            and self.cursor.written is None
            and (text := prompt_in(item, True)) is not None
        ):
            self.turns.prompt(text)

    def _mail(self, item: shapes.Mail) -> None:
        is_task = self._header.parent is not None and self.turns.awaits_prompt
        self.turns.message(item, may_be_prompt=is_task)
        if is_task:
            self.turns.prompt(typed_text(item.content))

    def _reasoning(self, item: shapes.Reasoning) -> None:
        self._responses.item(reasoning_of(item), "reasoning")
        self.turns.answered()

    def _call(self, item: shapes.Call) -> None:
        self._calls.call(item)
        self.turns.answered()

    def _output(self, item: shapes.Output) -> None:
        if self._calls.output(item):
            return
        cursor, shown = self.cursor, preview(text_of(content_of(item)))
        self._builder.add(cursor.record("context", "output", shown, cursor.to_context(cursor.key)))
        # Otherwise its call may lie in history that is not read.
        if not (cursor.context.offset or self._header.base or cursor.inherited):
            self._builder.problem("an output has no call before it, and is kept as context")

    # Usage

    def _token_count(self, event: shapes.TokenCount) -> None:
        usage = self._meter.count(event.info, self._responses.awaits_usage) if event.info else None
        if usage is None:
            self._keep("token_count")
        else:
            self._builder.unknown.discard("requests")
            self._responses.usage(usage, None, not self.cursor.in_task and self.cursor.ordinal is None)

    def _usage_record(self, record: shapes.UsageRecord) -> None:
        usage = self._meter.record(record)
        if usage is None:
            self._keep("token_usage_record", record.response_id)
        else:
            self._builder.unknown.discard("requests")
            self._responses.usage(usage, record.response_id, may_lead=False)

    # What the program observed

    def _task_started(self, event: shapes.TaskStarted) -> None:
        self.turns.started(event.turn_id)
        self._keep("task_started", event.turn_id)

    def _task_complete(self, event: shapes.TaskComplete) -> None:
        self._keep("turn_aborted" if isinstance(event, shapes.TurnAborted) else "task_complete", event.reason)
        if event.error:
            self.turns.failed(text_or_empty(at(event.error, "message") or event.error))
        self.turns.ended(event)

    def _echo(self, event: shapes.Echo) -> None:
        self._keep("agent_message" if type(event) is shapes.Echo else "agent_reasoning")

    def _rolled_back(self, event: shapes.RolledBack) -> None:
        self.turns.roll_back(event.num_turns)
        self._keep("thread_rolled_back", event.num_turns)

    def _completed(self, event: shapes.Completed) -> None:
        if (text := prompt_in(event)) is not None:
            self.turns.prompt(text)
        elif not self._calls.operation(event.item, self._data, event.started_at_ms, event.completed_at_ms):
            self._keep("item_completed", event.item.type)

    def _session_meta(self, meta: shapes.SessionMeta) -> None:
        self._keep("session_meta", meta.id)

    def _settings(self, settings: shapes.Settings) -> None:
        cursor = self.cursor
        cursor.model, cursor.settings = settings.model or cursor.model, self._builder.position
        self._responses.close()
        self.turns.named(settings.turn_id)
        self._keep("turn_context", settings.model)

    def _other(self, other: shapes.Other) -> None:
        name, value = other.name and preview(other.name), other.value
        if other.fault:
            self._builder.lose(
                f"{name or 'the line'} is malformed ({preview(other.fault)}); it is kept as an event"
            )
        elif name == "thread_settings_applied":
            model = at(value, "thread_settings", "model") or at(value, "model")
            self.cursor.model = model if isinstance(model, str) else self.cursor.model
        elif name == "thread_name_updated" and isinstance(title := at(value, "thread_name"), str):
            self._builder.title = preview(title)
        elif name and name.endswith(("_end", "_activity")):
            operation = as_operation(value)
            if operation and self._calls.operation(operation, self._data, None, None):
                return
        if other.is_item and not other.fault and name != "ghost_snapshot":
            self.cursor.to_context(self.cursor.key)
        self._keep(name, value)
