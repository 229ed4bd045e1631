"""The cost of each request."""

import json
import warnings

import genai_prices
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import trajledger as tl
from tests.every_format import every_story, opened
from tests.handmade import Agent, session_of
from tests.support import T0, at
from tests.transcript import FRESH, OUTPUT, PRICES, READ, SONNET, WRITE, Transcript
from trajledger._analysis.pricing import PARTS, bills_of, priced
from trajledger._model.entities import Charge, Request, Usage

DAY = 86_400_000
counts = st.integers(0, 150_000)


def price(*requests, prices=None):
    return priced(bills_of(requests), prices)


def request(model=SONNET, usage=Usage(1000, 600, 300, 100), start=T0, **more):  # noqa: B008
    return Request(key="k", agent="main", model=model, usage=usage, start=start, **more)


@given(
    rows=st.lists(
        st.tuples(
            st.sampled_from(
                [
                    SONNET,
                    "claude-opus-4-6",
                    "deepseek-chat",
                    "deepseek-v4-flash",
                    "gemini-2.5-pro",
                    "gpt-5",
                    "sonar",
                ]
            ),
            st.integers(-300 * DAY, 100 * DAY),
            *[counts] * 5,
        ),
        max_size=12,
    )
)
def test_columns_give_what_genai_prices_gives_one_request_at_a_time(rows):
    requests, expected = [], []
    for model, time, fresh, read, short, long, output in rows:
        usage = Usage(fresh + read + short + long, read, short + long, output)
        provider = "perplexity" if model == "sonar" else None
        requests.append(request(model, usage, T0 + time, cache_write_1h_tokens=long, provider=provider))
        theirs = genai_prices.Usage(
            input_tokens=usage.input_tokens,
            cache_read_tokens=read,
            cache_write_tokens=short + long,
            cache_write_1h_tokens=long,
            output_tokens=output,
        )
        when = at(time).to_pydatetime()
        total = genai_prices.calc_price(theirs, model, provider_id=provider, genai_request_timestamp=when)
        expected.append(float(total.total_price))
    assert price(*requests).cost.tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("provider", "model"),
    [
        ("our-gateway", SONNET),
        (None, f"anthropic/{SONNET}"),
        ("litellm", f"gateway/anthropic/{SONNET}"),
        (None, f"global.anthropic.{SONNET}-20250929-v1:0"),
    ],
)
def test_a_model_is_found_behind_a_gateway(provider, model):
    assert price(request(model, provider=provider)).cost == pytest.approx(price(request()).cost)


OPUS, LATER = "claude-opus-5-5", 1_797_000_000_000


@pytest.mark.parametrize(
    ("model", "terms", "factor"),
    [
        (OPUS, {"speed": "fast"}, 2),
        (OPUS, {"speed": "standard", "service_tier": "standard", "region": "not_available"}, 1),
        (OPUS, {"region": "us"}, 1.1),
        (OPUS, {"region": "us", "speed": "fast"}, 2.2),
        (OPUS, {"service_tier": "batch"}, 0.5),
        ("gpt-5.5", {"service_tier": "priority"}, 2.5),
        ("gpt-5.5", {"service_tier": "flex"}, 0.5),
    ],
)
def test_speed_tier_and_region_scale_every_part(model, terms, factor):
    got = price(request(model, start=LATER), request(model, start=LATER, **terms))
    assert got.parts[1] == pytest.approx(got.parts[0] * factor)
    assert got.note.tolist() == [None, None]


def test_a_fast_mode_in_a_models_name_is_priced_as_one():
    names = "gpt-5.5", "gpt-5.5-fast", OPUS, f"{OPUS}-fast", "grok-4-fast-reasoning", "grok-4-fast"
    got = price(*(request(name, start=LATER) for name in (*names, "claude-opus-4-6-fast")))
    assert got.cost[1:6:2] == pytest.approx(got.cost[:6:2] * [2.5, 2, 1])
    assert got.note.tolist() == [*[None] * 6, "at least: no price for this speed or service tier"]


def test_a_premium_that_is_not_listed_yet_is_a_lower_bound():
    got = price(
        *(request("gpt-5.5", start=time, service_tier="priority") for time in (LATER - 90 * DAY, LATER))
    )
    assert got.cost[1] == pytest.approx(got.cost[0] * 2.5)
    assert got.note.tolist() == ["at least: no price for this speed or service tier", None]


@pytest.mark.parametrize("prices", [None, {OPUS: {"input": 1, "output": 1}}])
def test_a_search_has_one_fee_whatever_the_tokens_cost(prices):
    terms = {"speed": "fast", "region": "us"}
    got = price(request(OPUS, **terms), request(OPUS, web_searches=3, **terms), prices=prices)
    assert got.cost[1] - got.cost[0] == pytest.approx(0.03)
    assert got.parts[:, PARTS.index("web_search_usd")] == pytest.approx([0, 0.03])
    assert got.parts.sum(axis=1) == pytest.approx(got.cost)


