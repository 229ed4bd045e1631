"""Small sessions, each with one trap of the format."""

import json

from .session import Layout, Session
from .transcript import Call, Style, Transcript


def _count(agent: Transcript) -> str:
    agent.step(Call("Bash", {"command": "wc -l stock.csv"}, "212 stock.csv"))
    return "There are 212 teas in stock."


def _plain_turn(log: Transcript, prompt: str = "Which teas are low?") -> None:
    log.prompt(prompt)
    log.step(
        Call("Read", {"file_path": "green.csv"}, "sencha,3", 300),
        Call("Read", {"file_path": "black.csv"}, "No such file.", 40, failed=True),
        think="There are two lists.",
        say="I'll open both lists.",
    )
    log.step(say="Sencha is low. There is no list of black teas.")


def split_lines() -> Session:
    """Each response is several lines with growing usage, and results lie between them."""
    session = Session("split-lines", Style(is_eager=True))
    _plain_turn(session.main)
    _plain_turn(session.main, "And now?")
    return session


def no_stop_reasons() -> Session:
    """A release that never wrote a response's closing count."""
    session = Session("no-stop-reasons", Style("2.1.30", has_stop_reasons=False))
    _plain_turn(session.main)
    _plain_turn(session.main, "And now?")
    return session


def _delegating(layout: Layout, version: str) -> Session:
    session = Session(layout, Style(version))
    log = session.main
    log.prompt("Count the stock of both shops.")
    log.step(
        *(
            session.task(
                log,
                shop,
                f"Count the stock {shop}.",
                _count,
                layout,
                "prompt" if layout == "inline" else "result",
            )
            for shop in ("in Leiden", "in Ghent")
        )
    )
    log.step(say="Each has 212 teas.")
    _plain_turn(log)
    return session


def inline_agents() -> Session:
    """Two sub-agents take turns in the main file, with no id."""
    session = _delegating("inline", "1.0.108")
    own = [at for at, line in enumerate(session.lines) if json.loads(line)["isSidechain"]]
    session.lines[own[0] : own[-1] + 1] = sorted(
        session.lines[own[0] : own[-1] + 1], key=lambda line: str(json.loads(line)["timestamp"])
    )
    return session


def flat_agents() -> Session:
    """The sub-agents' files lie beside the session's."""
    return _delegating("flat", "2.0.55")


def nested_agents() -> Session:
    """A grandchild, a child tied only by its metadata, and one of a workflow two folders down."""
    session = Session("nested")
    log = session.main

    def delegate(agent: Transcript) -> str:
        agent.step(session.task(agent, "Count the cellar", "Count the cellar's stock.", _count, link="note"))
        return "The cellar has 212 teas."

    log.prompt("Take stock.")
    log.step(session.task(log, "Survey the shop", "Survey the shop.", delegate))
    log.step(session.task(log, "Count the attic", "Count the attic's stock.", _count, link="meta"))
    worker, path, lines = session.child(log, "nested", "workflows/wf_1/")
    worker.prompt("Grade the new harvest.", 30)
    worker.step(say="It is first flush.")
    session.others[f"{path}.jsonl"] = b"".join(lines)
    session.others[f"{path}.meta.json"] = b'{"agentType":"workflow-subagent"}'
    session.others[f"{path.rpartition('/')[0]}/journal.jsonl"] = b'{"type":"started","agentId":"a1"}\n'
    log.step(say="All is counted.")
    return session


def side_question() -> Session:
    """A sub-agent's file opens with a copy of its parent's lines."""
    session = Session("side-question")
    _plain_turn(session.main)
    aside, path, lines = session.child(session.main, "nested")
    lines += [json.dumps(json.loads(line) | aside.marks).encode() + b"\n" for line in session.lines]
    aside.parent = session.main.parent
    aside.prompt("By the way, what is sencha?")
    aside.step(say="A steamed green tea.")
    session.others[f"{path}.jsonl"] = b"".join(lines)
    _plain_turn(session.main, "And now?")
    return session


def branched() -> Session:
    """A new session opens with marked copies of another's lines, each written twice."""
    session = Session("branched")
    log = session.main
    log.marks = {"forkedFrom": {"sessionId": log.new_id()}}
    _plain_turn(log)
    session.lines[:] = [line for line in session.lines for _ in range(2)]
    log.marks, log.last_response = {}, ""
    log.tally.clear()
    _plain_turn(log, "And now?")
    return session


