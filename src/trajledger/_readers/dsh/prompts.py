"""Tracks the system prompt, tools and options in force, and makes a record where they really change."""

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ..._model.text import preview
from .content import blocks_of, text_of
from .cursor import Cursor
from .events import HeaderEvent, MessageEvent, Replace, Route


class InForce(Struct, frozen=True):
    """Positions of the lines that hold the current setup."""

    # Where the parser started. Above 0, what is None may yet be on an earlier page.
    page: int
    header: int | None = None
    context: int | None = None
    system: int | None = None
    # Whether this page has touched the prompt, so that an earlier page's no longer holds.
    system_touched: bool = False


class Prompts:
    def __init__(self, cursor: Cursor, page: int, version: int) -> None:
        self.in_force = InForce(page)
        self.route = Route()
        self._cursor = cursor
        self._prompt_is_in_header = version < 3
        # System messages in the model's context, by sequence number: (position, text).
        self._messages: dict[int, tuple[int, str]] = {}
        self._system: str | None = None
        self._tools: list[bytes] | None = None
        self._change: _Change | None = None

    def settle(self) -> None:
        """Changes from here on belong to another request or attempt."""
        self._change = None

    def context(self) -> None:
        self.in_force = replace(self.in_force, context=self._cursor.builder.position)

    def header(self, event: HeaderEvent) -> None:
        change, header, position = self._begin(), event.data.header, self._cursor.builder.position
        tools = header.tools if isinstance(header.tools, list) else []
        self._tools = [msgspec.json.encode(tool, order="sorted") for tool in tools]
        self.route = header.config or Route()
        self.in_force = replace(self.in_force, header=position)
        if header.system is not None or (self._prompt_is_in_header and not self._messages):
            self._system = header.system or None
            self._set_system(position if header.system else None)
        self._publish(change, event.type)

    def message(self, event: MessageEvent) -> str | None:
        """Returns the key of the record that shows the change."""
        change, operation = self._begin(), event.surface_op
        entry = self._cursor.builder.position, text_of(blocks_of(event.data))
        name = -len(self._messages) - 1 if event.seq is None else event.seq
        placed = True
        if isinstance(operation, Replace):
            target = operation.span[0]
            placed = target in self._messages or not self.in_force.page
            if target in self._messages:
                self._messages = dict(
                    (name, entry) if k == target else (k, v) for k, v in self._messages.items()
                )
            elif placed:
                self._messages[name] = entry
        else:
            self._messages[name] = entry
        self._use_last_message()
        # Off the first page, the replaced prompt may be out of sight; a new text is a change all the same.
        change.certain |= bool(entry[1]) and bool(self.in_force.page)
        change.text = entry[1] if not placed and entry[1] else change.text
        self._publish(change, event.type)
        return change.key

    def shadow(self, seqs: list[int | tuple[int, int]]) -> None:
        """A compaction takes with it the appended prompts that it covers."""
        spans = [seq if isinstance(seq, tuple) else (seq, seq) for seq in seqs]
        left = {k: v for k, v in self._messages.items() if not any(a <= k <= b for a, b in spans)}
        if len(left) < len(self._messages):
            self._messages = left
            self._use_last_message()

    def _use_last_message(self) -> None:
        position, self._system = next((m for m in reversed(self._messages.values()) if m[1]), (None, None))
        self._set_system(position)

    def _set_system(self, position: int | None) -> None:
        self.in_force = replace(self.in_force, system=position, system_touched=True)

    def _begin(self) -> "_Change":
        self._change = self._change or _Change(self.in_force, self._system, self._tools)
        return self._change

    def _publish(self, change: "_Change", event_type: str) -> None:
        """One record gathers a request's changes, and stays hidden while they add up to nothing."""
        cursor, builder, before = self._cursor, self._cursor.builder, change.before
        whole = not before.page
        prompt_changed = change.certain or (
            self._system != change.system and (whole or change.system is not None)
        )
        tools_changed = (self._tools or []) != (change.tools or []) and (whole or change.tools is not None)
        changed = [name for name, flag in (("prompt", prompt_changed), ("tools", tools_changed)) if flag]
        if change.key is None:
            record = cursor.record("system")
            change.key = record.key
            builder.add(record)
        else:
            record = builder.get(change.key)
            record = replace(record, lines=(*record.lines, builder.position))
        text = (self._system or change.text) if prompt_changed else self._tool_changes(change)
        builder.put(
            replace(
                record,
                kind="system" if changed else "event",
                name="+".join(changed) or event_type,
                preview=preview(text or ""),
                note=(before, self.in_force),
            )
        )

    def _tool_changes(self, change: "_Change") -> str:
        old, new = _by_name(change.tools), _by_name(self._tools)
        added = [f"+{name}" for name in new if name not in old]
        edited = [f"~{name}" for name in new if old.get(name, new[name]) != new[name]]
        return " ".join([*added, *(f"−{name}" for name in old if name not in new), *edited])


class _Change(Struct):
    before: InForce
    system: str | None
    tools: list[bytes] | None
    key: str | None = None
    certain: bool = False
    text: str | None = None


def _by_name(tools: list[bytes] | None) -> dict[str, bytes]:
    decoded = ((msgspec.json.decode(tool), tool) for tool in tools or ())
    return {str(tool.get("name")): text for tool, text in decoded if isinstance(tool, dict)}
