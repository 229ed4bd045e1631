"""What Claude Code, Codex and Gemini CLI print, as CI jobs save it."""

import json
import re
import shutil

import pytest

import trajledger as tl
from tests.scans import name_of, step, transcript
from tests.session_browser import Page
from tests.support import FIXTURES, assert_same_tables

CLAUDE, CODEX, GEMINI = (FIXTURES / "streams" / f"{name}.jsonl" for name in ("claude", "codex", "gemini"))
SESSION = "5c1e0b7a-90d2-4e63-8f41-27ab6c3d9e08"


def lines_of(path):
    return path.read_text().splitlines()


@pytest.fixture
def saved(tmp_path):
    def save(*lines, name="job.log"):
        (tmp_path / name).write_text("".join(line + "\n" for line in lines))
        return tl.open(tmp_path / name)

    return save


def tokens(session):
    return session.totals()["input_tokens"], session.totals()["output_tokens"], session.reported["kind"]


def test_a_sub_agents_task_is_no_title(saved, tmp_path):
    session = saved(*(line for line in lines_of(CLAUDE) if "Now sencha." not in line))
    assert session.records.query("kind == 'user'")["agent"].ne("main").tolist() == [True]
    assert tl.scan(tmp_path / "job.log").sessions["title"].isna().tolist() == [True]


def test_claude_has_its_sums_its_sub_agent_and_its_outcomes():
    session = tl.open(CLAUDE)
    requests = session.requests
    assert requests["output_tokens"].fillna(-1).tolist() == [-1] * 5 + [25]
    assert (requests["attempts"].iloc[0], requests["ttft_ms"].iloc[-1]) == (2, 300)
    assert requests["duration_ms"].notna().all()
    assert session.costs()["cost_usd"].sum() == pytest.approx(0.03)
    child = session.agents.iloc[1]
    assert (child.label, child.spawned_by, child.requests) == ("Find the price", "main/call/t1", 1)
    assert session.turns["status"].tolist() == ["ok", "ok", "error"]
    assert session.turns["outcome"].iloc[-1] == "error_max_turns"
    assert session.edits[["added", "removed"]].to_numpy().tolist() == [[1, 1]]
    assert session.tools["exit_code"].dropna().tolist() == [2]
    assert [each.name for each in session.model_input(requests["key"].iloc[-1]).messages] == ["summary"]
    assert session.records.query("name == 'other output'")["preview"].str.startswith("npm warn").tolist() == [
        True
    ]


def test_the_sums_are_of_all_agents_so_a_view_of_one_names_them_apart():
    session = tl.open(CLAUDE)
    assert (
        "670 input tokens · 255 output tokens · tokens are the log's sums"
        in session.view(agent="all").to_markdown()
    )
    assert "own total: $0.0300, 670 input tokens, 255 output tokens" in session.view().to_markdown()


def test_codex_has_calls_and_turns_but_no_requests():
    session = tl.open(CODEX)
    assert session.tools[["action", "target"]].fillna("").to_numpy().tolist() == [
        ["shell", "make menu"],
        ["web", "price of oolong"],
        ["edit", "/teashop/prices.py"],
        ["other", ""],
        ["shell", "echo 'tea'"],
    ]
    assert session.tools["exit_code"].dropna().tolist() == [2, 0]
    assert session.detail(session.tools["key"].iloc[3])["result"] == "Reloaded."
    assert session.turns["status"].tolist() == ["ok", "ok", "error"]
    assert session.records["preview"].tolist().count("You have hit your usage limit.") == 1
    assert tokens(session) == (1500, 100, "partial sum")


def test_gemini_has_whole_replies_and_each_models_sums():
    session = tl.open(GEMINI)
    replies = session.records.query("kind == 'assistant'")
    texts = ["Let me look.", "Oolong now costs 5. Cha-cha-cha"]
    assert replies["preview"].tolist() == [*texts, "The quota is used up."]
    assert [session.detail(key)["text"] for key in replies["key"][:2]] == texts
    assert replies["duration_ms"][:2].tolist() == [2500, 1000]
    assert len(session.search("me look")) == 1
    assert session.tools["status"].tolist() == ["error", "ok", "ok"]
    assert session.edits[["added", "removed"]].to_numpy().tolist() == [[1, 1]]
    assert session.turns["status"].tolist() == ["ok", "error"]
    assert (tokens(session), session.totals()["requests"]) == ((3500, 160, "sum"), None)
    assert session.costs()["model"].tolist() == ["gemini-2.5-flash-lite", "gemini-2.5-pro"]
    assert session.costs()["cost_usd"].notna().all()


