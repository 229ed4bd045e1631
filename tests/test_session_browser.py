"""What the session browser lists, opens and stores, and the chart that it shares with `Scan.charts`."""

import json
import threading

import pandas as pd
import pytest

import trajledger as tl
from tests.reports import KEY
from tests.scans import name_of, scan_of_fixtures, step
from tests.session_browser import DAY, Page, session, week
from tests.support import FIXTURES
from trajledger._analysis.chinese import CHINESE
from trajledger._scan import shareable
from trajledger._scan.browser import search, summary
from trajledger._scan.over_time import short_paths
from trajledger._static_files import static_text

pytestmark = pytest.mark.filterwarnings("ignore:No price is known")

ONE, TWO, THREE = map(name_of, (1, 2, 3))
PRICES = {"claude-sonnet-4-5": {"input": 1e6, "output": 0}}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    return tl.scan(week(tmp_path_factory.mktemp("week")), cache=False)


@pytest.fixture(scope="module")
def every_format():
    return scan_of_fixtures()


@pytest.fixture
def browse():
    pages = []
    yield lambda scan, **options: pages.append(Page(scan.view(**options))) or pages[-1]
    for page in pages:
        page.browser.close()
    settle()


@pytest.fixture
def outputs(monkeypatch):
    shown = []
    monkeypatch.setattr(summary, "publish_display_data", lambda data, **_: shown.append(data["text/html"]))
    return shown


def settle():
    while threads := [each for each in threading.enumerate() if each.name == "trajledger-browser"]:
        threads[0].join()


def listed(page):
    names = list(page.browser.sessions["session"])
    assert [line["session"] for line in page.lines("session")] == names
    return names


def test_the_list_sorts_and_its_totals_and_bars_are_the_scans(runs, browse):
    page = browse(runs)
    assert listed(page) == [THREE, TWO, ONE]
    page.change(sort="title", descending=False)
    assert listed(page) == [THREE, ONE, TWO]
    page.change(sort="cost_usd")
    assert listed(page) == [ONE, TWO, THREE]
    totals, bars, cost = page.frame["totals"], page.frame["bars"], runs.sessions["cost_usd"].sum()
    assert (totals["sums"]["requests"], totals["sums"]["input_tokens"]) == (9, runs.totals()["input_tokens"])
    assert totals["sums"]["cost"] == {"usd": pytest.approx(cost), "estimate": None}
    assert (bars["unit"], bars["names"], len(bars["edges"])) == ("day", ["shop", "till"], 8)
    assert sum(part["cost"]["usd"] for part in bars["parts"]) == pytest.approx(cost)
    assert page.call("window", {"start": 2, "stop": 9})["lines"] == page.lines()[2:]


@pytest.mark.parametrize(
    ("grouping", "by"),
    [("day", "day"), ("model", "model"), ("branch", "git_branch"), ("project", "cwd"), ("repo", "repo")],
)
def test_subtotals_are_those_of_cost_by_in_every_format(every_format, browse, grouping, by):
    page = browse(every_format, group_by=grouping, tz="Asia/Shanghai")
    lines = page.call("window", {"start": 0, "stop": 1000})["lines"]
    costs = [line["sums"]["cost"] for line in lines if line["type"] == "group"]
    wanted = every_format.cost_by(by, tz="Asia/Shanghai")["cost_usd"].dropna()
    assert sorted(each["usd"] for each in costs if each and each["usd"]) == pytest.approx(
        sorted(wanted[wanted > 0])
    )
    assert {line["session"] for line in lines if "session" in line} == set(every_format.sessions["session"])
    assert page.browser.sessions["session"].is_unique


def test_every_sort_and_grouping_and_the_findings_work_in_every_format(every_format, browse):
    page, count = browse(every_format), len(every_format.sessions)
    for sort in page.frame["columns"]:
        assert (page.change(sort=sort), page.frame["lines"]) == (None, count)
    for grouping in ("task", "score"):
        assert page.change(group_by=grouping, folded=True) is None
        assert sum(line["sessions"] for line in page.lines()) == count
    assert page.change(tab="findings") is None
    assert [line["id"] for line in page.lines()] == list(every_format.findings()["cause"].unique())
    assert len(page.call("problems")) == page.frame["problems"] == len(every_format.problems)


