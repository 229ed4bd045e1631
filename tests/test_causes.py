"""Cost by cause, and the split of time."""

import random

import pytest

import trajledger as tl
from scripts.logs.writer import Attempt, Call, Log, delegate, home, prune, save, spawn
from tests.every_format import opened
from tests.support import fixture
from tests.transcript import PRICES, READ, WRITE, Transcript

MINUTE = 60_000


@pytest.fixture
def log(tmp_path):
    return Transcript(tmp_path)


def misses(log):
    return log.opened().cache_misses(prices=PRICES)[["reason", "lost_tokens"]].to_numpy().tolist()


def saved(log, folder):
    save(home(log), folder)
    return tl.open(folder)


def test_a_result_is_paid_for_until_a_compaction_drops_it(log):
    log.call("cat big", "x" * 8000, tokens=3000)
    for number in range(4):
        log.call(f"echo {number}", "x" * 40)
    log.compact()
    log.call("last", "x" * 400)
    costs = log.opened().tool_costs(prices=PRICES)
    assert costs["rereads"].tolist() == [3, 2, 1, 0, 0, 0]
    # The first is measured from the prompt's growth. No request followed the last, so it goes by its length.
    assert costs["tokens"].iloc[[0, -1]].tolist() == [3000, 100]
    assert costs["cost_usd"].iloc[[0, -2, -1]].tolist() == pytest.approx([3000 * (WRITE + 3 * READ), 0, 0])


def test_a_result_is_re_read_only_on_the_branches_that_hold_it(log):
    log.call("shared", "x" * 400)
    fork, cached = log.reply(), log.cached
    log.prompt("First try.")
    log.call("abandoned", "x" * 400)
    log.reply()
    log.last, log.cached = fork, cached
    log.prompt("Second try.")
    for _ in range(4):
        log.reply()
    session = log.opened()
    assert session.records["branch"].notna().any()
    assert session.tool_costs()["rereads"].tolist() == [6, 0]
    assert session.cache_misses().empty


def test_a_pruning_drops_only_the_results_that_it_names(tmp_path):
    log = Log(4)
    with log.turn("Read."):
        log.step(Call("read", {"file_path": "a"}, "a" * 30_000))
        log.step(Call("read", {"file_path": "b"}, "b" * 50))
        log.step(say="Read both.")
    with log.turn("More."):
        prune(log, "a…")
        log.step(say="One.")
        log.step(say="Two.")
    session = saved(log, tmp_path)
    assert session.tool_costs()["rereads"].tolist() == [1, 2]
    assert session.compaction_costs()["kind"].tolist() == ["context"]
    assert session.cache_misses().empty


def test_a_shortened_result_is_not_charged_for_a_miss_beside_it(log):
    log.call("cat big", "x" * 400_000, tokens=500)
    log.reply(read=0)
    (row,) = log.opened().tool_costs(prices=PRICES).itertuples()
    assert (row.tokens, row.cost_usd) == (500, pytest.approx(500 * WRITE))
    assert misses(log) == [["unknown", 20_000]]


def test_results_share_a_prompt_that_shrank_below_their_size(log):
    log.call("cat big", "x" * 400_000)
    log.reply()
    log.cached, log.new = 70_000, 0
    log.reply()
    (row,) = log.opened().tool_costs(prices=PRICES).itertuples()
    assert (row.tokens, row.rereads, row.reread_usd) == (100_000, 1, pytest.approx(70_000 * READ))


