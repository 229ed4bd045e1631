"""The conventions and traps of v1."""

from collections.abc import Iterator

from ..writer import Files
from .writer import Document, Json, Tally, Tool

Case = tuple[Files, Json]


def cases() -> Iterator[Case]:
    yield from (_oldest(), _opencode(), _summarised(), _continued(), _flattened(), _call_counts())


def _single(run: Document, name: str, why: str, content: bytes | None = None) -> Case:
    return {f"{name}.json": content or run.content()}, run.tally.case(name, f"{name}.json", why)


def _oldest() -> Case:
    run = Document(Tally(), "early", minor=0, session_id="oldest")
    run.step("user", "列出文件")
    run.reply("", (900, 600, None, 20), Tool("ls", ["-a"], "潮汐.csv"))
    run.reply("One file.", (960, 900, None, 5))
    return _single(run, "v1.0", "The prompt count leaves out the cache. On one line.", run.content(None))


def _opencode() -> Case:
    tools = [{"type": "function", "function": {"name": f"tool_{n}"}} for n in range(5)]
    run = Document(Tally(), "opencode", session_id="opencode", agent={"tool_definitions": tools})
    run.step("user", "Say hello.")
    extra = {"cache_write_tokens": 300, "reasoning_tokens": 25}
    metrics = {"prompt_tokens": 700, "cached_tokens": 600, "completion_tokens": 15, "extra": extra}
    run.reply("Hello.", (1000, 600, 300, 40, 25))["metrics"] = metrics
    why = "Cache writes and reasoning lie outside the counts. Sorted keys put the version far down."
    return _single(run, "opencode", why, run.content(sort_keys=True))


def _terminal(run: Document, command: str, prompt_tokens: int) -> None:
    tool = Tool("bash_command", {"keystrokes": command}, f"$ {command}", more={"source_call_id": None})
    run.reply(f"Running {command}.", (prompt_tokens, None, None, 30), tool)


def _summarised() -> Case:
    run = Document(tally := Tally(), "terminus-2", minor=6, session_id="summarised")
    run.step("user", "Archive the readings.")
    _terminal(run, "ls", 500)
    child = Document(tally, "summariser", minor=6, session_id="summarised")
    child.copy(run.steps)
    child.step("user", "Summarise your work.")
    child.reply("I listed the readings.", (620, 0, None, 70))
    link = {"session_id": "summarised", "trajectory_path": "trajectory.summarization-1.json"}
    run.step("system", "Handed off.", observation={"results": [{"subagent_trajectory_ref": [link]}]})
    run.step("user", "So far: I listed the readings.")
    _terminal(run, "tar cf readings.tar .", 300)
    run.root["final_metrics"] = {"total_prompt_tokens": 1420, "total_completion_tokens": 130}
    files = {
        "summarised/trajectory.json": run.content(),
        f"summarised/{link['trajectory_path']}": child.content(),
    }
    why = "An unmarked compaction. Its summariser has the same session id, and copies with metrics."
    return files, tally.case("summarised", "summarised", why, turns=2)


def _continued() -> Case:
    first = Document(tally := Tally(), "terminus-2", session_id="continued")
    first.step("user", "Plot the readings.")
    _terminal(first, "ls", 400)
    link = {"subagent_trajectory_ref": [{"trajectory_path": "absent.json"}]}
    first.reply("", (450, None, None, 10), Tool("delegate", {}, "Done.", more=link))
    first.root["continued_trajectory_ref"] = "trajectory.cont-1.json"
    second = Document(tally, "terminus-2", session_id="continued")
    second.copy(first.steps[:2])
    _terminal(second, "gnuplot plot.gp", 480)
    files = {
        "continued/trajectory.json": first.content(),
        "continued/trajectory.cont-1.json": second.content(),
    }
    return files, tally.case(
        "continued", "continued", "Two files of one agent, and a missing sub-agent.", 1, turns=1
    )


def _flattened() -> Case:
    run = Document(Tally(), "claude-code", start=0, session_id="flattened")
    run.step("user", "Audit the harbours.")
    for parent, child in ((None, "a1"), ("a1", "a2")):
        marks = {"tool_result_metadata": {"tool_use_result": {"agentId": child}}}
        spawn = Tool("Agent", {"prompt": f"Task {child}"}, "Done.", more={"extra": marks})
        run.reply(
            "", (800, 0, 700, 30), spawn, extra={"is_sidechain": True, "agent_id": parent} if parent else {}
        )
        run.step("user", f"Task {child}", extra={"is_sidechain": True, "agent_id": child})
    failed = Tool("mcp__charts__get", {}, "No chart.\n\n[error] tool reported failure", True, {"extra": None})
    run.reply("", (300, 0, 250, 12), failed, extra={"is_sidechain": True, "agent_id": "a2"})
    run.reply("One chart is missing.", (900, 700, 100, 9), extra={"is_sidechain": False})
    return _single(
        run, "flattened", "Nested sub-agents among the parent's steps, and an error marked in text."
    )


def _call_counts() -> Case:
    run = Document(tally := Tally(), "pipeline", minor=8, session_id="call-counts")
    run.step("user", [{"type": "audio", "source": {"media_type": "audio/wav", "path": "request.wav"}}])
    run.step("agent", "", llm_call_count=0, **run.calls(Tool("transcribe", {}, "When is high water?", False)))
    run.reply("At 05:42.", (2100, None, None, 90), llm_call_count=3)
    for _ in range(2):
        tally.request(run.name)
    return _single(run, "call-counts", "Audio, a step with no model call, and one with three.")
