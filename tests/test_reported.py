"""The log's own sums, and what an export keeps of a price."""

import json

import pytest

import trajledger as tl
from tests.handmade import Agent, session_of
from tests.support import T0
from trajledger._cli.summary import summary_of, summary_text
from trajledger._model.entities import Charge, Reported, Usage

NOTHING = dict.fromkeys([*Usage.__struct_fields__, "cost_usd"])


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
    assert back.reported == NOTHING | {"input_tokens": 99, "cache_read_tokens": 7, "cost_usd": 3.5}
    for each in (session, back, runs):
        assert (each.totals()["input_tokens"], each.totals()["cache_read_tokens"]) == (20, 7)
        assert each.requests["cache_read_tokens"].isna().all()
    assert runs.sessions["reported_cost_usd"].tolist() == [3.5]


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
