"""Pairs tool calls with their results by id, and notes the calls that start a sub-agent."""

import re
from sys import intern
from typing import NamedTuple

from msgspec.structs import replace

from ..._model.entities import Record, Spawn
from ..._model.json_text import parse_json
from ..._model.text import preview
from ..values import string
from .content import arguments_of, blocks_in, count_images, kinds_of, text_of
from .cursor import Cursor
from .entries import Block, Entry, object_of
from .members import Task

_SPAWNING = frozenset(("Task", "Agent"))
_AGENT_NOTE = re.compile(r"^agentId: ([\w-]+)", re.MULTILINE)
_NO_CALL = "a tool result has no call in the log, so it is kept as context"


class _Stray(NamedTuple):
    """A result that came before its call, or without one."""

    record: Record
    chars: int


class Calls:
    def __init__(self, cursor: Cursor) -> None:
        self._cursor, self._builder, self._family = cursor, cursor.builder, cursor.member.family
        self._calls: dict[str, Record] = {}
        self._strays: dict[str, _Stray] = {}

    def call(self, block: Block, place: int, request: str | None, inherited: bool) -> bool:
        """`place` is the block's index in its line. False if the call is known already."""
        cursor, name, call_id = self._cursor, block.name, block.id or f"{self._cursor.id}#{place}"
        if known := self._calls.get(call_id):
            if known.request != request:
                self._builder.problem(f"the call id {preview(call_id)!r} is used twice, and counts once")
            return False
        arguments = arguments_of(block)
        self._calls[call_id] = record = Record(
            key=f"{cursor.agent}/call/{call_id}",
            agent=cursor.agent,
            kind="mcp" if name and name.startswith("mcp__") else "tool",
            turn=cursor.turn,
            request=request,
            name=name and intern(name),
            preview=preview(arguments),
            status="unfinished",
            start=cursor.time,
            estimated=True,
            inherited=inherited,
            call_id=block.id,
            lines=(self._builder.position,),
            note=place,
        )
        cursor.add(record)
        if name in _SPAWNING and not inherited:
            self._note_task(record, arguments)
        if call_id in self._strays:
            self._adopt(call_id, record)
        return True

    def result(self, entry: Entry, block: Block, seq: int) -> None:
        cursor, call_id, content = self._cursor, block.tool_use_id or "", block.content
        if isinstance(content, str):
            text, shown, images = content, preview(content), 0
        else:
            blocks = blocks_in(content)
            text, images = text_of(blocks), count_images(blocks)
            shown = preview(text or kinds_of(blocks))
        call = self._calls.get(call_id)
        if call is None:
            self._keep_stray(entry, block, shown, len(text), images, seq)
        elif call.status == "unfinished" or (block.is_error and call.status == "ok"):
            start, end = call.start, cursor.time
            if start is not None and end is not None and end < start:
                cursor.went_back(start, end)
                end = start
            self._calls[call_id] = call = replace(
                call,
                status="error" if block.is_error else "ok",
                end=end,
                result_preview=shown,
                result_chars=len(text),
                images=images,
                message_seq=seq,
                lines=(call.lines[0], self._builder.position),
            )
            self._builder.put(call)
            if call.name in _SPAWNING and call.key in self._builder.spawns:
                self._note_child(call, text)
        elif entry.type == "user" and cursor.keys[-1] != f"{cursor.agent}/{cursor.id}":
            cursor.event(entry)

    def _keep_stray(self, entry: Entry, block: Block, shown: str, chars: int, images: int, seq: int) -> None:
        cursor, call_id = self._cursor, block.tool_use_id or ""
        if call_id in self._strays:
            return
        record = cursor.instant(
            entry,
            # In a later page, its call may only be out of sight.
            "context" if cursor.history.from_top else "event",
            key=f"{cursor.agent}/result/{call_id or cursor.id}",
            name="tool_result",
            preview=shown,
            status="error" if block.is_error else "ok",
            images=images,
            message_seq=seq,
            note=call_id,
        )
        if call_id:
            self._strays[call_id] = _Stray(record, chars)
        if cursor.history.from_top:
            self._builder.problem(_NO_CALL)

    def _adopt(self, call_id: str, call: Record) -> None:
        result, chars = self._strays.pop(call_id)
        self._builder.problems.pop((result.lines[0], _NO_CALL), None)
        self._builder.put(replace(result, kind="event", message_seq=None))
        self._calls[call_id] = replace(
            call,
            status=result.status,
            end=None if result.end is None else max(result.end, call.start or 0),
            result_preview=result.preview,
            result_chars=chars,
            images=result.images,
            message_seq=result.message_seq,
            lines=(*call.lines, *result.lines),
        )
        self._builder.put(self._calls[call_id])

    def _note_task(self, call: Record, arguments: str) -> None:
        asked = parse_json(arguments)
        if isinstance(asked, dict) and isinstance(prompt := asked.get("prompt"), str) and call.call_id:
            label = preview(string(asked.get("description")) or string(asked.get("subagent_type")) or prompt)
            child = self._family.child_of_call.get(call.call_id)
            self._builder.spawns[call.key] = Spawn(
                call=call.key, child=child, label=label, task=preview(prompt)
            )
            self._family.tasks[call.call_id] = Task(call.agent, label, hash(prompt), call.start, child=child)

    def _note_child(self, call: Record, text: str) -> None:
        match object_of(self._cursor.line).get("toolUseResult"):
            case {"agentId": str(child)}:
                named: str | None = child
            case _:
                named = next(reversed(_AGENT_NOTE.findall(text)), None)
        task = self._family.tasks[call.call_id or ""]
        task.end, task.child = call.end, named or self._family.child_of_call.get(call.call_id or "")
        self._builder.spawns[call.key] = replace(self._builder.spawns[call.key], child=task.child)
        if named:
            self._builder.children[named] = True
