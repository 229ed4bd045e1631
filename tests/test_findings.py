"""What is found, what is not, and in which order."""

import pytest

import trajledger as tl
from scripts.logs.writer import Call, Log, delegate, home, save, spawn
from tests.support import at, fixture
from tests.transcript import PRICES, Transcript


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
        log.call("status", f"{number}%")
    for number in range(4):
        log.call("cat notes", "the same")
        log.call(f"other {number}")
    assert titles(log) == ["Bash cat notes was called 4 times", "Bash status was called 3 times"]


def test_an_oversized_result_a_storm_a_stall_and_a_call_that_never_finished(log):
    log.call("cat big", "x" * 40_000)
    log.call("cat less", "x" * 39_000)
    for _ in range(3):
        log.retry(20_000)
    log.reply()
    log.prompt("More.")
    log.reply(takes=31_000)
    log.call("hang", None)
    findings = log.opened().findings().set_index("kind")
    assert findings["title"].str.partition(":")[0].to_dict() == {
        "retry_storm": "3 attempts to call the model failed",
        "stall": "A request took 31.0 s to write 100 tokens",
        "oversized_result": "Bash cat big returned about 10,000 tokens, re-read 3 times",
        "unfinished_call": "Bash hang never finished",
    }
    assert findings["time_ms"].dropna().to_dict() == {"retry_storm": 60_000, "stall": 31_000}
    assert findings.index[[0, -1]].tolist() == ["retry_storm", "unfinished_call"]


def test_waiting_for_a_sub_agent_is_no_stall_and_calls_made_together_are_one(tmp_path):
    log = Log(4)
    with log.turn("Work."):
        slow = [Call("bash", {"command": name}, "ok", ms=50_000) for name in "ab"]
        log.step(
            delegate(log, spawn(log, "Helper"), "Count.", lambda child: child.step(*slow), background=False)
        )
    save(home(log), tmp_path)
    (stall,) = tl.open(tmp_path).findings().itertuples()
    assert (stall.kind, len(stall.keys), stall.agent != "main") == ("stall", 2, True)


def test_findings_follow_a_growing_log(log):
    log.call("build", None)
    session = log.opened()
    assert session.findings()["kind"].tolist() == ["unfinished_call"]
    result = {"type": "tool_result", "tool_use_id": "call_1", "content": "ok"}
    log.line("user", message={"role": "user", "content": [result]})
    log.opened()
    session.refresh()
    assert session.findings().empty
