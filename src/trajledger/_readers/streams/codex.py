"""`codex exec --json`: the items of each turn, with no prompt, request, model or time."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from ..._model.builder import Builder
from ..._model.entities import NO_USAGE, Metadata, Reported, SumKind, Usage
from ..._model.json_text import as_text, json_text
from ..._model.text import preview
from ..._storage.lines import Lines
from ..base import Listing
from ..core.context import Context
from ..core.dialects import blocks_of, failure_in
from ..core.lines import OneFileLog
from ..core.messages import Block, Message, Response, text_of
from ..core.pictures import Pictures
from ..values import Json, at, count, exit_code, fields, items, text, word
from .printed import PrintedAgent, PrintedParser, PrintedReader, failed, said

_CALLS = ("command_execution", "file_change", "mcp_tool_call", "web_search", "collab_tool_call")
_ARGUMENTS = ("changes", "query", "prompt", "receiver_thread_ids")
_TOKENS = ("input", "cached_input", "cache_write_input", "output", "reasoning_output")
# Codex prints no time, but its sum grows from run to run.
_RUNNING_SUM = rb'"turn\.completed", ?"usage": ?\{"input_tokens": ?(\d{1,15})'
_WRAPPED = re.compile(r"\S*sh -l?c (?:'([^']*)'$|(\w+)$|(?=.))")


class CodexAgent(PrintedAgent):
    metadata = Metadata(agent_name="Codex")

    def messages_of(self, entry: Json) -> list[Message]:
        kind = text(entry, "type") or "unknown"
        if item := fields(entry, "item"):
            return _of_item(item, kind)
        event = Message("event", name=preview(kind), preview=word(entry, "thread_id") or "")
        if kind == "turn.completed":
            event.ends_turn = "ok", "completed"
        elif kind == "turn.failed":
            event.ends_turn = "error", "failed"
            return [_failure(text(entry, "error", "message")), event]
        return [_failure(text(entry, "message"))] if kind == "error" else [event]

    def new_parser(self, builder: Builder, context: Context, turn_numbers: Iterator[int]) -> PrintedParser:
        builder.unknown.add("requests")
        return _Parser(builder, context, turn_numbers, self)


def _failure(message: str | None) -> Message:
    failure = failure_in(message or "error")
    return failed(failure.code, failure.message)


def _of_item(item: Json, stage: str) -> list[Message]:
    kind, is_done = word(item, "type", "item_type") or "unknown", stage == "item.completed"
    if kind in _CALLS:
        name, arguments = _call(kind, item)
        call = Message("assistant", blocks=[Block("call", arguments, name, word(item, "id"))])
        return [call, _result(kind, item)] if is_done else [call]
    if is_done and kind in ("agent_message", "assistant_message"):
        return [said(text(item, "text"))]
    if is_done and kind == "reasoning":
        thought = Block("reasoning", text(item, "text") or "")
        return [Message("assistant", blocks=[thought], preview=thought.text, response=Response())]
    if kind == "todo_list" and not is_done:
        steps = (
            f"- [{'x' if at(s, 'completed') else ' '}] {text(s, 'text') or ''}" for s in items(item, "items")
        )
        return [Message("context", blocks=[Block("text", "\n".join(steps))], name="plan", is_sent=False)]
    if kind == "error":
        return [Message("context", blocks=blocks_of(item.get("message")), name="warning", is_sent=False)]
    return [Message("event", name=preview(kind), preview=stage)]


def _call(kind: str, item: Json) -> tuple[str, str]:
    if kind == "command_execution":
        return kind, json_text({"command": _unwrapped(text(item, "command") or "")})
    if kind == "mcp_tool_call":
        return f"mcp__{word(item, 'server')}__{word(item, 'tool')}", as_text(item.get("arguments")) or ""
    asked = {name: item[name] for name in _ARGUMENTS if item.get(name)}
    if url := text(item, "action", "url"):
        asked["url"] = url
    return word(item, "tool") or kind, json_text(asked)


def _unwrapped(command: str) -> str:
    """Without the shell that Codex ran it in."""
    if not (found := _WRAPPED.match(command)) or found.lastindex:
        return found[found.lastindex or 0] if found else command
    try:
        _, _, inner = shlex.split(command)
    except ValueError:
        return command
    return inner


def _result(kind: str, item: Json) -> Message:
    states = fields(item, "agents_states").values()
    told = [f"{text(each, 'message') or text(each, 'status')}" for each in states]
    output = item.get("aggregated_output") or text(item, "error", "message") or "\n\n".join(told)
    content = at(item, "result", "content") or at(item, "result", "structured_content") or output
    result = Message("tool", blocks=blocks_of(content), call_id=word(item, "id"))
    if (status := item.get("status")) in ("failed", "declined"):
        result.status, result.preview = "error", None if content else status
    result.exit_code = exit_code(item, "exit_code") if kind == "command_execution" else None
    return result


class _Parser(PrintedParser):
    def __init__(
        self, builder: Builder, context: Context, turn_numbers: Iterator[int], agent: PrintedAgent
    ) -> None:
        super().__init__(builder, context, turn_numbers, agent)
        self._thread: str | None = None
        # The running sum of each thread, and what earlier ones had come to.
        self._sums: dict[str | None, Usage] = {}
        self._earlier = NO_USAGE
        # Threads that worked after their last sum. Whether a run was killed.
        self._unsummed: set[str | None] = set()
        self._was_killed = False
        # The calls of this turn that have not ended.
        self._open: dict[str | None, Block] = {}

    def read_entry(self, entry: Json, messages: list[Message]) -> None:
        kind = entry.get("type")
        if kind in ("thread.started", "turn.started"):
            self._was_killed |= self.is_running
            self.is_running, self._thread = False, word(entry, "thread_id") or self._thread
            self._open.clear()
        elif kind == "turn.completed":
            self._add_sum(Usage(*(count(entry, "usage", f"{name}_tokens") for name in _TOKENS)))
        self.read(messages)
        if kind == "turn.started":
            self.begin_turn(messages[0].time)

    def begin_turn(self, time: float | None) -> None:
        super().begin_turn(time)
        self._unsummed.add(self._thread)

    def take(self, message: Message) -> None:
        if message.role != "assistant":
            super().take(message)
            if message.ends_turn:
                self.end_turn(message)
            return
        if not message.failure:
            self.begin_turn(message.time)
        if not self._open:
            self.builder.checkpoint()
        if message.blocks and (block := message.blocks[0]).type == "call":
            self._call(block, message)
            return
        self.local_reply(message)
        if text_of(message.blocks, "reasoning"):
            self.builder.put(replace(self.builder.get(self.cursor.key), preview_of="reasoning"))
        if self.is_running:
            self.turns.status, self.turns.outcome = "unfinished", None

    def result(self, message: Message) -> None:
        self._open.pop(message.call_id, None)
        super().result(message)

    def flush(self) -> None:
        usage = sum(self._sums.values(), self._earlier)
        kind: SumKind = "partial sum" if self._unsummed else "sum"
        self.builder.reported = None if usage == NO_USAGE else Reported(usage, kind=kind)
        self.builder.is_cut_short = self._was_killed or self.is_running or self.cursor.turn is None
        super().flush()

    def _call(self, block: Block, message: Message) -> None:
        """Each line has the whole item, and a later one may know more. Ids start anew with each run."""
        if (begun := self._open.get(block.id)) and begun.text == block.text:
            return
        known = self.calls.by_id.pop(block.id, None)
        message.time = known.start if known and begun else message.time
        block.key, self._open[block.id] = begun.key if begun else self.cursor.id, block
        self.calls.call(block, 0, message, None)

    def _add_sum(self, usage: Usage) -> None:
        before = self._sums.get(self._thread, NO_USAGE)
        if usage.input_tokens is None:
            return
        # Early releases count from 0 again after `resume`.
        if usage.input_tokens < (before.input_tokens or 0):
            self._earlier += before
        self._sums[self._thread] = usage
        self._unsummed.discard(self._thread)


class CodexStreamReader(PrintedReader):
    format = "codex-stream"
    name = "codex exec --json"
    sign = b'"thread.started"'

    def listing_of(self, path: Path, entries: list[Json]) -> Listing | None:
        threads = (text(each, "thread_id") for each in entries if each.get("type") == "thread.started")
        if (thread := next(filter(None, threads), None)) is None:
            return None
        return Listing(path=path, id=thread, is_abridged=True, growing_number=_RUNNING_SUM)

    def log_of(self, listing: Listing, lines: Lines) -> OneFileLog:
        return OneFileLog(listing.id, listing.path, CodexAgent(lines, pictures := Pictures()), pictures)
