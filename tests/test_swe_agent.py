"""SWE-agent and mini-swe-agent."""

import json
import re
import shutil

import pytest

import trajledger as tl
from tests.scans import checked
from tests.session_browser import Page
from tests.support import FIXTURES, Browser

TEXT, ATTEMPTS, MINI = (
    FIXTURES / "swe-agent" / n for n in ("tea__shop-1.traj", "attempts.traj", "mini.traj.json")
)


def written(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, indent=2))
    return path


def test_commands_in_text_are_actions_with_diffs():
    session = tl.open(TEXT)
    assert session.tools[["name", "action", "status"]].to_numpy().tolist() == [
        ["open", "read", "ok"],
        ["edit", "edit", "error"],
        ["edit", "edit", "ok"],
        ["bash", "shell", "ok"],
    ]
    assert session.files[["path", "reads", "edits"]].to_numpy().tolist() == [["prices.py", 1, 1]]
    assert session.detail(session.edits["key"].item())["diff"].endswith(
        "@@ -2,1 +2,1 @@\n-oolong = 4\n+oolong = 5\n"
    )
    assert (session.metadata["title"], session.metadata["task"]) == ("Oolong is too cheap", "tea__shop-1")


def test_the_exit_status_is_a_row_and_the_outcome():
    session = tl.open(TEXT)
    assert session.turns[["status", "outcome"]].to_numpy().tolist() == [["error", "submitted (exit_cost)"]]
    assert session.records["preview"].iloc[-1] == (
        "submitted (exit_cost). Exit due to cost limit. 5 model calls were paid for, and the log has 4"
    )


@pytest.mark.parametrize(("path", "kind", "usd"), [(TEXT, "sum", 0.25), (ATTEMPTS, "estimate", 0.02)])
def test_tokens_say_what_they_are_and_the_cost_is_the_runs_own(path, kind, usd):
    session = tl.open(path)
    assert (session.reported["kind"], session.costs()["cost_usd"].sum()) == (kind, usd)
    assert session.requests["input_tokens"].isna().all()


def test_a_call_has_its_duration_without_a_clock():
    session = tl.open(ATTEMPTS)
    assert (session.tools["duration_ms"].tolist(), session.tools["start"].isna().all()) == ([500] * 4, True)
    browser = Browser(session.view())
    assert (browser.frame["totals"]["tool_ms"], browser.detail("main/call/1.1")["took_ms"]) == (2000, 500)
    browser.view.close()


def test_an_input_is_the_query_or_else_the_history():
    session = tl.open(ATTEMPTS)
    first, second = map(session.model_input, session.requests["key"].iloc[2:])
    assert (first.fidelity, first.system, second.fidelity) == ("recorded", "Be brief.", "partial")
    assert [(each.key, each.text) for each in second.messages] == [
        ("main/2.prompt-1", "Raise the price of sencha."),
        ("main/reply/2.1", "Next."),
        ("main/call/2.1", "OBSERVATION:\nThe file has been edited."),
    ]


def test_mini_has_rejections_and_no_time_for_calls_that_were_stamped_together(tmp_path):
    session = tl.open(MINI)
    assert session.tools["status"].tolist() == ["error", "ok", "cancelled", "ok"]
    assert session.tools["duration_ms"].iloc[:2].isna().all()
    assert session.interventions[["kind", "text"]].to_numpy().tolist() == [["rejection", "Keep it."]]
    assert session.detail(session.tools["key"].iloc[-1])["result"] == "A patch."
    given = session.model_input(session.requests["key"].iloc[2])
    assert [each.role for each in given.messages] == ["user", "assistant", "tool", "tool", "user"]
    session.to_ndjson(tmp_path / "run.ndjson", redact=False)
    assert "opensesame" not in (tmp_path / "run.ndjson").read_text()


def test_mini_1_runs_the_one_fenced_block_and_an_unfinished_run_says_so(tmp_path):
    one = "```bash\nls\n```"
    said = [
        "Go.",
        one * 2,
        "One action, please.",
        one,
        "<returncode>1</returncode>\n<output>\n</output>",
        one,
    ]
    messages = [{"role": ("user", "assistant")[at % 2], "content": each} for at, each in enumerate(said)]
    session = tl.open(written(tmp_path / "run", {"info": {"mini_version": "1.17.1"}, "messages": messages}))
    assert session.tools["status"].tolist() == ["error", "unfinished"]
    assert (session.turns["status"].tolist(), session.complete) == (["unfinished"], False)


def test_a_run_is_followed_through_a_half_written_file(tmp_path):
    run = json.loads(TEXT.read_text())
    path = written(tmp_path / "run.traj", run | {"trajectory": run["trajectory"][:1], "info": {}})
    keys = (session := tl.open(path)).records["key"].tolist()
    path.write_text(TEXT.read_text()[:900])
    session.refresh()
    assert session.records["key"].tolist() == keys
    assert "cut short" in tl.scan(tmp_path).problems["cause"].item()
    shutil.copy(TEXT, path)
    session.refresh()
    assert (session.records["key"].tolist()[: len(keys)], len(session.tools)) == (keys, 4)