@pytest.mark.parametrize("seed", range(40))
def test_causes_never_cost_more_than_the_prompts(log, seed):
    choose = random.Random(seed).choice
    for _ in range(8):
        chars = choose([400, 100_000, 400_000])
        log.call("cat", "x" * chars, tokens=choose([0, 500, chars // 8, chars // 2]))
        log.wait(choose([0, 10 * MINUTE]))
        if choose([True, False, False, False]):
            log.compact()
        log.cached, log.new = choose(
            [(log.cached, log.new), (log.cached * 6 // 10, log.new), (log.cached, 0)]
        )
        log.reply(read=choose([0, log.cached // 3, log.cached]))
    session = log.opened()
    paid = session.costs(prices=PRICES)[["fresh_input_usd", "cache_read_usd", "cache_write_usd"]]
    causes = session.tool_costs, session.cache_misses, session.compaction_costs
    assert 0 < sum(cause(prices=PRICES)["cost_usd"].sum() for cause in causes) <= paid.sum(axis=None) + 1e-9


def test_a_miss_has_its_lost_tokens_extra_cost_and_reason(log):
    log.reply()
    log.wait(6 * MINUTE)
    log.prompt("Back.")
    log.reply(read=0)
    log.reply(read=0, model="claude-opus-4-6")
    log.reply(read=5000, model="claude-opus-4-6")
    assert misses(log) == [["idle", 20_000], ["model_changed", 20_100], ["unknown", 15_200]]
    first = log.opened().cache_misses(prices=PRICES).iloc[0]
    assert (first["cost_usd"], first["idle_ms"]) == pytest.approx(
        (20_000 * (WRITE - READ), 6 * MINUTE + 1000)
    )


def test_a_changed_prompt_is_a_reason():
    assert "prompt_changed" in tl.demo().cache_misses()["reason"].tolist()


def test_an_hours_cache_outlives_a_short_break(log):
    log.reply(hour=True)
    for minutes in (10, 70):
        log.wait(minutes * MINUTE)
        log.prompt("Back.")
        log.reply(read=0, hour=True)
    assert [reason for reason, _ in misses(log)] == ["unknown", "idle"]


def test_a_hit_after_a_long_break_a_small_loss_and_a_big_result_are_no_miss(log):
    log.call("cat big", "x" * 400_000)
    log.reply()
    log.wait(60 * MINUTE)
    log.prompt("Back.")
    log.reply()
    log.reply(read=log.cached - 2000)
    assert misses(log) == []


@pytest.mark.parametrize(
    ("idle", "read", "lost"), [(0, 20_000, 0), (0, 0, 0), (9, 20_000, 0), (9, 0, 20_000)]
)
def test_a_refill_is_the_compactions_unless_the_prefix_went_unread_after_a_break(log, idle, read, lost):
    log.call("cat big", "x" * 400_000)
    log.reply()
    log.wait(idle * MINUTE)
    log.prompt("Go on.")
    log.compact()
    log.reply(read=read)
    assert misses(log) == ([["idle", lost]] if lost else [])
    (row,) = log.opened().compaction_costs(prices=PRICES).itertuples()
    refill = 22_000 - read - lost
    assert (row.tokens_before, row.tokens_after, row.refill_tokens) == (120_100, 22_000, refill)
    assert row.cost_usd == pytest.approx(refill * WRITE)


def test_a_compactions_own_request_is_charged_to_it():
    session = fixture("compaction-v4")
    own = session.costs()[session.requests["purpose"] == "compaction"]
    assert session.compaction_costs()["request_usd"].tolist() == own["cost_usd"].tolist() != []


def parts_of(session):
    return session.time_split().set_index("part")["duration_ms"].to_dict()


def test_each_moment_is_in_one_part(log):
    log.call("sleep", runs=4000)
    log.retry(8000)
    log.reply(takes=2000)
    log.wait(MINUTE)
    log.prompt("More.")
    log.compact(takes=30_000)
    log.reply()
    session = log.opened()
    assert parts_of(session) == {
        "model": 4000, "tools": 4000, "compaction": 30_000, "retries": 8000, "waiting": MINUTE,
    }  # fmt: skip
    waited_for = session.records.set_index("key").loc[session.time_split()["keys"].iloc[-1]]
    assert "More." in waited_for["preview"].tolist()


def test_overlaps_count_once_and_a_spawning_call_gives_way_to_its_agent(tmp_path):
    log = Log(4)
    with log.turn("Work."):
        log.step(*(Call("bash", {"command": name}, "ok", ms=20_000) for name in "abc"))
        child = spawn(log, "Helper")
        log.step(
            delegate(log, child, "Count.", lambda child: child.step(say="Three. " * 300), background=False)
        )
        log.step(say="Done.", retries=[Attempt("BUSY", "Try later", backoff_ms=5000)])
    session = saved(log, tmp_path)
    parts = parts_of(session)
    assert 20_000 <= parts["tools"] < 21_000 < 60_000 < session.tools["duration_ms"].sum()
    assert parts["retries"] > 5000
    assert parts["model"] + parts["retries"] == session.requests["duration_ms"].sum()


def test_work_with_no_length_is_null_not_zero():
    split = opened("atif/story").time_split().set_index("part")["duration_ms"]
    assert split[["model", "tools", "waiting"]].isna().tolist() == [True, True, False]


def test_a_log_with_no_times_has_no_split():
    assert fixture("edited").time_split()["duration_ms"].isna().all()
