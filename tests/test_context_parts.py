"""What each prompt is made of."""

import json
from functools import cache

import pytest

import trajledger as tl
from tests.every_format import every_fixture, shared
from tests.handmade import Agent, session_of
from tests.support import fixture
from tests.transcript import Transcript
from trajledger._model.entities import Charge, Usage
from trajledger._model.payload import Payload

SOURCES = ("system", "user", "injected", "reply", "result", "summary", "unattributed")
PARTS = [f"{source}_tokens" for source in SOURCES]

demo = cache(tl.demo)


def parts_of(session, row=-1):
    """Those that are not 0."""
    values = session.context()[PARTS].iloc[row]
    return {source: tokens for source, tokens in zip(SOURCES, values, strict=True) if tokens}


def begun():
    """Its prompt has 1,000 tokens of setup and 105 of the user's, and its reply 50."""
    agent = Agent()
    agent.add("user", "u" * 400)
    return agent, agent.reply("Hello.", usage=Usage(1105, output_tokens=50))[0]


@every_fixture
def test_every_request_has_parts_that_add_up(name):
    session = shared(name)
    table, named = session.context(), ["key", "number", "agent", "turn", "start", "input_tokens"]
    assert list(table) == named + PARTS
    assert table[named].equals(session.requests[named])
    known = table["input_tokens"].notna()
    assert table.loc[~known, PARTS].isna().all(axis=None)
    assert table.loc[known, PARTS].sum(axis=1).tolist() == table.loc[known, "input_tokens"].tolist()
    assert (table.loc[known, PARTS].astype("int64") >= 0).all(axis=None)


def test_growth_is_shared_among_what_was_added_and_agrees_with_tool_costs():
    agent, request = begun()
    agent.call(request, "a", result_chars=3900)
    agent.call(request, "b", result_chars=7900)
    agent.reply("Read.", usage=Usage(1155 + 4500, output_tokens=20))
    agent.add("context", "c" * 1180)
    agent.add("user", "你好" * 63 + "!!")
    agent.reply("Done.", 5675 + 600)
    session = session_of(agent)
    assert parts_of(session, 0) == {"system": 1000, "user": 105}
    assert parts_of(session) == {"system": 1000, "user": 255, "injected": 450, "reply": 70, "result": 4500}
    tokens = session.tool_costs()["tokens"]
    assert (tokens.sum(), tokens.tolist()) == (4500, pytest.approx([1500, 3000], rel=0.01))


def test_growth_that_the_log_does_not_explain_is_unattributed_unless_the_setup_changed():
    agent, _ = begun()
    agent.reply("More.", usage=Usage(6155, output_tokens=10))
    agent.add("system")
    agent.reply("More.", usage=Usage(6165 + 700, output_tokens=10))
    agent.add("system")
    agent.reply("Less.", 6875 - 1200)
    session = session_of(agent)
    assert session.context()["system_tokens"].tolist() == [1000, 1000, 1700, 500]
    assert session.context()["unattributed_tokens"].tolist() == [0, 5000, 5000, 5000]


@pytest.mark.parametrize(("steps", "source"), [(1, "unattributed"), (3, "result")])
def test_results_that_keep_outgrowing_their_text_were_cut_by_the_log(steps, source):
    agent, request = begun()
    for step in range(1, steps + 1):
        agent.call(request, "a", result_chars=200)
        request, _ = agent.reply("Read.", usage=Usage(1105 + 5050 * step, output_tokens=50))
    assert parts_of(session_of(agent))[source] == pytest.approx(5000 * steps, abs=100)


def test_reasoning_that_is_not_sent_back_is_in_no_part():
    agent, _ = begun()
    request, _ = agent.reply("Hm.", usage=Usage(1155, output_tokens=900, reasoning_tokens=880))
    agent.call(request, "a", result_chars=1000)
    agent.reply("Done.", 1155 + 20 + 300)
    assert parts_of(session_of(agent)) == {"system": 1000, "user": 105, "reply": 70, "result": 300}


def test_a_prompt_that_shrinks_without_a_word_loses_results():
    agent, request = begun()
    agent.call(request, "a", result_chars=4000)
    agent.reply("Read.", usage=Usage(2155, output_tokens=10))
    agent.reply("Done.", 1565)
    assert parts_of(session_of(agent)) == {"system": 1000, "user": 105, "reply": 60, "result": 400}


def test_a_compaction_request_holds_the_context_and_the_next_holds_its_summary():
    agent, request = begun()
    agent.call(request, "a", result_chars=4000)
    agent.reply("Read.", usage=Usage(2155, output_tokens=10))
    agent.reply(None, 2165, purpose="compaction")
    agent.add("compaction", "s" * 1200)
    agent.reply("Done.", 1400)
    session = session_of(agent)
    assert parts_of(session, 2) == {"system": 1000, "user": 105, "reply": 60, "result": 1000}
    assert parts_of(session) == {"system": 1000, "summary": 400}


