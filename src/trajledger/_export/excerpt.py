"""What some filters leave of a session, redacted, and with no trace of the text that they leave out."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import PurePath

from msgspec.structs import replace

from .._analysis.words import say
from .._model.call_summary import CallSummary
from .._model.entities import CALL_KINDS, MAIN_AGENT, Problem, Record, Request
from .._model.payload import Payload, Setup
from .._model.text import preview
from .._readers.file_copies import before_file_copies, without_file_copies
from .._store.snapshot import AgentLog, Located
from .._store.spawns import spawning_call
from .._store.summaries import creation_of, summary_from
from .._store.track import OnShare
from .._view.analysis import ViewAnalysis
from .._view.branches import is_on
from .._view.frames import agent_info
from .._view.inspection import Inspection
from .._view.layout import Layout
from .._view.protocol.controls import Controls
from .._view.protocol.detail import AgentInfo, Detail
from .._view.selection import kept_keys
from .._view.state import ALL_AGENTS, ViewState
from .._view.texts import Texts
from .prose import without_markdown
from .redaction import Redactor
from .slice_title import slice_title

_LEFT_OUT = "(Left out: this input ends with the text of another record.)"


@dataclass(frozen=True)
class Item:
    found: Located
    # With redacted previews.
    entity: Record | Request
    # Its links may name what is left out, and hold previews that are not redacted: use their keys only.
    detail: Detail
    texts: Texts
    # Of a call.
    summary: CallSummary | None


class Excerpt:
    def __init__(self, layout: Layout, redactor: Redactor, analysis: ViewAnalysis | None = None) -> None:
        self.layout, self.snapshot, self.redactor = layout, layout.snapshot, redactor
        self.analysis = analysis or ViewAnalysis()
        self.is_narrowed = layout.filters.narrows or layout.elsewhere is not None

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset(kept_keys(self.layout))

    @property
    def session(self) -> str:
        return preview(self.redactor.text(self.snapshot.log.id))

    def title(self, given: str | None = None) -> str:
        """A session's own title is made from its first prompt, which a part of it may leave out."""
        if given is not None:
            return self.redactor.text(given)
        filters = self.layout.filters
        if filters.narrows or filters.agent not in (MAIN_AGENT, ALL_AGENTS) or self._lacks_first_prompt():
            return slice_title(self.layout, self.redactor, self._own_label())
        return without_markdown(preview(self.redactor.text(self.snapshot.title)))

    def filters(self) -> Controls:
        controls = ViewState(self.layout.filters).controls()
        return replace(controls, query=self.redactor.query(controls.query, controls.regex))

    @cached_property
    def agents(self) -> dict[str, AgentInfo]:
        kept = {
            part.agent
            for part in self.layout.parts
            if len(part.folding.kept.records) + len(part.folding.kept.requests)
        }
        agents = [agent for agent in self.snapshot.agents if agent in kept] or [self.snapshot.main]
        return {
            agent.id: replace(agent_info(self.snapshot, agent), label=self._label(agent)) for agent in agents
        }

    def problems(self) -> list[Problem]:
        problems, text = self.snapshot.problems, self.redactor.text
        if problems and self.is_narrowed:
            # A cause may quote the log.
            return [Problem(self.session, None, f"the whole log has {len(problems):,} in session.problems")]
        return [Problem(text(PurePath(each.file).name), each.position, text(each.cause)) for each in problems]

    def entities(self, on_share: OnShare) -> Iterator[Located]:
        """Agent by agent, with each request before the record that its point sits above."""
        done = 0
        for agent, number, folding in self.layout.parts:
            block, kept = folding.kept.block, folding.kept
            places: list[tuple[int, Record | Request]] = [
                *((2 * i + 1, block.records[i]) for i in kept.records.tolist()),
                *((2 * int(block.columns.anchor[i]), block.requests[i]) for i in kept.requests.tolist()),
            ]
            for _, entity in sorted(places, key=lambda place: place[0]):
                on_share(done / len(self.keys))
                done += 1
                yield Located(agent, number, entity)

    def record(self, found: Located, payload: Payload, with_inputs: bool = False) -> Record:
        """The record's row."""
        assert isinstance(found.entity, Record)
        record = self.redactor.record(found.entity, payload)
        if record.result_preview:
            record = replace(record, result_preview=before_file_copies(record.result_preview))
        if self._quotes_another(record, payload) and not with_inputs:
            return replace(record, preview=say(_LEFT_OUT))
        if self.is_narrowed and record.preview_of == "calls":
            kept = (call for call in _calls_of(found) if call.call_id and call.key in self.keys)
            names = ", ".join(call.name or "" for call in kept)
            return replace(record, preview=preview(self.redactor.text(names)))
        return record

    def item(self, found: Located, *, with_inputs: bool = False, with_raw: bool = False) -> Item:
        # Pruned before redaction, so that only what is exported counts as masked.
        original = copy(found.payload())
        _drop_bulk(found.entity, original, with_raw)
        if self.is_narrowed:
            self._drop_other_records(found, original, with_inputs)
        entity = (
            self.record(found, original, with_inputs)
            if isinstance(found.entity, Record)
            else self.redactor.request(found.entity, lambda _: original)
        )
        payload, cwd = self.redactor.payload(original), self._cwds[found.agent.id]
        inspection = Inspection(
            self.snapshot, found._replace(entity=entity), self.analysis.costs, payload, cwd
        )
        detail = inspection.detail
        detail.agent, detail.raw = self.agents[found.agent.id], detail.raw if with_raw else None
        # A reply takes these from its request, as the session has it.
        for facts in filter(None, (detail.request, detail.message)):
            for name in ("provider", "model", "stop_reason"):
                setattr(facts, name, self.redactor.text(getattr(facts, name)))
        summary = self._summary(entity, payload) if detail.call and isinstance(entity, Record) else None
        return Item(found, entity, detail, inspection.texts, summary)

    def summary(self, found: Located, row: Record, payload: Payload) -> CallSummary | None:
        """For a row that is shown without its details. `payload` is not redacted yet."""
        if row.kind not in CALL_KINDS:
            return None
        seen = Payload(
            arguments=payload.arguments,
            result=without_file_copies(payload.result),
            changes=[replace(each, hunks=None) for each in payload.changes],
            failure=payload.failure,
            images=payload.images,
            other=payload.other,
        )
        return self._summary(row, self.redactor.payload(seen))

    def _summary(self, call: Record, payload: Payload) -> CallSummary:
        creation = creation_of(self.snapshot, call, payload)
        held = self.snapshot.locate(creation.key) if creation and creation.key in self.keys else None
        return summary_from(call, payload, self._cwds[call.agent], held and self.record(held, held.payload()))

    @cached_property
    def _cwds(self) -> dict[str, str | None]:
        snapshot = self.snapshot
        return {agent.id: self.redactor.unshown(snapshot.cwd_of(agent.id)) for agent in snapshot.agents}

    def _drop_other_records(self, found: Located, payload: Payload, with_inputs: bool) -> None:
        """What a payload quotes of records that the filters may have left out."""
        entity = found.entity
        if isinstance(entity, Request):
            payload.text = payload.reasoning = None
            payload.calls, payload.images, payload.other = [], [], []
            if entity.result not in self.keys:
                payload.attempts = [replace(attempt, discarded=None) for attempt in payload.attempts]
        elif self._quotes_another(entity, payload) and not with_inputs:
            payload.text, payload.images, payload.other = say(_LEFT_OUT), [], []
        elif entity.kind == "system" and self._system_before.get(entity.key) not in self.keys:
            payload.previous_setup = None
        elif payload.calls:
            ids = [(call.call_id, call.key in self.keys) for call in _calls_of(found)]
            payload.calls = [call for call in payload.calls if _take(ids, call.call_id)]

    def _own_label(self) -> str | None:
        agent = self.snapshot.by_id.get(self.layout.filters.agent)
        return self._label(agent) if agent else None

    def _lacks_first_prompt(self) -> bool:
        prompts = (r.key for r in self.snapshot.main.records() if r.kind == "user" and not r.inherited)
        first = self.snapshot.find(next(prompts, "")) if self.layout.elsewhere else None
        return first is not None and not is_on(self.layout.filters.branch, [first])

    def _quotes_another(self, record: Record, payload: Payload) -> bool:
        """An input record shows its latest message, which is its own only if that is a prompt."""
        return self.is_narrowed and record.kind == "input" and payload.producer != "user"

    @cached_property
    def _system_before(self) -> dict[str, str]:
        streams = ([r.key for r in agent.records() if r.kind == "system"] for agent in self.snapshot.agents)
        return {later: earlier for keys in streams for earlier, later in pairwise(keys)}

    def _label(self, agent: AgentLog) -> str | None:
        """A child's label is its spawning call's description."""
        may_show = not self.is_narrowed or spawning_call(self.snapshot, agent) in self.keys
        return preview(self.redactor.text(agent.label)) if agent.parent and agent.label and may_show else None


def _drop_bulk(entity: Record | Request, payload: Payload, with_raw: bool) -> None:
    """Source events, copies of whole files, and the setup that each record would repeat."""
    if not with_raw:
        # An agent's state holds its whole history.
        payload.raw, payload.state = [], None
        payload.meta, payload.result = without_file_copies([payload.meta, payload.result])
    if not isinstance(entity, Record) or entity.kind != "system":
        setup, tool = payload.setup, isinstance(entity, Record) and payload.setup.tool(entity.name)
        payload.setup = Setup(
            tools=(tool,) if tool else (),
            tools_state=setup.tools_state,
            options=setup.options,
            options_state=setup.options_state,
        )


def _calls_of(reply: Located) -> list[Record]:
    """Those that the model itself asked for."""
    assert isinstance(reply.entity, Record)
    records = reply.block.by_request.get(reply.entity.request or "", ())
    return [each for each in records if each.call_id is not None and not each.depth]


def _take(run: list[tuple[str | None, bool]], call_id: str | None) -> bool:
    """Whether the next call with this id is kept. Ids can repeat, and then they pair in order."""
    at = next((i for i, (each, _) in enumerate(run) if each == call_id), None)
    return at is not None and run.pop(at)[1]
