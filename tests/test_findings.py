"""What is found, what is not, and in which order."""

import pandas as pd
import pytest

import trajledger as tl
from scripts.logs.claude_code.large import write_large
from scripts.logs.writer import Call, Log, delegate, home, save, spawn
from tests.handmade import Agent, session_of
from tests.support import at, fixture
from tests.transcript import PRICES, Transcript
from trajledger._model.entities import Usage


@pytest.fixture
def log(tmp_path):
    return Transcript(tmp_path)


def titles(log):
    return log.opened().findings()["title"].tolist()


def other_work(log, count, label="step"):
    for number in range(count):
        log.call(f"{label} {number}")


def test_a_healthy_session_has_none(log):
    for number in range(3):
        log.call(f"edit {number}")
        log.call("pytest", f"{number} passed", runs=29_000)
        log.call(f"cat missing-{number}", "No such file", fails=True)
    log.retry(2000)
    log.call("All done.", None, name="finish")
    findings = log.opened().findings()
    assert findings.empty
    assert list(findings.columns[:5]) == ["kind", "title", "start", "end", "keys"]
    assert fixture("v4").findings().empty


def test_a_loop_of_failures_has_its_range_its_calls_and_the_first_place(log):
    log.call("slow", runs=600_000)
    start = log.now
    for number in range(4):
        log.call("make migrate", "locked", fails=True, runs=40_000, description=f"Try {number}")
        end = log.now
        log.call(f"look {number}")
    log.reply()
    session = log.opened()
    loop, stall = session.findings(prices=PRICES).itertuples()
    assert (loop.kind, loop.title, stall.kind) == (
        "repeated_failure",
        "Bash make migrate failed 4 times",
        "stall",
    )
    assert (loop.start, loop.end, loop.time_ms) == (at(start), at(end), 4 * 41_000)
    assert loop.keys == session.tools.query("status == 'error'")["key"].tolist()
    assert 0 < loop.cost_usd < session.costs(prices=PRICES)["cost_usd"].sum() / 2
    view = session.view()
    view.show(session.findings().head(1))
    assert view.records["key"].tolist() == loop.keys


@pytest.mark.parametrize(
    "between",
    [lambda log: log.call("make", "built"), lambda log: other_work(log, 11)],
    ids=["success", "distance"],
)
def test_failures_that_are_apart_are_no_loop(log, between):
    for _ in range(2):
        log.call("make", "broken", fails=True)
        log.call("make", "broken", fails=True)
        between(log)
    assert titles(log) == []


def test_calls_that_differ_only_past_their_preview_are_not_the_same(log):
    for fails in (True, False):
        for number in range(3):
            log.call(f"{fails}" + "x" * 300 + str(number), "same", fails=fails)
    assert titles(log) == []


def test_a_repeat_is_back_to_back_or_learns_nothing(log):
    for number in range(3):
        log.call("status", f"{number}%", runs=2000)
    for number in range(4):
        log.call("cat notes", "the same", runs=2000)
        log.call(f"other {number}")
    assert titles(log) == ["Bash cat notes was called 4 times", "Bash status was called 3 times"]


def test_an_oversized_result_a_storm_a_stall_and_a_call_that_never_finished(log):
    log.call("cat big", "x" * 800_000)
    log.call("cat less", "x" * 39_000)
    for _ in range(3):
        log.retry(20_000)
    log.reply()
    log.prompt("More.")
    log.reply(takes=131_000)
    log.call("hang", None)
    log.hang()
    findings = log.opened().findings().set_index("kind")
    assert findings["title"].str.partition(":")[0].to_dict() == {
        "retry_storm": "3 attempts to call the model failed",
        "stall": "A request took 2 min 11 s to begin on a prompt",
        "oversized_result": "Bash cat big returned about 200,000 tokens, which stayed in 3 later prompts",
        "unfinished_call": "Bash hang never finished",
    }
    assert findings["time_ms"].dropna().to_dict() == {"retry_storm": 60_000, "stall": 131_000}
    assert findings.index[[0, -1]].tolist() == ["oversized_result", "unfinished_call"]


def test_waiting_for_a_sub_agent_is_no_stall_and_calls_made_together_are_one(tmp_path):
    log = Log(4)
    with log.turn("Work."):
        slow = [Call("bash", {"command": name}, "ok", ms=500_000) for name in "ab"]
        log.step(
            delegate(log, spawn(log, "Helper"), "Count.", lambda child: child.step(*slow), background=False)
        )
    save(home(log), tmp_path)
    (stall,) = tl.open(tmp_path).findings().itertuples()
    assert (stall.kind, len(stall.keys), stall.agent != "main") == ("stall", 2, True)


