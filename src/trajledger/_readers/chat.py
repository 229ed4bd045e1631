"""Plain lists of messages, in the dialects of OpenAI, Anthropic and ShareGPT: one list, or one a row."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from .._errors import TrajledgerError
from .._model.builder import Builder
from .._model.entities import MAIN_AGENT, Problem
from .._model.json_text import as_text, parse_json
from .._model.times import iso_milliseconds
from .._storage.files import open_lines, peek_lines
from .._storage.glued import split_entries
from .._storage.lines import Lines
from .base import Listing, Reader, Reading
from .choice import SeveralSessionsError
from .core.dialects import block_of, blocks_of, call_of, plain_message, tool_schemas, usage_of
from .core.harnesses import as_typed, blocks_added_by, was_called_off
from .core.listed import ListedAgent
from .core.messages import Block, Message, Response, SetupChange, text_of
from .core.pictures import Pictures
from .stamps import stamp_or_none
from .values import Json, at, fields, first, items, string, structured, text, word

_LISTS = ("messages", "conversations", "input", "traj", "conversation", "history", "trajectory")
_BODIES = ("content", "tool_calls", "function_call", "value")
_ROLES = {
    "developer": "system", "human": "user", "gpt": "assistant", "ai": "assistant", "model": "assistant",
    "function_call": "assistant", "function": "tool", "observation": "tool",
}  # fmt: skip
# The types of the Responses API's items.
_ITEM = re.compile(r"reasoning|\w+_call(_output)?")
_TAG = re.compile(r"<(think|tool_call|tool_response)>")


def _is_message(value: Any) -> bool:
    if not isinstance(value := plain_message(value), dict):
        return False
    has_role = string(first(value, "role", "from")) and not value.keys().isdisjoint(_BODIES)
    return bool(has_role) or _is_item(value)


def _is_item(value: Json) -> bool:
    is_typed = value.get("role") is None and _ITEM.fullmatch(text(value, "type") or "")
    return bool(is_typed) and not value.keys().isdisjoint(("call_id", "summary", "action"))


def _conversation(row: Any) -> tuple[Json, list[Any]] | None:
    """What lies beside the list, and the list."""
    for name, value in ((n, row.get(n)) for n in _LISTS) if isinstance(row, dict) else [("", row)]:
        if isinstance(found := structured(value), list) and any(map(_is_message, found[:3])):
            return {each: row[each] for each in row if each != name} if name else {}, found
    return None


def _decode(entry: Any, name: str, model: str | None) -> list[Message]:
    """The messages of one entry of a list. `name` is its index."""
    if not _is_message(entry):
        return [Message("event", name, name="unknown", preview=as_text(entry))]
    raw, entry = entry, plain_message(entry)
    given = (string(first(entry, "role", "from")) or "").strip().lower()
    role, content = _ROLES.get(given, given), first(entry, "content", "value", "refusal")
    if _is_item(entry):
        is_output = entry["type"].endswith("_output")
        role, content = "tool" if is_output else "assistant", entry.get("output")
    parts = [_typed(part) for part in items(content)]
    results = [_result(part, part.get("content")) for part in parts if text(part, "tool_use_id")]
    blocks = (
        [block_of(part) for part in parts if not text(part, "tool_use_id")] if parts else blocks_of(content)
    )
    if entry.get("requestor") == "user":
        messages = [Message("event", blocks=blocks, name="user's tool")]
    elif role == "assistant":
        usage = usage_of(entry.get("usage"))
        stop, cost = word(entry, "stop_reason", "finish_reason"), entry.get("cost")
        response = Response(name, word(entry, "id") if usage else None, text(entry, "model") or model, usage)
        response.stop_reason, response.status = stop, "ok"
        response.billing = {"recorded_cost_usd": cost} if type(cost) is float and 0 <= cost < 1e9 else None
        messages = [Message("assistant", blocks=_reply(entry, blocks, name), response=response), *results]
    elif role == "tool":
        tagged = [] if word(entry, "tool_call_id") else _untagged(text_of(blocks), ("tool_response",))
        answers = [_result(entry, block.text) for block in tagged if block.type == "other"]
        messages = results or answers or [_result(entry, content)]
    else:
        producer = blocks_added_by(blocks) if role == "user" else role
        said = Message("user" if producer is None else "context", blocks=blocks, name=producer)
        said.preview = as_typed([text_of(blocks)]) or None
        messages = [*results, said] if blocks or not results else results
    for number, message in enumerate(messages):
        message.id, message.time = (
            f"{name}.{number}" if number else name,
            iso_milliseconds(entry.get("timestamp")),
        )
        message.raw = message.raw or raw
    return messages


def _typed(part: Any) -> Any:
    """Bedrock's parts have no type: each lies under the name of its kind."""
    if call := fields(part, "toolUse"):
        return call | {"type": "tool_use", "id": call.get("toolUseId")}
    if result := fields(part, "toolResult"):
        content = [as_text(each["json"]) if at(each, "json") else each for each in items(result, "content")]
        failed = result.get("status") == "error"
        return {"tool_use_id": result.get("toolUseId"), "content": content, "is_error": failed}
    thought = text(part, "reasoningContent", "reasoningText", "text")
    return {"type": "thinking", "thinking": thought} if thought else part


