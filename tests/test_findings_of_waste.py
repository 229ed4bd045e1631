"""Stalls and cache misses: their causes, and which of them matter."""

from typing import get_args

import pytest

from tests.handmade import Agent, session_of
from tests.support import Browser
from tests.test_view_findings import exported
from tests.transcript import PRICES, READ, WRITE, Transcript
from trajledger._analysis.cache import Reason
from trajledger._analysis.findings.advice import ADVICE
from trajledger._analysis.findings.finding import FindingKind
from trajledger._model.entities import Usage
from trajledger._readers.work.commands import stem_of


@pytest.fixture
def log(tmp_path):
    return Transcript(tmp_path)


def causes(log):
    return log.opened().findings()["cause"].tolist()


@pytest.mark.parametrize(
    ("command", "seconds", "more", "is_stall"),
    [
        ("psql -f slow.sql", [200], {}, True),
        ("psql -f slow.sql", [70, 65, 75], {}, False),
        ("psql -f slow.sql", [2, 3, 75], {}, True),
        ("./train.sh", [200], {}, False),
        ("./train.sh", [400], {}, True),
        ("./train.sh", [120], {"result": "bash tool terminated command after exceeding timeout"}, True),
        ("npm test", [120], {"result": "Command running in background with ID: 1"}, True),
        ("npm test", [120], {"result": "Command running in background", "run_in_background": True}, False),
        ("npm test", [400], {"result": "Command running in background with ID: 1"}, False),
        ("python a.py", [400], {"result": "Exit code 127", "fails": True}, False),
        ("grep -r word .", [100], {}, True),
        ("grep -r word .", [400], {}, False),
        ("make", [400], {"yield_time_ms": 30_000}, False),
        ("Review it.", [500], {"name": "mcp__codex__codex"}, False),
        (None, [500], {"name": "Skill", "skill": "review"}, False),
        ("ssh box 'sleep 300; ls'", [500], {}, False),
        ("npm test", [120], {"result": "Command did not complete within its 120s timeout"}, True),
        ("Which?", [500], {"name": "mcp__desk__AskUserQuestion"}, False),
        ("./Watch-CI.ps1", [500], {}, False),
        (None, [500], {"name": "subagent_wait"}, False),
        ("git commit -m Done", [50], {}, False),
        ("git commit -m Done", [90], {}, True),
        ("npm test", [3, 4, 110], {}, False),
        ("npm test", [90], {}, False),
        ("npm test", [400], {}, True),
        ("npm test", [120, 120], {"result": "Command timed out after 2m", "fails": True}, True),
        ("cd app && git add . && git status | head", [900], {}, False),
        ("sleep 300; curl localhost", [301], {}, False),
        ("gh run watch 12", [500], {}, False),
        ("psql -f slow.sql", [900], {"timeout": 120_000}, False),
        ("psql -f slow.sql", [30_000], {}, False),
        ("Explore.", [500], {"name": "Task"}, False),
        ("job", [500], {"name": "TaskOutput"}, False),
    ],
)
def test_a_call_stalls_only_if_nothing_explains_its_time(log, command, seconds, more, is_stall):
    log.call("cargo build", runs=290_000)
    for each in seconds:
        log.call(command, runs=each * 1000, **more)
        log.reply()
        log.prompt("More.")
    assert log.opened().findings()["kind"].tolist() == ["stall"] * is_stall


def test_a_command_that_cannot_be_slow_waited_and_so_may_the_others_have(log):
    log.call("git add a.py", runs=900_000)
    log.call("psql -f slow.sql", runs=200_000)
    session = log.opened()
    assert session.tools["wait_ms"].fillna(0).tolist() == [900_000, 0]
    assert session.findings().empty


@pytest.mark.parametrize(
    ("seconds", "tokens", "is_stall"),
    [(200, 50, True), (100, 50, False), (200, 5000, False), (9000, 50, False)],
)
def test_a_request_stalls_by_what_it_wrote(log, seconds, tokens, is_stall):
    log.call("ls")
    log.reply(takes=seconds * 1000, output=tokens)
    assert causes(log) == ["stall:request"] * is_stall


def test_a_slow_first_reply_may_be_a_hook_of_the_prompt(log):
    log.reply(takes=200_000)
    (row,) = log.opened().findings().itertuples()
    assert (row.cause, row.title) == ("stall:prompt", "A request took 3 min 20 s to begin on a prompt")


