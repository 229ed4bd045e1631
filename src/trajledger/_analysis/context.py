"""How each agent's context grew and was cut: which request followed which, and what lay between them."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from msgspec import Struct

from .._model.entities import Record, Request, elapsed
from .._store.snapshot import AgentLog, Snapshot
from .context_items import (
    INJECTED,
    REPLY,
    RESULT,
    SUMMARY,
    UNREAD,
    USER,
    Item,
    reply_item,
    result_item,
    text_item,
)

# A prompt that shrinks below this share with no compaction belongs to a new conversation.
_RESTART_SHARE = 0.5
# Keeps a log of many rewinds linear. No model's context holds this many messages.
_MOST_HELD = 20_000
_OUTPUTS = ("assistant", "thinking", "tool", "mcp", "compaction")


class Call(Struct, frozen=True, gc=False):
    """A request whose prompt size is known."""

    request: Request
    # Its row in the table of requests, and its node in the tree.
    row: int
    node: int
    # Without what other models were charged.
    prompt: int
    read: int | None
    write: int | None
    # The request before it in the same conversation, and the records since that one.
    previous: int | None
    since: tuple[Record, ...]
    # The last compaction or rewrite among those.
    cut: Record | None

    @property
    def compacting_ms(self) -> float:
        """The time of the compactions that ran after it had begun, and before its prompt was sent."""
        return sum(
            elapsed(record.start, record.end) or 0
            for record in self.since
            if record.kind == "compaction" and elapsed(self.request.start, record.start) is not None
        )

    @property
    def sent(self) -> float | None:
        return self.request.end if self.request.start is None else self.request.start + self.compacting_ms


class Result(Struct, frozen=True, gc=False):
    record: Record
    node: int


class Prompt(Struct, frozen=True, gc=False):
    """How the messages of a request with a known size differ from those of the one before."""

    request: Request
    row: int
    # As in `Call`.
    tokens: int
    # The last one on its path that was no compaction.
    previous: int | None
    # Indexes into `Context.items`. `kept` is what stays of the previous one's, or None if all do.
    added: tuple[int, ...]
    kept: tuple[int, ...] | None
    # The system prompt or the tools changed.
    has_new_setup: bool
    # The agent's log is loaded from its start.
    is_whole: bool


@dataclass
class Context:
    """A tree of calls, results and cuts. A rewind forks it, and each agent has a root."""

    # Parents come before their children. -1 is none.
    parents: list[int] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    # Each compaction and rewrite of an agent's own.
    cuts: list[Record] = field(default_factory=list)
    # A result, and the node from which on it is out of the context.
    drops: list[tuple[int, int]] = field(default_factory=list)
    # Every message, inherited ones included, and every request that they may be part of.
    items: list[Item] = field(default_factory=list)
    prompts: list[Prompt] = field(default_factory=list)

    def node_after(self, parent: int) -> int:
        self.parents.append(parent)
        return len(self.parents) - 1


def context_of(snapshot: Snapshot, row_of: dict[str, int]) -> Context:
    context = Context()
    for agent in snapshot.agents:
        starts = {branch.id: branch.after for branch in agent.branches}
        forks: dict[str | None, _Path | None] = dict.fromkeys(starts.values())
        root = _Path(context, agent, any(record.message_seq is not None for record in agent.records()))
        paths: dict[str | None, _Path] = {}
        for entity in _in_order(agent):
            if (path := paths.get(entity.branch)) is None:
                fork = forks.get(starts.get(entity.branch)) if entity.branch else None
                path = paths[entity.branch] = (fork or root).copy()
            if isinstance(entity, Request):
                path.add_request(entity, row_of[entity.key])
                continue
            path.add_record(entity)
            if entity.key in forks:
                forks[entity.key] = path.copy()
    return context


def _in_order(agent: AgentLog) -> Iterator[Record | Request]:
    """Each request comes after its inputs, and before what it gave."""
    for block in agent.blocks:
        outputs: dict[str | None, int] = {}
        for at, record in enumerate(block.records):
            if record.request not in outputs and record.kind in _OUTPUTS:
                outputs[record.request] = at
        done, opened = 0, zip(block.requests, block.opened_at, strict=True)
        for request, at in opened:
            place = max(done, outputs.get(request.key, at))
            yield from block.records[done:place]
            yield request
            done = place
        yield from block.records[done:]


@dataclass
class _Path:
    context: Context
    agent: AgentLog
    # The log says which records the model was sent.
    marks_messages: bool
    # The requests whose reply is yet to come. All of an agent's paths share it.
    unanswered: dict[str | None, Request] = field(default_factory=dict)
    node: int = -1
    last: int | None = None
    since: list[Record] = field(default_factory=list)
    cut: Record | None = None
    # The last prompt, what is left of its items, and those that came after it.
    prompt: int | None = None
    held: list[int] = field(default_factory=list)
    added: list[int] = field(default_factory=list)
    has_dropped: bool = False

    def copy(self) -> "_Path":
        since, held, added = self.since[-_MOST_HELD:], self.held[-_MOST_HELD:], self.added[-_MOST_HELD:]
        return replace(self, since=since, held=held, added=added)

    def add_request(self, request: Request, row: int) -> None:
        self.unanswered[request.key] = request
        prompt, read, write = _own_prompt(request)
        if not prompt:
            return
        if request.purpose != "generate":
            self._add_prompt(request, row, prompt)
            return
        calls = self.context.calls
        if self.last is not None and self.cut is None:
            before = calls[self.last]
            if prompt < _RESTART_SHARE * before.prompt / before.request.attempts:
                self._restart()
        self._add_prompt(request, row, prompt)
        self.node = self.context.node_after(self.node)
        calls.append(
            Call(request, row, self.node, prompt, read, write, self.last, tuple(self.since), self.cut)
        )
        self.last, self.since, self.cut = len(calls) - 1, [], None
        self.held += self.added
        self.prompt, self.added, self.has_dropped = len(self.context.prompts) - 1, [], False

    def add_record(self, record: Record) -> None:
        kind = record.kind
        if kind in ("event", "subtool", "thinking"):
            return
        if kind == "assistant":
            self._add_reply(record)
            return
        if not record.inherited:
            self.since.append(record)
        if kind in ("tool", "mcp"):
            self._add_result(record)
        elif kind == "compaction":
            self._add_compaction(record)
        elif kind != "system" and self._was_sent(record):
            self._add_message(record)

    def _was_sent(self, record: Record) -> bool:
        return record.message_seq is not None or not self.marks_messages

    def _add(self, item: Item) -> None:
        self.added.append(len(self.context.items))
        self.context.items.append(item)

    def _add_prompt(self, request: Request, row: int, tokens: int) -> None:
        added, kept = tuple(self.added), tuple(self.held) if self.has_dropped else None
        has_new_setup = "system" in [record.kind for record in self.since]
        self.context.prompts.append(
            Prompt(request, row, tokens, self.prompt, added, kept, has_new_setup, self.agent.whole)
        )

    def _add_reply(self, record: Record) -> None:
        request = self.unanswered.pop(record.request, None)
        is_counted_already = request is None and record.request is not None and not record.inherited
        if record.status != "error" and self._was_sent(record) and not is_counted_already:
            counted = reply_item(record, request) if request else None
            self._add(counted or Item(record, REPLY, UNREAD))

    def _add_result(self, record: Record) -> None:
        results, is_own = self.context.results, record.result_chars is not None and not record.inherited
        if record.result_chars is not None or record.status in ("ok", "error"):
            self._add(result_item(record, len(results) if is_own else None))
        if is_own:
            self.node = self.context.node_after(self.node)
            results.append(Result(record, self.node))

    def _add_compaction(self, record: Record) -> None:
        if not record.inherited:
            self.context.cuts.append(record)
        if record.status == "ok":
            payload = self.agent.source.payload(record)
            self.cut = self.cut if record.inherited else record
            self._drop(payload.replaced or None)
            self._add(text_item(record, SUMMARY, payload))

    def _add_message(self, record: Record) -> None:
        last = self.context.items[self.added[-1]].record if self.added else None
        source, payload = INJECTED if record.kind == "context" else USER, self.agent.source.payload
        # An input shows its latest message, which is news only if that is a prompt, and no retry.
        if record.kind == "input" and ((last and last.kind == "input") or payload(record).producer != "user"):
            return
        may_replace = record.kind == "context" and (record.name == "prune" or self.cut is not None)
        if may_replace and (replaced := payload(record).replaced):
            self._drop(replaced)
            source = RESULT
            # A compaction's own checkpoint, and a run of prunings, cost one refill.
            if self.cut is None and not record.inherited:
                self.cut = record
                self.context.cuts.append(record)
        # Some logs send a compaction's summary as a message of its own.
        if record.kind == "context" and last and last.kind == "compaction" and not self._was_sent(last):
            self.added, source = self.added[:-1], SUMMARY
        self._add(Item(record, source, UNREAD))

    def _restart(self) -> None:
        """Only what was said after the last reply and its results opens the new conversation."""
        items, opening = self.context.items, list[int]()
        while self.added and items[self.added[-1]].source in (USER, INJECTED):
            opening.append(self.added.pop())
        self._drop(None)
        self.last, self.added = None, opening[::-1]

    def _drop(self, message_seqs: list[int] | None) -> None:
        """None stands for the whole context."""
        context, gone = self.context, set(message_seqs or ())
        self.node, self.has_dropped = context.node_after(self.node), True

        def without(some: list[int]) -> Iterator[int]:
            for at in some:
                item = context.items[at]
                if message_seqs is not None and item.record.message_seq not in gone:
                    yield at
                elif item.result is not None:
                    context.drops.append((item.result, self.node))

        self.held, self.added = list(without(self.held)), list(without(self.added))


def _own_prompt(request: Request) -> tuple[int | None, int | None, int | None]:
    usage = request.usage
    prompt, read, write = usage.input_tokens, usage.cache_read_tokens, usage.cache_write_tokens
    for charge in request.charges:
        prompt = prompt and max(0, prompt - (charge.usage.input_tokens or 0))
        read = read and max(0, read - (charge.usage.cache_read_tokens or 0))
        write = write and max(0, write - (charge.usage.cache_write_tokens or 0))
    return prompt, read, write
