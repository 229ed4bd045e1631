"""What depends on earlier lines: repeats, copies, commands, rewinds, titles and sub-agents."""

import zlib
from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from ..._model.builder import Builder
from ..._model.entities import MAIN_AGENT, Record
from ..._model.json_text import TOO_DEEP
from ..core.context import Context
from ..core.messages import Message, preview_of, text_of
from ..core.parser import MessageParser
from ..values import string
from . import texts
from .decoding import messages_of
from .entries import DECODER, FAILURES, TITLES, Entry, object_of, read_entry, repaired
from .members import Member
from .rewinds import Rewinds
from .sidechains import ChainLines, Sidechains
from .tasks import SPAWNING, note_child, note_task


class TranscriptParser(MessageParser):
    def __init__(
        self, builder: Builder, context: Context, numbers: Iterator[int], member: Member, has_sidechains: bool
    ) -> None:
        super().__init__(builder, context, numbers)
        self._member, self._rewinds = member, Rewinds(self)
        self._sidechains = Sidechains(builder, member, context.from_top) if has_sidechains else None
        self._is_inline = isinstance(member.lines, ChainLines)
        self._entry, self._line = Entry(), b""
        # Of the lines whose uuid came again.
        self._digests: dict[str, int] = {}
        self._titles: dict[str, str] = {}
        # Each prompt's preview, and the number of compactions before it, by its time.
        self._prompts: dict[float | None, tuple[str, int]] = {}
        # Whether the turn is a `/compact` that has not run, and the compaction whose start is still unknown.
        self._is_compacting = False
        self._untimed: str | None = None

    def feed(self, line: bytes) -> None:
        if self._is_inline:
            # It counts only this agent's lines.
            self.builder.line_number = None
        try:
            entry: Entry | None = DECODER.decode(line)
        except FAILURES:
            entry = self._repaired(line)
        if entry is None:
            return
        if entry.is_sidechain and self._sidechains:
            self._sidechains.take(entry, line)
            return
        try:
            name, self._entry, self._line = entry.uuid, entry, line
            if name and name in self.positions and not (name := self._other_use(entry, name)):
                return
            messages = messages_of(entry, line)
            for message in messages:
                owned = (message.response and message.response.id) or entry.uuid
                is_claimed = not owned or message.role == "tool" or self._member.claim(owned)
                message.id, message.inherited = name, not is_claimed or bool(entry.forked_from)
            self.read(messages)
        except RecursionError:
            self.lose(f"the line is {TOO_DEEP}")

    def take(self, message: Message) -> None:
        if message.role != "assistant":
            super().take(message)
            return
        if message.response and self.replies.is_new(message.response.name or self.cursor.id):
            self._rewinds.reply(self._entry)
            self._is_compacting = False
        super().take(message)
        for block in message.blocks:
            if block.name in SPAWNING and block.type == "call" and not message.inherited:
                note_task(self.builder, self._member.family, self.calls.by_id[block.id], block.text)

    def result(self, message: Message) -> Record | None:
        call = super().result(message)
        if call and call.name in SPAWNING and call.key in self.builder.spawns:
            note_child(self.builder, self._member.family, call, self._line, text_of(message.blocks))
        return call

    def said(self, message: Message) -> Record:
        if self._entry.type == "user":
            self.replies.close(message.ends_turn[0] if message.ends_turn else "ok")
        if message.role == "user" and message.starts_turn:
            self._prompt(message)
        elif message.name == "microcompact":
            self.context.add_gap(self.builder.position, "the text that stood in for cleared tool output")
        else:
            if message.name == texts.CAVEAT:
                # It comes just before a command, and so is on that command's branch.
                self._rewinds.go_back_to(self._entry.parent_uuid)
            elif message.name in texts.COMMAND_OUTPUTS and self.turns.is_command:
                self.turns.end = message.time or self.turns.end
            self._rewinds.notice(self._entry)
        return super().said(message)

    def event(self, message: Message) -> None:
        builder, kind = self.builder, self._entry.type
        self._rewinds.notice(self._entry)
        if kind in TITLES and builder.agent == MAIN_AGENT:
            if title := string(object_of(self._line).get(TITLES[kind])):
                self._titles[kind] = title
                message.title = next(self._titles[each] for each in reversed(TITLES) if each in self._titles)
        elif kind == "progress" and not message.inherited and (child := texts.agent_in_progress(self._line)):
            # The child's own file is the only full count of its usage.
            builder.children[child] = True
        elif kind in ("user", "assistant"):
            self.lose(f"a line of type {kind} has no message; it is kept as an event")
        super().event(message)

    def compaction(self, message: Message) -> Record:
        """Some releases write `/compact` before its compaction, and later ones after it."""
        if message.role == "summary":
            return super().compaction(message)
        self.replies.close("ok")
        if message.name == "manual" and not self._is_compacting:
            self._rewinds.go_back_to(self._entry.logical_parent_uuid)
            self.turns.pause()
        # Unless it ran at once after the line before it, the gap may be the user's.
        ready, ran_at_once = self.cursor.ready, message.name == "auto" or self._is_compacting
        message.start = min(ready, message.time) if ran_at_once and ready and message.time else None
        record, self._is_compacting = super().compaction(message), False
        self._untimed = record.key if record.end is None else None
        return record

    def _prompt(self, message: Message) -> None:
        time, shown, compactions = message.time, preview_of(message), len(self.context.compactions)
        earlier = None if time is None else self._prompts.get(time)
        is_compact = message.is_command and texts.is_compact_command(text_of(message.blocks))
        if is_compact and self._untimed and time:
            # It has the time when it was typed.
            record = self.builder.get(self._untimed)
            if record.start and time <= record.start:
                self.builder.put(replace(record, start=time, end=record.start))
                self._untimed = None
        if earlier and earlier[0] == shown and earlier[1] < compactions:
            # A compaction may write the messages that it keeps again, with new ids and their old times.
            message.starts_turn, message.inherited = False, True
            return
        if earlier is None:
            self._rewinds.prompt(self._entry)
        self._prompts[time], self._is_compacting = (shown, compactions), is_compact

    def _repaired(self, line: bytes) -> Entry | None:
        entry, fault = repaired(line)
        if fault and entry is None:
            self.lose(fault)
        elif fault and not self._is_inline:
            self.builder.problem(fault)
        return entry

    def _other_use(self, entry: Entry, uuid: str) -> str | None:
        """A name for a line whose uuid was used before. None if it only repeats that line."""
        if uuid not in self._digests:
            self._digests[uuid] = _digest(read_entry(self._member.lines.line_at(self.positions[uuid])))
        digest = _digest(entry)
        name = f"{uuid}~{digest:08x}"
        return None if digest == self._digests[uuid] or name in self.positions else name


def _digest(entry: Entry | None) -> int:
    parts = entry and (entry.type, entry.subtype, entry.timestamp, entry.message, entry.attachment)
    return zlib.crc32(msgspec.json.encode(parts))
