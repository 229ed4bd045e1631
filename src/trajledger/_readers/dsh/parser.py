"""Reads the events of one stream in order, and hands each to the part that follows its kind of work."""

from collections.abc import Callable
from typing import Any

import msgspec
from msgspec.structs import replace

from ..._model.builder import Builder
from ..._model.entities import MAIN_AGENT, Status, Turn
from ..._model.json_text import TOO_DEEP, UnreadableJson, decode, json_text, parse_json
from ..._model.text import preview
from ..core.messages import count_images
from . import events
from .attempts import OUTPUT_KINDS
from .calls import Calls
from .compactions import Compactions
from .cursor import Cursor
from .decoding import data_of, decode_event, message_of, preview_of
from .events import CompactionData, Event, NoticeData, Piece, Place, Reason, Replace
from .header import LATEST_VERSION, SessionHeader
from .prompts import Prompts
from .setups import Pages
from .steps import Step

_NO_STEP = "model output has no step/start before it, so the request's start is unknown"
_TURN_STATUS: dict[str | None, Status] = {
    "error": "error",
    "blocked": "error",
    "aborted": "cancelled",
    "disposed": "cancelled",
    "interrupted": "unfinished",
    "forked": "unfinished",
}
# Families of lifecycle and state events, which are kept as they are.
_LIFECYCLE = frozenset({
    "agent", "agent-preset", "approval", "command", "deliverables", "feedback", "goal", "hook", "image",
    "job", "model", "permission", "plan", "sandbox", "schedule", "session", "session-log-deepseek",
    "subagent", "team", "todo", "tool-workflow", "web", "working-directory", "workspace",
})  # fmt: skip


