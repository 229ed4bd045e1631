import pytest

import trajledger as tl
from tests.every_format import copied, opened
from tests.support import FIXTURES


def test_telemetry_times_requests_and_calls():
    session = opened("qwen-code/home")
    answered = session.requests.query("status == 'ok'")
    assert answered[["duration_ms", "ttft_ms", "timing"]].drop_duplicates().to_numpy().tolist() == [
        [1000, 400, "recorded"]
    ]
    assert set(answered["model"]) == {"qwen3-coder-plus"}
    calls = session.tools.query("agent == 'main'")[["name", "duration_ms", "wait_ms", "exit_code"]].fillna(-1)
    assert calls.to_numpy().tolist() == [
        ["edit", 0, 60_000, -1],
        ["run_shell_command", 500, -1, 2],
        ["agent", 8000, -1, -1],
    ]
    assert session.edits[["added", "removed"]].to_numpy().tolist() == [[2, 1]]
    assert session.interventions[["kind", "text"]].to_numpy().tolist() == [["steer", "Be brief."]]
    facts = [session.metadata[name] for name in ("format", "title", "git_branch", "agent_version")]
    assert facts == ["qwen-code", "A lamp is mended", "main", "0.24.4"]


def test_a_sub_agent_has_the_same_figures_with_its_file_and_without(tmp_path):
    def figures(session):
        own = session.requests.query("agent != 'main'")
        return own[["status", "input_tokens", "start"]].to_dict("list"), session.agents["spawned_by"].iloc[1]

    root = copied("qwen-code/home", tmp_path)
    next(root.rglob("agent-*.jsonl")).unlink()
    assert figures(opened("qwen-code/home", root)) == figures(opened("qwen-code/home"))


def test_a_sub_agents_file_opens_alone():
    totals = tl.open(next((FIXTURES / "qwen-code").rglob("agent-*.jsonl"))).totals()
    assert (totals["requests"], totals["input_tokens"], totals["tool_calls"]) == (2, 110, 1)


def test_telemetry_alone_gives_a_sub_agents_calls_without_results():
    session = opened("qwen-code/fork")
    (call,) = session.text(session.tools.query("agent == 'helper-x'")).itertuples()
    assert (call.name, call.arguments) == ("glob", '{"pattern":"*.lamp"}')
    assert session.detail(call.key)["result"] is None
    assert session.agents["spawned_by"].iloc[1] == session.tools.query("name == 'task'")["key"].item()


def test_history_is_inherited_rewound_stopped_and_compacted():
    session = opened("qwen-code/fork")
    shown = session.records.query("kind != 'event'")
    assert shown.query("inherited")["preview"].tolist() == ["Name a colour.", "Amber."]
    assert shown.dropna(subset="branch")["preview"].tolist() == ["Name a shape.", "Oval."]
    assert session.turns["status"].tolist() == ["ok", "cancelled", "cancelled", "error", "ok", "ok"]
    assert session.turns["agent"].ne("main").sum() == 1
    assert session.interventions["kind"].tolist() == ["rejection", "interrupt"]
    summary, after = session.requests.iloc[4:6].itertuples()
    assert (summary.purpose, summary.input_tokens) == ("compaction", 130)
    assert [message.text for message in session.model_input(summary.key).messages][-2:] == ["La", "Dance."]
    assert [message.text for message in session.model_input(after.key).messages] == [
        "Names.",
        "Noted.",
        "Ask a helper.",
    ]


REJECTION = 'Tool "edit" was canceled by the user.'


def edit_of(path):
    return {"file_path": path, "old_string": "dim", "new_string": "lit"}


def failure_of(path, error, duration_ms=9000):
    event = {"event.name": "qwen-code.tool_call", "function_name": "edit", "function_args": edit_of(path)}
    event |= {"status": "error", "error": error, "duration_ms": duration_ms}
    return {"type": "system", "subtype": "ui_telemetry", "systemPayload": {"uiEvent": event}}


def result_of(path, response, **told):
    part = {"functionResponse": {"id": path, "name": "edit", "response": response}}
    return {"type": "tool_result", "message": {"parts": [part]}, "toolCallResult": told}


def after_two_edits(*entries):
    calls = [{"functionCall": {"id": path, "name": "edit", "args": edit_of(path)}} for path in "ab"]
    prompt = {"type": "user", "message": {"parts": [{"text": "Light them."}]}}
    lines = enumerate([prompt, {"type": "assistant", "message": {"parts": calls}}, *entries])
    return tl.open(
        [
            each | {"uuid": f"u{n}", "sessionId": "s", "timestamp": f"2026-10-01T09:00:{n}0Z"}
            for n, each in lines
        ]
    )


def test_a_call_with_no_result_ends_as_its_telemetry_says():
    session = after_two_edits(failure_of("b", REJECTION), failure_of("a", "No such folder."))
    tools = session.tools
    assert tools[["status", "wait_ms", "duration_ms"]].fillna(-1).to_numpy().tolist() == [
        *(["error", -1, 9000], ["cancelled", 10_000, 0])
    ]
    assert session.text(tools)["result"].tolist() == ["No such folder.", REJECTION]
    assert session.interventions[["key", "kind"]].to_numpy().tolist() == [[tools["key"].iloc[1], "rejection"]]
    assert (session.edits.empty, session.problems.empty) == (True, True)


@pytest.mark.parametrize(("said", "status"), [("No such file: b", "error"), (REJECTION, "cancelled")])
def test_a_result_takes_the_place_of_what_telemetry_said(said, status):
    reply = {"type": "assistant", "message": {"parts": [{"text": "Stuck."}]}}
    session = after_two_edits(
        failure_of("b", "Failed."), result_of("b", {"error": said}, status="error"), reply
    )
    assert session.tools["status"].tolist() == ["unfinished", status]
    assert session.detail(session.tools["key"].iloc[1])["result"] == said
    given = session.model_input(session.requests["key"].iloc[-1]).messages
    assert [each.text for each in given if each.role == "tool"] == [said]


def test_an_edit_that_failed_is_an_error_though_it_is_logged_as_a_success():
    session = after_two_edits(
        result_of(
            "a", {"output": "No edits made."}, status="success", resultDisplay="Error: Failed to edit."
        ),
        result_of("b", {"output": "Edited."}, status="success"),
    )
    assert session.tools["status"].tolist() == ["error", "ok"]
    assert session.edits["path"].tolist() == ["b"]


def test_a_rejection_that_is_logged_in_a_later_turn_finds_its_call_by_its_start():
    prompt = {"type": "user", "message": {"parts": [{"text": "Again."}]}}
    again = {"functionCall": {"id": "c", "name": "edit", "args": edit_of("b")}}
    reply = {"type": "assistant", "message": {"parts": [again]}}
    session = after_two_edits(prompt, reply, failure_of("b", REJECTION, duration_ms=30_000))
    assert session.tools["status"].tolist() == ["unfinished", "cancelled", "unfinished"]
    assert session.turns["status"].iloc[-1] == "unfinished"


def test_a_commands_preview_is_its_output():
    said = "Command: ls\nDirectory: (root)\nOutput: a\nError: (none)\nExit Code: 0\nSignal: (none)"
    assert after_two_edits(result_of("a", {"output": said})).tools["result_preview"][0] == "a"