def test_a_session_is_split_among_its_groups_which_fold(runs, browse):
    page = browse(runs, group_by="model")
    shown = [(each.get("name") or each["session"], each["sums"]["input_tokens"]) for each in page.lines()]
    assert shown[-3:] == [(ONE, 1000), ("claude-haiku-4-5", 2000), (ONE, 2000)]
    assert [line["is_part"] for line in page.lines("session")] == [False, False, True, True]
    page.call("toggle", page.lines()[0]["id"])
    assert [line["type"] for line in page.lines()] == ["group", "group", "session"]
    page.change(folded=True)
    assert (page.frame["lines"], len(page.browser.sessions)) == (2, 3)


def test_a_brush_keeps_the_sessions_that_worked_then_and_goes_both_ways(runs, browse):
    page = browse(runs)
    page.call("zone", "America/New_York")
    edges, before = page.frame["bars"]["edges"], page.frame["bars"]
    page.change(time_range=[edges[2], edges[3] - 1])
    assert (listed(page), page.frame["bars"], page.frame["totals"]["sessions"]) == ([ONE], before, 1)
    assert f"{page.browser.time_range[0].tz_convert('America/New_York'):%H:%M}" == "00:00"
    page.browser.time_range = (runs.sessions["start"][1],) * 2
    assert listed(page) == [TWO]
    page.browser.time_range = ("2001-01-01", "2001-01-02")
    for change in ({"group_by": "day"}, {"tab": "findings"}):
        assert (page.change(**change), page.frame["lines"], len(page.browser.sessions)) == (None, 0, 0)


def test_a_search_lists_its_hits_and_one_opens_at_its_record(runs, browse):
    page = browse(runs)
    page.browser.query = "needle"
    assert list(page.browser.sessions["session"]) == [THREE, ONE]
    settle()
    hits = {(line["session"], line["key"]) for line in page.lines("hit")}
    assert hits == set(runs.search("needle")[["session", "key"]].itertuples(index=False))
    assert page.frame["search"] == {"state": "done", "share": 1, "hits": 2, "unread": 0}
    hit = page.lines("hit")[-1]
    page.open(hit["session"], key=hit["key"], searches=True)
    view = page.browser.view
    assert (page.browser.selected, view.selected, view.query) == (ONE, hit["key"], "needle")
    assert page.frame["opened"]["view"] == view._summary_class
    page.open()
    assert (page.browser.selected, page.frame["opened"], view.comm) == (None, None, None)

    assert (page.change(query="(", regex=True), page.browser.query) == ("bad_pattern", "needle")
    page.change(query=r"^go\b", regex=True)
    settle()
    assert (listed(page), page.lines()[0]["hits"], len(page.lines("hit"))) == ([THREE], 5, 3)
    with pytest.raises(ValueError, match="no regular expression"):
        page.browser.query = "("
    assert page.browser.query == r"^go\b"


def test_a_search_shows_hits_as_they_come_and_stops_when_told(runs, browse, monkeypatch):
    page, has_one, goes_on, closed = browse(runs), threading.Event(), threading.Event(), []

    def each(_, visit, on_share):
        try:
            yield ONE, search.Found(1, [])
            on_share(0.5)
            has_one.set()
            goes_on.wait()
            yield TWO, search.Found(1, [])
        finally:
            closed.append(True)

    monkeypatch.setattr(search, "_NEWS_SECONDS", 0)
    monkeypatch.setattr(type(runs._visits), "each", each)
    page.change(query="zebra")
    has_one.wait()
    assert (page.frame["search"]["state"], page.frame["lines"]) == ("running", 1)
    page.call("stop")
    goes_on.set()
    settle()
    assert (page.frame["search"]["state"], listed(page), closed) == ("stopped", [ONE], [True])
    page.change(query="zebra")
    settle()
    assert listed(page) == [TWO, ONE]