def test_a_title_starts_at_the_work_and_says_that_its_time_is_a_sum(log):
    for setup in ("cd /shop && ", 'URL="a b"; cd shop\n'):
        log.call(f"{setup}curl $URL", "Command timed out after 2m", fails=True, runs=120_000)
    log.reply()
    titles = log.opened().findings()["title"].tolist()
    assert titles == ["Bash curl $URL and 1 other call timed out, and took 4 min 00 s in all"]


def test_a_cache_that_had_expired_is_not_lost_to_a_change_of_model(log):
    log.reply()
    log.wait(600_000)
    log.prompt("Back.")
    log.reply(read=0, model="claude-opus-4-5")
    assert log.opened().cache_misses()["reason"].tolist() == ["idle"]


@pytest.mark.parametrize(("polls", "found"), [(5, []), (6, ["repeated_call:poll"])])
def test_many_polls_cost_money_and_no_time_even_with_news(log, polls, found):
    for number in range(polls):
        log.call("await tools.write_stdin({session_id: 1})", f"{number}%", runs=20_000)
    findings = log.opened().findings()
    assert (findings["cause"].tolist(), findings["saving_ms"].count()) == (found, 0)


def test_a_script_is_named_after_the_command_that_it_runs(log):
    log.call('text(await tools.exec_command({cmd: "gh api \\"a\\""}))', "x" * 800_000)
    log.reply()
    (row,) = log.opened().findings().itertuples()
    assert (row.cause, row.title[:15]) == ("oversized_result:gh api", 'Bash gh api "a"')


def test_a_model_that_is_always_slow_does_not_stall(log):
    for _ in range(3):
        log.reply(takes=200_000, output=300)
        log.prompt("More.")
    assert causes(log) == []


def test_a_loop_goes_by_exit_codes():
    agent = Agent()
    for number in range(3):
        agent.call(agent.reply("Next.")[0], str(number), action="shell", target="make", exit_code=2)
    assert session_of(agent).findings()["cause"].tolist() == ["repeated_failure:make"]


def shrink(log):
    log.call("ls")
    log.cached -= 5000


def call_at_once(log, count):
    log.reply(*({"type": "tool_use", "id": f"c{n}", "name": "Glob", "input": {}} for n in range(count)))
    results = [{"type": "tool_result", "tool_use_id": f"c{n}", "content": "ok"} for n in range(count)]
    log.line("user", message={"role": "user", "content": results})


def resume(log):
    log.wait(1000)
    log.line("progress", data={"type": "hook_progress", "hookName": "SessionStart:resume"})
    log.prompt("More.")


def switch_mode(log, mode):
    log.prompt("More.", permissionMode=mode)


def end_skill(log):
    log.call("review", name="Skill")
    log.reply()
    log.prompt("More.")


@pytest.mark.parametrize(
    ("between", "reason"),
    [
        (lambda log: log.prompt("More."), "unknown"),
        (lambda log: log.prompt("More.", thinkingMetadata={"maxThinkingTokens": 9000}), "thinking_changed"),
        (lambda log: log.prompt("More.", version="2.1.31"), "resumed"),
        (lambda log: (log.prompt("<command-name>/exit</command-name>"), log.prompt("More.")), "resumed"),
        (resume, "resumed"),
        (lambda log: (switch_mode(log, "plan"), log.reply(), switch_mode(log, "default")), "mode_changed"),
        (
            lambda log: (log.prompt("<command-name>/effort</command-name>"), log.prompt("Go.")),
            "thinking_changed",
        ),
        (shrink, "history_trimmed"),
        (lambda log: log.call("review", name="Skill"), "skill"),
        (end_skill, "skill"),
        (lambda log: log.call("mail", name="ToolSearch"), "prompt_changed"),
        (lambda log: call_at_once(log, 6), "unknown"),
        (lambda log: call_at_once(log, 7), "many_calls"),
        (lambda log: (end_skill(log), log.reply(), log.prompt("And more.")), "unknown"),
    ],
)
def test_a_miss_has_the_reason_that_the_log_shows(log, between, reason):
    log.reply()
    between(log)
    log.reply(read=2000)
    assert log.opened().cache_misses()["reason"].tolist() == [reason]