def rewinds() -> Session:
    """Two rewinds to one point, among parallel results and a retry, which are no branches."""
    session = Session("rewinds")
    log = session.main
    _plain_turn(log)
    fork = log.parent
    for tea in ("sencha", "matcha", "hojicha"):
        log.parent = fork
        log.prompt(f"Order more {tea}.")
        log.overloaded()
        log.step(say=f"I have ordered {tea}.")
    return session


def compactions() -> Session:
    """The second compaction writes the turn that it keeps again, with new uuids and the old times."""
    session = Session("compactions")
    log = session.main
    _plain_turn(log)
    log.compact("Sencha is low.", "manual")
    kept = len(session.lines)
    _plain_turn(log, "And now?")
    copies = [json.loads(line) for line in session.lines[kept:]]
    log.line("system", subtype="microcompact_boundary", content="Context microcompacted")
    log.compact("Sencha is still low.")
    for copy in copies:
        log.raw(copy | {"parentUuid": log.parent, "uuid": (name := log.new_id())})
        log.parent = name
    log.step(say="Nothing else has changed.")
    return session


def steered() -> Session:
    """A person approves, rejects and queues, and a sub-agent is only quoted in progress lines."""
    session = Session("steered", Style("2.1.30", has_stop_reasons=False))
    log = session.main

    def approve(call: Call) -> None:
        log.state("queue-operation", operation="enqueue", timestamp=log.stamp(), content="Sort it by price.")
        log.state("queue-operation", operation="remove", timestamp=log.stamp())
        log.now += 62_000
        log.line("progress", data={"type": "bash_progress", "elapsedTimeSeconds": 2}, parentToolUseID=call.id)

    def quote(call: Call) -> None:
        child, _, lines = session.child(log, "flat")
        child.prompt("Count the stock.", after_ms=30)
        child.step(say=(answer := _count(child)))
        *quoted, closing = map(json.loads, lines)
        call.result, call.ms, name = answer, child.now - log.now + 20, child.marks["agentId"]
        for each in quoted:
            data = {"type": "agent_progress", "agentId": name, "message": each}
            log.line("progress", data=data, parentToolUseID=call.id)
        told = {part: closing["message"][part] for part in ("content", "usage")}
        call.detail = {"status": "completed", "agentId": name, **told}

    rejection = (
        "The user doesn't want to proceed with this tool use. To go on, the user said:\nKeep the list."
    )
    log.prompt("Make a new stock list.")
    log.step(Call("Bash", {"command": "rm stock.csv"}, rejection, 9000, failed=True, is_cancelled=True))
    log.step(Call("Bash", {"command": "make stock"}, "Built.", 65_000, work=approve))
    log.step(Call("Task", {"description": "Count", "prompt": "Count the stock."}, work=quote))
    log.step(say="The list has 212 teas, by price.")
    return session


def oddities() -> Session:
    """Unknown lines and blocks, markup, half surrogate pairs, an error made locally, and saved output."""
    session = Session("oddities")
    log = session.main
    log.state("mood-ring", message="calm", timestamp=7)
    log.prompt("Why is <style> shown as </script><img src=x onerror=alert(1)>? \ud83c")
    log.line("weather", message=["rain"], subtype={"of": "drizzle"})
    saved = f"{session.id}/tool-results/b7x2.txt"
    session.others[saved] = b"leaf\n" * 40 + b"the last leaf\n"
    note = f"<persisted-output>\nFull output saved to: /home/dev/.claude/projects/-x/{saved}\n\nleaf\n"
    log.step(
        Call("Bash", {"command": "cat caf\udce9"}, "caf\udce9 \u2028 \x00 \x1b[1mbold\x1b[0m"),
        Call("Bash", {"command": "cat leaves"}, note + "</persisted-output>"),
        more=[{"type": "hologram", "text": {"depth": 3}}],
    )
    log.step(say="It is [text](javascript:alert(1)) \ud83c")
    log.prompt("Thanks.")
    text, usage = [{"type": "text", "text": "API Error: 529"}], {"input_tokens": 0, "output_tokens": 0}
    message = {"id": log.new_id(), "model": "<synthetic>", "content": text, "usage": usage}
    log.line("assistant", message=message, isApiErrorMessage=True)
    return session


def damaged() -> Session:
    """One line is not JSON, and the last is cut short."""
    session = Session("damaged")
    _plain_turn(session.main)
    session.lines.append(b'{"parentUuid":"\n')
    _plain_turn(session.main, "And now?")
    session.lines.append(b'{"type":"assistant","message":{"id":"msg_cut","usage":{"inp')
    return session