class DshParser:
    def __init__(
        self, builder: Builder, header: SessionHeader, pages: Pages, start: int, stop: int | None
    ) -> None:
        self._builder, self._header, self._pages, self._stop = builder, header, pages, stop
        self._cursor = cursor = Cursor(builder, pages, start, header.seed_length or 0)
        self._prompts, self._calls = Prompts(cursor, header.version), Calls(cursor, header.version)
        self._compactions = Compactions(cursor)
        self._step: Step | None = None
        self._awaits_header = start == 0
        # Until the session is given a name, its first prompt serves.
        self._takes_title = start == 0 and builder.agent == MAIN_AGENT
        self._line = b""
        self._unknown_types: set[str] = set()
        self._handlers: dict[str, Callable[[Event], None]] = {
            **dict.fromkeys(events.KINDS[NoticeData], self._notice),
            "turn/start": self._turn_start,
            "turn/end": self._turn_end,
            "step/start": self._step_start,
            "step/end": self._step_end,
            **dict.fromkeys(("request/header", "request/context", "system/message"), self._setup),
            **dict.fromkeys(("user/message", "developer/message"), self._message),
            **dict.fromkeys(OUTPUT_KINDS, self._output),
            **dict.fromkeys(events.KINDS[CompactionData], self._compaction),
            **dict.fromkeys(("tool/call", "tool/ptc-dispatch-start"), self._calls.call),
            "tool/result": self._result,
            "tool/ptc-dispatch": self._sub_result,
        }

    def feed(self, line: bytes) -> None:
        if self._awaits_header and self._is_header(line):
            return
        self._line = line
        try:
            try:
                event = events.DECODER.decode(line)
            except (msgspec.MsgspecError, ValueError):
                if not (mended := self._mended(line)):
                    return
                event = mended
            if event.seq is None and type(event.data) is Piece:
                is_new = self._cursor.advance(event.type, event.seq0, event.time0, event.data.members)
            else:
                is_new = self._cursor.advance(event.type, event.seq, event.time)
            if is_new:
                self._handlers[event.kind](event)
        except RecursionError:
            self._builder.lose(f"the line is {TOO_DEEP}")

    def flush(self) -> None:
        if self._step and self._step.is_changed:
            self._step.flush()
        if self._stop is not None:
            self._pages.in_force_at[self._stop] = self._cursor.in_force

    def _is_header(self, line: bytes) -> bool:
        self._awaits_header, value = False, parse_json(line)
        if (version := self._header.version) > LATEST_VERSION:
            self._builder.problem(f"format {version} is newer than {LATEST_VERSION}, the latest known")
        if self._header.damaged and isinstance(value, dict):
            self._builder.lose("the session's header is missing or damaged")
        return isinstance(value, dict) and value.get("type") == "session"

    def _mended(self, line: bytes) -> Event | None:
        try:
            return decode_event(line)
        except msgspec.ValidationError as error:
            self._other(line, error)
        except UnreadableJson as error:
            self._builder.lose(f"the line is {error}")
        return None

    def _other(self, line: bytes, error: msgspec.ValidationError) -> None:
        """Keep what we do not understand as a hidden record."""
        try:
            event = decode(line, events.OTHER)
        except (msgspec.ValidationError, UnreadableJson) as envelope_error:
            self._builder.lose(f"the line is not a valid event ({preview(str(envelope_error))})")
            if isinstance(envelope_error, msgspec.ValidationError) and self._cursor.advance("", None, None):
                self._keep(None, parse_json(line))
            return
        if not self._cursor.advance(name := event.type, event.seq, event.time):
            return
        if name in events.CLASSES:
            self._builder.lose(f"{name} is malformed ({preview(str(error))}); it is kept as an event")
        elif not (event.ignorable or name.partition("/")[0] in _LIFECYCLE or name in self._unknown_types):
            self._unknown_types.add(name)
            self._builder.problem(f"unknown event type {preview(name)!r}; these are kept as events")
        elif name == "approval/asked":
            self._calls.approval_asked(event.data)
        elif name == "approval/decided":
            self._calls.approval_decided(event.data)
        self._keep(name, event.data)

    def _keep(self, name: str | None, data: Any) -> None:
        self._cursor.add("event", request=None, name=name, preview=preview(json_text(data)))

    # Turns and steps

    def _turn_start(self, event: Event) -> None:
        self._enter_turn(event.data.turn, event.time)
        self._keep(event.type, data_of(self._line))

    def _enter_turn(self, number: int | None, start: float | None) -> None:
        self._leave_turn()
        self._builder.checkpoint()
        self._cursor.turn = number
        if number is not None and not self._cursor.inherited and self._builder.turn(number) is None:
            self._builder.put_turn(Turn(number=number, start=start))

    def _turn_end(self, event: Event) -> None:
        reason = event.data.reason or Reason()
        if self._step:
            self._step.end_turn(reason, event.time)
        if turn := self._builder.turn(self._cursor.turn):
            status = _TURN_STATUS.get(reason.kind, "ok")
            end = None if status == "unfinished" else self._builder.checked_end(turn.start, event.time)
            self._builder.put_turn(replace(turn, status=status, outcome=reason.kind, end=end))
        self._keep(event.type, data_of(self._line))
        self._leave_turn()

    def _leave_turn(self) -> None:
        self._leave_step()
        self._calls.abandon()
        self._cursor.turn = None
        if self._cursor.closing_fork:
            self._cursor.closing_fork = self._cursor.inherited = False

    def _step_start(self, event: Event) -> None:
        self._open_step(event.data, event.time)

    def _open_step(self, place: Place, start: float | None) -> Step:
        cursor = self._cursor
        if cursor.closing_fork or (place.turn is not None and place.turn != cursor.turn):
            self._enter_turn(cursor.turn if place.turn is None else place.turn, None)
        self._leave_step()
        self._builder.checkpoint()
        cursor.step = place.step
        self._step = Step(cursor, start)
        cursor.request = self._step.key
        return self._step

    def _step_end(self, event: Event) -> None:
        if self._step:
            self._step.end(event.time)
        self._cursor.step = self._cursor.request = None

    def _leave_step(self) -> None:
        if self._step and self._step.is_changed:
            self._step.flush()
        self._step = self._cursor.step = self._cursor.request = self._prompts.key = None
        self._compactions.abandon()

    # Model input and output

    def _setup(self, event: Event) -> None:
        cursor = self._cursor
        if event.kind == "request/header":
            self._prompts.header(event, data_of(self._line))
        elif event.kind == "system/message":
            self._prompts.message(event)
            cursor.surface.add(event, self._builder.position, self._prompts.key)
        else:
            cursor.in_force = cursor.in_force | {"context": (data := data_of(self._line))}
            self._keep(event.type, data)
        if self._step and cursor.request and not self._step.reply:
            self._step.input_changed(is_own_line=True)

    def _add_to_input(self, event: Event, key: str | None) -> None:
        self._cursor.surface.add(event, self._builder.position, key)
        if self._step and not self._step.reply and self._cursor.request:
            self._step.input_changed(is_own_line=False)

    def _message(self, event: Event) -> None:
        message, builder = message_of(event), self._builder
        is_user = message.role == "user"
        checkpoint_of = self._compactions.open if type(event.surface_op) is Replace else None
        record = self._cursor.add(
            "user" if is_user else "context",
            request=checkpoint_of.key if checkpoint_of else self._cursor.request,
            name=None if is_user else message.name or "developer",
            preview=preview_of(message.blocks),
            images=count_images(message.blocks),
            message_seq=event.seq,
        )
        if is_user and self._takes_title and not (builder.title or builder.label):
            builder.title = record.preview or None
        self._add_to_input(event, record.key)

    def _output(self, event: Event) -> None:
        """Where the start of its step is lost, that begins here."""
        step, place, self._prompts.key = self._step, event.data, None
        is_in_step = step and place.turn in (None, step.turn) and place.step in (None, step.number)
        if not step or step.reply or not is_in_step:
            self._builder.problem(_NO_STEP)
            step = self._open_step(place, None)
        step.output(event)
        if step.reply:
            self._cursor.surface.add(event, self._builder.position, step.reply_key)

    def _result(self, event: Event) -> None:
        if type(event.surface_op) is Replace:
            self._add_to_input(event, self._compactions.pruned_result(event))
        else:
            self._add_to_input(event, self._calls.result(event, self._step))

    def _sub_result(self, event: Event) -> None:
        self._calls.result(event, self._step)

    def _compaction(self, event: Event) -> None:
        self._compactions.read(event)
        if event.kind == "compaction/summary":
            self._prompts.shadow(event.data.shadowed_seqs or [])

    def _notice(self, event: Event) -> None:
        data: NoticeData = event.data
        builder, cursor = self._builder, self._cursor
        match event.kind:
            # A process's own times belong to its call, unless it outlived that.
            case "job/registered" | "job/settled" if data.tool_call:
                if call := self._calls.running(data.tool_call.call_id):
                    cursor.extend(call.key)
                    return
            case "image/offload":
                cursor.surface.offload(data)
            case "session/title":
                builder.title = data.title or builder.title
            case "subagent/descriptor" if not cursor.inherited:
                builder.label = data.label
            case "subagent/catalog" | "tool-workflow/agent-start" if data.child_id and not cursor.inherited:
                builder.children[data.child_id] = data.mode != "external"
            # Without `inherited`, the marker only says that the session was reopened.
            case "session/end-seed" if data.inherited and self._header.is_seeded is not False:
                self._end_seed()
        self._keep(event.type, data_of(self._line))

    def _end_seed(self) -> None:
        self._pages.seed_end = max(self._pages.seed_end, self._builder.position)
        self._builder.inherit_all()
        self._cursor.inherited, self._cursor.closing_fork = True, self._cursor.turn is not None
        self._compactions.abandon()
        if self._step:
            self._step.inherit()
