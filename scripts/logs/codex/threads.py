"""Threads that each show one habit of the format."""

from .rollout import Style, message, uuid7
from .thread import Call, Thread, command, old_command, ran, script, spawn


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


def counters() -> Thread:
    thread = plain("legacy", "counters")
    thread.count()
    first = next(row["payload"] for row in thread.rows if row["payload"].get("info"))
    thread.line("event_msg", first)
    thread.count()
    # A resume starts the sum again, here with a request just like the first.
    thread.total = {}
    thread.ask("Again.", after=90_000)
    thread.answer("Twelve.", (1000, 0, 40, 16))
    # So does an overflow of the context.
    thread.total = thread.last = dict.fromkeys(thread.last, 0) | {"total_tokens": 258_400}
    thread.count()
    thread.ask("Once more.")
    thread.answer("Still twelve.", (1400, 0, 7))
    # An upgrade adds a field to the sum, then usage records.
    thread.style, thread.total = "recorded", thread.total | {"cache_write_input_tokens": 0}
    thread.count()
    thread.ask("After the upgrade?")
    thread.answer("Twelve.", (1500, 1280, 8))
    return thread


def compactions() -> Thread:
    thread = plain("legacy", "compactions")
    thread.begin()
    thread.compact(None, "And tins?")
    thread.end()
    thread.begin()
    thread.respond("Twelve teas, forty tins.", usage=(1400, 0, 50))
    summary = "A summary of the work so far:\nTwelve teas, forty tins."
    thread.line("compacted", {"message": summary, "replacement_history": [message("user", summary)]})
    thread.event("context_compacted")
    thread.end()
    thread.ask("Thanks.")
    thread.answer("Any time.", (300, 0, 4))
    return thread


def tools() -> Thread:
    thread = Thread("tools", "paginated")
    thread.ask("Try every tool.")
    refused = {"type": "mcp_tool_call_end", "result": {"Err": "no such shelf"}}
    looked_up = {"type": "McpToolCall", "server": "stock", "tool": "count", "arguments": {"tea": "sencha"}}
    thread.item({"type": "web_search_call", "action": {"type": "search", "query": "sencha"}}, after=900)
    thread.tally.calls += 1
    thread.respond(
        "",
        Call("count", {"shelf": 9}, "no such shelf", failed=True, end=refused, namespace="mcp__stock"),
        Call("apply_patch", "*** Begin Patch", "patch rejected: outside the project", failed=True),
        Call("apply_patch", "*** End", "bad", failed=True, end={"type": "patch_apply_end", "success": False}),
        Call(
            "exec_command",
            {"cmd": "serve"},
            "Wall time: 1 seconds\nProcess running with session ID 4\nOutput:\n",
        ),
        usage=(2000, 0, 90),
    )
    answer = {"result": {"content": [{"type": "text", "text": "7 tins"}]}}
    thread.respond(
        "", script("await a()", "ok", ran("false", "", 1), looked_up | answer), usage=(2200, 1920, 30)
    )
    thread.respond("", script("throw 1", "Script error: 1", failed=True), usage=(2300, 2176, 10))
    thread.respond("One more.", Call("exec_command", {"cmd": "sleep 99"}, None), usage=None)
    thread.end("turn_aborted", reason="interrupted")
    thread.ask("Go on.")
    thread.event("error", after=3000, message="stream disconnected")
    thread.end()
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