ONE, TWO, THREE = (f"tea__shop-{number}" for number in (1, 2, 3))
BY_TASK = {ONE: {"resolved": False}, TWO: {"resolved": True}}
LISTS = {"submitted_ids": [ONE, TWO], "resolved_ids": [TWO]}


@pytest.mark.parametrize(
    ("name", "report", "scores"),
    [
        ("results.json", LISTS, [0, 1, -1]),
        ("gpt-4.1.first.json", {"total_instances": 3} | LISTS, [0, 1, -1]),
        ("results/results.json", {"no_generation": [], "resolved": [TWO]}, [0, 1, 0]),
        ("per_instance_details.json", BY_TASK, [0, 1, -1]),
        (f"logs/{TWO}/report.json", {TWO: BY_TASK[TWO]}, [-1, 1, -1]),
    ],
)
def test_a_scan_has_tasks_and_the_scores_of_a_report_that_comes_later(name, report, scores, tmp_path):
    run = tmp_path / "run"
    written(run / f"{ONE}.traj", json.loads(TEXT.read_text()))
    written(run / TWO / f"{TWO}.traj", retried := json.loads(ATTEMPTS.read_text()))
    written(run / TWO / "attempt_0" / f"{TWO}.traj", retried["attempts"][0])
    written(run / THREE / f"{THREE}.traj.json", json.loads(MINI.read_text()))
    written(run / "preds.json", {ONE: {"model_name_or_path": "gpt", "model_patch": ""}})
    written(run / TWO / f"{TWO}.pred", {"instance_id": TWO, "model_patch": ""})
    assert tl.scan(run, cache=tmp_path / "cache").sessions["score"].isna().all()
    written(run / name, report)
    runs = checked(tl.scan(run, cache=tmp_path / "cache"))
    sessions = runs.sessions.sort_values("task")
    assert (sessions["task"].tolist(), sessions["score"].fillna(-1).tolist()) == ([ONE, TWO, THREE], scores)
    assert sessions["tokens_from"].tolist() == ["sum", "estimate", "requests"]
    assert sessions["tool_errors"].fillna(-1).tolist() == [-1, -1, 1]
    assert (len(runs.problems), sessions["cost_usd"].sum()) == (0, pytest.approx(0.31))


def test_the_session_browser_marks_sums_with_an_estimate_in_them():
    for path, is_estimated in ((TEXT, False), ([TEXT, ATTEMPTS], True)):
        browser = tl.scan(path).view()
        assert Page(browser).frame["totals"]["sums"]["tokens_are_estimated"] == is_estimated
        browser.close()


def test_minis_last_run_is_discovered(tmp_path, monkeypatch):
    monkeypatch.setenv("MSWEA_GLOBAL_CONFIG_DIR", str(tmp_path))
    shutil.copy(MINI, tmp_path / "last_mini_run.traj.json")
    (tmp_path / "keys.json").write_text("{}")
    assert tl.discover().query("format == 'mini-swe-agent'")["session"].tolist() == [THREE]
    assert tl.scan(tmp_path).problems.empty


def test_a_session_without_times_says_so_once():
    view = tl.open(TEXT).view()
    assert Browser(view).frame["has_times"] is False
    assert re.findall("times? not recorded", view.to_markdown()) == ["times not recorded"]


def test_the_patch_that_mini_hands_in_is_its_edits(tmp_path):
    patch = (
        "\ndiff --git a/my prices.py b/my prices.py\n--- a/my prices.py\n+++ b/my prices.py\n"
        "@@ -1,2 +1 @@\n--- a comment\n-oolong = 4\n+oolong = 5\n"
        "diff --git a/new.py b/new.py\nnew file mode 100644\n--- /dev/null\n+++ b/new.py\n@@ -0,0 +1 @@\n+x\n"
        "diff --git a/a.png b/a.png\ndeleted file mode 100644\nBinary files a/a.png and /dev/null differ\n"
        "diff --git a/old.md b/moved.md\nrename from old.md\nrename to moved.md\n"
    )
    (tmp_path / "run").write_text(MINI.read_text().replace('"A patch."', json.dumps(patch)))
    session = tl.open(tmp_path / "run")
    session.to_ndjson(tmp_path / "copy")
    for each in (session, tl.open(tmp_path / "copy")):
        assert each.edits[["path", "change", "added", "removed"]].fillna(-1).to_numpy().tolist() == [
            ["my prices.py", "modify", 1, 2],
            ["new.py", "create", 1, 0],
            ["a.png", "delete", -1, -1],
            ["old.md", "delete", -1, -1],
            ["moved.md", "modify", 0, 0],
        ]
    assert session.tools["action"].iloc[-1] == "finish"
    assert "-oolong = 4\n+oolong = 5\n--- /dev/null" in session.detail(session.edits["key"].iloc[0])["diff"]


def test_a_window_that_names_its_file_in_short_still_gives_the_old_lines(tmp_path):
    run = json.loads(TEXT.read_text())
    for step in run["trajectory"]:
        step["observation"] = re.sub(r"\[File: \S*/", "[File: ", step["observation"])
    assert tl.open(written(tmp_path / "run", run)).edits["removed"].tolist() == [1]
