"""How a Codex call ended, and whose time it took."""

import json

import pytest

from scripts.logs.codex.thread import Call, Thread, command, ran, script
from tests.codex import last_input, read
from tests.support import store_of
from trajledger._store.summaries import summary_of

DENIED = 'exec_command failed for `rm x`: CreateProcess { message: "Rejected(\\"%s\\")" }'


def tools_of(tmp_path, *calls, policy="on-request"):
    thread = Thread("calls", "paginated")
    thread.ask("Do it.")
    thread.line("turn_context", {"turn_id": thread.turn_id, "approval_policy": policy})
    thread.respond("", *calls, usage=(10, 0, 1))
    return read(tmp_path, thread).tools


def timed(seconds, took, **arguments):
    output = f"Wall time: {seconds} seconds\nProcess exited with code 0\nOutput:\n"
    return Call("exec_command", arguments, output, took=took)


def spans(tools):
    return tools[["wait_ms", "duration_ms"]].fillna(0).round(-2).to_numpy().tolist()


def test_what_the_harness_refused_is_an_error_and_what_a_person_stopped_is_cancelled(tmp_path):
    statuses = {
        "apply_patch verification failed: no such line": "error",
        "failed to parse function arguments: missing field": "error",
        "unsupported call: brew": "error",
        "unsupported custom tool call: brew": "error",
        "patch rejected: outside the project; rejected by user approval settings": "error",
        DENIED % "not permitted": "error",
        "collab spawn failed: agent thread limit reached": "error",
        "agent with id 7 not found": "error",
        "unable to locate image at `a.png`: No such file": "error",
        "resources/read failed: unknown MCP server 'tea'": "error",
        "request_user_input is unavailable in Default mode": "error",
        DENIED % "rejected by user": "cancelled",
        "exec command rejected by user": "cancelled",
        "patch rejected by user": "cancelled",
        "user rejected MCP tool call": "cancelled",
        "aborted by user after 3.2s": "cancelled",
        "Script failed\nWall time 1 seconds\nOutput:\n" + DENIED % "rejected by user": "cancelled",
        "Exit code: 0\nOutput:\nunsupported call: brew": "ok",
        "Exit code: 1\nOutput:\npatch rejected by user": "error",
        "It says: patch rejected by user": "ok",
    }
    tools = tools_of(tmp_path, *(Call("tool", {}, output) for output in statuses))
    assert dict(zip(statuses, tools["status"], strict=True)) == statuses


def test_an_end_event_does_not_turn_a_rejection_into_a_failure(tmp_path):
    declined = {"type": "exec_command_end", "status": "declined", "exit_code": -1}
    mcp = {"type": "mcp_tool_call_end", "result": {"Err": "user rejected MCP tool call"}}
    tools = tools_of(
        tmp_path,
        Call("shell", {}, "no", end=declined),
        Call("count", {}, "no", end=mcp),
        Call("shell", {}, "aborted by user", end={"type": "exec_command_end", "exit_code": 130}),
        Call("apply_patch", "x", "patch rejected: read-only", end=declined),
        script("run()", "", ran("rm x", "", -1) | {"status": "declined"}),
    )
    assert tools["status"].tolist() == ["cancelled"] * 3 + ["error", "ok", "cancelled"]


@pytest.mark.parametrize(
    ("call", "span"),
    [
        (timed(1.5, 61_500), [60_000, 1500]),
        (timed(60, 61_500), [0, 61_500]),
        (Call("apply_patch", "x", "Success.", took=240_000), [240_000, 0]),
        (Call("shell", {}, "exec command rejected by user", took=9000), [9000, 0]),
        (Call("wait_agent", {}, "done", took=9000), [0, 9000]),
        (
            Call("n", {}, "7", took=9000, end={"type": "mcp_tool_call_end", "duration": {"secs": 1}}),
            [8000, 1000],
        ),
    ],
)
def test_a_wait_for_approval_is_not_the_tools_time(tmp_path, call, span):
    assert spans(tools_of(tmp_path, call)) == [span]


