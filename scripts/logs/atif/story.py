"""A realistic v1.7 run: a failed test, a sub-agent, a chart, a compaction and a fix."""

from ..png import bar_chart
from ..writer import Files
from .writer import Document, Json, Tally, Tool

_TOOLS = {
    "bash": ("Run a shell command in the repository.", "command"),
    "read_file": ("Read a text file or an image.", "path"),
    "apply_patch": ("Apply a unified diff.", "patch"),
    "delegate": ("Give a task to a sub-agent, and wait for its answer.", "task"),
}
_FAILURE = (
    "FAILED tests/test_tides.py::test_high_water_after_clock_change\n"
    "E   assert '06:42' == '05:42'\n1 failed, 23 passed in 1.84s"
)
_SOURCE = "def local_time(utc, harbour):\n    return utc + timedelta(hours=harbour.offset)\n"
_PATCH = (
    "--- a/tides/clock.py\n+++ b/tides/clock.py\n@@ -1,2 +1,2 @@\n def local_time(utc, harbour):\n"
    "-    return utc + timedelta(hours=harbour.offset)\n+    return utc.astimezone(ZoneInfo(harbour.zone))\n"
)
_TASK = "List every use of Harbour.offset, and say which depend on the date."
_SUMMARY = (
    "`local_time` added a fixed offset, so tides were an hour late after the clocks went back. "
    "It now uses the harbour's zone, and all 24 tests pass. `export_ics` still has the same fault."
)


def _definition(name: str, description: str, argument: str) -> Json:
    parameters = {"type": "object", "properties": {argument: {"type": "string"}}, "required": [argument]}
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": parameters},
    }


def _explorer(tally: Tally) -> Document:
    child = Document(tally, "explorer", start=24, trajectory_id="explorer-1")
    child.step("user", _TASK)
    found = "tides/clock.py:2\ntides/calendar.py:31\ntides/harbours.py:12"
    search = Tool("bash", {"command": "grep -rn '\\.offset' tides"}, found, False)
    child.reply("", (1480, 0, 1400, 52), search, wait=3, cost=0.0063)
    answer = "Three uses. `local_time` and `export_ics` depend on the date; the third only prints it."
    child.reply(answer, (1620, 1400, 200, 96), wait=5, cost=0.0027)
    return child


def story() -> tuple[Files, Json]:
    tally = Tally()
    agent = {"tool_definitions": [_definition(name, *about) for name, about in _TOOLS.items()]}
    run = Document(tally, "coder", start=0, session_id="tide-tables", agent=agent)
    run.step("system", "You are a careful engineer. Run the tests before and after every change.")
    run.step("user", "The tide table is an hour out since Sunday. Find out why, and fix it.")
    run.reply(
        "I'll run the tests first.",
        (4210, 0, 4100, 88, 40),
        Tool("bash", {"command": "pytest -q"}, _FAILURE, True),
        reasoning_content="The clocks went back on Sunday, so a fixed offset is the likely cause.",
        wait=6,
        cost=0.017,
    )
    chart = [
        {"type": "text", "text": "Minutes of error for each day"},
        {"type": "image", "source": {"media_type": "image/png", "path": "images/error.png"}},
    ]
    reads = (
        Tool("read_file", {"path": "tides/clock.py"}, _SOURCE, False),
        Tool("read_file", {"path": "reports/error.png"}, chart, False),
    )
    run.reply("", (4490, 4100, 300, 104, 0), *reads, wait=9, cost=0.0042)
    link = {"subagent_trajectory_ref": [{"trajectory_id": "explorer-1"}]}
    ask = Tool("delegate", {"task": _TASK}, "`local_time` and `export_ics` depend on the date.", False, link)
    run.reply(
        "The offset is fixed. I'll check who else uses it.",
        (5630, 4400, 1150, 131, 52),
        ask,
        wait=7,
        cost=0.0078,
    )
    run.root["subagent_trajectories"] = [_explorer(tally).root]
    fix = (
        Tool("apply_patch", {"patch": _PATCH}, "Patched tides/clock.py", False),
        Tool("bash", {"command": "pytest -q"}, "24 passed in 1.79s", False),
    )
    run.reply("", (5890, 5550, 260, 240, 75), *fix, wait=18, cost=0.0065)
    run.reply(
        "Fixed: `local_time` now uses the harbour's **time zone**.",
        (6240, 5810, 350, 71, 0),
        wait=8,
        cost=0.0044,
    )
    marker = {"context_management": {"type": "compaction", "boundary": "replace"}}
    run.step(
        "system", "Compacted the context.", 12, observation={"results": [{"content": _SUMMARY}]}, extra=marker
    )
    run.step("user", "Fix the calendar export too, please.", 20)
    edit = Tool(
        "bash", {"command": "sed -i 's/h.offset/h.zone/' tides/calendar.py && pytest -q"}, "24 passed", False
    )
    run.reply("", (4380, 4100, 200, 119, 30), edit, wait=6, cost=0.004)
    run.reply("The calendar export now uses the zone as well.", (4560, 4300, 180, 34, 0), wait=7, cost=0.0027)
    files = {
        "story/trajectory.json": run.content(),
        "story/images/error.png": bar_chart([2, 1, 3, 2, 61, 59, 60], limit=10),
    }
    return files, tally.case(
        "story", "story", "An embedded sub-agent, an image, a compaction and costs.", turns=3
    )