def test_a_search_with_no_fee_is_a_lower_bound():
    got = price(request("own", web_searches=1), prices={"own": {"input": 1, "output": 1}})
    assert got.note[0] == "at least: no price for web searches"


@pytest.mark.parametrize(("provider", "model"), [(None, "gpt-5.5"), ("perplexity", "sonar")])
def test_a_sum_of_calls_costs_what_they_do(provider, model):
    one = request(model, Usage(30_000, output_tokens=100), provider=provider)
    ten = request(model, Usage(300_000, output_tokens=1000), provider=provider, summed_calls=10)
    assert price(ten).cost[0] == pytest.approx(10 * price(one).cost[0])


@pytest.mark.parametrize(
    ("model", "same"),
    [
        (f"{OPUS}[1m]", OPUS),
        (f"anthropic/{OPUS}[1M]", OPUS),
        ("qwen/qwen3-coder", "openrouter/qwen/qwen3-coder"),
        ("gateway/qwen/qwen3-coder:nitro", "openrouter/qwen/qwen3-coder"),
    ],
)
def test_spellings_of_one_model(model, same):
    got = price(request(model), request(same))
    assert got.cost[0] == got.cost[1] > 0


def test_given_prices_serve_a_name_with_a_suffix():
    assert price(request(f"{SONNET}[1m]"), prices=PRICES).cost == price(request(), prices=PRICES).cost


def test_free_models_cost_nothing_and_self_hosted_ones_have_no_price():
    free = price(request("deepseek/deepseek-r1:free"), request("openrouter/maker/not-listed:free"))
    assert free.cost.tolist() == [0, 0]
    hosted = [request("hosted_vllm/deepseek-chat"), request("proxy/ollama/gpt-5"), request(provider="vllm")]
    assert pd.isna(price(*hosted).cost).all()


def test_an_advisor_is_not_in_its_requests_fast_mode():
    share, own = Usage(500, 0, 0, 40), Usage(1000, 600, 300, 100)
    both = request(
        OPUS, own + share + share, speed="fast", charges=(Charge("claude-opus-5", share), Charge(None, share))
    )
    apart = request(OPUS, own + share, speed="fast"), request("claude-opus-5", share)
    assert price(both).cost[0] == pytest.approx(price(*apart).cost.sum())


@pytest.mark.parametrize(
    ("model", "minutes"),
    [
        (SONNET, 5),
        ("openai/gpt-5.6-sol", 30),
        ("gpt-6-sol", 30),
        ("gpt-5.5", 1440),
        ("deepseek-chat", 120),
        ("gemini-2.5-pro", 5),
        ("mistral-large", 60),
    ],
)
def test_a_miss_is_idle_only_once_its_providers_cache_has_run_out(model, minutes):
    agent, time = Agent(), T0
    for pause, read in [(0, 0), (1, 9000), (minutes - 1, 0), (1, 9000), (minutes + 1, 0)]:
        time += pause * 60_000
        agent.reply("Yes.", usage=Usage(10_000, read, None, 5), model=model, start=time, end=time + 10)
    assert session_of(agent).cache_misses()["reason"].tolist() == ["unknown", "idle"]


def test_given_prices_and_the_parts(tmp_path):
    log = Transcript(tmp_path)
    log.call("ls", tokens=900)
    log.reply()
    costs = log.opened().costs(prices=PRICES)
    assert costs.iloc[1][list(PARTS)].tolist() == pytest.approx(
        [0, 20_000 * READ, 1000 * WRITE, 100 * OUTPUT, 0]
    )
    assert costs["source"].tolist() == ["prices"] * 2
    plain = price(request(), prices={SONNET.upper(): {"input": 10, "output": 50}})
    assert plain.cost[0] == pytest.approx(1000 * FRESH + 100 * OUTPUT)


def test_a_recorded_cost_wins_over_the_list_and_given_prices_over_both():
    listed, recorded = (
        price(request()),
        price(request(recorded_cost_usd=2), request("own", recorded_cost_usd=3)),
    )
    assert (recorded.cost.tolist(), recorded.source.tolist()) == ([2, 3], ["recorded"] * 2)
    assert recorded.parts[0] == pytest.approx(listed.parts[0] * 2 / listed.cost[0])
    assert pd.isna(recorded.parts[1]).all()
    assert recorded.unpriced_models == ()
    assert price(request(recorded_cost_usd=2), prices=PRICES).cost == price(request(), prices=PRICES).cost


