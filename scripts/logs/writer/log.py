"""One session, written turn by turn and step by step."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from .calls import arguments, run_together
from .conversation import MODEL, PROVIDER, Conversation
from .parts import Attempt, Call, Json, Message, Tool, prompt, text, tokens
from .stream import Packing, chunk, decode, write_chunk_events
from .tally import Expected, add_up, add_usage

SYSTEM = "You are a coding agent in a synthetic session. Keep your answers short."
TOOLS = (
    Tool("read", "Show a file.", {"file_path": "Which file."}),
    Tool("bash", "Run a shell command.", {"command": "What to run."}),
)
BY_USER = {"kind": "aborted", "reason": {"kind": "user"}}


class Log(Conversation):
    """`turn` and `step` write the usual sequences. The methods after them write one piece at a time."""

    def __init__(
        self,
        version: int = 4,
        *,
        seed: int | str = 1,
        cwd: str = "/shop",
        system: str = SYSTEM,
        tools: Sequence[Tool] = TOOLS,
        sink: Callable[[bytes], object] | None = None,
    ) -> None:
        super().__init__(version, seed, cwd, sink)
        self.system, self.tools = system, tools
        self.piece = 16  # characters in a streamed delta
        self.packing: Packing = "packed"  # formats 0 and 1
        self.seq_pairs = False  # name a reply's chunks as one [from, to] pair
        self.cache_writes = True  # format 4: bill part of each fresh prompt as a cache write
        self.children: list[Log] = []
        self.label = ""
        self.answer = ""  # the text of the latest reply
        self.ending: Json = {"kind": "completed"}  # the reason that the open turn will end with
        self.open_calls: dict[str, tuple[Call, int | None]] = {}  # with the seq of the dispatch, if any
        self._inbox: list[Json] = []
        self._billed = False
        self._retries = 0
        self._retry_id = ""

    def tree(self) -> list["Log"]:
        return [self, *(log for child in self.children for log in child.tree())]

    def expected(self) -> Expected:
        return add_up([log.tally for log in self.tree()])

    def title(self, title: str) -> None:
        self.event("session/title", {"title": title, "messageSeqs": [], "source": {"kind": "fallback"}})

    @contextmanager
    def turn(self, opening: str | Message, *injected: Message) -> Iterator[None]:
        self.start_turn(opening, *injected)
        yield
        self.end_turn()

    def step(
        self,
        *calls: Call,
        say: str = "",
        think: str = "",
        retries: Sequence[Attempt] = (),
        parallel: bool = True,
    ) -> None:
        """One request, after any failed attempts, and the calls that it makes."""
        self.start_step()
        for attempt in retries:
            self.fail(attempt)
            self.retry(attempt)
        self.reply(*calls, say=say, think=think)
        self.run_calls(parallel=parallel)
        self.end_step()

    def cancelled_step(self, *, say: str = "", think: str = "") -> None:
        """A request that the user stops while it streams, or before its first token."""
        self.start_step()
        content = _content(think, say)
        stream = self.stream(content, finished=False)
        if content:
            self._assistant_message(content, stream, {"interrupted": True})
        else:
            self._attempt(stream)
        self.end_step()
        self.ending = BY_USER

    def inject(self, message: Message) -> None:
        """Add context to the next step."""
        self._inbox.append(self.user_message(message))

    def steer(self, message: str | Message) -> None:
        """Queue a message that joins the running turn at its next step."""
        self._enqueue("next-step", message)
        self._claim("next-step")

    def start_turn(self, opening: str | Message, *injected: Message) -> None:
        self._enqueue("next-turn", opening)
        self.place = {"turn": self.place["turn"] + 1, "step": 0}
        self.ending = {"kind": "completed"}
        self.tally["turns"] += 1
        self.wait(self.between(2, 20))
        self.event("turn/start", {"turn": self.place["turn"]})
        self._claim("next-turn")
        for message in injected:
            self.inject(message)

    def end_turn(self) -> None:
        self.event("turn/end", {"turn": self.place["turn"], "reason": self.ending})
        self.flush()

    def start_step(self) -> None:
        self.wait(self.between(20, 140))
        self.place = {**self.place, "step": self.place["step"] + 1}
        self.event("step/start", self.place)
        self.tally["requests"] += 1
        self._billed, self._retries = False, 0
        self.write_system()
        for message in self._inbox:
            self.append("user/message", message, message["content"])
            self.tally["prompts"] += message["source"]["kind"] == "user"
        self._inbox.clear()
        self.write_header()
        self.flush()

    def end_step(self) -> None:
        self.event("step/end", self.place)

    def reply(self, *calls: Call, say: str = "", think: str = "", finish: str | None = None) -> None:
        """A whole reply. Its calls stay open until `run_calls`."""
        content = _content(think, say)
        for index, call in enumerate(calls):
            call_id = f"call_{index:02}_{self.rng.getrandbits(64):016x}"
            self.open_calls[call_id] = call, None
            content.append(
                {"type": "tool-call", "id": call_id, "name": call.name, "arguments": arguments(call)}
            )
        stream = self.stream(content)
        usage = self._bill(content)
        reason = {"kind": finish or ("tool-calls" if calls else "stop")}
        stream.append(chunk(self.now, {"type": "usage", "usage": usage}))
        stream.append(chunk(self.now, {"type": "finish", "reason": reason}))
        self._assistant_message(content, stream, {"usage": usage})
        self.surface.cached, self.surface.cached_at = self.surface.tokens, self.now
        self.answer = say
        if finish == "max-tokens":
            self.ending = reason

    def fail(self, attempt: Attempt) -> None:
        content = _content("", attempt.say)
        stream = self.stream(content, finished=False)
        if attempt.billed:
            stream.append(chunk(self.now, {"type": "usage", "usage": self._bill(content)}))
        reason = {"kind": "error", "failure": attempt.failure()}
        self._attempt([*stream, chunk(self.now, {"type": "finish", "reason": reason})])

    def retry(self, attempt: Attempt) -> None:
        self._retries += 1
        if self._retries == 1:
            self._retry_id = self.uuid()
        retry = {"retryId": self._retry_id, **self.place, "retry": self._retries}
        policy = {"provider": PROVIDER, "mode": "normal", "policyKey": '["normal",5]', "maxRetries": 5}
        self.event(
            "llm/retry", {**retry, **policy, "delayMs": attempt.backoff_ms, "failure": attempt.failure()}
        )
        self.flush()
        self.wait(int(attempt.backoff_ms) + 2)
        self.event("llm/retry-started", retry)

    def run_calls(self, *, parallel: bool = True) -> None:
        calls = [(call_id, call) for call_id, (call, _) in self.open_calls.items()]
        self.open_calls.clear()
        for group in [calls] if parallel else [[call] for call in calls]:
            run_together(self, group)

    def stream(self, content: list[Json], *, finished: bool = True) -> list[Json]:
        """Wait for the first token, longer for an uncached prompt, and stream `content`."""
        size = self.surface.tokens
        self.wait(self.between(400, 1200) + min(1700, (size - self.surface.cache_read(size, self.now)) // 14))
        return decode(self, content, self.piece, finished=finished)

    def usage(self, size: int, content: list[Json]) -> Json:
        """Tally and return the usage of a call whose prompt has `size` tokens."""
        read, output = self.surface.cache_read(size, self.now), tokens(content)
        written = (size - read) // 4 if self.version >= 4 and self.cache_writes else 0
        usage = {"inputTokens": size - read - written, "outputTokens": output, "cacheReadTokens": read}
        if self.version >= 4:
            usage["cacheWriteTokens"] = written
        else:
            thought = [block for block in content if block["type"] == "reasoning"]
            usage["reasoningTokens"] = tokens(thought) if thought else 0
        usage["totalTokens"] = size + output
        add_usage(self.tally, usage)
        return usage

    def _bill(self, content: list[Json]) -> Json:
        self.tally["requests_with_usage"] += not self._billed
        self._billed = True
        return self.usage(self.surface.tokens, content)

    def _attempt(self, stream: list[Json]) -> None:
        if self.version >= 2:
            self.event("assistant/attempt", {**self.place, "stream": stream})
        else:
            write_chunk_events(self, stream, self.place, self.packing)

    def _assistant_message(self, content: list[Json], stream: list[Json], outcome: Json) -> None:
        source = {"kind": "model", "provider": PROVIDER, "model": MODEL}
        data = {**self.place, "message": self.message("assistant", content, source), **outcome}
        self.tally["replies"] += 1
        if self.version >= 2:
            self.append("assistant/message", {**data, "stream": stream}, content)
            return
        first = self.seq
        write_chunk_events(self, stream, self.place, self.packing)
        chunks = [[first, self.seq - 1]] if self.seq_pairs else list(range(first, self.seq))
        self.append("assistant/message", data, content, sourceEventSeqs=chunks)

    def _enqueue(self, target: str, message: str | Message) -> None:
        queued = self.user_message(prompt(message) if isinstance(message, str) else message)
        self._inbox.append(queued)
        self.event("agent/inbox/spliced", {"target": target, "start": 0, "inserted": [queued]})

    def _claim(self, target: str) -> None:
        self.event("agent/inbox/spliced", {"target": target, "start": 0, "removedCount": 1, "inserted": []})


def _content(think: str, say: str) -> list[Json]:
    return ([{"type": "reasoning", "text": think}] if think else []) + ([text(say)] if say else [])