def test_findings_follow_a_growing_log(log):
    log.call("build", None)
    log.hang()
    session = log.opened()
    assert session.findings()["kind"].tolist() == ["unfinished_call"]
    result = {"type": "tool_result", "tool_use_id": "call_1", "content": "ok"}
    log.line("user", message={"role": "user", "content": [result]})
    log.opened()
    session.refresh()
    assert session.findings().empty


def test_calls_that_never_finished_are_one_finding(log):
    for command in ("make", "npm start"):
        log.call(command, None)
    log.hang()
    assert titles(log) == ["Bash make and 1 other call never finished"]


def test_a_log_that_ends_soon_after_asking_for_a_call_shows_no_hang(log):
    log.call("make", None)
    assert titles(log) == []
    log.hang(119_000)
    assert titles(log) == []
    log.hang(1000)
    assert titles(log) == ["Bash make never finished"]


def test_a_check_after_an_edit_is_no_repeat(log):
    for number in range(3):
        log.call(f"file {number}", name="Edit")
        log.call("tsc --noEmit", "No errors")
    assert titles(log) == []


def test_a_call_that_each_turn_asks_for_is_no_repeat(log):
    for _ in range(3):
        log.call("git status", "clean")
        log.reply()
        log.prompt("And now?")
    assert titles(log) == []


def test_results_that_differ_only_past_their_preview_are_news(log):
    for number in range(3):
        log.call("pytest", "." * 5000 + f"{number} passed")
        log.call(f"sed {number}")
    assert titles(log) == []


@pytest.mark.parametrize(("results", "found"), [("abc", []), ("aaa", ["BashOutput job was called 3 times"])])
def test_collecting_output_is_a_repeat_only_without_news(log, results, found):
    for result in results:
        log.call("job", result, name="BashOutput")
    assert titles(log) == found


@pytest.mark.parametrize(("arguments", "found"), [(None, []), ("{}", ["run was called 3 times"])])
def test_calls_whose_arguments_were_not_recorded_are_no_repeat(arguments, found):
    agent = Agent()
    for number in range(3):
        agent.call(agent.reply("Next.")[0], str(number), arguments)
    assert session_of(agent).findings()["title"].tolist() == found


def test_waiting_for_a_person_is_no_stall_and_no_tools_time(log):
    log.call("Which one?", "The first.", name="AskUserQuestion", runs=600_000)
    log.call("build", runs=2000)
    session = log.opened()
    split = session.time_split().set_index("part")
    assert session.findings().empty
    assert split.loc[["tools", "waiting"], "duration_ms"].tolist() == [2000, 600_000]
    assert session.tools["key"][0] in split.loc["waiting", "keys"]


def test_a_call_whose_result_an_export_lost_did_finish():
    agent = Agent()
    for end in (2000, None):
        lost = {"request": agent.reply("Next.")[0], "status": "unfinished", "preview_of": "failure"}
        key = agent.add("tool", "Not available", name="run", start=1000, end=end, **lost)
    (found,) = session_of(agent).findings().itertuples()
    assert (found.keys, found.title) == ([key], "run never finished")


def test_a_compaction_inside_a_request_ages_the_cache_and_is_not_that_requests_stall():
    agent = Agent()
    agent.reply("One.", start=0, end=1000, usage=Usage(20_000, 0, 20_000, 1))
    agent.add("compaction", "So far…", start=280_000, end=340_000)
    key, _ = agent.reply("Two.", start=280_000, end=342_000, usage=Usage(18_000, 0, 18_000, 1))
    (miss,) = session_of(agent).findings().itertuples()
    assert (miss.keys, miss.title) == ([key], "The cache lost 18,000 tokens after 5 min 40 s idle")


@pytest.mark.parametrize(("seed", "is_listed"), [(1, True), (2, False), (3, False)])
def test_a_large_logs_planted_loop_and_cache_expiries_are_found_and_no_others(tmp_path, seed, is_listed):
    expected = write_large(tmp_path, 5, seed)
    session = tl.open(tmp_path)
    findings, calls, requests = (
        session.findings(),
        *(t.set_index("key") for t in (session.tools, session.requests)),
    )
    (loop,) = findings[findings["kind"].str.startswith("repeated")].itertuples()
    assert (loop.Index, loop.title) == (0, f"Bash {expected.loop.command} failed 6 times")
    assert calls.loc[loop.keys, "call_id"].tolist() == expected.loop.call_ids
    assert loop.start == requests.loc[calls.loc[loop.keys[0], "request"], "start"]
    assert loop.start < pd.Timestamp(expected.loop.start) < loop.end == pd.Timestamp(expected.loop.end)

    misses = session.cache_misses().join(requests["response_id"], on="key")
    planted = [[each.response_id, each.lost_tokens, "idle"] for each in expected.cache_expiries]
    assert misses[["response_id", "lost_tokens", "reason"]].to_numpy().tolist() == planted != []
    listed = findings.query("kind == 'cache_miss'")["keys"].map(sorted).tolist()
    assert listed == [sorted(misses["key"])] * is_listed