def test_the_providers_own_reason_for_a_miss_comes_first(log):
    log.reply()
    shrink(log)
    log.reply(read=2000)
    log.rows[-1]["message"]["diagnostics"] = {"cache_miss_reason": {"type": "tools_changed"}}
    assert log.opened().cache_misses()["reason"].tolist() == ["prompt_changed"]


@pytest.mark.parametrize(
    ("turn", "prompt", "read", "reason"),
    [
        (1, 61_000, 2000, "unknown"),
        (1, 50_000, 2000, "history_trimmed"),
        (2, 50_000, 20_000, "reasoning_dropped"),
        (2, 50_000, 2000, "unknown"),
        (2, 70_000, 20_000, "reasoning_dropped"),
        (2, 70_000, 30_000, "unknown"),
        (1, 61_000, 20_000, "rerouted"),
    ],
)
def test_a_miss_of_an_automatic_cache(turn, prompt, read, reason):
    agent = Agent()
    agent.reply("One.", turn=1, usage=Usage(20_000, 0, None, 900, 800))
    agent.reply("Two.", turn=1, usage=Usage(60_000, 20_000, None, 900, 800))
    agent.reply("Three.", turn=turn, usage=Usage(prompt, read, None, 9))
    assert session_of(agent).cache_misses()["reason"].tolist() == [reason]


def reasons_of(reads, model="gpt-5", minutes=0):
    """Each prompt is 10,000 tokens longer than the one before."""
    agent = Agent()
    for number, read in enumerate([0, 20_000, *reads]):
        usage, start = Usage(20_000 + number * 10_000, read, None, 9), number * minutes * 60_000
        agent.reply("Next.", turn=1, model=model, usage=usage, start=start, end=start + 1)
    return session_of(agent).cache_misses()["reason"].tolist()


@pytest.mark.parametrize(
    ("reads", "reasons"),
    [
        ([5000, 40_000], ["unknown"]),
        ([5000, 29_900], ["rerouted", "rerouted"]),
        ([5000, 5000, 5000, 29_900, 70_000, 5000], ["rerouted"] * 5),
        ([5000, 29_900, 50_000, 5000], ["rerouted", "rerouted", "unknown"]),
    ],
    ids=["no sign", "an older prompt is read", "like those shown", "too few shown"],
)
def test_a_miss_is_rerouted_only_where_reads_show_that_the_prompt_was_still_held(reads, reasons):
    assert reasons_of(reads) == reasons


@pytest.mark.parametrize(
    ("model", "read", "reasons"),
    [("gpt-5.6", 28_500, []), ("gemini-2.5-pro", 26_000, []), ("gpt-5.6", 26_000, ["idle"])],
)
def test_an_automatic_caches_rounding_is_no_miss_even_after_a_pause(model, read, reasons):
    assert reasons_of([read], model, minutes=31) == reasons


def test_a_cache_that_may_last_a_day_is_not_idle_before_then():
    reasons = [reasons_of([0], "gpt-5.5", minutes=hours * 60) for hours in (1, 25)]
    assert reasons == [["unknown"], ["idle"]]


def test_reasoning_that_only_the_next_prompt_shows_is_no_stall(log):
    log.reply(takes=400_000, output=5)
    log.rows[-1]["message"].pop("stop_reason")
    log.new = 15_000
    log.reply()
    assert causes(log) == []


@pytest.mark.parametrize(("misses", "found"), [(4, []), (5, ["cache_miss:unknown"])])
def test_misses_with_no_known_reason_are_listed_only_as_a_habit(log, misses, found):
    log.new = 150_000
    log.reply()
    for _ in range(misses):
        log.prompt("More.")
        log.reply(read=0)
    assert causes(log) == found


def test_a_script_that_is_most_of_the_session_stalls_after_a_minute(log):
    log.call("./train.sh", runs=90_000)
    assert causes(log) == ["stall:train.sh"]


def test_a_run_that_failed_at_once_says_nothing_of_the_usual_time(log):
    log.call("cargo build", runs=290_000)
    log.call("./train.sh", "Permission denied", fails=True, runs=10)
    log.call("./train.sh", runs=200_000)
    assert causes(log) == []


@pytest.mark.parametrize(("seconds", "found"), [(2, []), (20, ["retry_storm"])])
def test_retries_that_cost_seconds_are_left_out(log, seconds, found):
    for _ in range(3):
        log.retry(seconds * 1000)
    log.reply()
    assert causes(log) == found