def _reply(entry: Json, blocks: list[Block], name: str) -> list[Block]:
    if _is_item(entry):
        thought = Block("reasoning", text_of(blocks_of(entry.get("summary") or entry.get("content"))))
        named = entry | {"name": entry.get("name") or entry["type"].removesuffix("_call")}
        blocks = [thought if entry["type"] == "reasoning" else call_of(named)]
    elif entry.get("from") == "function_call":
        called = structured(entry.get("value"))
        blocks = [call_of(each) for each in (called if isinstance(called, list) else [called])]
    calls = [*items(structured(entry.get("tool_calls"))), *filter(None, [entry.get("function_call")])]
    if not calls and all(block.type != "call" for block in blocks):
        tags = ("think", "tool_call")
        blocks = [
            b for each in blocks for b in (_untagged(each.text, tags) if each.type == "text" else [each])
        ]
    thoughts = string(first(entry, "reasoning_content", "reasoning", "thinking"))
    blocks = [*[Block("reasoning", thoughts or "")] * bool(thoughts), *blocks, *map(call_of, calls)]
    for number, block in enumerate(blocks):
        # Ids repeat, and each call counts.
        block.key = f"{name}.{number}" if block.type == "call" else None
    return blocks


def _untagged(content: str, tags: tuple[str, ...]) -> list[Block]:
    """A tool's response is an "other" block."""
    blocks, position = [], 0
    for opening in _TAG.finditer(content):
        if (tag := opening[1]) not in tags or opening.start() < position:
            continue
        if (end := content.find(f"</{tag}>", opening.end())) < 0:
            break
        inner = content[opening.end() : end].strip()
        if tag == "tool_call" and not isinstance(call := parse_json(inner), dict):
            call = {"arguments": inner}
        block = (
            call_of(call) if tag == "tool_call" else Block("reasoning" if tag == "think" else "other", inner)
        )
        blocks += [Block("text", content[position : opening.start()].strip()), block]
        position = end + len(tag) + 3
    blocks.append(Block("text", content[position:].strip() if position else content))
    return [block for block in blocks if block.text or block.type != "text"]


def _result(holder: Json, content: Any) -> Message:
    call_id = word(holder, "tool_use_id", "tool_call_id", "call_id", *["id"] * ("requestor" in holder))
    # SWE-agent keeps its one id in a list.
    call_id = call_id or next(map(string, items(holder, "tool_call_ids")), None)
    result = Message("tool", blocks=blocks_of(content), call_id=call_id, raw=holder)
    if first(holder, "is_error", "error") is True:
        result.status = "cancelled" if was_called_off(text_of(result.blocks)) else "error"
    return result


def _units(beside: Json, entries: list[Any]) -> list[tuple[Any, list[Message]]]:
    """With what depends on the entries before."""
    units, is_opening, run = [], True, None
    if beside:
        prompt = first(beside, "system", "instructions")
        tools = tool_schemas(first(beside, "tools", "functions")) or None
        setup = SetupChange(None if prompt is None else text_of(blocks_of(prompt)), tools=tools)
        units.append((beside, [Message("system", "top", name="metadata", setup=setup)]))
    for number, entry in enumerate(entries):
        message = (messages := _decode(entry, str(number), text(beside, "model")))[0]
        is_opening &= message.name == "system"
        if is_opening:
            message.role, message.setup = (
                "system",
                SetupChange(sections={str(number): text_of(message.blocks)}),
            )
        elif message.response and "turn_idx" in entry and not (number or message.response.usage):
            # tau2-bench opens with a greeting that no model wrote.
            message.response = None
        is_piece = message.response and (_is_item(entry) or entry.get("type") == "message")
        # A whole Anthropic response has the type "message" too.
        if run and message.response and (is_piece or run[1]) and "stop_reason" not in entry:
            message.response.name = run[0]
        run = (message.response.name, _is_item(entry)) if message.response and (is_piece or run) else None
        units.append((entry, messages))
    return units


class _Chat(ListedAgent):
    never_logged = ("whether the list was sent as it was saved",)


