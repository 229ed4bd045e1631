"""`claude -p --output-format stream-json`, and `json`, which has only the last line of that."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ..._model.builder import Builder
from ..._model.entities import MAIN_AGENT, NO_USAGE, Metadata, Record, Spawn, Status, Usage
from ..._model.json_text import as_text, parse_json
from ..._model.payload import Failure
from ..._model.text import preview
from ..._model.times import iso_milliseconds
from ..._storage.lines import Lines
from ..._storage.subset import SubsetLines
from ..base import Listing, Stream
from ..core.context import EMPTY, Context
from ..core.dialects import billing_of, block_of, blocks_of, usage_of
from ..core.harnesses import INTERRUPTED, RESULT_TAGS, blocks_added_by, untagged, was_called_off
from ..core.lines import OneFileLog
from ..core.messages import Compaction, Message, Response, Role, text_of
from ..core.pictures import Pictures
from ..values import Json, amount, at, count, fields, items, text, word
from ..work.outputs import is_only_a_start
from .claude_sums import Sums
from .printed import PrintedAgent, PrintedParser, PrintedReader, failed, said

# Most lines of a stream with partial messages. The `assistant` lines repeat them.
_DELTA = re.compile(rb'\{"type": ?"stream_event", ?"event": ?\{"type": ?"content_block_')
_ENDINGS: dict[str | None, Status] = {"failed": "error", "stopped": "cancelled", "killed": "cancelled"}
_SHOWN = ("description", "summary", "hook_name", "status", "model")


class ClaudeAgent(PrintedAgent):
    never_logged = ("the prompt, unless it was replayed", "the reminders that the harness adds")
    label: str | None = None

    def __init__(self, lines: Lines, pictures: Pictures, call: str | None = None, parent: str | None = None):
        """A sub-agent is named after the `call` that started it."""
        super().__init__(lines, pictures, f"agent-{call}" if call else MAIN_AGENT, parent)
        self.call, self.children = call, dict[str, ClaudeAgent]()

    def child(self, call: str, parent: str) -> "ClaudeAgent":
        return self.children.setdefault(
            call, ClaudeAgent(SubsetLines(self.lines), self._pictures, call, parent)
        )

    def messages_of(self, entry: Json) -> list[Message]:
        kind, time = entry.get("type"), _time_of(entry)
        if self.call and entry.get("parent_tool_use_id") != self.call:
            # Its parent's line tells that it has ended.
            status = _ENDINGS.get(text(entry, "status"), "ok")
            status = next((each.status for each in _user(entry) if each.call_id == self.call), status)
            messages = [
                Message("event", name="ended", preview=text(entry, "summary"), ends_turn=(status, None))
            ]
        elif kind == "assistant":
            messages = _assistant(entry)
        elif kind == "user":
            messages = _user(entry)
        elif kind == "stream_event":
            messages = _streamed(fields(entry, "event"))
        else:
            messages = _result(entry) if kind == "result" else [_notice(entry)]
        for message in messages:
            message.time = time
        return messages

    def new_parser(self, builder: Builder, context: Context, turn_numbers: Iterator[int]) -> PrintedParser:
        builder.label = self.label
        self.children.clear()
        return _Parser(builder, context, turn_numbers, self)


def _time_of(entry: Json) -> float | None:
    return iso_milliseconds(entry.get("timestamp") or entry.get("written_at"))


def _response(message: Json) -> Response:
    """Without a stop reason, the count of the output is a placeholder."""
    usage, stop, name = (
        usage_of(used := message.get("usage")),
        text(message, "stop_reason"),
        word(message, "id"),
    )
    response = Response(name, name, text(message, "model"), usage, stop_reason=stop)
    if usage:
        response.usage = usage if stop else replace(usage, output_tokens=None)
        response.billing = billing_of(used)
    return response


def _content(message: Any) -> tuple[list[Any], list[Message]]:
    """Its blocks, and apart from them the results."""
    if not isinstance(content := at(message, "content"), list):
        return blocks_of(content), []
    blocks, results = [], []
    for part in content:
        if call := text(part, "tool_use_id"):
            results.append(result := Message("tool", blocks=blocks_of(part.get("content")), call_id=call))
            result.raw, words = part, text_of(result.blocks)
            result.preview = untagged(words) if words.startswith(RESULT_TAGS) else None
            if part.get("is_error") is True:
                result.status = "cancelled" if was_called_off(words) else "error"
        else:
            blocks.append(block_of(part))
    return blocks, results


def _assistant(entry: Json) -> list[Message]:
    blocks, results = _content(message := fields(entry, "message"))
    if message.get("model") == "<synthetic>":
        words = text_of(blocks)
        is_error = entry.get("error") or words.startswith("API Error")
        return [failed(text(entry, "error"), words) if is_error else Message("assistant", blocks=blocks)]
    for result in results:
        result.response = Response()
    return [Message("assistant", blocks=blocks, response=_response(message), raw=message), *results]


def _user(entry: Json) -> list[Message]:
    blocks, results = _content(message := entry.get("message"))
    for result in results:
        result.meta = entry.get("tool_use_result")
    if results and not blocks:
        return results
    producer = blocks_added_by(blocks) or ("harness" if entry.get("isSynthetic") or results else None)
    role: Role = "summary" if producer == "summary" else "context" if producer else "user"
    words = Message(role, blocks=blocks, name=producer, raw=message)
    words.ends_turn = ("cancelled", producer) if producer == INTERRUPTED else None
    return [*results, words]


def _streamed(event: Json) -> list[Message]:
    """Only the start and the end of a reply say what no other line does."""
    if event.get("type") == "message_start":
        response = _response(fields(event, "message"))
    elif event.get("type") == "message_delta":
        final = Usage(output_tokens=count(event, "usage", "output_tokens"))
        response = Response(usage=final, stop_reason=text(event, "delta", "stop_reason"))
    else:
        return []
    return [
        Message("assistant", response=response, name=event["type"], raw={"role": "assistant", "content": []})
    ]


def _result(entry: Json) -> list[Message]:
    outcome, words = preview(text(entry, "subtype") or "success"), text(entry, "result")
    if outcome == "success" and entry.get("is_error") is not True:
        answer = words or as_text(entry.get("structured_output"))
        return [said(answer), Message("event", name="result", preview=outcome, ends_turn=("ok", outcome))]
    outcome = "error" if outcome == "success" else outcome
    cause = words or "\n".join(map(str, items(entry, "errors"))) or None
    return [
        failed(outcome, cause),
        Message("event", name="result", preview=outcome, ends_turn=("error", outcome)),
    ]


def _notice(entry: Json) -> Message:
    kind = preview(word(entry, "subtype", "type") or "unknown")
    if kind == "compact_boundary":
        facts = fields(entry, "compact_metadata")
        trigger, compaction = preview(text(facts, "trigger") or ""), Compaction(count(facts, "pre_tokens"))
        return Message("compaction", name=trigger or None, compaction=compaction)
    event = Message("event", name=kind, preview=word(entry, *_SHOWN) or "")
    if kind == "api_retry":
        event.failure = Failure(text(entry, "error"), None, count(entry, "error_status"))
        event.retry_delay_ms, event.preview = amount(entry, "retry_delay_ms"), str(event.failure)
    return event


class _Parser(PrintedParser):
    agent: ClaudeAgent

    def __init__(
        self, builder: Builder, context: Context, turn_numbers: Iterator[int], agent: PrintedAgent
    ) -> None:
        super().__init__(builder, context, turn_numbers, agent)
        self._sums, self._seen = Sums(), set[str]()
        self._session: str | None = None
        # The reply that is being streamed, and when it was asked for.
        self._response = Response()
        self._asked: float | None = None
        self._is_streaming = self._has_replied = self._was_killed = self._has_ended = False
        # Of the calls that may start a sub-agent: who made each, and what it asked for.
        self._spawns: dict[str | None, tuple[str, str | None]] = {}

    def feed(self, line: bytes) -> None:
        if not (_DELTA.match(line) and line.count(b'"stream_event"') == 1 and line.rstrip().endswith(b"}")):
            super().feed(line)

    def read_entry(self, entry: Json, messages: list[Message]) -> None:
        # Files that were joined may repeat lines.
        if uuid := text(entry, "uuid"):
            if uuid in self._seen:
                return
            self._seen.add(uuid)
        if self.agent.call is None:
            self._follow_run(entry, messages)
            if self._deal(entry, messages):
                return
        if messages and (response := messages[0].response) and messages[0].name == "message_start":
            response.start, took = self._asked, amount(entry, "ttft_ms")
            response.first_token = self._asked + took if self._asked and took else None
            messages[0].time = messages[0].time or response.first_token or self._asked
        elif entry.get("status") == "requesting":
            self._asked = messages[0].time
        self.read(messages)

    def take(self, message: Message) -> None:
        role, response = message.role, message.response
        if role == "user":
            message.starts_turn = not (self.is_running and self._has_replied)
            self.is_running, self._has_replied = True, not message.starts_turn
        elif role == "assistant":
            self.begin_turn(self.cursor.ready or message.time)
            if response is None or message.raw is None:
                self._without_request(message)
                return
            self._of_request(message, response)
        super().take(message)
        self.replies.expects_stop = self._is_streaming
        if message.ends_turn:
            self.end_turn(message)
            self._has_replied, self._has_ended = False, True
        for block in message.blocks if role == "assistant" else ():
            if block.id and (call := self.calls.by_id.get(block.id)) and _may_spawn(call):
                self.builder.spawns[call.key] = Spawn(call=call.key, child=f"agent-{call.call_id}")

    def flush(self) -> None:
        super().flush()
        if self.agent.call is None:
            builder = self.builder
            builder.reported = self._sums.reported()
            builder.is_cut_short = self._was_killed or self.is_running or not self._has_ended

    def _of_request(self, message: Message, response: Response) -> None:
        if message.name == "message_delta":
            response.name, begun = self._response.name, self._response.usage or NO_USAGE
            response.usage = replace(begun, output_tokens=(response.usage or NO_USAGE).output_tokens)
        else:
            self._response = response
        self._is_streaming = message.name == "message_start" if message.name else self._is_streaming
        self._has_replied, self._asked = True, None
        self.builder.unknown.clear()

    def _without_request(self, message: Message) -> None:
        """A result repeats the last reply. Where the stream has no other line, it is all that is known."""
        if not (message.response and self._has_replied):
            self.local_reply(message)

    def _follow_run(self, entry: Json, messages: list[Message]) -> None:
        session, kind = text(entry, "session_id") or self._session, entry.get("type")
        if entry.get("subtype") == "init":
            if session != self._session and self._session:
                self.replies.close("unfinished")
                self._was_killed |= self.is_running
                self.is_running = self._has_replied = False
                self.context.move(self.builder.position, EMPTY)
            self.builder.metadata = self.builder.metadata or Metadata(
                text(entry, "cwd"), None, None, "Claude Code", text(entry, "claude_code_version")
            )
            if not self.is_running:
                self.cursor.ready, self._has_ended = messages[0].time, False
            self._session = session
        elif kind == "result":
            self._sums.result(session, entry)
            if entry.get("result_index") and self._has_ended and not self.is_running and messages[0].response:
                # Results are held back until the work in the background is done, and so come together.
                messages[0] = Message(
                    "event", time=messages[0].time, name="result", preview=text_of(messages[0].blocks)
                )
            if self._response.name is None and (self._session is None or self._sums.reported()):
                # The model was at work, and no line shows it.
                self.builder.unknown |= {"requests", "tool_calls", "tool_errors"}
        elif messages and (response := messages[0].response) and response.id and response.usage:
            self._sums.reply(session, response.id, response.model, response.usage)

    def _deal(self, entry: Json, messages: list[Message]) -> bool:
        """Hands sub-agents their lines. True for one that is not the main agent's."""
        main, position, call = self.agent, self.builder.position, text(entry, "parent_tool_use_id")
        if call and call not in main.children:
            parent, label = self._spawns.get(call, (MAIN_AGENT, None))
            child = main.child(call, parent)
            child.label, child.created = label, messages[0].time if messages else None
            self.builder.children[child.agent] = False
        own = main.children[call] if call else main
        for block in messages[0].blocks if messages else ():
            if block.type == "call" and ('"prompt"' in block.text or block.name == "Skill"):
                label = word(fields(parse_json(block.text)), "description", "subagent_type", "skill")
                self._spawns[block.id] = own.agent, label and preview(label)
        if not main.children:
            return False
        ended = [m.call_id for m in messages if m.call_id and not is_only_a_start(text_of(m.blocks))]
        ended += [text(entry, "tool_use_id") or ""] * (entry.get("subtype") == "task_notification")
        for each in {call, *ended}:
            if each in main.children and isinstance(lines := main.children[each].lines, SubsetLines):
                lines.positions.append(position)
        return bool(call)