def test_nothing_waits_where_no_one_is_asked_or_behind_another_call(tmp_path):
    assert spans(tools_of(tmp_path / "a", timed(1, 9000), policy="never")) == [[0, 9000]]
    together = tools_of(tmp_path / "b", timed(1, 9000), timed(9, 0))
    in_turn = tools_of(tmp_path / "c", timed(9, 9000), timed(1, 1000))
    assert together["wait_ms"].isna().all()
    assert in_turn["wait_ms"].isna().all()
    asked = tools_of(tmp_path / "d", timed(1, 9000, sandbox_permissions="require_escalated"), timed(1, 1000))
    assert spans(asked)[0] == [8000, 1000]


def test_an_operation_has_its_own_start_and_wait(tmp_path):
    thread = Thread("script", "paginated")
    thread.ask("Do it.")
    thread.respond("", Call("exec", "run()", None), usage=(10, 0, 1))
    thread.completed({"id": "1", "duration": {"secs": 0, "nanos": 5 * 10**8}, **ran("ls", "")}, took=7500)
    assert spans(read(tmp_path, thread).tools)[1] == [7000, 500]


def test_each_output_of_a_call_is_shown_and_sent_as_it_was(tmp_path):
    thread, wrapped = Thread("outputs"), json.dumps({"output": "one", "metadata": {"exit_code": 0}})
    thread.ask("Do it.")
    thread.respond("", Call("shell", {}, wrapped), usage=(10, 0, 1))
    thread.item(thread.rows[-1]["payload"] | {"output": "two"})
    thread.respond("", command("ls", ""), usage=(20, 0, 1))
    session = read(tmp_path, thread)
    key = session.tools["key"][0]
    assert session.detail(key)["result"] == "one\n\ntwo"
    assert [(each.key, each.text) for each in last_input(session).messages[-2:]] == [
        (key, wrapped),
        (key, "two"),
    ]


@pytest.mark.parametrize("policy", ["never", "on-request"])
def test_a_call_in_a_queue_starts_when_the_one_before_it_ends(tmp_path, policy):
    thread = Thread("queue")
    thread.ask("Do it.")
    thread.line("turn_context", {"turn_id": thread.turn_id, "approval_policy": policy})
    for name in "abc":
        thread.item({"type": "function_call", "name": "write_stdin", "call_id": name, "arguments": "{}"})
    for name in "abc":
        output = "Wall time: 30.0 seconds\nOutput:\n"
        thread.item({"type": "function_call_output", "call_id": name, "output": output}, after=30_000)
    assert spans(read(tmp_path, thread).tools) == [[0, 30_000]] * 3


def test_a_script_that_prints_a_commands_result_shows_its_output(tmp_path):
    printed = "Exit code: 0\nWall time: 0.2 seconds\nOutput:\nmenu.py"
    assert tools_of(tmp_path, script("text(await ls())", printed))["result_preview"].item() == "menu.py"


def test_a_request_for_permissions_is_time_spent_waiting(tmp_path):
    thread = Thread("asks")
    thread.ask("Do it.")
    thread.respond("", Call("request_permissions", {"reason": "Network"}, "{}", took=60_000), usage=(9, 0, 1))
    session = read(tmp_path, thread)
    assert session.time_split().set_index("part")["duration_ms"]["tools"] == 0
    assert session.interventions.empty


def test_a_script_that_prints_a_result_as_json_shows_its_output(tmp_path):
    printed = json.dumps({"chunk_id": "4f", "exit_code": 0, "output": "menu.py\npot.py"})
    assert (
        tools_of(tmp_path, script("text(await ls())", printed))["result_preview"].item() == "menu.py pot.py"
    )


