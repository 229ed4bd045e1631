"""pi's sessions. test_every_format.py has their totals."""

import json
import re
from datetime import UTC, datetime

import pytest

import trajledger as tl
from tests.every_format import opened
from tests.support import FIXTURES, T0

TREE = FIXTURES / "pi/tree.jsonl"


def said_before(session, reply):
    return [(each.role, each.text) for each in session.model_input(f"main/request/{reply}").messages]


def test_statuses_and_recorded_times():
    session = opened("pi/tree")
    assert session.requests["status"].tolist()[:5] == ["ok", "error", "ok", "ok", "cancelled"]
    assert session.requests["duration_ms"].tolist()[:3] == [2000, 500, 1000]
    assert session.requests["timing"].iloc[0] == "recorded"
    assert session.tools[["name", "kind", "status", "duration_ms"]].to_numpy().tolist() == [
        ["bash", "tool", "ok", 3000],
        ["probe", "subtool", "error", 400],
        ["read", "tool", "error", 10],
        ["bash", "tool", "cancelled", 3000],
    ]
    assert session.turns["status"].tolist() == ["ok", "cancelled", "ok", "ok"]
    assert session.detail("main/call/n1")["arguments"] == {"bed": 3}


def test_a_skill_reads_as_it_was_typed():
    sent = '<skill name="weed" location="/s/SKILL.md">\nPull them all.\n</skill>\n\nin bed 3'
    entry = {"type": "message", "id": "u", "parentId": None, "message": {"role": "user", "content": sent}}
    session = tl.open(TREE.read_bytes().splitlines()[0] + b"\n" + json.dumps(entry).encode() + b"\n")
    assert session.records["preview"].tolist()[-1] == "/skill:weed in bed 3"


def test_going_back_leaves_a_branch_and_its_setup_behind():
    session = opened("pi/tree")
    left = session.records.dropna(subset="branch")
    assert left["kind"].tolist() == ["system", "user", "assistant", "tool", "assistant"]
    there, back = (session.model_input(f"main/request/{reply}") for reply in ("a4", "a6"))
    assert (there.system, [tool.name for tool in there.tools]) == (
        "You tend a garden.\n\nYou are oak-2.",
        ["bash"],
    )
    assert back.system.endswith("fern-1.")
    assert [tool.name for tool in back.tools] == ["bash", "read"]


def test_an_input_follows_edits_summaries_and_compactions():
    session = opened("pi/tree")
    assert said_before(session, "a3")[2:] == [("tool", "Bed 3 is dry."), ("tool", "No such file.")]
    assert said_before(session, "a6")[2:] == [
        ("tool", "[cleared]"),
        ("tool", "No such file."),
        ("assistant", "Bed 3."),
        ("user", "Flooding was stopped."),
        ("user", "Water it gently."),
    ]
    assert [text for _, text in said_before(session, "a7")] == [
        "Bed 3 was dry.",
        "Water it gently.",
        "Done.",
        "Thanks.",
    ]


def test_a_shell_command_is_the_users_and_no_call():
    records = opened("pi/tree").records.set_index("key")
    assert records.loc["main/x1", ["kind", "preview"]].tolist() == ["user", "!date"]


def test_the_first_version_is_a_plain_list(tmp_path):
    entries = [json.loads(line) for line in TREE.read_text().splitlines()[:8]]
    plain = [
        {name: value for name, value in each.items() if name not in ("id", "parentId")} for each in entries
    ]
    (tmp_path / "old.jsonl").write_text("\n".join(map(json.dumps, [entries[0], *plain[1:]])))
    assert tl.open(tmp_path / "old.jsonl").requests["input_tokens"].fillna(0).tolist() == [150, 0]


def test_counts_that_are_written_as_text_are_numbers(tmp_path):
    quoted, changed = re.subn(
        r'("(?:input|output|cacheRead|cacheWrite)": ?)(\d+)', r'\1"\2"', TREE.read_text()
    )
    (tmp_path / "log").write_text(quoted)
    assert changed
    assert tl.open(tmp_path / "log").totals() == tl.open(TREE).totals()


def test_a_line_before_the_header_is_only_a_problem(tmp_path):
    (tmp_path / "log").write_text("starting\n" + TREE.read_text())
    session = tl.open(tmp_path / "log")
    assert (session.totals(), len(session.problems)) == (opened("pi/tree").totals(), 1)


def test_a_file_joined_to_itself_counts_once(tmp_path):
    (tmp_path / "twice.jsonl").write_text(TREE.read_text() * 2)
    assert tl.open(tmp_path / "twice.jsonl").totals() == opened("pi/tree").totals()


def test_sessions_are_found_in_the_home_and_named(tmp_path, monkeypatch):
    folder = tmp_path / "sessions/--srv-garden--"
    folder.mkdir(parents=True)
    (folder / "a.jsonl").write_bytes(TREE.read_bytes())
    (tmp_path / "auth.json").write_text("{}")
    monkeypatch.setenv("PI_CODING_AGENT_DIR", str(tmp_path))
    assert tl.discover()[["format", "cwd"]].to_numpy().tolist() == [["pi", "/srv/garden"]]
    scan = tl.scan(tmp_path)
    assert (scan.sessions["title"].tolist(), len(scan.problems)) == (["Dry beds"], 0)