def test_a_pruning_takes_out_only_what_it_names_and_a_checkpoint_is_the_summary():
    results = fixture("pruning-v4").context()
    assert results["result_tokens"].tolist() == [0, 292, 292, 29]
    assert results["user_tokens"].is_monotonic_increasing
    assert parts_of(fixture("compaction-v4")).keys() == {"system", "user", "reply", "result", "summary"}


def test_a_rewind_goes_on_from_what_it_kept(tmp_path):
    log = Transcript(tmp_path)
    log.call("shared", "x" * 4000)
    fork, cached = log.reply(), log.cached
    log.prompt("First try.")
    log.call("abandoned", "x" * 40_000)
    log.reply()
    log.last, log.cached, log.new = fork, cached, 110
    log.prompt("Second try.")
    log.reply()
    assert log.opened().context()["result_tokens"].tolist() == [0, 1000, 1000, 11_000, 1000]


def test_inherited_history_is_in_a_forks_first_prompt():
    agent = Agent()
    agent.add("user", "u" * 380, inherited=True)
    agent.add("assistant", "a" * 780, inherited=True, request="elsewhere")
    agent.add("tool", result_chars=3900, inherited=True)
    agent.reply("Hello.", 3000)
    session = session_of(agent)
    assert parts_of(session) == {"system": 1700, "user": 100, "reply": 200, "result": 1000}
    assert session.tool_costs().empty


@pytest.mark.parametrize(("cached", "source"), [(20_000, "system"), (119_990, "unattributed")])
def test_history_that_a_log_lacks_is_not_taken_for_the_system_prompt(cached, source):
    agent = Agent()
    agent.add("user", "u" * 380)
    agent.reply("Hello.", usage=Usage(120_000, cached))
    assert parts_of(session_of(agent)) == {source: 119_900, "user": 100}


@pytest.mark.parametrize("fields", [{"summed_calls": 2}, {"attempts": 3}])
def test_a_sum_over_calls_has_each_part_that_often(fields):
    agent, _ = begun()
    agent.reply("Twice.", usage=Usage(2310, output_tokens=0), **fields)
    agent.reply("Once.", 1160)
    session = session_of(agent)
    assert parts_of(session, 1) == {"system": 2000, "user": 210, "reply": 100}
    assert parts_of(session)["system"] == 1000


def test_what_another_model_was_sent_is_unattributed():
    agent, _ = begun()
    agent.reply("Advised.", 1155 + 900, charges=(Charge("advisor", Usage(900)),))
    assert parts_of(session_of(agent)) == {"system": 1000, "user": 105, "reply": 50, "unattributed": 900}


def test_the_shares_are_those_of_the_input_that_the_model_was_given():
    session = demo()
    for row in session.context().dropna(subset="input_tokens").groupby("agent").tail(1).itertuples():
        given = session.model_input(row.key)
        setup = len(given.system) + sum(len(json.dumps([t.description, t.parameters])) for t in given.tools)
        chars = {"system": setup, "user": 0, "assistant": 0, "tool": 0}
        for message in given.messages:
            chars[message.role] += sum(len(b.get("text") or b.get("arguments") or "") for b in message.blocks)
        said = row.user_tokens + row.injected_tokens + row.summary_tokens
        ours = [
            each / row.input_tokens for each in (row.system_tokens, said, row.reply_tokens, row.result_tokens)
        ]
        assert ours == pytest.approx([each / sum(chars.values()) for each in chars.values()], abs=0.1)


def test_each_message_is_read_once_and_results_and_counted_replies_never():
    agent, read = Agent(), []
    for turn in range(200):
        agent.add("user", "Go on.")
        request, _ = agent.reply("Yes.", 1000 + 200 * turn)
        agent.call(request, "a", result_chars=700)
    session = session_of(agent)
    assert len(session.requests) == 200
    agent.payload = lambda entity: read.append(entity.kind) or Payload(text="Go on.")
    session.context()
    assert read == ["user"] * 200


def test_the_chart_stacks_the_parts():
    session = demo()
    data, table = session.charts.context(by="source").data, session.context().set_index("key")
    assert data.groupby("key")["tokens"].sum().to_dict() == table["input_tokens"].dropna().to_dict()
    assert data.loc[data["part"] == "Tool results", "tokens"].sum() == table["result_tokens"].sum() > 0
    assert set(session.charts.context().data["part"]) == {"Cached", "Fresh"}
    with pytest.raises(tl.TrajledgerError, match="'cache' or 'source'"):
        session.charts.context(by="role")