def test_a_run_of_gemini_that_is_killed_or_joined_twice(saved):
    lines = lines_of(GEMINI)
    killed = saved(*lines[:17], name="a")
    assert (tokens(killed), killed.complete) == ((3000, 150, "partial sum"), False)
    assert_same_tables(saved(*lines[:3], *lines, *lines[15:]), tl.open(GEMINI), ("turns", "tools"))


def test_a_secret_across_geminis_pieces_is_masked(saved, tmp_path):
    secret = "ghp_" + "Zq7Lm2Xv9Rt4Bn6Kc8Wd3Hs5Jf1Ya0PeGu2Ti"[:36]
    piece = json.loads(lines_of(GEMINI)[2])
    parts = ["It is " + secret[:12], secret[12:26], secret[26:] + " now."]
    session = saved(*lines_of(GEMINI)[:2], *(json.dumps(piece | {"content": part}) for part in parts))
    session.to_ndjson(tmp_path / "copy.ndjson")
    written = (tmp_path / "copy.ndjson").read_text()
    assert " now." in written
    assert not [part for part in (secret[4:12], secret[12:26], secret[26:]) if part in written]


@pytest.mark.parametrize("path", [CLAUDE, CODEX, GEMINI])
def test_a_jobs_own_lines_and_times_change_no_figure(path, saved):
    lines = ["##[group]Run the agent"] * 300 + lines_of(path) + ["Process completed."]
    stamped = (
        f"test\tAgent\t2026-10-01T10:{at // 60:02}:{at % 60:02}.1234567Z {it}" for at, it in enumerate(lines)
    )
    session = saved(*stamped)
    assert (session.totals(), len(session.problems), session.complete) == (tl.open(path).totals(), 0, True)
    assert session.tools["duration_ms"].iloc[0] > 0


def test_the_array_of_the_github_action_and_an_indented_result(saved):
    entries = [json.loads(line) for line in lines_of(CLAUDE) if line.startswith("{")]
    assert_same_tables(saved(json.dumps(entries, indent=2)), tl.open(CLAUDE), ("requests", "tools"))
    alone = saved(json.dumps(entries[13], indent=2), name="result.json")
    assert tokens(alone) == (620, 230, "sum")
    assert alone.records.query("kind == 'assistant'")["preview"].tolist() == ["Oolong now costs 5."]


def test_a_killed_job_is_cut_short_and_its_sums_are_lower_bounds(saved):
    early, late = saved(*lines_of(CLAUDE)[:6], name="a"), saved(*lines_of(CLAUDE)[:21], name="b")
    assert (tokens(early), tokens(late)) == ((140, None, None), (670, 230, "partial sum"))
    assert late.requests["status"].iloc[-1] == "unfinished"
    codex = saved(*lines_of(CODEX)[:6])
    assert (tokens(codex), codex.tools["status"].tolist()) == ((None, None, None), ["unfinished"])
    assert not any(each.complete for each in (early, late, codex))


@pytest.mark.parametrize("session", [SESSION, "another"], ids=["resumed from 0", "another session"])
def test_runs_that_each_count_from_zero_add_up(session, saved):
    first = lines_of(CLAUDE)[:15]
    second = (re.sub(r'"([umt]\d+)"', r'"\1b"', line).replace(SESSION, session) for line in first)
    both = saved(*first, *second)
    assert (tokens(both), both.reported["cost_usd"], both.complete) == ((1240, 460, "sum"), 0.04, True)
    assert (both.totals()["agents"], len(both.problems)) == (3, 0)


def test_threads_of_codex_add_up_and_a_killed_one_stays_so(saved):
    first, other = lines_of(CODEX)[:13], [line.replace("01a0", "01b0") for line in lines_of(CODEX)[:13]]
    assert tokens(saved(*first, *other, name="a")) == (1800, 160, "sum")
    session = saved(*first[:6], *other)
    assert (tokens(session), session.complete) == ((900, 80, "partial sum"), False)
    assert session.turns["status"].tolist() == ["unfinished", "ok"]


def test_a_stream_beside_the_agents_own_log_is_not_counted_again(tmp_path):
    transcript(tmp_path / "sessions", 1, step(1))
    (tmp_path / "agent.txt").write_text(CLAUDE.read_text().replace(SESSION, name_of(1)))
    assert tl.open(tmp_path).metadata["format"] == "claude-code"
    shutil.copy(CODEX, tmp_path / "codex.txt")
    (tmp_path / "manual.md").write_text('It prints:\n{"type":"thread.started","thread_id":"example"}\n')
    assert sorted(tl.scan(tmp_path).sessions["format"]) == ["claude-code", "codex-stream"]


