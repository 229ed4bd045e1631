"""Reads the events of one stream in order, and hands each to the part that follows its kind of work."""

from collections.abc import Callable
from typing import Any

import msgspec
from msgspec.structs import replace

from ..._model.builder import Builder
from ..._model.entities import MAIN_AGENT, Kind, Status, Turn
from ..._model.json_text import TOO_DEEP, UnreadableJson, decode, json_text, parse_json
from ..._model.text import preview
from . import events
from .calls import Calls
from .compactions import Compactions
from .content import blocks_of, count_images, describe, producer_of, source_of
from .cursor import Cursor
from .decoding import data_of, decode_event
from .events import CallEvent, ChunkEvent, Event, HeaderEvent, MessageEvent, NoticeEvent, Place, PlaceEvent
from .header import LATEST_VERSION, SessionHeader
from .pages import Pages
from .prompts import Prompts
from .steps import Step

_TURN_STATUS: dict[str | None, Status] = {
    "error": "error",
    "blocked": "error",
    "aborted": "cancelled",
    "disposed": "cancelled",
    "interrupted": "unfinished",
    "forked": "unfinished",
}


class DshParser:
    def __init__(
        self, builder: Builder, header: SessionHeader, pages: Pages, start: int, stop: int | None
    ) -> None:
        self._builder, self._header, self._pages, self._stop = builder, header, pages, stop
        self._cursor = Cursor(builder, at_start=start == 0)
        self._prompts = Prompts(self._cursor, start, header.version)
        self._calls = Calls(self._cursor, self._prompts, header.version)
        self._compactions = Compactions(self._cursor, self._prompts)
        self._step: Step | None = None
        self._awaits_header = start == 0
        # Until the session is given a name, its first prompt serves.
        self._takes_title = start == 0 and builder.agent == MAIN_AGENT
        self._line = b""
        self._events_read, self._seed_length = 0, header.seed_length or 0
        # A fork taken mid-turn closes the copied work after its marker.
        self._closing_fork = False
        self._unknown_types: set[str] = set()
        self._handlers = self._handlers_by_name()

    def _handlers_by_name(self) -> dict[str, Callable[[Any], None]]:
        compactions = self._compactions
        stages = (compactions.start, compactions.summary, compactions.end, compactions.prune)
        return {
            "turn/start": self._turn_start,
            "turn/end": self._turn_end,
            "step/start": self._step_start,
            "step/end": self._step_end,
            "request/header": self._request_header,
            "request/context": self._request_context,
            "system/message": self._system_message,
            "assistant/attempt": self._attempt,
            "assistant/message": self._reply,
            "tool/call": self._calls.call,
            "tool/result": self._result,
            "session/end-seed": self._end_seed,
            "session/title": self._title,
            "image/offload": self._offload,
            "subagent/descriptor": self._descriptor,
            **dict.fromkeys(("user/message", "steering/message", "developer/message"), self._message),
            **dict.fromkeys(("assistant/chunk", *events.PACKED_TYPES), self._chunk),
            **dict.fromkeys(("llm/retry", "llm/retry-started"), self._retry),
            **dict.fromkeys(("tool/code-dispatch-start", "tool/ptc-dispatch-start"), self._calls.sub_call),
            **dict.fromkeys(("tool/code-dispatch", "tool/ptc-dispatch"), self._result),
            **dict.fromkeys(("subagent/catalog", "tool-workflow/agent-start"), self._child),
            **dict.fromkeys(("job/registered", "job/settled"), self._job),
            **{
                f"{name}/{stage}": handler
                for name in events.COMPACTION_NAMES
                for stage, handler in zip(events.COMPACTION_STAGES, stages, strict=True)
            },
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
            seq, time, count = event.seq, event.time, 1
            if seq is None and isinstance(event, ChunkEvent):
                seq, time, count = event.seq0, event.time0, event.data.members
            if self._advance(event.type, seq, time, count):
                self._handlers[event.type](event)
        except RecursionError:
            self._builder.lose(f"the line is {TOO_DEEP}")

    def _mended(self, line: bytes) -> Event | None:
        try:
            return decode_event(line)
        except msgspec.ValidationError as error:
            self._other(line, error)
        except UnreadableJson as error:
            self._builder.lose(f"the line is {error}")
        return None

    def flush(self) -> None:
        if self._step:
            self._step.flush()
        if self._stop is not None:
            self._pages.in_force_at[self._stop] = self._prompts.in_force

    def _is_header(self, line: bytes) -> bool:
        self._awaits_header = False
        if self._header.version > LATEST_VERSION:
            self._builder.problem(
                f"format {self._header.version} is newer than {LATEST_VERSION}, the latest known"
            )
        value = parse_json(line)
        if self._header.damaged and isinstance(value, dict):
            self._builder.lose("the session's header is missing or damaged")
        return isinstance(value, dict) and value.get("type") == "session"

    def _advance(self, kind: str, seq: int | None, time: float | None, count: int = 1) -> bool:
        cursor = self._cursor
        cursor.inherited = (
            self._closing_fork
            or self._builder.position <= self._pages.seed_end
            or (self._events_read if seq is None else seq) < self._seed_length
        )
        self._events_read += count
        return cursor.advance(kind, seq, time, count)

    def _other(self, line: bytes, error: msgspec.ValidationError) -> None:
        """Keep what we do not understand as a hidden record."""
        try:
            event = decode(line, events.OTHER)
        except (msgspec.ValidationError, UnreadableJson) as envelope_error:
            self._builder.lose(f"the line is not a valid event ({preview(str(envelope_error))})")
            if isinstance(envelope_error, msgspec.ValidationError) and self._advance("", None, None):
                self._keep(None, parse_json(line))
            return
        if not self._advance(event.type, event.seq, event.time):
            return
        if event.type in events.CLASSES:
            self._builder.lose(f"{event.type} is malformed ({preview(str(error))}); it is kept as an event")
        elif not (event.ignorable or events.is_lifecycle(event.type) or event.type in self._unknown_types):
            self._unknown_types.add(event.type)
            self._builder.problem(f"unknown event type {preview(event.type)!r}; these are kept as events")
        elif event.type == "approval/asked":
            self._calls.approval_asked(event.data)
        elif event.type == "approval/decided":
            self._calls.approval_decided(event.data)
        self._keep(event.type, event.data)

    def _keep(self, name: str | None, data: Any) -> None:
        text = preview(json_text(data))
        self._builder.add(self._cursor.record("event", name=name, preview=text))

    def _keep_event(self, event: Event) -> None:
        self._keep(event.type, data_of(self._line))

    # Turns and steps

    def _turn_start(self, event: PlaceEvent) -> None:
        self._leave_turn()
        self._builder.checkpoint()
        self._enter_turn(event.data.turn, event.time)
        self._keep_event(event)

    def _enter_turn(self, number: int | None, start: float | None) -> None:
        self._cursor.turn = number
        if number is not None and not self._cursor.inherited and self._builder.turn(number) is None:
            self._builder.put_turn(Turn(number=number, start=start))

    def _turn_end(self, event: PlaceEvent) -> None:
        reason = event.data.reason or events.Reason()
        if self._step:
            self._step.end_turn(reason, event.time)
        if turn := self._builder.turn(self._cursor.turn):
            status = _TURN_STATUS.get(reason.kind, "ok")
            end = None if status == "unfinished" else self._builder.checked_end(turn.start, event.time)
            self._builder.put_turn(replace(turn, status=status, outcome=reason.kind, end=end))
        self._keep_event(event)
        self._leave_turn()

    def _leave_turn(self) -> None:
        self._leave_step()
        self._calls.abandon()
        self._cursor.turn = None
        if self._closing_fork:
            self._closing_fork = self._cursor.inherited = False

    def _step_start(self, event: PlaceEvent) -> None:
        self._open_step(event.data, event.time)

    def _open_step(self, place: Place, start: float | None) -> Step:
        cursor = self._cursor
        if self._closing_fork or (place.turn is not None and place.turn != cursor.turn):
            turn = cursor.turn if place.turn is None else place.turn
            self._leave_turn()
            self._enter_turn(turn, None)
        self._leave_step()
        self._builder.checkpoint()
        cursor.step = place.step
        self._step = Step(cursor, self._prompts, start)
        cursor.request = self._step.key
        return self._step

    def _step_end(self, event: PlaceEvent) -> None:
        if self._step:
            self._step.end(event.time)
        self._cursor.step = self._cursor.request = None

    def _leave_step(self) -> None:
        if self._step:
            self._step.flush()
        self._step = self._cursor.step = self._cursor.request = None
        self._prompts.settle()
        self._compactions.abandon()

    def _step_of(self, place: Place) -> Step:
        """The step that some model output belongs to. Where its start is lost, it begins here."""
        step = self._step
        self._prompts.settle()
        if (
            step
            and step.blocks is None
            and place.turn in (None, step.turn)
            and place.step in (None, step.number)
        ):
            return step
        self._builder.problem("model output has no step/start before it, so the request's start is unknown")
        return self._open_step(place, None)

    # Model input and output

    def _request_header(self, event: HeaderEvent) -> None:
        self._prompts.header(event)
        self._touch_step()

    def _system_message(self, event: MessageEvent) -> None:
        self._add_to_input(event, self._prompts.message(event))
        self._touch_step()

    def _request_context(self, event: NoticeEvent) -> None:
        self._prompts.context()
        self._touch_step()
        self._keep_event(event)

    def _touch_step(self) -> None:
        if self._step and self._cursor.request:
            self._step.touch()
            self._step.input_changed()

    def _add_to_input(self, event: MessageEvent, key: str | None) -> None:
        self._cursor.surface.add(event, self._builder.position, key)
        if self._step and self._cursor.request:
            self._step.input_changed()

    def _offload(self, event: NoticeEvent) -> None:
        self._cursor.surface.offload(event)
        self._keep_event(event)

    def _message(self, event: MessageEvent) -> None:
        blocks, producer = blocks_of(event.data), producer_of(source_of(event.data))
        kind: Kind = "user" if producer in ("user", None) and event.type != "developer/message" else "context"
        record = self._cursor.record(
            kind,
            name=None if kind == "user" else producer or "developer",
            preview=preview(describe(blocks)),
            images=count_images(blocks),
            message_seq=event.seq,
        )
        if kind == "user" and self._takes_title and not (self._builder.title or self._builder.label):
            self._builder.title = record.preview or None
        checkpoint_of = self._compactions.request if isinstance(event.surface_op, events.Replace) else None
        self._builder.add(replace(record, request=checkpoint_of) if checkpoint_of else record)
        self._add_to_input(event, record.key)

    def _chunk(self, event: ChunkEvent) -> None:
        self._step_of(event.data).chunk(event)

    def _attempt(self, event: MessageEvent) -> None:
        self._step_of(event.data).attempt(event)

    def _retry(self, event: events.RetryEvent) -> None:
        self._step_of(event.data).retry(event)

    def _reply(self, event: MessageEvent) -> None:
        step = self._step_of(event.data)
        step.message(event)
        self._add_to_input(event, step.reply_key)

    def _result(self, event: MessageEvent | CallEvent) -> None:
        if isinstance(event, MessageEvent) and isinstance(event.surface_op, events.Replace):
            key = self._compactions.pruned_result(event)
        else:
            key = self._calls.result(event, (self._step and self._step.blocks) or [], self._closing_fork)
        if isinstance(event, MessageEvent):
            self._add_to_input(event, key)

    # Notices

    def _job(self, event: NoticeEvent) -> None:
        if not self._calls.job(event):
            self._keep_event(event)

    def _title(self, event: NoticeEvent) -> None:
        self._builder.title = event.data.title or self._builder.title
        self._keep_event(event)

    def _descriptor(self, event: NoticeEvent) -> None:
        if not self._cursor.inherited:
            self._builder.label = event.data.label
        self._keep_event(event)

    def _child(self, event: NoticeEvent) -> None:
        if event.data.child_id and not self._cursor.inherited:
            self._builder.children[event.data.child_id] = event.data.mode != "external"
        self._keep_event(event)

    def _end_seed(self, event: NoticeEvent) -> None:
        """Without `inherited`, the marker only says that the session was reopened."""
        if event.data.inherited and self._header.is_seeded is not False:
            self._pages.seed_end = max(self._pages.seed_end, self._builder.position)
            self._builder.inherit_all()
            self._cursor.inherited = True
            self._compactions.abandon()
            self._closing_fork = self._cursor.turn is not None
            if self._step:
                self._step.inherit()
        self._keep_event(event)
