"""Which call started which sub-agent, where the log leaves no doubt."""

from .snapshot import AgentLog, Snapshot


def spawning_call(snapshot: Snapshot, child: AgentLog) -> str | None:
    parent = snapshot.by_id.get(child.parent or "")
    if parent is None:
        return None
    matches = [spawn for spawn in parent.spawns if spawn.child == child.id]
    if not matches:
        matches = [
            spawn
            for spawn in parent.spawns
            if spawn.child is None and spawn.label == child.label and _ran_at(parent, spawn.call, child)
        ]
    if len(matches) > 1:
        task = next((r.preview for r in child.records() if r.kind == "user" and not r.inherited), "")
        matches = [spawn for spawn in matches if spawn.task and task.startswith(spawn.task)]
    return matches[0].call if len(matches) == 1 else None


def spawned_by_call(snapshot: Snapshot, parent: AgentLog, key: str) -> AgentLog | None:
    if not any(spawn.call == key for spawn in parent.spawns):
        return None
    children = [a for a in snapshot.agents if a.parent == parent.id and spawning_call(snapshot, a) == key]
    return children[0] if len(children) == 1 else None


def _ran_at(parent: AgentLog, key: str, child: AgentLog) -> bool:
    call, created = parent.record(key), child.source.created
    if call is None or call.start is None or created is None:
        return call is not None
    return call.start <= created and (call.end is None or created <= call.end)