class ChatLog:
    poll_seconds = 1.0

    def __init__(self, path: Path, row: int | None, load: Callable[[], Any]) -> None:
        self.id, self.name = _id_of(path, row), str(path)
        self._path, self._row, self._stamp = path, row or 0, stamp_or_none(path)
        self._pictures = Pictures()
        self.image = self._pictures.bytes_of
        self._load: Callable[[], Any] | None = load

    def read(self) -> Reading | None:
        load, stamp = self._load, stamp_or_none(self._path)
        if stamp and stamp.size and stamp != self._stamp:
            load = next(islice(_rows(open_lines(self._path)), self._row, None), load)
        if load is None:
            return None
        found = _checked(load(), self._path, self._row)
        agent, builder, units = _Chat(self._pictures), Builder(MAIN_AGENT, self.name), _units(*found)
        agent.read(units, builder)
        for number, entry in enumerate(found[1]):
            if not _is_message(entry):
                cause = f"entry {number} of the list is not a message in valid JSON; it is kept as an event"
                builder.problems[number, cause] = Problem(self.name, None, cause)
        results = (each.raw for _, messages in units for each in messages if each.role == "tool")
        if not any(first(each, "tool_use_id", "is_error", "error") is not None for each in results):
            builder.unknown.add("tool_errors")
        self._load, self._stamp = None, stamp
        return Reading([(agent, builder)])

    def holds(self, path: Path) -> bool:
        return False


def _rows(lines: Lines) -> Iterator[Callable[[], Any]]:
    """The way to each conversation of a file, which is parsed only if it is asked for."""

    def each_line() -> Iterator[tuple[int, bytes]]:
        return ((position, line) for position, line in lines.read() if line.strip())

    def value_of(line: bytes) -> Any:
        return line.decode(errors="replace") if (value := parse_json(line)) is line else value

    def values() -> Iterator[Any]:
        for _, line in each_line():
            value = value_of(line)
            yield from [value_of(it) for _, it in split_entries(line)] if isinstance(value, str) else [value]

    start = list(islice(values(), 3))
    if start and isinstance(start[0], str) and start[0].lstrip().startswith(("{", "[")):
        document = parse_json(b"\n".join(line for _, line in each_line()))
        # Or else only the first line is damaged.
        start = start if isinstance(document, bytes) else [document]
    if len(start) == 1 and not _is_message(whole := start[0]):
        rows = [whole] if _conversation(whole) else items(at(whole, "simulations") or whole)
        if any(map(_conversation, rows[:3])):
            yield from (partial(rows.__getitem__, number) for number in range(len(rows)))
    elif any(map(_is_message, start)):
        yield lambda: list(values())
    elif any(map(_conversation, start)):
        yield from (
            partial(lambda at: parse_json(lines.line_at(at)), position) for position, _ in each_line()
        )


def _checked(row: Any, path: Path, number: int) -> tuple[Json, list[Any]]:
    if (found := _conversation(row)) is None:
        raise TrajledgerError(f"Row {number} of {path} is no list of messages. Pass session= with another.")
    return found


def _id_of(path: Path, row: int | None) -> str:
    return path.name + ("" if row is None else f"#{row}")


class ChatReader(Reader):
    format = "chat"
    name = "chat messages"

    def list_file(self, path: Path, head: list[bytes]) -> list[Listing] | None:
        count = sum(1 for _ in _rows(peek_lines(path)))
        if count < 2:
            return [Listing(path=path, id=_id_of(path, None))] if count else None
        return [Listing(path=path, id=_id_of(path, row), session=str(row)) for row in range(count)]

    def open_every(self, path: Path) -> dict[str, ChatLog]:
        return {(log := ChatLog(path, *each)).id: log for each in enumerate(_rows(open_lines(path)))}

    def open_file(self, path: Path, lines: Lines, head: list[bytes], session: str | None) -> ChatLog | None:
        number = (session or "0").removeprefix(f"{_id_of(path, None)}#")
        row = int(number) if number.isdecimal() and len(number) < 12 else None
        if not (rows := list(islice(_rows(lines), max(2, (row or 0) + 1)))):
            return None
        if len(rows) == 1 and (row == 0 or session == _id_of(path, None)):
            return ChatLog(path, None, rows[0])
        if session is not None and row is not None and row < len(rows):
            _checked(value := rows[row](), path, row)
            return ChatLog(path, row, lambda: value)
        count = sum(1 for _ in _rows(lines))
        advice = f'Pass session= with the number of a row, from "0" to "{count - 1}".'
        if session is None:
            raise SeveralSessionsError(
                f"{path} holds {count:,} sessions, which tl.scan reads together. {advice}"
            )
        raise TrajledgerError(f"{path} holds no session {session!r}. {advice}")
