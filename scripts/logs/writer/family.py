"""Sessions that come from another: forks and sub-agents."""

from collections.abc import Callable
from dataclasses import replace

from .conversation import MODEL, PROVIDER
from .log import Log
from .parts import Call, Message, text


def _offspring(parent: Log, cwd: str | None = None) -> Log:
    cwd = cwd or parent.header["cwd"]
    log = Log(parent.version, seed=parent.uuid(), cwd=cwd, system=parent.system, tools=parent.tools)
    log.piece, log.cache_writes, log.context_window = parent.piece, parent.cache_writes, parent.context_window
    log.now = parent.now
    log.header.update(parentSession=parent.id, createdAt=parent.now)
    return log


def fork(parent: Log) -> Log:
    """A session that starts with a copy of `parent`, which is between turns."""
    log = _offspring(parent)
    parent.flush()
    log.flushed.append(b"".join(parent.flushed))
    log.seq, log.place = parent.seq, parent.place
    log.surface = replace(parent.surface, entries=list(parent.surface.entries))
    log.header_due, log.system_due = "resume", None
    log.header.update({"isSeeded": True} if log.version >= 2 else {"seedLength": log.seq})
    log.event("session/end-seed", {"inherited": True} if log.version >= 2 else {})
    log.wait(seconds=5)
    log.header["createdAt"] = log.now
    return log


def spawn(parent: Log, label: str, *, forked: bool = False, cwd: str | None = None) -> Log:
    """A sub-agent, for `delegate` to start. Make a forked one before the turn that starts it."""
    child = fork(parent) if forked else _offspring(parent, cwd)
    depth = parent.header["delegationDepth"] + 1
    child.header.update(id=child.uuid(), origin="subagent", delegationDepth=depth)
    child.label = label
    parent.children.append(child)
    return child


def delegate(
    parent: Log, child: Log, task: str, work: Callable[[Log], None], *, background: bool = True
) -> Call:
    """The call that gives `child` its task. `work` writes the steps of the child's turn."""
    forked = child.seq > 0
    about = {"mode": "continuable" if background else "one-shot", "label": child.label}

    def run() -> str:
        parent.wait(parent.between(15, 60))
        child.now = child.header["createdAt"] = parent.now
        route = {"agentProvider": PROVIDER, "agentModel": MODEL}
        child.event(
            "subagent/descriptor", {"version": 3, "provider": "fork" if forked else "spawn", **about, **route}
        )
        if child.version < 2 and not forked:
            child.event("session/end-seed", {})
        if parent.version >= 3:
            parent.event(
                "subagent/catalog", {"version": 0, "childId": child.id, "childCreatedAt": child.now, **about}
            )
        with child.turn(task):
            work(child)
        if background:
            return f"started subagent {child.id}"
        parent.now = child.now
        return child.answer

    arguments = {
        "description": child.label,
        "prompt": task,
        **({} if background else {"run_in_background": False}),
    }
    return Call("subagent_fork" if forked else "subagent", arguments, run=run)


def settled(parent: Log, child: Log) -> Message:
    """Wait for a background child, and return the notice that brings its answer."""
    parent.now = max(parent.now, child.now + 15)
    summary = f"Sub-agent {child.id} is done."
    source = {"kind": "subagent-settled", "form": "notice", "summary": summary, "senderSessionId": child.id}
    return Message([text(summary), text(child.answer)], source)
