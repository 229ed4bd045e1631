"""The finished turns and the attempts in refs.sqlite. They are all that the oldest sessions recorded."""

from collections.abc import Collection, Hashable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
from urllib.parse import quote, unquote

from ...._model.json_text import parse_json
from ...values import at, items, text
from ..entries import Agent, Entry, turn_in
from ..trajectory import Lost
from .blobs import Ref, ref_of
from .databases import Query, database
from .projection import Projection, kind_of
from .segments import Segments

_REFS = "versioning/refs.sqlite"
_HISTORY = "SELECT CAST(target AS BLOB) FROM history_refs WHERE name = ? ORDER BY id"
_BELOW = "SELECT name, CAST(target AS BLOB) FROM {} WHERE name >= ? AND name < ? ORDER BY {}"


class Steps:
    def __init__(self, projection: Projection, segments: Segments, timed: Collection[Hashable]) -> None:
        """`timed` holds the pairs of agent and agent run whose actions a stream or a journal has."""
        self._projection, self._blobs = projection, projection.blobs
        self._segments, self._timed = segments, timed

    def add_all(self) -> None:
        with database(self._projection.files, _REFS, "live_refs", "history_refs") as query:
            for agent in self._projection.index.agents:
                self._agent(agent, query)

    def _agent(self, agent: Agent, query: Query) -> None:
        own = f"agents/{_quoted(agent.id)}"
        runs = {unquote(name.rpartition("/")[2]): None for name, _ in _below(query, f"{own}/trajectories")}
        for (target,) in query(_HISTORY, f"{own}/head"):
            with self._reporting("a finished turn"):
                runs.setdefault(self._step(agent, _target(target)))
        for run in runs:
            for _, ref in _below(query, f"trajectory-events/{_quoted(run)}"):
                with self._reporting("a segment of events"):
                    self._segments.add(agent, ref)
            for _, ref in _below(query, f"attempts/{_quoted(run)}", history=True):
                self._request(agent, run, ref)

    def _step(self, agent: Agent, ref: Ref | None) -> str:
        """Returns its agent run."""
        step = self._blobs.value(ref, "TrajectoryStep")
        run, turn, context = text(step, "trajectoryId"), turn_in(step), ref_of(at(step, "context"))
        if at(step, "agentId") != agent.id or not (ref and run and context):
            raise Lost("it is malformed, or belongs to another agent")
        self._request(agent, run, context)
        for segment in items(step, "eventSegments"):
            with self._reporting("a segment of events"):
                self._segments.add(agent, ref_of(at(segment, "events")))
        if (agent.id, run) in self._timed:
            return run
        add = self._projection.add
        entry = partial(Entry, agent_id=agent.id, run_id=run, turn=turn, context_id=context.context_id)
        for i, action in enumerate(items(step, "actions")):
            name = f"action:{ref.digest}:{i}"
            load = partial(self._blobs.value, ref_of(action), "ToolAction" if i else "ModelAction")
            if i == 0:
                label = f"Model result · turn {turn}"
                add(entry(name, kind="output", event_type="model.completed", label=label), load)
                continue
            value = None
            with self._reporting("a tool's action"):
                value = load()
            if call_id := text(value, "call", "id"):
                self._projection.note_call(call_id, context.context_id)
            label = f"{text(value, 'call', 'name') or 'Tool result'} · turn {turn}"
            add(entry(name, kind=kind_of("tool", value), label=label), load)
        after = partial(self._blobs.value, ref_of(step.get("after")), "AgentStateSnapshot")
        add(entry(f"after:{ref.digest}", kind="state", label=f"State after · turn {turn}"), after)
        return run

    def _request(self, agent: Agent, run: str, ref: Ref | None) -> None:
        context = ref and self._projection.load_context(ref)
        if not (ref and context):
            return
        add = self._projection.add
        entry = partial(Entry, agent_id=agent.id, run_id=run, turn=context.turn, context_id=ref.context_id)
        add(
            entry(f"before:{ref.digest}", kind="state", label=f"State before · turn {context.turn}"),
            partial(self._blobs.value, context.state, "AgentStateSnapshot"),
        )
        add(
            entry(ref.context_id, kind="input", label=f"Model input · turn {context.turn}"),
            partial(self._blobs.value, context.snapshot, "ModelContextSnapshot"),
        )

    @contextmanager
    def _reporting(self, what: str) -> Iterator[None]:
        try:
            yield
        except Lost as error:
            self._projection.files.report(_REFS, f"{what} is lost: {error}")


def _below(query: Query, folder: str, history: bool = False) -> list[tuple[str, Ref | None]]:
    sql = _BELOW.format(*(("history_refs", "name, id") if history else ("live_refs", "name")))
    # "0" is the character after "/".
    return [(str(name), _target(target)) for name, target in query(sql, f"{folder}/", f"{folder}0")]


def _target(target: Any) -> Ref | None:
    return ref_of(parse_json(target or b""))


def _quoted(name: str) -> str:
    """As JavaScript's encodeURIComponent does."""
    return quote(name, safe="!'()*")
