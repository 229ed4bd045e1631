"""The log's own sums, and what an export keeps of a price."""

import json

import pytest

import trajledger as tl
from tests.handmade import Agent, session_of
from tests.support import T0
from trajledger._cli.summary import summary_of, summary_text
from trajledger._model.entities import Charge, Reported, Usage

NOTHING = dict.fromkeys([*Usage.__struct_fields__, "cost_usd", "kind"])


def reporting(reported):
    """Two agents, whose requests come to $3 and 20 input tokens."""
    main, child = Agent(), Agent("child", "main")
    main.add("user", "Count.")
    main.reply("One.", recorded_cost_usd=1.0, start=T0, end=T0 + 1)
    child.reply("Two.", recorded_cost_usd=2.0, start=T0 + 2, end=T0 + 3)
    main.builder.reported = reported
    return session_of(main, child)


def summary(session):
    return summary_text(summary_of(session._whole.tables(), []))


def test_a_log_with_no_sums_reports_nothing():
    assert reporting(None).reported == NOTHING


@pytest.mark.parametrize(
    ("reported", "said"),
    [
        (None, None),
        (Reported(Usage(20, output_tokens=2), 3.004), None),
        (Reported(Usage(5), 1.0), None),
        (Reported(Usage(20), 3.5), "$3.50"),
        (Reported(Usage(25, output_tokens=2), 3.0), "25 input tokens"),
    ],
)
def test_only_a_higher_total_is_told(reported, said, tmp_path):
    session = reporting(reported)
    session.to_html(tmp_path / "run.html")
    for text in (summary(session), session.view().to_markdown(), (tmp_path / "run.html").read_text()):
        assert ("own total" in text) == bool(said)
        assert (said or "") in text


def test_a_filtered_export_leaves_out_the_sessions_total():
    assert "3.50" not in reporting(Reported(cost_usd=3.5)).view(query="One").to_markdown()


def test_a_count_that_only_the_sum_has_is_the_total_also_in_an_export_and_a_scan(tmp_path):
    session = reporting(Reported(Usage(99, 7), 3.5))
    session.to_ndjson(tmp_path / "run.ndjson")
    back, runs = tl.open(tmp_path / "run.ndjson"), tl.scan(tmp_path)
    assert back.reported == NOTHING | {
        "input_tokens": 99,
        "cache_read_tokens": 7,
        "cost_usd": 3.5,
        "kind": "sum",
    }
    for each in (session, back, runs):
        assert (each.totals()["input_tokens"], each.totals()["cache_read_tokens"]) == (20, 7)
        assert each.requests["cache_read_tokens"].isna().all()
    assert runs.sessions["reported_cost_usd"].tolist() == [3.5]


SONNET, HAIKU = "claude-sonnet-4-5", "claude-haiku-4-5"
BY_MODEL = (
    Charge(SONNET, Usage(100_000, output_tokens=4000)),
    Charge(HAIKU, Usage(50_000, output_tokens=2000)),
)
WHOLE = Usage(150_000, output_tokens=6000)


def summed(reported):
    """Its requests have only their output, which costs $0.03 and $0.01."""
    agent = Agent()
    agent.add("user", "Count.")
    for model in (SONNET, HAIKU):
        agent.reply("One.", model=model, usage=Usage(output_tokens=2000), start=T0, end=T0 + 1)
    agent.builder.reported = reported
    return session_of(agent)


