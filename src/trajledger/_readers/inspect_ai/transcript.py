"""Turns one agent's events into messages. No event announces a prompt, so those come from the inputs."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, takewhile
from typing import Any

from msgspec import Raw
from msgspec.json import encode

from ..._model.entities import Status
from ..._model.json_text import as_text
from ..._model.payload import Failure, ToolSchema
from ..._model.times import LATEST_MS, iso_milliseconds
from ..core.dialects import call_of, tool_schemas
from ..core.harnesses import INTERRUPTED
from ..core.messages import Block, Compaction, Message, Response, SetupChange, text_of
from ..raw_values import raws, value_of
from ..values import amount, at, count, fields, items, string, text, word
from .sample import Event, Sample, blocks_of, reply_of, result_of, usage_of

# How Inspect's own agents urge a model on.
_NUDGES = ("Please proceed to the next step using your best judgement", "Your submission was incorrect")
_GRADES = {"C": "correct", "I": "incorrect", "P": "partly correct", "N": "no answer"}
# The origin of a request that only the final conversation tells of.
NO_EVENT = "messages"
# A role, and a text or a call's id.
_Words = tuple[str | None, str | None]
_SUMMARY: _Words = "summary", None


@dataclass
class Entry:
    name: str
    event: Event
    raw: Raw | bytes
    # Of a call: that of the last command that it ran, and its record's key once it is read.
    exit_code: int | None = None
    call_key: str | None = None


class Transcript:
    def __init__(self, sample: Sample, agent: str, parent: "Transcript | None") -> None:
        self.sample, self.agent, self.parent = sample, agent, parent
        self.units: list[tuple[Any, list[Message]]] = []
        # By a request's key: its event, its system prompt, how many messages that is, and its tools.
        self.requests: dict[str, tuple[Event, str | None, int, list[ToolSchema] | None]] = {}
        # The keys of the calls that a person rejected.
        self.rejected: list[str] = []
        # For each message of an input: the key of its record, and whether it is a prompt.
        self.seen: dict[bytes, tuple[str | None, bool]] = {}
        # The same by what a message says, which outlasts a new id.
        self._said: dict[_Words, tuple[str, bool]] = {}
        # For the records that the model is sent: their order, and the id of their message.
        self._order: dict[str | None, tuple[int, str]] = {}
        # By id: each call's key, the calls that have no result, and what the approvers said.
        self._calls: dict[str | None, str] = {}
        self._open: set[str | None] = set()
        self._approvals: dict[str | None, Event] = {}
        self._input: list[bytes] | None = None
        self._asked = Event()
        self._setup: tuple[object, ...] | None = None
        self._system: tuple[list[bytes], str | None] = [], None
        self._tools: tuple[Raw, list[ToolSchema] | None] = Raw(), None
        self._compaction: Compaction | None = None
        self._is_at_work = self._has_asked = False

    def read(self, entries: list[Entry]) -> None:
        if self.parent is None:
            entries = self._open_sample(entries)
        summaries = set(_summaries_in(entries))
        for entry in entries:
            event = entry.event
            if event.event == "model":
                self._request(entry, entry.name in summaries)
            elif event.event == "tool":
                self._call(entry)
            else:
                self._other(entry, entry.name in summaries)
        # An outside agent's last results are in no input.
        for number, said in enumerate(self.sample.messages if self._open and not self.parent else ()):
            if (message := self.sample.message_in(said)).role == "tool" and message.call_id in self._open:
                self._answer(f"last{number}", message.raw, message)
        last = next((each[-1] for _, each in reversed(self.units) if each[-1].role != "event"), None)
        if last and not self._open and last.role in ("tool", "assistant") and not last.response:
            last.ends_turn = "ok", None

    def conclude(self, last: Event) -> None:
        """How the sample ended, and its scores."""
        facts, time = self.sample.facts, iso_milliseconds(last.timestamp)
        if limit := text(facts, "limit", "type"):
            ending = Message("event", time=time, name="limit", preview=limit)
            ending.ends_turn = ("cancelled" if limit == "operator" else "error"), f"{limit}_limit"
            self._add("limit", facts["limit"], ending)
        if said := text(facts, "error", "message"):
            status: Status = "error"
            # An evaluation that stops cancels its samples, and only its status tells who stopped it.
            if said.startswith("CancelledError"):
                status = "cancelled" if self.sample.header.get("status") == "cancelled" else "unfinished"
            note = _note("error", "\n\n".join([said, text(facts, "error", "traceback") or ""]), time, status)
            note.preview, note.ends_turn = said, (status, "error" if status == "error" else "cancelled")
            self._add("error", facts["error"], note)
        for number, (name, score) in enumerate(fields(facts, "scores").items()):
            value, target = as_text(at(score, "value")), facts.get("target")
            verdict = f"{name}: {_GRADES.get(value or '', value or 'not scored')}"
            about = {"Answer": at(score, "answer"), "Target": target, "Explanation": at(score, "explanation")}
            lines = [verdict, *(f"{label}: {as_text(it)}" for label, it in about.items() if it)]
            note = _note("score", "\n\n".join(lines), time)
            note.preview = " · ".join(lines)
            self._add(f"score{number}", score, note)
        self._add("sample", facts, Message("event", time=time, name="sample", preview=self.sample.name))

    def _open_sample(self, entries: list[Entry]) -> list[Entry]:
        sample, header = self.sample, self.sample.header
        self._add("eval", header, Message("event", name="eval", preview=header["eval"]["task"]))
        for number, failure in enumerate(items(sample.facts, "error_retries")):
            said = f"An earlier try failed, and is not counted: {text(failure, 'message')}"
            self._add(f"retry{number}", failure, _note("retry", said, None))
        entries = entries or list(_as_requests(sample))
        if "model" not in (kinds := [entry.event.event for entry in entries]):
            given = sample.facts.get("input")
            asked = given if isinstance(given, list) else [{"role": "user", "content": given}] * bool(given)
            said_all = (sample.messages if "tool" not in kinds else []) or list(map(encode, asked))
            first = entries[0].event if entries else Event()
            self._take_input(Entry("input", first, b"{}"), False, said_all)
        return entries

    def _add(self, name: str, raw: Any, *messages: Message) -> str:
        messages[0].id = name
        self.units.append((Raw(raw) if isinstance(raw, bytes) else raw, list(messages)))
        return f"{self.agent}/{name}"

    def _sent(self, key: str, name: str) -> str:
        self._order[key] = len(self._order), name
        return key

    def _take_input(self, entry: Entry, is_summary: bool, given: list[bytes] | None = None) -> int:
        """Adds what is new in an input, and gives the number of its system messages."""
        before, time, event = self._input, iso_milliseconds(entry.event.timestamp), entry.event
        (opening, system), known = self._system, len(before or ())
        if before and (added := self.sample.added_by(event, self._asked)) is not None:
            before += added
            given, goes_on = before, True
        else:
            given = given or self.sample.input_of(event)
            goes_on = known > 0 and given[:known] == before
        if not goes_on:
            leading = list(takewhile(lambda it: it.name == "system", map(self.sample.message_in, given)))
            system = "\n\n".join(text_of(each.blocks) for each in leading) if leading else None
            self._system = opening, _ = given[: len(leading)], system
        if event.tools != self._tools[0]:
            self._tools = event.tools, tool_schemas(self.sample.resolved(value_of(event.tools)))
        # A question on the side, as a tool or a critic asks it, leaves the agent's setup as it is.
        is_aside = is_summary or (self._setup and system is None and not self._tools[1])
        options = fields(value_of(event.config))
        if not is_aside and (setup := (system, self._tools[1], options)) != self._setup:
            prompt = system or ("" if self._setup and self._setup[0] else None)
            change = SetupChange(prompt, tools=self._tools[1], options=options)
            raw = {"system": system, "tools": event.tools or None, "config": event.config or None}
            self._add(f"{entry.name}.setup", raw, Message("system", time=time, name="setup", setup=change))
            self._setup = setup
        self._has_asked = False
        for number in range(known if goes_on else len(opening), len(given)):
            if goes_on or given[number] not in self.seen:
                found = self._take(f"{entry.name}.{number}", given[number], time, goes_on, is_summary)
                self.seen.setdefault(given[number], found)
        if self._compaction and not is_summary:
            self._compaction.kept, self._compaction = list(self._runs(given)), None
        self._input, self._asked = given, event
        return len(opening)

    def _take(
        self, name: str, said: bytes, time: float | None, goes_on: bool, is_summary: bool
    ) -> tuple[str | None, bool]:
        """In a conversation that only grew, the same words are a new message. In any other they are not."""
        message = self.sample.message_in(said)
        words, own_id = _words_of(message), ("id", text(message.raw, "id"))
        # A handoff gives a sub-agent the conversation so far.
        if self._input is None and own_id[1] and (inherited := self._recalled(own_id)):
            return inherited
        if message.role == "tool" and message.call_id in self._open:
            self._answer(name, message.raw, message)
        if message.role != "context" and (self._input is not None or self.parent):
            return self._recalled(words) or (None, False)
        if not goes_on and words in self._said:
            return self._said[words]
        source, is_summed = text(message.raw, "source"), at(message.raw, "metadata", "summary") is True
        if is_summed and (summary := self._said.get(_SUMMARY)):
            return summary
        # Examples in a prompt are no work of the agent's.
        message.name, message.role, message.time = message.name or message.role, "context", time
        if message.name == "user":
            is_added = is_summary or self._is_at_work or (words[1] or "").lstrip().startswith(_NUDGES)
            if source == "operator" or not is_added:
                message.role, message.name = "user", None
                message.starts_turn = not (self._has_asked or self._is_at_work)
                self._has_asked = True
            else:
                message.name = "compaction" if is_summary else "solver"
        found = self._sent(self._add(name, message.raw, message), name), not message.name
        self._said[words] = self._said[own_id] = found
        return found

    def _recalled(self, words: _Words) -> tuple[str, bool] | None:
        return self._said.get(words) or (self.parent._recalled(words) if self.parent else None)

    def _runs(self, given: list[bytes]) -> Iterator[tuple[str, str]]:
        """The first and the last of each run of neighbours that an input holds."""
        summary, _ = self._said.get(_SUMMARY, (None, False))
        keys = {self.seen[each][0] for each in given if each in self.seen} - {summary}
        kept = sorted(self._order[key] for key in keys if key in self._order)
        for _, run in groupby(enumerate(kept), lambda each: each[1][0] - each[0]):
            names = [name for _, (_, name) in run]
            yield names[0], names[-1]

    def _request(self, entry: Entry, is_summary: bool) -> None:
        event, name = entry.event, entry.name
        skipped = self._take_input(entry, is_summary)
        self.requests[f"{self.agent}/request/{name}"] = event, self._system[1], skipped, self._tools[1]
        choice = next(iter(items(event.output, "choices")), None)
        start, took = iso_milliseconds(event.timestamp), amount(event.output, "time")
        end = iso_milliseconds(event.completed)
        if start and not end and took is not None and 1000 * took < LATEST_MS - start:
            end = start + 1000 * took
        error, is_cached = as_text(event.error), event.cache == "read"
        response, message = _response(event, name, start), Message("assistant", time=end)
        if error:
            response.status = "cancelled" if error.startswith("Cancelled by") else "error"
            message.failure = Failure(message=self.sample.resolved(error))
        elif not event.pending:
            message.raw = self.sample.resolved(at(choice, "message"))
            message.blocks = reply_of(message.raw)
            response.status, response.stop_reason = "ok", text(choice, "stop_reason")
        message.response, message.time = (None, start) if is_cached else (response, end)
        if is_summary and response.status == "ok":
            message.role, message.name = "compaction", "summary"
            message.compaction = self._compaction = Compaction()
            self._said[_SUMMARY] = self._sent(self._add(name, entry.raw, message), name), False
            return
        calls = [block for block in message.blocks if block.type == "call"]
        self._list(calls, name)
        # A provider's own tools have their results in the reply.
        served = [it for it in calls if it.value]
        results = [result_of(it.value.get("result"), it.value.get("error"), it.id) for it in served]
        self._open -= {each.id for each in served}
        for block in served:
            block.value = None
        self._add(name, entry.raw, message, *results)
        key = self._sent(f"{self.agent}/{name}" if is_cached else f"{self.agent}/reply/{name}", name)
        if message.blocks:
            self._said[_words_of(message)] = key, False
        if response.status == "ok":
            self._is_at_work = len(calls) > len(served)

    def _list(self, calls: list[Block], name: str) -> None:
        """Ids can repeat, and each call counts."""
        for number, block in enumerate(calls):
            block.key = f"{name}.{number}"
            self._calls[block.id] = f"{self.agent}/call/{block.key}"
            self._open.add(block.id)

    def _answer(self, name: str, raw: Any, result: Message, *before: Message) -> None:
        self._open.discard(result.call_id)
        self._add(name, raw, *before, result)
        self._said["tool", result.call_id] = self._sent(self._calls[result.call_id], name), False

    def _call(self, entry: Entry) -> None:
        event, resolved, asked = entry.event, self.sample.resolved, list[Message]()
        start, call_id = iso_milliseconds(event.timestamp), word({"id": event.id}, "id")
        if call_id not in self._calls:
            # A solver made the call itself.
            call = call_of({"id": call_id, "name": event.function, "arguments": resolved(event.arguments)})
            self._list([call], entry.name)
            asked.append(Message("assistant", time=start, blocks=[call]))
        entry.call_key = key = self._calls[call_id]
        if event.pending:
            self._add(entry.name, entry.raw, *(asked or [_event(event)]))
            return
        result = result_of(resolved(event.result), resolved(event.error) or event.failed is True, call_id)
        result.start, result.time = start, iso_milliseconds(event.completed)
        approval = self._approvals.pop(call_id, None)
        is_by_person = approval is not None and approval.approver == "human"
        if approval and is_by_person and (decided := iso_milliseconds(approval.timestamp)):
            result.start, result.waited = min(max(start or 0, decided), result.time or LATEST_MS), True
        if text(event.error, "type") == "approval" and (is_by_person or not approval):
            self.rejected.append(key)
        elif event.function in ("bash", "python"):
            result.exit_code = entry.exit_code
        self._answer(entry.name, entry.raw, result, *asked)

    def _other(self, entry: Entry, has_summary: bool) -> None:
        event, message = entry.event, _event(entry.event)
        if event.event == "approval":
            self._approvals[text(value_of(event.call), "id")] = event
        elif event.event == "compaction":
            if not (has_summary and self._compaction):
                if self._compaction:
                    # No input shows what the one before took out, so it all falls to this one.
                    self._compaction.keeps_all = True
                self._compaction = message.compaction = Compaction()
                message.role, message.name = "compaction", string(event.type)
                self._said.pop(_SUMMARY, None)
            self._compaction.tokens_before = count(event.tokens_before)
        elif event.event == "sample_limit":
            message = _note("limit", string(event.message) or "", message.time)
        elif event.event == "interrupt" and event.source == "user_cancel":
            message = _note(INTERRUPTED, "Interrupted by the operator", message.time, "cancelled")
        if message.preview:
            message.preview = self.sample.resolved(message.preview)
        self._add(entry.name, entry.raw, message)


def _event(event: Event) -> Message:
    said = event.name or event.function or event.cmd or event.message or event.error or event.type
    shown = (text(said, "message") if isinstance(said, dict) else string(said)) or ""
    time = iso_milliseconds(event.timestamp)
    return Message("event", time=time, name=string(event.event) or "unknown", preview=shown)


def _note(name: str, said: str, time: float | None, status: Status = "ok") -> Message:
    """Shown to the reader, and never sent to the model."""
    return Message(
        "context", time=time, blocks=blocks_of(said.strip()), name=name, status=status, is_sent=False
    )


def _response(event: Event, name: str, start: float | None) -> Response:
    """A request is known by its event's id, since a model that replays its answers repeats their ids."""
    named, usage = string(event.model) or "", at(event.output, "usage")
    provider, _, model = named.partition("/") if "/" in named else ("", "", named)
    response = Response(name, string(event.uuid), model or None, usage_of(usage, named), start=start)
    response.provider, response.status = provider or None, "unfinished"
    response.billing = {"attempts": 1 + (count(event.retries) or 0)}
    response.billing["recorded_cost_usd"] = amount(usage, "total_cost")
    if event.origin == "compaction":
        response.billing["purpose"] = "compaction"
    return response


def _words_of(message: Message) -> _Words:
    if message.role == "tool":
        return "tool", message.call_id
    call = next((block.id for block in message.blocks if block.type == "call"), None)
    return message.name or message.role, call or "\n".join([block.text for block in message.blocks])


def _summaries_in(entries: list[Entry]) -> Iterator[str]:
    """The names of each request that wrote a summary, and of its compaction."""
    last: Entry | None = None
    for entry in entries:
        event = entry.event
        if event.event == "model":
            last = entry
        elif event.event == "compaction":
            if last and event.type in ("summary", None):
                origin = last.event.origin
                if origin == "compaction" or not (origin or raws(last.event.tools)):
                    yield from (last.name, entry.name)
            last = None


def _as_requests(sample: Sample) -> Iterator[Entry]:
    """Where events were not logged, the replies of the final conversation stand for them."""
    sample.pool, model = sample.messages, sample.header["eval"]["model"]
    for number, said in enumerate(sample.messages):
        if text(message := value_of(said), "role") == "assistant" and message.get("source") != "input":
            output = {"choices": [{"message": message}]}
            event = Event("model", model=model, origin=NO_EVENT, input_refs=[[0, number]], output=output)
            yield Entry(f"m{number}", event, said)
