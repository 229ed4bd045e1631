"""The cost that a view shows."""

import pytest

import trajledger as tl
from tests.handmade import Agent, session_of
from tests.reports import index_of
from tests.support import FIXTURES, Browser, paged
from tests.transcript import OUTPUT, PRICES, SONNET, WRITE, Transcript
from trajledger._model.entities import Usage

NO_GAPS = {
    "is_summed": False,
    "reported": None,
    "without_price": 0,
    "without_usage": 0,
    "lower_bounds": 0,
    "usd_estimate": None,
}


@pytest.fixture
def log(tmp_path):
    return Transcript(tmp_path)


def appraised(view):
    browser = Browser(view)
    browser.appraise()
    return browser


@pytest.mark.parametrize(
    "change", [{}, {"agent": "all"}, {"query": "make migrate"}, {"agent": "all", "failures_only": True}]
)
def test_it_is_the_cost_of_what_the_filters_leave(change):
    session = tl.demo()
    browser = appraised(session.view())
    browser.update(**change)
    costs = session.costs().set_index("key").loc[browser.view.requests["key"], "cost_usd"]
    assert browser.frame["cost"]["usd"] == pytest.approx(costs.sum())
    assert costs.sum() > 0
    whole, is_whole = browser.frame["session_cost"], change == {"agent": "all"}
    assert (whole and whole["usd"]) == (
        None if is_whole else pytest.approx(session.costs()["cost_usd"].sum())
    )


def test_a_part_is_set_against_the_logs_sums_where_only_those_have_the_cost():
    session = tl.open(next((FIXTURES / "swe-agent").rglob("*.traj")))
    frame = appraised(session.view(kinds=["user"])).frame
    assert frame["session_cost"]["usd"] == pytest.approx(session.costs()["cost_usd"].sum())
    assert (frame["cost"]["usd"], frame["session_cost"]["is_summed"]) == (None, True)


def test_a_views_prices_serve_its_strip_inspector_and_exports_and_no_other_view(log, tmp_path):
    log.reply()
    session, usd = log.opened(), 20_000 * WRITE + 100 * OUTPUT
    own, listed = appraised(session.view(prices=PRICES)), appraised(session.view())
    assert own.frame["cost"] == {"usd": pytest.approx(usd), **NO_GAPS}
    assert listed.frame["cost"]["usd"] == pytest.approx(session.costs()["cost_usd"].item())
    assert listed.frame["cost"]["usd"] < usd / 2
    cost = own.detail(session.requests["key"].item())["request"]["cost"]
    assert cost["source"] == "prices"
    assert [cost["usd"], cost["cache_write"], cost["output"]] == pytest.approx([usd, 0.24, 0.005])
    assert f"≈ ${usd:.2f}" in own.view.to_markdown()
    assert index_of(own.view.to_html(tmp_path / "r.html").path)["requests"]["usd"] == [pytest.approx(usd)]
    whole = session.to_html(tmp_path / "whole.html", prices=PRICES)
    assert index_of(whole.path)["requests"]["usd"] == [pytest.approx(usd)]


@pytest.mark.parametrize("prices", [3, {SONNET: 3}, {SONNET: {"input": 3}}, {SONNET: {"in": 3, "out": 15}}])
def test_wrong_prices_are_refused_at_once(prices):
    with pytest.raises(ValueError, match="dollars per million tokens"):
        tl.demo().view(prices=prices)


def test_an_unknown_model_is_never_free(log, tmp_path):
    log.reply(model="homemade")
    session = log.opened()
    browser = appraised(session.view())
    assert browser.frame["cost"] == {"usd": None, **NO_GAPS, "without_price": 1}
    cost = browser.detail(session.requests["key"].item())["request"]["cost"]
    assert (cost["usd"], cost["gap"]) == (None, "price")
    text = browser.view.to_markdown()
    assert "price unknown" in text
    assert "$" not in text
    assert index_of(session.to_html(tmp_path / "r.html").path)["requests"]["usd"] == [None]


def test_a_sum_says_what_it_lacks():
    agent = Agent()
    agent.reply("Priced.", 1_000_000, model=SONNET)
    agent.reply("No price.", model="homemade")
    agent.reply("No usage.", model=SONNET, usage=Usage())
    agent.reply("Not known to have cost anything.", model=SONNET, usage=Usage(), status="error")
    browser = appraised(session_of(agent).view(prices=PRICES))
    lacking = {"without_price": 1, "without_usage": 1}
    assert browser.frame["cost"] == {"usd": pytest.approx(10 + OUTPUT), **NO_GAPS, **lacking}
    assert "≈ $10.00 without 2 unpriced requests" in browser.view.to_markdown()


def test_it_grows_with_older_pages_and_with_appends(log):
    for number in range(40):
        log.prompt(f"Task {number}.")
        log.reply()
    whole = log.opened().costs()["cost_usd"].sum()
    session = paged(log.path, 2000)
    browser = appraised(session.view())
    assert not browser.frame["history"]["whole"]
    assert 0 < browser.frame["cost"]["usd"] < whole / 2
    assert browser.frame["session_cost"] is None
    browser.load("all")
    assert browser.frame["cost"]["usd"] == pytest.approx(whole)
    log.reply()
    grown = log.opened().costs()["cost_usd"].sum()
    session.refresh()
    assert browser.frame["cost"]["usd"] == pytest.approx(grown)
    assert grown > whole