@pytest.mark.parametrize("init", [{"apiKeySource": "login"}, {"tools": [], "qwen_code_version": "1"}])
def test_another_programs_stream_is_not_claudes(init, tmp_path):
    first = json.dumps({"type": "system", "subtype": "init", "session_id": SESSION, **init})
    (tmp_path / "log").write_text("\n".join([first, *lines_of(CLAUDE)[1:]]))
    with pytest.raises(tl.TrajledgerError, match="trajledger reads"):
        tl.open(tmp_path / "log")


@pytest.mark.parametrize("subtype", ["success", "error_max_turns"])
def test_a_result_alone_tells_no_count(subtype, saved, tmp_path):
    result = json.loads((FIXTURES / "streams/claude-result.json").read_text()) | {"subtype": subtype}
    session = saved("npm warn", "npm warn again", json.dumps(result))
    session.to_ndjson(tmp_path / "copy.ndjson")
    session.to_atif(tmp_path / "copy.json")
    runs = tl.scan(tmp_path / "job.log")
    for each in (session, runs, tl.open(tmp_path / "copy.ndjson"), tl.open(tmp_path / "copy.json")):
        assert [each.totals()[name] for name in ("requests", "tool_calls", "tool_errors")] == [None] * 3
    assert re.findall("tool calls[^·\n]*", session.view().to_markdown()) == ["tool calls not recorded"]
    assert Page(runs.view()).frame["totals"]["sums"]["tool_calls"] is None


@pytest.mark.parametrize("around", [[], ["Set up the job"] * 200], ids=["bare", "in a job's log"])
@pytest.mark.parametrize(("path", "cut"), [(CLAUDE, 15), (CODEX, 13), (GEMINI, 15)])
def test_a_resumed_run_in_a_file_of_its_own_counts_once(path, cut, around, tmp_path):
    lines, whole = lines_of(path), tl.open(path)
    for name, part in {"a.log": lines[cut:], "b.log": lines[:cut], "copy.log": lines[:cut]}.items():
        (tmp_path / name).write_text("\n".join([*around, *part, *around, ""]))
    runs = tl.scan(tmp_path)
    assert (len(runs.sessions), runs.totals(), len(runs.problems)) == (1, whole.totals(), 0)
    assert tl.open(tmp_path).turns["outcome"].equals(whole.turns["outcome"])


@pytest.mark.parametrize("indent", [None, 2])
def test_resumed_results_are_one_session_however_they_are_laid_out(indent, tmp_path):
    first = json.loads((FIXTURES / "streams/claude-result.json").read_text(encoding="utf-8"))
    results = {"a.json": first, "b.json": first | {"uuid": "later", "result": "Resumed."}}
    for name, result in results.items():
        (tmp_path / name).write_text(json.dumps(result, indent=indent) + "\n", encoding="utf-8")
    (whole := tmp_path / ".whole").write_text(
        "".join(json.dumps(each) + "\n" for each in results.values()), encoding="utf-8"
    )
    runs = tl.scan(tmp_path)
    assert (len(runs.sessions), runs.totals(), len(runs.problems)) == (1, tl.open(whole).totals(), 0)


def test_results_that_were_held_back_add_no_reply_and_errors_show_without_tags(saved):
    init = {"type": "system", "subtype": "init", "claude_code_version": "2.1.358"}
    failure = {
        "type": "tool_result",
        "tool_use_id": "t",
        "content": "<tool_use_error>No pot.</tool_use_error>",
    }
    entries = (
        init,
        {
            "type": "assistant",
            "message": {"id": "a", "content": [{"type": "tool_use", "id": "t", "name": "Edit"}]},
        },
        {"type": "user", "message": {"content": [failure]}},
        init,
        {"type": "assistant", "message": {"id": "b", "content": "Done."}},
        *({"type": "result", "result": "Done.", "result_index": index} for index in (0, 1)),
    )
    session = saved(*(json.dumps(each | {"session_id": SESSION}) for each in entries))
    assert session.records.query("kind == 'assistant'")["preview"].tolist() == ["Edit", "Done."]
    assert (len(session.turns), session.tools["result_preview"].item()) == (1, "No pot.")
