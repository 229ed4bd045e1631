"""Shares a sample's events among its agents: the solver, its sub-agents, and the scorers that ask a model."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from math import isfinite
from typing import Any

from msgspec import Raw, structs

from ..._model.builder import Builder
from ..._model.collector import collector_paused
from ..._model.entities import MAIN_AGENT, NO_USAGE, Charge, Metadata, Problem, Reported, Request, Spawn
from ..._model.model_input import Fidelity, InputMessage, ModelInput
from ..._model.text import preview
from ..base import Reading
from ..core.context import Context
from ..core.inputs import Inputs
from ..core.listed import ListedAgent
from ..core.messages import text_of
from ..core.parser import MessageParser
from ..core.payloads import Unit
from ..core.pictures import Pictures
from ..raw_values import decoded, raws
from ..values import at, exit_code, fields, items, string, text
from .sample import EVENT, Event, Sample, blocks_of, usage_of
from .transcript import NO_EVENT, Entry, Transcript

_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}


@dataclass(eq=False)
class _Track:
    """Where an agent may be at work. One that turns out to be none leaves its events to its parent."""

    parent: "_Track | None" = None
    label: str | None = None
    # The call that started it.
    call: "_Scope | None" = None
    is_agent: bool = False

    def confirm(self) -> None:
        track: _Track | None = self
        while track and not track.is_agent:
            track.is_agent, track = True, track.parent

    @property
    def agent(self) -> "_Track":
        return self if self.is_agent or self.parent is None else self.parent.agent


@dataclass(eq=False)
class _Scope:
    track: _Track
    # The nearest call that it lies in, and for such a scope itself, that call's event.
    call: "_Scope | None" = None
    entry: Entry | None = None
    is_in_agent: bool = False


@dataclass
class _Splitter:
    main: _Track
    placed: list[tuple[_Track, Entry]] = field(default_factory=list)
    spans: dict[str | None, _Scope] = field(default_factory=dict)
    # The spans of calls whose event is yet to come, by tool.
    waiting: dict[tuple[_Track, str | None], list[_Scope]] = field(default_factory=dict)

    # The calls that name the span of their sub-agent.
    callers: dict[str | None, _Scope] = field(default_factory=dict)

    def walk(self, events: list[Raw], outer: _Scope) -> None:
        scope = outer
        for raw in events:
            event = decoded(raw, EVENT) or Event()
            kind, entry = event.event, Entry(f"e{len(self.placed)}", event, raw)
            if kind == "span_begin":
                own = self._inside(self.spans.get(string(event.parent_id), scope), event)
                self.spans[string(event.id) or ""] = own
            elif kind == "step" and event.type == "scorer":
                own = scope = self._inside(outer, event) if event.action == "begin" else outer
            else:
                own = self.spans.get(string(event.span_id), scope)
            self.placed.append((own.track, entry))
            if kind == "model":
                own.track.confirm()
            elif kind == "sandbox" and event.action == "exec" and own.call and own.call.entry:
                own.call.entry.exit_code = exit_code(event.result)
            elif kind == "tool" and (begun := self.waiting.get((own.track, string(event.function)))):
                begun.pop().entry = entry
            if kind == "tool" and string(event.agent_span_id):
                self.callers[event.agent_span_id] = _Scope(own.track, entry=entry)
            if len(event.events) > 2:
                self.walk(raws(event.events), _nested(own, entry) if kind == "tool" else own)

    def _inside(self, outer: _Scope, span: Event) -> _Scope:
        scope = _Scope(
            outer.track, outer.call, is_in_agent=outer.is_in_agent or span.type in ("agent", "tool")
        )
        if span.type == "tool":
            scope.call = scope
            self.waiting.setdefault((outer.track, string(span.name)), []).append(scope)
        elif span.type == "scorer" or (span.type == "agent" and outer.is_in_agent):
            call = self.callers.get(string(span.id), outer.call)
            scope.track, scope.call = _Track(outer.track, string(span.name), call), None
            if span.type == "agent":
                scope.track.confirm()
        return scope


def _nested(outer: _Scope, entry: Entry) -> _Scope:
    """Before there were spans, a call held its events."""
    scope = _Scope(outer.track, entry=entry, is_in_agent=True)
    label = string(entry.event.agent) or string(entry.event.function)
    scope.track, scope.call = _Track(outer.track, label, scope), scope
    return scope


class _Agent(ListedAgent):
    def __init__(self, pictures: Pictures, told: Transcript, created: float | None) -> None:
        super().__init__(pictures, told.agent, told.parent.agent if told.parent else None, created)
        self._told, self._given = told, dict[bytes, InputMessage]()
        self._recorded = Inputs(self.units, lambda _, block: pictures.image_of(block, lambda: [block]))

    def new_parser(self, builder: Builder, context: Context, turn_numbers: Iterator[int]) -> MessageParser:
        parser, told = super().new_parser(builder, context, turn_numbers), self._told
        # A handoff brings no prompt of its own.
        if told.requests and all(messages[0].role != "user" for _, messages in told.units):
            parser.turns.start(self.created, is_command=False, inherited=False)
        return parser

    def units(self, positions: Iterable[int], is_full: bool = True) -> dict[int, Unit]:
        units, shown = super().units(positions, is_full), self._told.sample.shown
        return {at: unit._replace(raw=shown(unit.raw)) for at, unit in units.items()} if is_full else units

    def model_input(self, request: Request, attempt: int | None) -> ModelInput:
        event, system, skipped, tools = self._told.requests[request.key]
        messages = [
            self._given.get(it) or self._message(it) for it in self._told.sample.input_of(event)[skipped:]
        ]
        missing = ["whether the final conversation was sent as it was saved"] * (event.origin == NO_EVENT)
        fidelity: Fidelity = "partial" if missing else "recorded"
        return ModelInput(system, messages, tools, fidelity, missing, attempt=attempt or request.attempts)

    def _message(self, entry: bytes) -> InputMessage:
        message = self._told.sample.message_in(entry)
        key, is_typed = self._told.seen.get(entry, (None, False))
        given = self._recorded.message_of(key, [(0, message)])
        if message.role == "tool":
            given = replace(given, name=text(message.raw, "function"))
        elif message.name == "system":
            given = replace(given, role="system", part="system", name=None)
        elif message.name == "user":
            given = replace(given, part="user" if is_typed else "context", name=None)
        return self._given.setdefault(entry, given)


@collector_paused()
def read_sample(sample: Sample, file: str, pictures: Pictures, loss: str | None) -> Reading:
    splitter = _Splitter(main := _Track(is_agent=True))
    splitter.walk(sample.events, _Scope(main))
    entries: dict[_Track, list[Entry]] = {main: []}
    for track, entry in splitter.placed:
        entries.setdefault(track.agent, []).append(entry)
    told: dict[_Track, Transcript] = {}

    def transcript_of(track: _Track) -> Transcript:
        if track not in told:
            parent = transcript_of(track.parent.agent) if track.parent else None
            told[track] = Transcript(sample, f"agent-{len(told)}" if parent else MAIN_AGENT, parent)
            told[track].read(entries.get(track, []))
        return told[track]

    for track in entries:
        transcript_of(track)
    told[main].conclude(splitter.placed[-1][1].event if splitter.placed else Event())
    agents = {track: _built(each, file, pictures) for track, each in told.items()}
    for track, (agent, builder) in agents.items():
        builder.label = track.label and preview(track.label)
        if track.parent and track.call and track.call.entry and (key := track.call.entry.call_key):
            above = agents[track.parent.agent][1]
            if key.startswith(f"{above.agent}/"):
                above.spawns[agent.agent] = Spawn(call=key, child=agent.agent, label=builder.label)
                above.put(structs.replace(above.get(key), action="agent"))
    _describe(sample, builder := agents[main][1])
    for number, (_, entry) in enumerate(splitter.placed):
        if not string(entry.event.event):
            cause = f"event {number + 1} of the sample cannot be read, and is kept as it is"
            builder.problems[number, cause] = Problem(file, None, cause)
    if not sample.is_readable:
        builder.problem(f"the sample {preview(sample.name)!r} is not a JSON object")
    if loss:
        builder.problems[-1, loss] = Problem(file, None, loss)
    return Reading(list(agents.values()), cut_short=not sample.is_readable)


def _built(told: Transcript, file: str, pictures: Pictures) -> tuple[_Agent, Builder]:
    created = next((messages[0].time for _, messages in told.units if messages[0].time), None)
    agent, builder = _Agent(pictures, told, created), Builder(told.agent, file)
    agent.read(told.units, builder)
    for key in told.rejected:
        builder.put(structs.replace(builder.get(key), rejected=True))
    return agent, builder


def _describe(sample: Sample, builder: Builder) -> None:
    facts, run = sample.facts, sample.header["eval"]
    asked = [at(each, "content") for each in items(facts, "input") if text(each, "role") == "user"]
    question = sample.resolved(asked[-1] if asked else text(facts, "input"))
    builder.title = preview(text_of(blocks_of(question))) or builder.title
    builder.metadata = Metadata(
        repo=text(run, "revision", "origin"),
        agent_name="Inspect AI",
        agent_version=text(run, "packages", "inspect_ai"),
        task=f"{run['task']}/{sample.name.rpartition('_epoch_')[0]}",
        scores={name: _graded(at(each, "value")) for name, each in fields(facts, "scores").items()} or None,
    )
    used = fields(facts, "model_usage").items()
    if sums := [Charge(model.split("/", 1)[-1], it) for model, each in used if (it := usage_of(each, model))]:
        builder.reported = Reported(sum((each.usage for each in sums), NO_USAGE), by_model=tuple(sums))


def _graded(value: Any) -> Any:
    """As Inspect's own metrics count it. What they cannot count stays as it is."""
    if isinstance(value, dict):
        return {name: each if isinstance(each, dict) else _graded(each) for name, each in value.items()}
    try:
        number = float(_GRADES.get(value, _WORDS.get(value.lower(), value)) if string(value) else value)
    except (TypeError, ValueError, OverflowError):
        return value
    return number if isfinite(number) else value
