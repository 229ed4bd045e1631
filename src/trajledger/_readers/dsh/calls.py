"""Pairs tool calls and sub-calls with their results."""

import re
from sys import intern

from msgspec.structs import replace

from ..._model.entities import Kind, Record, Spawn, Status, elapsed
from ..._model.json_text import as_text, parse_json
from ..._model.text import preview
from .. import values
from ..work.actions import action_and_target
from ..work.endings import exit_code_of
from .content import count_images, describe, failure_of, result_of, text_of
from .cursor import Cursor
from .events import Block, CallEvent, MessageEvent, NoticeEvent
from .prompts import Prompts

# Results that the harness invents after a crash. They copy the time of the last real event.
_CRASH_CODES = ("TOOL_OUTCOME_UNKNOWN", "TOOL_NOT_STARTED")
_ABORT_CODES = ("ABORTED", "ABORTED_BEFORE_DISPATCH")
# A policy decides at once, and its refusal is logged as a person's would be.
_LEAST_HUMAN_MS = 100
_SPAWNING = ("subagent", "subagent_fork")
_STARTED_CHILD = re.compile(r"started subagent (\S+)\s*")


class Calls:
    def __init__(self, cursor: Cursor, prompts: Prompts, version: int) -> None:
        # From format 3 on, a catalog names every child.
        self._has_catalog = version >= 3
        self._cursor, self._builder, self._prompts = cursor, cursor.builder, prompts
        # Keys by call id, oldest first: some providers give every call the same id.
        self._open: dict[str | None, list[str]] = {}
        # By approval id: the key of the call, and when it was asked for.
        self._asked: dict[str | None, tuple[str, float | None]] = {}
        self._declined: set[str] = set()

    def abandon(self) -> None:
        """No call outlives its turn."""
        self._open.clear()
        self._asked.clear()
        self._declined.clear()

    def call(self, event: CallEvent) -> None:
        data = event.data
        self._start(data.call_id, data.name, as_text(data.arguments), None)

    def sub_call(self, event: CallEvent) -> None:
        data = event.data
        parent = self._running(data.parent_call_id) or self._running(data.root_call_id)
        self._start(data.sub_call_id, data.name, as_text(data.arguments), parent, "subtool")

    def job(self, event: NoticeEvent) -> bool:
        """Attach a process's own times to its call. False for a job that outlived it."""
        call = self._running(event.data.tool_call.call_id) if event.data.tool_call else None
        if call:
            self._builder.put(replace(call, lines=(*call.lines, self._builder.position)))
        return call is not None

    def approval_asked(self, data: object) -> None:
        if call := self._running(values.text(data, "callId")):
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

    def result(self, event: MessageEvent | CallEvent, declared: list[Block], closes_fork: bool) -> str:
        """Returns the key of its call."""
        call_id, blocks, failed = result_of(event.data)
        failure = failure_of(event.data.error)
        invented = closes_fork or (failure is not None and failure.code in _CRASH_CODES)
        announced = call_id in self._open
        if not announced:
            self._start_unannounced(event, call_id, declared, invented)
        call = self._builder.get(self._open[call_id].pop(0))
        if not self._open[call_id]:
            del self._open[call_id]
        text = text_of(blocks)
        status: Status = "unfinished" if closes_fork else "error" if failed else "ok"
        if status == "error" and (call.key in self._declined or (failure and failure.code in _ABORT_CODES)):
            status = "cancelled"
        self._builder.put(
            replace(
                call,
                status=status,
                end=None if invented or not announced else self._builder.checked_end(call.start, event.time),
                result_preview=preview(text or describe(blocks)),
                result_chars=len(text),
                exit_code=exit_code_of(call, text, status),
                rejected=call.key in self._declined,
                images=count_images(blocks),
                message_seq=event.seq,
                lines=(*call.lines, self._builder.position) if announced else call.lines,
            )
        )
        if not call.inherited and (started := _STARTED_CHILD.fullmatch(text)):
            # Any command can print these words, so only a call that gave a task promises a log.
            if call.key in self._builder.spawns:
                self._builder.children.setdefault(started[1], True)
            self._builder.spawns[call.key] = Spawn(call=call.key, child=started[1])
        elif (
            not (failed or self._has_catalog) and call.name in _SPAWNING and call.key in self._builder.spawns
        ):
            self._builder.spawns[call.key] = replace(self._builder.spawns[call.key], has_log=True)
        return call.key

    def _running(self, call_id: str | None) -> Record | None:
        return self._builder.get(self._open[call_id][0]) if call_id in self._open else None

    def _start_unannounced(
        self, event: MessageEvent | CallEvent, call_id: str | None, declared: list[Block], invented: bool
    ) -> None:
        if isinstance(event, CallEvent):
            self.sub_call(event)
        else:
            block = next((b for b in declared if b.type == "tool-call" and b.id == call_id), Block())
            self._start(call_id, block.name, as_text(block.arguments), None, keep_arguments=True)
        if not invented:
            self._builder.problem("a result has no call before it, so its duration is unknown")

    def _start(
        self,
        call_id: str | None,
        name: str | None,
        arguments: str | None,
        parent: Record | None,
        kind: Kind = "tool",
        keep_arguments: bool = False,
    ) -> None:
        cursor = self._cursor
        action, target = action_and_target(name, arguments)
        # Not by `cursor.record`, whose keywords cost as much as the rest of a call.
        record = Record(
            key=cursor.key(),
            agent=self._builder.agent,
            kind="mcp" if kind == "tool" and name and name.startswith("mcp__") else kind,
            turn=cursor.turn,
            step=cursor.step,
            seq=cursor.seq,
            request=cursor.request,
            parent=parent.key if parent else None,
            depth=parent.depth + 1 if parent else int(kind == "subtool"),
            name=name and intern(name),
            preview=preview(arguments or ""),
            status="unfinished",
            start=cursor.time,
            inherited=cursor.inherited,
            call_id=call_id,
            action=action,
            target=target,
            lines=(self._builder.position,),
            note=(self._prompts.in_force, arguments) if keep_arguments else self._prompts.in_force,
        )
        self._builder.add(record)
        self._open.setdefault(call_id, []).append(record.key)
        if arguments and '"prompt"' in arguments and not record.inherited:
            self._note_task(record.key, arguments)

    def _note_task(self, key: str, arguments: str) -> None:
        """A foreground sub-agent's call returns no id, only the answer: what it asked for has to do."""
        match parse_json(arguments):
            case {"description": str(label), "prompt": str(task)}:
                self._builder.spawns[key] = Spawn(call=key, label=label, task=preview(task))
