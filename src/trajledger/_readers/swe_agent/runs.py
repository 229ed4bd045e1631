"""What the two programs' runs have in common: how one ends, and the messages that a model was sent."""

import dataclasses
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from msgspec import Raw
from msgspec.structs import replace

from ..._model.builder import Builder
from ..._model.entities import Metadata, Reported, Request
from ..._model.model_input import InputMessage, ModelInput
from ..._model.text import preview
from ..core.context import Context
from ..core.dialects import blocks_of, call_of
from ..core.listed import ListedAgent
from ..core.messages import Block, Message, text_of
from ..core.parser import MessageParser
from ..core.pictures import Pictures
from ..raw_values import value_of
from ..values import Json, at, count, items, string, text, word

# What the programs' own templates put before the task.
_TASK = re.compile(r"\nISSUE:\n|<pr_description>\s*(?:Consider the following PR \w+:)?|solve this issue:")
_NOT_SENT = ("extra", "timestamp")


@dataclass
class Run:
    units: list[tuple[Any, list[Message]]] = field(default_factory=list)
    # By a reply's name: a list of messages and how many of them came before it, or its input as recorded.
    inputs: dict[str, tuple[list[Any], int] | Raw] = field(default_factory=dict)
    # Entries of those lists, each with the key of its record.
    links: list[tuple[Any, str]] = field(default_factory=list)
    # What an input lacks that is not recorded.
    missing: Sequence[str] = ()
    metadata: Metadata = field(default_factory=Metadata)
    reported: Reported | None = None
    title: str | None = None
    marks_errors: bool = True
    is_cut_short: bool = False
    problems: list[str] = field(default_factory=list)

    def add(self, entry: Any, *messages: Message) -> None:
        self.units.append((entry, list(messages)))

    def link(self, entry: Any, name: str) -> None:
        if isinstance(entry, dict):
            self.links.append((entry, f"main/{name}"))

    def add_prompt(self, entry: Any, name: str) -> None:
        """One of the messages before the first reply."""
        blocks = blocks_of(at(entry, "content"))
        if at(entry, "role") == "system":
            message = Message("system", name, blocks=blocks)
        elif at(entry, "is_demo") or at(entry, "role") != "user":
            message = Message("context", name, blocks=blocks, name="demonstration")
        else:
            task = _TASK.split(text_of(blocks), 1)[-1].strip()
            message = Message("user", name, blocks=blocks, preview=task)
            self.title = self.title or preview(task.partition("\n")[0])
        self.add(entry, message)
        self.link(entry, name)


def ending(name: str, info: Json, requests: int, why: str | None) -> Message:
    """The exit status, as a row and as the outcome of the turn."""
    status, paid = preview(text(info, "exit_status") or ""), count(info, "model_stats", "api_calls") or 0
    lacks = f"{paid:,} model calls were paid for, and the log has {requests:,}" * (paid > requests)
    words = ". ".join(dict.fromkeys(each.strip(". \n") for each in (status, why, lacks) if each))
    message = Message("context", name, blocks=[Block("text", words)], name="exit status", is_sent=False)
    message.status = "ok" if status.lower() == "submitted" else "error"
    message.ends_turn = message.status, status
    return message


def reply_blocks(entry: Json) -> list[Block]:
    """Of a message in OpenAI's dialect, or a whole response of its Responses API."""
    thoughts = [text(each, "thinking") for each in items(entry, "thinking_blocks")]
    blocks = [Block("reasoning", each) for each in thoughts or [text(entry, "reasoning_content")] if each]
    for item in items(entry, "output"):
        if (kind := at(item, "type")) == "function_call":
            blocks.append(call_of(item))
        else:
            blocks += blocks_of([item] if kind == "reasoning" else at(item, "content"))
    return [*blocks, *blocks_of(entry.get("content")), *map(call_of, items(entry, "tool_calls"))]


def call_id_of(entry: Json) -> str | None:
    return word(entry, "tool_call_id", "call_id") or next(map(string, items(entry, "tool_call_ids")), None)


def is_reply(entry: Any) -> bool:
    return bool(at(entry, "role") == "assistant" or at(entry, "object") == "response")


def content_of(entry: Json) -> list[Block]:
    return blocks_of(entry.get("content", entry.get("output")))


def _mark_of(entry: Json) -> str:
    """The same for a message wherever a log repeats it."""
    calls = [text(each, "id") for each in items(entry, "tool_calls")]
    return call_id_of(entry) or f"{entry.get('role')} {calls or text_of(content_of(entry))}"


class _Parser(MessageParser):
    def take(self, message: Message) -> None:
        """Only its exit status ends a run: a command in a reply's text has the stop reason of an answer."""
        super().take(message)
        if message.role == "assistant":
            self.replies.close("ok")
        if message.role == "assistant" or message.ends_turn:
            self.turns.status, self.turns.outcome = message.ends_turn or ("unfinished", None)


class RunAgent(ListedAgent):
    def __init__(self, pictures: Pictures, run: Run) -> None:
        super().__init__(pictures)
        self._run, self.metadata = run, run.metadata
        # By the identity of their entries, so that inputs share them.
        self._built: dict[int, InputMessage] = {}

    def new_parser(self, builder: Builder, context: Context, turn_numbers: Iterator[int]) -> MessageParser:
        return _Parser(builder, context, turn_numbers)

    def model_input(self, request: Request, attempt: int | None) -> ModelInput:
        given = self._run.inputs[request.key.rpartition("/")[2]]
        entries = items(value_of(given)) if isinstance(given, Raw) else given[0][: given[1]]
        built = {} if isinstance(given, Raw) else self._built
        prompts, messages, names = [], [], dict[str | None, str | None]()
        for entry in (each for each in entries if isinstance(each, dict) and each.get("role") != "exit"):
            if entry.get("role") == "system":
                prompts.append(text_of(content_of(entry)))
                continue
            message = built[id(entry)] = built.get(id(entry)) or self._message(entry, request.lines[0], names)
            names |= {each["id"]: each["name"] for each in message.blocks if each["type"] == "tool_call"}
            messages.append(message)
        system = "\n\n".join(prompts) or None
        if isinstance(given, Raw) or not self._run.missing:
            return ModelInput(system, messages, None, "recorded" if isinstance(given, Raw) else "rebuilt")
        return ModelInput(system, messages, None, "partial", list(self._run.missing))

    @cached_property
    def _keys(self) -> dict[int | str, str | None]:
        """By an entry's identity, and for its copies by its mark, unless several have that."""
        keys: dict[int | str, str | None] = {}
        for entry, key in self._run.links:
            mark = _mark_of(entry)
            keys[id(entry)], keys[mark] = key, None if mark in keys else key
        return keys

    def _message(self, entry: Json, position: int, names: dict[str | None, str | None]) -> InputMessage:
        key = self._keys.get(id(entry)) or self._keys.get(_mark_of(entry))
        raw = {name: value for name, value in entry.items() if name not in _NOT_SENT}
        message = Message("user", blocks=content_of(entry), raw=raw)
        if is_reply(entry):
            message = replace(message, role="assistant", blocks=reply_blocks(entry))
        elif call := call_id_of(entry):
            message = replace(message, role="tool", call_id=names.get(call))
        built = self._inputs.message_of(key, [(position, message)])
        # Without function calling, a result has the role of the user.
        return dataclasses.replace(built, part="result") if key and "/call/" in key else built
