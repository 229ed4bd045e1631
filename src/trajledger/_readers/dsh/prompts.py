"""Follows the system prompt, tools and options, and makes a record where they really change."""

from sys import intern
from typing import Any

from ..._model.json_text import json_text, parse_json
from ..._model.text import preview
from ..core.messages import text_of
from ..values import Json, fields, items
from .cursor import Cursor
from .decoding import message_of
from .events import Event, Replace
from .setups import InForce


class Prompts:
    def __init__(self, cursor: Cursor, version: int) -> None:
        self._cursor, self._prompt_is_in_header = cursor, version < 3
        # The system messages in the model's context, by sequence number.
        self._messages: dict[int, str] = {}
        # The record that gathers one request's changes. None once they belong to another request or attempt.
        self.key: str | None = None
        # Of those changes: what was in force before, and a prompt whose effect this page cannot tell.
        self._before, self._unsure = cursor.in_force, ""

    def header(self, event: Event, logged: Json) -> None:
        self._begin()
        header, system = fields(logged, "header"), event.data.header.system
        defaults = {"adapterDefaults": header["adapterDefaults"]} if header.get("adapterDefaults") else {}
        options, tools = fields(header, "config") | defaults, intern(json_text(header.get("tools", [])))
        self._cursor.in_force = self._cursor.in_force | {"options": options, "tools": tools}
        if system is not None or (self._prompt_is_in_header and not self._messages):
            self._set_system(system)
        self._publish(event)

    def message(self, event: Event) -> None:
        self._begin()
        text, messages = text_of(message_of(event).blocks), self._messages
        name = -len(messages) - 1 if event.seq is None else event.seq
        is_later_page = bool(self._before["page"])
        if not isinstance(operation := event.surface_op, Replace):
            messages[name] = text
        elif (target := operation.span[0]) in messages:
            self._messages = dict((name, text) if k == target else (k, v) for k, v in messages.items())
        elif not is_later_page:
            messages[name] = text
        # Off the first page, the replaced prompt may be out of sight; a new text is a change all the same.
        self._unsure = text if is_later_page and text else self._unsure
        self._use_last_message()
        self._publish(event)

    def shadow(self, seqs: list[int | tuple[int, int]]) -> None:
        """A compaction takes with it the appended prompts that it covers."""
        runs = [each for each in seqs if type(each) is tuple] if tuple in map(type, seqs) else []
        left = {
            k: v for k, v in self._messages.items() if not (k in seqs or any(a <= k <= b for a, b in runs))
        }
        if len(left) < len(self._messages):
            self._messages = left
            self._use_last_message()

    def _use_last_message(self) -> None:
        self._set_system(next(filter(None, reversed(self._messages.values())), None))

    def _set_system(self, text: str | None) -> None:
        self._cursor.in_force = self._cursor.in_force | {"system": intern(text) if text else None}

    def _begin(self) -> None:
        if self.key is None:
            self.key, self._before, self._unsure = self._cursor.add("system").key, self._cursor.in_force, ""

    def _publish(self, event: Event) -> None:
        """The record stays hidden while the changes add up to nothing."""
        before, now = self._before, self._cursor.in_force
        whole, was, system = not before["page"], before.get("system"), now.get("system")
        prompt_changed = self._unsure or (system != was and (whole or was is not None))
        old, new = (_tools(before), _tools(now)) if before.get("tools") != now.get("tools") else ([], [])
        tools_changed = old != new and (whole or "tools" in before)
        name = "+".join(part for part, flag in (("prompt", prompt_changed), ("tools", tools_changed)) if flag)
        shown = preview((system or self._unsure) if prompt_changed else _tool_changes(old, new))
        kind, note = "system" if name else "event", (before, now)
        self._cursor.extend(self.key or "", kind=kind, name=name or event.type, preview=shown, note=note)


def _tools(in_force: InForce) -> list[Any]:
    return items(parse_json(in_force.get("tools", "[]")))


def _tool_changes(*lists: list[Any]) -> str:
    old, new = ({str(tool.get("name")): tool for tool in each if isinstance(tool, dict)} for each in lists)
    added = [f"+{name}" for name in new if name not in old]
    edited = [f"~{name}" for name in new if old.get(name, new[name]) != new[name]]
    return " ".join([*added, *(f"−{name}" for name in old if name not in new), *edited])