def test_a_log_that_is_gone_is_told(tmp_path, browse):
    page = browse(tl.scan(week(tmp_path), cache=False))
    (tmp_path / f"{ONE}.jsonl").unlink()
    page.change(query="needle")
    settle()
    assert (listed(page), page.frame["search"]["unread"]) == ([THREE], 1)
    assert (ONE in page.open(ONE)["error"], page.browser.selected) == (True, None)
    priced = browse(page.browser._scan, prices=PRICES)
    assert (ONE in priced.change(tab="findings")["error"], priced.change(sort="title")) == (True, None)


def test_causes_lead_to_their_records_at_the_given_prices(runs, browse):
    page, worst = browse(runs, prices=PRICES), runs.findings(prices=PRICES).iloc[0]
    assert page.lines()[1]["sums"]["cost"]["usd"] == 9000
    page.change(tab="findings")
    page.call("toggle", worst["cause"])
    cause, finding = page.lines()[:2]
    assert (cause["advice"], cause["cost"]["usd"]) == (worst["advice"], worst["cost_usd"])
    assert (finding["session"], finding["key"]) == (THREE, worst["keys"][0])
    page.browser.selected = worst
    assert (page.browser.selected, page.browser.view.selected) == (THREE, worst["keys"][0])
    page.browser.lang = "zh"
    assert (page.browser.view.lang, page.lines()[0]["advice"]) == ("zh", CHINESE[worst["advice"]])
    page.browser.selected = None
    assert (page.frame["opened"], page.browser.view) == (None, None)


def test_findings_are_worded_in_the_browser_s_language_and_stay_english_in_the_table(runs, browse):
    page = browse(runs, lang="zh")
    page.change(tab="findings")
    page.call("toggle", page.lines()[0]["id"])
    assert "失败了" in page.lines()[1]["title"]
    assert "failed" in runs.findings()["title"][0]


def test_sessions_of_several_agents_can_be_grouped_by_agent(runs, browse):
    assert "format" not in browse(runs).frame["groupings"]
    mixed = tl.scan([*runs.sessions["path"], FIXTURES / "codex"])
    page = browse(mixed, group_by="format")
    assert "format" in page.frame["groupings"]
    groups = {line["name"]: line["sessions"] for line in page.lines("group")}
    assert groups == mixed.sessions["format"].value_counts().to_dict()


def test_two_sessions_open_side_by_side(runs, browse):
    page = browse(runs)
    page.browser.selected = TWO[:8]
    page.open(ONE, THREE)
    assert page.browser.selected is None
    assert page.frame["opened"] == {"sessions": [ONE, THREE], "view": None, "passing": None}
    assert "Add a Needle" in json.dumps(page.call("compare", {"op": "outline", "args": None}))


def test_a_run_starts_in_a_comparison_when_it_does_in_the_list(every_format, browse):
    page = browse(every_format)
    for line in page.lines("session")[::6]:
        page.open(line["session"], line["session"])
        start = page.call("compare", {"op": "outline", "args": None})["runs"][0]["start"]
        assert start == (line["start"] and pytest.approx(line["start"], abs=1))


def test_a_problem_names_its_session(tmp_path, browse):
    path = session(tmp_path, 1, step(1, ask="bake the bread"))
    path.write_text(path.read_text() + "{]\n")
    (tmp_path / "torn.jsonl").write_text("{")
    problems = browse(tl.scan(tmp_path, cache=False)).call("problems")
    assert [(each["session"], each["title"], each["position"]) for each in problems] == [
        (ONE, "bake the bread", 4),
        (None, None, None),
    ]


def test_the_chart_names_the_projects_that_a_search_leaves_and_keeps_their_colours(tmp_path, browse):
    for number, name in enumerate("abcdefg", 1):
        ask = "Mind the needle" if name in "bg" else "Go on"
        session(tmp_path, number, step(number, prompt=1000 * (8 - number), ask=ask), cwd=f"/work/{name}")
    page = browse(tl.scan(tmp_path, cache=False), prices=PRICES)

    def drawn():
        names, parts = [*page.frame["bars"]["names"], "other"], page.frame["bars"]["parts"]
        return [(each["series"], names[each["series"]], each["cost"]["usd"]) for each in parts]

    assert drawn()[1::4] == [(1, "b", 6000), (5, "other", 3000)]
    page.change(query="needle")
    assert len(listed(page)) == 2
    assert drawn() == [(0, "g", 1000), (1, "b", 6000)]