@pytest.mark.parametrize(
    ("kind", "recorded", "usd", "words"),
    [
        ("sum", None, 0.42, "sums over the run"),
        ("estimate", 0.5, 0.5, "own estimates"),
        ("partial sum", 0.5, 0.5, "a part of the run"),
    ],
)
def test_sums_over_the_run_are_the_totals_and_the_cost_everywhere(kind, recorded, usd, words, tmp_path):
    session = summed(Reported(WHOLE, recorded, kind, BY_MODEL))
    session.to_ndjson(tmp_path / "run.ndjson")
    back, runs = tl.open(tmp_path / "run.ndjson"), tl.scan(tmp_path)
    for each in (session, back, runs):
        assert (each.totals()["input_tokens"], each.totals()["output_tokens"]) == (150_000, 6000)
        assert each.requests["input_tokens"].isna().tolist() == [True, True]
        assert each.costs()["cost_usd"].sum() == pytest.approx(usd)
    row, is_bound = runs.sessions.iloc[0], kind == "partial sum"
    assert (row.cost_usd, row.tokens_from, row.cost_is_lower_bound) == (pytest.approx(usd), kind, is_bound)
    by_model = runs.cost_by("model")
    assert by_model[["input_tokens", "requests"]].to_numpy().tolist() == [[100_000, 1], [50_000, 1]]
    assert tl.compare(session, back).totals.loc["cost_usd", "a"] == pytest.approx(usd)
    for text in (summary(back), session.view().to_markdown(), runs._repr_html_()):
        assert words in text
        assert "150,000" in text
        assert f"${usd:.2f}" in text
        assert ("at least" in text, "own total" in text, "no price" in text) == (is_bound, False, False)
    assert "150,000" not in session.view(query="One").to_markdown()
    assert f"The whole run cost ${usd:.2f}" in session.charts.cost().to_json()
    assert words in tl.compare(session, back)._repr_html_()
    session.to_atif(tmp_path / "run.json")
    assert tl.open(tmp_path / "run.json").reported == session.reported


def test_your_prices_hold_for_a_sum_too():
    prices = {model: {"input": 1, "output": 10} for model in (SONNET, HAIKU)}
    session = summed(Reported(WHOLE, 0.5, "sum", BY_MODEL))
    assert session.costs(prices=prices)["cost_usd"].sum() == pytest.approx(0.21)
    assert "$0.21" in session.view(prices=prices).to_markdown()


def dear():
    agent, usage = Agent(), Usage(9000, 4000, 3000, 500)
    agent.add("user", "Count.")
    for terms in (
        {"cache_write_1h_tokens": 2000},
        {"speed": "fast"},
        {"region": "us"},
        {"service_tier": "batch"},
        {"web_searches": 2},
        {"charges": (Charge("claude-sonnet-4-5", Usage(1000, 300, 200, 50)),)},
        {"summed_calls": 3},
        {"recorded_cost_usd": 0.5},
    ):
        agent.reply("One.", model="claude-opus-5-5", usage=usage, start=1_797_000_000_000, **terms)
    return session_of(agent)


@pytest.mark.parametrize("export", [tl.Session.to_ndjson, tl.Session.to_atif])
def test_an_export_that_is_read_back_costs_the_same(export, tmp_path):
    export(dear(), tmp_path / "run.json")
    back, costs = (each.costs().filter(like="_usd") for each in (tl.open(tmp_path / "run.json"), dear()))
    assert back.equals(costs)


def test_atif_keeps_what_a_price_rests_on(tmp_path):
    dear().to_atif(tmp_path / "run.json")
    steps = json.loads((tmp_path / "run.json").read_text())["steps"][1:]
    advisor = {
        "type": "advisor_message",
        "model": "claude-sonnet-4-5",
        "input_tokens": 500,
        "output_tokens": 50,
    }
    assert [step["metrics"]["extra"] for step in steps[:6]] == [
        {"cache_creation_input_tokens": 3000} | extra
        for extra in (
            {"cache_creation": {"ephemeral_1h_input_tokens": 2000}},
            {"speed": "fast"},
            {"inference_geo": "us"},
            {"service_tier": "batch"},
            {"server_tool_use": {"web_search_requests": 2}},
            {"iterations": [advisor | {"cache_read_input_tokens": 300, "cache_creation_input_tokens": 200}]},
        )
    ]
    assert (steps[6]["llm_call_count"], steps[7]["metrics"]["cost_usd"]) == (3, 0.5)
