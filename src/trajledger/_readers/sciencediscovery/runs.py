"""Gives each of an agent's entries its run, its turn and its place in the ledger."""

from collections.abc import Callable
from typing import TypeVar

from .content import Item
from .entries import Agent, Entry

K = TypeVar("K")
T = TypeVar("T")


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


def grouped(members: list[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    """In order of appearance."""
    groups: dict[K, list[T]] = {}
    for member in members:
        groups.setdefault(key(member), []).append(member)
    return groups


def in_order(items: list[Item]) -> list[Item]:
    """One run's, with its untimed entries beside the others of their request."""
    first: dict[str | None, int] = {}
    first_call: dict[str | None, int] = {}
    last: dict[str | None, int] = {}
    for item in items:
        if (context := item.entry.context_id) and not (item.time is None and _opens(item.entry)):
            first.setdefault(context, item.position)
            if item.time is not None:
                last[context] = item.position
                if item.phase:
                    first_call.setdefault(context, item.position)

    def rank(item: Item) -> tuple[int, int]:
        context = item.entry.context_id
        if item.time is None:
            if _opens(item.entry) and context in first:
                return first[context], -2
            if item.entry.is_response and context in first_call:
                return first_call[context], -1
            if context in last:
                return last[context], 1
        return item.position, 0

    return sorted(items, key=rank)


def _opens(entry: Entry) -> bool:
    return entry.kind == "input" or entry.origin == "before"


def session_run_of(entry: Entry, agent: Agent) -> str | None:
    if not entry.has_agent_run:
        return entry.run_id
    if entry.origin == "event" and entry.id.count(":") >= 3:
        return entry.id.split(":", 2)[1]
    return (agent.parent_run_id or entry.request_execution_id) if entry.origin == "journal" else None