def _may_spawn(call: Record) -> bool:
    return call.action == "agent" or call.name == "Skill"


class _Log(OneFileLog):
    main: ClaudeAgent

    def children(self) -> Sequence[Stream]:
        return list(self.main.children.values())


def _is_claudes(entry: Json) -> bool:
    if entry.get("type") == "result":
        return "duration_api_ms" in entry and not entry.keys().isdisjoint(("total_cost_usd", "cost_usd"))
    if entry.get("type") == "assistant":
        return "parent_tool_use_id" in entry and "claude" in (text(entry, "message", "model") or "")
    return entry.get("type") == "system" and (text(entry, "subtype") or "").startswith("hook_")


class ClaudeStreamReader(PrintedReader):
    format = "claude-stream"
    name = "claude -p --output-format stream-json"
    sign = b'"session_id"'

    def listing_of(self, path: Path, entries: list[Json]) -> Listing | None:
        """Cursor, Qwen Code and Amp print streams of the same outline, with another first line."""
        entries = [each for each in entries if text(each, "session_id") and "sessionId" not in each]
        init = next((each for each in entries if each.get("subtype") == "init"), None)
        if init is None:
            init = next(filter(_is_claudes, entries), None)
        elif not ("claude_code_version" in init or {"apiKeySource", "tools"} <= init.keys()):
            return None
        if init is None:
            return None
        created = next(filter(None, map(_time_of, entries)), None)
        return Listing(
            path=path, id=init["session_id"], created=created, cwd=text(init, "cwd"), is_abridged=True
        )

    def log_of(self, listing: Listing, lines: Lines) -> OneFileLog:
        return _Log(listing.id, listing.path, ClaudeAgent(lines, pictures := Pictures()), pictures)
