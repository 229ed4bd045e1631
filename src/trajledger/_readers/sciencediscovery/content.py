"""What an entry's value says, in each of the shapes that it has had."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from ..._model.entities import NO_USAGE, Action, PreviewOf, Status, Usage
from ..._model.json_text import as_text, parse_json
from ..._model.payload import Failure
from ..._model.text import PREVIEW_CHARS, preview
from ..core.dialects import call_of
from ..core.messages import Block, text_of
from ..core.recorded import reply_preview
from ..values import Json, at, count, fields, first, items, text
from ..work.actions import action_and_target
from ..work.endings import edges_of
from .entries import Entry, Phase
from .messages import blocks_in

# By the status of a call or a sub-agent, and by the type of a run's last event.
_CALL_ENDINGS: dict[str | None, Status] = {"failed": "error", "cancelled": "cancelled"}
_CHILD_ENDINGS: dict[str | None, Status] = {**_CALL_ENDINGS, "timed_out": "error"}
RUN_ENDINGS: dict[str, Status] = {"run.failed": "error", "run.cancelled": "cancelled"}
_TOKENS = ("inputTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens", "reasoningTokens")


class Item(Struct, gc=False):
    """An entry, what its value says, and where it belongs."""

    entry: Entry
    phase: Phase | None = None
    # What its row shows. Of a call, the arguments.
    text: str = ""
    preview_of: PreviewOf | None = None
    # Its value is not known, and `text` says why.
    lost: bool = False
    # Of a call, or of a sub-agent's step.
    id: str | None = None
    name: str | None = None
    result: str | None = None
    result_chars: int = 0
    # What its whole arguments and its whole result tell, once those are shortened.
    work: tuple[Action, str | None] | None = None
    edges: str = ""
    progress: str | None = None
    details: Any = None
    status: Status = "ok"
    failure: Failure | None = None
    # Of a response.
    blocks: Sequence[Block] = ()
    usage: Usage = NO_USAGE
    bad_usage: bool = False
    truncated: bool = False
    model: str | None = None
    # The sub-agent that the entry is about.
    child: str | None = None
    # The description and the prompt that a sub-agent was given.
    task: tuple[str, str] | None = None

    position: int = 0
    time: float | None = None
    session_run: str | None = None
    # The agent run, or the session run where no agent run is known for it.
    run: str | None = None
    turn: int | None = None

    def shortened(self) -> "Item":
        """With no more than the tables need."""
        if self.phase and '"prompt"' in self.text:
            self.task = _task(parse_json(self.text))
        if self.phase and self.text:
            self.work = action_and_target(self.name and preview(self.name), self.text)
        if result := self.result:
            self.result, self.edges = result[: 4 * PREVIEW_CHARS], edges_of(result)
        self.text, self.blocks, self.progress, self.details = preview(self.text), (), None, None
        return self


def decode(entry: Entry, value: Any) -> Item:
    item, name = Item(entry, entry.phase), entry.type
    if item.phase:
        _read_call(item, value)
    elif entry.is_response:
        is_bare = at(value, "assistantMessage") or at(value, "usage")
        _read_response(item, value if is_bare else fields(value, "result") or value)
    elif step := fields(value, "step"):
        item.text, item.id = text(step, "content") or "", text(step, "id")
    elif entry.kind in ("thinking", "output"):
        pieces = [value] if entry.origin == "segment" else _packets(value)
        item.text = "".join(text(piece, "delta") or "" for piece in pieces)
    elif name == "subagent.updated":
        child = fields(value, "subagent")
        state, asked = text(child, "status"), child.get("input")
        item.text = ": ".join(filter(None, (text(asked, "description"), state)))
        item.child, item.task, item.model = f"subagent:{text(child, 'id')}", _task(asked), _model(child)
        item.status, item.failure = _CHILD_ENDINGS.get(state, "ok"), _failure(child)
    elif name == "context_recovery" or name in RUN_ENDINGS:
        item.failure = _failure(value) if name in RUN_ENDINGS else Failure(text(value, "reason") or name)
        item.text, item.status = str(item.failure or ""), RUN_ENDINGS.get(name, "error")
    elif name == "run.started":
        item.model = _model(value)
    return item


def _read_call(item: Item, value: Any) -> None:
    arguments = None
    if item.phase == "output":
        pieces = [(at(each, "progress") is True, text(each, "chunk") or "") for each in _packets(value)]
        final, live = ([chunk for progress, chunk in pieces if progress is which] for which in (False, True))
        item.id = text(value, "toolCallId")
        item.result, item.progress = "".join(final) if final else None, "".join(live)
    elif item.phase == "audit":
        item.id, item.name = text(value, "toolCallId"), text(value, "toolId")
        item.status, item.failure = _CALL_ENDINGS.get(text(value, "status"), "ok"), _failure(value)
        arguments, item.details = at(value, "payloads", "request", "input"), value
    elif call := fields(value, "call"):
        outcome = fields(value, "result") or value
        item.id, item.name, arguments = text(call, "id"), text(call, "name"), call.get("args")
        item.result, item.details = as_text(outcome.get("content")), outcome.get("details")
        item.status = "error" if outcome.get("isError") is True else "ok"
    else:
        step = fields(value, "step")
        call = step or fields(value, "trace")
        item.id = text(step, "toolCallId") or text(call, "id")
        item.name, arguments = text(call, "toolName" if step else "name"), first(call, "args", "input")
        item.status, item.details = _CALL_ENDINGS.get(text(call, "status"), "ok"), call.get("details")
        # A running step's content is a summary of its arguments.
        item.result = as_text(call.get("content" if step else "output")) if item.phase == "end" else None
    item.text, item.result_chars = as_text(arguments) or "", len(item.result or "")


def _read_response(item: Item, response: Any) -> None:
    message, listed = at(response, "assistantMessage"), items(response, "toolCalls")
    blocks = blocks_in(message)
    was_sent = any(block.type == "call" for block in blocks)
    # Arguments that did not parse survive only as the text that the model sent.
    if listed and not (was_sent and any(at(call, "argsParseError") for call in listed)):
        blocks = [*(block for block in blocks if block.type != "call"), *map(call_of, listed)]
    names = (block.name for block in blocks if block.type == "call")
    item.text, item.preview_of = reply_preview(text_of(blocks), text_of(blocks, "reasoning"), names)
    item.blocks, item.truncated = blocks, at(response, "truncated") is True
    if isinstance(usage := at(response, "usage"), dict):
        item.usage = _usage(usage, is_anthropic=at(message, "anthropic_content") is not None)
        item.bad_usage = any(usage.get(name) is not None and count(usage, name) is None for name in _TOKENS)
    else:
        item.bad_usage = usage is not None


def _usage(usage: Json, is_anthropic: bool) -> Usage:
    """The server copies each provider's numbers as they are, and Anthropic's input leaves out the cache."""
    given, read, written, output, reasoning = (count(usage, name) for name in _TOKENS)
    cached = (read or 0) + (written or 0)
    if given is not None and (is_anthropic or cached > given):
        given += cached
    return Usage(given, read, written, output, reasoning)


def _failure(value: Any) -> Failure | None:
    """Of a run, a sub-agent or an audit row."""
    code = text(value, "errorCode") or text(value, "error", "code")
    message = text(value, "error") or text(value, "error", "message")
    return Failure(code, message) if code or message else None


def _packets(value: Any) -> list[Any]:
    """The events that were folded into an entry. Those of segments and journals have no wrapper."""
    return [at(packet, "event") or packet for packet in items(value, "packets")] or [value]


def _task(asked: Any) -> tuple[str, str] | None:
    label, prompt = text(asked, "description"), text(asked, "prompt")
    return None if label is None or prompt is None else (preview(label), preview(prompt))


def _model(value: Any) -> str | None:
    return text(value, "model", "model") or text(value, "model", "name")
