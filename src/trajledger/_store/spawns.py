"""Which call started which sub-agent, where the log leaves no doubt."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from .._model.block import floats
from .._model.entities import Record, Spawn
from .snapshot import AgentLog, Snapshot


class _Matches(NamedTuple):
    # By the child's id, and by the call's key.
    calls: dict[str, Record]
    children: dict[str, list[AgentLog]]


_MATCHES: WeakKeyDictionary[Snapshot, _Matches] = WeakKeyDictionary()


def spawning_record(snapshot: Snapshot, child: AgentLog) -> Record | None:
    return _matches(snapshot).calls.get(child.id) if child.parent else None


def spawning_call(snapshot: Snapshot, child: AgentLog) -> str | None:
    call = spawning_record(snapshot, child)
    return call.key if call else None


def spawned_by_call(snapshot: Snapshot, key: str) -> AgentLog | None:
    children = _matches(snapshot).children.get(key, [])
    return children[0] if len(children) == 1 else None


def _matches(snapshot: Snapshot) -> _Matches:
    """All at once, since an export asks for each record."""
    if (matches := _MATCHES.get(snapshot)) is None:
        matches, families = _Matches({}, {}), defaultdict[str | None, list[AgentLog]](list)
        for agent in snapshot.agents:
            families[agent.parent].append(agent)
        for parent in snapshot.agents:
            for child, call in _paired(parent, families[parent.id]):
                matches.calls[child.id] = call
                matches.children.setdefault(call.key, []).append(child)
        _MATCHES[snapshot] = matches
    return matches


def _paired(parent: AgentLog, children: list[AgentLog]) -> Iterator[tuple[AgentLog, Record]]:
    keys = {spawn.call for spawn in parent.spawns}
    calls = {key: b.records[b.index[key]] for b in parent.blocks for key in b.index.keys() & keys}
    by_child, by_label = defaultdict[str, list[Spawn]](list), defaultdict[str | None, list[Spawn]](list)
    for spawn in parent.spawns:
        if spawn.child is not None:
            by_child[spawn.child].append(spawn)
        elif spawn.call in calls:
            by_label[spawn.label].append(spawn)
    namesakes = {label: _Namesakes(spawns, calls) for label, spawns in by_label.items()}
    for child in children:
        found = named = by_child[child.id]
        if not found and child.label in namesakes:
            found = namesakes[child.label].running_at(child.source.created)
        if len(found) > 1:
            task = next((r.preview for r in child.records() if r.kind == "user" and not r.inherited), "")
            asked = [spawn for spawn in found if spawn.task and task.startswith(spawn.task)]
            # Later calls that name it resumed it.
            found = asked if task else named[:1]
        if len(found) == 1 and found[0].call in calls:
            yield child, calls[found[0].call]


class _Namesakes:
    """Calls that asked for a sub-agent of one label, and returned no id."""

    def __init__(self, spawns: list[Spawn], calls: dict[str, Record]) -> None:
        self._spawns = spawns
        self._starts = floats(calls[spawn.call].start for spawn in spawns)
        self._ends = floats(calls[spawn.call].end for spawn in spawns)

    def running_at(self, time: float | None) -> list[Spawn]:
        if time is None:
            return self._spawns
        is_running = np.isnan(self._starts) | ((self._starts <= time) & ~(self._ends < time))
        return [self._spawns[i] for i in np.flatnonzero(is_running)]
