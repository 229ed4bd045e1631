"""Follows the list of messages as the lines edit it. Each stays, and edits only change the context."""

from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile

from ..._model.builder import Builder
from ..._model.entities import MAIN_AGENT, Record, Spawn
from ..._model.json_text import parse_json
from ..._model.text import preview
from ..core.calls import INSTANT_ACTIONS, part_from_wait
from ..core.context import EMPTY, Context
from ..core.messages import Message, preview_of
from ..core.parser import MessageParser
from ..values import Json, at, items, string, text, word
from .decoding import UNKNOWN, messages_of

# A compaction writes its summary and its copies at one instant.
_COPYING_MS = 1000


class ChatParser(MessageParser):
    def __init__(
        self,
        builder: Builder,
        context: Context,
        numbers: Iterator[int],
        listed: dict[int, tuple[int, int]],
        is_child: bool,
    ) -> None:
        super().__init__(builder, context, numbers)
        self._is_child = is_child
        # The messages inside `$set` lines, by the position that each is given: its line's, and its index.
        self._listed = listed
        # The id of the message at each position.
        self._ids: dict[int, str] = {}
        # The latest reply while it has no calls, and for each message that holds only its calls, that reply.
        self._bare: Message | None = None
        self._rests: dict[str | None, Message] = {}
        # The position and time of a compaction whose copies are being written.
        self._compacting: tuple[int, float] | None = None
        self._is_copy = self._is_quick_batch = False

    def flush(self) -> None:
        super().flush()
        if self.calls.by_id:
            self.builder.unknown.clear()

    def read(self, messages: Sequence[Message], is_copy: bool = False) -> None:
        if not messages:
            return
        first = messages[0]
        if first.id is None:
            super().read(messages)
            self._edit(first.meta)
            return
        self._ids[self.builder.position] = first.id
        if first.name == UNKNOWN:
            self.builder.problem("the message is of an unknown type; it is kept as an event")
        if first.id in self.positions:
            first.id = None
            if not (first.response or first.role == "tool"):
                messages = [Message("event", time=first.time, name="rewritten", preview=preview_of(first))]
        elif self._compacting and (first.time or 0) <= self._compacting[1] + _COPYING_MS:
            is_copy = True
        is_paid = first.response and first.response.usage
        self._is_copy = is_copy and first.role not in ("event", "compaction") and not is_paid
        if not self._is_copy:
            self._compacting = None
        super().read(messages)

    def take(self, message: Message) -> None:
        if self._is_copy and message.role != "event":
            self.carry(message)
        elif message.role == "assistant":
            self._reply(message)
        elif message.role == "tool":
            self._result(message)
            call, last = self.calls.by_id.get(message.call_id), self.replies.last
            if call and last and (call.status, call.request) == ("cancelled", last.key):
                # Unless a reply follows.
                self._end_turn(Message("event", time=call.end, ends_turn=("cancelled", None)))
        else:
            if message.role == "compaction":
                self._compacting = self.builder.position, message.time or 0
            elif message.role == "user" and self.cursor.agent != MAIN_AGENT:
                self.builder.label = self.builder.label or preview_of(message)
            elif message.ends_turn:
                self.replies.close("ok")
                # An early interrupt is logged before the prompt that it stops.
                message.ends_turn = None if self.turns.status == "ok" else message.ends_turn
            # A sub-agent's summary is its answer.
            message.title = None if self._is_child else message.title
            self._bare = self._bare if message.role == "event" else None
            super().take(message)

    def _reply(self, message: Message) -> None:
        response, calls = message.response, [block for block in message.blocks if block.type == "call"]
        if response and calls and message.id and self._bare and not response.usage:
            self._rests[message.id] = self._bare
        if response and (begun := self._rests.get(response.name)) and begun.response:
            response.name, message.time = begun.response.name, begun.time
        self._bare = message if response and not calls else None
        super().take(message)
        records = [self.calls.by_id[block.id] for block in calls]
        self._is_quick_batch = all(record.action in INSTANT_ACTIONS for record in records)
        for block, record in zip(calls, records, strict=True):
            if record.action == "agent" and record.key not in self.builder.spawns:
                task = preview(text(parse_json(block.text), "prompt") or "")
                self.builder.spawns[record.key] = Spawn(call=record.key, label=task)

    def _result(self, message: Message) -> None:
        """A call holds its result each time that it is written, and a later message has it again."""
        call: Record | None = self.calls.by_id.get(message.call_id)
        if call is None or call.status != "unfinished":
            if not self.cursor.number:
                self.cursor.event(message, "tool_results", preview_of(message))
            return
        if call.start and message.time and message.time - call.start <= 1:
            # Early releases write a reply with no text only once its calls have ended.
            message.time = None
        # The calls of a batch share their end, so a slow one's time is no wait of the others.
        if self._is_quick_batch or message.status == "cancelled":
            part_from_wait(call, message)
        if message.name:
            self.builder.spawns[call.key] = Spawn(call=call.key, child=message.name)
            self.builder.children[message.name] = True
        super().take(message)

    def _edit(self, entry: Json) -> None:
        if (target := word(entry, "$rewindTo")) in self.positions:
            self._rewind(self.positions[target] - 1)
        elif isinstance(listed := at(entry, "$set", "messages"), list):
            self._set([(n, each) for n, each in enumerate(listed) if isinstance(each, dict)])
        elif "$patch" in entry:
            removed = set(map(string, items(entry, "$patch", "removeIds")))
            order = list(map(string, items(entry, "$patch", "orderIds")))
            if removed or order:
                self._keep(lambda name: name not in removed, order)

    def _rewind(self, to: int) -> None:
        """The CLI also takes back a prompt that failed or was interrupted, which is no branch."""
        self.replies.close("ok")
        self._bare = None
        if self.turns.status == "ok" or not self.turns.is_in_last_stretch(to + 1):
            self.turns.rewind(to)
        else:
            self.context.rewind(self.builder.position, to)

    def _set(self, listed: list[tuple[int, Json]]) -> None:
        """Once a conversation has begun, what is new in a whole list is a summary or a copy."""
        builder, line, is_whole = self.builder, self.builder.position, self.context.from_top
        has_begun, since = self.turns.prompt.turn is not None, self.cursor.ready or 0
        for number, entry in listed:
            if (name := word(entry, "id")) is None or name in self.positions:
                continue
            first = (messages := messages_of(entry))[0]
            if is_whole or (first.role == "compaction" and (first.time or 0) >= since):
                builder.position = line + 1 + number
                self._listed[builder.position] = line, number
                self.read(messages, is_copy=has_begun and first.role != "context")
        order = [word(entry, "id") for _, entry in listed]
        self._keep(set(order).__contains__, order)

    def _keep(self, is_kept: Callable[[str | None], bool], order: Sequence[str | None]) -> None:
        """Leaves those messages in the context, among them any that a compaction has just taken out."""
        context, position = self.context, self.builder.position
        cut, self._compacting = self._compacting and self._compacting[0], None

        def id_of(entry: int) -> str | None:
            return self._ids.get(context.place(entry).position)

        def kept_before(head: int) -> list[int]:
            return [each for each in context.path(head) or () if context.key(each) and is_kept(id_of(each))]

        live = [entry for entry in context.path(context.head) or () if context.key(entry)]
        wanted, ranks = kept_before(context.head), {name: rank for rank, name in enumerate(order)}
        if cut is not None:
            head = context.compactions[cut][0]
            context.compactions[cut] = head, (saved := kept_before(head))
            wanted = saved + wanted
        wanted.sort(key=lambda entry: ranks.get(id_of(entry), len(ranks)))
        if wanted != live:
            same = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(wanted, live, strict=False))))
            context.move(position, live[same - 1] if same else EMPTY)
            context.add_again(position, wanted[same:])
