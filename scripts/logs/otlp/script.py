"""Plays an agent, and tallies what it spends. A dialect turns each act into spans."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Protocol

from .wire import Json, Span, hex_id


@dataclass
class ToolCall:
    name: str
    arguments: Json
    id: str = ""


@dataclass
class Message:
    role: str
    text: str | None = None
    calls: Sequence[ToolCall] = ()
    call_id: str | None = None
    # A PNG in base64.
    image: str | None = None
    reasoning: str | None = None


@dataclass
class Exchange:
    id: str
    sent: list[Message]
    reply: Message | None
    # Input, cache read, output and reasoning.
    usage: tuple[int, int, int, int] | None


@dataclass
class Agent:
    name: str
    system: str
    tools: Sequence[str]
    conversation: str
    history: list[Message] = field(default_factory=list)


class Dialect(Protocol):
    # The totals that it does not record.
    lacks: tuple[str, ...]

    def agent(self, span: Span, agent: Agent, spent: Json) -> list[Span]: ...

    def call(self, span: Span, agent: Agent, exchange: Exchange) -> list[Span]: ...

    def tool(self, span: Span, agent: Agent, call: ToolCall, result: str) -> list[Span]: ...


_FIELDS = ("input_tokens", "cache_read_tokens", "output_tokens", "reasoning_tokens")


class Script:
    def __init__(self, dialect: Dialect, seed: str = "", clock: int = 0) -> None:
        self.spans: list[Span] = []
        self.clock, self.turns = clock, 0
        self._dialect, self._seed, self._serial = dialect, seed, 0
        self._open: list[Span] = []
        self._running: list[Agent] = []
        self._speakers: set[str] = set()
        self._tally = dict.fromkeys(
            ("requests", *_FIELDS, "tool_calls", "tool_errors", "requests_without_usage"), 0
        )

    @property
    def totals(self) -> Json:
        unknown = dict.fromkeys(("cache_write_tokens", *self._dialect.lacks))
        return {**self._tally, "agents": len(self._speakers), **unknown}

    @contextmanager
    def run(self, agent: Agent, prompt: str, image: str | None = None) -> Iterator[None]:
        agent.history.append(Message("user", prompt, image=image))
        before = dict(self._tally)
        self.turns += 1
        self._running.append(agent)
        with self._span(20) as span:
            yield
        self._running.pop()
        self.spans += self._dialect.agent(span, agent, {k: self._tally[k] - before[k] for k in _FIELDS})

    def say(self, text: str | None, *calls: ToolCall, ms: int = 1200, reasoning: str | None = None) -> None:
        agent = self._running[-1]
        for call in calls:
            call.id = call.id or f"call_{self._id(6)}"
        chars = [len(agent.system), *(len(message.text or "") + 90 for message in agent.history)]
        thought = len(reasoning or "") // 3
        cached = 700 + sum(chars[:-2]) // 3 if len(chars) > 2 else 0
        usage = 700 + sum(chars) // 3, cached, len(text or "") // 3 + 25 * len(calls) + thought, thought
        for name, count in zip(_FIELDS, usage, strict=True):
            self._tally[name] += count
        reply = Message("assistant", text, calls, reasoning=reasoning)
        self._request(Exchange(f"resp-{self._id(10)}", list(agent.history), reply, usage), ms)
        agent.history.append(reply)

    def fail(self, error: str) -> None:
        self._tally["requests_without_usage"] += 1
        self._request(Exchange("", list(self._running[-1].history), None, None), 300, error)
        self.clock += 1500

    def tool(self, call: ToolCall, result: str, ms: int = 400, *, fails: bool = False) -> None:
        with self.running(call, result, fails=fails):
            self.clock += ms

    @contextmanager
    def running(self, call: ToolCall, result: str, *, fails: bool = False) -> Iterator[None]:
        with self._span(5) as span:
            yield
        span.error = result if fails else None
        self._tally["tool_calls"] += 1
        self._tally["tool_errors"] += fails
        self.spans += self._dialect.tool(span, agent := self._running[-1], call, result)
        agent.history.append(Message("tool", result, call_id=call.id))

    def _request(self, exchange: Exchange, ms: int, error: str | None = None) -> None:
        with self._span(10) as span:
            self.clock += ms
        span.error = error
        self._tally["requests"] += 1
        self._speakers.add(self._running[-1].name)
        self.spans += self._dialect.call(span, self._running[-1], exchange)

    @contextmanager
    def _span(self, margin: int) -> Iterator[Span]:
        above = self._open[-1] if self._open else None
        trace = above.trace if above else self._id(32)
        self._open.append(span := Span(trace, self._id(16), above.id if above else None, "", self.clock, 0))
        self.clock += margin
        yield span
        self.clock += margin
        self._open.pop().end = self.clock
        self.clock += margin

    def _id(self, digits: int) -> str:
        self._serial += 1
        return hex_id((self._seed, self._serial), digits)


def schema(name: str) -> dict[str, Any]:
    return {
        "name": name,
        "description": f"The {name.replace('_', ' ')} tool.",
        "parameters": {"type": "object"},
    }
