"""`gemini -p --output-format stream-json`: replies in pieces, and tokens only as each run's sums."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from ..._model.builder import Builder
from ..._model.entities import NO_USAGE, Charge, Metadata, Record, Reported, Request, SumKind, Usage
from ..._model.json_text import as_text
from ..._model.payload import Payload
from ..._model.text import preview
from ..._model.times import iso_milliseconds
from ..._storage.lines import Lines
from ..base import Listing
from ..core.context import Context
from ..core.dialects import blocks_of, gemini_usage
from ..core.lines import OneFileLog
from ..core.messages import Block, Message, text_of
from ..core.pictures import Pictures
from ..values import Json, fields, text, word
from ..work.gemini import api_error, status_of
from .printed import PrintedAgent, PrintedParser, PrintedReader, said

_PIECE = "piece"
# Only the total has the thoughts.
_COUNTS = ("input_tokens", "tool", "cached", "output_tokens", "thoughts", "total_tokens")


class GeminiAgent(PrintedAgent):
    metadata = Metadata(agent_name="Gemini CLI")

    def messages_of(self, entry: Json) -> list[Message]:
        messages, time = _messages_of(entry), iso_milliseconds(entry.get("timestamp"))
        for message in messages:
            message.time = time
        return messages

    def new_parser(self, builder: Builder, context: Context, turn_numbers: Iterator[int]) -> PrintedParser:
        builder.unknown.add("requests")
        return _Parser(builder, context, turn_numbers, self)

    def payload(self, entity: Record | Request) -> Payload:
        """Pieces break off anywhere, and two may be alike."""
        payload = super().payload(entity)
        if payload.producer == "model" and len(entity.lines) > 1:
            units = self.units(entity.lines, is_full=False).values()
            payload.text = "".join(text_of(each.blocks) for unit in units for each in unit.messages)
        return payload


def _messages_of(entry: Json) -> list[Message]:
    match kind := text(entry, "type") or "unknown":
        case "message" if entry.get("role") == "user":
            return [Message("user", blocks=blocks_of(entry.get("content")))]
        case "message":
            return [replace(said(text(entry, "content")), name=_PIECE)]
        case "tool_use":
            name, arguments = word(entry, "tool_name"), as_text(entry.get("parameters")) or ""
            call = Block("call", arguments, name, word(entry, "tool_id"))
            call.kind = "mcp" if (name or "").startswith("mcp_") else None
            return [Message("assistant", blocks=[call])]
        case "tool_result":
            output = text(entry, "error", "message") or entry.get("output")
            return [Message("tool", blocks=blocks_of(output), call_id=word(entry, "tool_id"), meta=entry)]
        case "error":
            name = word(entry, "severity") or kind
            return [Message("context", blocks=blocks_of(entry.get("message")), name=name, is_sent=False)]
        case "result":
            return _ending(entry)
    return [Message("event", name=preview(kind), preview=word(entry, "model") or "")]


def _ending(entry: Json) -> list[Message]:
    outcome, cause = word(entry, "status") or "success", text(entry, "error", "message")
    end = Message("event", name="result", preview=outcome)
    if text(entry, "error", "type") == "FatalCancellationError":
        end.ends_turn = "cancelled", "interrupted"
        return [end]
    end.ends_turn = "error" if outcome == "error" else "ok", outcome
    return [end] if cause is None else [api_error(cause), end]


class _Parser(PrintedParser):
    def __init__(
        self, builder: Builder, context: Context, turn_numbers: Iterator[int], agent: PrintedAgent
    ) -> None:
        super().__init__(builder, context, turn_numbers, agent)
        self._sums, self._was_killed = defaultdict[str | None, Usage](Usage), False
        # The reply whose pieces are coming, and the position and the text of each.
        self._reply: Record | None = None
        self._pieces: dict[int, str] = {}
        # When this run began, how many of its entries have come, and the most that have of each run.
        self._run, self._count, self._counts = "", 0, Counter[str]()

    def read_entry(self, entry: Json, messages: list[Message]) -> None:
        if entry and self._is_repeated(entry):
            return
        if entry.get("type") == "init":
            self._was_killed, self.is_running = self._was_killed or self.is_running, False
        elif entry.get("type") == "result":
            for model, stats in fields(entry, "stats", "models").items() or [(None, entry.get("stats"))]:
                if usage := gemini_usage(stats, _COUNTS):
                    self._sums[model] += usage
        if entry and messages[0].name != _PIECE:
            self._put_reply()
            self._reply = None
        self.read(messages)

    def take(self, message: Message) -> None:
        if message.role == "assistant":
            self._from_model(message)
            return
        if message.role == "tool":
            call = self.calls.by_id.get(message.call_id)
            told = {"status": message.meta.get("status"), "resultDisplay": message.meta.get("output")}
            message.status = status_of(message, call.name if call else None, told)
        self.is_running |= message.role == "user"
        super().take(message)
        if message.ends_turn:
            self.end_turn(message)

    def flush(self) -> None:
        self._put_reply()
        builder, sums = self.builder, self._sums
        builder.is_cut_short = self._was_killed or self.is_running or self.cursor.turn is None
        by_model = () if None in sums else tuple(Charge(*each) for each in sums.items())
        if sums:
            kind: SumKind = "partial sum" if builder.is_cut_short else "sum"
            builder.reported = Reported(sum(sums.values(), NO_USAGE), None, kind, by_model)
        super().flush()

    def _is_repeated(self, entry: Json) -> bool:
        """Files that were joined may hold a run twice, and its entries have no ids."""
        if entry.get("type") == "init":
            self._run, self._count = f"{entry.get('session_id')} {entry.get('timestamp')}", 0
        self._count, known = self._count + 1, self._counts[self._run]
        self._counts[self._run] = max(known, self._count)
        return self._count <= known

    def _from_model(self, message: Message) -> None:
        self.begin_turn(message.time)
        if message.name == _PIECE and self._reply:
            self._reply = replace(self._reply, end=max(self._reply.end or 0, message.time or 0) or None)
        else:
            self.builder.checkpoint()
            if message.blocks and (block := message.blocks[0]).type == "call":
                block.key = self.cursor.id
                self.calls.call(block, 0, message, None)
                return
            start = min(self.cursor.ready or 0, message.time or 0) or message.time
            self.local_reply(message)
            if not message.failure:
                begun = self.builder.get(self.cursor.key)
                self._reply, self._pieces = replace(begun, start=start, estimated=True), {}
        self._pieces[self.builder.position] = text_of(message.blocks)

    def _put_reply(self) -> None:
        if self._reply:
            shown = preview("".join(self._pieces.values()))
            self.builder.put(replace(self._reply, lines=tuple(self._pieces), preview=shown))


class GeminiStreamReader(PrintedReader):
    format = "gemini-stream"
    name = "gemini -p --output-format stream-json"
    sign = b'"init"'

    def listing_of(self, path: Path, entries: list[Json]) -> Listing | None:
        for entry in entries:
            created, session = iso_milliseconds(entry.get("timestamp")), text(entry, "session_id")
            if entry.get("type") == "init" and "model" in entry and created and session:
                return Listing(path=path, id=session, created=created, is_abridged=True)
        return None

    def log_of(self, listing: Listing, lines: Lines) -> OneFileLog:
        return OneFileLog(listing.id, listing.path, GeminiAgent(lines, pictures := Pictures()), pictures)
