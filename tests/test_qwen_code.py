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