def test_an_empty_scan_says_where_it_looked(tmp_path, browse):
    page = browse(tl.scan(tmp_path))
    assert (page.frame["places"], page.frame["bars"], listed(page)) == ([str(tmp_path)], None, [])
    assert len(browse(tl.scan()).frame["places"]) > 2


@pytest.mark.parametrize(
    "options", [{"group_by": "cwd2"}, {"height": 1}, {"tz": "Mars"}, {"query": "(", "regex": True}]
)
def test_a_wrong_option_is_refused(runs, options):
    with pytest.raises(tl.TrajledgerError):
        runs.view(**options)


def test_a_notebook_stores_no_secret_and_nothing_that_was_filtered_out(
    tmp_path, browse, outputs, monkeypatch
):
    session(tmp_path, 1, step(1, ask="Log in with Zq8vTr41mxPw"), step(2, ask="DB_PASSWORD=Zq8vTr41mxPw"))
    session(tmp_path, 2, step(DAY, ask="Count the tea"))
    monkeypatch.setattr(shareable, "_QUICK_ROWS", 0)
    page = browse(tl.scan(tmp_path))
    page.browser._ipython_display_()
    settle()
    assert ["Log in with" in each for each in outputs] == [False, True]
    page.browser.query, page.browser.selected = "Zq8vTr41mxPw", ONE
    settle()
    assert ("Log in with" in outputs[-1], "tea" in outputs[-1], TWO[:8] in outputs[-1]) == (
        True,
        False,
        False,
    )
    page.browser.lang = "zh"
    assert "筛选后剩 1 个会话" in outputs[-1]
    state = json.dumps([page.browser.get_state(), page.browser.view.get_state(), repr(page.browser)])
    assert ("Zq8v" in "".join(outputs) + state, "Log in" in state) == (False, False)


def test_reports_do_not_hold_the_browser():
    assert ["sessions-grid" in static_text(name) for name in ("sessions.js", "widget.js")] == [True, False]


def test_the_chart_names_the_largest_groups_and_adds_up(tmp_path):
    for number in range(1, 8):
        cwd = f"/work/</script>{KEY}" if number == 7 else f"/work/shop{number}"
        session(tmp_path, number, step(number * DAY, prompt=1000 * number), cwd=cwd)
    runs = tl.scan(tmp_path)
    chart = runs.charts.cost(tz="Asia/Shanghai")
    data, days = chart.data, runs.cost_by(tz="Asia/Shanghai")
    assert [name.strip("\u200b") for name in data["group"][:6]] == [
        "other",
        "other",
        *(f"shop{n}" for n in range(3, 7)),
    ]
    assert list(data["cost_usd"]) == pytest.approx(list(days["cost_usd"]))
    assert list(data["period"]) == [f"{day:%Y-%m-%d}" for day in days["day"]]
    assert (KEY[:12] in chart.to_json(), "</script" in chart.to_json()) == (False, False)
    assert runs.open(data.iloc[2]).totals()["input_tokens"] == 3000
    assert "image/png" in runs.charts.cost(by=None, prices=PRICES)._repr_mimebundle_()[0]
    assert tl.scan([]).charts.cost().data.empty
    with pytest.raises(ValueError, match="by must be"):
        runs.charts.cost(by="day")


@pytest.mark.parametrize("by", ["cwd", "repo", "git_branch", "model", "format", None])
def test_the_chart_has_every_timed_cost_in_every_format(every_format, by):
    days = every_format.cost_by().dropna(subset="day")
    assert every_format.charts.cost(by=by).data["cost_usd"].sum() == pytest.approx(days["cost_usd"].sum())


def test_a_project_is_named_by_the_end_of_its_path():
    names = {
        "/a/shop": "a/shop", "/b/shop": "b/shop", "C:\\b\\till": "till", "/a/tea/.trees/3": "tea/.trees/3",
        "/": "/",
    }  # fmt: skip
    assert short_paths([*names, pd.NA]) == names
