"""Pairs tool calls and sub-calls with their results."""

import re
from sys import intern

from msgspec.structs import replace

from ..._model.entities import Record, Spawn, Status, elapsed
from ..._model.json_text import as_text, parse_json
from ..._model.text import preview
from .. import values
from ..core.messages import Block, count_images, text_of
from ..work.actions import action_and_target
from ..work.changes import growth_of
from ..work.endings import exit_code_of
from .cursor import Cursor
from .decoding import preview_of, result_of
from .events import CallData, Event
from .steps import Step

# Results that the harness invents after a crash. They copy the time of the last real event.
_CRASH_CODES = ("TOOL_OUTCOME_UNKNOWN", "TOOL_NOT_STARTED")
_ABORT_CODES = ("ABORTED", "ABORTED_BEFORE_DISPATCH")
# A policy decides at once, and its refusal is logged as a person's would be.
_LEAST_HUMAN_MS = 100
_SPAWNING = ("subagent", "subagent_fork")
_STARTED_CHILD = re.compile(r"started subagent (\S+)\s*")


class Calls:
    def __init__(self, cursor: Cursor, version: int) -> None:
        self._cursor, self._builder = cursor, cursor.builder
        # From format 3 on, a catalog names every child.
        self._has_catalog = version >= 3
        # Keys by call id, oldest first: some providers give every call the same id.
        self._open: dict[str | None, list[str]] = {}
        # By approval id: the key of the call, and when it was asked for.
        self._asked: dict[str | None, tuple[str, float | None]] = {}
        self._declined: set[str] = set()

    def abandon(self) -> None:
        """No call outlives its turn."""
        self._open, self._asked, self._declined = {}, {}, set()

    def running(self, call_id: str | None) -> Record | None:
        return self._builder.get(self._open[call_id][0]) if call_id in self._open else None

    def call(self, event: Event, declared: Block | None = None) -> None:
        """A call that has no line of its own is made of what its reply `declared`."""
        cursor, data, builder = self._cursor, event.data, self._builder
        if declared:
            call_id, name, arguments = declared.id, declared.name, declared.text
        else:
            call_id, name, arguments = data.call_id, data.name, as_text(data.arguments) or ""
        action, target = action_and_target(name, arguments)
        record = Record(
            key := f"{builder.agent}/{cursor.id}",
            builder.agent,
            "mcp" if name and name.startswith("mcp__") else "tool",
            cursor.turn,
            cursor.seq,
            cursor.inherited,
            (builder.position,),
            cursor.request,
            name and intern(name),
            preview(arguments),
            "unfinished",
            start=cursor.time,
            note=(cursor.in_force, arguments or None) if declared else cursor.in_force,
            call_id=call_id,
            action=action,
            target=target,
            step=cursor.step,
        )
        if action == "edit":
            record = replace(record, growth=growth_of(arguments))
        if not (event.kind == "tool/call" or declared):
            parent = self.running(data.parent_call_id) or self.running(data.root_call_id)
            parent_key, depth = (parent.key, parent.depth + 1) if parent else (None, 1)
            record = replace(record, kind="subtool", call_id=data.sub_call_id, parent=parent_key, depth=depth)
        builder.add(record)
        self._open.setdefault(record.call_id, []).append(key)
        # A foreground sub-agent's call returns no id, only the answer: what it asked for has to do.
        if '"prompt"' in arguments and not record.inherited:
            match parse_json(arguments):
                case {"description": str(label), "prompt": str(task)}:
                    self._builder.spawns[key] = Spawn(call=key, label=label, task=preview(task))

    def approval_asked(self, data: object) -> None:
        if call := self.running(values.text(data, "callId")):
            self._asked[values.text(data, "id")] = call.key, self._cursor.time

    def approval_decided(self, data: object) -> None:
        """The wait for a person is not the tool's time."""
        key, asked = self._asked.pop(values.text(data, "id"), (None, None))
        wait = elapsed(asked, self._cursor.time)
        if key is None or (wait is not None and wait < _LEAST_HUMAN_MS):
            return
        if values.text(data, "outcome") in ("rejected", "cancelled"):
            self._declined.add(key)
        call = self._builder.get(key)
        if wait and call.start is not None and call.status == "unfinished":
            self._builder.put(replace(call, start=call.start + wait, wait_ms=(call.wait_ms or 0) + wait))

    def result(self, event: Event, step: Step | None) -> str:
        """Returns the key of its call."""
        result, builder, closes_fork = result_of(event.data), self._builder, self._cursor.closing_fork
        call_id, code, text = result.call_id, result.failure and result.failure.code, text_of(result.blocks)
        invented, announced = closes_fork or code in _CRASH_CODES, call_id in self._open
        if not announced:
            blocks = step.blocks() if step and step.reply else ()
            named = next(
                (b for b in blocks if b.type == "call" and b.id == call_id), Block("call", id=call_id)
            )
            self.call(event, None if isinstance(event.data, CallData) else named)
            if not invented:
                builder.problem("a result has no call before it, so its duration is unknown")
        call = builder.get((waiting := self._open[call_id]).pop(0))
        if not waiting:
            del self._open[call_id]
        status: Status = "unfinished" if closes_fork else result.status
        if status == "error" and (call.key in self._declined or code in _ABORT_CODES):
            status = "cancelled"
        answered = replace(
            call,
            status=status,
            end=None if invented or not announced else builder.checked_end(call.start, event.time),
            result_preview=preview(text) if text else preview_of(result.blocks),
            result_chars=len(text),
            exit_code=exit_code_of(call, text, status) if call.action == "shell" else None,
            rejected=call.key in self._declined,
            images=count_images(result.blocks),
            message_seq=event.seq,
            lines=(*call.lines, builder.position) if announced else call.lines,
        )
        builder.put(answered)
        if call.key in builder.spawns or text.startswith("started"):
            self._note_child(call, text, result.status)
        return call.key

    def _note_child(self, call: Record, result: str, status: Status) -> None:
        builder, spawn = self._builder, self._builder.spawns.get(call.key)
        if not call.inherited and (started := _STARTED_CHILD.fullmatch(result)):
            # Any command can print these words, so only a call that gave a task promises a log.
            if spawn:
                builder.children.setdefault(started[1], True)
            builder.spawns[call.key] = Spawn(call=call.key, child=started[1])
        elif spawn and status == "ok" and call.name in _SPAWNING and not self._has_catalog:
            builder.spawns[call.key] = replace(spawn, has_log=True)