@pytest.mark.parametrize("is_in_script", [False, True])
def test_all_the_time_of_a_declined_command_is_a_wait(tmp_path, is_in_script):
    thread = Thread("declined", "paginated")
    thread.ask("Do it.")
    kind, name = ("custom_tool_call", "exec") if is_in_script else ("function_call", "exec_command")
    thread.item({"type": kind, "name": name, "call_id": "c"})
    declined = {"type": "CommandExecution", "id": "exec-1" if is_in_script else "c", "status": "declined"}
    thread.completed(declined, took=5000)
    thread.item({"type": f"{kind}_output", "call_id": "c", "output": "aborted by user"})
    assert spans(read(tmp_path, thread).tools)[-1] == [5000, 0]


def test_a_named_output_with_no_call_id_is_the_harnesss_own(tmp_path):
    thread = Thread("goal")
    thread.ask("Do it.")
    thread.item({"type": "function_call_output", "name": "goal_objective", "output": "Sell tea."})
    session = read(tmp_path, thread)
    assert session.records.iloc[-1][["kind", "name"]].tolist() == ["context", "goal_objective"]
    assert session.problems.empty


CUT = "Warning: truncated output (original token count: 900)\nTotal output lines: 70\n\n"
RAN = "Exit code: {}\nWall time: 0.2 seconds\nOutput:\n{}"
CHUNK = '{"chunk_id":"4f","wall_time_seconds":1,"output":"pot"}'
ECHOED = "Command: sh -c 'ls\nls'\n" + command("ls", "pot").output


@pytest.mark.parametrize(
    ("call", "shown"),
    [
        (command("ls", f"{CUT}pot"), "pot"),
        (command("ls", "Total output lines: 70\n\npot"), "pot"),
        (command("cat log", RAN.format(0, "pot")), "Exit code: 0 Wall time: 0.2 seconds Output: pot"),
        (Call("exec_command", {"cmd": "ls\nls"}, ECHOED), "pot"),
        (script("ls()", RAN.format(0, "pot")), "pot"),
        (script("ls()", CUT + RAN.format(0, "pot")), "pot"),
        (script("ls()", RAN.format(0, "")), ""),
        (script("ls()", f"{CUT}Script error:\n{RAN.format(1, 'no pot')}", failed=True), "no pot"),
        (script("ls()", f"A\n{RAN.format(0, 'pot')}\nB\n{RAN.format(1, 'no cup')}"),
         "A pot B Exit code: 1 Wall time: 0.2 seconds Output: no cup"),
        (script("ls()", f"{CUT}{CHUNK}\n{CHUNK}"), "pot pot"),
        (Call("mcp__tea__list", {}, 'Wall time: 1 seconds\nOutput:\n[{"type":"text","text":"pot"}]'), "pot"),
        (Call("wait_agent", {}, '{"status":{"a":{"completed":"Hot."},"b":{"completed":"Ok"}}}'), "Hot. Ok"),
        (Call("close_agent", {}, '{"previous_status":{"completed":"Hot."}}'), "Hot."),
        (Call("request_user_input", {"questions": ["In?"]}, '{"answers":{"in":{"answers":["Pot"]}}}'), "Pot"),
    ],
)  # fmt: skip
def test_a_result_shows_without_its_wrappers(tmp_path, call, shown):
    thread = Thread("wrapped", "paginated")
    thread.ask("Do it.")
    thread.respond("", call, usage=(10, 0, 1))
    snapshot = store_of(session := read(tmp_path, thread)).whole()
    record = snapshot.locate(session.tools["key"].item()).entity
    assert record.result_preview == summary_of(snapshot, record).result == shown


def test_a_sub_agents_failure_is_not_hidden_by_anothers_report(tmp_path):
    output = '{"status":{"a":{"completed":"Hot."},"b":{"errored":"Spilt."}}}'
    assert tools_of(tmp_path, Call("wait_agent", {}, output))["result_preview"].item() == output


def test_the_time_of_a_long_command_that_was_rejected_is_a_wait(tmp_path):
    output = (DENIED % "rejected by user").replace("rm x", "rm x\n" * 900)
    assert spans(tools_of(tmp_path, Call("exec_command", {}, output, took=9000))) == [[9000, 0]]
