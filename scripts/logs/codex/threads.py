"""Threads that each show one habit of the format."""

from .rollout import Style, uuid7
from .thread import Thread, command, old_command, spawn


def plain(style: Style, name: str = "plain") -> Thread:
    """The same two turns in every generation."""
    thread, run = Thread(name, style), old_command if style in ("bare", "early") else command
    thread.ask("How many teas are listed?")
    thread.respond(
        "", run("wc -l tea.csv", "no such file", 1), usage=(1000, 0, 40, 16), thought="Count them."
    )
    thread.respond(
        "Wrong name.", run("wc -l teas.csv", "12 龙井\nExit code: 7", took=700), usage=(1100, 896, 30)
    )
    thread.answer("Twelve.", (1200, 1024, 5))
    thread.ask("And tins?")
    thread.answer("Forty.", (1300, 1152, 6))
    return thread


def rollbacks(style: Style) -> Thread:
    thread = plain(style, "rollbacks")
    thread.ask("And lids?")
    thread.answer("Nine.", (1400, 1280, 4))
    thread.event("thread_rolled_back", num_turns=2)
    thread.ask("And cups?")
    thread.answer("Six.", (1310, 1152, 3))
    return thread


def fork(style: Style = "legacy") -> list[Thread]:
    parent = plain(style, "parent")
    own = Thread("fork", style, parent.time + 60_000, forked_from_id=parent.id)
    own.copy_from(parent)
    own.ask("And cups?", after=5 if own.has_tasks else 3000)
    own.answer("Six.", (1400, 1280, 3))
    parent.ask("And lids?", after=120_000)
    parent.answer("Nine.", (1410, 1280, 4))
    return [own, parent]


def family() -> list[Thread]:
    """Children that copy by ordinal and that point at their parent, and a grandchild on the next day."""
    root = plain("recorded", "root")
    root.ask("Ask two helpers.")
    copier = root.child("Curie", subagent_history_start_ordinal=len(root.rows) + 1)
    copier.copy_from(root)
    base = {
        "thread_id": root.id,
        "end_ordinal_exclusive": root.ordinal,
        "end_byte_offset": len(root.content()),
    }
    pointer = root.child("Pascal", history_base=base)
    pointer.total, pointer.last = root.total, root.last
    root.respond("", spawn(copier, "Count lids."), spawn(pointer, "Count cups."), usage=(1500, 1280, 60))
    copier.ask("Count lids.", after=5)
    copier.time += 86_400_000
    grandchild = copier.child("Gauss", "legacy")
    copier.respond("", spawn(grandchild, "Look in the cellar."), usage=(1600, 1408, 20))
    grandchild.ask("Look in the cellar.", after=5)
    grandchild.answer("Nine.", (500, 0, 2))
    copier.answer("Nine lids.", (1700, 1536, 4))
    pointer.ask("Count cups.", after=5)
    pointer.count()
    pointer.answer("Six cups.", (1610, 1408, 4))
    root.answer("Nine lids and six cups.", (1800, 1408, 9))
    return [root, copier, pointer, grandchild]


def reverted() -> list[Thread]:
    old = plain("paginated", "reverted")
    base = {"thread_id": old.id, "end_ordinal_exclusive": old.ordinal, "end_byte_offset": len(old.content())}
    total, last = old.total, old.last
    old.ask("And lids?")
    old.answer("Nine.", (1400, 1280, 4))
    new = Thread("", "paginated", old.time + 30_000, id=old.id, history_base=base)
    new.rollout_id, new.total, new.last = uuid7(new.created, "rollout"), total, last
    new.ask("And cups?")
    new.count()
    new.answer("Six.", (1405, 1280, 3))
    return [new, old]
