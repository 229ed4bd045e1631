"""Gives each of an agent's entries its run, its turn and its place in the ledger."""

from collections.abc import Iterable

from msgspec import Struct

from ..._model.times import iso_milliseconds
from .content import is_response, phase_of
from .entries import Agent, Entry
from .facts import Facts


class Item(Struct, gc=False):
    entry: Entry
    facts: Facts
    position: int
    time: float | None
    session_run: str | None
    # The agent run, or the session run where no agent run is known for it.
    run: str | None = None
    turn: int | None = None


def item_of(entry: Entry, facts: Facts, position: int, agent: Agent) -> Item:
    return Item(entry, facts, position, iso_milliseconds(entry.timestamp), _session_run(entry, agent))


def place(items: list[Item]) -> None:
    """Entries without evidence name only a session run. They join the agent run that it held."""
    runs: dict[str | None, str | None] = {}
    turns: dict[str | None, int] = {}
    for entry in (item.entry for item in items if item.entry.context_id):
        if entry.has_agent_run:
            runs.setdefault(entry.context_id, entry.run_id)
        if entry.turn is not None:
            turns.setdefault(entry.context_id, entry.turn)
    held: dict[str | None, str] = {}
    for item in items:
        entry = item.entry
        item.run = runs.get(entry.context_id) or (entry.run_id if entry.has_agent_run else None)
        item.turn = turns.get(entry.context_id, entry.turn)
        if item.run and item.session_run:
            held.setdefault(item.session_run, item.run)
    for item in items:
        if item.run and item.session_run:
            held[item.session_run] = item.run
        item.run = item.run or held.get(item.session_run) or item.session_run
        if item.run and item.entry.context_id:
            runs.setdefault(item.entry.context_id, item.run)
    for item in items:
        item.run = runs.get(item.entry.context_id) or item.run


def by_run(items: Iterable[Item]) -> dict[str | None, list[Item]]:
    """Runs in order of appearance, each with its untimed entries beside the others of their request."""
    runs: dict[str | None, list[Item]] = {}
    for item in items:
        runs.setdefault(item.run, []).append(item)
    return {run: _ordered(members) for run, members in runs.items()}


def _ordered(items: list[Item]) -> list[Item]:
    first: dict[str | None, int] = {}
    first_call: dict[str | None, int] = {}
    last: dict[str | None, int] = {}
    for item in items:
        if (context := item.entry.context_id) and not (item.time is None and _opens(item.entry)):
            first.setdefault(context, item.position)
            if item.time is not None:
                last[context] = item.position
                if phase_of(item.entry):
                    first_call.setdefault(context, item.position)

    def rank(item: Item) -> tuple[int, int]:
        context = item.entry.context_id
        if item.time is None:
            if _opens(item.entry) and context in first:
                return first[context], -2
            if is_response(item.entry) and context in first_call:
                return first_call[context], -1
            if context in last:
                return last[context], 1
        return item.position, 0

    return sorted(items, key=rank)


def _opens(entry: Entry) -> bool:
    return entry.kind == "input" or entry.origin == "before"


def _session_run(entry: Entry, agent: Agent) -> str | None:
    if not entry.has_agent_run:
        return entry.run_id
    if entry.origin == "event" and entry.id.count(":") >= 3:
        return entry.id.split(":", 2)[1]
    return (agent.parent_run_id or entry.request_execution_id) if entry.origin == "journal" else None