def session_of(*messages):
    """A slice, with no header."""
    return tl.open(
        "".join(
            json.dumps(
                {
                    "type": "message",
                    "id": f"e{at}",
                    "parentId": f"e{at - 1}",
                    "message": each | {"timestamp": T0},
                }
                | {"timestamp": "2026-10-01T09:30:00Z"}
            )
            + "\n"
            for at, each in enumerate(messages)
        )
    )


def test_a_slice_without_the_header_is_read_with_its_first_token():
    reply = {"role": "assistant", "content": "Done", "usage": {"input": 9, "output": 2}, "ttft": 350}
    session = session_of({"role": "user", "content": "Weed"}, reply)
    assert (session.metadata["format"], len(session.problems)) == ("pi", 0)
    assert session.requests[["input_tokens", "ttft_ms"]].to_numpy().tolist() == [[9, 350]]


CHANNEL = 'Sender (untrusted metadata):\n```json\n{"label": "phone"}\n```\n\n'


@pytest.mark.parametrize(
    "lead",
    [
        CHANNEL,
        f"System: [2026-10-01 09:00:00 UTC] Exec completed\n\n{CHANNEL}{CHANNEL}[Thu 2026-10-01 09:00 UTC] ",
        "[cron:1 each day] ",
        "[Thu 2026-10-01 09:00 UTC] [Subagent Context] You are a sub-agent.\n\n[Subagent Task]: ",
    ],
)
def test_openclaws_own_words_are_no_title(lead):
    started = {"role": "user", "content": "A new session was started via /new or /reset."}
    mirrored = {"role": "assistant", "content": "Ready", "provider": "openclaw", "model": "delivery-mirror"}
    session = session_of(started, mirrored, {"role": "user", "content": f"{lead}Weed bed 3"})
    assert session.records["kind"].tolist() == ["context", "assistant", "user"]
    assert (session.agents["label"][0], session.totals()["requests"]) == ("Weed bed 3", 0)


def test_openclaw_tells_a_failure_in_a_results_details():
    told = [
        {"status": "completed", "exitCode": 2},
        {"status": "error"},
        {"status": "forbidden"},
        {"status": "running"},
    ]
    calls = [{"type": "toolCall", "id": f"c{at}", "name": "exec", "arguments": {}} for at in range(4)]
    results = (
        {"role": "toolResult", "toolCallId": f"c{at}", "isError": False, "details": each}
        for at, each in enumerate(told)
    )
    tools = session_of({"role": "assistant", "content": calls}, *results).tools
    assert tools["status"].tolist() == ["ok", "error", "error", "ok"]
    assert tools["exit_code"].dropna().to_dict() == {0: 2}


def timed(*entries):
    """Each is its second, and a message or another entry."""
    lines = [TREE.read_text().splitlines()[0]]
    for at, (second, each) in enumerate(entries):
        entry = {"type": "message", "message": each} if "role" in each else each
        time = datetime.fromtimestamp(T0 / 1000 + second, UTC).isoformat()
        lines.append(json.dumps(entry | {"id": f"e{at}", "parentId": f"e{at - 1}", "timestamp": time}))
    return tl.open("\n".join([*lines, ""]).encode())


@pytest.mark.parametrize(
    ("kind", "second", "took"),
    [("compaction", 20, 20_000), ("compaction", 900, -1), ("branch_summary", 20, -1)],
)
def test_a_persons_pause_is_not_the_time_of_a_summary(kind, second, took):
    summary = {"type": kind, "summary": "Weeded", "usage": {"input": 9, "output": 2}}
    requests = timed((0, {"role": "user", "content": "Weed"}), (second, summary)).requests
    assert requests[["input_tokens", "duration_ms"]].fillna(-1).to_numpy().tolist() == [[9, took]]


@pytest.mark.parametrize(
    ("said", "shown"),
    [
        ('503: {"code":503,"message":"Busy"}', "503: Busy"),
        (
            '529 {"type":"error","error":{"type":"overloaded_error","message":"Busy"}}',
            "overloaded_error: Busy",
        ),
        ("500 {broken", "500 {broken"),
    ],
)
def test_a_providers_error_is_shown_in_words(said, shown):
    session = session_of({"role": "assistant", "content": [], "stopReason": "error", "errorMessage": said})
    assert session.requests["error"].tolist() == [shown]


def test_a_summarys_preview_leaves_out_its_tags():
    summary = {"type": "compaction", "summary": "<state_snapshot>Weeded</state_snapshot>"}
    records = timed((0, {"role": "user", "content": "Weed"}), (1, summary)).records
    assert records.query("kind == 'compaction'")["preview"].tolist() == ["Weeded"]
