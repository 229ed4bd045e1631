"""Reads the lines of one agent in file order, and hands each to the part that follows its kind of work."""

import zlib
from collections.abc import Iterator

import msgspec

from ..._model.builder import Builder
from ..._model.entities import MAIN_AGENT
from ..._model.json_text import TOO_DEEP
from ..._model.text import preview
from ..values import string
from . import content
from .calls import Calls
from .compactions import Compactions
from .cursor import Cursor
from .entries import DECODER, FAILURES, Block, Entry, is_local, milliseconds, object_of, read_entry, repaired
from .members import Member
from .responses import Responses
from .sidechains import ChainLines, Sidechains
from .turns import Turns

# Each type of line that names the session, with its field. A later one in this list wins.
TITLES = {
    "summary": "summary",
    "agent-name": "agentName",
    "ai-title": "aiTitle",
    "custom-title": "customTitle",
}


class TranscriptParser:
    def __init__(
        self, builder: Builder, member: Member, from_top: bool, numbers: Iterator[int], has_sidechains: bool
    ) -> None:
        self._builder, self._cursor = builder, Cursor(builder, member, from_top)
        # The position of each uuid, and a digest of the line for those that came again.
        self._seen: dict[str, int] = {}
        self._digests: dict[str, int] = {}
        self._last_id, self._since_id = "", 0
        self._titles: dict[str, str] = {}
        self._turns, self._calls = Turns(self._cursor, self._seen, numbers), Calls(self._cursor)
        self._responses = Responses(self._cursor, self._calls, self._turns)
        self._compactions = Compactions(self._cursor, self._seen)
        self._sidechains = Sidechains(builder, member, from_top) if has_sidechains else None
        self._is_inline = isinstance(member.lines, ChainLines)

    def feed(self, line: bytes) -> None:
        cursor = self._cursor
        if self._is_inline:
            # It counts only this agent's lines.
            self._builder.line_number = None
        try:
            entry: Entry | None = DECODER.decode(line)
        except FAILURES:
            entry = self._repaired(line)
        if entry is None:
            return
        if entry.is_sidechain and self._sidechains:
            self._sidechains.take(entry)
            return
        try:
            name = entry.uuid
            if not name:
                # Counted in lines that are read, not in bytes, so that line endings change no key.
                self._since_id += 1
                cursor.id = f"{self._last_id}+{self._since_id}"
            elif name not in self._seen or (name := self._other_use(entry, name)):
                self._seen[name], self._since_id = self._builder.position, 0
                cursor.id = self._last_id = name
            else:
                return
            cursor.line, cursor.time = line, milliseconds(entry.timestamp)
            kind, message = entry.type, entry.message
            if message is None or kind not in ("assistant", "user"):
                self._notice(entry)
            elif kind == "user":
                self._user(entry, content.blocks_in(message.content))
            elif is_local(entry):
                self._responses.local_reply(entry, message)
            else:
                self._responses.read(entry, message)
        except RecursionError:
            self._lose(f"the line is {TOO_DEEP}")

    def flush(self) -> None:
        self._responses.flush()
        self._turns.flush()

    def _repaired(self, line: bytes) -> Entry | None:
        entry, fault = repaired(line)
        if fault and entry is None:
            self._lose(fault)
        elif fault and not self._is_inline:
            self._builder.problem(fault)
        return entry

    def _lose(self, cause: str) -> None:
        history = self._cursor.history
        self._builder.lose(cause)
        if history.first_loss is None:
            history.first_loss = len(history.positions)

    def _other_use(self, entry: Entry, uuid: str) -> str | None:
        """A name for a line whose uuid was used before. None if it only repeats that line."""
        if uuid not in self._digests:
            self._digests[uuid] = _digest(read_entry(self._cursor.member.lines.line_at(self._seen[uuid])))
        digest = _digest(entry)
        name = f"{uuid}~{digest:08x}"
        return None if digest == self._digests[uuid] or name in self._seen else name

    def _user(self, entry: Entry, blocks: list[Block]) -> None:
        seq, others = None, []
        for block in blocks:
            if block.type != "tool_result":
                others.append(block)
                continue
            if seq is None:
                self._responses.close("ok")
                seq = self._cursor.heard()
            self._calls.result(entry, block, seq)
        if seq is None:
            self._said(entry, blocks)
        elif others:
            self._context(
                entry, others, content.producer_of(entry, content.text_of(others)) or "harness", None
            )

    def _said(self, entry: Entry, blocks: list[Block]) -> None:
        text = content.text_of(blocks)
        producer = content.producer_of(entry, text)
        self._responses.close("cancelled" if producer == content.INTERRUPTED else "ok")
        if producer is None:
            self._responses.failures = []
            self._compactions.prompted(text)
            self._turns.prompt(entry, blocks, text)
        elif entry.is_compact_summary:
            self._turns.compactions += 1
            self._compactions.summary(entry, text)
        else:
            if producer == content.CAVEAT:
                # It comes just before a command, and so is on that command's branch.
                self._turns.go_back_to(entry.parent_uuid)
            elif producer in content.COMMAND_OUTPUTS:
                self._turns.command_printed()
            self._context(entry, blocks, producer, self._cursor.heard())

    def _context(self, entry: Entry, blocks: list[Block], producer: str | None, seq: int | None) -> None:
        """Without a producer, it is what the user typed in the middle of a turn."""
        turns, text = self._turns, content.text_of(blocks)
        turns.note_parent(entry)
        self._cursor.instant(
            entry,
            "context" if producer else "user",
            name=producer,
            preview=preview(text or content.kinds_of(blocks)),
            images=content.count_images(blocks),
            message_seq=seq,
        )
        if producer == content.INTERRUPTED:
            turns.status, turns.outcome, turns.end = "cancelled", producer, self._cursor.time

    def _notice(self, entry: Entry) -> None:
        cursor, kind = self._cursor, entry.subtype if entry.type == "system" else entry.type
        if kind == "attachment" and entry.attachment:
            blocks = content.attachment_blocks(entry.attachment)
            self._context(entry, blocks, content.attachment_producer(entry), cursor.heard())
        elif kind == "compact_boundary":
            self._boundary(entry)
        elif kind == "microcompact_boundary":
            self._compactions.clearing(entry)
        else:
            self._turns.note_parent(entry)
            self._event(entry, kind, cursor.event(entry).inherited)

    def _boundary(self, entry: Entry) -> None:
        turns, trigger = self._turns, entry.compact_metadata and entry.compact_metadata.trigger
        self._responses.close("ok")
        # They failed with an input that the next request no longer has.
        self._responses.failures = []
        turns.compactions += 1
        if trigger == "manual" and not turns.is_compacting:
            turns.go_back_to(entry.logical_parent_uuid)
            turns.pause()
        # Some releases write `/compact` before its compaction, and later ones after it.
        self._compactions.boundary(entry, ran_at_once=trigger == "auto" or turns.is_compacting)
        turns.is_compacting = False

    def _event(self, entry: Entry, kind: str | None, inherited: bool) -> None:
        builder, turns, line = self._builder, self._turns, self._cursor.line
        if kind == "api_error":
            self._responses.failures.append(builder.position)
        elif kind == "turn_duration":
            self._responses.close("ok")
            turns.status = "ok" if turns.status == "unfinished" else turns.status
            turns.end = self._cursor.time or turns.end
        elif kind in TITLES and builder.agent == MAIN_AGENT:
            if title := string(object_of(line).get(TITLES[kind])):
                self._titles[kind] = title
                builder.title = next(self._titles[each] for each in reversed(TITLES) if each in self._titles)
        elif kind == "progress" and not inherited and (child := content.agent_in_progress(line)):
            # The child's own file is the only full count of its usage.
            builder.children[child] = True
        elif entry.type in ("user", "assistant"):
            self._lose(f"a line of type {entry.type} has no message; it is kept as an event")


def _digest(entry: Entry | None) -> int:
    parts = entry and (entry.type, entry.subtype, entry.timestamp, entry.message, entry.attachment)
    return zlib.crc32(msgspec.json.encode(parts))