def test_another_models_share_has_its_own_price():
    share, own = Usage(500, 0, 0, 40), Usage(1000, 600, 300, 100)
    both = request(usage=own + share, charges=(Charge("claude-opus-4-6", share),))
    assert price(both).cost[0] == pytest.approx(
        price(request(), request("claude-opus-4-6", share)).cost.sum()
    )
    assert (
        price(request(usage=own + share, charges=(Charge("own", share),))).note[0] == "no price for model own"
    )


def test_an_unknown_model_is_null_and_says_so(tmp_path):
    log = Transcript(tmp_path)
    log.reply(model="house-model")
    log.prompt("Again.")
    log.reply()
    session = log.opened()
    with pytest.warns(UserWarning, match="No price is known for 'house-model'") as caught:
        costs = session.costs()
    assert caught[0].filename == __file__
    assert costs.iloc[0][["cost_usd", *PARTS, "source"]].isna().all()
    assert costs["note"].fillna("").tolist() == ["no price for model house-model", ""]
    assert session.costs(prices={"house-model": {"input": 0, "output": 0}})["cost_usd"][0] == 0


def test_what_was_not_recorded_is_null_or_marked():
    got = price(request(usage=Usage()), request(usage=Usage(1000)), request(None), request(start=None))
    assert pd.isna(got.cost).tolist() == [True, False, True, False]
    assert pd.isna(got.parts[1]).tolist() == [False, False, False, True, False]
    assert got.note.tolist() == [
        "no usage was recorded",
        "at least: output tokens were not recorded",
        "no model was recorded",
        None,
    ]


@pytest.mark.parametrize(
    "prices",
    [
        3,
        {"m": 3},
        {"m": {"input": 1}},
        {"m": {"input": 1, "output": -1}},
        {"m": {"input": 1, "output": 1, "cached": 1}},
    ],
    ids=json.dumps,
)
def test_odd_prices_are_refused(prices):
    with pytest.raises(tl.TrajledgerError, match="dollars per million tokens"):
        tl.demo().costs(prices=prices)


@every_story
def test_every_answer_has_its_columns_and_keys_that_join(name):
    session = opened(name)
    keys = {*session.records["key"], *session.requests["key"]}
    with warnings.catch_warnings(action="error"):
        warnings.filterwarnings("ignore", "No price is known")
        costs, split, findings = session.costs(), session.time_split(), session.findings()
        causes = [session.tool_costs(), session.cache_misses(), session.compaction_costs()]
    # What only the log's sums hold follows the requests, and has no key.
    assert costs["key"].dropna().equals(session.requests["key"])
    split_up = costs.dropna(subset=list(PARTS))
    assert split_up[list(PARTS)].sum(axis=1).tolist() == pytest.approx(split_up["cost_usd"].tolist())
    assert (costs["cost_usd"].notna() | costs["note"].notna()).all()
    assert all(set(frame["key"]) <= keys for frame in causes)
    assert all(set(frame["keys"].explode().dropna()) <= keys for frame in (split, findings))
    assert sum(frame["cost_usd"].sum() for frame in causes) <= costs["cost_usd"].sum() + 1e-12
    work = pd.concat([session.records.query("kind != 'event' and not inherited"), session.requests])
    times = pd.concat([work["start"], work["end"]]).dropna()
    wall = (times.max() - times.min()) / pd.Timedelta(milliseconds=1) if len(times) else 0
    assert split["duration_ms"].sum() == pytest.approx(wall, abs=1e-6)


def cost_of_one(**fields):
    agent = Agent()
    agent.reply("Done.", **fields)
    return session_of(agent).costs().iloc[0]


@pytest.mark.parametrize(
    ("provider", "model"), [("ollama", "deepseek-r1:7b"), (None, "lm_studio/deepseek-r1")]
)
def test_a_model_on_the_users_own_machine_has_no_price(provider, model):
    with pytest.warns(UserWarning, match="No price is known"):
        assert pd.isna(cost_of_one(provider=provider, model=model)["cost_usd"])


def test_with_a_count_missing_the_known_parts_add_up_and_a_recorded_cost_is_not_split():
    parts = list(PARTS)
    fields = {"model": "claude-sonnet-4-5", "usage": Usage(cache_read_tokens=1000, output_tokens=100)}
    listed, recorded = cost_of_one(**fields), cost_of_one(**fields, recorded_cost_usd=2.0)
    assert listed[parts].isna().tolist() == [True, False, True, False, False]
    assert listed[parts].sum() == pytest.approx(listed["cost_usd"])
    assert (recorded["cost_usd"], recorded[parts].isna().all()) == (2.0, True)
