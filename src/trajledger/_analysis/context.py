"""How each agent's context grew and was cut: which request followed which, and what lay between them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from msgspec import Struct

from .._model.entities import Record, Request, elapsed
from .._model.payload import Payload
from .._store.snapshot import AgentLog, Snapshot
from .context_items import INJECTED, REPLY, RESULT, SUMMARY, UNREAD, USER, Item, result_tokens, text_tokens

# A prompt that shrinks below this share with no compaction belongs to a new conversation.
_RESTART_SHARE = 0.5
# Keeps a log of many rewinds linear. No model's context holds this many messages.
_MOST_HELD = 20_000
_OUTPUTS = frozenset(("assistant", "thinking", "tool", "mcp", "compaction"))
_NEVER_SENT = frozenset(("event", "subtool", "thinking"))


class Call(Struct, frozen=True, gc=False):
    """A request whose prompt size is known."""

    request: Request
    # Its row in the table of requests.
    row: int
    # Without what other models were charged.
    prompt: int
    read: int | None
    write: int | None
    # Places in `Context.calls`: the last on its path, and the same unless this one begins a conversation.
    parent: int | None
    previous: int | None
    # The records since its parent, and the last compaction or rewrite among those.
    since: list[Record]
    cut: Record | None
    # The system prompt or the tools changed.
    has_new_setup: bool
    # How its messages differ from its parent's. `kept` is None if all stay.
    added: list[Item]
    kept: list[Item] | None
    dropped: Sequence[Item]
    # A call on another branch may have some of `added` too.
    is_forked: bool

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


@dataclass
class Context:
    """A tree of calls. A rewind forks it, and each agent has a root."""

    snapshot: Snapshot
    # The rows of the table of requests, and each one's number by its key.
    requests: Sequence[Request]
    row_of: dict[str, int]
    # Parents come before their children. `prompts` has the requests of compactions too.
    calls: list[Call] = field(default_factory=list)
    prompts: list[Call] = field(default_factory=list)
    # Of an agent's own: each tool result, and each compaction and rewrite.
    results: list[Item] = field(default_factory=list)
    cuts: list[Record] = field(default_factory=list)

    def payload(self, entity: Record | Request) -> Payload:
        return self.snapshot.by_id[entity.agent].source.payload(entity)


def context_of(snapshot: Snapshot, requests: Sequence[Request]) -> Context:
    context = Context(snapshot, requests, {request.key: row for row, request in enumerate(requests)})
    for agent in snapshot.agents:
        _walk(context, agent)
    return context


def _walk(context: Context, agent: AgentLog) -> None:
    starts = {branch.id: branch.after for branch in agent.branches}
    forks: dict[str | None, _Path | None] = dict.fromkeys(starts.values())
    root = _Path(context, any(record.message_seq is not None for record in agent.records()), {})
    path, branch = root.copy(), None
    paths: dict[str | None, _Path] = {None: path}

    def path_of(branch: str | None) -> _Path:
        if branch not in paths:
            paths[branch] = (forks.get(starts.get(branch or "")) or root).copy()
        return paths[branch]

    for records, request in _in_order(agent):
        for record in records:
            if record.branch != branch:
                path = path_of(branch := record.branch)
            if (kind := record.kind) == "assistant":
                path.add_reply(record)
            elif kind == "tool" or kind == "mcp":
                path.add_result(record)
            elif kind not in _NEVER_SENT:
                path.add_other(record)
            if forks and record.key in forks:
                forks[record.key] = path.copy()
        if request is not None:
            (path if request.branch == branch else path_of(request.branch)).add_request(request)


def _in_order(agent: AgentLog) -> Iterator[tuple[Sequence[Record], Request | None]]:
    """Each request comes after its inputs, and before what it gave."""
    for block in agent.blocks:
        records, done = block.records, 0
        backwards = zip(reversed(range(len(records))), reversed(records), strict=True)
        outputs = {record.request: at for at, record in backwards if record.kind in _OUTPUTS}
        for request, at in zip(block.requests, block.opened_at, strict=True):
            place = outputs.get(request.key, at)
            yield records[done:place], request
            done = place if place > done else done
        yield records[done:], None


@dataclass(slots=True)
class _Path:
    context: Context
    # The log says which records the model was sent.
    marks_messages: bool
    # The requests whose reply is yet to come. All of an agent's paths share it.
    unanswered: dict[str | None, Request]
    # The last call, and what is left of its messages.
    last: int | None = None
    held: list[Item] = field(default_factory=list)
    # For the next call, as in `Call`.
    since: list[Record] = field(default_factory=list)
    cut: Record | None = None
    has_new_setup: bool = False
    added: list[Item] = field(default_factory=list)
    dropped: list[Item] | None = None
    is_forked: bool = False

    def copy(self) -> "_Path":
        self.is_forked = bool(self.added)
        since, held, added = self.since[-_MOST_HELD:], self.held[-_MOST_HELD:], self.added[-_MOST_HELD:]
        return replace(self, since=since, held=held, added=added)

    def add_request(self, request: Request) -> None:
        self.unanswered[request.key], usage, context = request, request.usage, self.context
        prompt, read, write = usage.input_tokens, usage.cache_read_tokens, usage.cache_write_tokens
        for charge in request.charges:
            prompt = prompt and max(0, prompt - (charge.usage.input_tokens or 0))
            read = read and max(0, read - (charge.usage.cache_read_tokens or 0))
            write = write and max(0, write - (charge.usage.cache_write_tokens or 0))
        if not prompt:
            return
        previous, goes_on = self.last, request.purpose == "generate"
        if previous is not None and self.cut is None and goes_on:
            before = context.calls[previous]
            if prompt < before.prompt and prompt < _RESTART_SHARE * before.prompt / before.request.attempts:
                self._restart()
                previous = None
        kept = None if self.dropped is None else self.held[:]
        call = Call(
            request, context.row_of[request.key], prompt, read, write, self.last, previous, self.since,
            self.cut, self.has_new_setup, self.added, kept, self.dropped or (), self.is_forked,
        )  # fmt: skip
        context.prompts.append(call)
        if not goes_on:
            self.since, self.added = self.since[:], self.added[:]
            return
        self.last = len(context.calls)
        context.calls.append(call)
        self.held += self.added
        self.since, self.added = [], []
        self.cut = self.dropped = None
        self.has_new_setup = self.is_forked = False

    def add_reply(self, record: Record) -> None:
        request = self.unanswered.pop(record.request, None)
        if record.status == "error" or (record.message_seq is None and self.marks_messages):
            return
        if request is not None and (tokens := request.output_tokens_estimate) is not None:
            is_counted = not request.output_is_lower_bound and not request.charges and request.attempts == 1
            self.added.append(Item(record, REPLY, tokens, None, is_counted, request.usage.reasoning_tokens))
        # Any other is a later part of a reply, whose first part has the count of all.
        elif request is not None or record.request is None or record.inherited:
            self.added.append(Item(record, REPLY, UNREAD))

    def add_result(self, record: Record) -> None:
        chars, tokens, results = record.result_chars, result_tokens(record), self.context.results
        if not record.inherited:
            self.since.append(record)
        if chars is not None and not record.inherited:
            results.append(item := Item(record, RESULT, tokens, len(results)))
            self.added.append(item)
        elif chars is not None or record.status in ("ok", "error"):
            self.added.append(Item(record, RESULT, tokens))

    def add_other(self, record: Record) -> None:
        if not record.inherited:
            self.since.append(record)
        if record.kind == "compaction":
            self._add_compaction(record)
        elif record.kind == "system":
            self.has_new_setup |= not record.inherited
        elif self._was_sent(record):
            self._add_message(record)

    def _was_sent(self, record: Record) -> bool:
        return record.message_seq is not None or not self.marks_messages

    def _add_compaction(self, record: Record) -> None:
        if not record.inherited:
            self.context.cuts.append(record)
        if record.status == "ok":
            payload = self.context.payload(record)
            self.cut = self.cut if record.inherited else record
            self._drop(payload.replaced or None)
            self.added.append(Item(record, SUMMARY, text_tokens(record, SUMMARY, payload)))

    def _add_message(self, record: Record) -> None:
        last = self.added[-1].record if self.added else None
        source, payload = INJECTED if record.kind == "context" else USER, self.context.payload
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
        self.added.append(Item(record, source, UNREAD))

    def _restart(self) -> None:
        """Only what was said after the last reply and its results opens the new conversation."""
        opening = list[Item]()
        while self.added and self.added[-1].source in (USER, INJECTED):
            opening.append(self.added.pop())
        self._drop(None)
        self.added = opening[::-1]

    def _drop(self, message_seqs: list[int] | None) -> None:
        """None stands for the whole context."""
        held, added = self.held, self.added
        gone: set[int | None] = {item.record.message_seq for item in held + added}
        gone = gone if message_seqs is None else gone.intersection(message_seqs)
        self.dropped = (self.dropped or []) + [item for item in held if item.record.message_seq in gone]
        self.held = [item for item in held if item.record.message_seq not in gone]
        self.added = [item for item in added if item.record.message_seq not in gone]
