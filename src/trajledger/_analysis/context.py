"""How each agent's context grew and was cut: which request followed which, and what lay between them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from .._model.entities import Record, Request, elapsed
from .._store.snapshot import AgentLog, Snapshot

# A prompt that shrinks below this share with no compaction belongs to a new conversation.
_RESTART_SHARE = 0.5
# Keeps a log of many rewinds linear. No model's context holds this many results.
_MOST_HELD = 20_000


class Call(NamedTuple):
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


class Result(NamedTuple):
    record: Record
    node: int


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

    def node_after(self, parent: int) -> int:
        self.parents.append(parent)
        return len(self.parents) - 1


def context_of(snapshot: Snapshot, row_of: dict[str, int]) -> Context:
    context = Context()
    for agent in snapshot.agents:
        starts = {branch.id: branch.after for branch in agent.branches}
        forks: dict[str | None, _Path | None] = dict.fromkeys(starts.values())
        paths: dict[str | None, _Path] = {None: _Path(context)}
        for entity in _in_order(agent):
            if (path := paths.get(entity.branch)) is None:
                fork = forks.get(starts.get(entity.branch or ""))
                path = paths[entity.branch] = fork.copy() if fork else _Path(context)
            if isinstance(entity, Request):
                path.add_request(entity, row_of[entity.key])
                continue
            if not entity.inherited:
                path.add_record(entity, agent)
            if entity.key in forks:
                forks[entity.key] = path.copy()
    return context


def _in_order(agent: AgentLog) -> Iterator[Record | Request]:
    """Each request comes after its inputs, and before what it gave."""
    for block in agent.blocks:
        outputs = {
            record.request: at
            for at, record in reversed(list(enumerate(block.records)))
            if record.kind in ("assistant", "thinking", "tool", "mcp", "compaction")
        }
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
    node: int = -1
    last: int | None = None
    since: list[Record] = field(default_factory=list)
    cut: Record | None = None
    held: list[int] = field(default_factory=list)

    def copy(self) -> "_Path":
        return _Path(
            self.context, self.node, self.last, self.since[-_MOST_HELD:], self.cut, self.held[-_MOST_HELD:]
        )

    def add_request(self, request: Request, row: int) -> None:
        prompt, read, write = _own_prompt(request)
        if request.purpose != "generate" or not prompt:
            return
        calls = self.context.calls
        if self.last is not None and self.cut is None:
            before = calls[self.last]
            if prompt < _RESTART_SHARE * before.prompt / before.request.attempts:
                self._drop(None)
                self.last = None
        self.node = self.context.node_after(self.node)
        calls.append(
            Call(request, row, self.node, prompt, read, write, self.last, tuple(self.since), self.cut)
        )
        self.last, self.since, self.cut = len(calls) - 1, [], None

    def add_record(self, record: Record, agent: AgentLog) -> None:
        kind = record.kind
        if kind in ("event", "subtool", "assistant", "thinking"):
            return
        self.since.append(record)
        if kind in ("tool", "mcp"):
            if record.result_chars is not None:
                self.node = self.context.node_after(self.node)
                self.held.append(len(self.context.results))
                self.context.results.append(Result(record, self.node))
        elif kind == "compaction":
            self.context.cuts.append(record)
            if record.status == "ok":
                self.cut = record
                self._drop(agent.source.payload(record).replaced or None)
        elif kind == "context" and (replaced := record.message_seq and agent.source.payload(record).replaced):
            self._drop(replaced)
            # A compaction's own checkpoint, and a run of prunings, cost one refill.
            if self.cut is None:
                self.cut = record
                self.context.cuts.append(record)

    def _drop(self, message_seqs: list[int] | None) -> None:
        """None stands for the whole context."""
        context, gone, kept = self.context, set(message_seqs or ()), []
        self.node = context.node_after(self.node)
        for result in self.held:
            if message_seqs is None or context.results[result].record.message_seq in gone:
                context.drops.append((result, self.node))
            else:
                kept.append(result)
        self.held = kept


def _own_prompt(request: Request) -> tuple[int | None, int | None, int | None]:
    usage = request.usage
    prompt, read, write = usage.input_tokens, usage.cache_read_tokens, usage.cache_write_tokens
    for charge in request.charges:
        prompt = prompt and max(0, prompt - (charge.usage.input_tokens or 0))
        read = read and max(0, read - (charge.usage.cache_read_tokens or 0))
        write = write and max(0, write - (charge.usage.cache_write_tokens or 0))
    return prompt, read, write