@pytest.mark.parametrize(
    ("prompt", "found"), [("Follow plan.md.", []), ("Go on.", ["oversized_result:read"])]
)
def test_a_document_that_the_prompt_names_is_not_oversized(log, prompt, found):
    log.reply()
    log.prompt(prompt)
    log.call(None, "x" * 600_000, name="Read", file_path="/app/plan.md")
    log.reply()
    assert causes(log) == found


@pytest.mark.parametrize(("path", "found"), [("/app/story.md", []), ("/app/a.py", ["oversized_result:read"])])
def test_a_document_of_usual_length_is_read_whole(log, path, found):
    log.call(None, "x" * 90_000, name="Read", file_path=path)
    for number in range(90):
        log.call(f"ls {number}")
    assert causes(log) == found


def test_a_command_that_outlives_the_limit_in_force_waited_for_approval(log):
    log.call("npm test", "Command running in background", runs=120_000)
    log.call("psql -f slow.sql", runs=400_000)
    assert causes(log) == ["stall:npm test"]


@pytest.mark.parametrize(("error", "found"), [("Overloaded", ["retry_storm"]), ("You've hit your limit", [])])
def test_a_quota_that_is_used_up_is_no_storm(error, found):
    agent = Agent()
    for _ in range(3):
        agent.add("assistant", error, status="error")
    assert session_of(agent).findings()["cause"].tolist() == found


def idle(log):
    log.reply()
    log.wait(600_000)
    log.prompt("Back.")
    log.reply(read=0)


def test_one_cause_is_one_row_whose_places_are_worst_first(log, tmp_path):
    for _ in range(3):
        idle(log)
        log.prompt("More.")
    session = log.opened()
    misses, (row,) = session.cache_misses(prices=PRICES), session.findings(prices=PRICES).itertuples()
    assert (row.cause, row.count, row.keys) == ("cache_miss:idle", 3, misses["key"].tolist()[::-1])
    assert row.saving_usd == row.cost_usd == pytest.approx(misses["lost_tokens"].sum() * (WRITE - READ))
    view = session.view(prices=PRICES)
    assert [place["key"] for place in Browser(view).appraise()["worst"][0]["places"]] == row.keys
    assert f"{row.advice} That would save ≈ $" in view.to_markdown()

    view.show(misses.head(1))
    (part,), _ = exported(view, tmp_path)
    assert (part["count"], part["is_part"], part["cost_usd"]) == (1, True, misses["cost_usd"][0])


def test_a_miss_of_a_few_cents_is_left_out(log):
    idle(log)
    assert (causes(log), len(log.opened().cache_misses())) == ([], 1)


def test_what_is_small_beside_the_session_is_left_out(log):
    log.new = 180_000
    idle(log)
    assert causes(log) == ["cache_miss:idle"]
    log.prompt("Write a book.")
    log.reply(output=900_000)
    assert (causes(log), len(log.opened().cache_misses())) == ([], 1)


def test_a_cost_that_lacks_output_is_a_lower_bound(log):
    for _ in range(3):
        log.call("make", "broken", fails=True)
    assert log.opened().findings()["cost_is_lower_bound"].tolist() == [False]
    for row in log.rows:
        row["message"].pop("stop_reason", None)
    session = log.opened()
    assert session.findings()["cost_is_lower_bound"].tolist() == [True]
    assert "and at least $" in session.view().to_markdown()


@pytest.mark.parametrize(
    ("command", "stem"),
    [
        ("cd /a/b && CI=1 npm run build -- --fast 2>&1 | tail", "npm run build"),
        (".venv/bin/python -m pytest tests/test_a.py", "python -m pytest"),
        ("git -C /a push origin mine", "git push"),
        ("curl -H 'a: b; c' https://a.example", "curl"),
        ("python3 /tmp/a/load.py --all", "python3 load.py"),
        ("git fetch \\\n  --all && git rev-list HEAD", "git fetch"),
        ("git commit -m 'Go' && git push", "git commit"),
        ("for f in *.gif; do ffmpeg -i $f; done", "ffmpeg"),
        ("", ""),
    ],
)
def test_a_cause_names_a_command_as_any_session_would(command, stem):
    assert stem_of(command) == stem


def test_everything_has_advice():
    assert {*get_args(FindingKind), *(f"cache_miss:{each}" for each in get_args(Reason))} - {*ADVICE} == {
        "cache_miss"
    }
